// SPDX-License-Identifier: GPL-2.0-only
/* How the tick and tasks share a CPU. On PREEMPT_RT a reader preempts the tick that wakes it. */
#include <sys/param.h>
#include <sys/timerfd.h>

#include "counted.h"
#include "dice.h"

DEVICE_FIXTURE(realtime);

TEST_F(realtime, busy_kilohertz_loop_is_on_time)
{
	kt4_id id = new_timer(&self->q, 0);
	int64_t next = kt4_deadline(MSEC);

	set_fifo(80);
	ASSERT_EQ(0, queue_reset_periodic(&self->q, id, next, MSEC));
	for (int i = 0; i < 100; i++, next += MSEC) {
		ASSERT_LT(lateness_of(_metadata, &self->q, id, next), allowed(ON_TIME))
			TH_LOG("in round %d", i);
		work_until(next + 950 * USEC);
	}
}

TEST_F(realtime, long_work_does_not_delay_the_next_timer)
{
	kt4_id id = new_timer(&self->q, 0);

	set_fifo(80);
	for (int i = 0; i < 3; i++) {
		int64_t deadline = kt4_deadline(MSEC);

		ASSERT_EQ(0, queue_reset(&self->q, id, deadline));
		ASSERT_LT(lateness_of(_metadata, &self->q, id, deadline), allowed(ON_TIME));
		work_until(deadline + 20 * MSEC);
	}
}

/* Kernel callbacks that come due together, and keep the tick busy for over 30 ms */
struct backlog {
	struct queue q;
	kt4_id last;
};

static void backlog_arm(struct __test_metadata *_metadata, struct backlog *backlog, int64_t due)
{
	ASSERT_EQ(0, queue_open(&backlog->q, &callback_ops, NULL));
	free(armed_timers(&backlog->q, 100000, due, 0));
	backlog->last = armed_timer(&backlog->q, 0, due + 1);
	ASSERT_LT(kt4_now(), due);
}

/* What was measured means nothing unless the backlog outlasted it. */
static void backlog_end(struct __test_metadata *_metadata, struct backlog *backlog)
{
	EXPECT_EQ(1, queue_stop(&backlog->q, backlog->last));
	queue_close(&backlog->q);
	/* The test module's index is freed through RCU, which would delay the next case. */
	sleep_for(200 * MSEC);
}

TEST_F(realtime, work_between_events_does_not_put_a_reader_behind_a_backlog)
{
	int64_t due = kt4_deadline(allowed(SEC));
	kt4_id first = armed_timer(&self->q, 0, due), second = armed_timer(&self->q, 0, due + 2);
	struct backlog backlog;

	backlog_arm(_metadata, &backlog, due + 3);
	/* This one keeps the two in separate batches. */
	armed_timer(&backlog.q, 0, due + 1);

	set_fifo(80);
	ASSERT_LT(lateness_of(_metadata, &self->q, first, due), allowed(ON_TIME));
	work_until(due + 500 * USEC);
	ASSERT_LT(lateness_of(_metadata, &self->q, second, due + 2), allowed(MSEC));
	backlog_end(_metadata, &backlog);
}

/* Timerfds that expire with the nap stand in for other interrupts, which use up a pause. */
TEST(woken_task_sits_through_one_tick_of_a_backlog)
{
	int64_t due = kt4_deadline(allowed(SEC)), worst = 0;
	struct dice dice = dice_from(1);
	struct backlog backlog;
	int others[50];

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		others[i] = timerfd_create(CLOCK_MONOTONIC, 0);
	backlog_arm(_metadata, &backlog, due);
	set_fifo(80);
	sleep_until(due);
	for (int nap = 0; nap < 30; nap++) {
		int64_t deadline = kt4_deadline(allowed(800 * USEC) + roll(&dice, 100 * USEC));
		struct itimerspec spec = { .it_value = to_timespec(deadline) };

		for (size_t i = 0; i < ARRAY_SIZE(others); i++)
			ASSERT_EQ(0, timerfd_settime(others[i], TFD_TIMER_ABSTIME, &spec, NULL));
		ASSERT_LT(kt4_now(), deadline);
		sleep_until(deadline);
		worst = MAX(worst, kt4_now() - deadline);
	}
	TH_LOG("%lld ns late at worst", (long long)worst);
	backlog_end(_metadata, &backlog);
	/* Two budgets */
	EXPECT_LT(worst, allowed(100 * USEC));
}

/* The tick outranks ordinary tasks on every kernel. */
TEST(a_backlog_leaves_ordinary_tasks_a_share)
{
	const int64_t due = kt4_deadline(allowed(SEC)), span = 25 * MSEC;
	int64_t last, now, ours = 0;
	struct backlog backlog;

	backlog_arm(_metadata, &backlog, due);
	sleep_until(due);
	for (last = kt4_now(); (now = kt4_now()) < due + span; last = now)
		ours += now - last < USEC ? now - last : 0;
	TH_LOG("%lld%% of the CPU was left", (long long)(100 * ours / span));
	backlog_end(_metadata, &backlog);
	EXPECT_GT(ours, span / 10);
}

/* The kernel API's sleep and channel timers are those of the chan backend. */
DEVICE_FIXTURE(priority);
QUEUE_VARIANT(priority, chan);
QUEUE_VARIANT(priority, process);

static int call_compute(struct call *call)
{
	const int64_t *start = call->arg;

	set_fifo(10);
	sleep_until(*start);
	work_until(*start + call->duration);
	return 0;
}

/* Each blocks until @deadline, for which the ticker @id is armed, and returns whether it did. */
typedef bool block_fn(struct queue *q, kt4_id id, int64_t deadline);

static bool block_in_sleep(struct queue *q, kt4_id id, int64_t deadline)
{
	(void)id;
	return queue_sleep(q, deadline - kt4_now()) == 0;
}

static bool block_in_next(struct queue *q, kt4_id id, int64_t deadline)
{
	struct kt4_event event;

	return queue_next(q, &event, KT4_NEVER) == 1 && event.id == id &&
	       event.deadline_ns == deadline;
}

static bool block_in_wait(struct queue *q, kt4_id id, int64_t deadline)
{
	struct kt4_event event;

	return queue_wait(q, id, &event, KT4_NEVER) == 1 && event.deadline_ns == deadline;
}

/* Run a 1 kHz loop at a high priority, while a lesser real-time task computes for 50 ms. */
static void loop_beside_a_lesser_task(struct __test_metadata *_metadata, struct queue *q,
				      block_fn *block)
{
	int64_t start = kt4_deadline(allowed(20 * MSEC)), next = start + MSEC;
	struct call lesser = { .fn = call_compute, .arg = &start, .duration = 50 * MSEC };
	kt4_id id = new_timer(q, 0);

	ASSERT_TRUE(call_blocks(&lesser));
	set_fifo(80);
	ASSERT_EQ(0, queue_reset_periodic(q, id, next, MSEC));
	for (; next < start + lesser.duration; next += MSEC) {
		ASSERT_TRUE(block(q, id, next));
		ASSERT_ON_TIME(kt4_now(), next);
	}
	call_finish(&lesser);
}

TEST_F(priority, sleep_does_not_wait_for_a_lesser_task)
{
	loop_beside_a_lesser_task(_metadata, &self->q, block_in_sleep);
}

TEST_F(priority, wait_does_not_wait_for_a_lesser_task)
{
	loop_beside_a_lesser_task(_metadata, &self->q, block_in_wait);
}

DEVICE_FIXTURE(reading);
QUEUE_VARIANT(reading, process);

TEST_F(reading, next_does_not_wait_for_a_lesser_task)
{
	loop_beside_a_lesser_task(_metadata, &self->q, block_in_next);
}

TEST(watchdog_signals_a_spinning_real_time_thread)
{
	const int64_t timeout = 10 * MSEC;
	struct kt4_watchdog *dog;
	int64_t deadline, lateness;

	count_signal(SIGUSR1, 0);
	ASSERT_EQ(0, kt4_watchdog_open(&dog, timeout, SIGUSR1, 0));
	set_fifo(90);
	deadline = kt4_deadline(timeout);
	ASSERT_EQ(0, kt4_watchdog_kick(dog));
	while (!signals_seen(SIGUSR1) && kt4_now() < deadline + 100 * MSEC)
		;
	lateness = kt4_now() - deadline;
	ASSERT_EQ(1, signals_seen(SIGUSR1));
	EXPECT_GE(lateness, 0);
	EXPECT_LT(lateness, allowed(MSEC));
	kt4_watchdog_close(dog);
}

TEST_HARNESS_MAIN
