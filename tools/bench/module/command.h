/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the benchmark asks of ktimer4_bench.ko. Each open() has its own timers.
 * read() gives a __s64 from a clock that stops while this CPU is idle.
 */
#ifndef BENCH_COMMAND_H
#define BENCH_COMMAND_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define BENCH_DEVICE_NAME "ktimer4_bench"

enum bench_subject {
	BENCH_KTIMER4,
	BENCH_COARSE,		/* ktimer4 as it stands in for timer_list */
	BENCH_HRTIMER,
	BENCH_TIMER_LIST,
	BENCH_FLOOR,		/* one hrtimer that restarts itself for each deadline in turn */
	BENCH_SUBJECTS
};

enum bench_action {
	BENCH_INIT,	/* make @count timers of @subject; once, and first */
	BENCH_ARM,	/* arm each for a random deadline */
	BENCH_EXTEND,	/* @count times, move a random one later */
	BENCH_RESTART,	/* @count times, stop a random one and start it again */
	BENCH_STOP,	/* stop each, in scattered order */
	BENCH_PUSH,	/* move each to a fixed timeout from now, in scattered order */
	BENCH_REPUSH,	/* the same, timing a second push of each within the same jiffy */
	BENCH_EXPIRE,	/* arm each to fire, from @ns on */
	BENCH_SCATTER,	/* the same, arming them in scattered order */
	BENCH_FIRED,	/* how many have fired since, in @count, and the last when, in @ns */
};

struct bench_command {
	__u32 action;
	__u32 subject;
	__u32 count;
	__u32 pending;		/* out: how many stops found their timer pending */
	__s64 ns;		/* out: time in the timer calls */
	__s64 script_ns;	/* out: time spent choosing timers and deadlines */
	__s64 spacing_ns;	/* between the deadlines of BENCH_EXPIRE */
	__s64 slack_ns;		/* how late they may fire */
};

#define BENCH_IOC_RUN _IOWR(0xd4, 0xff, struct bench_command)

#endif /* BENCH_COMMAND_H */
