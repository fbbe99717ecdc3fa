// SPDX-License-Identifier: GPL-2.0-only
/*
 * The calls on a mapped queue. Userspace keeps ids, cookies and periods, and claims
 * events itself. Whatever a slot's words hold, they decide only when it fires.
 */

#include "queue/expire.h"
#include "queue/mapped.h"
#include "queue/wait.h"

/* Reconcile slots that userspace has armed, up to the first that does not exist. */
int kt4_mapped_sync(struct kt4_queue *q, const u32 *numbers, unsigned int count)
{
	struct kt4_visit visit;
	int err = kt4_visit_begin(&visit, q, false);

	for (; !err && count; count--, numbers++) {
		struct kt4_slot *slot = kt4_queue_find(q, *numbers);
		u64 when;

		if (!slot) {
			err = -ENOENT;
			break;
		}
		trace_ktimer4_arm(slot, READ_ONCE(kt4_queue_words(q, slot)->when), 0);
		when = kt4_queue_reconcile(q, slot, KT4_ARMED);
		/* A queue of one slot needs no visits, which marks would bring. */
		if ((q->flags & KTIMER4_MARKS) && q->nr_slots > 1 && kt4_slot_heaped(slot) &&
		    kt4_when_armed(when))
			kt4_marks_offer(&q->marks, when, q->base.now);
	}
	if (q->fired != visit.fired)
		kt4_visit_promote(&visit);
	kt4_visit_end(&visit);
	return err;
}

static int copy_ready(const struct kt4_queue *q, struct ktimer4_candidate *to, unsigned int max)
{
	const struct ktimer4_candidate *event = q->ready.events;
	const struct ktimer4_candidate *end = event + min(q->ready.count, max);
	struct ktimer4_candidate *next = to;

	for (; event < end; event++) {
		if (event->when)
			*next++ = *event;
	}
	return next - to;
}

/* Store up to @max of the oldest events, which stay ready. Returns how many, or an error. */
int kt4_mapped_fetch(struct kt4_queue *q, struct ktimer4_candidate *to, unsigned int max, s64 until)
{
	struct kt4_visit visit;
	int ret;

	/* Other threads may re-arm all that we find, but only while we yield, and so killably. */
	do {
		ret = kt4_wait_any(&visit, q, max, &until) ?: copy_ready(q, to, max);
		kt4_visit_end(&visit);
	} while (!ret);
	return ret;
}

/* Returns 1 if the wait is over, 0 with @waiter linked, or an error. */
static int wait_prepare(struct kt4_queue *q, u64 number, struct kt4_waiter *waiter, int *woken)
{
	struct kt4_visit visit;
	struct kt4_slot *slot;
	int ret = kt4_visit_begin(&visit, q, false);

	if (!ret) {
		slot = kt4_queue_find(q, number);
		ret = slot ? kt4_wait_slot_prepare(&visit, slot, waiter, woken) : -ENOENT;
	}
	kt4_visit_end(&visit);
	return ret;
}

/* Returns 1 once the slot is fired, dead, or a channel that is due. */
int kt4_mapped_wait(struct kt4_queue *q, u64 number, s64 until)
{
	struct kt4_waiter waiter;
	int woken, ret;

	do {
		ret = wait_prepare(q, number, &waiter, &woken) ?:
		      kt4_wait_slot_block(q, &waiter, &until);
	} while (!ret);
	return ret;
}

/* The same, or 0 once @file, unless it is NULL, has some of @events, which go to *@ready. */
int kt4_mapped_wait_file(struct kt4_queue *q, u32 number, struct file *file, __poll_t events,
			 __poll_t *ready)
{
	struct kt4_waiter waiter;
	struct poll_wqueues table;
	s64 until = KT4_NEVER;
	int ret;

	poll_initwait(&table);
	table.pt._key = events;
	/* The file and the slot wake us through one flag, which is cleared before both checks. */
	while (!(ret = wait_prepare(q, number, &waiter, &table.triggered))) {
		/* Pairs with the barrier before a file sets the flag. */
		smp_mb();
		*ready = file ? vfs_poll(file, &table.pt) & events : 0;
		table.pt._qproc = NULL;
		if (*ready || table.error) {
			kt4_wait_slot_cancel(q, &waiter);
			ret = *ready ? 0 : table.error;
			break;
		}
		ret = kt4_wait_slot_block(q, &waiter, &until);
		if (ret)
			break;
	}
	poll_freewait(&table);
	return ret;
}
