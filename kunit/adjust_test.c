// SPDX-License-Identifier: GPL-2.0-only
/* Cleaning the head, the forced adjust, and fixing stale keys ahead of time. */

#include "fake.h"

#define T0	FAKE_START

/* The clock is read every 16 to 32 steps, so this is about 200 ns for each. */
#define COST	(4 * USEC)

static struct fake_timer *armed(struct kunit *test, unsigned int count, s64 first, s64 spacing)
{
	struct fake_timer *t = fake_timers(test, count, 0);
	unsigned int i;

	for (i = 0; i < count; i++) {
		fake_reset(&t[i], first + i * 7919UL % count * spacing);
		cond_resched();
	}
	return t;
}

static void a_quarter_of_zombies_is_the_threshold(struct kunit *test)
{
	struct fake_timer *t = armed(test, 4000, T0 + HOUR, MSEC);
	struct kt4_base *base = fake_base(t->fake, 0);
	int i;

	t->fake->cost = COST;
	for (i = 0; i < 1000; i++)
		fake_stop(&t[4 * i]);
	fake_advance(t->fake, T0 + SEC);
	KUNIT_EXPECT_EQ(test, FAKE_STAT(t->fake, forced_adjusts), 0);
	KUNIT_EXPECT_EQ(test, fake_zombies(t->fake), 1000);

	fake_stop(&t[1]);
	KUNIT_EXPECT_EQ(test, FAKE_STAT(t->fake, forced_adjusts), 1);
	KUNIT_EXPECT_EQ(test, fake_zombies(t->fake), 1001);
	fake_advance(t->fake, T0 + 2 * SEC);
	KUNIT_EXPECT_EQ(test, FAKE_STAT(t->fake, forced_adjusts), 1);
	KUNIT_EXPECT_EQ(test, fake_zombies(t->fake), 0);
	KUNIT_EXPECT_EQ(test, base->heap.len, 2999);

	/* In many slices, each bounded. */
	KUNIT_EXPECT_GT(test, t->fake->ticks, 20);
	KUNIT_EXPECT_LE(test, t->fake->longest_run, KT4_BUDGET_NS);
	FAKE_VERIFY(test);
}

static void a_small_heap_waits_for_the_next_arm(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 41, 0);
	struct kt4_base *base = fake_base(t->fake, 0);
	int i;

	for (i = 0; i < 40; i++)
		fake_reset(&t[i], T0 + HOUR + i);
	for (i = 10; i < 30; i++)
		fake_stop(&t[i]);
	KUNIT_EXPECT_EQ(test, FAKE_STAT(t->fake, forced_adjusts), 0);
	KUNIT_EXPECT_EQ(test, base->wake, T0 + HOUR);

	fake_reset(&t[40], T0 + 2 * HOUR);
	KUNIT_EXPECT_EQ(test, FAKE_STAT(t->fake, forced_adjusts), 1);
	KUNIT_EXPECT_EQ(test, fake_zombies(t->fake), 0);
	KUNIT_EXPECT_EQ(test, base->heap.len, 21);
	FAKE_VERIFY(test);
}

static void clean_head_finds_the_minimum(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 12, 0);
	struct kt4_base *base = fake_base(t->fake, 0);
	int i;

	for (i = 0; i < 12; i++)
		fake_reset(&t[i], T0 + 100 + i);
	fake_stop(&t[11]);
	fake_stop(&t[0]);
	fake_reset(&t[1], T0 + 500);

	spin_lock_irq(&base->lock);
	kt4_clean_head(base, 4);
	spin_unlock_irq(&base->lock);
	KUNIT_EXPECT_EQ(test, kt4_heap_min(&base->heap), T0 + 102);
	KUNIT_EXPECT_EQ(test, base->heap.len, 10);
	KUNIT_EXPECT_EQ(test, fake_zombies(t->fake), 0);
	FAKE_VERIFY(test);
}

static void an_earlier_reset_during_an_adjust_is_on_time(struct kunit *test)
{
	struct fake_timer *t = armed(test, 8000, T0 + 60 * SEC, 1);
	struct fake *fake = test->priv;
	int i;

	fake->cost = COST;
	for (i = 0; i < 4000; i++)
		fake_stop(&t[i]);

	/* At every phase of the slices, from another CPU. */
	for (i = 0; i < 20; i++) {
		s64 deadline = fake->now + MSEC + i * 17 * USEC;

		KUNIT_ASSERT_TRUE(test, fake_base(fake, 0)->adjust.pos);
		KUNIT_EXPECT_FALSE(test, fake_reset_on(&t[i], 1, deadline, 0));
		fake_advance(fake, deadline + 50 * USEC);
		KUNIT_EXPECT_EQ(test, t[i].last.runs, 1);
		KUNIT_EXPECT_GE(test, t[i].last.at, deadline);
	}
	fake_advance(fake, T0 + 2 * 60 * SEC);
	KUNIT_EXPECT_EQ(test, fake->deliveries, 4020);
	FAKE_VERIFY(test);
}

/* Where a herd is: among the timers of a CPU, or in a queue with these flags. */
#define PER_CPU		(-1)
#define PLAIN		0

struct herd {
	const char *name;
	int flags;
	bool stopped;
	unsigned int later;
};

static const struct herd herds[] = {
	{ "extended", PER_CPU, false, 0 },
	{ "stopped", PER_CPU, true, 0 },
	{ "stopped among later ones", PER_CPU, true, 80000 },
	{ "mapped, extended", KTIMER4_MAPPED, false, 0 },
	{ "mapped, stopped", KTIMER4_MAPPED, true, 0 },
	{ "mapped, extended among later ones", KTIMER4_MAPPED, false, 80000 },
	{ "tree, extended", FAKE_TREE, false, 0 },
	{ "one thread, stopped among later ones", FAKE_SOLO, true, 80000 },
	{ "plain, stopped among later ones", PLAIN, true, 80000 },
};

KUNIT_ARRAY_PARAM_DESC(herd, herds, name);

#define HERD	20000

static void herd_per_cpu(struct kunit *test, const struct herd *herd)
{
	struct fake_timer *behind = fake_timers(test, 1, 0);
	struct fake_timer *t = armed(test, HERD, T0 + SEC, 0);
	int i;

	armed(test, herd->later, T0 + SEC + MSEC, USEC);
	fake_reset(behind, T0 + SEC + USEC);
	t->fake->cost = COST;

	fake_advance(t->fake, T0 + SEC / 2);
	for (i = 0; i < HERD; i++)
		KUNIT_ASSERT_TRUE(test, herd->stopped ? fake_stop(&t[i]) : fake_reset(&t[i], HOUR));
	fake_advance(t->fake, T0 + SEC + 100 * USEC);
	KUNIT_EXPECT_EQ(test, behind->last.runs, 1);
	KUNIT_EXPECT_EQ(test, t->fake->deliveries, 1);
}

/* A true timer ahead of the herd keeps a plain queue from dropping it as it is stopped. */
static void herd_in_queue(struct kunit *test, const struct herd *herd)
{
	u32 ahead = HERD + herd->later, behind = ahead + 1, i;
	struct fake_queue *fq = fake_queue(test, behind + 1, herd->flags, 0);

	for (i = 0; i < HERD; i++)
		fake_queue_reset(fq, i, T0 + SEC);
	for (; i < ahead; i++)
		fake_queue_reset(fq, i, T0 + SEC + MSEC + i * 7919UL % ahead * USEC);
	fake_queue_reset(fq, ahead, T0 + SEC - USEC);
	fake_queue_reset(fq, behind, T0 + SEC + USEC);

	fake_advance(fq->fake, T0 + SEC / 2);
	for (i = 0; i < HERD; i++)
		KUNIT_ASSERT_TRUE(test, herd->stopped ? fake_queue_stop(fq, i) :
						       fake_queue_reset(fq, i, HOUR));
	fq->fake->cost = COST;
	fake_advance(fq->fake, T0 + SEC - 2 * USEC);

	/* Nothing much is left to work through between the two. */
	KUNIT_EXPECT_LE(test, fake_queue_stale(fq, T0 + SEC + USEC), herd->flags ? 0 : KT4_HERD);
	KUNIT_EXPECT_LE(test, fq->longest_visit, 100 * USEC);
	fake_advance(fq->fake, T0 + SEC + 100 * USEC);
	KUNIT_EXPECT_EQ(test, fq->last[behind].order, 2);
	KUNIT_EXPECT_EQ(test, fq->fake->deliveries, 2);
}

static void a_herd_is_fixed_before_it_is_due(struct kunit *test)
{
	const struct herd *herd = test->param_value;
	struct fake *fake = test->priv;

	if (herd->flags == PER_CPU)
		herd_per_cpu(test, herd);
	else
		herd_in_queue(test, herd);
	KUNIT_EXPECT_LE(test, fake->longest_run, KT4_BUDGET_NS + COST);
}

static void a_stream_of_expiries_does_not_starve_the_adjust(struct kunit *test)
{
	struct fake_timer *t = armed(test, 2000, T0 + HOUR, 1);
	struct fake_timer *ticker = fake_timers(test, 1, 0);
	int i;

	t->fake->cost = COST;
	fake_reset_on(ticker, 0, T0, 10 * USEC);
	for (i = 0; i < 501; i++)
		fake_stop(&t[i]);
	fake_advance(t->fake, T0 + 50 * MSEC);
	KUNIT_EXPECT_EQ(test, fake_base(t->fake, 0)->adjust.pos, 0);

	/* Each expiry sifts, which can carry a zombie to where the adjust has been. */
	KUNIT_EXPECT_LE(test, fake_zombies(t->fake), 10);
}

static struct fake_queue *armed_queue(struct kunit *test, u32 count, s64 first, s64 spacing)
{
	struct fake_queue *fq = fake_queue(test, count, KTIMER4_MAPPED, 0);
	u32 i;

	for (i = 0; i < count; i++)
		fake_queue_reset(fq, i, first + i * 7919UL % count * spacing);
	return fq;
}

static void far_keys_cost_no_ticks(struct kunit *test)
{
	struct fake *fake = armed_queue(test, 5000, T0 + HOUR, 1)->fake;

	fake_advance(fake, T0 + HOUR - SEC);
	KUNIT_EXPECT_EQ(test, fake->ticks, 0);
	fake_advance(fake, T0 + HOUR - 1);
	KUNIT_EXPECT_LE(test, fake->ticks, 1);
}

static void a_heap_with_nothing_stale_is_never_sampled(struct kunit *test)
{
	struct fake *fake = armed(test, 1000, T0 + SEC, 2 * MSEC)->fake;

	fake_advance(fake, T0 + HOUR);
	KUNIT_EXPECT_EQ(test, fake->deliveries, 1000);
	KUNIT_EXPECT_EQ(test, fake->ticks, 1000);
}

static void busy_timers_cost_few_ticks(struct kunit *test)
{
	struct fake_queue *fq = armed_queue(test, 2000, T0 + SEC, SEC / 2000);
	struct fake *fake = test->priv;
	int packet;

	/* Ten timeouts, with ten packets for each timer in each. */
	for (packet = 0; packet < 200000; packet++) {
		fake_advance(fake, fake->now + SEC / 20000);
		fake_queue_reset(fq, packet % 2000, fake->now + SEC);
	}
	KUNIT_EXPECT_EQ(test, fake->deliveries, 0);
	/* At most one for each leaf in each timeout. */
	KUNIT_EXPECT_LE(test, fake->ticks, 10 * 2000 / KTIMER4_LEAF_SLOTS);
}

/* Short timeouts that are cancelled must not make each sweep go over the idle deadlines too. */
static void stale_near_keys_spare_the_far_ones(struct kunit *test)
{
	enum { IDLE = 20000, SHORT = 2000 };
	struct fake_queue *fq = fake_queue(test, IDLE + SHORT, KTIMER4_MAPPED, 0);
	u32 i;

	for (i = 0; i < IDLE + SHORT; i++)
		fake_queue_reset(fq, i, T0 + (i < IDLE ? 60 * SEC : SEC) + i);
	for (i = 0; i < IDLE + SHORT; i++)
		KUNIT_ASSERT_TRUE(test, i < IDLE ? fake_queue_reset(fq, i, T0 + 61 * SEC) :
						   fake_queue_stop(fq, i));
	fake_advance(fq->fake, T0 + SEC - MSEC);
	KUNIT_EXPECT_EQ(test, fake_queue_stale(fq, T0 + 2 * SEC), 0);
	KUNIT_EXPECT_GT(test, fake_queue_stale(fq, HOUR), IDLE / KTIMER4_LEAF_SLOTS * 9 / 10);
}

static void a_plain_queue_adjusts_inside_its_calls(struct kunit *test)
{
	struct fake_queue *fq = fake_queue(test, 4000, PLAIN, 0);
	struct kt4_base *base = &fq->q->base;
	int i, calls;

	for (i = 0; i < 4000; i++)
		fake_queue_reset(fq, i, T0 + HOUR + i);
	fq->fake->cost = COST;
	for (i = 0; i < 1000; i++)
		fake_queue_stop(fq, 1 + 3 * i);
	KUNIT_EXPECT_EQ(test, kt4_base_zombies(base), 1000);

	fake_queue_stop(fq, 2);
	KUNIT_EXPECT_EQ(test, FAKE_STAT(fq->fake, forced_adjusts), 1);
	for (calls = 0; kt4_base_zombies(base) && calls < 100; calls++) {
		fake_advance(fq->fake, fq->fake->now + MSEC);
		fake_queue_stop(fq, 2);
	}
	KUNIT_EXPECT_GT(test, calls, 1);
	KUNIT_EXPECT_EQ(test, base->heap.len, 2999);
	KUNIT_EXPECT_EQ(test, fq->wake_ups + fq->fake->ticks, 0);
	FAKE_VERIFY(test);
}

static struct kunit_case adjust_cases[] = {
	KUNIT_CASE(a_quarter_of_zombies_is_the_threshold),
	KUNIT_CASE(a_small_heap_waits_for_the_next_arm),
	KUNIT_CASE(clean_head_finds_the_minimum),
	KUNIT_CASE(an_earlier_reset_during_an_adjust_is_on_time),
	KUNIT_CASE_PARAM_ATTR(a_herd_is_fixed_before_it_is_due, herd_gen_params,
			      { .speed = KUNIT_SPEED_SLOW }),
	KUNIT_CASE(a_stream_of_expiries_does_not_starve_the_adjust),
	KUNIT_CASE(far_keys_cost_no_ticks),
	KUNIT_CASE(a_heap_with_nothing_stale_is_never_sampled),
	KUNIT_CASE(stale_near_keys_spare_the_far_ones),
	KUNIT_CASE(a_plain_queue_adjusts_inside_its_calls),
	KUNIT_CASE_SLOW(busy_timers_cost_few_ticks),
	{}
};

static struct kunit_suite adjust_suite = {
	.name = "ktimer4_adjust",
	.init = fake_init,
	.test_cases = adjust_cases,
};

kunit_test_suite(adjust_suite);
