// SPDX-License-Identifier: GPL-2.0-only
/* What a client could bring about only by running for years, or by dying at one instant. */

#include <linux/sched/signal.h>

#include "fake.h"
#include "queue/plain.h"

static void queue_free(void *q)
{
	kt4_queue_destroy(q);
}

static struct kt4_queue *plain_queue(struct kunit *test, u32 max_timers)
{
	struct kt4_queue *q = kt4_queue_create(GLOBAL_ROOT_UID, 0);

	KUNIT_ASSERT_NOT_NULL(test, q);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, queue_free, q), 0);
	KUNIT_ASSERT_EQ(test, kt4_queue_setup(q, false, max_timers, 0), 0);
	return q;
}

static int call(struct kt4_queue *q, unsigned int command, u64 id)
{
	struct ktimer4_request request = { .id = id };

	return kt4_plain_request(q, command, &request);
}

static u64 create(struct kunit *test, struct kt4_queue *q)
{
	struct ktimer4_request request = {};

	KUNIT_ASSERT_EQ(test, kt4_plain_request(q, KTIMER4_IOC_CREATE, &request), 0);
	return request.id;
}

static void a_slot_out_of_generations_is_retired(struct kunit *test)
{
	struct kt4_queue *q = plain_queue(test, 4);
	u64 old, last, next;

	KUNIT_ASSERT_EQ(test, call(q, KTIMER4_IOC_DELETE, create(test, q)), 0);
	kt4_queue_slot(q, 0)->id = -8ULL;

	old = create(test, q);
	KUNIT_EXPECT_EQ(test, call(q, KTIMER4_IOC_DELETE, old), 0);
	last = create(test, q);
	KUNIT_EXPECT_EQ(test, last, -4ULL);
	KUNIT_EXPECT_EQ(test, call(q, KTIMER4_IOC_STOP, old), -ENOENT);
	KUNIT_EXPECT_EQ(test, call(q, KTIMER4_IOC_DELETE, last), 0);

	next = create(test, q);
	KUNIT_EXPECT_EQ(test, next % 4, 1);
	KUNIT_EXPECT_EQ(test, call(q, KTIMER4_IOC_STOP, last), -ENOENT);
	KUNIT_EXPECT_EQ(test, call(q, KTIMER4_IOC_STOP, 0), -ENOENT);
	KUNIT_EXPECT_EQ(test, call(q, KTIMER4_IOC_STOP, next), 0);
}

static void a_dying_poller_hides_no_event(struct kunit *test)
{
	struct kt4_queue *q = plain_queue(test, 0);
	int i, taken_back = 4 * KTIMER4_FETCH_MAX;

	/* Resetting to time 0 fires at once. Only the last of these events stays. */
	for (i = 0; i <= taken_back; i++) {
		u64 id = create(test, q);

		KUNIT_ASSERT_EQ(test, call(q, KTIMER4_IOC_RESET, id), 0);
		if (i < taken_back)
			KUNIT_ASSERT_EQ(test, call(q, KTIMER4_IOC_STOP, id), 1);
	}

	allow_signal(SIGKILL);
	send_sig(SIGKILL, current, 0);
	KUNIT_EXPECT_TRUE(test, fatal_signal_pending(current));
	KUNIT_EXPECT_TRUE(test, kt4_queue_readable(q));
	disallow_signal(SIGKILL);
	KUNIT_EXPECT_TRUE(test, kt4_queue_readable(q));
}

static void rearm_elsewhere(struct fake_timer *timer)
{
	fake_reset_on(timer, 1, timer->fake->now + 10, 0);
}

static void batch_numbers_may_wrap(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 1, FAKE_DIRECT);

	fake_base(t->fake, 0)->batch = U16_MAX - 3;
	t->hook = rearm_elsewhere;
	fake_reset(t, FAKE_START + 10);
	fake_advance(t->fake, FAKE_START + 50);
	KUNIT_EXPECT_EQ(test, t->runs, 5);
	KUNIT_EXPECT_PTR_EQ(test, t->node.base, fake_base(t->fake, 0));

	/* This would hang if the timer still seemed to be in delivery. */
	KUNIT_EXPECT_EQ(test, kt4_node_delete(&t->node, t->node.base), 1);
	kt4_node_flush(&t->node);
}

static struct kunit_case rare_cases[] = {
	KUNIT_CASE(a_slot_out_of_generations_is_retired),
	KUNIT_CASE(a_dying_poller_hides_no_event),
	KUNIT_CASE(batch_numbers_may_wrap),
	{}
};

static struct kunit_suite rare_suite = {
	.name = "ktimer4_rare",
	.init = fake_init,
	.test_cases = rare_cases,
};

kunit_test_suite(rare_suite);
