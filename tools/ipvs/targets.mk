# SPDX-License-Identifier: GPL-2.0-only

.PHONY: test-ipvs

ipvs-vm = scripts/vm --timeout 900 --tools ipvs

test-ipvs: ## Port IPVS to ktimer4, run it beside the original, and measure both
	@$(ipvs-vm) ipvs_test.sh
	@$(ipvs-vm) --counted compare.sh
