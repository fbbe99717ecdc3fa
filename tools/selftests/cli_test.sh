#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # the quoted programs are awk's
#
# The ktimer4 command: its options and durations, and sleep, after, tick and stat.

# shellcheck source=lib/cases.sh
. "${0%/*}/lib/cases.sh"

# The start of an awk program that splits a line of JSON into keys and values.
JSON='BEGIN { FS = "[][{}:,]" }'

test_help_and_version() {
	exits 0 ktimer4 --help
	for command in sleep after tick stat list doctor; do
		mentions "  $command "
	done
	exits 0 ktimer4 --version
	has_line 'ktimer4 [0-9]+\.[0-9]+\.[0-9]+'
	version=${output#* }
	exits 0 ktimer4 --version --json
	prints "{\"version\":\"$version\"}"
}

# refuses COMPLAINT ARGUMENT...
refuses() {
	local complaint="$1"

	shift
	exits 2 ktimer4 "$@"
	mentions "$complaint"
}

test_bad_usage_is_named() {
	refuses "no command given"
	refuses "unknown command 'nap'" nap
	refuses "unknown option '--jsno'" list --jsno
	refuses "usage: ktimer4 sleep DURATION" sleep
	refuses "usage: ktimer4 tick PERIOD" tick 1s 2s
	refuses "put -- before a negative duration" sleep -1s
	refuses "usage: ktimer4 list [PID]" list 1 2
	for pid in 0 me 1x 4294967297 ''; do
		refuses "a process id, not '$pid'" list "$pid"
	done
	refuses "--clock needs a name" sleep 1s --clock
	refuses "monotonic, boottime or realtime, not 'tai'" sleep 1s -c tai
	refuses "--clock goes only with" list --clock boottime
	refuses "--count needs a number" tick 1s --count
	refuses "--count goes only with" stat -n 1
	for count in 0 -1 2x 18446744073709551616; do
		refuses "positive whole number, not '$count'" tick 1s -n $count
	done
}

# Only the wall clock has deadlines of 19 digits.
test_timers_run_on_the_chosen_clock() {
	for choice in 'monotonic 7,18' 'boottime 7,18' 'realtime 19'; do
		deadline="\"deadline_ns\":[0-9]{${choice#* }},\"late_ns\":[0-9]{1,11}[,}]"
		exits 0 ktimer4 after 1ms --json --clock "${choice% *}"
		has_line ".*$deadline"
		exits 0 ktimer4 tick 1ms -n 1 --json -c "${choice% *}"
		has_line ".*$deadline.*"
		exits 0 ktimer4 sleep 10ms --json -c "${choice% *}"
		has_line '.*"elapsed_ns":[0-9]{8,11}\}'
	done
}

# A negative duration is due at once, so any size can be read back.
test_durations_are_exact() {
	cat >/tmp/table <<-EOF
		0 0
		-0 0
		+5ns 5
		250us 250000
		2µs 2000
		3μs 3000
		.5ms 500000
		1.ms 1000000
		1.9ns 1
		-1.5s -1500000000
		-1h30m -5400000000000
		-1ns1h1ns -3600000000002
		-0.3333333333333333333333h -1199999999999
		-9007199254740993ns -9007199254740993
		-000000000000000000000001s -1000000000
		-2562047h47m16.854775808s -9223372036854775808
	EOF
	# shellcheck disable=SC2046 # one word per duration
	exits 0 ktimer4 after --json -- $(cut -d ' ' -f 1 /tmp/table)
	output=$(echo "$output" | sed 's/{"duration_ns"://; s/,.*//' | sort)
	prints "$(cut -d ' ' -f 2 /tmp/table | sort)"
}

test_bad_durations_are_named() {
	refuses "bad duration '': expected a number" sleep ''
	refuses "expected a number" sleep .s
	refuses "needs a unit" sleep 5
	refuses "needs a unit" sleep 1h30
	refuses "unknown unit 'd'" sleep 1d
	refuses "unknown unit 'e'" sleep 1e3s
	refuses "two decimal points" sleep 1.2.3s
	refuses "at least 1ns" tick 0.5ns
	refuses "at least 1ns" stat -- -1s
	for duration in 9223372036854775808ns -9223372036854775809ns 18446744073709551617ns \
		18446744073.709551616s 5124096h 2562047h48m; do
		refuses "too long" sleep -- $duration
	done
	# Nothing is armed until all are understood.
	refuses "bad duration '1x'" after 0 1x
	omits fired
}

test_errors_are_escaped() {
	refuses "unknown unit '\\x1b[J'" sleep "$(printf '1\033[J')"
	exits 2 ktimer4 '--"' --json
	prints '{"error":"unknown option '\''--\"'\''; see ktimer4 --help","status":2}'
}

test_exit_status_tells_the_cause() {
	exits 1 sh -c 'ktimer4 tick 1ms >/dev/full'
	mentions "cannot write"
	exits 4 as_user 1000 ktimer4 sleep 0
	mentions group
	hide /dev /sys
	for command in 'sleep 0' 'after 0' 'tick 1s' stat list 'list 1'; do
		# shellcheck disable=SC2086 # a command and its operand
		exits 3 ktimer4 $command
		mentions "modprobe ktimer4"
	done
}

test_sleep_lasts() {
	exits 0 ktimer4 sleep 1ms
	prints ''
	exits 0 ktimer4 --json sleep 0.1s
	has_line '\{"duration_ns":100000000,"elapsed_ns":[0-9]+\}'
	satisfies "$JSON"' { ok = $5 >= $3 }'
}

test_after_reports_each_timer() {
	exits 0 ktimer4 --json after 20ms 10ms
	satisfies "$JSON"' { start[NR] = $5 - $3; early += $7 < 0
		ok = NR == 2 && start[1] == start[2] && !early }'
}

test_longest_duration_stays_pending() {
	mkfifo /tmp/events
	ktimer4 after 2562047h47m16.854775807s 20ms >/tmp/events &
	read -r output </tmp/events
	mentions "20ms: fired"
	exits 0 grep -h ktimer4-armed /proc/$!/fdinfo/*
	has_line 'ktimer4-armed:.1'
}

test_tick_keeps_its_phase() {
	exits 0 ktimer4 tick 10ms --count 5 --json
	satisfies "$JSON"' NR == 1 { start = $5; due = 1 }
		{ bad += $3 != due || $5 != start + (due - 1) * 1e7 || $7 < 0; due += 1 + $9 }
		END { ok = NR == 5 && !bad }'
	exits 0 ktimer4 tick 1ns -n 2
	has_line 'tick 1: [0-9.]+[num]?s late, missed the next [0-9]+'
}

test_stat_sees_real_timers() {
	exits 0 ktimer4 stat --json
	before=${output##*'"fired":'}
	taskset 1 queue_holder plain 500 500 >/dev/null
	exits 0 ktimer4 after 10ms 20ms 30ms
	exits 0 as_user 1000 ktimer4 stat --json
	after=${output##*'"fired":'}
	[ "${after%%,*}" -ge $((${before%%,*} + 3)) ] || fail "fired was ${before%%,*} before"
	exits 0 ktimer4 stat
	satisfies '$1 == "0" { ok = $2 >= 500 }'
	has_line '.*[0-9]% \|#{40}'
	exits 0 ktimer4 stat 10ms -n 2 --json
	satisfies "$JSON"' { short += $3 < 1e7; ok = NR == 2 && !short }'
}

# fake_cpu CPU TICK-CPU VALUE LATENESS: each counter is one more than the last.
fake_cpu() {
	local dir="/sys/kernel/ktimer4/cpu$1" value="$3"

	mkdir -p "$dir"
	echo "$2" >"$dir/tick_cpu"
	echo "$4" >"$dir/lateness"
	for name in len zombies fired rekeyed forced_adjusts early_adjusts ticks budget_hits stolen; do
		echo "$value" >"$dir/$name"
		value=$((value + 1))
	done
}

fake_counters() {
	hide /sys/kernel/ktimer4
	echo 8192 >/sys/kernel/ktimer4/heap_bytes
	fake_cpu 10 2 100 "0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 300 0 0 1"
	fake_cpu 2 2 10 "0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 366 333 0 0"
}

test_stat_draws_the_counters() {
	fake_counters
	exits 0 ktimer4 stat
	prints "Events since the module was loaded; per-CPU heaps take 8 KiB

CPU     LEN ZOMBIES   FIRED REKEYED  FORCED   EARLY   TICKS  BUDGET  STOLEN
  2      10      11      12      13      14      15      16      17      18
 10     100     101     102     103     104     105     106     107     108  (ticks on CPU 2)
all     110     112     114     116     118     120     122     124     126

 LATENESS     TIMERS
 < 67.1ms        666  66.6% |########################################
 <  134ms        333  33.3% |####################
 <  268ms          0   0.0% |
>=  268ms          1   0.1% |#"
}

# A FIFO gives each of the two samples its own value, however slow the reader.
test_stat_turns_counts_into_rates() {
	fake_counters
	cd /sys/kernel/ktimer4 || exit
	rm cpu2/fired heap_bytes
	mkfifo cpu2/fired heap_bytes
	for fired in 1000 6000; do
		echo 0 >heap_bytes && echo $fired >cpu2/fired
	done &
	exits 0 ktimer4 stat 50ms --count 1 --json
	mentions '"total":{"len":110,"zombies":112,"fired":5000,'
	mentions '"rekeyed":0,"rekeyed_per_s":0.000,'
	omits ',366,333,'
	satisfies "$JSON"' { sub(/,.*"fired_per_s"/, ""); error = $3 * $4 / 5e12 - 1
		ok = error > -0.001 && error < 0.001 }'
}

run_cases "$@"
