# SPDX-License-Identifier: GPL-2.0-only

.PHONY: test-proof

test-proof: ## Test the schedule against a reference, and check its protocol [SEED=n] [ONLY=glob]
	@scripts/run-suites 'proof plain' 'proof asan' 'proof model'
