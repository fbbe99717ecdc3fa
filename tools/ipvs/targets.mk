# SPDX-License-Identifier: GPL-2.0-only

.PHONY: test-ipvs

test-ipvs: ## Port IPVS to ktimer4, run it beside the original, and measure both
	@scripts/run-suites 'ipvs 6.12'
	@scripts/vm --timeout 900 --tools ipvs --counted compare.sh
