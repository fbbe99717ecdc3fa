// SPDX-License-Identifier: GPL-2.0-only

package main

import (
	"os"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// The actions and the record are also in peers/go.c.
const (
	burst = iota
	add
	move
	remove
)

type record struct {
	action uint32
	timer  uint32
	time   time.Duration
}

const (
	absolute = 1 // TFD_TIMER_ABSTIME and TIMER_ABSTIME
	// Go takes delays, not deadlines. A clock read for this many calls converts them.
	callsPerClockRead = 64
)

type job struct {
	source   *os.File // a timerfd that stands for the sockets
	sourceFd uintptr
	held     time.Duration

	timers    []*time.Timer
	deadlines []atomic.Int64 // 0 once a timer is gone
	samples   []int64
	expired   atomic.Int64
}

// The script stays outside Go's heap, where it would put off garbage collection.
func mapScript() []record {
	size := int(must(os.Stdin.Stat()).Size())
	data := must(syscall.Mmap(0, 0, size, syscall.PROT_READ, syscall.MAP_SHARED|syscall.MAP_POPULATE))

	return unsafe.Slice((*record)(unsafe.Pointer(&data[0])), size/int(unsafe.Sizeof(record{})))
}

func newJob(numbers int) *job {
	fd, _, errno := syscall.Syscall(syscall.SYS_TIMERFD_CREATE, clockMonotonic, syscall.O_NONBLOCK, 0)
	if errno != 0 {
		fail("timerfd_create: %v", errno)
	}
	return &job{
		source:    os.NewFile(fd, "source"),
		sourceFd:  fd,
		timers:    make([]*time.Timer, numbers),
		deadlines: make([]atomic.Int64, numbers),
		samples:   make([]int64, numbers),
	}
}

// await blocks in the network poller, as a read from a socket does.
func (j *job) await(arrival time.Duration) {
	spec := [2]syscall.Timespec{1: toTimespec(arrival)}
	var expiries [8]byte

	syscall.RawSyscall6(syscall.SYS_TIMERFD_SETTIME, j.sourceFd, absolute,
		uintptr(unsafe.Pointer(&spec)), 0, 0, 0)
	servable := max(arrival, now())
	must(j.source.Read(expiries[:]))
	j.held = max(j.held, now()-servable)
}

func (j *job) onExpiry(timer uint32) {
	deadline := time.Duration(j.deadlines[timer].Swap(0))
	late := now() - deadline

	if deadline == 0 || late < 0 {
		fail("timer %d fired, and was not due", timer)
	}
	j.samples[j.expired.Add(1)-1] = int64(late)
	j.timers[timer] = nil
}

// replay makes the script's calls, or without timers does all but that.
func (j *job) replay(script []record, withTimers bool) {
	start := now()
	clock := start

	for i, r := range script {
		timer, deadline := r.timer, start+r.time

		if r.action == burst {
			j.await(deadline)
		}
		if r.action == burst || i%callsPerClockRead == 0 {
			clock = now()
		}
		switch r.action {
		case add:
			j.deadlines[timer].Store(int64(deadline))
			if withTimers {
				j.timers[timer] = time.AfterFunc(deadline-clock, func() { j.onExpiry(timer) })
			}
		case move:
			j.deadlines[timer].Store(int64(deadline))
			if withTimers {
				j.timers[timer].Reset(deadline - clock)
			}
		case remove:
			j.deadlines[timer].Store(0)
			if withTimers {
				j.timers[timer].Stop()
			}
			j.timers[timer] = nil
		}
	}
}

// busyTime reads a clock that stops while this CPU is idle.
func busyTime(device int) time.Duration {
	var busy time.Duration

	must(syscall.Read(device, (*[8]byte)(unsafe.Pointer(&busy))[:]))
	return busy
}

// A job's cost is what timers add to it, so it runs first without them.
func runJob(workload string, numbers, expiries int) {
	device, err := syscall.Open("/dev/ktimer4_bench", syscall.O_RDONLY, 0)
	if err != nil {
		end(0, "note", "needs root, and ktimer4_bench.ko loaded")
	}
	script, j := mapScript(), newJob(numbers)

	// As in C, the job's own memory is paid for beforehand.
	clear(j.timers)
	clear(j.deadlines)
	clear(j.samples)

	before := busyTime(device)
	j.replay(script, false)
	between := busyTime(device)
	j.held = 0
	j.replay(script, true)
	reportCost(workload, busyTime(device)-between-(between-before), ops)

	if expired := int(j.expired.Load()); expired != expiries {
		fail("%d timers expired, not %d", expired, expiries)
	}
	reportLateness(workload, j.samples[:expiries])
	report(workload, "held", int64(j.held))
}
