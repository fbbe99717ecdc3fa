// SPDX-License-Identifier: GPL-2.0-only
/*
 * Handing out a plain queue's events.
 *
 * Only a holder of plain_lock changes a timer's deadline. So an event can be copied
 * out first and claimed afterwards, and a bad buffer loses nothing.
 */

#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "queue/entry.h"
#include "queue/plain.h"
#include "queue/read.h"
#include "queue/wait.h"

#define READ_BATCH	32

/* Claim events that have been copied out. A shutdown meanwhile has discarded them. */
static void claim(struct kt4_queue *q, struct kt4_slot *const *slots, unsigned int count, s64 now)
{
	struct kt4_visit visit;

	if (!kt4_visit_begin(&visit, q, false)) {
		while (count--)
			kt4_plain_claim(q, *slots++, now);
		q->kind->prune(q);
		/* Otherwise the last timer of a burst would cost a tick of its own. */
		if (q->base.heap.len == 1)
			kt4_plain_promote(q);
	}
	kt4_plain_finish(&visit);
}

/* Under plain_lock. Returns 1 with an event, 0 with @waiter linked, or an error. */
static int wait_try(struct kt4_queue *q, u64 id, struct kt4_waiter *waiter, int *woken,
		    struct ktimer4_event __user *to)
{
	struct kt4_slot *slot = kt4_plain_find(q, id);
	struct ktimer4_event event;
	struct kt4_visit visit;
	s64 now;
	int ret;

	if (!slot)
		return -ENOENT;
	ret = kt4_visit_begin(&visit, q, false) ?:
	      kt4_wait_slot_prepare(q, slot->number, waiter, woken);
	now = q->base.now;
	kt4_plain_finish(&visit);
	if (ret <= 0)
		return ret;

	kt4_plain_describe(slot, now, &event);
	if (copy_to_user(to, &event, sizeof(event)))
		return -EFAULT;
	claim(q, &slot, 1, now);
	return 1;
}

int kt4_plain_wait(struct kt4_queue *q, u64 id, s64 until, struct ktimer4_event __user *to)
{
	struct kt4_waiter waiter;
	int woken, ret;

	do {
		ret = kt4_plain_lock(q);
		if (ret)
			break;
		ret = wait_try(q, id, &waiter, &woken, to);
		mutex_unlock(&q->plain_lock);
		ret = ret ?: kt4_wait_slot_block(q, &waiter, &until);
	} while (!ret);
	return ret;
}

/* Under plain_lock, copy a few events. Returns how many, or an error if there was none. */
static int read_some(struct kt4_queue *q, struct iov_iter *to)
{
	unsigned int count = min_t(size_t, iov_iter_count(to) / sizeof(struct ktimer4_event),
				   READ_BATCH);
	struct kt4_slot *slots[READ_BATCH] __uninitialized;
	struct ktimer4_event event;
	struct kt4_visit visit;
	s64 until = 0, now;
	unsigned int i;
	int err;

	err = kt4_wait_any(&visit, q, (struct kt4_errand){ KT4_NEVER, count }, &until);
	count = err ? 0 : min(count, q->ready.count);
	for (i = 0; i < count; i++)
		slots[i] = kt4_plain_slot(q, q->ready.events[i].slot);
	now = q->base.now;
	kt4_visit_end(&visit);
	if (err)
		return err == -ETIME ? 0 : err;

	for (i = 0; i < count; i++) {
		size_t copied;

		kt4_plain_describe(slots[i], now, &event);
		copied = copy_to_iter(&event, sizeof(event), to);
		if (copied != sizeof(event)) {
			iov_iter_revert(to, copied);
			break;
		}
	}
	claim(q, slots, i, now);
	return i ?: -EFAULT;
}

/*
 * Take plain_lock. With @nowait, give up if another call has it, but then make a
 * new edge, since the caller will take the failure to mean that nothing is left.
 */
static int read_lock_plain(struct kt4_queue *q, bool nowait)
{
	if (!nowait)
		return kt4_plain_lock(q);
	if (mutex_trylock(&q->plain_lock))
		return kt4_plain_check(q);
	kt4_queue_tell(q, KT4_TELL_POLLERS);
	return -EAGAIN;
}

/* Wait for an event without plain_lock, which other calls need meanwhile. */
static int read_wait(struct kt4_queue *q, s64 *until)
{
	struct kt4_visit visit;
	int err = kt4_wait_any(&visit, q, (struct kt4_errand){ KT4_NEVER, 1 }, until);

	kt4_visit_end(&visit);
	return err;
}

ssize_t kt4_plain_read(struct kt4_queue *q, struct iov_iter *to, s64 until, bool nowait)
{
	ssize_t events = 0;
	int ret = -EINVAL;

	while (iov_iter_count(to) >= sizeof(struct ktimer4_event)) {
		ret = read_lock_plain(q, nowait);
		if (ret)
			break;
		ret = read_some(q, to);
		mutex_unlock(&q->plain_lock);

		if (!ret && !events)
			ret = read_wait(q, &until);
		else if (!ret)
			break;
		if (ret < 0)
			break;
		events += ret;
		if (events && signal_pending(current))
			break;
		cond_resched();
	}
	if (events)
		return events * sizeof(struct ktimer4_event);

	/* Like any read, and unlike a call with a timeout, this honours SA_RESTART. */
	return ret == -ERESTARTNOHAND ? -ERESTARTSYS : ret;
}
