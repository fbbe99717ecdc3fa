# SPDX-License-Identifier: MIT

soname := libktimer4.so.1
schedule := ../../ktimer4/schedule
shared := $(wildcard *.c process/*.c) tree.c census.c schedule.c
# With -fexceptions, a clean-up costs nothing until it runs, and runs for C++ exceptions too.
cflags := -fPIC -fexceptions -I$(schedule)
cflags += $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),-mcx16)

include ../rules.mk

# Both back ends run the same schedule.
vpath %.c $(schedule)
$(out)/tree.o $(out)/census.o $(out)/schedule.o: cflags += -fvisibility=hidden

all: $(library)
$(library): $(all-objects)

ifeq ($(filter -static,$(LDFLAGS)),)
all: $(out)/libktimer4.so
endif

$(out)/$(soname): $(all-objects) libktimer4.map
	$(call step,LD) $(CC) -shared -pthread -Wl,-soname,$(soname),--version-script,libktimer4.map \
		$(CFLAGS) $(LDFLAGS) -o $@ $(all-objects)

$(out)/libktimer4.so: $(out)/$(soname)
	@ln -sf $(soname) $@

.PHONY: clean-libraries
clean: clean-libraries
clean-libraries:
	@$(RM) $(out)/libktimer4.a $(out)/libktimer4.so $(out)/$(soname)
