#!/bin/sh
# SPDX-License-Identifier: MIT
#
# The tour that `make demo` runs in the guest.  It fails if an example does.

set -eu

examples=$(dirname "$0")
step=0

heading() {
	step=$((step + 1))
	printf '\n%d. %s\n' $step "$1"
	shift
	printf '   %s\n' "$@"
	echo
}

show() {
	status=0
	output=$(timeout 180 "$@" 2>&1) || status=$?
	echo "$output" | sed 's/^./      &/'
	[ $status = 0 ] && return
	echo "demo: $1 failed with status $status" >&2
	exit 1
}

# For an example that needs another library.
show_if_built() {
	if [ -e "$examples/$1" ]; then
		show "$examples/$1"
	else
		echo "      $1: skipped, as it is built only on x86-64 Debian"
	fi
}

# Only KVM offers this clock.
emulated() {
	! grep -qw kvm-clock /sys/devices/system/clocksource/clocksource0/available_clocksource
}

echo "ktimer4 is loaded in a virtual machine: Linux $(uname -r), $(nproc) CPUs."
echo "The programs below are in tools/examples, one file each, ready to copy."
if emulated; then
	echo
	echo "There is no KVM here, so the CPUs are emulated.  Emulated time overstates"
	echo "lateness, and a busy host adds more: these are not the figures of hardware."
fi

heading "Sleep, wait and tick (plain.c)" \
	"No library: open /dev/ktimer4, then ioctl and read."
show "$examples/plain"

heading "Watch Go's algorithm (demo/heap.c)" \
	"A plain queue keeps 10,000 timers in a 4-ary heap.  A stop leaves a zombie there," \
	"and when over a quarter of the heap is zombies, an adjust removes them."
show "$examples/demo/heap"

heading "Cancel timeouts (worker.c)" \
	"Every message has a timeout, and four in five get a reply.  Stop says who won."
show "$examples/worker"

heading "Read with a deadline (deadlines.c)" \
	"Wait for a descriptor or a timer, whichever is first.  Any thread may move it."
show "$examples/deadlines"

heading "Keep a 1 kHz beat (control_loop.c)" \
	"The loop stalls for 50 ms on purpose, and neither drifts nor bursts."
show "$examples/control_loop"

heading "Interrupt a hung thread (watchdog.c)" \
	"Each job has 100 ms.  The kernel sends the signal, with no helper thread."
show "$examples/watchdog"

heading "Time out a socket that a library is reading (tls_deadline.c)" \
	"A server drips bytes to OpenSSL, which defeats a timeout for each read." \
	"With a timer bound to the socket, the kernel ends the call."
show_if_built tls_deadline

heading "Join an event loop (libuv.c, io_uring.c)" \
	"A queue is one file descriptor, however many timers it holds."
show_if_built libuv
show_if_built io_uring

heading "Hang up on idle connections (gateway.c)" \
	"An echo server with four threads and 100 real connections, half of them silent." \
	"Each has a read deadline, a write deadline and a heartbeat."
show "$examples/demo/clients" "$examples/gateway" 50 1000

heading "An event loop with 100,000 deadlines (demo/crowd.c)" \
	"Real timers, simulated connections: each gets a packet a second, which moves" \
	"its deadline with no system call.  One in 50 is silent, and expires after 2 s."
show "$examples/demo/crowd"
! emulated || echo "      (on emulated CPUs, which overstate it)"

heading "What the kernel saw (ktimer4 stat)" \
	"The work done on each CPU, and how late the timers above were fired."
show ktimer4 stat

echo
echo "Every example ran.  Try 'make shell', and in it 'ktimer4 --help'."
