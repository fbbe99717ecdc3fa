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
	msleep(ktime_to_ms(TIMERS * gap) + 20);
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
	ONE_CPU_CASE(softirq_burst_delays_no_hard_callback),
	{}
};
