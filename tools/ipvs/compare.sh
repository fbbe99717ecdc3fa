#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Measure IPVS as it is and as ported to ktimer4, on the counted clock, and fail if
# the port misses a target.  Costs are instructions for each packet or flow.

set -e
ip address add 10.0.0.1/8 dev lo
for variant in stock ported; do
	insmod "/modules/ip_vs_$variant.ko" conn_tab_bits=16
	insmod "/modules/ip_vs_${variant}_rr.ko"
	costs >"/tmp/$variant"
	rmmod "ip_vs_${variant}_rr" "ip_vs_$variant"
done

paste /tmp/stock /tmp/ported | awk '
	BEGIN { printf "%-17s %7s %7s %7s\n", "", "stock", "ported", "target" }
	{ target = "" }
	$1 == "create" { target = $2 + 100 }
	$1 ~ /^refresh/ { target = $2 }
	$1 == "expire" { target = int($2 * 1.3) }
	$1 == "lateness-ms" { target = int($2 / 3) }
	{
		verdict = target == "" ? "" : $4 <= target ? "met" : "MISSED"
		missed += verdict == "MISSED"
		printf "%-17s %7d %7d %7s  %s\n", $1, $2, $4, target, verdict
	}
	END { exit missed > 0 }'
