# SPDX-License-Identifier: GPL-2.0-only

programs := ping_via
scripts := wireguard_test.sh
packages := wireguard-tools

include ../rules.mk

# The guest has no shared libraries, so wg takes those of the host along.
.PHONY: stage-host-files
stage: stage-host-files
stage-host-files:
	@mkdir -p $(DEST)/wireguard/host
	@ln -st $(DEST)/wireguard/host /usr/bin/wg $$(ldd /usr/bin/wg | grep -o '/[^ ]*')
	@ln -st $(DEST)/wireguard $(tools)/selftests/lib/tap.sh
