// SPDX-License-Identifier: GPL-2.0-only
/* How the tick and a queue's owner share the work, on each kind of queue. */

#include "fake.h"
#include "queue/wait.h"

#define T0	FAKE_START
#define COUNT	1000

static const struct kind {
	const char *name;
	u32 flags;
} kinds[] = {
	{ "plain", 0 },
	{ "mapped", KTIMER4_MAPPED },
	{ "tree", FAKE_TREE },
	{ "one thread", FAKE_SOLO },
};

KUNIT_ARRAY_PARAM_DESC(kind, kinds, name);

/* Timer i is due at T0 + SEC + i. They are armed out of order, from all CPUs. */
static struct fake_queue *armed(struct kunit *test, u32 count)
{
	const struct kind *kind = test->param_value;
	struct fake_queue *fq = fake_queue(test, count, kind->flags, 0);
	u32 i;

	for (i = 0; i < count; i++) {
		u32 number = i * 7919UL % count;

		fq->fake->cpu = i % FAKE_BASES;
		fake_queue_reset(fq, number, T0 + SEC + number);
	}
	fq->fake->cpu = 0;
	return fq;
}

/* The tick fires the first timer, but leaves all of a one-thread queue to its thread. */
static unsigned long fired_by_tick(const struct fake_queue *fq)
{
	return fq->q->flags & KTIMER4_ONE_THREAD ? 0 : 1;
}

static void a_burst_costs_the_tick_one_timer(struct kunit *test)
{
	struct fake_queue *fq = armed(test, COUNT);
	int i;

	fq->watched = false;
	fq->fake->now = T0 + 2 * SEC;
	fake_advance(fq->fake, T0 + HOUR);
	KUNIT_EXPECT_EQ(test, fq->q->fired, fired_by_tick(fq));
	KUNIT_EXPECT_EQ(test, fq->wake_ups, 1);

	for (i = 0; i < COUNT; i++)
		KUNIT_ASSERT_EQ(test, fake_queue_next(fq), i);
	KUNIT_EXPECT_EQ(test, fake_queue_next(fq), -1);
}

/* Another watcher may be waiting while this one is busy with its event. */
static void a_reader_that_leaves_events_behind_says_so(struct kunit *test)
{
	struct fake_queue *fq = armed(test, 10);
	int i;

	fq->watched = false;
	fake_advance(fq->fake, T0 + HOUR);
	for (i = 0; i < 10; i++) {
		KUNIT_ASSERT_TRUE(test, fq->woken);
		fq->woken = false;
		KUNIT_ASSERT_EQ(test, fake_queue_next(fq), i);
		fake_advance(fq->fake, fq->fake->now + USEC);
	}
}

static void stale_keys_cost_an_absent_owner_few_ticks(struct kunit *test)
{
	struct fake_queue *fq = armed(test, 200);
	int i;

	fq->watched = false;
	for (i = 0; i < 199; i++)
		KUNIT_ASSERT_TRUE(test, i % 2 ? fake_queue_stop(fq, i) :
						fake_queue_reset(fq, i, HOUR));
	fake_advance(fq->fake, T0 + SEC + 198);
	KUNIT_EXPECT_LE(test, fq->fake->ticks, FAKE_BASES + 1);
	KUNIT_EXPECT_FALSE(test, kt4_queue_poll(fq->q));

	fq->woken = false;
	fake_advance(fq->fake, T0 + SEC + 199);
	KUNIT_EXPECT_TRUE(test, fq->woken);
	KUNIT_EXPECT_EQ(test, fake_queue_next(fq), 199);
}

static void a_call_sees_what_is_due_before_the_tick_does(struct kunit *test)
{
	struct fake_queue *fq = armed(test, COUNT);
	int i;

	for (i = 0; i < COUNT - 1; i++)
		fake_queue_reset(fq, i, HOUR);
	fq->fake->now = T0 + SEC + COUNT - 2;
	KUNIT_EXPECT_FALSE(test, kt4_queue_poll(fq->q));
	fq->fake->now++;
	KUNIT_EXPECT_TRUE(test, kt4_queue_poll(fq->q) == (EPOLLIN | EPOLLRDNORM));
	KUNIT_EXPECT_EQ(test, fq->fake->ticks, 0);

	/* The other watchers hear of it from that visit. */
	KUNIT_EXPECT_EQ(test, fq->wake_ups, 1);
}

static void the_entry_and_the_counts_follow_the_reader(struct kunit *test)
{
	struct fake_queue *fq = armed(test, 100);
	unsigned int cpu, other;

	for (cpu = 0; cpu < FAKE_BASES; cpu++) {
		fq->fake->cpu = cpu;
		KUNIT_EXPECT_FALSE(test, kt4_queue_poll(fq->q));
		for (other = 0; other < FAKE_BASES; other++) {
			const struct kt4_base *base = fake_base(fq->fake, other);

			KUNIT_EXPECT_EQ(test, base->heap.len, (u32)(other == cpu));
			KUNIT_EXPECT_EQ(test, atomic_long_read(&base->runner.queued),
					other == cpu && !fq->q->flags ? 100 : 0);
		}
	}
}

static void a_kernel_thread_runs_no_heap(struct kunit *test)
{
	struct fake_queue *fq = armed(test, 100);

	fq->watched = false;
	KUNIT_EXPECT_FALSE(test, kt4_queue_peek(fq->q));
	fake_advance(fq->fake, T0 + HOUR);
	if (kt4_queue_mapped(fq->q))
		fake_queue_stop(fq, 0);
	KUNIT_EXPECT_TRUE(test, kt4_queue_peek(fq->q) == (EPOLLIN | EPOLLRDNORM));
	KUNIT_EXPECT_EQ(test, fq->q->fired, fired_by_tick(fq));
}

static void ever_earlier_deadlines_seldom_move_the_entry(struct kunit *test)
{
	struct fake_queue *fq = armed(test, 1);
	s64 deadline = T0 + HOUR, wake = 0;
	int i, moves = 0;

	fake_queue_stop(fq, 0);
	fake_advance(fq->fake, T0 + 2 * SEC);
	for (i = 0; i < COUNT; i++) {
		fake_queue_reset(fq, 0, deadline -= MSEC);
		moves += fq->q->base.wake != wake;
		wake = fq->q->base.wake;
	}
	KUNIT_EXPECT_LT(test, moves, 20);

	fq->watched = false;
	KUNIT_EXPECT_FALSE(test, kt4_queue_poll(fq->q));
	fake_advance(fq->fake, deadline - 1);
	KUNIT_EXPECT_FALSE(test, kt4_queue_poll(fq->q));
	fq->woken = false;
	fake_advance(fq->fake, deadline);
	KUNIT_EXPECT_TRUE(test, fq->woken);
	KUNIT_EXPECT_EQ(test, fake_queue_next(fq), 0);
}

static struct kunit_case queue_cases[] = {
	KUNIT_CASE_PARAM(a_burst_costs_the_tick_one_timer, kind_gen_params),
	KUNIT_CASE_PARAM(a_reader_that_leaves_events_behind_says_so, kind_gen_params),
	KUNIT_CASE_PARAM(stale_keys_cost_an_absent_owner_few_ticks, kind_gen_params),
	KUNIT_CASE_PARAM(a_call_sees_what_is_due_before_the_tick_does, kind_gen_params),
	KUNIT_CASE_PARAM(the_entry_and_the_counts_follow_the_reader, kind_gen_params),
	KUNIT_CASE_PARAM(a_kernel_thread_runs_no_heap, kind_gen_params),
	KUNIT_CASE_PARAM(ever_earlier_deadlines_seldom_move_the_entry, kind_gen_params),
	{}
};

static struct kunit_suite queue_suite = {
	.name = "ktimer4_queue",
	.init = fake_init,
	.test_cases = queue_cases,
};

kunit_test_suite(queue_suite);
