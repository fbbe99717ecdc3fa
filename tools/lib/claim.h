/* SPDX-License-Identifier: MIT */
/*
 * Claiming events. The back end only points at slots that have fired, in a batch on
 * the board. An event is claimed at the moment it is handed out, so a handler may
 * stop or delete any timer, even one that fired together with its own.
 *
 * The queue's cursor is a value of the board's batch, with the number of candidates
 * that have been tried in place of their count. So the two are equal when there is
 * nothing to try. A late store to the cursor repeats work, but skips no event.
 */
#ifndef KT4_CLAIM_H
#define KT4_CLAIM_H

#include "queue.h"

#pragma GCC visibility push(hidden)
/* Claim the event of a locked slot whose word @when is due, and unlock it. */
void kt4__claim_unlock(struct kt4_queue *q, kt4_id id, __u64 tag, __u64 when,
		       struct kt4_event *event);
bool kt4__claim_slow(struct kt4_queue *q, kt4_id id, __u64 when, struct kt4_event *event);
/* Copy the candidates that have yet to be tried, and return how many, with their batch. */
unsigned int kt4__candidates(const struct kt4_queue *q, struct ktimer4_candidate *to, __u64 *batch);
/* Have the back end look for events up to @now, or with KT4_NEVER wait for any up to @until. */
int kt4__fetch(struct kt4_queue *q, int64_t now, int64_t until);
#pragma GCC visibility pop

static inline void describe(struct kt4_event *event, kt4_id id, uint64_t cookie, __u64 when)
{
	*event = (struct kt4_event){ id, cookie, when & ~KTIMER4_FIRED, 1 };
}

/*
 * Claim the event of the timer that had @tag, if it is a one-shot that nobody waits
 * on and the word is still @when, which is fired.
 */
static __always_inline bool claim_fast(struct kt4_queue *q, uint32_t number, __u64 tag, __u64 when,
				       struct kt4_event *event, bool solo)
{
	struct ktimer4_slot *slot = &q->slots[number];
	/* If the swap finds this tag still there, the cookie is its timer's. */
	__u64 cookie = load(&slot->data);

	if (unlikely(tag & glance(&q->slow_claims) || (solo && load(&slot->when) != when) ||
		     !slot_swap(slot, &when, tag, KTIMER4_IDLE, tag, solo)))
		return false;
	describe(event, tag | number, cookie, when);
	return true;
}

/* The same for any timer. A slot that has fired again since waits for its new turn. */
static __always_inline bool claim(struct kt4_queue *q, uint32_t number, __u64 tag, __u64 when,
				  struct kt4_event *event, bool solo)
{
	return likely((solo || slot_is_lockless(q, number, false)) &&
		      claim_fast(q, number, tag, when, event, solo)) ||
	       kt4__claim_slow(q, tag_id(tag, number), when, event);
}

/* The cursor, which starts afresh if it was in another batch than @batch. */
static inline __u64 cursor_in(const struct kt4_queue *q, __u64 batch)
{
	__u64 cursor = load(&q->cursor);

	return (cursor ^ batch) > KTIMER4_BATCH_COUNT ? batch & ~KTIMER4_BATCH_COUNT : cursor;
}

static inline void cursor_move(struct kt4_queue *q, __u64 cursor, __u64 batch)
{
	store(&q->cursor, cursor);
	if (cursor == batch && q->backend->drained)
		q->backend->drained(q);
}

/*
 * Returns 1 if a call may go on to claim events, 0 if there can be none, or an error.
 * Unless it may block, it leaves an unused solo queue to the thread that makes a timer.
 */
static inline int events_enter(struct kt4_queue *q, bool may_block)
{
	if (!may_block && q->solo && !queue_limit(q) && !load(&q->own->owner))
		return queue_error(q);
	return queue_enter(q) ?: 1;
}

#endif /* KT4_CLAIM_H */
