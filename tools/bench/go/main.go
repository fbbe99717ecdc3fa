// SPDX-License-Identifier: GPL-2.0-only

// Command bench-go runs one cell of the benchmark on Go's own timers. The bench
// program starts it, already pinned to one CPU:
//
//	bench-go WORKLOADS TIMERS OPS NUMBERS EXPIRIES
//
// For a job, NUMBERS is not 0, and standard input is a script in which timers
// have numbers below it and EXPIRIES of them are left to fire.
package main

import (
	"bytes"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

const clockMonotonic = 1

var (
	workloads []string
	timers    int
	ops       int
	// Printing waits until the cell ends, as a serial line interrupts.
	output bytes.Buffer

	epoch          = time.Now()
	monotonicEpoch = monotonic() - now()
)

func now() time.Duration {
	return time.Since(epoch)
}

func monotonic() time.Duration {
	var spec syscall.Timespec

	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clockMonotonic,
		uintptr(unsafe.Pointer(&spec)), 0)
	return time.Duration(spec.Nano())
}

func toTimespec(when time.Duration) syscall.Timespec {
	return syscall.NsecToTimespec(int64(monotonicEpoch + when))
}

func wanted(workload string) bool {
	return slices.Contains(workloads, workload)
}

func report(workload, metric string, value any) {
	if wanted(workload) {
		fmt.Fprintf(&output, "%-17s %-25s %7d %-9s %v\n", workload, "go", timers, metric, value)
	}
}

func reportCost(workload string, spent time.Duration, count int) {
	report(workload, "cost", fmt.Sprintf("%.6g", float64(spent)/float64(count)))
}

func reportLateness(workload string, samples []int64) {
	slices.Sort(samples)
	report(workload, "p50", samples[len(samples)/2])
	report(workload, "p99", samples[len(samples)*99/100])
	report(workload, "max", samples[len(samples)-1])
}

func end(status int, metric, text string) {
	for _, workload := range workloads {
		report(workload, metric, text)
	}
	output.WriteTo(os.Stdout)
	os.Exit(status)
}

func fail(format string, args ...any) {
	end(1, "error", fmt.Sprintf(format, args...))
}

func must[T any](value T, err error) T {
	if err != nil {
		fail("%v", err)
	}
	return value
}

// The alarm that bench sets outlives exec, but Go would ignore it.
func heedAlarm() {
	alarm := make(chan os.Signal, 1)

	signal.Notify(alarm, syscall.SIGALRM)
	go func() { fail("%v", <-alarm) }()
}

func main() {
	if len(os.Args) != 6 {
		fmt.Fprintln(os.Stderr, "bench-go: for bench to run")
		os.Exit(2)
	}
	number := func(i int) int { return must(strconv.Atoi(os.Args[i])) }

	workloads = strings.Split(os.Args[1], ",")
	timers, ops = number(2), number(3)
	heedAlarm()
	if number(4) != 0 {
		runJob(workloads[0], number(4), number(5))
	} else {
		runOperations()
	}
	output.WriteTo(os.Stdout)
}
