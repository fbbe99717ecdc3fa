// SPDX-License-Identifier: GPL-2.0-only
/* What a client could bring about only by running for years, or by stopping at one instant. */

#include <linux/sched/signal.h>

#include "fake.h"
#include "queue/plain.h"
#include "queue/wait.h"

static int call(struct kt4_queue *q, kt4_plain_fn *fn, u64 id)
{
	struct ktimer4_request request = { .id = id };

	return kt4_plain_call(q, fn, &request);
}

static u64 create(struct kunit *test, struct kt4_queue *q)
{
	struct ktimer4_request request = {};

	KUNIT_ASSERT_EQ(test, kt4_plain_call(q, kt4_plain_create, &request), 0);
	return request.id;
}

static void a_slot_out_of_generations_is_retired(struct kunit *test)
{
	struct fake_queue *fq = fake_queue(test, 4, 0, 0);
	struct kt4_queue *q = fq->q;
	u64 old, last, next;

	KUNIT_ASSERT_EQ(test, call(q, kt4_plain_delete, fq->ids[1]), 0);
	KUNIT_ASSERT_EQ(test, call(q, kt4_plain_delete, fq->ids[0]), 0);
	kt4_plain_slot(q, 0)->id = -8ULL;

	old = create(test, q);
	KUNIT_EXPECT_EQ(test, call(q, kt4_plain_delete, old), 0);
	last = create(test, q);
	KUNIT_EXPECT_EQ(test, last, -4ULL);
	KUNIT_EXPECT_EQ(test, call(q, kt4_plain_stop, old), -ENOENT);
	KUNIT_EXPECT_EQ(test, call(q, kt4_plain_delete, last), 0);

	next = create(test, q);
	KUNIT_EXPECT_EQ(test, next % 4, 1);
	KUNIT_EXPECT_EQ(test, call(q, kt4_plain_stop, last), -ENOENT);
	KUNIT_EXPECT_EQ(test, call(q, kt4_plain_stop, 0), -ENOENT);
	KUNIT_EXPECT_EQ(test, call(q, kt4_plain_stop, next), 0);
}

static void a_dying_poller_hides_no_event(struct kunit *test)
{
	enum { STALE = 2000 };
	struct fake_queue *fq = fake_queue(test, STALE + 1, KTIMER4_MAPPED, 0);
	int i;

	for (i = 0; i <= STALE; i++)
		fake_queue_reset(fq, i, FAKE_START + 10 + i);
	for (i = 0; i < STALE; i++)
		fake_queue_stop(fq, i);
	fq->fake->now += SEC;

	allow_signal(SIGKILL);
	send_sig(SIGKILL, current, 0);
	KUNIT_EXPECT_TRUE(test, fatal_signal_pending(current));
	KUNIT_EXPECT_TRUE(test, kt4_queue_poll(fq->q) & EPOLLIN);
	disallow_signal(SIGKILL);

	/* It gave up, and woke the others to go on. */
	KUNIT_EXPECT_EQ(test, fq->q->fired, 0);
	KUNIT_EXPECT_TRUE(test, fq->woken);
	KUNIT_EXPECT_EQ(test, fake_queue_next(fq), STALE);
}

static void a_preempted_visitor_hides_no_event(struct kunit *test)
{
	struct fake_queue *fq = fake_queue(test, 2, 0, 0);
	struct kt4_queue *q = fq->q;
	s64 deadline = FAKE_START + MSEC;

	fake_queue_reset(fq, 0, deadline);
	fake_queue_reset(fq, 1, deadline + HOUR);

	/* A visit fires the timer just ahead of the tick, and yields. */
	spin_lock_irq(&q->base.lock);
	q->base.now = deadline;
	kt4_plain_promote(q);
	spin_unlock_irq(&q->base.lock);
	KUNIT_ASSERT_EQ(test, q->ready.count, 1);
	KUNIT_ASSERT_EQ(test, fq->wake_ups, 0);

	fake_advance(fq->fake, deadline);
	KUNIT_EXPECT_EQ(test, fq->wake_ups, 1);
}

static struct kunit_case rare_cases[] = {
	KUNIT_CASE(a_slot_out_of_generations_is_retired),
	KUNIT_CASE(a_dying_poller_hides_no_event),
	KUNIT_CASE(a_preempted_visitor_hides_no_event),
	{}
};

static struct kunit_suite rare_suite = {
	.name = "ktimer4_rare",
	.init = fake_init,
	.test_cases = rare_cases,
};

kunit_test_suite(rare_suite);
