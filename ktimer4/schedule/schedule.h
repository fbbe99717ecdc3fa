/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What runs a mapped queue, in the module and in the library alike: which timers
 * fire when, and when the program must be woken. It takes no lock, reads no clock,
 * allocates nothing and wakes nobody. Its caller keeps visitors apart, and on a
 * one-thread queue lets only that thread work, grow or publish.
 *
 * A visit calls kt4_schedule_prune(), then kt4_schedule_work() until that returns
 * false, and then kt4_schedule_publish(). Between any two it may drop its lock.
 */
#ifndef KT4_SCHEDULE_H
#define KT4_SCHEDULE_H

#include "census.h"

struct kt4_schedule {
	struct kt4_tree tree;
	struct kt4_ready *ready;
	__u64 chan_tag;			/* the bit of a tag that makes a channel, or 0 */
	__s64 slack;
	bool never_sweeps;		/* for a clock on which work takes no time */

	__s64 alarm;			/* our copy of the board's */
	__u64 batch;			/* likewise */
	unsigned int lowerings;		/* of the alarm, since it last rang */
	bool rung;			/* it has, and its new time may be a stale key */
	bool news;			/* the board lacks some of the ready array */

	__s64 swept;			/* a sweep has mended, or is mending, keys up to this */
	__u32 sweep_pos;		/* 1 + the position of the leaf where it goes on, or 0 */
	__s64 next_slice;		/* when to wake the program for that */
	struct kt4_census census;
};

/* What one visit has come for. The schedule keeps the other fields, which start as 0. */
struct kt4_errand {
	__s64 due_by;			/* stands in for the time if that is later */
	unsigned int wanted;		/* events in the ready array */
	unsigned int stale_steps;	/* taken since there were some */
	__s64 slice_end;
};

void kt4_schedule_init(struct kt4_schedule *s, __u32 max_timers, __s64 slack, bool solo,
		       struct kt4_ready *ready);
void kt4_schedule_grow(struct kt4_schedule *s, __u32 slots);
unsigned int kt4_schedule_prune(struct kt4_schedule *s);
bool kt4_schedule_work(struct kt4_schedule *s, struct kt4_errand *errand, __s64 now);
bool kt4_schedule_step(struct kt4_schedule *s, __s64 now);
__s64 kt4_schedule_find_first(struct kt4_schedule *s);
void kt4_schedule_publish(struct kt4_schedule *s, __s64 now);
__s64 kt4_schedule_sweep_due(const struct kt4_schedule *s);
void kt4_schedule_step_back(struct kt4_schedule *s, __s64 now);

/* Returns whether the clock has stepped back, which may take events out of the ready array. */
static inline bool kt4_schedule_check_clock(struct kt4_schedule *s, __s64 now)
{
	if (likely(now >= s->tree.floor) || s->tree.floor == 1)
		return false;
	kt4_schedule_step_back(s, kt4_later(now, 1));
	return true;
}

/* When the program must be woken for its timers or to trim, as of the last publishing. */
static inline __s64 kt4_schedule_due(const struct kt4_schedule *s)
{
	/* A timer that was left behind, or armed late, may have used up its slack. */
	if (s->alarm <= s->tree.floor || s->census.asking)
		return 1;
	return kt4_after_by(s->alarm, s->slack);
}

#endif /* KT4_SCHEDULE_H */
