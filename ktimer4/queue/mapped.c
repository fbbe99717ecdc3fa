// SPDX-License-Identifier: GPL-2.0-only
/*
 * The calls on a mapped queue. Userspace keeps ids, cookies and periods, and claims
 * events itself. Whatever a slot's words hold, they decide only when it fires.
 */

#include <linux/pid.h>

#include "queue/mapped.h"
#include "queue/mapped_tree.h"
#include "queue/wait.h"
#include "trace.h"

/* Make the caller the thread of a one-thread queue. */
void kt4_mapped_adopt(struct kt4_queue *q)
{
	if (unlikely(!kt4_mapped_may_run(q)))
		put_pid(xchg(&q->mapped.thread, get_pid(task_pid(current))));
}

int kt4_mapped_disown(struct kt4_queue *q)
{
	if (!(kt4_queue_flags(q) & KTIMER4_ONE_THREAD))
		return -EINVAL;
	put_pid(xchg(&q->mapped.thread, NULL));
	return 0;
}

/* Take note of slots that userspace has armed, up to the first that does not exist. */
int kt4_mapped_sync(struct kt4_queue *q, const u32 *numbers, unsigned int count)
{
	struct kt4_schedule *s = &q->mapped.schedule;
	struct kt4_visit visit;
	int err;

	kt4_mapped_adopt(q);
	err = kt4_visit_begin(&visit, q, false);
	for (; !err && count; count--, numbers++) {
		u32 number = array_index_nospec(*numbers, q->nr_slots);
		const struct ktimer4_slot *slot;

		if (*numbers >= q->nr_slots) {
			err = -ENOENT;
			break;
		}
		slot = kt4_tree_slot(&s->tree, number);
		trace_ktimer4_arm(slot, READ_ONCE(slot->when), 0);
		kt4_mapped_sync_slot(q, number);
	}
	if (!q->shutdown)
		kt4_schedule_publish(s, q->base.now);
	kt4_visit_end(&visit);
	return err;
}

/*
 * Find up to errand.wanted of the oldest events, which stay ready, and store them
 * unless @to is NULL. Returns how many, or an error.
 */
int kt4_mapped_fetch(struct kt4_queue *q, struct ktimer4_candidate *to, struct kt4_errand errand,
		     s64 until)
{
	struct kt4_visit visit;
	int ret;

	kt4_mapped_adopt(q);
	ret = kt4_wait_any(&visit, q, errand, &until) ?: min(q->ready.count, errand.wanted);
	if (ret > 0 && to)
		memcpy(to, q->ready.events, ret * sizeof(*to));
	kt4_visit_end(&visit);
	return ret;
}

/* Returns 1 if the wait is over, 0 with @waiter linked unless that is NULL, or an error. */
static int wait_prepare(struct kt4_queue *q, u64 number, struct kt4_waiter *waiter, int *woken)
{
	struct kt4_visit visit;
	int ret = kt4_visit_begin(&visit, q, false);

	if (!ret && number >= q->nr_slots)
		ret = -ENOENT;
	if (!ret)
		ret = kt4_wait_slot_prepare(q, array_index_nospec(number, q->nr_slots), waiter,
					    woken);
	kt4_visit_end(&visit);
	return ret;
}

/* Returns 1 once the slot is fired, dead or due. */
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
	struct poll_wqueues table __uninitialized;
	poll_table glance = { ._key = events };
	struct kt4_waiter waiter;
	s64 until = KT4_NEVER;
	int ret;

	/* A busy file is usually ready, and then no wait queue need be joined. */
	*ready = file ? vfs_poll(file, &glance) & events : 0;
	if (*ready)
		return wait_prepare(q, number, NULL, NULL);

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
