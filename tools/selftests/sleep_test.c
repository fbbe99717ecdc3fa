// SPDX-License-Identifier: GPL-2.0-only
/* What signals, job control and freezers do to blocked calls. */
#include "disturb.h"
#include "harness.h"

DEVICE_FIXTURE(sleeping);
QUEUE_VARIANT(sleeping, process);

static int call_sleep_ioctl(struct call *call)
{
	struct ktimer4_sleep sleep = { .deadline_ns = kt4_deadline(HOUR) };

	/* Without the module, the nearest thing is a wait with a time limit. */
	if (call->q->ops == &process_ops)
		return queue_next(call->q, &call->event, sleep.deadline_ns);
	return device_ioctl(call->q->fd, KTIMER4_IOC_SLEEP, &sleep);
}

static int (*const interruptible[])(struct call *) = { call_sleep_ioctl, call_next, call_wait };

TEST_F(sleeping, handler_interrupts)
{
	kt4_id id = armed_timer(&self->q, 0, kt4_deadline(HOUR));

	for (size_t i = 0; i < ARRAY_SIZE(interruptible); i++) {
		struct call call = { .fn = interruptible[i], .q = &self->q, .id = id };

		ASSERT_TRUE(call_blocks(&call));
		ASSERT_TRUE(disturb(&call, HANDLER));
		ASSERT_EQ(-EINTR, call_finish(&call));
	}
	ASSERT_EQ(1, queue_stop(&self->q, id));
}

TEST_F(sleeping, sa_restart_does_not_restart_the_ioctl)
{
	struct call call = { .fn = call_sleep_ioctl, .q = &self->q };

	count_signal(SIGUSR2, SA_RESTART);
	ASSERT_TRUE(call_blocks(&call));
	ASSERT_EQ(0, pthread_kill(call.thread, SIGUSR2));
	ASSERT_EQ(-EINTR, call_finish(&call));
}

static void calls_go_on(struct __test_metadata *_metadata, struct queue *q, enum disturbance how)
{
	struct call calls[ARRAY_SIZE(interruptible)];
	kt4_id id = new_timer(q, 0);

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		calls[i] = (struct call){ .fn = interruptible[i], .q = q, .id = id };
		ASSERT_TRUE(call_blocks(&calls[i]));
	}
	if (!disturb(&calls[0], how))
		SKIP(, "the kernel has no cgroup 1 freezer");
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		EXPECT_TRUE(call_is_blocked(&calls[i]));
	ASSERT_EQ(0, queue_shutdown(q));
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		EXPECT_EQ(-ESHUTDOWN, call_finish(&calls[i]));
}

TEST_F(sleeping, calls_go_on_after_sigstop)
{
	calls_go_on(_metadata, &self->q, STOP_AND_CONTINUE);
}

TEST_F(sleeping, calls_go_on_after_cgroup_freeze)
{
	calls_go_on(_metadata, &self->q, CGROUP_FREEZE);
}

TEST_F(sleeping, calls_go_on_after_the_freezer)
{
	calls_go_on(_metadata, &self->q, FREEZER);
}

TEST_F(sleeping, sleep_lasts_through_handlers)
{
	struct call sleeper = { .fn = call_sleep_for, .q = &self->q, .duration = 50 * MSEC };
	int64_t start = kt4_now();

	call_start(&sleeper);
	while (call_is_blocked(&sleeper))
		ASSERT_TRUE(disturb(&sleeper, HANDLER));
	ASSERT_EQ(0, call_finish(&sleeper));
	ASSERT_GE(sleeper.returned_at, start + sleeper.duration);
}

TEST_F(sleeping, huge_delays_do_not_wrap)
{
	struct call sleepers[NR_HUGE];
	int64_t deadline;
	kt4_id near;

	for (int i = 0; i < NR_HUGE; i++) {
		sleepers[i] = (struct call){
			.fn = call_sleep_for, .q = &self->q, .duration = huge_time(i)
		};
		ASSERT_TRUE(call_blocks(&sleepers[i]));
		ASSERT_EQ(0, queue_after(&self->q, huge_time(i), i));
	}
	deadline = kt4_deadline(25 * MSEC);
	near = armed_timer(&self->q, 0, deadline);

	ASSERT_FIRES(&self->q, near, deadline);
	ASSERT_QUIET(&self->q, 0);
	ASSERT_EQ(NR_HUGE, timers_armed(&self->q));
	ASSERT_EQ(0, queue_shutdown(&self->q));
	for (int i = 0; i < NR_HUGE; i++)
		ASSERT_EQ(-ESHUTDOWN, call_finish(&sleepers[i]));
}

TEST_HARNESS_MAIN
