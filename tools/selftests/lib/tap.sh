# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# Sourced by the tests that drive a module from the shell.

tap_count=0 tap_status=0

# tap_report NAME VERDICT [REASON]: the verdict is pass, skip, or else a failure.
tap_report() {
	tap_count=$((tap_count + 1))
	case $2 in
	pass) echo "ok $tap_count $1" ;;
	skip) echo "ok $tap_count $1 # SKIP $3" ;;
	*)
		echo "not ok $tap_count $1 # ${3-}"
		tap_status=1
		;;
	esac
}

# tap_check NAME COMMAND...
tap_check() {
	local name=$1
	shift
	if "$@"; then tap_report "$name" pass; else tap_report "$name" fail "$*"; fi
}

# sum_of COUNTER: one of ktimer4's, over all CPUs.
sum_of() {
	cat /sys/kernel/ktimer4/cpu*/"$1" | awk '{ sum += $1 } END { print sum }'
}

# compare_port STOCK PORTED: call the script's run_cases on each of the two modules.
compare_port() {
	run_cases "$1"
	tap_check "$1: fired no ktimer4 timer" [ "$(sum_of fired)" = 0 ]
	run_cases "$2"
	tap_check "$2: fired ktimer4 timers" [ "$(sum_of fired)" -gt 0 ]
	tap_check "$2: left none in a heap" [ "$(sum_of len)" = 0 ]
}

tap_finish() {
	echo "1..$tap_count"
	exit $tap_status
}
