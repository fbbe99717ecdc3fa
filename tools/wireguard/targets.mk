# SPDX-License-Identifier: GPL-2.0-only

.PHONY: test-wireguard

test-wireguard: ## Port WireGuard to ktimer4, and run it beside the original [KERNEL=debug|6.12]
	@scripts/run-suites 'wireguard $(or $(KERNEL),debug)'
