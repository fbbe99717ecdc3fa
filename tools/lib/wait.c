// SPDX-License-Identifier: MIT
/*
 * Waiting on one timer. A slot counts its waiters, so that a change to it knows
 * to wake them, and so that it is not reused before they have all left.
 */

#include <pthread.h>

#include "claim.h"
#include "slots.h"

struct waiter {
	struct kt4_queue *q;
	uint32_t number;
	__u64 tag;		/* while the slot is locked */
};

static void join_and_unlock(const struct waiter *w)
{
	w->q->own->waiters[w->number]++;
	slot_unlock(w->q, w->number, w->tag | TAG_WAITED);
}

static void lock_and_leave(struct waiter *w)
{
	w->tag = queue_lock(w->q, &w->q->slots[w->number].tag);
	if (!--w->q->own->waiters[w->number])
		w->tag &= ~TAG_WAITED;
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
	lock_and_leave(waiter);
	finish(waiter, 0);
}

int kt4_wait(struct kt4_queue *q, kt4_id id, struct kt4_event *event, int64_t until_ns)
{
	struct waiter w = { .q = q, .number = id_number(q, id) };
	int ret = slot_lock(q, id, &w.tag);

	if (ret)
		return ret;
	for (ret = until_ns > 0; ret >= 0 && !(w.tag & TAG_FREE);) {
		__u64 when = slot_when(q, w.number);

		if (when_is_due(q, when)) {
			kt4__claim_unlock(q, id, w.tag, when, event);
			return 1;
		}
		if (!ret)
			break;
		join_and_unlock(&w);
		pthread_cleanup_push(on_cancel, &w);
		ret = q->backend->wait(q, w.number, until_ns);
		pthread_cleanup_pop(false);
		lock_and_leave(&w);
	}
	return finish(&w, ret);
}

int kt4_wait_fd(struct kt4_queue *q, kt4_id id, int fd, short events)
{
	struct waiter w = { .q = q, .number = id_number(q, id) };
	int ret = slot_lock(q, id, &w.tag);

	if (ret)
		return ret;
	if (!(w.tag & TAG_CHAN))
		return finish(&w, -EINVAL);

	join_and_unlock(&w);
	pthread_cleanup_push(on_cancel, &w);
	ret = q->backend->wait_fd(q, w.number, fd, events);
	pthread_cleanup_pop(false);
	lock_and_leave(&w);
	return finish(&w, ret);
}
