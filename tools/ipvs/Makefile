# SPDX-License-Identifier: GPL-2.0-only

programs := traffic costs
shared := balancer.c
scripts := ipvs_test.sh compare.sh

include ../rules.mk

.PHONY: stage-tap
stage: stage-tap
stage-tap:
	@mkdir -p $(DEST)/ipvs
	@ln -st $(DEST)/ipvs $(tools)/selftests/lib/tap.sh
