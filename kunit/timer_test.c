// SPDX-License-Identifier: GPL-2.0-only
/* Transitions and deliveries, at exact times. */

#include "fake.h"

#define T0	FAKE_START

static void stop_and_reset_report_pending(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 1, KT4_LATCHED);
	int stop;

	for (stop = 0; stop < 2; stop++) {
		s64 now = t->fake->now;

		/* Armed; due but unread; read; stopped. */
		fake_reset(t, now + 10);
		KUNIT_EXPECT_TRUE(test, stop ? fake_stop(t) : fake_reset(t, now + HOUR));

		fake_reset(t, now + 10);
		fake_advance(t->fake, now + 20);
		KUNIT_EXPECT_TRUE(test, stop ? fake_stop(t) : fake_reset(t, now + HOUR));
		KUNIT_EXPECT_FALSE(test, fake_claim(t));

		fake_reset(t, now + 30);
		fake_advance(t->fake, now + 40);
		KUNIT_EXPECT_TRUE(test, fake_claim(t));
		KUNIT_EXPECT_FALSE(test, stop ? fake_stop(t) : fake_reset(t, now + HOUR));

		fake_stop(t);
		KUNIT_EXPECT_FALSE(test, stop ? fake_stop(t) : fake_reset(t, now + HOUR));
		FAKE_VERIFY(test);
	}
}

static void past_deadlines_are_due_at_once(struct kunit *test)
{
	static const s64 past[] = { 0, -1, S64_MIN, 1 };
	struct fake_timer *latched = fake_timers(test, 1, KT4_LATCHED);
	struct fake_timer *direct = fake_timers(test, 1, 0);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(past); i++) {
		fake_reset(latched, past[i]);
		KUNIT_EXPECT_TRUE(test, fake_claim(latched));
		KUNIT_EXPECT_EQ(test, latched->last.expiry.deadline, 1);

		/* A callback must not run inside the call. */
		fake_reset(direct, past[i]);
		KUNIT_EXPECT_EQ(test, direct->last.runs, i);
		fake_advance(direct->fake, direct->fake->now + 1);
		KUNIT_EXPECT_EQ(test, direct->last.runs, i + 1);
		KUNIT_EXPECT_EQ(test, direct->last.expiry.deadline, 1);
	}
}

static void huge_times_saturate(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 5, KT4_LATCHED);
	struct fake *fake = test->priv;

	fake_reset(&t[0], S64_MAX);
	fake_reset(&t[1], S64_MAX - 1);
	fake_reset_on(&t[2], 0, T0, S64_MAX - 1);
	fake_reset(&t[3], T0 + 25 * MSEC);
	kt4_timer_set_slack(&t[4].timer, fake_base(fake, 0), S64_MAX - 3);
	fake_reset(&t[4], S64_MAX - 2);

	fake_advance(fake, T0 + HOUR);
	KUNIT_EXPECT_EQ(test, t[0].last.runs + t[1].last.runs + t[4].last.runs, 0);
	KUNIT_EXPECT_EQ(test, t[3].last.at, T0 + 25 * MSEC);
	KUNIT_ASSERT_TRUE(test, fake_claim(&t[2]));
	KUNIT_EXPECT_EQ(test, kt4_timer_deadline(&t[2].timer), S64_MAX);
	KUNIT_EXPECT_TRUE(test, fake_stop(&t[0]));
	KUNIT_EXPECT_TRUE(test, fake_stop(&t[2]));
	FAKE_VERIFY(test);
}

static void slack_rounds_keys_up(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 3, KT4_LATCHED);
	int i;

	for (i = 0; i < 3; i++)
		kt4_timer_set_slack(&t[i].timer, fake_base(t->fake, 0), MSEC);
	fake_reset(&t[0], T0 + 1);
	fake_reset(&t[1], T0 + MSEC);
	fake_reset(&t[2], T0 + MSEC + 1);
	fake_advance(t->fake, T0 + SEC);
	KUNIT_EXPECT_EQ(test, t[0].last.at, T0 + MSEC);
	KUNIT_EXPECT_EQ(test, t[1].last.at, T0 + MSEC);
	KUNIT_EXPECT_EQ(test, t[2].last.at, T0 + 2 * MSEC);
	KUNIT_ASSERT_TRUE(test, fake_claim(&t[0]));
	KUNIT_EXPECT_EQ(test, t[0].last.expiry.deadline, T0 + 1);
}

static void a_late_tick_keeps_deadline_order(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 50, 0);
	int i;

	/* Each key is stale, and in the opposite order to the deadlines. */
	for (i = 0; i < 50; i++)
		fake_reset(&t[i], T0 + 100 - i);
	for (i = 0; i < 50; i++)
		fake_reset(&t[i], T0 + 200 + i);
	t->fake->now = T0 + SEC;
	fake_advance(t->fake, T0 + SEC);
	for (i = 0; i < 50; i++) {
		KUNIT_EXPECT_EQ(test, t[i].last.order, i + 1);
		KUNIT_EXPECT_EQ(test, t[i].last.expiry.delay, SEC - 200 - i);
	}
}

static void later_is_lazy_and_earlier_sifts(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 1, 0);
	struct kt4_base *base = fake_base(t->fake, 0);

	fake_reset(t, T0 + 100);
	fake_reset_on(t, 1, T0 + 300, 0);
	KUNIT_EXPECT_EQ(test, t->timer.state, KT4_HEAPED | KT4_MOVED);
	KUNIT_EXPECT_EQ(test, kt4_heap_min(&base->heap), T0 + 100);

	fake_reset_on(t, 1, T0 + 50, 0);
	KUNIT_EXPECT_EQ(test, t->timer.state, KT4_HEAPED);
	KUNIT_EXPECT_EQ(test, base->wake, T0 + 50);

	/* Once out of the heap, it follows whoever arms it. */
	fake_advance(t->fake, T0 + SEC);
	KUNIT_EXPECT_EQ(test, t->last.at, T0 + 50);
	fake_reset_on(t, 1, T0 + HOUR, 0);
	KUNIT_EXPECT_PTR_EQ(test, t->timer.base, fake_base(t->fake, 1));
}

static void reset_revives_a_zombie_in_place(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 8, 0);
	u32 pos;
	int i;

	for (i = 0; i < 8; i++)
		fake_reset(&t[i], T0 + 100 + i);
	pos = t[3].timer.pos;
	fake_stop(&t[3]);
	KUNIT_EXPECT_EQ(test, fake_zombies(t->fake), 1);

	KUNIT_EXPECT_FALSE(test, fake_reset(&t[3], T0 + 500));
	KUNIT_EXPECT_EQ(test, fake_zombies(t->fake), 0);
	KUNIT_EXPECT_EQ(test, t[3].timer.pos, pos);
	fake_advance(t->fake, T0 + SEC);
	KUNIT_EXPECT_EQ(test, t[3].last.at, T0 + 500);
}

static void a_stopped_timer_costs_one_tick(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 1, KT4_LATCHED);

	fake_reset(t, T0 + HOUR);
	fake_reset(t, T0 + 10 * MSEC);
	fake_stop(t);
	fake_advance(t->fake, T0 + 2 * HOUR);
	KUNIT_EXPECT_EQ(test, t->fake->ticks, 1);
	KUNIT_EXPECT_EQ(test, fake_base(t->fake, 0)->wake, KT4_NEVER);
}

static void ticker_counts_missed_ticks(struct kunit *test)
{
	static const s64 read_at[] = { 35, 30 };
	struct fake_timer *t = fake_timers(test, 1, KT4_LATCHED);
	int i;

	for (i = 0; i < 2; i++) {
		s64 start = t->fake->now;

		t->last.runs = 0;
		fake_reset_on(t, 0, start + 10, 10);
		fake_advance(t->fake, start + read_at[i]);
		KUNIT_EXPECT_EQ(test, t->last.runs, 1);
		KUNIT_EXPECT_EQ(test, fake_base(t->fake, 0)->heap.len, 0);

		KUNIT_ASSERT_TRUE(test, fake_claim(t));
		KUNIT_EXPECT_EQ(test, t->last.expiry.deadline, start + 10);
		KUNIT_EXPECT_EQ(test, t->last.expiry.missed, 2);
		KUNIT_EXPECT_FALSE(test, fake_claim(t));
		fake_advance(t->fake, start + 100);
		KUNIT_EXPECT_EQ(test, t->last.at, start + 40);
	}
}

static void callback_ticker_keeps_its_phase(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 1, 0);

	fake_reset_on(t, 0, T0 + MSEC, MSEC);
	t->fake->now = T0 + 50 * MSEC + 7;
	fake_advance(t->fake, t->fake->now);
	KUNIT_EXPECT_EQ(test, t->last.runs, 1);
	KUNIT_EXPECT_EQ(test, t->last.expiry.missed, 49);
	fake_advance(t->fake, T0 + 60 * MSEC);
	KUNIT_EXPECT_EQ(test, t->last.runs, 11);
	KUNIT_EXPECT_EQ(test, t->last.at, T0 + 60 * MSEC);
	KUNIT_EXPECT_TRUE(test, fake_stop(t));
}

static void extend_moves_only_a_pending_timer(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 1, 0);

	KUNIT_EXPECT_FALSE(test, fake_arm(t, 0, T0 + 10, 0, KT4_IF_PENDING));
	fake_reset_on(t, 0, T0 + 10, 100);
	KUNIT_EXPECT_TRUE(test, fake_arm(t, 0, T0 + 20, 0, KT4_IF_PENDING));
	fake_advance(t->fake, T0 + 150);
	KUNIT_EXPECT_EQ(test, t->last.at, T0 + 120);

	fake_stop(t);
	KUNIT_EXPECT_FALSE(test, fake_arm(t, 0, T0 + 500, 0, KT4_IF_PENDING));
	fake_advance(t->fake, T0 + SEC);
	KUNIT_EXPECT_EQ(test, t->last.runs, 2);
}

static void rearm_in_the_past(struct fake_timer *timer)
{
	fake_reset_on(timer, 1, 0, 0);
}

static void endless_callback_starves_nobody(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 2, 0);
	struct fake *fake = test->priv;

	fake->cost = USEC;
	t[0].hook = rearm_in_the_past;
	fake_reset(&t[0], 0);
	fake_reset(&t[1], T0 + MSEC);
	fake_advance(fake, T0 + 2 * MSEC);
	KUNIT_EXPECT_LE(test, fake->longest_run, KT4_BUDGET_NS);
	KUNIT_EXPECT_GT(test, fake->budget_hits, 10);
	KUNIT_EXPECT_EQ(test, t[1].last.runs, 1);
	KUNIT_EXPECT_LE(test, t[1].last.expiry.delay, 20 * USEC);

	/* Armed from elsewhere while it runs, it stays: it could overlap itself there. */
	KUNIT_EXPECT_PTR_EQ(test, t[0].timer.base, fake_base(fake, 0));

	/* A run ends even if the clock does not move. */
	fake->cost = 0;
	fake_advance(fake, fake->now + 15 * USEC + 2);

	KUNIT_EXPECT_TRUE(test, fake_stop(&t[0]));
	t[0].last.runs = 0;
	fake_advance(fake, T0 + SEC);
	KUNIT_EXPECT_EQ(test, t[0].last.runs, 0);
}

struct eleven {
	struct fake_timer *timers;
	unsigned int stopped;
};

static void stop_the_others(struct fake_timer *timer)
{
	struct eleven *eleven = timer->data;
	int i;

	for (i = 0; i < 11; i++)
		eleven->stopped += fake_stop(&eleven->timers[i]);
}

static void first_callback_stops_the_others(struct kunit *test)
{
	struct eleven eleven = { fake_timers(test, 11, 0) };
	struct fake *fake = test->priv;
	int i;

	for (i = 0; i < 11; i++) {
		eleven.timers[i].hook = stop_the_others;
		eleven.timers[i].data = &eleven;
		fake_reset(&eleven.timers[i], T0 + 10);
	}
	fake_advance(fake, T0 + SEC);
	KUNIT_EXPECT_EQ(test, fake->deliveries, 1);
	KUNIT_EXPECT_EQ(test, eleven.stopped, 10);
	KUNIT_EXPECT_EQ(test, fake_base(fake, 0)->heap.len, 0);
	KUNIT_EXPECT_EQ(test, fake_zombies(fake), 0);
}

static void run_again(struct fake_timer *timer)
{
	struct kt4_base *base = timer->timer.base;

	spin_lock(&base->lock);
	*(unsigned int *)timer->data += kt4_run(base, timer->fake->now, KT4_BY_HELPER);
	spin_unlock(&base->lock);
}

static void a_base_has_one_runner(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 2, 0);
	unsigned int fired_inside = 0;

	t[0].hook = run_again;
	t[0].data = &fired_inside;
	fake_reset(&t[0], T0 - 2);
	fake_reset(&t[1], T0 - 1);
	fake_advance(t->fake, T0);
	KUNIT_EXPECT_EQ(test, fired_inside, 0);
	KUNIT_EXPECT_EQ(test, t->fake->deliveries, 2);
}

static void reduce_never_moves_a_timer_later(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 1, 0);

	KUNIT_EXPECT_FALSE(test, fake_arm(t, 0, T0 + 100, 0, KT4_UNLESS_LATER));
	KUNIT_EXPECT_TRUE(test, fake_arm(t, 0, T0 + 200, 0, KT4_UNLESS_LATER));
	KUNIT_EXPECT_EQ(test, kt4_timer_deadline(&t->timer), T0 + 100);

	/* Between the key and the deadline, and then below the key. */
	fake_reset(t, T0 + 300);
	KUNIT_EXPECT_TRUE(test, fake_arm(t, 0, T0 + 400, 0, KT4_UNLESS_LATER));
	KUNIT_EXPECT_TRUE(test, fake_arm(t, 0, T0 + 200, 0, KT4_UNLESS_LATER));
	KUNIT_EXPECT_EQ(test, kt4_timer_deadline(&t->timer), T0 + 200);
	KUNIT_EXPECT_TRUE(test, fake_arm(t, 0, T0 + 50, 0, KT4_UNLESS_LATER));
	fake_advance(t->fake, T0 + SEC);
	KUNIT_EXPECT_EQ(test, t->last.at, T0 + 50);

	/* A stopped ticker's period does not come back. */
	fake_reset_on(t, 0, T0 + 2 * SEC, MSEC);
	fake_stop(t);
	KUNIT_EXPECT_FALSE(test, fake_arm(t, 0, T0 + 3 * SEC, 0, KT4_UNLESS_LATER));
	fake_advance(t->fake, T0 + 4 * SEC);
	KUNIT_EXPECT_EQ(test, t->last.runs, 2);
}

static void only_a_moved_one_shot_is_extended_without_its_lock(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 1, 0);

	fake_reset(t, T0 + 100);
	KUNIT_EXPECT_FALSE(test, kt4_timer_extend_lockless(&t->timer, T0 + 200));
	fake_reset(t, T0 + 200);
	KUNIT_EXPECT_FALSE(test, kt4_timer_extend_lockless(&t->timer, T0 + 199));
	KUNIT_EXPECT_TRUE(test, kt4_timer_extend_lockless(&t->timer, T0 + 300));
	fake_advance(t->fake, T0 + 299);
	KUNIT_EXPECT_FALSE(test, kt4_timer_extend_lockless(&t->timer, T0 + 400));
	fake_advance(t->fake, T0 + 300);
	KUNIT_EXPECT_EQ(test, t->last.expiry.deadline, T0 + 300);

	fake_reset_on(t, 0, T0 + 400, 10);
	fake_reset_on(t, 0, T0 + 500, 10);
	KUNIT_EXPECT_FALSE(test, kt4_timer_extend_lockless(&t->timer, T0 + 600));
	fake_reset(t, T0 + 600);
	fake_stop(t);
	KUNIT_EXPECT_FALSE(test, kt4_timer_extend_lockless(&t->timer, T0 + 700));
	FAKE_VERIFY(test);
}

static void a_pinned_timer_follows_its_armer_and_is_not_stolen(struct kunit *test)
{
	struct fake_timer *pinned = fake_timers(test, 1, KTIMER4_PINNED | KT4_FOLLOWS);
	struct fake_timer *t = fake_timers(test, 2, 0);
	struct kt4_base *base = fake_base(t->fake, 1);
	unsigned long flags;

	fake_reset_on(pinned, 0, T0 + 5, 0);
	KUNIT_EXPECT_TRUE(test, fake_reset_on(pinned, 1, T0 + 20, 0));
	KUNIT_EXPECT_TRUE(test, fake_arm(pinned, 2, T0 + 99, 0, KT4_UNLESS_LATER));
	KUNIT_EXPECT_PTR_EQ(test, pinned->timer.base, base);
	KUNIT_EXPECT_EQ(test, fake_base(t->fake, 0)->heap.len, 0);

	fake_reset_on(&t[0], 1, T0 + 10, 0);
	fake_reset_on(&t[1], 1, T0 + 30, 0);
	t->fake->now = T0 + 40;
	flags = kt4_run_lock(base);
	kt4_run(base, T0 + 40, KT4_BY_HELPER);
	kt4_run_unlock(base, flags);
	KUNIT_EXPECT_EQ(test, t->fake->deliveries, 1);
	KUNIT_EXPECT_TRUE(test, base->runner.backlog);
	fake_advance(t->fake, T0 + 40);
	KUNIT_EXPECT_EQ(test, pinned->last.order, 2);
}

static void delete_is_final(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 1, 0);
	struct kt4_base *base = fake_base(t->fake, 0);

	fake_reset(t, T0 + 10);
	KUNIT_EXPECT_EQ(test, kt4_timer_delete(&t->timer, fake_base(t->fake, 1)), 1);
	KUNIT_EXPECT_EQ(test, kt4_timer_delete(&t->timer, base), -EALREADY);
	KUNIT_EXPECT_FALSE(test, fake_reset(t, T0 + 20));
	KUNIT_EXPECT_FALSE(test, fake_reset(t, T0 + 5));
	KUNIT_EXPECT_FALSE(test, fake_stop(t));
	KUNIT_EXPECT_EQ(test, base->heap.len, 0);
}

static void a_parked_timer_fires_when_read(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 1, KT4_LATCHED);
	struct kt4_base *base = fake_base(t->fake, 0);

	kt4_timer_park(&t->timer, base, true);
	fake_reset(t, T0 + 10);
	KUNIT_EXPECT_EQ(test, base->heap.len, 0);
	kt4_timer_park(&t->timer, base, false);
	KUNIT_EXPECT_EQ(test, base->heap.len, 1);
	kt4_timer_park(&t->timer, base, true);
	KUNIT_EXPECT_EQ(test, base->heap.len, 0);

	fake_advance(t->fake, T0 + 9);
	KUNIT_EXPECT_FALSE(test, fake_claim(t));
	fake_advance(t->fake, T0 + HOUR);
	KUNIT_EXPECT_EQ(test, t->last.runs, 0);
	KUNIT_ASSERT_TRUE(test, fake_claim(t));
	KUNIT_EXPECT_EQ(test, t->last.expiry.deadline, T0 + 10);
}

static void slack_does_not_put_off_what_is_due(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 1, 0);

	/* The base has not run since long before. */
	t->fake->now = T0 + 10 * MSEC;
	kt4_timer_set_slack(&t->timer, fake_base(t->fake, 0), SEC);
	fake_reset(t, t->fake->now);
	fake_advance(t->fake, T0 + HOUR);
	KUNIT_EXPECT_EQ(test, t->last.at, T0 + 10 * MSEC);
}

static void expect_on_time(struct kunit *test, struct fake_timer *t, unsigned int count)
{
	FAKE_VERIFY(test);
	fake_advance(t->fake, T0 + 2 * HOUR);
	for (; count; count--, t++) {
		KUNIT_ASSERT_EQ(test, t->last.runs, 1);
		KUNIT_ASSERT_EQ(test, t->last.at, t->last.expiry.deadline);
	}
	FAKE_VERIFY(test);
}

static void timers_in_order_stay_out_of_the_heap(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 3000, 0);
	struct kt4_base *base = fake_base(t->fake, 0);
	int i;

	/* Neither a shorter timeout nor one distant timer spoils that. */
	for (i = 0; i < 3000; i++)
		fake_reset(&t[i], T0 + i * USEC + (i == 500 ? HOUR : i % 10 ? SEC : 1));
	KUNIT_EXPECT_EQ(test, kt4_base_len(base), 3000);
	KUNIT_EXPECT_LE(test, base->heap.len, 300 + 2 * KT4_LINE_FROM);

	/* They are moved and stopped like any others. */
	fake_reset(&t[2001], T0 + 2 * SEC);
	fake_reset(&t[2002], T0 + 2);
	fake_stop(&t[2003]);
	fake_reset(&t[2003], T0 + 3 * SEC);
	KUNIT_EXPECT_TRUE(test, kt4_timer_remove(&t[2004].timer, base));
	KUNIT_EXPECT_EQ(test, kt4_base_len(base), 2999);
	fake_reset(&t[2004], T0 + 4 * SEC);
	expect_on_time(test, t, 3000);
}

static void a_forced_adjust_reaches_the_line(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 4000, 0);
	int i;

	for (i = 0; i < 4000; i++)
		fake_reset(&t[i], T0 + HOUR + i * USEC);
	for (i = 0; i <= 1000; i++)
		fake_stop(&t[2999 + i]);
	fake_advance(t->fake, T0 + SEC);
	KUNIT_EXPECT_EQ(test, FAKE_STAT(t->fake, forced_adjusts), 1);
	KUNIT_EXPECT_EQ(test, fake_zombies(t->fake), 0);
	expect_on_time(test, t, 2999);
}

static unsigned int tree_depth(const struct ktimer4 *timer)
{
	unsigned int left, right;

	if (!timer)
		return 0;
	left = tree_depth(timer->child[0]);
	right = tree_depth(timer->child[1]);
	return 1 + max(left, right);
}

static void the_overflow_is_sorted_and_shallow(struct kunit *test)
{
	enum { COUNT = 4000 };
	struct ktimer4 *timers = kunit_kcalloc(test, COUNT, sizeof(*timers), GFP_KERNEL);
	struct ktimer4 *root = NULL, *timer;
	int i;

	KUNIT_ASSERT_NOT_NULL(test, timers);
	/* In order and with ties, which would make a list of a tree that is not balanced. */
	for (i = 0; i < COUNT; i++) {
		timers[i].key = i / 3;
		kt4_overflow_add(&root, &timers[i]);
	}
	KUNIT_EXPECT_LE(test, tree_depth(root), 60);
	for (i = 0; i < COUNT / 2; i++)
		kt4_overflow_remove(&root, &timers[i * 7919 % (COUNT / 2) * 2]);
	for (i = 1; (timer = kt4_overflow_next(root, NULL)); i += 2) {
		KUNIT_ASSERT_PTR_EQ(test, timer, &timers[i]);
		kt4_overflow_remove(&root, timer);
	}
	KUNIT_EXPECT_EQ(test, i, COUNT + 1);
}

static void take_30_us(struct fake_timer *timer)
{
	timer->fake->now += 30 * USEC;
}

static void slow_callbacks_are_not_batched(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 100, 0);
	int i;

	for (i = 0; i < 100; i++) {
		t[i].hook = take_30_us;
		fake_reset(&t[i], T0 + 1);
	}
	fake_advance(t->fake, T0 + SEC);
	KUNIT_EXPECT_EQ(test, t->fake->deliveries, 100);
	KUNIT_EXPECT_EQ(test, t->fake->longest_run, 60 * USEC);
}

static void each_expiry_counts_with_its_own_lateness(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 64, 0);
	int i;

	t->fake->now = T0 + SEC;
	for (i = 0; i < 64; i++)
		fake_reset(&t[i], t->fake->now - (i << KT4_LATENESS_SHIFT));
	fake_advance(t->fake, t->fake->now);
	KUNIT_EXPECT_EQ(test, FAKE_STAT(t->fake, fired), 64);
	KUNIT_EXPECT_EQ(test, FAKE_STAT(t->fake, lateness[0]), 1);
	for (i = 1; i <= 6; i++)
		KUNIT_EXPECT_EQ(test, FAKE_STAT(t->fake, lateness[i]), 1 << (i - 1));
}

static struct kunit_case timer_cases[] = {
	KUNIT_CASE(stop_and_reset_report_pending),
	KUNIT_CASE(past_deadlines_are_due_at_once),
	KUNIT_CASE(huge_times_saturate),
	KUNIT_CASE(slack_rounds_keys_up),
	KUNIT_CASE(a_late_tick_keeps_deadline_order),
	KUNIT_CASE(later_is_lazy_and_earlier_sifts),
	KUNIT_CASE(reset_revives_a_zombie_in_place),
	KUNIT_CASE(a_stopped_timer_costs_one_tick),
	KUNIT_CASE(ticker_counts_missed_ticks),
	KUNIT_CASE(callback_ticker_keeps_its_phase),
	KUNIT_CASE(extend_moves_only_a_pending_timer),
	KUNIT_CASE(endless_callback_starves_nobody),
	KUNIT_CASE(first_callback_stops_the_others),
	KUNIT_CASE(a_base_has_one_runner),
	KUNIT_CASE(reduce_never_moves_a_timer_later),
	KUNIT_CASE(only_a_moved_one_shot_is_extended_without_its_lock),
	KUNIT_CASE(a_pinned_timer_follows_its_armer_and_is_not_stolen),
	KUNIT_CASE(delete_is_final),
	KUNIT_CASE(a_parked_timer_fires_when_read),
	KUNIT_CASE(slack_does_not_put_off_what_is_due),
	KUNIT_CASE(timers_in_order_stay_out_of_the_heap),
	KUNIT_CASE(a_forced_adjust_reaches_the_line),
	KUNIT_CASE(the_overflow_is_sorted_and_shallow),
	KUNIT_CASE(slow_callbacks_are_not_batched),
	KUNIT_CASE(each_expiry_counts_with_its_own_lateness),
	{}
};

static struct kunit_suite timer_suite = {
	.name = "ktimer4_timer",
	.init = fake_init,
	.test_cases = timer_cases,
};

kunit_test_suite(timer_suite);
