// SPDX-License-Identifier: GPL-2.0-only
/* A queue keeps the time of its opener's namespace, and the library's follow their process. */
#include <sys/epoll.h>

#include "harness.h"
#include "jumps.h"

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

FIXTURE(setns) {
	struct queue q;
	int epoll;
};

FIXTURE_VARIANT(setns) {
	const struct queue_ops *ops;
	uint64_t flags;
};

#define VARIANTS(suffix, with)							\
	FIXTURE_VARIANT_ADD(setns, mapped##suffix) { &mapped_ops, with };	\
	FIXTURE_VARIANT_ADD(setns, process##suffix) { &process_ops, with }

VARIANTS(_any, 0);
VARIANTS(_solo, KT4_ONE_THREAD);
VARIANTS(_boottime, KT4_BOOTTIME);

FIXTURE_SETUP(setns)
{
	struct epoll_event event = { .events = EPOLLIN };

	/* Start far ahead, so that there is room to go back. */
	if (!enter_time_namespace(10 * 3600))
		SKIP(return, "the kernel has no time namespaces");
	REOPEN(.flags = variant->flags);
	self->epoll = epoll_create1(EPOLL_CLOEXEC);
	ASSERT_EQ(0, epoll_ctl(self->epoll, EPOLL_CTL_ADD, self->q.fd, &event));
}

FIXTURE_TEARDOWN(setns)
{
	queue_close(&self->q);
}

#define NOW	clock_now(variant->flags & KT4_BOOTTIME ? CLOCK_BOOTTIME : CLOCK_MONOTONIC)

/* With epoll, the module sees no call until it has woken the program. */
#define ASSERT_COMES(deadline)							\
do {										\
	struct epoll_event __ready;						\
	struct kt4_event __event;						\
	int __rounds = 0;							\
										\
	do {									\
		ASSERT_LT(__rounds++, 5);					\
		ASSERT_EQ(1, epoll_wait(self->epoll, &__ready, 1, PATIENCE / MSEC)); \
	} while (!kt4_next(LIB, &__event, 0));					\
	ASSERT_EQ(deadline, __event.deadline_ns);				\
	ASSERT_GE(NOW, deadline);						\
} while (0)

/* The arming moves the timer later, so it makes no system call. */
TEST_F(setns, far_ahead_a_new_deadline_is_on_time)
{
	kt4_id id = armed_timer(&self->q, 0, kt4_deadline_in(LIB, HOUR));
	int64_t deadline;

	enter_time_namespace(20 * 3600);
	deadline = variant->flags ? kt4_deadline_in(LIB, 200 * MSEC) : kt4_deadline(200 * MSEC);
	ASSERT_EQ(1, kt4_reset(LIB, id, deadline));
	ASSERT_COMES(deadline);
}

TEST_F(setns, a_little_ahead_an_old_deadline_comes_sooner)
{
	int64_t jump = (variant->flags & KT4_BOOTTIME ? 2 : 1) * HOUR;
	int64_t deadline = kt4_deadline_in(LIB, jump + 200 * MSEC);

	armed_timer(&self->q, 0, deadline);
	enter_time_namespace(11 * 3600);
	kt4_clock(LIB);
	ASSERT_COMES(deadline);
}

/* A queue that kept the old clock would sleep for hours, or not at all. */
TEST_F(setns, a_sleep_lasts_on_the_new_clock)
{
	for (int hours = 20; hours >= 0; hours -= 20) {
		int64_t start;

		enter_time_namespace(hours * 3600);
		start = NOW;
		ASSERT_EQ(0, kt4_sleep(LIB, 20 * MSEC));
		ASSERT_GE(NOW, start + 20 * MSEC);
	}
}

TEST_F(setns, the_module_follows_in_a_poll)
{
	kt4_id id = armed_timer(&self->q, 0, NOW + HOUR);
	int64_t deadline;

	if (variant->ops != &mapped_ops)
		SKIP(return, "a poll does not reach a queue in the process");
	enter_time_namespace(20 * 3600);
	deadline = NOW + 200 * MSEC;
	ASSERT_EQ(1, kt4_reset(LIB, id, deadline));
	ASSERT_EQ(1, poll(&(struct pollfd){ self->q.fd, POLLIN, 0 }, 1, PATIENCE / MSEC));
	ASSERT_GE(NOW, deadline);
}

static void keep(void *to, const struct kt4_event *event)
{
	*(struct kt4_event *)to = *event;
}

TEST_F(setns, far_behind_nothing_is_early)
{
	int64_t fired = NOW, deadline;
	struct kt4_event event;
	kt4_id id;

	armed_timer(&self->q, 0, fired);
	id = armed_timer(&self->q, 0, fired + 1);
	armed_timer(&self->q, 0, fired + 2);
	armed_timer(&self->q, 0, fired + 100 * MSEC);
	ASSERT_EQ(1, kt4_next(LIB, &event, KT4_NEVER));

	enter_time_namespace(0);
	deadline = kt4_deadline_in(LIB, 200 * MSEC);
	ASSERT_EQ(0, kt4_wait(LIB, id, &event, 0));
	ASSERT_EQ(0, kt4_next(LIB, &event, 0));
	armed_timer(&self->q, 0, deadline);
	ASSERT_LE(kt4_due(LIB), deadline);
	ASSERT_COMES(deadline);
	ASSERT_EQ(0, kt4_dispatch_at(LIB, keep, &event, NOW));
	ASSERT_EQ(0, poll_until(self->q.fd, kt4_deadline(20 * MSEC)));
	ASSERT_EQ(3, timers_armed(&self->q));
}

/* The program does not read the clock through the library here. */
TEST_F(setns, an_alarm_from_the_old_clock_brings_no_event)
{
	struct pollfd polled = { .fd = self->q.fd, .events = POLLIN };
	struct kt4_event event;

	armed_timer(&self->q, 0, NOW + 100 * MSEC);
	enter_time_namespace(0);
	usleep(200000);
	ASSERT_EQ(0, kt4_next(LIB, &event, 0));
	ASSERT_EQ(0, poll(&polled, 1, 20));
}

TEST_HARNESS_MAIN
