// SPDX-License-Identifier: MIT

#include "claim.h"
#include "timer.h"

/*
 * kt4_next() saves what is left of a fetch as a batch, which all threads share.
 * The cursor moves past a candidate only once that has been tried, and names its
 * batch. So a late store to it repeats some work, but never skips an event.
 */
#define CURSOR_LEFT	0xffULL		/* how many candidates have yet to be tried */
#define BATCH_CHANGING	0x01ULL		/* a thread is writing the candidates */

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

/* Leave the candidates from @found to @end for later calls, unless another thread is doing so. */
static void save_candidates(struct kt4_queue *q, const struct ktimer4_candidate *found,
			    const struct ktimer4_candidate *end)
{
	__u64 batch = load(&q->batch) & ~BATCH_CHANGING;
	uint32_t left = 0;

	if (!compare_swap(&q->batch, &batch, batch | BATCH_CHANGING))
		return;
	for (; end > found; left++) {
		end--;
		store_release(&q->candidates[left].when, end->when);
		store_release(&q->candidates[left].slot, end->slot);
	}
	batch += CURSOR_LEFT + 1;
	store_release(&q->batch, batch);
	store_release(&q->cursor, batch + left);
}

/* Read the candidate at @cursor. Returns false if there is none, or its batch has gone. */
static inline bool saved_candidate(const struct kt4_queue *q, __u64 cursor, uint32_t *number,
				   __u64 *when)
{
	__u64 left = cursor & CURSOR_LEFT;

	if (unlikely(!left))
		return false;
	*number = load_acquire(&q->candidates[left - 1].slot);
	*when = load_acquire(&q->candidates[left - 1].when);
	return load(&q->batch) == cursor - left;
}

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

	if (++i < count)
		save_candidates(q, found + i, found + count);
	return 1;
}

static noinline int next_slow(struct kt4_queue *q, struct kt4_event *event, int64_t until)
{
	__u64 cursor = load_acquire(&q->cursor), when;
	uint32_t number;

	while (saved_candidate(q, cursor, &number, &when) && number < queue_limit(q)) {
		kt4_id id = tag_id(load(&q->slots[number].tag), number);
		bool claimed = claim_locked(q, id, when, event);

		store_release(&q->cursor, --cursor);
		if (claimed)
			return 1;
	}
	return fetch_and_claim(q, event, until);
}

/* The common case needs no stack frame. */
int kt4_next(struct kt4_queue *q, struct kt4_event *event, int64_t until_ns)
{
	__u64 cursor = load_acquire(&q->cursor), when;
	struct ktimer4_slot *slot;
	uint32_t number;

	if (unlikely(!saved_candidate(q, cursor, &number, &when)))
		return fetch_and_claim(q, event, until_ns);
	if (unlikely(!slot_is_lockless(q, number)))
		return next_slow(q, event, until_ns);
	slot = &q->slots[number];
	if (unlikely(!claim_lockless(slot, number, load_acquire(&slot->tag), when, event)))
		return next_slow(q, event, until_ns);
	store_release(&q->cursor, cursor - 1);
	return 1;
}
