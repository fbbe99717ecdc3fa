#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Short runs of the torture test.

failed=0

# run NUMBER NAME OPTION...
run() {
	case_name="$1 $2"
	shift 2
	output=$(torture "$@" 2>&1)
	status=$?
	echo "$output" | sed 's/^/# /'
	[ $status = 0 ] || { failed=1 && printf 'not '; }
	echo "ok $case_name"
}

echo 1..2
run 1 torture --seconds 5
run 2 sockets --seconds 3 --sockets
exit $failed
