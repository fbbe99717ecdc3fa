#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash source-path=SCRIPTDIR
#
# debugobjects must report each mistake once for each kind of timer.  It counts
# them all, but logs only the first five of a boot.

. "$(dirname "$0")/../lib/tap.sh"

# A channel timer is in no heap while nobody waits, so it may be freed or set up again.
KINDS=3

reports() {
	sed -n 's/^warnings *: *//p' /sys/kernel/debug/debug_objects/stats
}

# check CASE REPORTS
check() {
	local before result

	before=$(reports)
	result=$(cat "/sys/kernel/debug/ktimer4_cases/misuse/$1")
	tap_report "$1: does no harm" "${result%% *}" "${result#* }"
	tap_check "$1: is reported $2 times" [ $(($(reports) - before)) = "$2" ]
}

insmod /modules/ktimer4_cases.ko || exit
check correct_use 0

# A report on the console would fail the run, so judge this stretch of the log here.
echo 0 >/proc/sys/kernel/panic_on_warn
dmesg -c >/dev/null
dmesg -n 1
check init_twice $KINDS
check free_while_armed $KINDS
check free_after_plain_stop $KINDS
dmesg -c >/tmp/report
check use_before_init 0
dmesg -c >/tmp/unset
dmesg -n 8
echo 1 >/proc/sys/kernel/panic_on_warn

tap_check "a report names the mistake" \
	grep -q 'ODEBUG: init active .* object type: ktimer4' /tmp/report
tap_check "arming a zeroed timer of any kind names the caller" \
	[ "$(grep -c 'ktimer4: .*\[ktimer4_cases\] used a timer that was never set up' /tmp/unset)" = 4 ]
tap_check "nothing else is reported" \
	[ -z "$(grep -E 'WARNING:|BUG[: ]|UBSAN:|INFO:' /tmp/report | grep -vE 'ODEBUG:|debug_print_object')" ]
[ $tap_status = 0 ] || sed 's/^/# /' /tmp/report /tmp/unset
rmmod ktimer4_cases || exit
tap_finish
