// SPDX-License-Identifier: GPL-2.0-only
/* A queue keeps the time of its opener's namespace. */
#include "harness.h"

DEVICE_FIXTURE(timens);

/* Unlike the library's, a plain queue from before the move keeps the initial namespace's time. */
static void fire_inside(struct __test_metadata *_metadata, struct queue *outside, int seconds)
{
	const struct queue_ops *ops = outside->ops;
	int64_t offset = seconds * SEC, deadline;
	struct kt4_event event;
	struct queue inside;
	kt4_id id, witness;

	queue_close(outside);
	ASSERT_EQ(0, queue_open(outside, &plain_ops, NULL));
	if (!enter_time_namespace(seconds))
		SKIP(return, "the kernel has no time namespaces");
	pin_to_cpu(0);
	ASSERT_EQ(0, queue_open(&inside, ops, NULL));

	/* Not early, */
	deadline = kt4_deadline(50 * MSEC);
	id = armed_timer(&inside, 0, deadline);
	ASSERT_FIRES(&inside, id, deadline);

	/* and not after a later timer from outside. */
	witness = new_timer(outside, 0);
	for (int64_t lead = 10 * MSEC;; lead *= 2) {
		deadline = kt4_deadline(lead);
		ASSERT_LE(0, queue_reset(outside, witness, deadline - offset + MSEC));
		ASSERT_LE(0, queue_reset(&inside, id, deadline));
		/* Order is promised only among timers that were armed ahead of time. */
		if (kt4_now() < deadline)
			break;
	}
	ASSERT_EQ(POLLIN, poll_until(outside->fd, kt4_deadline(PATIENCE)) & POLLIN);
	ASSERT_EQ(1, queue_next(&inside, &event, 0));
	ASSERT_EQ(deadline, event.deadline_ns);
	ASSERT_EQ(1, queue_stop(outside, witness));

	/* The offset must not carry the ends of the range around. */
	ASSERT_EQ(0, queue_reset(&inside, id, INT64_MIN));
	ASSERT_FIRES(&inside, id, 1);
	for (int i = 0; i < NR_HUGE; i++)
		armed_timer(&inside, 0, huge_time(i));
	armed_timer(&inside, 0, INT64_MAX - SEC);
	ASSERT_QUIET(&inside, 25 * MSEC);
	queue_close(&inside);
}

TEST_F(timens, ten_seconds_behind)
{
	fire_inside(_metadata, &self->q, -10);
}

TEST_F(timens, ten_seconds_ahead)
{
	fire_inside(_metadata, &self->q, 10);
}

TEST_F(timens, a_time_limit_from_before_the_host_booted_has_passed)
{
	struct raw_queue raw;
	struct ktimer4_candidate candidate;
	struct ktimer4_fetch fetch = { (uintptr_t)&candidate, 1, 1, 0 };
	struct kt4_event event;
	struct queue inside;

	if (!enter_time_namespace(24 * 3600))
		SKIP(return, "the kernel has no time namespaces");
	ASSERT_EQ(0, queue_open(&inside, self->q.ops, NULL));
	EXPECT_EQ(0, queue_next(&inside, &event, 1));
	EXPECT_EQ(0, queue_wait(&inside, new_timer(&inside, 0), &event, 1));
	queue_close(&inside);

	/* The library may look at the clock and make no call. */
	raw_open(&raw, 1, 1);
	EXPECT_EQ(0, device_ioctl(raw.fd, KTIMER4_IOC_FETCH, &fetch));
	raw_close(&raw);
}

TEST_HARNESS_MAIN
