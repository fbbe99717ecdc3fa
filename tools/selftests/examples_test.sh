#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # the quoted programs are awk's
#
# Run the examples, and check what they report at any speed.  counted/programs_test.sh has
# the cases that a stall would spoil.

# shellcheck source=lib/cases.sh
. "${0%/*}/lib/cases.sh"

examples=/tools/examples

test_hello() {
	exits 0 $examples/hello
	prints "timer 2 was stopped in time
timer 1 was due at 200 ms"
}

# The talkative peer came first, so only its packet can have put it last.
test_idle() {
	exits 0 $examples/idle
	prints "hung up on the silent peer
hung up on the talkative peer"
}

test_plain() {
	exits 0 $examples/plain
	satisfies '/^sleep 50 ms/ { ok = $6 >= 50000 }'
	satisfies '/^after 30 ms: cookie 42 / { ok = $8 >= 30000 }'
	satisfies '/^every 20 ms/ { early += $8 < $5 * 20000; ok = $5 >= 3 && !early }'
}

# start_gateway OPTION...: sets $port, and leaves the rest of its log on descriptor 3.
start_gateway() {
	mkfifo /tmp/log
	$examples/gateway "$@" >/tmp/log 2>&1 &
	gateway=$!
	exec 3</tmp/log
	read -r _ _ _ _ port <&3
}

stop_gateway() {
	kill "$gateway"
	output=$(cat <&3)
	wait "$gateway" || fail "the gateway gave status $?"
}

# peer SCRIPT: run it with a connection as its input and output.
peer() {
	nc 127.0.0.1 "$port" -e sh -c "$1"
}

# limit_buffers 'LEAST DEFAULT MOST' 'LEAST DEFAULT MOST': TCP's, to receive and to send.
limit_buffers() {
	echo "$1" >/proc/sys/net/ipv4/tcp_rmem
	echo "$2" >/proc/sys/net/ipv4/tcp_wmem
}

# Far more than the sockets hold, to a peer that reads only once the gateway waits for
# room, with EPOLLOUT.
test_gateway_echoes_a_flood_intact() {
	rmem=$(cat /proc/sys/net/ipv4/tcp_rmem) wmem=$(cat /proc/sys/net/ipv4/tcp_wmem)
	trap 'limit_buffers "$rmem" "$wmem"' EXIT
	limit_buffers '4096 262144 262144' '4096 262144 262144'
	start_gateway -r 600000 -w 600000 -b 0
	# As the last command, head would run in the shell's own process, where the end of cat
	# would interrupt its read.
	peer "cat /bin/busybox &
		until grep -qs 'events: *1c ' /proc/$gateway/fdinfo/*; do sleep 0.05; done
		head -c $(wc -c </bin/busybox) >/tmp/echoed
		wait"
	exits 0 cmp /bin/busybox /tmp/echoed
}

test_gateway_drops_a_peer_that_does_not_read() {
	start_gateway -v -r 600000 -w 100
	peer 'cat /dev/zero' 2>/dev/null || true
	stop_gateway
	has_line 'missed a write deadline: hung up [0-9]+ us after it'
	mentions "1 admitted, 1 closed; 0 read and 1 write timeouts"
}

# Peers leave while their heartbeats run on other threads.  The C library is told
# to overwrite what is freed, so a handler that came too late would count a timeout.
test_gateway_frees_connections_under_their_heartbeats() {
	export GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.perturb=165
	start_gateway -r 600000 -b 1
	peers=''
	for _ in $(seq 20); do
		peer 'head -c 20 >>/tmp/heard' &
		peers="$peers $!"
	done
	# shellcheck disable=SC2086 # one word per process
	wait $peers
	stop_gateway
	mentions "20 admitted, 20 closed; 0 read and 0 write timeouts"
	head -c 400 /dev/zero >/tmp/expected
	exits 0 cmp /tmp/expected /tmp/heard
}

test_gateway_outlasts_a_lack_of_descriptors() {
	ulimit -n 16
	start_gateway -t 1 -r 200 -b 0
	peers=''
	for _ in $(seq 12); do
		peer cat &
		peers="$peers $!"
	done
	# shellcheck disable=SC2086 # one word per process
	wait $peers
	stop_gateway
	mentions "12 admitted, 12 closed; 12 read and 0 write timeouts"
}

test_gateway_refuses_bad_arguments() {
	for arguments in '-p 65536' '-r 5s' '-w 0' '-t 0' '-t 65' '-b -1' -x 80; do
		# shellcheck disable=SC2086 # an option and its value
		exits 2 $examples/gateway $arguments
		mentions "usage: gateway"
	done
}

test_deadlines() {
	exits 0 $examples/deadlines
	satisfies '/^a silent peer: timed out/ { ok = $(NF - 1) >= 50 }'
	mentions "a message that is too late: timed out"
	mentions "the same with a new deadline: got 'x'"
	satisfies '/cancels: timed out/ { ok = $(NF - 1) >= 20 && $(NF - 1) < 59000 }'
}

test_worker_settles_each_message_once() {
	exits 0 $examples/worker
	satisfies '{ ok = $3 + $5 == 1000 && $3 + $8 == 800 }'
}

test_watchdog_interrupts_only_the_hung_job() {
	exits 0 $examples/watchdog
	satisfies '/: done$/ { done = done $2 } END { ok = done == "1:2:3:5:" }'
	satisfies '/^job 4: hung/ { ok = $8 >= 100 }'
}

test_manual_clock_needs_no_module() {
	hide /dev /sys
	exits 0 $examples/manual_clock
	mentions "expired an hour after its last use"
	mentions "gave up after 6 attempts and 31 minutes"
}

# fired_once_each PREFIX
fired_once_each() {
	for ms in 20 40 60; do
		satisfies "/^$1: the $ms ms/"' { ok = !seen++ && $(NF - 1) >= '$ms'000 }'
	done
}

test_libuv() {
	[ -e $examples/libuv ] || skip "libuv is built only for x86-64"
	exits 0 $examples/libuv
	fired_once_each libuv
}

test_io_uring() {
	[ -e $examples/io_uring ] || skip "liburing is built only for x86-64"
	exits 0 $examples/io_uring
	fired_once_each "io_uring poll"
	fired_once_each "io_uring read"
}

test_stops_leave_zombies_until_an_adjust_is_forced() {
	exits 0 $examples/demo/heap
	has_line 'stopping 2,500 +10000 +2500 +0'
	has_line 'further calls +7499 +0 +1'
}

test_errors_say_what_to_do() {
	programs='plain gateway deadlines worker control_loop watchdog'
	for example in $programs; do
		exits 1 as_user 1000 "$examples/$example"
		mentions "group"
	done
	hide /dev /sys
	for example in $programs; do
		exits 1 "$examples/$example"
		mentions "modprobe ktimer4"
	done
}

test_hello_runs_without_the_module() {
	exits 0 as_user 1000 $examples/hello
	hide /dev /sys
	test_hello
}

run_cases "$@"
