#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Usage: suite.sh PART...
#
# Run parts of the benchmark where ktimer4.ko is loaded and bench is on PATH.
#
#   guest        prepare a scripts/vm guest
#   jobs         the whole jobs
#   job-sizes    the same on a default queue with 1, a thousand and a million timers
#   operations   single operations, their chores and stalls
#   calls        the library's other calls, sockets and the kernel API, with their peers
#   peer-gateway, peer-jobs, peer-operations
#                the peers of the first three; no change to ktimer4 alters their counts
#   native       the kernel API and two cores, repeated for a clock that is noisy
#   host         operations and threads on an in-process queue, which needs no module
#   host-jobs    the jobs likewise, in CPU time
#   direct       everything, for a real machine

status=0

run() {
	bench "$@" || status=1
}

jobs='gateway*,worker,mixed'
# Emulating a system call for each change would add minutes to these.
long_jobs='gateway-*,mixed'
timed='arm,wake,churn,earlier,extend,expire'
operations="$timed,memory,stall,stall-adjust,stall-close"
chores='arm-calls,extend-fresh,@(arm|churn|extend|earlier)-total,hold-up,tickers'
kernel='kernel-@(init|arm|extend|restart|stop)'
on_host='ktimer4-inproc*,libev,wheel*'

kernel_expiries() {
	run 'kernel-push*' '*' 1000 100000
	run kernel-burst,kernel-ordered,kernel-scattered
	run kernel-spaced,kernel-slack '*' 2000
}

# one_timer SUBJECTS: there, expire is a single wake-up, which an interrupt can spoil.
one_timer() {
	run -o 2000 -r 3 "$timed" "$1" 1
}

other_calls() {
	run 'wait*,query,idle,due,sleep' '*' 1 1000
	run 'kick,open*,socket-*' '*' 1
}

part() {
	case $1 in
	guest)
		insmod /modules/ktimer4_bench.ko || exit
		;;
	jobs)
		run "$jobs" 'ktimer4,ktimer4-inproc,ktimer4-loop*'
		run gateway,worker ktimer4-plain
		;;
	job-sizes)
		run "$jobs" ktimer4 1 1000 1000000
		;;
	operations)
		run "$operations,$chores" 'ktimer4*'
		one_timer ktimer4,ktimer4-plain
		run -o 20000 "$operations" 'ktimer4*' 1000
		run -o 20000 "$operations" ktimer4 1000000
		run stall-adjust,stall-close ktimer4-plain 1000000
		;;
	calls)
		other_calls
		run "$kernel,kernel-stop-total" '!(*-coarse)' 1000 100000 1000000
		kernel_expiries
		;;
	peer-gateway)
		run gateway '!(ktimer4*|posix)'
		run "$jobs" none 1 1000 1000000
		;;
	peer-jobs)
		run worker '!(ktimer4*)'
		run "$long_jobs" 'libev,libevent,go,wheel*,lazy,none'
		;;
	peer-operations)
		run "$operations,$chores" '!(ktimer4*)'
		one_timer libev,wheel-us,timerfd
		run -o 20000 "$timed" libev,wheel-us,timerfd 1000
		run -o 20000 "$timed" libev,wheel-us 1000000
		;;
	native)
		run -r 2 -t 3 -o 200000 "$kernel" '!(*-coarse)'
		run -r 3 -t 5 -o 2000000 scale,kernel-scale ktimer4,lazy
		;;
	host)
		run -r 5 -t 3 -o 300000 arm,extend,churn "$on_host"
		run -r 3 -t 5 -o 1000000 threads ktimer4-inproc 1000
		;;
	host-jobs)
		run -s "$jobs" "$on_host,none"
		;;
	direct)
		run -r 3 -t 3 "$operations,$kernel,kernel-stop-total,heap-*" '*' 1000 100000
		run -t 3 "$operations,$kernel,kernel-stop-total,heap-*" '!(go)' 1000000
		run -t 3 "$chores"
		kernel_expiries
		run -r 3 -t 7 -o 2000000 scale,kernel-scale ktimer4,lazy 1000 100000
		run -r 3 -t 5 -o 1000000 threads '*' 1000
		run "$jobs,connections"
		one_timer ktimer4,ktimer4-plain,libev,wheel-us,timerfd
		other_calls
		;;
	*)
		echo "suite.sh: no part is named '$1'" >&2
		exit 2
		;;
	esac
}

echo "# kernel $(uname -r)"
for name; do
	part "$name"
done
exit $status
