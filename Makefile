# SPDX-License-Identifier: GPL-2.0-only
#
# `make help` lists the targets, from the comments that start with ##.

KDIR ?= /lib/modules/$(shell uname -r)/build
MAKEFLAGS += --no-print-directory

# BTF would need pahole, and nothing here reads it.
kbuild = $(MAKE) -C $(KDIR) M=$(CURDIR) CONFIG_DEBUG_INFO_BTF_MODULES=

.PHONY: all module tools demo shell test test-debug test-stock test-kernels test-arm64 \
	test-remaining test-builds test-kcsan test-library test-hosts test-release torture \
	coverage lint clean help

all: module tools ## Build the module, library, CLI and examples here [KDIR=headers]

module:
	@test -e $(KDIR)/Makefile || { \
		echo "No kernel headers in $(KDIR): install them, or pass KDIR=<headers>." >&2; \
		exit 1; }
	+@$(kbuild) modules

tools: ## Build only the library, CLI and examples, which need no kernel headers
	@$(MAKE) -C tools

demo: ## Run the examples in a VM [KERNEL=6.12|host]
	@scripts/vm --kernel $(or $(KERNEL),6.12) --tools 'cli examples' demo.sh

shell: ## Open a shell in a VM with the module loaded [KERNEL=6.12|host]
	@scripts/vm --kernel $(or $(KERNEL),6.12) $(if $(filter host,$(KERNEL)),--tools 'cli examples')

test: ## Run KUnit on UML, then the selftests on Linux 6.12 [ONLY=glob]
	@scripts/run-suites 'kunit uml' 'selftests 6.12' 'counted 6.12' 'isolated 6.12' 'small 6.12'

test-library: ## Run the library's tests under ASan, TSan and valgrind [ONLY=glob]
	@scripts/run-suites 'host asan' 'host tsan' 'sanitized 6.12'

test-hosts: ## Run the in-process tests under valgrind, gVisor and qemu-user, and with musl [ONLY=glob]
	@scripts/run-suites 'host valgrind' 'host gvisor' 'host qemu-user' 'host musl'

test-debug: ## Run KUnit and the selftests under KASAN, UBSAN, lockdep and kmemleak
	@scripts/run-suites 'kunit debug' 'light debug' 'lockdep debug'

# One guest serves for both the oldest kernel and the narrowest programs.
stock = 'light 5.10 --bits 32' 'light 6.12-rt' 'realtime 6.12-rt'
other-stock = 'selftests 5.10' 'selftests 6.12 --bits 32' 'heavy 6.12-rt' 'module 6.1' \
	'module next' 'selftests next-rt' 'realtime next-rt' \
	'light 6.1 --bits 32' 'light 6.12-rt --bits 32' \
	'isolated 6.1' 'isolated 6.12-rt' 'isolated next' 'kunit uml-next'

test-stock: ## Run the selftests on PREEMPT_RT, and as 32-bit programs on 5.10
	@scripts/run-suites $(stock)

test-kernels: ## Run the selftests on all stock kernels, and KUnit on the newest
	@scripts/run-suites 'selftests 6.12' $(stock) $(other-stock)

test-remaining: ## Run the selftests that test, test-debug and test-stock leave out
	@scripts/run-suites 'heavy debug' $(other-stock)

test-builds: ## Build against imitated enterprise kernels, and with clang
	@scripts/test-builds

test-arm64: ## Cross-build, and run the selftests on arm64
	@scripts/run-suites 'selftests 6.12-arm64'

test-kcsan: ## Run KUnit, the selftests and a short torture under KCSAN
	@scripts/run-suites 'kunit kcsan' 'module kcsan' 'torture kcsan'

test-release: ## Run every test target that .ci/run does not [JOBS=n]
	@scripts/run-targets test-remaining test-install test-kcsan test-arm64 test-wireguard \
		test-hosts test-builds test-libuv test-ipvs torture demo

SECONDS := 60
torture: ## Run the torture test [SECONDS=60] [SEED=n] [KERNEL=debug]
	@scripts/vm --kernel $(or $(KERNEL),debug) --timeout $$(($(SECONDS) + 600)) \
		--tools selftests torture --seconds $(SECONDS) $(if $(SEED),--seed $(SEED))

coverage: ## Measure the module's line coverage under KUnit and the selftests
	@scripts/coverage

lint: ## Run the style checks and static analysers
	@scripts/lint

clean: ## Remove what was built here; cached kernels stay
	@$(MAKE) -C tools DIRS='cli examples selftests bench' clean
	@$(RM) -r .build
	@find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.d' -o -name Module.symvers \
		-o -name modules.order -o -name '*.result' -o -name results.inc \) -exec $(RM) {} +

help: ## List the targets
	@sed -nE 's/^([a-z0-9-]+):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 16

-include $(wildcard scripts/*.mk scripts/*/targets.mk tools/*/targets.mk Documentation/*.mk)
