/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The ready array: a queue's next events, oldest first.
 *
 * An event is not a record but a slot whose word is still marked as fired. The
 * array only says where to look, so a stop takes an event back without touching
 * it. Due timers for which it has no room wait unfired, so nothing overflows.
 */
#ifndef KT4_READY_H
#define KT4_READY_H

#include "os.h"

struct kt4_ready {
	unsigned int count;
	struct ktimer4_candidate events[KTIMER4_FETCH_MAX];
};

static inline bool kt4_ready_full(const struct kt4_ready *ready)
{
	return ready->count >= KTIMER4_FETCH_MAX;
}

/* Add slot @number, whose word holds @when. */
static inline void kt4_ready_add(struct kt4_ready *ready, __u32 number, __u64 when)
{
	struct ktimer4_candidate *event = &ready->events[ready->count++];

	event->when = when;
	event->slot = number;
}

/* Whether the value @when of a slot's word is a deadline that can come due. */
static inline bool kt4_when_armed(__u64 when)
{
	return when - 1 < KTIMER4_NEVER - 1;
}

static inline bool kt4_when_fired(__u64 when)
{
	return when > KTIMER4_DEAD;
}

#endif /* KT4_READY_H */
