#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Valgrind and ThreadSanitizer find no fault in a correct program that uses the
# module, and still find the faults of an incorrect one.

here=${0%/*}
count=0 status=0
reported=66

# expect STATUS NAME COMMAND...
expect() {
	wanted=$1 name=$2
	shift 2
	count=$((count + 1))
	output=$("$@" 2>&1)
	if [ $? != "$wanted" ]; then
		echo "$output" | sed 's/^/# /'
		printf 'not '
		status=1
	fi
	echo "ok $count $name"
}

memcheck="valgrind.bin -q --vgdb=no --leak-check=full --error-exitcode=$reported"
PATH=$PATH:/usr/bin
tar -xf "$here/runtime.tar" -C / 2>/dev/null
# ThreadSanitizer needs the libraries to lie in a narrow range of addresses.
echo 28 >/proc/sys/vm/mmap_rnd_bits

echo 1..4
# shellcheck disable=SC2086 # one word per argument
{
	expect 0 valgrind_is_silent $memcheck "$here/handover"
	expect $reported valgrind_sees_a_mistake $memcheck "$here/handover" uninitialised
}
expect 0 tsan_is_silent "$here/handover-tsan"
expect $reported tsan_sees_a_mistake "$here/handover-tsan" race
exit $status
