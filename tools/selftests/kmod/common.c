// SPDX-License-Identifier: GPL-2.0-only
/* The calls that callback timers and work timers have in common. */

#include <linux/jiffies.h>
#include <linux/sched.h>

#include "any.h"

static void expires_tells_the_deadline(enum kind kind)
{
	struct any *t = any_new(kind, NULL, NULL);
	ktime_t deadline = ktimer4_deadline(HOUR);

	CHECK_EQ(ANY(t, expires), 0);
	CHECK(!ANY(t, pending));
	/* Later twice, since the second time takes no lock; then earlier, and never. */
	ANY(t, reset, deadline);
	for (int i = 1; i <= 2; i++) {
		CHECK(ANY(t, extend, deadline + i));
		CHECK_EQ(ANY(t, expires), deadline + i);
	}
	CHECK(ANY(t, extend, deadline - 1));
	CHECK_EQ(ANY(t, expires), deadline - 1);
	ANY(t, reset, KTIME_MAX);
	CHECK_EQ(ANY(t, expires), KTIME_MAX);
	CHECK(ANY(t, pending));

	ANY(t, stop);
	CHECK(!ANY(t, extend, deadline));
	CHECK_EQ(ANY(t, expires), 0);

	ANY(t, reset, 0);
	EVENTUALLY(any_runs(t));
	CHECK_EQ(ANY(t, expires), 0);
	CHECK(!ANY(t, pending));

	ANY(t, reset_periodic, 1, HOUR);
	EVENTUALLY(any_runs(t) == 2);
	CHECK_EQ(ANY(t, expires), 1 + (1 + t->last.missed) * HOUR);
	CHECK(ANY(t, delete));
	CHECK_EQ(ANY(t, expires), 0);
}

static void reduce_never_postpones(enum kind kind)
{
	struct any *t = any_new(kind, NULL, NULL);
	ktime_t deadline = ktimer4_deadline(HOUR);

	CHECK(!ANY(t, reduce, deadline));
	CHECK(ANY(t, reduce, deadline + 1));
	CHECK_EQ(ANY(t, expires), deadline);

	/* It goes by the deadline, not by the earlier key that the heap still has. */
	ANY(t, extend, deadline + 10);
	ANY(t, extend, deadline + 20);
	CHECK(ANY(t, reduce, deadline + 30));
	CHECK_EQ(ANY(t, expires), deadline + 20);
	CHECK(ANY(t, reduce, deadline + 5));
	CHECK_EQ(ANY(t, expires), deadline + 5);
	ANY(t, stop);
	CHECK(!ANY(t, reduce, deadline + 40));
	CHECK_EQ(ANY(t, expires), deadline + 40);

	deadline = ktimer4_deadline(2 * MS);
	CHECK(ANY(t, reduce, deadline));
	EVENTUALLY(any_runs(t));
	CHECK_EQ(t->last.deadline, deadline);
}

static void reduce_keeps_only_a_running_period(enum kind kind)
{
	struct any *t = any_new(kind, NULL, NULL);
	ktime_t now = ktime_get();

	ANY(t, reset_periodic, now + HOUR, HOUR);
	CHECK(ANY(t, reduce, now));
	EVENTUALLY(any_runs(t));
	CHECK_EQ(ANY(t, expires), now + HOUR);

	ANY(t, stop);
	CHECK(!ANY(t, reduce, now));
	EVENTUALLY(any_runs(t) == 2);
	CHECK(!ANY(t, pending));
}

static void slack_leaves_the_deadline_as_it_is(enum kind kind)
{
	struct any *t = any_new(kind, NULL, NULL);
	ktime_t deadline = ktimer4_deadline(MS);

	ANY(t, set_slack, 10 * MS);
	ANY(t, reset, deadline + HOUR);
	CHECK_EQ(ANY(t, expires), deadline + HOUR);
	ANY(t, reset, deadline);
	EVENTUALLY(any_runs(t));
	CHECK_EQ(t->last.deadline, deadline);
}

static void new_slack_applies_at_once(enum kind kind)
{
	struct any *t = any_new(kind, NULL, NULL);

	ANY(t, set_slack, 1000 * HOUR);
	ANY(t, reset, ktimer4_deadline(MS));
	run_heap_for(5 * MS);
	CHECK(ANY(t, pending));
	ANY(t, set_slack, 0);
	EVENTUALLY(any_runs(t));
}

static void jiffies_become_a_deadline(void)
{
	static const unsigned long seconds[] = { 0, 1, 86400, 100UL * 365 * 86400 };

	for (int i = 0; i < ARRAY_SIZE(seconds); i++) {
		ktime_t delay = seconds[i] * NSEC_PER_SEC + DIV_ROUND_UP(NSEC_PER_SEC, HZ);
		ktime_t before = ktime_get();
		ktime_t deadline = ktimer4_deadline_jiffies(seconds[i] * HZ + 1);

		CHECK_GE(deadline, before + delay);
		CHECK_LE(deadline, ktime_get() + delay);
	}
	CHECK_EQ(ktimer4_deadline_jiffies(MAX_JIFFY_OFFSET), KTIME_MAX);
	CHECK_EQ(ktimer4_deadline_jiffies(ULONG_MAX), KTIME_MAX);
}

static void jiffies_that_have_passed_are_due(enum kind kind)
{
	static const unsigned long ago[] = { 0, 1, 3600 * HZ, MAX_JIFFY_OFFSET };
	struct any *t = anys_new(kind, KTIMER4_COARSE, 1, NULL, NULL);

	for (int i = 0; i < ARRAY_SIZE(ago); i++) {
		ktime_t deadline = ktimer4_at_jiffies(jiffies - ago[i]);

		CHECK_LE(deadline, ktime_get());
		any_reset(t, deadline);
		EVENTUALLY(any_runs(t) == i + 1);
	}
}

static void far_jiffies_never_come(enum kind kind)
{
	struct any *t = anys_new(kind, KTIMER4_COARSE, 1, NULL, NULL);
	unsigned long before = jiffies;

	CHECK(time_in_range(ANY(t, expires_jiffies), before, jiffies));
	CHECK_EQ(ktimer4_at_jiffies(jiffies + MAX_JIFFY_OFFSET), KTIME_MAX);
	CHECK_EQ(ktimer4_at_jiffies(jiffies + MAX_SCHEDULE_TIMEOUT), KTIME_MAX);
	any_reset(t, KTIME_MAX - 1);
	CHECK(time_after(ANY(t, expires_jiffies), jiffies + 100UL * 365 * 86400 * HZ));
	any_reset(t, KTIME_MAX);
	CHECK(time_after_eq(ANY(t, expires_jiffies), before + MAX_JIFFY_OFFSET));
	run_heap_for(MS);
	CHECK_EQ(any_runs(t), 0);
}

static void coarse_timer_keeps_its_deadline(enum kind kind)
{
	struct any *t = anys_new(kind, KTIMER4_COARSE, 1, NULL, NULL);
	static const ktime_t moves[] = { 0, 0, 1, 2, 1, HOUR, HOUR, HOUR + 1, -MS };
	ktime_t deadline = ktimer4_deadline(HOUR);

	for (int i = 0; i < ARRAY_SIZE(moves); i++) {
		CHECK_EQ(any_reset(t, deadline + moves[i]), i > 0);
		CHECK_EQ(ANY(t, expires), deadline + moves[i]);
	}
	CHECK(ANY(t, stop));
	CHECK(!ANY(t, extend, deadline - MS));
	deadline = ktimer4_deadline(50 * MS);
	CHECK(!any_reset(t, deadline));
	EVENTUALLY(any_runs(t));
	CHECK_EQ(t->last.deadline, deadline);
}

static void stop_sync_allows_another_arming(enum kind kind)
{
	struct any *t = any_new(kind, NULL, NULL);

	CHECK(!ANY(t, stop_sync));
	for (int runs = 1; runs <= 2; runs++) {
		ANY(t, reset, ktimer4_deadline(HOUR));
		CHECK(ANY(t, stop_sync));
		CHECK(!ANY(t, stop_sync));
		CHECK(!ANY(t, reset, ktimer4_deadline(MS)));
		EVENTUALLY(any_runs(t) == runs);
	}
}

static void linger_and_rearm(struct any *t)
{
	spin_us(1000);
	ANY(t, reset, 0);
	spin_us(1000);
}

/* Have @stop end a timer on CPU 1 that always re-arms itself, until it has met the callback. */
static void stop_rearming_timer(enum kind kind, bool (*stop)(struct any *t))
{
	struct any *t = any_new(kind, linger_and_rearm, NULL);
	ktime_t end = ktimer4_deadline(PATIENCE);

	for (int met = 0, runs = 0; met < 5 && CHECK(ktime_get() < end); runs = any_runs(t)) {
		move_to(1);
		CHECK(!ANY(t, reset, ktimer4_deadline(HOUR)));
		move_to(0);
		ANY(t, reset, 0);
		if (!EVENTUALLY(any_runs(t) > runs))
			return;
		met += stop(t);

		runs = any_runs(t);
		CHECK(!ANY(t, pending));
		usleep_range(3000, 4000);
		CHECK_EQ(atomic_read(&t->started), runs);
	}
}

/* Returns whether the callback was running just before. */
static bool stop_now(struct any *t)
{
	bool met = atomic_read(&t->started) > any_runs(t);

	CHECK(ANY(t, stop_sync));
	CHECK_EQ(atomic_read(&t->started), any_runs(t));
	return met;
}

static void stop_sync_ends_rearming(enum kind kind)
{
	stop_rearming_timer(kind, stop_now);
}

static bool stop_under_spinlock(struct any *t)
{
	static DEFINE_SPINLOCK(unrelated);
	bool met;

	spin_lock(&unrelated);
	met = stop_now(t);
	spin_unlock(&unrelated);
	return met;
}

static void stop_sync_works_under_a_spinlock(enum kind kind)
{
	stop_rearming_timer(kind, stop_under_spinlock);
}

/* The next timer's callback needs this, and the awaited one does not. */
static DEFINE_SPINLOCK(neighbours_lock);
static bool neighbours_lock_held;

/* The waiter makes the next timer, which is in t->data, due just before it waits. */
static void linger_until_awaited(struct any *t)
{
	SPIN_UNTIL(ktimer4_expires(t->data) == 1);
	spin_us(2000);
}

/* Waits as spin_lock() would, except that a deadlock ends as a failure. */
static void await_neighbours_lock(struct any *t)
{
	SPIN_UNTIL(!READ_ONCE(neighbours_lock_held));
}

static void stop_sync_does_not_wait_for_the_next_callback(enum kind kind)
{
	struct any *next = any_new(kind, await_neighbours_lock, NULL);
	struct any *first = any_new(kind, linger_until_awaited, &next->timer);
	ktime_t end = ktimer4_deadline(PATIENCE);

	for (int runs = 1; runs <= 30 && ktime_get() < end; runs++) {
		move_to(1);
		any_reset(first, ktimer4_deadline(HOUR));
		any_reset(next, ktimer4_deadline(HOUR));
		move_to(0);

		spin_lock(&neighbours_lock);
		WRITE_ONCE(neighbours_lock_held, true);
		any_reset(first, 0);
		SPIN_UNTIL(atomic_read(&first->started) == runs);
		any_reset(next, 1);
		ANY(first, stop_sync);
		WRITE_ONCE(neighbours_lock_held, false);
		spin_unlock(&neighbours_lock);
		CHECK_EQ(any_runs(first), runs);
		EVENTUALLY(any_runs(next) == runs);
	}
}

struct stopper {
	struct ktimer4 timer;
	struct any *target;
	bool met;
	struct completion done;
};

static void stop_target(struct ktimer4 *timer, const struct ktimer4_expiry *expiry)
{
	struct stopper *stopper = container_of(timer, struct stopper, timer);

	CHECK(in_serving_softirq());
	stopper->met = stop_now(stopper->target);
	complete(&stopper->done);
}

static bool stop_in_softirq(struct any *t)
{
	struct stopper *stopper = case_alloc(sizeof(*stopper));

	stopper->target = t;
	init_completion(&stopper->done);
	CHECK_EQ(ktimer4_init_flags(&stopper->timer, stop_target, KTIMER4_SOFTIRQ | KTIMER4_PINNED,
				    GFP_KERNEL), 0);
	ktimer4_reset(&stopper->timer, 0);
	wait_for_completion(&stopper->done);
	ktimer4_delete_sync(&stopper->timer);
	return stopper->met;
}

static void stop_sync_works_in_softirq(enum kind kind)
{
	stop_rearming_timer(kind, stop_in_softirq);
}

/* A real-time task that preempts a callback, and then waits for it. */
struct waiter {
	struct any *timer;
	bool delete;
	int prio;
	struct completion ready, callback_runs;
};

static void wait_in_real_time(void *arg)
{
	struct waiter *waiter = arg;
	struct any *t = waiter->timer;

	sched_set_fifo(current);
	waiter->prio = current->prio;
	complete(&waiter->ready);
	wait_for_completion(&waiter->callback_runs);
	CHECK_EQ(any_runs(t), 0);
	CHECK(!(waiter->delete ? ANY(t, delete_sync) : ANY(t, stop_sync)));
	CHECK_EQ(any_runs(t), 1);
}

static void run_until_boosted(struct any *t)
{
	struct waiter *waiter = t->data;

	/* A lower number is a higher priority. */
	CHECK(current->prio > waiter->prio);
	complete(&waiter->callback_runs);
	SPIN_UNTIL(READ_ONCE(current->prio) == waiter->prio);
}

static void waiting_boosts_the_callback(enum kind kind)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return skip("needs PREEMPT_RT");
	for (int delete = 0; delete <= 1; delete++) {
		struct waiter *waiter = case_alloc(sizeof(*waiter));
		struct thread *thread;

		waiter->timer = any_new(kind, run_until_boosted, waiter);
		waiter->delete = delete;
		init_completion(&waiter->ready);
		init_completion(&waiter->callback_runs);
		thread = thread_start(0, wait_in_real_time, waiter);
		wait_for_completion(&waiter->ready);
		any_reset(waiter->timer, ktimer4_deadline(MS));
		thread_join(thread);
	}
}

const struct test_case common_cases[] = {
	ONE_CPU_KINDS_CASE(expires_tells_the_deadline, WITH_CALLBACK),
	ONE_CPU_KINDS_CASE(reduce_never_postpones, WITH_CALLBACK),
	ONE_CPU_KINDS_CASE(reduce_keeps_only_a_running_period, WITH_CALLBACK),
	ONE_CPU_KINDS_CASE(slack_leaves_the_deadline_as_it_is, WITH_CALLBACK),
	ONE_CPU_KINDS_CASE(new_slack_applies_at_once, WITH_CALLBACK),
	ONE_CPU_CASE(jiffies_become_a_deadline),
	ONE_CPU_KINDS_CASE(jiffies_that_have_passed_are_due, WITH_CALLBACK),
	ONE_CPU_KINDS_CASE(far_jiffies_never_come, WITH_CALLBACK),
	ONE_CPU_KINDS_CASE(coarse_timer_keeps_its_deadline, WITH_CALLBACK),
	ONE_CPU_KINDS_CASE(stop_sync_allows_another_arming, WITH_CALLBACK),
	KINDS_CASE(stop_sync_ends_rearming, WITH_CALLBACK),
	KINDS_CASE(stop_sync_works_under_a_spinlock, BIT(HARD) | BIT(SOFT)),
	KINDS_CASE(stop_sync_does_not_wait_for_the_next_callback, BIT(HARD) | BIT(SOFT)),
	KINDS_CASE(stop_sync_works_in_softirq, BIT(HARD) | BIT(SOFT)),
	ONE_CPU_KINDS_CASE(waiting_boosts_the_callback, WITH_CALLBACK),
	{}
};
