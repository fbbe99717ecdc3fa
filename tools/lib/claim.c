// SPDX-License-Identifier: MIT

#include "claim.h"
#include "timer.h"

/* Fill in a ticker's count, and return its next tick. */
static int64_t count_ticks(struct kt4_event *event, int64_t period, int64_t now)
{
	int64_t late = now - event->deadline_ns;
	int64_t missed = late < period ? 0 : late / period;

	event->count += missed;
	return time_add(event->deadline_ns + missed * period, period);
}

static inline void claim_unlock(struct kt4_queue *q, kt4_id id, __u64 tag, __u64 when,
				struct kt4_event *event)
{
	uint32_t number = id_number(q, id);
	struct ktimer4_slot *slot = &q->slots[number];

	describe(event, id, load(&slot->data), when);
	tag &= ~TAG_HELD;
	if (tag & TAG_ONCE) {
		kt4__delete_unlock(q, number, tag);
	} else if (tag & TAG_PERIODIC) {
		rearm_unlock(q, number, tag,
			     count_ticks(event, q->own->extras[number].period, queue_clock(q)));
	} else {
		store(&slot->when, KTIMER4_IDLE);
		word_unlock(&slot->tag, tag);
	}
}

void kt4__claim_unlock(struct kt4_queue *q, kt4_id id, __u64 tag, __u64 when,
		       struct kt4_event *event)
{
	claim_unlock(q, id, tag, when, event);
}

/* The back end leaves a fired word alone, so the lock is enough to keep it still. */
bool kt4__claim_slow(struct kt4_queue *q, kt4_id id, __u64 when, struct kt4_event *event)
{
	struct ktimer4_slot *slot = &q->slots[id_number(q, id)];
	__u64 tag;

	if (slot_lock(q, id, &tag))
		return false;
	if (load_acquire(&slot->when) != when || tag & TAG_CHAN) {
		word_unlock(&slot->tag, tag);
		return false;
	}
	claim_unlock(q, id, tag, when, event);
	return true;
}
