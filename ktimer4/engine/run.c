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

/* The most timers that are examined between two readings of the clock. */
#define MAX_BATCH		16U

#define SLICE_NS		(20 * NSEC_PER_USEC)
#define STEPS_PER_ROUND		16
#define ROUNDS_PER_SLICE	128

/* How long to leave timers aside when the heap can get no memory for them. */
#define NO_MEMORY_PAUSE_NS	(10 * NSEC_PER_MSEC)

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
	INIT_LIST_HEAD(&base->runner.line);
	return kt4_pool_attach(&base->heap, &base->runner.capacity);
}

/* This also accepts a base that is zeroed, or whose init failed. */
void kt4_runner_destroy(struct kt4_base *base)
{
	WARN(kt4_base_len(base), "ktimer4: %u timers were left in a heap\n", kt4_base_len(base));
	kt4_pool_detach(&base->heap, &base->runner.capacity);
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

static noinline void beat_again(struct kt4_base *base, struct ktimer4 *timer,
				struct ktimer4_expiry *expiry)
{
	s64 when;

	kt4_expiry_fill(expiry, expiry->deadline, timer->period, base->now);
	when = kt4_next_beat(expiry, timer->period);
	atomic64_set(&timer->when, when);
	kt4_timer_trace_arm(timer, when, timer->period);
	kt4_timer_reconcile(base, timer);
}

/* Claim the expiry of the due @timer, unlock it, and run its callback without the base's lock. */
static __always_inline void call_back(struct kt4_base *base, struct ktimer4 *timer, s64 when)
	__must_hold(&base->lock) __releases(&timer->lock)
{
	struct ktimer4_expiry *expiry = &base->runner.expiry;

	*expiry = (struct ktimer4_expiry){ .deadline = when, .delay = base->now - when };
	if (likely(!timer->period))
		atomic64_set(&timer->when, 0);
	else
		beat_again(base, timer, expiry);
	WRITE_ONCE(base->runner.calling, timer);
	spin_unlock(&timer->lock);

	if (base->runner.irqs_on)
		spin_unlock_irq(&base->lock);
	else
		spin_unlock(&base->lock);
	call(timer, expiry);
	/* Pairs with the acquire in kt4_calling(). */
	smp_store_release(&base->runner.calling, NULL);
	kt4_callback_done(base);

	if (base->runner.irqs_on)
		spin_lock_irq(&base->lock);
	else
		spin_lock(&base->lock);
}

/* Fire @timer, whose key is due, or else reconcile it. Returns whether it fired. */
static __always_inline bool expire(struct kt4_base *base, struct ktimer4 *timer)
	__must_hold(&base->lock)
{
	s64 when;

	spin_lock(&timer->lock);
	when = kt4_timer_hold_deadline(timer);

	/*
	 * A timer that was moved goes back into deadline order, even if it is due.
	 * But only once, or a deadline that creeps could hold the head.
	 */
	if (unlikely(when != timer->key) &&
	    (!when || when > (timer->state & KT4_OVERDUE ? base->now : timer->key))) {
		kt4_timer_reconcile(base, timer);
		spin_unlock(&timer->lock);
		return false;
	}

	kt4_timer_unheap(base, timer);
	if (trace_ktimer4_fire_enabled() && !(timer->flags & KT4_INTERNAL))
		trace_ktimer4_fire(timer, base->cpu, when);
	if (timer->flags & KT4_LATCHED) {
		kt4_timer_set_state(timer, timer->state | KT4_FIRED);
		timer->fn(timer, NULL);
		spin_unlock(&timer->lock);
	} else {
		call_back(base, timer, when);
	}
	return true;
}

/*
 * Expire the due @timer, and those that follow it while they are alike and about as late,
 * up to @steps in all. Returns how many fired.
 */
static __always_inline unsigned int expire_batch(struct kt4_base *base, struct ktimer4 *timer,
						 unsigned int steps)
	__must_hold(&base->lock)
{
	unsigned int bucket = kt4_lateness_bucket(base->now - timer->key), fired = 0;
	s64 limit = base->now - kt4_lateness_floor(bucket);
	ktimer4_fn *fn = timer->fn;
	u8 flags = timer->flags;

	do {
		fired += expire(base, timer);
	} while (--steps && (timer = kt4_store_first(base, limit)) && timer->fn == fn &&
		 timer->flags == flags);

	if (!(flags & KT4_INTERNAL)) {
		this_cpu_add(base->stats->fired, fired);
		this_cpu_add(base->stats->lateness[bucket], fired);
	}
	return fired;
}

/*
 * Move a round of the timers that are aside, with keys up to @horizon, to the heap.
 * Returns 1 if there are more, 0 if not, or -ENOMEM.
 */
static int feed_round(struct kt4_base *base, s64 horizon)
{
	for (int steps = STEPS_PER_ROUND; steps; steps--) {
		struct ktimer4 *timer = kt4_store_first_aside(base);

		if (!base->aside || timer->key > horizon)
			return 0;
		if (!kt4_store_move_to_heap(base, timer))
			return -ENOMEM;
	}
	return 1;
}

/* Read the clock, and tell whether a slice may go on. */
static bool slice_goes_on(struct kt4_base *base, s64 end)
{
	base->now = base->runner.clock->now();
	return base->now < min(end, kt4_store_min(base));
}

/* Go further than kt4_feed_due() asks, so that a thin stream does not take a tick for each. */
static void feed_slice(struct kt4_base *base, s64 end)
{
	s64 horizon = base->now + 3 * kt4_lookahead(base);
	int rounds = ROUNDS_PER_SLICE, more;

	do {
		more = feed_round(base, horizon);
	} while (slice_goes_on(base, end) && more > 0 && --rounds);
	base->runner.next_feed = base->now + (more < 0 ? NO_MEMORY_PAUSE_NS : SLICE_NS);
}

/* A forced adjust is for all the zombies, so it begins by gathering them in the heap. */
static void gather_round(struct kt4_base *base)
{
	base->adjust.to_gather -= STEPS_PER_ROUND;
	if (feed_round(base, KT4_NEVER) <= 0)
		base->adjust.to_gather = 0;
	base->adjust.pos = kt4_heap_end(&base->heap) - 1;
}

static void adjust_slice(struct kt4_base *base, s64 end)
{
	int rounds = ROUNDS_PER_SLICE;

	do {
		if (base->adjust.to_gather > 0)
			gather_round(base);
		else
			kt4_adjust_steps(base, STEPS_PER_ROUND);
	} while (slice_goes_on(base, end) && base->adjust.pos && --rounds);
	kt4_adjust_pause(base);

	/* For want of memory, the adjust may have missed the zombies that forced it. */
	if (!base->adjust.pos && base->aside) {
		kt4_adjust_check(base);
		if (base->adjust.pos)
			base->adjust.next_slice = base->now + NO_MEMORY_PAUSE_NS;
	}
}

/* Whether a stream of expiries has kept a slice or a sample waiting too long. */
static bool starved(const struct kt4_base *base)
{
	return min(kt4_slice_due(base), kt4_feed_due(base)) < base->now - STARVED_NS ||
	       kt4_sample_due(base) <= base->now - kt4_sample_interval(base);
}

/*
 * Deal with stale keys until @end at the latest. If the run has @fired something,
 * a task is probably waiting for the CPU, so that is left for a tick of its own.
 */
static noinline void adjust(struct kt4_base *base, s64 end, bool fired)
{
	kt4_adjust_check(base);
	if (fired && !starved(base))
		return;

	end = min(end, base->now + SLICE_NS);
	if (kt4_feed_due(base) <= min(base->now, kt4_adjust_due(base)))
		return feed_slice(base, end);
	kt4_adjust_sample(base);
	if (!base->adjust.pos)
		kt4_clean_head(base, STEPS_PER_ROUND);
	else if (kt4_slice_due(base) <= base->now)
		adjust_slice(base, end);
}

/*
 * Fire what is due, for one budget at most, and return how many fired. The caller
 * has called kt4_run_lock(), and afterwards arranges the next run. If the base
 * already has a runner, this does nothing.
 *
 * Reading the clock costs half as much as firing a timer. So it is read once for a batch
 * of timers with the same function, which grows while that function proves to be quick.
 * Not for internal timers, though: programs decide how long each of those takes.
 */
unsigned int kt4_run(struct kt4_base *base, s64 now, enum kt4_run_by by)
	__must_hold(&base->lock)
{
	unsigned int fired = 0, batch = 1;
	int steps = MAX_STEPS;
	struct kt4_runner *runner = &base->runner;
	s64 end = now + KT4_BUDGET_NS;
	ktimer4_fn *fn = NULL;
	struct ktimer4 *timer;
	s64 began = now;

	lockdep_assert_held(&base->lock);
	if (runner->active)
		return 0;
	runner->active = true;
	base->now = max(base->now, now);

	rcu_read_lock();
	while ((timer = kt4_store_first(base, base->now)) && base->now < end && steps > 0) {
		if (by == KT4_BY_HELPER && (timer->flags & KTIMER4_PINNED))
			break;
		if (timer->fn == fn && !(timer->flags & KT4_INTERNAL) &&
		    4 * (base->now - began) < end - base->now)
			batch = min(2 * batch, MAX_BATCH);
		else
			batch = 1;
		fn = timer->fn;
		began = base->now;
		steps -= batch;
		fired += expire_batch(base, timer, batch);
		base->now = runner->clock->now();
	}
	rcu_read_unlock();

	runner->backlog = timer;
	if (!runner->backlog && (kt4_base_stale(base) || base->adjust.pos))
		adjust(base, end, fired);
	runner->active = false;
	return fired;
}
