# SPDX-License-Identifier: GPL-2.0-only

.PHONY: test-libuv

test-libuv: ## Port libuv's timers to ktimer4, print their costs, and run libuv's own tests
	@scripts/vm --counted --tools libuv costs.sh
	@scripts/run-suites 'libuv 6.12'
