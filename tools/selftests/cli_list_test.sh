#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # the quoted programs are awk's
#
# ktimer4 list, and what an unprivileged user can learn of other users' timers.

# shellcheck source=lib/cases.sh
. "${0%/*}/lib/cases.sh"

test_nothing_open() {
	exits 0 ktimer4 list
	prints "Found no open queue."
	exits 0 ktimer4 list --json
	prints '{"complete":true,"queues":[]}'
}

test_largest_holder_comes_first() {
	small=$(queue_holder plain 10 7)
	large=$(queue_holder mapped 3000 2000)
	exits 0 ktimer4 list
	has_line "plain +monotonic +1 +10 +[0-9]+ +7 +0 +$small +0 queue_holder"
	has_line "mapped +monotonic +1 +3000 +[0-9]+ +2000 +0 +$large +0 queue_holder"
	satisfies 'NR == 2 { ok = $1 == "mapped" && $5 >= 3000 }'

	exits 0 ktimer4 list --json
	mentions '"kind":"plain","timers":10,'
	mentions '"kind":"mapped","timers":3000,'
	has_line '.*"armed":7,"fired":0,"len":[0-9]+,"zombies":[0-9]+,"max_timers":1048576,.*'
	mentions '"slack_ns":0,"shutdown":false,'
	mentions '"holders":[{"pid":'"$small"',"uid":0,"command":"queue_holder"}]'
}

test_each_queue_shows_its_clock() {
	for clock in monotonic boottime realtime; do
		ktimer4 after --clock $clock 1h &
		until ktimer4 list $! | grep -q ' in 3[0-9]*s'; do sleep 0.1; done
		exits 0 ktimer4 list
		has_line "mapped +$clock +1 +1 +[0-9]+ +1 +0 +$! +0 ktimer4"
		exits 0 ktimer4 list --json
		mentions "\"clock\":\"$clock\""
	done
}

test_a_mapping_without_tags_has_no_count() {
	pid=$(queue_holder raw 10 2)
	exits 0 ktimer4 list
	has_line "mapped +monotonic +1 +- +[0-9]+ +2 +0 +$pid +0 queue_holder"
	exits 0 ktimer4 list --json
	mentions '"kind":"mapped","timers":null,'
	exits 0 ktimer4 list "$pid"
	satisfies '/ in [0-9]+s$/ { armed++ } END { ok = armed == 2 && NR == 3 }'
}

test_a_queue_full_of_stopped_timers_is_named() {
	leaky=$(queue_holder -n "$(printf 'leak\033')" -m 1000 mapped 1000 3)
	busy=$(queue_holder -m 1000 mapped 950 900)
	queue_holder -m 1000 mapped 800 0 >/dev/null
	queue_holder -m 1 mapped 1 0 >/dev/null
	exits 0 ktimer4 list
	has_line "mapped +monotonic +1 +1000 +[0-9]+ +3 +0 +$leaky .*"
	mentions "of process $leaky (leak\\x1b) holds 1000 of its 1000 timers.
  Only 3 are armed: were the rest stopped and never deleted?"
	mentions "of process $busy (queue_holder) holds 950 of its 1000 timers."
	satisfies '/^Queue/ { named++ } /Only/ { leaks++ } END { ok = named == 2 && leaks == 1 }'
}

# More than one call's worth, in each of two queues.
test_every_timer_of_a_process_is_shown_once() {
	for kind in plain mapped; do
		pid=$(queue_holder -q 2 $kind 1500 2)
		exits 0 ktimer4 list "$pid"
		satisfies 'NR > 1 { ids += !id[$1, $2]++; cookies += !cookie[$1, $3]++ }
			/ in 3[0-9][0-9][0-9]s$/ { armed = armed substr($3, 17) } / not armed$/ { idle++ }
			END { ok = ids == 3000 && cookies == 3000 && armed == "00010001" && idle == 2996 }'
	done
}

test_deadlines_are_shown() {
	pid=$(queue_holder -d 9223372036854775807 mapped 1 1)
	exits 0 ktimer4 list "$pid"
	has_line ' *[0-9]+ 0x[0-9a-f]{16} 0x0{16} never'
	pid=$(queue_holder -d 5 mapped 2 1)
	exits 0 ktimer4 list "$pid"
	has_line '.* 0x0{16} [0-9.]+m?s ago'
	exits 0 ktimer4 list "$pid" --json
	has_line '\{"queue":[0-9]+,"id":"0x[0-9a-f]+","cookie":"0x0","deadline_ns":5,"left_ns":-[0-9]+\}'
	has_line '.*"cookie":"0x1","deadline_ns":null,"left_ns":null\}'
	# Looking took no event: the timer is still pending.
	exits 0 ktimer4 list
	has_line "mapped +monotonic +1 +2 +[0-9]+ +1 +[0-9]+ +$pid .*"
}

test_deadlines_are_on_the_clock_of_their_queue() {
	[ -e /proc/self/ns/time ] || skip "this kernel has no time namespaces"
	for kind in plain mapped; do
		pid=$(queue_holder -o 100000 $kind 1 1)
		exits 0 ktimer4 list "$pid"
		has_line '.* in 3[0-9]{3}s'
		exits 0 ktimer4 list "$pid" --json
		has_line '.*"deadline_ns":1[0-9]{14},"left_ns":3[0-9]{12}\}'
	done
}

test_bound_sockets_are_shown() {
	pid=$(queue_holder -s 2 mapped 3 0)
	socket=$(readlink "/proc/$pid/fd/4")
	exits 0 ktimer4 list
	has_line '  bound to sockets: 2'
	exits 0 ktimer4 list --json
	mentions '"sockets":2,'
	exits 0 ktimer4 list "$pid"
	mentions "s, bound to $socket"
	satisfies '/bound to/ { bound++ } END { ok = bound == 2 && NR == 6 }'
	exits 0 ktimer4 list "$pid" --json
	mentions "\"socket\":$(echo "$socket" | tr -cd 0-9),"
}

test_a_process_without_timers() {
	exits 0 ktimer4 list 1
	prints "Process 1 has no timers."
	exits 0 ktimer4 list 1 --json
	prints ''
	exits 1 ktimer4 list 99999
	mentions "there is no process 99999"
}

# The holder duplicates every descriptor, too.
test_shared_queues_count_once() {
	pids=$(queue_holder -q 3 -p 2 plain 10 7)
	exits 0 ktimer4 list
	has_line "plain +monotonic +3 +30 +[0-9]+ +21 +0 +${pids% *} +0 queue_holder"
	has_line "  shared with +${pids#* } +0 queue_holder"
	satisfies '{ ok = NR == 3 }'
	exits 0 ktimer4 list --json
	satisfies '{ ok = gsub(/"kind"/, "") == 3 && gsub(/"pid"/, "") == 6 }'
}

test_look_alike_queues_stay_apart() {
	queue_holder plain 10 7 >/dev/null
	queue_holder plain 10 7 >/dev/null
	exits 0 ktimer4 list
	satisfies '/^plain +monotonic +1 +10 / { rows++ } END { ok = rows == 2 && NR == 3 }'
}

test_names_are_escaped() {
	queue_holder -n "$(printf '"\\\033[J\n\302\233\377\303\251')" plain 1 1 >/dev/null
	queue_holder -n "$(printf '\360\237\220\271\342\200\256\300\257\355\240\200\342')" \
		plain 1 1 >/dev/null
	exits 0 ktimer4 list
	mentions '"\x5c\x1b[J\x0a\xc2\x9b\xff\xc3\xa9'
	mentions '\xe2\x80\xae\xc0\xaf\xed\xa0\x80\xe2'
	exits 0 ktimer4 list --json
	mentions '"command":"\"\\\u001b[J\u000a\u009b\ufffd\u00e9"}'
	mentions '"command":"\ud83d\udc39\u202e\ufffd\ufffd\ufffd"}'
}

test_a_user_sees_only_their_own_timers() {
	device_is 666 0
	roots=$(queue_holder -n roots plain 30 30)
	theirs=$(as_user 1001 queue_holder -n theirs mapped 20 20)
	mine=$(as_user 1000 queue_holder -n mine plain 10 10)

	exits 0 ktimer4 list
	has_line ".* $roots +0 roots"
	has_line ".* $theirs +1001 theirs"
	omits "run as root"

	exits 0 as_user 1000 ktimer4 list
	has_line "plain +monotonic +1 +10 .* $mine +1000 mine"
	mentions "run as root"
	satisfies '{ ok = NR == 3 }'
	exits 0 as_user 1000 ktimer4 list --json
	mentions '"complete":false'
	satisfies '{ ok = gsub(/"pid"/, "") == 1 }'

	for pid in "$roots" "$theirs"; do
		exits 4 as_user 1000 ktimer4 list "$pid"
		prints "ktimer4: you may not inspect process $pid; run as root"
		exits 1 as_user 1000 cat "/proc/$pid/fdinfo/3"
		mentions "Permission denied"
	done
}

test_a_user_may_inspect_their_own_process() {
	[ "$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)" = 0 ] ||
		skip "Yama lets only root inspect a process"
	device_is 666 0
	pid=$(as_user 1000 queue_holder mapped 3 3)
	device_is 600 0
	exits 0 as_user 1000 ktimer4 list "$pid"
	satisfies '{ ok = NR == 4 }'
}

# An address needs 16 digits or more in any base that the kernel prints.
shows_no_address() {
	satisfies '/[0-9a-f]{16}|0x/ { found = 1 } END { ok = !found }'
}

test_a_user_sees_no_kernel_address() {
	device_is 666 0
	plain=$(as_user 1000 queue_holder plain 10 10)
	mapped=$(as_user 1000 queue_holder mapped 10 10)

	exits 0 as_user 1000 cat "/proc/$plain/fdinfo/3" "/proc/$mapped/fdinfo/3"
	has_line 'ktimer4-kind:.plain'
	has_line 'ktimer4-kind:.mapped'
	shows_no_address
	exits 0 as_user 1000 find /sys/kernel/ktimer4 /sys/module/ktimer4/parameters \
		-type f -exec cat {} +
	satisfies '/[^0-9 ]/ { odd = 1 } END { ok = NR > 10 && !odd }'
	shows_no_address
	exits 0 as_user 1000 ktimer4 list --json
	mentions "\"pid\":$mapped,"
	shows_no_address
}

run_cases "$@"
