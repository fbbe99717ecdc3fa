/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What can happen to one slot of a queue, under the queue's lock and at base.now.
 * Every step takes a bounded time, whatever the slot's words hold.
 */
#ifndef KT4_EXPIRE_H
#define KT4_EXPIRE_H

#include "queue/ready.h"
#include "queue/waiters.h"

/* Why a slot is being reconciled. */
enum kt4_reason {
	KT4_MARKED,			/* it was armed ahead of time; leave it to its turn */
	KT4_AWAITED,			/* fire it if it is due */
	KT4_ARMED,			/* the same, but behind the timers that are due already */
};

u64 kt4_queue_reconcile(struct kt4_queue *q, struct kt4_slot *slot, enum kt4_reason reason);

/* When a thread that waits on a slot whose word holds @when should wake. */
static inline s64 kt4_queue_wake_time(const struct kt4_queue *q, u64 when)
{
	if (when & KTIMER4_FIRED)
		return 0;
	return when ? kt4_key_for(when, q->base.slots.slack) : KT4_NEVER;
}

/* Keys up to this are due, and no marked slot can come before them. */
static inline s64 kt4_queue_horizon(const struct kt4_queue *q)
{
	return min(q->base.now, kt4_marks_bound(&q->marks));
}

/* Whether the first key may be handed out, and its event would fit. */
static inline bool kt4_queue_can_expire(const struct kt4_queue *q)
{
	return kt4_heap_min(&q->base.heap) <= kt4_queue_horizon(q) && !kt4_ready_full(q);
}

/*
 * If kt4_queue_can_expire(), move the first slot to the ready array, or else drop
 * or re-key it. Returns whether it is now ready. Its waiters are due to wake anyway.
 */
static __always_inline bool kt4_queue_expire_first(struct kt4_queue *q)
{
	struct kt4_base *base = &q->base;
	struct kt4_slot *slot = kt4_slot_of(base->heap.root);
	struct ktimer4_slot *words = kt4_queue_words(q, slot);
	s64 first = kt4_heap_min(&base->heap), key;
	u64 when = kt4_slot_open(words);

	if (kt4_slot_is_chan(base, words))
		when = KTIMER4_IDLE;
	if (likely(kt4_when_armed(when))) {
		/* A timer that was moved goes back into deadline order, even if it is due. */
		key = kt4_key_for(when, base->slots.slack);
		if (key > first && key > min(kt4_queue_horizon(q), kt4_heap_second(&base->heap))) {
			WRITE_ONCE(words->key, when);
			kt4_slot_place(base, slot, key);
			return false;
		}
		if (!kt4_slot_fire(base, slot, words, when))
			return false;
		kt4_count_lateness(base, max(key, first));
		q->fired++;
	} else if (!kt4_when_fired(when)) {
		kt4_slot_leave_heap(base, slot, when);
		return false;
	}
	kt4_heap_pop(&base->heap);
	kt4_ready_add(q, slot, when | KTIMER4_FIRED);
	return true;
}

#endif /* KT4_EXPIRE_H */
