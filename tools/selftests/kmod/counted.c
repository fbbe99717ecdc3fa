// SPDX-License-Identifier: GPL-2.0-only
/* Bounds on time and on interrupts, which hold only on the counted clock. */

#include "any.h"

#define US	NSEC_PER_USEC
#define TIMERS	1000
#define BURST	100000

/* Arm TIMERS timers @gap apart, and return how many ticks it takes to fire them. */
static long ticks_to_fire(struct any *timers, ktime_t gap)
{
	ktime_t first = roundup(ktimer4_deadline(10 * MS), MS) + gap;
	long ticks = heap_stat(0, "ticks");

	for (int i = 0; i < TIMERS; i++)
		any_reset(&timers[i], first + i * gap);
	msleep(ktime_to_ms(TIMERS * gap) + 40);
	for (int i = 0; i < TIMERS; i++)
		CHECK_EQ(any_runs(&timers[i]), 1);
	return heap_stat(0, "ticks") - ticks;
}

static void unmoved_timers_cost_a_tick_each(enum kind kind)
{
	CHECK_EQ(ticks_to_fire(anys_new(kind, 0, TIMERS, NULL, NULL), 2 * MS), TIMERS);
}

static void slack_shares_ticks(enum kind kind)
{
	struct any *timers = anys_new(kind, 0, TIMERS, NULL, NULL);

	for (int i = 0; i < TIMERS; i++)
		ANY(&timers[i], set_slack, MS);
	CHECK_EQ(ticks_to_fire(timers, 100 * US), TIMERS / 10);
	for (int i = 0; i < TIMERS; i++)
		CHECK_LE(timers[i].at, roundup(timers[i].last.deadline, MS) + 100 * US);
}

static void coarse_timers_share_ticks(enum kind kind)
{
	struct any *timers = anys_new(kind, KTIMER4_COARSE, TIMERS, NULL, NULL);
	ktime_t armed_at = ktime_get();

	CHECK_LE(ticks_to_fire(timers, MS), TIMERS / 3);
	for (struct any *t = timers; t < timers + TIMERS; t++)
		CHECK_LE(t->at - t->last.deadline, (t->last.deadline - armed_at) / 64 + 100 * US);
}

/* A timer whose deadline has just passed, and which its rounding will hold for 500 ms more. */
static struct any *rounded_up(enum kind kind, bool coarse)
{
	struct any *t = anys_new(kind, coarse ? KTIMER4_COARSE : 0, 1, NULL, NULL);
	ktime_t grid = coarse ? BIT(29) : NSEC_PER_SEC;
	ktime_t deadline = roundup(ktimer4_deadline(40LL * NSEC_PER_SEC), grid) + MS;

	ANY(t, set_slack, coarse ? 0 : grid);
	any_reset(t, deadline);
	ktimer4_sleep_until(deadline + MS, TASK_IDLE);
	CHECK_EQ(any_runs(t), 0);
	return t;
}

static void check_fires_within(struct any *t, ktime_t delay, ktime_t late)
{
	ktime_t deadline = ktimer4_deadline(delay);
	int runs = any_runs(t);

	any_reset(t, deadline);
	EVENTUALLY(any_runs(t) > runs);
	CHECK_LE(t->at, deadline + late + 100 * US);
}

static void due_deadline_is_not_put_off(enum kind kind)
{
	for (int coarse = 0; coarse <= 1; coarse++) {
		struct any *t = rounded_up(kind, coarse);

		check_fires_within(t, 0, 0);
		/* Again, from outside the heap. */
		msleep(20);
		check_fires_within(t, 0, 0);
	}
}

static void coarse_lateness_follows_the_new_delay(enum kind kind)
{
	check_fires_within(rounded_up(kind, true), 64 * MS, MS);
}

static void coarse_push_leaves_the_heap_alone(enum kind kind)
{
	struct any *timers = anys_new(kind, KTIMER4_COARSE, TIMERS, NULL, NULL);
	ktime_t last = roundup(ktimer4_deadline(10LL * NSEC_PER_SEC), BIT(27));
	long rekeyed = heap_stat(0, "rekeyed");

	for (int early = 100; early >= 0; early -= 10) {
		for (int i = 0; i < TIMERS; i++)
			any_reset(&timers[i], last - early * MS);
	}
	ktimer4_sleep_until(last + 50 * MS, TASK_IDLE);
	CHECK_EQ(any_runs(&timers[0]) + any_runs(&timers[TIMERS - 1]), 2);
	CHECK_EQ(heap_stat(0, "rekeyed"), rekeyed);
}

static void check_jiffies(struct any *t)
{
	CHECK_EQ(jiffies, *(unsigned long *)t->data);
}

static void timer_fires_in_its_jiffy(enum kind kind)
{
	unsigned long *expires = case_alloc(sizeof(*expires));
	struct any *t = any_new(kind, check_jiffies, expires);

	for (int runs = 1; runs <= 50; runs++) {
		usleep_range(runs * 170, runs * 170);
		*expires = jiffies + runs;
		any_reset(t, ktimer4_at_jiffies(*expires));
		CHECK_EQ(ANY(t, expires_jiffies), *expires);
		EVENTUALLY(any_runs(t) == runs);
	}
}

static void keep_worst_delay(struct any *t)
{
	ktime_t *worst = t->data;

	*worst = max(*worst, t->at - t->last.deadline);
}

static void take_long(struct any *t)
{
	spin_us(2000);
}

/* Returns how late a hard ticker is at worst while @count softirq callbacks run. */
static ktime_t hard_delay_beside(unsigned int count, any_fn *fn)
{
	struct any *burst = anys_new(SOFT, 0, count, fn, NULL);
	ktime_t *worst = case_alloc(sizeof(*worst));
	struct any *hard = any_new(HARD, keep_worst_delay, worst);
	ktime_t start = ktimer4_deadline(100 * MS);

	for (int i = 0; i < count; i++)
		any_reset(&burst[i], start + (i == count - 1));
	ktimer4_reset_periodic(&hard->timer, start, 333 * US);
	EVENTUALLY(any_runs(&burst[count - 1]));
	ktimer4_stop_sync(&hard->timer);
	CHECK_GE(any_runs(hard), 50);
	return *worst;
}

static void softirq_burst_delays_no_hard_callback(void)
{
	CHECK_LE(hard_delay_beside(BURST, NULL), 100 * US);
	CHECK_LE(hard_delay_beside(20, take_long), 100 * US);
}

const struct test_case counted_cases[] = {
	ONE_CPU_KINDS_CASE(unmoved_timers_cost_a_tick_each, WITH_CALLBACK),
	ONE_CPU_KINDS_CASE(slack_shares_ticks, WITH_CALLBACK),
	ONE_CPU_KINDS_CASE(coarse_timers_share_ticks, WITH_CALLBACK),
	ONE_CPU_KINDS_CASE(due_deadline_is_not_put_off, WITH_CALLBACK),
	ONE_CPU_KINDS_CASE(coarse_lateness_follows_the_new_delay, WITH_CALLBACK),
	ONE_CPU_KINDS_CASE(coarse_push_leaves_the_heap_alone, WITH_CALLBACK),
	ONE_CPU_KINDS_CASE(timer_fires_in_its_jiffy, WITH_CALLBACK),
	ONE_CPU_CASE(softirq_burst_delays_no_hard_callback),
	{}
};
