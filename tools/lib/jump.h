/* SPDX-License-Identifier: MIT */
/*
 * Noticing that a clock has jumped: the wall clock by a step, or another because the
 * process has entered a time namespace. Nobody tells a back end of either, and arming
 * a timer need not call it. But the program reads the clock first, so we look then.
 */
#ifndef KT4_JUMP_H
#define KT4_JUMP_H

#include "queue.h"

#pragma GCC visibility push(hidden)
/* For each clock, the second that it showed at the last look. */
extern time_t kt4__looked_at[CLOCK_BOOTTIME + 1];

/* If @clock has jumped since the last look, tell its queues. Returns its time. */
int64_t kt4__look_for_jump(clockid_t clock);
/* For a board that is not trusted: if the clock has gone back, ask for a visit and return true. */
bool kt4__refresh_board(struct kt4_queue *q);
/* The same for kt4_dispatch_at(), which must also see that the descriptor falls silent. */
void kt4__begin_round(struct kt4_queue *q);
#pragma GCC visibility pop

/* A jump of a second or more is noticed at once, and a smaller one within a second. */
static inline int64_t clock_watch(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	if (unlikely(now.tv_sec != glance(&kt4__looked_at[clock])))
		return kt4__look_for_jump(clock);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* queue_clock(), for a time from which a deadline may be made. */
static inline int64_t queue_clock_watch(const struct kt4_queue *q)
{
	return (int64_t)load_acquire(&q->manual_clock) ?: clock_watch(q->clock);
}

#endif /* KT4_JUMP_H */
