// SPDX-License-Identifier: GPL-2.0-only
/*
 * The owner's running of its own heap.
 *
 * All work that grows with a queue's timers happens here, in a task that has
 * called on the queue. It is done in rounds, between which the lock is dropped and
 * the task can be preempted or killed. The functions that do so return 0,
 * -ESHUTDOWN or -EINTR, and always with the lock held.
 */

#include <linux/sched/signal.h>

#include "engine/adjust.h"
#include "queue/entry.h"
#include "queue/expire.h"
#include "queue/visit.h"

/* Steps in a round, so that none takes much over 10 us. */
#define EXPIRIES_PER_ROUND	24
#define MARKS_PER_ROUND		64
#define ADJUSTS_PER_ROUND	64

/* How many stale keys an event that is ready may wait for. */
#define STALE_STEPS		16

/* How long one visit may work ahead of time, and the pause after a slice of a take. */
#define SLICE_NS		(60 * NSEC_PER_USEC)
#define TAKE_PAUSE_NS		(20 * NSEC_PER_USEC)

static void read_clock(struct kt4_queue *q)
{
	q->base.now = kt4_queue_now(q);
}

/* Lock @q. Returns 0 or -ESHUTDOWN, and either way the caller must end the visit. */
int kt4_visit_begin(struct kt4_visit *visit, struct kt4_queue *q, bool reading)
	__acquires(&q->base.lock)
{
	spin_lock_irq(&q->base.lock);
	*visit = (struct kt4_visit){ .q = q, .fired = q->fired, .reading = reading };
	read_clock(q);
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
		who = kt4_entry_update(q, q->fired != visit->fired, visit->reading);
	}
	spin_unlock_irq(&q->base.lock);
	if (who)
		kt4_queue_tell(q, who);
}

/* Let interrupts, other tasks and other visitors in. */
int kt4_visit_yield(struct kt4_visit *visit)
	__must_hold(&visit->q->base.lock)
{
	struct kt4_queue *q = visit->q;
	unsigned long ours = q->fired - visit->fired;

	spin_unlock_irq(&q->base.lock);
	cond_resched();
	spin_lock_irq(&q->base.lock);
	visit->fired = q->fired - ours;
	if (q->shutdown)
		return -ESHUTDOWN;
	return fatal_signal_pending(current) ? -EINTR : 0;
}

static void take_marks(struct kt4_queue *q)
{
	struct kt4_marks *marks = &q->marks;
	unsigned int steps = MARKS_PER_ROUND;

	if (!kt4_marks_taking(marks))
		kt4_marks_start_take(marks, q->base.now);
	do {
		struct kt4_slot *slot = kt4_queue_find(q, kt4_marks_next(marks, q->nr_slots));

		if (slot)
			kt4_queue_reconcile(q, slot, KT4_MARKED);
	} while (--steps && kt4_marks_taking(marks));
}

/* A plain queue keeps its first key true, so that the tick wakes it only for an event. */
static int drop_first_zombies(struct kt4_visit *visit)
{
	struct kt4_base *base = &visit->q->base;
	int err = 0;

	while (!err && kt4_base_zombies(base) && kt4_head_is_stale(base)) {
		kt4_clean_head(base, EXPIRIES_PER_ROUND);
		if (kt4_head_is_stale(base))
			err = kt4_visit_yield(visit);
	}
	return err;
}

/*
 * One round of expiries, until @wanted events are ready. Returns false if it is not
 * worth going on: some are ready, and more would mean waiting for stale keys.
 */
static bool expire_round(struct kt4_queue *q, unsigned int wanted, unsigned int *stale_steps)
{
	unsigned int steps = min_t(unsigned int, wanted - q->ready.count, EXPIRIES_PER_ROUND);
	s64 horizon = kt4_queue_horizon(q);

	while (steps && kt4_heap_min(&q->base.heap) <= horizon) {
		steps--;
		if (!kt4_queue_expire_first(q) && q->ready.count && !--*stale_steps)
			return false;
	}
	return true;
}

static bool more_to_expire(const struct kt4_queue *q, unsigned int wanted)
{
	return q->ready.count < wanted && kt4_queue_due(q) <= q->base.now;
}

/*
 * Work through the keys that are due until @wanted events are ready. Once there is
 * one, it gives up at a run of stale keys, or after a round of taking marks.
 */
int kt4_visit_expire(struct kt4_visit *visit, unsigned int wanted)
{
	unsigned int stale_steps = STALE_STEPS;
	struct kt4_queue *q = visit->q;
	int err;

	kt4_ready_prune(q);
	while (more_to_expire(q, wanted)) {
		if (!kt4_queue_can_expire(q)) {
			take_marks(q);
			if (q->ready.count)
				break;
		} else if (!expire_round(q, wanted, &stale_steps)) {
			break;
		}

		err = more_to_expire(q, wanted) ? kt4_visit_yield(visit) : 0;
		if (err)
			return err;
	}
	return drop_first_zombies(visit);
}

/* Move timers that an arming has just fired to the ready array, as far as one round goes. */
void kt4_visit_promote(struct kt4_visit *visit)
{
	unsigned int steps = EXPIRIES_PER_ROUND;
	struct kt4_queue *q = visit->q;

	if (kt4_ready_full(q))
		kt4_ready_prune(q);
	while (steps-- && kt4_queue_can_expire(q))
		kt4_queue_expire_first(q);
}

/* One round of work ahead of time, if a slice that began at @start has any to do. */
static bool chores_round(struct kt4_queue *q, s64 start)
{
	if (kt4_marks_due(&q->marks) <= start)
		take_marks(q);
	else if (kt4_slice_due(&q->base) <= start)
		kt4_adjust_steps(&q->base, ADJUSTS_PER_ROUND);
	else
		return false;
	return true;
}

/* Take marks and adjust for one slice, or until a timer may be due. */
static int work_one_slice(struct kt4_visit *visit)
{
	struct kt4_queue *q = visit->q;
	struct kt4_base *base = &q->base;
	s64 start = base->now;
	int err = 0;

	if (!chores_round(q, start))
		return 0;
	do {
		err = kt4_visit_yield(visit);
		read_clock(q);
	} while (!err && base->now < min(start + SLICE_NS, kt4_queue_due(q)) &&
		 chores_round(q, base->now));

	q->marks.next_slice = base->now + TAKE_PAUSE_NS;
	kt4_adjust_pause(base);
	return err;
}

/* Do the work ahead of time that is due. Timers may have come due afterwards. */
int kt4_visit_chores(struct kt4_visit *visit)
{
	struct kt4_queue *q = visit->q;

	/* Spare the next tick from waking us for a stale key. */
	if (q->clean_head && !q->base.adjust.pos)
		kt4_clean_head(&q->base, STALE_STEPS);
	q->clean_head = false;

	if (kt4_entry_chores_due(q) > q->base.now)
		return 0;
	kt4_adjust_sample(&q->base);
	return work_one_slice(visit);
}

/* What a change to a plain queue owes its heap. */
int kt4_visit_tidy_plain(struct kt4_visit *visit)
{
	struct kt4_base *base = &visit->q->base;
	int err = visit->q->shutdown ? -ESHUTDOWN : drop_first_zombies(visit);

	if (err)
		return err;
	kt4_adjust_check(base);
	return base->adjust.pos ? work_one_slice(visit) ?: drop_first_zombies(visit) : 0;
}
