/* SPDX-License-Identifier: MIT */
/*
 * After storing a deadline, a thread makes sure that the tree covers it: that no key
 * above the slot, nor the alarm, is later. schedule/tree.c has the visitor's side, and
 * Documentation/mapping.rst the argument.
 */
#ifndef KT4_CLIMB_H
#define KT4_CLIMB_H

#include "queue.h"

#pragma GCC visibility push(hidden)
/* Lower each key above the slot of @id to @time. They return as cover() does. */
int kt4__climb_shared(struct kt4_queue *q, kt4_id id, int64_t time, __u64 old);
int kt4__climb_solo(struct kt4_queue *q, kt4_id id, int64_t time, __u64 old);
#pragma GCC visibility pop

/* Keys are negated, so this is one addition. */
static inline bool key_covers(__u64 key, int64_t time)
{
	return key + time < (__u64)time;
}

/*
 * A leaf's key that is early enough settles it, unless another thread has lowered that
 * key and has yet to reach the alarm. A full barrier must have followed the store of the
 * deadline, or if @solo a compiler barrier.
 *
 * Returns whether the slot's word was pending when it held @old, or the error of a sync.
 */
static __always_inline int cover(struct kt4_queue *q, const struct ktimer4_board *board,
				 kt4_id id, uint64_t number, int64_t time, __u64 old, bool solo)
{
	/* A visit that has interrupted us may have done the climbing. */
	if (solo && unlikely((__u64)time < q->first))
		q->first_word = NULL;
	if (unlikely(!key_covers(glance(&q->leaves[number / KTIMER4_LEAF_SLOTS << solo]), time)))
		return (solo ? kt4__climb_solo : kt4__climb_shared)(q, id, time, old);
	if (solo)
		return old != KTIMER4_IDLE;
	/* The count of a climb is visible before its key is. */
	kt4_order_loads();
	if (likely(!(glance(&board->climbs) & KTIMER4_CLIMBING)))
		return old != KTIMER4_IDLE;
	return kt4__climb_shared(q, id, time, old);
}

#endif /* KT4_CLIMB_H */
