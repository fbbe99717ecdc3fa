// SPDX-License-Identifier: GPL-2.0-only
/*
 * Running a base of timers: firing what is due, and then adjusting.
 *
 * A base has one runner at a time. It does not touch a timer once it has called
 * its callback, which may therefore free it. A run is an RCU read-side section,
 * so a deleted timer may also be freed after a grace period.
 */

#include <linux/rcupdate.h>

#include "engine/calling.h"
#include "engine/run.h"
#include "engine/timer.h"

/* Ends a run even on a clock that stands still while interrupts are off. */
#define MAX_STEPS		512

#define SLICE_NS		(20 * NSEC_PER_USEC)
#define STEPS_PER_ROUND		16
#define ROUNDS_PER_SLICE	128

/* How long a stream of expiries may keep a slice waiting. */
#define STARVED_NS		(100 * NSEC_PER_USEC)

/* @base must be zeroed. */
int kt4_runner_init(struct kt4_base *base, unsigned int cpu, struct kt4_stats __percpu *stats,
		    const struct kt4_clock *clock)
{
	spin_lock_init(&base->lock);
	kt4_callbacks_init(base);
	kt4_base_init(base, cpu, stats);
	base->runner.clock = clock;
	return kt4_pool_attach(&base->heap, &base->runner.capacity);
}

/* This also accepts a base that is zeroed, or whose init failed. */
void kt4_runner_destroy(struct kt4_base *base)
{
	WARN(base->heap.len, "ktimer4: %u timers were never deleted\n", base->heap.len);
	kt4_pool_detach(&base->heap, &base->runner.capacity);
}

/* Take the locks that kt4_run() needs. */
unsigned long kt4_run_lock(struct kt4_base *base)
	__acquires(&base->lock)
{
	unsigned long flags;

	kt4_callbacks_lock(base);
	spin_lock_irqsave(&base->lock, flags);
	return flags;
}

void kt4_run_unlock(struct kt4_base *base, unsigned long flags)
	__releases(&base->lock)
{
	spin_unlock_irqrestore(&base->lock, flags);
	kt4_callbacks_unlock(base);
}

/* To lockdep, waiting for a callback is like taking a lock that it holds. */
static void call(struct ktimer4 *timer, const struct ktimer4_expiry *expiry)
{
#ifdef CONFIG_LOCKDEP
	struct lockdep_map map;

	/* A copy, since the callback may free its timer. */
	lockdep_copy_map(&map, &timer->map);
#endif
	lock_map_acquire(&map);
	timer->fn(timer, expiry);
	lock_map_release(&map);
}

/* Claim the expiry of the due @timer, unlock it, and run its callback without the base's lock. */
static void call_back(struct kt4_base *base, struct ktimer4 *timer, s64 when)
	__must_hold(&base->lock) __releases(&timer->lock)
{
	struct ktimer4_expiry expiry;

	kt4_expiry_fill(&expiry, when, timer->period, base->now);
	when = kt4_next_tick(&expiry, timer->period);
	atomic64_set(&timer->when, when);
	if (unlikely(when)) {
		kt4_timer_trace_arm(timer, when, timer->period);
		kt4_timer_reconcile(base, timer);
	}
	WRITE_ONCE(base->runner.calling, timer);
	spin_unlock(&timer->lock);

	if (base->runner.irqs_on)
		spin_unlock_irq(&base->lock);
	else
		spin_unlock(&base->lock);
	call(timer, &expiry);
	/* Pairs with the acquire in kt4_calling(). */
	smp_store_release(&base->runner.calling, NULL);
	kt4_callback_done(base);

	if (base->runner.irqs_on)
		spin_lock_irq(&base->lock);
	else
		spin_lock(&base->lock);
}

/* Fire the first timer, whose key is due, or else reconcile it. Returns whether it fired. */
static bool expire_first(struct kt4_base *base)
	__must_hold(&base->lock)
{
	struct ktimer4 *timer = kt4_timer_of(base->heap.root);
	s64 key = kt4_heap_min(&base->heap), when;

	spin_lock(&timer->lock);
	when = kt4_timer_hold_deadline(timer);

	/*
	 * A timer that was moved goes back into deadline order, even if it is due.
	 * But only once, or a deadline that creeps could hold the head.
	 */
	if (unlikely(when != key) &&
	    (!when || when > (timer->state & KT4_OVERDUE ? base->now : key))) {
		kt4_timer_reconcile(base, timer);
		spin_unlock(&timer->lock);
		return false;
	}

	kt4_timer_leave_heap(base, timer);
	if (!(timer->flags & KT4_INTERNAL)) {
		trace_ktimer4_fire(timer, base->cpu, when);
		this_cpu_inc(base->stats->fired);
		kt4_count_lateness(base, key);
	}
	if (timer->flags & KT4_LATCHED) {
		kt4_timer_set_state(timer, timer->state | KT4_FIRED);
		timer->fn(timer, NULL);
		spin_unlock(&timer->lock);
	} else {
		call_back(base, timer, when);
	}
	return true;
}

static void slice(struct kt4_base *base, s64 end)
{
	int rounds = ROUNDS_PER_SLICE;

	end = min(end, base->now + SLICE_NS);
	do {
		kt4_adjust_steps(base, STEPS_PER_ROUND);
		base->now = base->runner.clock->now();
	} while (base->adjust.pos && --rounds && base->now < min(end, kt4_heap_min(&base->heap)));
	kt4_adjust_pause(base);
}

/* Whether a stream of expiries has kept a slice or a sample waiting too long. */
static bool starved(const struct kt4_base *base)
{
	return kt4_slice_due(base) < base->now - STARVED_NS ||
	       kt4_sample_due(base) <= base->now - kt4_sample_interval(base);
}

/*
 * Deal with stale keys until @end at the latest. If the run has @fired something,
 * a task is probably waiting for the CPU, so that is left for a tick of its own.
 */
static void adjust(struct kt4_base *base, s64 end, bool fired)
{
	kt4_adjust_check(base);
	if (fired && !starved(base))
		return;

	kt4_adjust_sample(base);
	if (!base->adjust.pos)
		kt4_clean_head(base, STEPS_PER_ROUND);
	else if (kt4_slice_due(base) <= base->now)
		slice(base, end);
}

/*
 * Fire what is due, for one budget at most, and return how many fired. The caller
 * has called kt4_run_lock(), and afterwards arranges the next run. If the base
 * already has a runner, this does nothing.
 */
unsigned int kt4_run(struct kt4_base *base, s64 now, enum kt4_run_by by)
	__must_hold(&base->lock)
{
	unsigned int fired = 0, steps = MAX_STEPS;
	struct kt4_runner *runner = &base->runner;
	s64 end = now + KT4_BUDGET_NS;

	lockdep_assert_held(&base->lock);
	if (runner->active)
		return 0;
	runner->active = true;
	base->now = max(base->now, now);

	rcu_read_lock();
	for (now = base->now; kt4_heap_min(&base->heap) <= now && now < end && steps; steps--) {
		if (by == KT4_BY_HELPER && (kt4_timer_of(base->heap.root)->flags & KTIMER4_PINNED))
			break;
		fired += expire_first(base);
		now = runner->clock->now();
		base->now = now;
	}
	rcu_read_unlock();

	runner->backlog = kt4_heap_min(&base->heap) <= now;
	if (!runner->backlog && (kt4_base_stale(base) || base->adjust.pos))
		adjust(base, end, fired);
	runner->active = false;
	return fired;
}
