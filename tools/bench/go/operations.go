// SPDX-License-Identifier: GPL-2.0-only

package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// These workloads follow operations.c and burst.c, with delays for deadlines.
const (
	far      = 24 * time.Hour
	spreadUs = 100_000_000
	stride   = time.Millisecond
	wakes    = 200
)

type step struct {
	timer uint32
	delay time.Duration
}

var randomState uint64 = 1

// draw gives the sequence of draw() in bench.h.
func draw(below int) uint32 {
	randomState = randomState*6364136223846793005 + 1442695040888963407
	return uint32((randomState >> 32) * uint64(below) >> 32)
}

func notDue() {
	fail("a timer fired, and was not due")
}

func residentBytes() int {
	var size, resident int

	debug.FreeOSMemory()
	must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))), &size, &resident))
	return resident * os.Getpagesize()
}

func measure(workload string, count int, write func(i int) step, replay func([]step)) {
	script := make([]step, count)

	for i := range script {
		script[i] = write(i)
	}
	runtime.GC()
	start := now()
	replay(script)
	reportCost(workload, now()-start, count)
}

func measureWake() {
	samples := make([]int64, wakes)

	for i := range samples {
		due := now() + time.Millisecond
		time.Sleep(time.Millisecond)
		samples[i] = int64(now() - due)
	}
	reportLateness("wake", samples)
}

// Each expiry starts a goroutine, as it does for any AfterFunc.
func measureExpire() {
	var remaining atomic.Int64
	finished := make(chan time.Duration)
	due := now() + 100*time.Millisecond + time.Duration(timers)*15*time.Microsecond
	onExpiry := func() {
		if remaining.Add(-1) == 0 {
			finished <- now()
		}
	}

	remaining.Store(int64(timers))
	for range timers {
		time.AfterFunc(due-time.Duration(draw(1000))-now(), onExpiry)
	}
	// Sleep behind the runtime's back, so as not to charge it for rounding its own sleep.
	for spec := toTimespec(due); now() < due; {
		syscall.RawSyscall6(syscall.SYS_CLOCK_NANOSLEEP, clockMonotonic, absolute,
			uintptr(unsafe.Pointer(&spec)), 0, 0, 0)
	}
	reportCost("expire", <-finished-due, timers)
}

func measureCalls() {
	handles := make([]*time.Timer, timers)
	first, last := far, far+spreadUs*time.Microsecond
	reset := func(script []step) {
		for _, s := range script {
			handles[s.timer].Reset(s.delay)
		}
	}

	clear(handles)
	before := residentBytes()
	measure("arm", timers, func(i int) step {
		return step{uint32(i), far + time.Duration(draw(spreadUs))*time.Microsecond}
	}, func(script []step) {
		for _, s := range script {
			handles[s.timer] = time.AfterFunc(s.delay, notDue)
		}
	})
	report("memory", "bytes", (residentBytes()-before)/timers)

	if wanted("wake") {
		measureWake()
	}
	measure("churn", ops, func(int) step {
		last += stride
		return step{0, last}
	}, func(script []step) {
		for _, s := range script {
			time.AfterFunc(s.delay, notDue).Stop()
		}
	})
	measure("earlier", ops, func(int) step {
		first -= stride
		return step{draw(timers), first}
	}, reset)
	measure("extend", ops, func(int) step {
		last += stride
		return step{draw(timers), last}
	}, reset)

	for _, handle := range handles {
		if !handle.Stop() {
			notDue()
		}
	}
}

func runOperations() {
	fmt.Fprintln(&output, "#", runtime.Version())
	measureCalls()
	if wanted("expire") {
		// Let the runtime drop the stopped timers from its heap.
		time.Sleep(time.Millisecond)
		runtime.GC()
		measureExpire()
	}
}
