#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash source-path=SCRIPTDIR
#
# Usage: flow_table_test.sh [FLOWS]
#
# Unload the sample module while its flows are expiring and being extended.  How many
# are alive depends on the machine's speed, so only the counted clock can require FLOWS.

. "$(dirname "$0")/lib/tap.sh"

flows=${1-}

# logged WHEN COUNTER: what the module said as it was unloaded.
logged() {
	dmesg | sed -n "s/.*flow_table: $1:.* $2 \([0-9]*\).*/\1/p" | tail -n 1
}

# Unload once the oldest flows start to expire, when the table is at its fullest.
load_and_unload() {
	local tries=2400

	insmod /modules/flow_table.ko "$@" || return
	while grep -Eqx '(expired|extended) 0' /sys/kernel/debug/flow_table && [ $((tries -= 1)) != 0 ]; do
		sleep 0.05
	done
	rmmod flow_table || return
	live=$(($(logged stopping created) - $(logged stopping expired)))
	extended=$(logged stopping extended)
	raced=$(($(logged stopped expired) - $(logged stopping expired)))
	echo "# $live flows, $extended extensions, $raced expired during the unload"
	tap_check "$*: flows were extended" [ "$extended" -gt $((${flows:-0} / 10)) ]
	tap_check "$*: flows expired" [ "$(logged stopping expired)" -gt 0 ]
	tap_check "$*: each flow was freed once" [ $live = $((raced + $(logged stopped flushed))) ]
	tap_check "$*: no timer is left in a heap" [ "$(sum_of len)" = 0 ]
}

if [ "$flows" ]; then
	load_and_unload timeout_ms=200 peers=$((flows * 5 / 2)) || exit
	tap_check "$flows flows were alive" [ "$live" -ge "$flows" ]
	tap_check "flows expired during the unload" [ "$raced" -gt 0 ]
else
	# Here the callbacks race with the unload on other CPUs.
	load_and_unload timeout_ms=50 peers=1000 || exit
	load_and_unload timeout_ms=500 peers=25000 || exit
fi
tap_finish
