// SPDX-License-Identifier: GPL-2.0-only

#include "queue/expire.h"

/*
 * Fire a slot whose deadline @when has passed, out of turn. It stays in the heap,
 * which keeps its event in order. Returns what its word then holds.
 */
static u64 fire_in_place(struct kt4_queue *q, struct kt4_slot *slot, u64 when,
			 enum kt4_reason reason)
{
	struct kt4_base *base = &q->base;
	s64 key = min(kt4_key_for(when, base->slots.slack), base->now);

	/* Otherwise a timer that is armed in the past again and again would starve the rest. */
	if (reason == KT4_ARMED && !(slot->pos && kt4_heap_at(&base->heap, slot->pos)->key == key))
		key = base->now;
	kt4_slot_place(base, slot, key);
	if (!kt4_slot_fire(base, slot, kt4_queue_words(q, slot), when))
		return when;
	q->fired++;
	return KTIMER4_FIRED | when;
}

/*
 * Make the heap and the slot's waiters agree with its word. Returns the value that
 * they agree with.
 */
u64 kt4_queue_reconcile(struct kt4_queue *q, struct kt4_slot *slot, enum kt4_reason reason)
{
	struct ktimer4_slot *words = kt4_queue_words(q, slot);
	struct kt4_base *base = &q->base;
	u64 when = kt4_slot_open(words);
	bool chan = kt4_slot_is_chan(base, words);

	if (likely(kt4_when_armed(when) && !chan)) {
		kt4_ready_remove(q, slot);
		if (reason != KT4_MARKED && (s64)when <= base->now) {
			when = fire_in_place(q, slot, when, reason);
		} else {
			WRITE_ONCE(words->key, when);
			kt4_slot_place(base, slot, kt4_key_for(when, base->slots.slack));
		}
	} else if (kt4_slot_heaped(slot) && (chan || !kt4_when_fired(when))) {
		kt4_slot_leave_heap(base, slot, when);
	}

	if (!RB_EMPTY_ROOT(&q->waiters))
		kt4_waiters_wake(q, slot->number, kt4_queue_wake_time(q, when));
	return when;
}
