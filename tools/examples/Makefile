# SPDX-License-Identifier: MIT

programs := hello idle plain gateway deadlines worker control_loop watchdog manual_clock
scripts := demo.sh

# Only a guest's build, in .build/ARCH, has the rest: a plain make needs no
# other library, and Debian has none of them for its cross compilers.
guest := $(filter x86_64 i686 aarch64,$(notdir $(O)))
programs += $(if $(guest),demo/clients demo/crowd demo/heap)

ifeq ($(guest),x86_64)
programs += libuv io_uring tls_deadline
packages := libuv1-dev liburing-dev libssl-dev pkgconf
# Linked statically, libuv and OpenSSL would warn of lookups that the examples never make.
unused = -Wl,--wrap=$(1),--defsym=__wrap_$(1)=abort
libuv-libs = $(shell pkg-config --libs libuv-static) \
	     $(call unused,getpwuid_r) $(call unused,getgrgid_r)
io_uring-libs := -luring
tls_deadline-libs = -lssl -lcrypto $(foreach name,dlopen getaddrinfo gethostbyname,$(call unused,$(name)))
endif

include ../rules.mk
