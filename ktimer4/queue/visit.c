// SPDX-License-Identifier: GPL-2.0-only
/*
 * A task's call on a queue.
 *
 * All work that grows with a queue's timers happens here, in a task that has
 * called on the queue. It is done in rounds, between which the lock is dropped and
 * the task can be preempted or killed. The functions that do so return 0,
 * -ESHUTDOWN or -EINTR, and always with the lock held.
 */

#include <linux/sched/signal.h>

#include "queue/entry.h"
#include "queue/visit.h"
#include "queue/waiters.h"

/* Lock @q. Returns 0 or -ESHUTDOWN, and either way the caller must end the visit. */
int kt4_visit_begin(struct kt4_visit *visit, struct kt4_queue *q, bool reading)
	__acquires(&q->base.lock)
{
	spin_lock_irq(&q->base.lock);
	*visit = (struct kt4_visit){ .q = q, .fired = q->fired, .reading = reading };
	q->base.now = kt4_queue_now(q);
	return q->shutdown ? -ESHUTDOWN : 0;
}

/*
 * Whether to wake a blocked reader. A reading visit hands out an event itself, so
 * it passes the wake-up on only if there is more to do than that.
 */
static bool reader_needed(const struct kt4_visit *visit)
{
	const struct kt4_queue *q = visit->q;

	if (kt4_queue_due(q) <= q->base.now)
		return true;
	return visit->reading ? q->ready.count > 1 : q->fired != visit->fired;
}

/* Unlock the queue, and see that no watcher is forgotten. */
void kt4_visit_end(struct kt4_visit *visit)
	__releases(&visit->q->base.lock)
{
	struct kt4_queue *q = visit->q;
	unsigned int who = 0;

	if (likely(!q->shutdown)) {
		if (!list_empty(&q->readers) && reader_needed(visit))
			kt4_readers_wake_one(q);
		who = kt4_entry_update(visit);
	}
	spin_unlock_irq(&q->base.lock);
	if (who)
		kt4_queue_tell(q, who);
}

/* Let interrupts, other tasks and other visitors in, and read the clock again. */
int kt4_visit_yield(struct kt4_visit *visit)
	__must_hold(&visit->q->base.lock)
{
	struct kt4_queue *q = visit->q;
	unsigned long ours = q->fired - visit->fired;

	spin_unlock_irq(&q->base.lock);
	cond_resched();
	spin_lock_irq(&q->base.lock);
	visit->fired = q->fired - ours;
	q->base.now = kt4_queue_now(q);
	if (q->shutdown)
		return -ESHUTDOWN;
	return fatal_signal_pending(current) ? -EINTR : 0;
}
