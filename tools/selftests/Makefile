# SPDX-License-Identifier: GPL-2.0-only

programs := $(basename $(wildcard *.c counted/*.c debug/*.c isolated/*.c small/*.c))
shared := $(wildcard lib/*.c)
scripts := $(wildcard *.sh counted/*.sh debug/*.sh lockdep/*.sh lib/*.sh)
cflags := -Wno-psabi -Ilib -I../../ktimer4/schedule \
	  -isystem $(LINUX_SOURCE)/tools/testing/selftests

counted/process_test-libs := -Wl,--wrap=timerfd_settime,--wrap=kt4__thread_id

torture/torture-sources := $(wildcard torture/*.c)
programs += $(if $(torture/torture-sources),torture/torture)

# A static program cannot load a library.
programs += $(if $(filter -static,$(LDFLAGS)),,host/dlopen_test)

include ../rules.mk

# The errors that the library's header or code names, apart from the file that explains them.
error-sources := $(filter-out %/error.c,$(wildcard ../lib/*.[ch] ../lib/*/*.[ch]))
$(out)/library_test.o: $(error-sources)
$(out)/library_test.o: cflags += -DLIBRARY_ERRORS=$(shell \
	grep -ohP '(?<=-)E[A-Z0-9]{3,}\b' $(error-sources) | sort -u | paste -sd ,)
