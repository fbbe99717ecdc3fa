// SPDX-License-Identifier: GPL-2.0-only
/*
 * A base is one CPU's heap of timers.
 *
 * The model
 *
 * A heap key is not a deadline but a promise to look at the timer by then.
 * Stopping a timer, or moving it later, keeps that promise and so leaves the
 * heap alone: the timer is only marked, as a zombie or as modified. The heap
 * catches up in a look (look.h), which drops, re-keys or fires one timer. That
 * happens when a key comes due, when a deadline moves below its key (timer.c),
 * and ahead of time when stale keys pile up (adjust.c).
 *
 * Locks
 *
 *	queue mutex or chan lock -> base lock -> node lock -> pool lock
 *	                            base lock -> tick lock
 *
 * The node lock alone is enough to stop or extend. Entering or leaving a heap
 * takes both, so either lock keeps KT4_HEAPED and node->base still. No path
 * holds two base locks or two node locks. Sinks are called with neither.
 *
 * Lifetimes
 *
 * A base has one runner at a time, which fires timers in batches. It stamps
 * each with the batch's number and never touches them once the sink has been
 * called, so a callback may free its timer. While the number is current, the
 * timer is being delivered: arming it keeps it on this base, so that it cannot
 * overlap itself, and kt4_node_flush() waits. Bases outlive all timers.
 */

#include <linux/rcupdate.h>

#include "engine/adjust.h"
#include "engine/look.h"
#include "engine/timer.h"
#include "engine/verify.h"

/* Ends a run even on a clock that stands still while interrupts are off. */
#define MAX_ROUNDS	512

int kt4_base_init(struct kt4_base *base, unsigned int cpu, const struct kt4_clock *clock)
{
	spin_lock_init(&base->lock);
	init_waitqueue_head(&base->delivered);
	prandom_seed_state(&base->adjust.random, cpu);
	base->wake = KT4_NEVER;
	base->clock = clock;
	base->cpu = cpu;
	return kt4_heap_init(&base->heap);
}

void kt4_base_destroy(struct kt4_base *base)
{
	WARN(base->heap.len, "ktimer4: %u timers were never deleted\n", base->heap.len);
	kt4_heap_destroy(&base->heap);
}

/* Make sure that the base is run in time. Its runner does so when it ends. */
void kt4_base_arm(struct kt4_base *base)
{
	s64 wake;

	lockdep_assert_held(&base->lock);
	if (base->running)
		return;
	wake = min(kt4_heap_min(&base->heap), kt4_adjust_due(base));
	if (wake < base->wake) {
		WRITE_ONCE(base->wake, wake);
		base->clock->arm(base);
	}
	kt4_verify_debug(base);
}

static void count_lateness(struct kt4_base *base, s64 key)
{
	unsigned int bucket = fls64((base->now - key) >> KT4_LATENESS_SHIFT);

	base->stats.lateness[min(bucket, KT4_LATENESS_BUCKETS - 1U)]++;
}

/* Look at due keys, in order, for as long as they belong to @sink. */
static void gather(struct kt4_base *base, const struct kt4_sink *sink, struct kt4_batch *batch)
{
	const struct kt4_entry *root = base->heap.root;
	unsigned int steps = sink->direct ? 1 : KT4_BATCH;
	unsigned int count = 0;

	do {
		struct ktimer4_node *node = root->node;
		s64 key = root->key;

		spin_lock(&node->lock);

		/*
		 * A timer that was moved waits its turn, even if it is due. But
		 * only once, or a deadline that creeps could hold the head.
		 */
		if (kt4_look(base, node, node->state & KT4_OVERDUE ? base->now : key)) {
			/* Before the unlock: out of the heap, only this ties it to the base. */
			WRITE_ONCE(base->batch, base->batch | 1);
			WRITE_ONCE(node->batch, base->batch);
			batch->nodes[count++] = node;
			count_lateness(base, key);
			if (sink->direct &&
			    kt4_timer_claim_locked(kt4_core_of(node), base->now, &batch->expiry))
				kt4_look_core(base, node, KT4_NOT_NOW);
		}
		spin_unlock(&node->lock);
	} while (--steps && root->key <= base->now && root->node->sink == sink);
	batch->count = count;
	batch->backlog = root->key <= base->now ? base : NULL;
}

static unsigned int expire(struct kt4_base *base)
	__must_hold(&base->lock)
{
	struct kt4_sink *sink = base->heap.root->node->sink;
	struct kt4_batch batch __uninitialized;

	gather(base, sink, &batch);
	if (!batch.count)
		return 0;

	spin_unlock(&base->lock);
	sink->deliver(sink, &batch);

	/* Pairs with the acquire in kt4_node_delivering(). */
	smp_store_release(&base->batch, base->batch + 1);
	if (wq_has_sleeper(&base->delivered))
		wake_up_all(&base->delivered);

	spin_lock(&base->lock);
	return batch.count;
}

/*
 * Fire what is due, for one budget at most, and return how many fired. The
 * caller took the lock with spin_lock_irqsave(), and follows with
 * kt4_base_arm(). If the base already has a runner, this does nothing.
 */
unsigned int kt4_base_run(struct kt4_base *base, s64 now)
	__must_hold(&base->lock)
{
	unsigned int fired = 0, rounds = MAX_ROUNDS;
	s64 end = now + KT4_BUDGET_NS;

	lockdep_assert_held(&base->lock);
	if (base->running)
		return 0;
	base->running = true;
	base->now = max(base->now, now);

	/* For the whole run: a timer's owner may free it after a grace period. */
	rcu_read_lock();
	while ((base->backlog = kt4_heap_min(&base->heap) <= base->now)) {
		if (base->now >= end || !rounds--)
			break;
		fired += expire(base);
		base->now = base->clock->now(base);
	}
	rcu_read_unlock();

	if (base->backlog)
		base->stats.budget_hits++;
	else
		kt4_adjust_run(base, end, fired);
	base->running = false;
	return fired;
}
