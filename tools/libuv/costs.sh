#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Print what stock libuv's timers and the port's cost.  Run it on the counted clock.

set -e
stock=$(costs-stock)
module=$(costs-ported)
process=$(UV_KTIMER4_IN_PROCESS=1 costs-ported)

echo "Instructions for each of 100,000 timers, through libuv's calls"
printf '%s\n' "stock $stock" "module $module" "in-process $process" | awk '
	NR == 1 {
		extend = $2
		expiry = $3
		printf "%-12s %7s %9s %7s %9s\n", "", "extend", "of stock", "expiry", "of stock"
	}
	{ printf "%-12s %7d %9.2f %7d %9.2f\n", $1, $2, $2 / extend, $3, $3 / expiry }'
