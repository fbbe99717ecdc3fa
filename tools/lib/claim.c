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

static inline always_inline void claim_unlock(struct kt4_queue *q, kt4_id id, __u64 tag,
					      __u64 when, struct kt4_event *event)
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
static inline always_inline bool claim_locked(struct kt4_queue *q, kt4_id id, __u64 when,
					      struct kt4_event *event)
{
	uint32_t number = id_number(q, id);
	__u64 tag;

	if (slot_lock(q, id, &tag))
		return false;
	if (slot_when(q, number, tag) != when || tag & TAG_CHAN) {
		word_unlock(&q->slots[number].tag, tag);
		return false;
	}
	claim_unlock(q, id, tag, when, event);
	return true;
}

bool kt4__claim_slow(struct kt4_queue *q, kt4_id id, __u64 when, struct kt4_event *event)
{
	return claim_locked(q, id, when, event);
}

static bool claim_found(struct kt4_queue *q, const struct ktimer4_candidate *found,
			struct kt4_event *event)
{
	return claim(q, found->slot, load_acquire(&q->slots[found->slot].tag), found->when, event);
}

/* Keeps the rest of the candidates for the calls that follow. */
static noinline int fetch_and_claim(struct kt4_queue *q, struct kt4_event *event, int64_t until)
{
	struct ktimer4_candidate found[KTIMER4_FETCH_MAX];
	int count, i;

	do {
		count = fetch(q, found, until);
		if (count <= 0)
			return count;
		for (i = 0; i < count && !claim_found(q, &found[i], event);)
			i++;
	} while (i == count);

	for (int rest = ++i; rest < count; rest++) {
		store(&q->candidates[rest].when, found[rest].when);
		store(&q->candidates[rest].slot, found[rest].slot);
	}
	store(&q->next_candidate, i);
	store(&q->nr_candidates, count);
	return 1;
}

/* Another thread may be writing a candidate, or may not have written it yet. */
static noinline int next_slow(struct kt4_queue *q, struct kt4_event *event, int64_t until)
{
	uint32_t next;

	while ((next = load(&q->next_candidate)) < load(&q->nr_candidates)) {
		uint32_t number = load(&q->candidates[next].slot);
		__u64 when = load(&q->candidates[next].when);

		store(&q->next_candidate, next + 1);
		if (number < queue_limit(q) && when & KTIMER4_FIRED &&
		    claim_locked(q, tag_id(load(&q->slots[number].tag), number), when, event))
			return 1;
	}
	return fetch_and_claim(q, event, until);
}

/* The common case needs no stack frame. */
int kt4_next(struct kt4_queue *q, struct kt4_event *event, int64_t until_ns)
{
	uint32_t next = load(&q->next_candidate), number;
	struct ktimer4_slot *slot;
	__u64 when;

	if (unlikely(next >= load(&q->nr_candidates)))
		return fetch_and_claim(q, event, until_ns);
	number = load(&q->candidates[next].slot);
	when = load(&q->candidates[next].when);
	if (unlikely(!slot_is_lockless(q, number) || !(when & KTIMER4_FIRED)))
		return next_slow(q, event, until_ns);
	slot = &q->slots[number];
	if (unlikely(!claim_lockless(slot, number, load_acquire(&slot->tag), when, event)))
		return next_slow(q, event, until_ns);
	store(&q->next_candidate, next + 1);
	return 1;
}
