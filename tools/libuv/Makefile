# SPDX-License-Identifier: GPL-2.0-only
#
# libuv's test runner and costs.c, each on stock libuv and on the port.

uv := $(shell ./stock)
programs := tests-stock tests-ported costs-stock costs-ported
scripts := libuv_test.sh costs.sh
cflags := -DNDEBUG $(addprefix -isystem $(uv)/tree/,include src src/unix)

# The port's objects come first, so the linker takes neither's namesake from libuv.a.
port := timer.c loop.c
tests-stock-sources := run-tests.c
tests-ported-sources := run-tests.c $(port)
costs-stock-sources := costs.c
costs-ported-sources := costs.c $(port)
# The C library warns of each name look-up in a static program, and no case here makes one.
libs := $(uv)/tests.a $(uv)/libuv.a -lm -Wl,--no-warnings

include ../rules.mk

$(out)/run-tests.o: $(uv)/tests.a
	@mkdir -p $(@D)
	$(call step,AR) $(AR) p $< run-tests.c.o >$@

$(out)/loop.c: $(uv)/tree/src/unix/loop.c Makefile
	@mkdir -p $(@D)
	$(call step,PORT) sed -e '/^#include "internal.h"/a #include "port.h"' \
		-e '/^int uv_loop_fork/,/^}/s/return 0;/return uv__timers_fork(loop);/' \
		-e '/^void uv__loop_close/,/^}/s/^}/  uv__timers_close(loop);\n}/' $< >$@
	@test $$(grep -c uv__timers_ $@) = 2

$(out)/loop.o: $(out)/loop.c
	$(call step,CC) $(compile) -w -c -o $@ $<

.PHONY: stage-tap
stage: stage-tap
stage-tap:
	@$(call link,$(tools)/selftests/lib/tap.sh,$(DEST)/libuv/tap.sh) :
