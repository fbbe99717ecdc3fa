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
	return q->ready.count == ARRAY_SIZE(q->ready.events);
}

/* Add @slot, whose word holds @when. */
static inline void kt4_ready_add(struct kt4_queue *q, struct kt4_slot *slot, u64 when)
{
	struct ktimer4_candidate *event = &q->ready.events[q->ready.count];

	slot->pos = KT4_POS_ASIDE + q->ready.count++;
	event->when = when;
	event->slot = slot->number;
}

/* Take @slot out of the array, if it is there. */
static inline void kt4_ready_remove(struct kt4_queue *q, struct kt4_slot *slot)
{
	if (slot->pos < KT4_POS_ASIDE)
		return;
	q->ready.events[slot->pos - KT4_POS_ASIDE].when = 0;
	slot->pos = 0;
}

/* Keep only the slots whose events are still unclaimed. Returns how many. */
static inline unsigned int kt4_ready_prune(struct kt4_queue *q)
{
	const struct ktimer4_candidate *event = q->ready.events, *end = event + q->ready.count;

	q->ready.count = 0;
	for (; event < end; event++) {
		const struct ktimer4_slot *words = kt4_slot_words(&q->base, event->slot);
		struct kt4_slot *slot = kt4_queue_slot(q, event->slot);
		u64 when = READ_ONCE(words->when);

		if (!event->when)
			continue;
		if (kt4_when_fired(when) && !kt4_slot_is_chan(&q->base, words))
			kt4_ready_add(q, slot, when);
		else
			slot->pos = 0;
	}
	return q->ready.count;
}

#endif /* KT4_READY_H */
