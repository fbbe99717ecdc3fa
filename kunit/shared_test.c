// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's side of the two words that it shares with userspace. */

#include "fake.h"
#include "engine/look.h"

#define T0	FAKE_START

static void the_key_follows_the_heap(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 1, FAKE_SHARED);

	KUNIT_EXPECT_EQ(test, t->words.key, KT4_NEVER);
	fake_reset(t, T0 + 100);
	fake_reset(t, T0 + 200);
	KUNIT_EXPECT_EQ(test, t->words.key, T0 + 100);

	fake_advance(t->fake, T0 + 150);
	KUNIT_EXPECT_EQ(test, t->words.key, T0 + 200);
	KUNIT_EXPECT_EQ(test, t->runs, 0);

	fake_advance(t->fake, T0 + 250);
	KUNIT_EXPECT_EQ(test, t->at, T0 + 200);
	KUNIT_EXPECT_EQ(test, t->words.when, KTIMER4_FIRED | (T0 + 200));
	KUNIT_EXPECT_EQ(test, t->words.key, KT4_NEVER);
}

static void a_slot_that_left_the_heap_asks_for_a_sync(struct kunit *test)
{
	static const u64 unarmed[] = { KTIMER4_IDLE, KTIMER4_DEAD, KT4_NEVER, KTIMER4_FIRED | 5 };
	struct fake_timer *t = fake_timers(test, 1, FAKE_SHARED);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(unarmed); i++) {
		fake_reset(t, t->fake->now + 10);
		t->words.when = unarmed[i];
		fake_advance(t->fake, t->fake->now + 20);
		KUNIT_EXPECT_EQ(test, t->words.when, unarmed[i]);
		KUNIT_EXPECT_EQ(test, t->words.key, KT4_NEVER);
		KUNIT_EXPECT_EQ(test, t->node.state, KT4_SHARED);
	}
	KUNIT_EXPECT_EQ(test, t->runs, 0);
}

static void words_are_on_the_queues_clock(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 1, FAKE_SHARED);

	t->fake->latched.offset = 10 * SEC;
	t->fake->latched.slack = 1000;
	fake_reset(t, T0 + 10 * SEC + 1);
	KUNIT_EXPECT_EQ(test, t->words.key, T0 + 10 * SEC + 1);
	fake_advance(t->fake, T0 + SEC);
	KUNIT_EXPECT_EQ(test, t->at, T0 + 1000);
}

static void the_key_is_never_trusted(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 2, FAKE_SHARED);

	fake_reset(&t[0], T0 + 100);
	fake_reset(&t[1], T0 + 200);
	t[0].words.key = -1;
	t[1].words.key = KT4_NEVER;
	fake_advance(t->fake, T0 + SEC);
	KUNIT_EXPECT_EQ(test, t[0].at, T0 + 100);
	KUNIT_EXPECT_EQ(test, t[1].at, T0 + 200);
}

static void a_creeping_deadline_cannot_hold_the_head(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 1, FAKE_SHARED);
	struct fake_timer *other = fake_timers(test, 1, FAKE_DIRECT);
	struct kt4_base *base = fake_base(t->fake, 0);

	fake_reset(t, T0 + 10);
	fake_reset(other, T0 + MSEC);

	/* One look finds it moved, but due. By the next it has moved again. */
	t->words.when++;
	t->fake->now = T0 + MSEC;
	base->now = T0 + MSEC;
	spin_lock_irq(&base->lock);
	spin_lock(&t->node.lock);
	kt4_look(base, &t->node, T0 + 10);
	spin_unlock(&t->node.lock);
	spin_unlock_irq(&base->lock);
	t->words.when++;

	fake_advance(t->fake, T0 + MSEC);
	KUNIT_EXPECT_EQ(test, base->stats.rekeyed, 1);
	KUNIT_EXPECT_EQ(test, t->runs, 1);
	KUNIT_EXPECT_EQ(test, other->runs, 1);
}

static void one_sync_covers_several_bases(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 5, FAKE_SHARED);
	struct kt4_batch batch = { .count = 5 };
	int i;

	fake_reset_on(&t[1], 1, T0 + HOUR, 0);
	kt4_node_delete(&t[4].node, fake_base(t->fake, 0));
	for (i = 0; i < 5; i++) {
		t[i].words.when = i == 2 ? T0 : T0 + 10 + i;
		batch.nodes[i] = &t[i].node;
	}
	kt4_shared_sync_many(&batch, fake_base(t->fake, 0), T0);
	FAKE_VERIFY(test);
	KUNIT_EXPECT_EQ(test, t[2].runs, 1);
	KUNIT_EXPECT_EQ(test, fake_base(t->fake, 0)->heap.len, 2);
	KUNIT_EXPECT_EQ(test, fake_base(t->fake, 1)->wake, T0 + 11);
	KUNIT_EXPECT_FALSE(test, t[4].node.state & KT4_HEAPED);
}

static struct kunit_case shared_cases[] = {
	KUNIT_CASE(the_key_follows_the_heap),
	KUNIT_CASE(a_slot_that_left_the_heap_asks_for_a_sync),
	KUNIT_CASE(words_are_on_the_queues_clock),
	KUNIT_CASE(the_key_is_never_trusted),
	KUNIT_CASE(a_creeping_deadline_cannot_hold_the_head),
	KUNIT_CASE(one_sync_covers_several_bases),
	{}
};

static struct kunit_suite shared_suite = {
	.name = "ktimer4_shared",
	.init = fake_init,
	.test_cases = shared_cases,
};

kunit_test_suite(shared_suite);
