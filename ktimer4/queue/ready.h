/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ready array: the next events to hand out, in order.
 *
 * An event is not a record but a slot whose word is still marked as fired. The
 * array only says where to look, so a stop takes an event back without touching
 * it. Due timers for which it has no room stay in the heap, so nothing overflows.
 */
#ifndef KT4_READY_H
#define KT4_READY_H

#include "queue/queue.h"

static inline bool kt4_ready_full(const struct kt4_queue *q)
{
	return q->ready.count == ARRAY_SIZE(q->ready.slots);
}

static inline void kt4_ready_add(struct kt4_queue *q, struct kt4_slot *slot)
{
	slot->pos = KT4_POS_ASIDE + q->ready.count;
	q->ready.slots[q->ready.count++] = slot;
}

/* Take @slot out of the array, if it is there. */
static inline void kt4_ready_remove(struct kt4_queue *q, struct kt4_slot *slot)
{
	if (slot->pos < KT4_POS_ASIDE)
		return;
	q->ready.slots[slot->pos - KT4_POS_ASIDE] = NULL;
	slot->pos = 0;
}

/* Keep only the slots whose events are still unclaimed. Returns how many. */
static inline unsigned int kt4_ready_prune(struct kt4_queue *q)
{
	unsigned int i, count = q->ready.count;

	q->ready.count = 0;
	for (i = 0; i < count; i++) {
		struct kt4_slot *slot = q->ready.slots[i];
		const struct ktimer4_slot *words;

		if (!slot)
			continue;
		words = kt4_queue_words(q, slot);
		if (kt4_when_fired(READ_ONCE(words->when)) && !kt4_slot_is_chan(&q->base, words))
			kt4_ready_add(q, slot);
		else
			slot->pos = 0;
	}
	return q->ready.count;
}

#endif /* KT4_READY_H */
