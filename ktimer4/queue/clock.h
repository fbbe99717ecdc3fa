/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_CLOCK_H
#define KT4_CLOCK_H

#include "queue/queue.h"

/* The clock that SETUP's @flags ask for. */
static inline clockid_t kt4_clock_for(u32 flags)
{
	if (flags & KTIMER4_REALTIME)
		return CLOCK_REALTIME;
	return flags & KTIMER4_BOOTTIME ? CLOCK_BOOTTIME : CLOCK_MONOTONIC;
}

/* Whether the queue's clock can jump away from the one on which the per-CPU heaps run. */
static inline bool kt4_clock_jumps(const struct kt4_queue *q)
{
	return READ_ONCE(q->clock) != CLOCK_MONOTONIC;
}

void kt4_clock_set(struct kt4_queue *q, clockid_t clock, s64 offset);
void kt4_clock_sleep(const struct kt4_queue *q, s64 until, const int *woken);

void kt4_relay_init(struct kt4_relay *relay, struct kt4_queue *q, void (*arm)(struct kt4_queue *q));
s64 kt4_relay_route(struct kt4_relay *relay, unsigned int home, s64 time, s64 now);
void kt4_relay_cancel(struct kt4_relay *relay);

#endif /* KT4_CLOCK_H */
