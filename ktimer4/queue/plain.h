/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_PLAIN_H
#define KT4_PLAIN_H

#include "queue/plain_heap.h"

/* One of the calls on a single timer. It runs under kt4_plain_lock(). */
typedef int kt4_plain_fn(struct kt4_queue *q, struct ktimer4_request *request);

kt4_plain_fn kt4_plain_create, kt4_plain_after, kt4_plain_arm, kt4_plain_stop, kt4_plain_delete,
	     kt4_plain_query;

void kt4_plain_describe(const struct kt4_slot *slot, s64 now, struct ktimer4_event *event);
void kt4_plain_claim(struct kt4_queue *q, struct kt4_slot *slot, s64 now);

/* With plain_lock just taken, check that plain calls are allowed, or else drop it. */
static inline int kt4_plain_check(struct kt4_queue *q)
{
	int err = 0;

	if (READ_ONCE(q->shutdown))
		err = -ESHUTDOWN;
	else if (kt4_queue_mapped(q))
		err = -EOPNOTSUPP;
	if (err)
		mutex_unlock(&q->plain_lock);
	return err;
}

static inline int kt4_plain_lock(struct kt4_queue *q)
{
	/* Its holder may be stuck in a page fault. */
	return mutex_lock_killable(&q->plain_lock) ? -EINTR : kt4_plain_check(q);
}

static inline int kt4_plain_call(struct kt4_queue *q, kt4_plain_fn *fn,
				 struct ktimer4_request *request)
{
	int ret = kt4_plain_lock(q);

	if (ret)
		return ret;
	ret = fn(q, request);
	mutex_unlock(&q->plain_lock);
	return ret;
}

/* A plain queue grows only under plain_lock, so that is enough to find a slot. */
static inline struct kt4_slot *kt4_plain_find(const struct kt4_queue *q, u64 id)
{
	u32 number = id & (q->plain.id_step - 1);
	struct kt4_slot *slot;

	if (number >= q->nr_slots)
		return NULL;
	slot = kt4_plain_slot(q, array_index_nospec(number, q->nr_slots));
	return slot->live && slot->id == id ? slot : NULL;
}

#endif /* KT4_PLAIN_H */
