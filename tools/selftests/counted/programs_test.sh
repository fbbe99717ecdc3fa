#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash source-path=SCRIPTDIR disable=SC2016 # the quoted programs are awk's
#
# What the examples and the command report when nothing stalls them.

# shellcheck source=../lib/cases.sh
. "${0%/*}/../lib/cases.sh"

examples=/tools/examples

test_gateway_closes_only_idle_connections() {
	exits 0 $examples/demo/clients $examples/gateway 8 300
	mentions "8 talkative connections stayed open"
	mentions "8 silent connections were closed"
	omits stall
	satisfies '/heartbeats came/ { ok = $1 > 0 }'
	# The talkative ones are still open when the gateway is told to stop.
	mentions "16 admitted, 16 closed; 8 read and 0 write timeouts"
}

test_worker_gets_every_reply_in_time() {
	exits 0 $examples/worker
	prints "1000 messages: 800 answered, 200 timed out, 0 replies came too late"
}

test_control_loop_keeps_its_phase() {
	exits 0 $examples/control_loop
	mentions "drift 0 ns"
	satisfies '/ticks in/ { ok = $1 >= 1000 && $4 >= $1 }'
	satisfies '/longest/ { ok = $10 >= 50 }'
}

test_tls_deadline_ends_a_librarys_read() {
	[ -e $examples/tls_deadline ] || skip "OpenSSL is built only for x86-64"
	exits 0 $examples/tls_deadline
	satisfies '/^bound timer: .*timed out$/ { ok = $6 >= 200 }'
	mentions "the kernel timed the socket out"
}

test_after_reports_timers_in_order() {
	exits 0 ktimer4 after 90ms 30ms 60ms
	has_line '30ms: fired [0-9.]+[num]?s late'
	output=$(echo "$output" | cut -d : -f 1 | xargs)
	prints "30ms 60ms 90ms"
}

run_cases "$@"
