// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's side of the words that it shares with userspace. */

#include "fake.h"
#include "queue/life.h"
#include "queue/mapped.h"
#include "queue/wait.h"

#define T0	FAKE_START

static struct fake_queue *mapped(struct kunit *test, unsigned int count)
{
	return fake_queue(test, count, KTIMER4_MAPPED, 0);
}

static void the_key_follows_the_deadline(struct kunit *test)
{
	struct fake_queue *fq = mapped(test, 1);
	struct ktimer4_slot *words = fake_words(fq, 0);

	fq->watched = false;
	KUNIT_EXPECT_EQ(test, words->key, KT4_NEVER);
	fake_queue_reset(fq, 0, T0 + 100);
	fake_queue_reset(fq, 0, T0 + 200);
	KUNIT_EXPECT_EQ(test, words->key, T0 + 100);

	fake_advance(fq->fake, T0 + 199);
	KUNIT_EXPECT_EQ(test, words->key, T0 + 200);
	KUNIT_EXPECT_EQ(test, fq->wake_ups, 0);

	fake_advance(fq->fake, T0 + 200);
	KUNIT_EXPECT_EQ(test, fq->wake_ups, 1);
	KUNIT_EXPECT_EQ(test, words->when, KTIMER4_FIRED | (T0 + 200));
	KUNIT_EXPECT_EQ(test, words->key, KT4_NEVER);
}

static void a_slot_that_lost_its_key_asks_for_a_sync(struct kunit *test)
{
	static const u64 unarmed[] = { KTIMER4_IDLE, KTIMER4_DEAD, KT4_NEVER };
	struct fake_queue *fq = mapped(test, 1);
	struct ktimer4_slot *words = fake_words(fq, 0);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(unarmed); i++) {
		fake_queue_reset(fq, 0, fq->fake->now + 10);
		words->when = unarmed[i];
		fake_advance(fq->fake, fq->fake->now + 20);
		KUNIT_EXPECT_EQ(test, words->when, unarmed[i]);
		KUNIT_EXPECT_EQ(test, words->key, KT4_NEVER);
		KUNIT_EXPECT_EQ(test, fq->q->base.wake, KT4_NEVER);
	}
	KUNIT_EXPECT_EQ(test, fq->wake_ups, 0);
}

static void words_are_on_the_queues_clock(struct kunit *test)
{
	struct fake_queue *fq = fake_queue(test, 2, KTIMER4_MAPPED, 1000);

	kt4_queue_set_offset(fq->q, 10 * SEC);
	fake_queue_reset(fq, 0, T0 + 10 * SEC + 1);
	fake_queue_reset(fq, 1, T0 + 11 * SEC);
	KUNIT_EXPECT_EQ(test, fake_words(fq, 0)->key, T0 + 10 * SEC + 1);
	fake_advance(fq->fake, T0 + MSEC);
	KUNIT_EXPECT_EQ(test, fq->last[0].at, T0 + 1 + 1000);

	kt4_queue_set_offset(fq->q, -SEC / 2);
	fake_queue_reset(fq, 0, KT4_NEVER - 1);
	fake_advance(fq->fake, T0 + HOUR);
	KUNIT_EXPECT_EQ(test, fq->last[1].at, T0 + 11 * SEC + SEC / 2 + 1000);
	KUNIT_EXPECT_EQ(test, fq->fake->deliveries, 2);
}

static void a_corrupt_key_fires_nothing_early(struct kunit *test)
{
	struct fake_queue *fq = mapped(test, 2);

	fake_queue_reset(fq, 0, T0 + 100);
	fake_queue_reset(fq, 1, T0 + 200);
	fake_words(fq, 0)->key = -1;
	fake_words(fq, 1)->key = T0;
	fake_advance(fq->fake, T0 + SEC);
	KUNIT_EXPECT_EQ(test, fq->last[0].at, T0 + 100);
	KUNIT_EXPECT_EQ(test, fq->last[1].at, T0 + 200);
}

static void a_creeping_deadline_cannot_hold_the_head(struct kunit *test)
{
	struct fake_queue *fq = mapped(test, 2);

	fake_queue_reset(fq, 0, T0 + 10);
	fake_queue_reset(fq, 1, T0 + MSEC);

	/* It has moved, but is due and still the first. */
	fake_words(fq, 0)->when++;
	fq->fake->now = T0 + MSEC;
	KUNIT_EXPECT_EQ(test, fake_queue_next(fq), 0);
	KUNIT_EXPECT_EQ(test, fake_queue_next(fq), 1);
}

static void one_sync_covers_several_slots(struct kunit *test)
{
	static const u32 numbers[] = { 0, 1, 2, 3, 5, 4 };
	struct fake_queue *fq = mapped(test, 5);
	int i;

	fake_queue_reset(fq, 1, T0 + HOUR);
	for (i = 0; i < 5; i++)
		fake_words(fq, i)->when = i == 2 ? T0 : T0 + 10 + i;
	KUNIT_EXPECT_EQ(test, kt4_mapped_sync(fq->q, numbers, ARRAY_SIZE(numbers)), -ENOENT);
	FAKE_VERIFY(test);
	KUNIT_EXPECT_EQ(test, fake_words(fq, 2)->when, KTIMER4_FIRED | T0);
	KUNIT_EXPECT_EQ(test, fake_words(fq, 3)->key, T0 + 13);
	KUNIT_EXPECT_EQ(test, fake_words(fq, 4)->key, KT4_NEVER);
	KUNIT_EXPECT_EQ(test, fake_queue_next(fq), 2);
	KUNIT_EXPECT_EQ(test, fake_base(fq->fake, 0)->wake, T0 + 10);
}

/* The slot's last timer has left a key in the tree. */
static void a_channel_is_seen_only_by_its_waiters(struct kunit *test)
{
	struct fake_queue *fq = fake_queue(test, 2, KTIMER4_MAPPED | KTIMER4_TAGS, 0);
	struct ktimer4_slot *words = fake_words(fq, 0);

	fake_queue_reset(fq, 0, T0 + 10);
	words->tag = KTIMER4_TAG_CHAN;
	words->when = T0 + 20;
	fake_advance(fq->fake, T0 + 19);
	KUNIT_EXPECT_EQ(test, kt4_mapped_wait(fq->q, 0, 0), -ETIME);
	fake_advance(fq->fake, T0 + SEC);
	KUNIT_EXPECT_EQ(test, kt4_mapped_wait(fq->q, 0, 0), 1);
	KUNIT_EXPECT_EQ(test, words->when, T0 + 20);
	KUNIT_EXPECT_FALSE(test, kt4_queue_poll(fq->q));
	KUNIT_EXPECT_EQ(test, fq->fake->ticks, 1);
	KUNIT_EXPECT_EQ(test, fq->wake_ups, 0);
}

static void slots_turned_into_channels_cost_one_tick(struct kunit *test)
{
	struct fake_queue *fq = fake_queue(test, 100, KTIMER4_MAPPED | KTIMER4_TAGS, 0);
	int i;

	fq->watched = false;
	for (i = 0; i < 100; i++) {
		fake_queue_reset(fq, i, T0 + SEC + i * MSEC);
		fake_words(fq, i)->tag = KTIMER4_TAG_CHAN;
	}
	fake_advance(fq->fake, T0 + HOUR);
	KUNIT_EXPECT_EQ(test, fq->fake->ticks, 1);
	KUNIT_EXPECT_EQ(test, fake_queue_next(fq), -1);
	KUNIT_EXPECT_EQ(test, fq->q->base.wake, KT4_NEVER);
}

/* A sweep is due, but a poll does little of it while the event is there to report. */
static void an_unclaimed_event_causes_no_storm(struct kunit *test)
{
	struct fake_queue *fq = mapped(test, 20000);
	int i;

	fq->watched = false;
	for (i = 0; i < 20000; i++)
		fake_queue_reset(fq, i, i ? T0 + 5 * MSEC : T0);
	for (i = 0; i < 400; i++) {
		KUNIT_ASSERT_TRUE(test, kt4_queue_poll(fq->q));
		fake_advance(fq->fake, fq->fake->now + 10 * USEC);
	}
	KUNIT_EXPECT_LE(test, fq->wake_ups, 5);
}

static struct kunit_case mapped_cases[] = {
	KUNIT_CASE(the_key_follows_the_deadline),
	KUNIT_CASE(a_slot_that_lost_its_key_asks_for_a_sync),
	KUNIT_CASE(words_are_on_the_queues_clock),
	KUNIT_CASE(a_corrupt_key_fires_nothing_early),
	KUNIT_CASE(a_creeping_deadline_cannot_hold_the_head),
	KUNIT_CASE(one_sync_covers_several_slots),
	KUNIT_CASE(a_channel_is_seen_only_by_its_waiters),
	KUNIT_CASE(slots_turned_into_channels_cost_one_tick),
	KUNIT_CASE(an_unclaimed_event_causes_no_storm),
	{}
};

static struct kunit_suite mapped_suite = {
	.name = "ktimer4_mapped",
	.init = fake_init,
	.test_cases = mapped_cases,
};

kunit_test_suite(mapped_suite);
