/* SPDX-License-Identifier: MIT */
/*
 * Taking events. The back end only points at slots that have fired; an event is
 * claimed at the moment it is handed out. So a handler may stop or delete any
 * timer, even one that fired together with its own.
 */
#ifndef KT4_CLAIM_H
#define KT4_CLAIM_H

#include "queue.h"

#pragma GCC visibility push(hidden)
/* Take the event of a locked slot whose word @when is due, and unlock it. */
void kt4__claim_unlock(struct kt4_queue *q, kt4_id id, __u64 tag, __u64 when,
		       struct kt4_event *event);
bool kt4__claim_slow(struct kt4_queue *q, kt4_id id, __u64 when, struct kt4_event *event);
#pragma GCC visibility pop

static inline void describe(struct kt4_event *event, kt4_id id, uint64_t cookie, __u64 when)
{
	*event = (struct kt4_event){ id, cookie, when & ~KTIMER4_FIRED, 1 };
}

/*
 * Take the event of the timer that had @tag, if it is a one-shot that nobody waits
 * on and the word is still @when, which is fired. The slot must be lockless.
 */
static inline bool claim_lockless(struct ktimer4_slot *slot, uint32_t number, __u64 tag,
				  __u64 when, struct kt4_event *event)
{
	/* If the swap finds this tag still there, the cookie is its timer's. */
	__u64 cookie = load(&slot->data);

	if (unlikely(tag & TAG_FLAGS || !compare_swap_pair(slot, when, tag, KTIMER4_IDLE, tag)))
		return false;
	describe(event, tag | number, cookie, when);
	return true;
}

/* The same for any timer. A slot that has fired again since waits for its new turn. */
static inline bool claim(struct kt4_queue *q, uint32_t number, __u64 tag, __u64 when,
			 struct kt4_event *event)
{
	return likely(slot_is_lockless(q, number) &&
		      claim_lockless(&q->slots[number], number, tag, when, event)) ||
	       kt4__claim_slow(q, tag_id(tag, number), when, event);
}

/* As the back end's fetch. */
static inline int fetch(struct kt4_queue *q, struct ktimer4_candidate *found, int64_t until)
{
	return queue_error(q) ?: q->backend->fetch(q, found, until);
}

#endif /* KT4_CLAIM_H */
