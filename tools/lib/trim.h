/* SPDX-License-Identifier: MIT */
#ifndef KT4_TRIM_H
#define KT4_TRIM_H

#include "queue.h"

#pragma GCC visibility push(hidden)
/* Do a slice of the trimming that the board asks for. */
void kt4__trim(struct kt4_queue *q);

/* Under grow_lock, put some of the slots that are set aside on a free list, if there are any. */
bool kt4__trim_reuse(struct kt4_queue *q);
/* The same for a page that has gone, of which there must be one. Returns 0 or an error. */
int kt4__trim_refill(struct kt4_queue *q);
#pragma GCC visibility pop

/* A queue keeps memory for this many timers, whatever it has reserved. */
#define KEPT_SLOTS	4096

/* Tell the schedule how many of @slots could be given back. */
static inline void show_surplus(const struct kt4_queue *q, uint32_t slots)
{
	uint32_t kept = q->gone + (q->reserved > KEPT_SLOTS ? q->reserved : KEPT_SLOTS);

	if (q->board && queue_limit(q))
		store(&q->board->surplus, slots > kept ? slots - kept : 0);
}

#endif /* KT4_TRIM_H */
