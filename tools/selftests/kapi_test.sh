#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash source-path=SCRIPTDIR
#
# Usage: kapi_test.sh [GROUP/PATTERN...]
#
# Run cases of kmod/; by default, those that suit any guest and leave its log clean.

. "$(dirname "$0")/lib/tap.sh"

insmod /modules/ktimer4_cases.ko && cd /sys/kernel/debug/ktimer4_cases || exit
[ $# != 0 ] || set -- callback/* softirq/* work/* chan/* common/* life/* cpus/*
# shellcheck disable=SC2048 # the arguments are patterns
for name in $*; do
	# A case moves its reader between CPUs, so that must not be this shell.
	result=$(cat "$name")
	tap_report "$name" "${result%% *}" "${result#* }"
done
cd / && rmmod ktimer4_cases || exit
tap_finish
