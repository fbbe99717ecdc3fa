/* SPDX-License-Identifier: MIT */
/* Changes to a slot that the caller has locked, and whose tag is @tag. Each unlocks it. */
#ifndef KT4_TIMER_H
#define KT4_TIMER_H

#include "marks.h"

#pragma GCC visibility push(hidden)
/* Returns whether the timer was pending. */
int kt4__delete_unlock(struct kt4_queue *q, uint32_t number, __u64 tag);
#pragma GCC visibility pop

/* Arm a timer again whose event was due. Only shutdown fails a sync, and that ends the timer. */
static inline void rearm_unlock(struct kt4_queue *q, uint32_t number, __u64 tag, int64_t deadline)
{
	exchange(&q->slots[number].when, deadline);
	word_unlock(&q->slots[number].tag, tag);
	if (slot_needs_sync(q, number, tag, deadline))
		q->backend->sync(q, number);
}

#endif /* KT4_TIMER_H */
