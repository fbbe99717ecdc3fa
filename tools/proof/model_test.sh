#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Usage: tools/proof/model_test.sh VERIFIER
#
# Search each scene of protocol.pml in full, and then show that each of its mistakes
# breaks the protocol.  VERIFIER is what the Makefile builds from it.  Prints TAP.

# shellcheck disable=SC2317 # tap_check calls them
. "$(dirname "$0")/../../scripts/lib.sh"
. "$ROOT/tools/selftests/lib/tap.sh"

# Give each of the model's numbers a variable, so that $((NAME)) finds it.
while read -r name value; do
	declare "$name=$value"
done < <(sed -nE 's/^#define ([A-Z_]+)\s+([0-9]+).*/\1 \2/p' "$ROOT/tools/proof/protocol.pml")

# search SCENE MISTAKE
search() {
	SCENE=$(($1)) MISTAKE=$(($2)) "$verifier" -E -n -m1000000 -w23
}

holds() {
	local report

	report=$(search "$1" 0)
	grep 'states, stored' <<<"$report" | sed 's/^ */# /'
	[[ $report == *'errors: 0'* && $report != *@(too small|not completed)* ]]
}

breaks() {
	[[ $(search "$1" "$2") == *'assertion violated'* ]]
}

# scene SCENE [MISTAKE...]
scene() {
	local mistake

	tap_check "$1 holds" holds "$1"
	for mistake in "${@:2}"; do
		tap_check "$1 breaks with $mistake" breaks "$1" "$mistake"
	done
}

(($# == 1)) || usage 2
verifier=$(realpath "$1")
# The trail of each violation is written here.
cd "${verifier%/*}"

scene 'LOW|FIRES|TWO_TIMES' KEY_READ_BEFORE_STORE COUNT_READ_BEFORE_KEY LOWERED_BEFORE_COUNTED \
	ALARM_READ_BEFORE_LOWERING SCANNED_BEFORE_WITHDRAWAL LOOKED_BEFORE_ALARM_RAISED \
	TRUSTS_A_LATER_DEADLINE TRUSTS_THE_LEAF UNCOUNTED_BEFORE_ALARM IGNORES_NEW_CLIMBS \
	FIRES_WITHOUT_A_SWAP VISIT_IS_NOT_SHOWN
scene 'LOW|THIRD_CALL'
scene TALL GROUP_READ_BEFORE_COUNT COUNT_READ_BEFORE_STORES CLIMB_STOPS_EARLY \
	COUNTS_ONLY_AT_THE_LEAF IGNORES_CLIMBS_IN_FLIGHT
scene GROWS TOP_READ_BEFORE_LOWERING MENDED_BEFORE_TOP_STORED
scene 'SOLO|GROWS|TWO_TIMES' KEY_READ_BEFORE_STORE ALARM_READ_BEFORE_LOWERING \
	SOLO_IGNORES_THE_FLOOR SOLO_FLOOR_READ_BEFORE_STORE SOLO_WITHDRAWS_KEYS \
	SOLO_IGNORES_THE_BATCH SOLO_FORGETS_ONLY_AT_THE_TOP
tap_finish
