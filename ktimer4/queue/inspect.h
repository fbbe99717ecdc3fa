/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_INSPECT_H
#define KT4_INSPECT_H

#include "queue/queue.h"

/* The most slots that one call of kt4_queue_list() examines. */
#define KT4_LIST_MAX	32

struct kt4_counts {
	u32 timers;
	u32 armed;
	u32 len;			/* of a plain queue's heap */
	u32 zombies;
	unsigned long fired;
};

bool kt4_queue_may_list(const struct kt4_queue *q);
int kt4_queue_list(struct kt4_queue *q, u32 *next, struct ktimer4_timer *to, unsigned int max);
void kt4_queue_count(struct kt4_queue *q, struct kt4_counts *counts);

/* Whether the kernel can tell which slots hold a timer. */
static inline bool kt4_queue_knows_timers(const struct kt4_queue *q)
{
	return (kt4_queue_flags(q) & (KTIMER4_MAPPED | KTIMER4_TAGS)) != KTIMER4_MAPPED;
}

#endif /* KT4_INSPECT_H */
