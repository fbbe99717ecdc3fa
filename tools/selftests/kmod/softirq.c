// SPDX-License-Identifier: GPL-2.0-only
/* Callbacks that run where a timer_list's does. */

#include "any.h"

#define BACKLOG	1000

static DEFINE_SPINLOCK(bh_lock);

static void take_bh_lock(struct any *t)
{
	int *count = t->data;

	/* A helper on another CPU is a task, but with softirqs held off. */
	CHECK(in_softirq());
	CHECK(!irqs_disabled());
	CHECK(!(preempt_count() & HARDIRQ_MASK));
	spin_lock_bh(&bh_lock);
	++*count;
	spin_unlock_bh(&bh_lock);
}

static void check_serving_softirq(struct any *t)
{
	CHECK(in_serving_softirq());
	CHECK(!irqs_disabled());
}

static void runs_in_softirq(void)
{
	struct any *t = any_new(SOFT, check_serving_softirq, NULL);

	ktimer4_reset(&t->timer, ktimer4_deadline(MS));
	EVENTUALLY(any_runs(t));
}

static int read_under_bh_lock(const int *count)
{
	int value;

	spin_lock_bh(&bh_lock);
	value = *count;
	spin_us(100);
	CHECK_EQ(READ_ONCE(*count), value);
	spin_unlock_bh(&bh_lock);
	return value;
}

static void shares_a_lock_with_bottom_halves_off(void)
{
	int *count = case_alloc(sizeof(*count));
	struct any *timers = anys_new(SOFT, 0, BACKLOG, take_bh_lock, count);
	ktime_t deadline = ktimer4_deadline(10 * MS);

	for (int i = 0; i < BACKLOG; i++)
		ktimer4_reset(&timers[i].timer, deadline);
	EVENTUALLY(read_under_bh_lock(count) == BACKLOG);
}

static void waits_while_bottom_halves_are_off(void)
{
	struct any *t = any_new(SOFT, NULL, NULL);

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return skip("on PREEMPT_RT only a lock keeps a softirq out");
	local_bh_disable();
	ktimer4_reset(&t->timer, 0);
	mdelay(10);
	CHECK(ktimer4_pending(&t->timer));
	local_bh_enable();
	EVENTUALLY(any_runs(t));
}

static void await_hard_callback(struct any *t)
{
	struct any *hard = t->data;

	ktimer4_reset(&hard->timer, 0);
	SPIN_UNTIL(any_runs(hard));
}

static void is_interrupted_by_a_hard_callback(void)
{
	struct any *hard = any_new(HARD, NULL, NULL);
	struct any *soft = any_new(SOFT, await_hard_callback, hard);

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return skip("on PREEMPT_RT both run in one thread");
	ktimer4_reset(&soft->timer, 0);
	EVENTUALLY(any_runs(soft));
	CHECK_EQ(hard->cpu, soft->cpu);
}

const struct test_case softirq_cases[] = {
	ONE_CPU_CASE(runs_in_softirq),
	ONE_CPU_CASE(shares_a_lock_with_bottom_halves_off),
	ONE_CPU_CASE(waits_while_bottom_halves_are_off),
	ONE_CPU_CASE(is_interrupted_by_a_hard_callback),
	{}
};
