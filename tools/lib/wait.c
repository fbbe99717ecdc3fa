// SPDX-License-Identifier: MIT
/*
 * Waiting on one timer. A slot is flagged while it has waiters, so that a change to it
 * knows to wake them, and so that it is not reused before they have all left.
 */

#include <pthread.h>

#include "claim.h"
#include "slots.h"
#include "timer.h"

struct waiter {
	struct kt4_queue *q;
	uint32_t number;
	__u64 tag;		/* while the slot is locked */
	struct waiter *next, **link;	/* in the slot's stripe */
};

static void join_and_unlock(struct waiter *w)
{
	w->link = &slot_stripe(w->q, w->number)->waiters;
	w->next = *w->link;
	if (w->next)
		w->next->link = &w->next;
	*w->link = w;
	slot_unlock(w->q, w->number, w->tag | TAG_WAITED);
}

/* Returns @result, or -ESHUTDOWN if a walk has seen the timer, which must now stay as it is. */
static int lock_and_leave(struct waiter *w, int result)
{
	const struct waiter *other;

	slot_lock_if(w->q, w->number, 0, 0, &w->tag);
	*w->link = w->next;
	if (w->next)
		w->next->link = w->link;

	other = slot_stripe(w->q, w->number)->waiters;
	while (other && other->number != w->number)
		other = other->next;
	if (!other)
		w->tag &= ~TAG_WAITED;
	return w->tag & TAG_FROZEN ? -ESHUTDOWN : result;
}

/* Unlock the slot. Returns @result, or -ENOENT if the timer has been deleted. */
static int finish(const struct waiter *w, int result)
{
	struct ktimer4_slot *slot = &w->q->slots[w->number];
	bool last = (w->tag & (TAG_FREE | TAG_WAITED)) == TAG_FREE;

	if (last)
		store(&slot->when, KTIMER4_IDLE);
	slot_unlock(w->q, w->number, w->tag);
	if (last)
		slot_release(w->q, w->number, w->tag);
	return w->tag & TAG_FREE && result != -ESHUTDOWN ? -ENOENT : result;
}

static void on_cancel(void *waiter)
{
	finish(waiter, lock_and_leave(waiter, 0));
}

int kt4_wait(struct kt4_queue *q, kt4_id id, struct kt4_event *event, int64_t until_ns)
{
	struct waiter w = { .q = q, .number = id_number(q, id) };
	int ret = slot_lock(q, id, &w.tag);

	if (ret)
		return ret;
	if (slot_is_bound(q, w.number, w.tag))
		return finish(&w, -EINVAL);
	for (ret = until_ns > 0; ret >= 0 && !(w.tag & TAG_FREE);) {
		__u64 when = slot_when(q, w.number);

		if (when_is_due(q, when)) {
			kt4__claim_unlock(q, id, w.tag, when, event);
			return 1;
		}
		if (!ret)
			break;
		/* The clock has gone back, and the back end would take the word for due. */
		if (unlikely(kt4_when_fired(when))) {
			kt4__arm_unlock(q, w.number, w.tag, when & ~KTIMER4_FIRED);
			ret = slot_lock(q, id, &w.tag);
			if (ret)
				return ret;
			ret = 1;
			continue;
		}
		join_and_unlock(&w);
		pthread_cleanup_push(on_cancel, &w);
		ret = q->backend->wait(q, w.number, until_ns);
		pthread_cleanup_pop(false);
		ret = lock_and_leave(&w, ret);
	}
	return finish(&w, ret);
}

int kt4_wait_fd(struct kt4_queue *q, kt4_id id, int fd, short events)
{
	struct waiter w = { .q = q, .number = id_number(q, id) };
	int ret = slot_lock(q, id, &w.tag);

	if (ret)
		return ret;
	if (!(w.tag & TAG_CHAN) || slot_is_bound(q, w.number, w.tag))
		return finish(&w, -EINVAL);

	join_and_unlock(&w);
	pthread_cleanup_push(on_cancel, &w);
	ret = q->backend->wait_fd(q, w.number, fd, events);
	pthread_cleanup_pop(false);
	return finish(&w, lock_and_leave(&w, ret));
}
