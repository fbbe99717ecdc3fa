# SPDX-License-Identifier: GPL-2.0-only
#
# A program under valgrind and ThreadSanitizer, in a guest with the module.  As
# on a user's machine, the library itself is not instrumented.

programs := handover handover-tsan
scripts := sanitized_test.sh
packages := valgrind libc6-dbg

include ../rules.mk

# Neither tool works on a static program.
override LDFLAGS :=
$(out)/handover-tsan: override private LDFLAGS += -fsanitize=thread

$(out)/handover-tsan.o: handover.c Makefile
	@mkdir -p $(@D)
	$(call step,CC) $(compile) -fsanitize=thread -c -o $@ $<

# The guest has no libraries, so it gets those of this machine.  Valgrind also
# needs the symbols of the dynamic linker.
valgrind := /usr/bin/valgrind.bin \
	    $(addprefix /usr/libexec/valgrind/,default.supp memcheck-amd64-linux \
			vgpreload_core-amd64-linux.so vgpreload_memcheck-amd64-linux.so)
symbols = $(shell readelf -n /lib64/ld-linux-x86-64.so.2 | \
		  sed -nE 's|.*Build ID: (..)(.*)|/usr/lib/debug/.build-id/\1/\2.debug|p')

all: $(out)/runtime.tar
$(out)/runtime.tar: $(binaries)
	$(call step,TAR) ldd $^ | grep -oP '\s\K/\S+' | sort -u | \
		xargs tar -chPf $@ $(valgrind) $(symbols)

.PHONY: stage-runtime
stage: stage-runtime
stage-runtime:
	@$(call link,$(out)/runtime.tar,$(DEST)/sanitized/runtime.tar) :
