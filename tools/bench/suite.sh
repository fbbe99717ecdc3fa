#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Usage: suite.sh PART...
#
# Run parts of the benchmark where ktimer4.ko is loaded and bench is on PATH.
#
#   guest        prepare a scripts/vm guest
#   operations   single operations, their deferred work and stalls
#   sizes        the same with a thousand timers, and with a million
#   features     waiting, sleeping, the watchdog, opening a queue; all with one timer
#   gateway      that job
#   jobs         the other jobs
#   job-sizes    the jobs on a default queue with 1, a thousand and a million timers
#   connections  the gateway example, with real connections; deadlines on sockets
#   kernel       the kernel API, and the heap alone
#   native       what makes no system call, repeated for a clock that is noisy
#   host         operations and threads on an in-process queue, which needs no module
#   host-jobs    the jobs likewise, in CPU time
#   direct       everything, for a real machine

status=0

run() {
	bench "$@" || status=1
}

jobs='gateway*,worker,mixed'
operations='arm,memory,wake,churn,earlier,extend,expire,stall,stall-adjust,stall-close'
deferred='arm-calls,extend-fresh,@(arm|churn|extend|earlier)-total,hold-up,tickers'
kernel='kernel-@(init|arm|extend|restart|stop)'
# Emulating a system call for each change would add minutes to the longer jobs.
heaps='ktimer4,ktimer4-inproc,ktimer4-loop*,libev,libevent,go,wheel*,lazy,none'
in_uml='ktimer4,ktimer4-loop,libuv,libev,wheel,lazy'
on_host='ktimer4-inproc*,libev,wheel*'

kernel_expiries() {
	run 'kernel-push*' '*' 1000 100000
	run kernel-burst,kernel-ordered,kernel-scattered
	run kernel-spaced,kernel-slack '*' 2000
}

part() {
	case $1 in
	guest)
		insmod /modules/ktimer4_bench.ko || exit
		;;
	operations)
		run "$operations,$deferred"
		;;
	sizes)
		run -r 3 expire,wake ktimer4 1
		run -o 20000 "$operations" '*' 1000
		run -o 20000 "$operations" ktimer4,ktimer4-inproc,ktimer4-loop,libev,wheel,lazy \
			1000000
		run stall-adjust,stall-close ktimer4-plain 1000000
		;;
	features)
		run 'wait*,query,sleep,kick,open*' '*' 1
		run -o 2000 wake,churn,earlier,extend ktimer4-plain,timerfd 1
		;;
	gateway)
		run gateway '!(posix|*-inproc-*)'
		;;
	jobs)
		run worker '!(*-inproc-*)'
		run gateway-herd,gateway-heartbeat,mixed "$heaps"
		;;
	job-sizes)
		run "$jobs" ktimer4,none 1 1000 1000000
		;;
	connections)
		run connections
		run 'socket-*' '*' 1
		;;
	kernel)
		run "$kernel,kernel-stop-total" '!(*-coarse)' 1000 100000 1000000
		kernel_expiries
		run 'heap-*'
		;;
	native)
		run -r 3 -t 3 -o 300000 extend,churn "$in_uml" 1000 100000
		run -t 5 -o 300000 extend,churn "$in_uml" 1000000
		run -r 2 -t 3 -o 200000 "$kernel" '!(*-coarse)' 1000 100000 1000000
		run -r 2 -t 2 -o 200000 'heap-*' '*' 1000 100000 1000000
		run -r 3 -t 5 -o 2000000 scale,kernel-scale ktimer4,lazy 1000 100000
		run -t 5 -o 1000000 threads ktimer4 1000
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
		run -t 3 "$deferred"
		kernel_expiries
		run -r 3 -t 7 -o 2000000 scale,kernel-scale ktimer4,lazy 1000 100000
		run -r 3 -t 5 -o 1000000 threads '*' 1000
		run "$jobs,connections"
		part features
		run 'socket-*' '*' 1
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
