#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash source-path=SCRIPTDIR/../selftests/lib
# shellcheck disable=SC2317 # tap_check calls the cases
#
# Put IPVS through the same traffic as it is and as ported to ktimer4.

# shellcheck source=tap.sh
. "$(dirname "$0")/tap.sh"

# set_online STATE CPU...
set_online() {
	local cpu state=$1
	shift
	for cpu; do
		echo "$state" >"/sys/devices/system/cpu/cpu$cpu/online" || return
	done
}

# The CPUs stay offline at the end, so their flows must expire without them.
churn_under_hotplug() {
	local pid pids='' status=0

	for port in 81 82 83; do
		traffic churn "$port" &
		pids="$pids $!"
	done
	for cpu in 1 2 3 1 2 3; do
		sleep 1
		set_online 0 "$cpu" && set_online 1 "$cpu" || status=1
	done
	sleep 1
	set_online 0 1 2 3 || status=1
	for pid in $pids; do
		wait "$pid" || status=1
	done
	set_online 1 1 2 3 && return "$status"
}

# Half of the flows are pending, and the others are about to expire.
unloads_with_flows() {
	traffic leave_flows_behind 80 && rmmod "$1_rr" "$1"
}

# run_cases MODULE
run_cases() {
	insmod "/modules/$1.ko" && insmod "/modules/$1_rr.ko" || exit
	echo 1 >/proc/sys/net/ipv4/vs/expire_nodest_conn
	for case in idle_flows_expire packets_move_the_deadline tcp_connections_expire \
		one_packet_flows_leave_nothing flows_go_with_their_server; do
		tap_check "$1: $case" traffic $case 80
	done
	tap_check "$1: churn_under_hotplug" churn_under_hotplug
	tap_check "$1: unloads_with_flows" unloads_with_flows "$1"
}

ip address add 10.0.0.1/8 dev lo || exit
compare_port ip_vs_stock ip_vs_ported
tap_finish
