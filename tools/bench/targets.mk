# SPDX-License-Identifier: GPL-2.0-only

.PHONY: bench bench-docs bench-here

bench: ## Measure ktimer4 and its peers in VMs, and check the targets
	@tools/bench/run guests

bench-docs: ## The same, and refresh the manual's figures
	@tools/bench/run guests --docs Documentation/performance

bench-here: module ## Measure this machine, which has ktimer4.ko loaded; needs root
	@tools/bench/run here $(KDIR)
