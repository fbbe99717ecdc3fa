// SPDX-License-Identifier: GPL-2.0-only
/* Arming by marks, and taking them. */

#include "fake.h"
#include "queue/life.h"
#include "queue/mapped.h"
#include "queue/wait.h"

#define T0	FAKE_START
#define SLOTS	10000

/* A queue whose first @count timers are armed in order, from @first on. */
static struct fake_queue *marked(struct kunit *test, u32 count, s64 first)
{
	struct fake_queue *fq = fake_queue(test, SLOTS, KTIMER4_MAPPED | KTIMER4_MARKS, 0);
	u32 i;

	for (i = 0; i < count; i++)
		fake_queue_reset(fq, i, first + i);
	return fq;
}

static void a_light_user_is_offered_no_marks(struct kunit *test)
{
	struct fake_queue *fq = marked(test, 8, T0 + HOUR);
	u32 i;

	for (i = 8; i < 100; i++) {
		fake_advance(fq->fake, fq->fake->now + SEC);
		fake_queue_reset(fq, i, fq->fake->now + SEC / 2);
	}
	KUNIT_EXPECT_EQ(test, fq->syncs, 100);
	KUNIT_EXPECT_EQ(test, fq->fake->ticks, fq->fake->deliveries);
}

static void near_deadlines_are_never_marked(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, marked(test, 100, T0 + 100 * USEC)->syncs, 100);
}

static void timers_cancelled_young_never_enter_the_heap(struct kunit *test)
{
	struct fake_queue *fq = marked(test, SLOTS, T0 + 8 * SEC);
	u32 i;

	KUNIT_EXPECT_LT(test, fq->syncs, 20);
	KUNIT_EXPECT_EQ(test, fq->q->base.heap.len, fq->syncs);
	KUNIT_EXPECT_EQ(test, fake_marks(fq, 0)->key, T0 + 4 * SEC + fq->syncs / 2);
	for (i = 100; i < SLOTS; i++)
		fake_queue_stop(fq, i);

	fake_advance(fq->fake, T0 + SEC + MSEC);
	KUNIT_EXPECT_EQ(test, fq->q->base.heap.len, 100);
	KUNIT_EXPECT_EQ(test, fake_marks(fq, 0)->key, KT4_NEVER);

	/* That take saved many calls, so one more is enough to get marks again. */
	fq->syncs = 0;
	for (i = 100; i < 200; i++)
		fake_queue_reset(fq, i, T0 + 9 * SEC);
	KUNIT_EXPECT_EQ(test, fq->syncs, 1);
}

static void marks_are_taken_in_slices(struct kunit *test)
{
	struct fake_queue *fq = marked(test, SLOTS, T0 + 8 * SEC);

	fq->fake->cost = 4 * USEC;
	fake_advance(fq->fake, T0 + 2 * SEC);
	KUNIT_EXPECT_EQ(test, fq->q->base.heap.len, SLOTS);
	KUNIT_EXPECT_GT(test, fq->wake_ups, 5);
	KUNIT_EXPECT_LE(test, fq->longest_visit, 100 * USEC);
}

/* The timers that are only marked come first, and the owner has missed the take. */
static void an_absent_owner_still_gets_deadline_order(struct kunit *test)
{
	struct fake_queue *fq = marked(test, 100, T0 + 8 * SEC);
	int i;

	fq->watched = false;
	for (i = SLOTS - 1; i >= 100; i--)
		fake_queue_reset(fq, i, T0 + 7 * SEC - i);
	fake_advance(fq->fake, T0 + HOUR);
	KUNIT_EXPECT_EQ(test, fq->fake->ticks, 1);

	for (i = SLOTS - 1; i >= 100; i--)
		KUNIT_ASSERT_EQ(test, fake_queue_next(fq), i);
	for (i = 0; i < 100; i++)
		KUNIT_ASSERT_EQ(test, fake_queue_next(fq), i);
	KUNIT_EXPECT_EQ(test, fake_queue_next(fq), -1);
}

static void a_take_under_way_holds_later_timers_back(struct kunit *test)
{
	struct fake_queue *fq = marked(test, SLOTS - 1, T0 + 8 * SEC);

	fake_queue_reset(fq, SLOTS - 1, T0 + 5 * SEC);
	fq->watched = false;
	fq->fake->cost = 4 * USEC;
	fake_advance(fq->fake, T0 + 2 * SEC);
	KUNIT_EXPECT_FALSE(test, kt4_queue_poll(fq->q));
	KUNIT_ASSERT_TRUE(test, kt4_marks_taking(&fq->q->marks));

	fake_advance(fq->fake, T0 + HOUR);
	KUNIT_EXPECT_EQ(test, fake_queue_next(fq), SLOTS - 1);
}

static void a_new_clock_does_not_end_a_take(struct kunit *test)
{
	struct fake_queue *fq = marked(test, SLOTS, T0 + 8 * SEC);

	fq->watched = false;
	fq->fake->cost = 4 * USEC;
	fake_advance(fq->fake, T0 + 2 * SEC);
	KUNIT_EXPECT_FALSE(test, kt4_queue_poll(fq->q));
	fake_advance(fq->fake, fq->fake->now + MSEC);
	KUNIT_ASSERT_TRUE(test, kt4_marks_taking(&fq->q->marks));

	fq->woken = false;
	fq->watched = true;
	kt4_queue_set_offset(fq->q, SEC);
	fake_advance(fq->fake, T0 + HOUR);
	KUNIT_EXPECT_EQ(test, fq->fake->deliveries, SLOTS);
}

/* Its reader may have died before it could claim the event. */
static void an_unclaimed_event_holds_no_take_up(struct kunit *test)
{
	struct fake_queue *fq = marked(test, 100, T0 + 8 * SEC);
	struct ktimer4_candidate candidates[8];
	int i, count = 0;

	fq->watched = false;
	fake_queue_reset(fq, 100, T0 + 100 * USEC);
	fake_advance(fq->fake, T0 + HOUR);
	KUNIT_ASSERT_EQ(test, fq->q->ready.count, 1);

	for (i = 0; i < 10; i++)
		count = kt4_mapped_fetch(fq->q, candidates, ARRAY_SIZE(candidates), 0);
	KUNIT_EXPECT_EQ(test, count, ARRAY_SIZE(candidates));
}

static void garbage_in_the_marks_loses_no_timer_in_the_heap(struct kunit *test)
{
	struct fake_queue *fq = marked(test, 100, T0 + 8 * SEC);

	memset(fake_marks(fq, 0), 0xff, PAGE_SIZE);
	fake_advance(fq->fake, T0 + 2 * SEC);
	KUNIT_EXPECT_FALSE(test, kt4_marks_taking(&fq->q->marks));
	fake_advance(fq->fake, T0 + HOUR);
	KUNIT_EXPECT_EQ(test, fq->fake->deliveries, 100);
	FAKE_VERIFY(test);
}

static struct kunit_case marks_cases[] = {
	KUNIT_CASE(a_light_user_is_offered_no_marks),
	KUNIT_CASE(near_deadlines_are_never_marked),
	KUNIT_CASE(timers_cancelled_young_never_enter_the_heap),
	KUNIT_CASE(marks_are_taken_in_slices),
	KUNIT_CASE(an_absent_owner_still_gets_deadline_order),
	KUNIT_CASE(a_take_under_way_holds_later_timers_back),
	KUNIT_CASE(a_new_clock_does_not_end_a_take),
	KUNIT_CASE(an_unclaimed_event_holds_no_take_up),
	KUNIT_CASE(garbage_in_the_marks_loses_no_timer_in_the_heap),
	{}
};

static struct kunit_suite marks_suite = {
	.name = "ktimer4_marks",
	.init = fake_init,
	.test_cases = marks_cases,
};

kunit_test_suite(marks_suite);
