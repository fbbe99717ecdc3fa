// SPDX-License-Identifier: GPL-2.0-only
/* The exact times of one-shots, tickers and sleeps. */
#include <sys/prctl.h>

#include "counted.h"
#include "disturb.h"

TIMER_FIXTURE(timing);

#define ASSERT_FIRES_ON_TIME(q, id, deadline) \
	ASSERT_LT(lateness_of(_metadata, q, id, deadline), allowed(ON_TIME))

TEST_F(timing, one_shots_are_on_time)
{
	kt4_id id = new_timer(&self->q, 0);

	for (int64_t delay = 100 * USEC; delay <= 10 * SEC; delay *= 10) {
		int64_t deadline = kt4_deadline(delay);

		ASSERT_EQ(0, queue_reset(&self->q, id, deadline));
		ASSERT_FIRES_ON_TIME(&self->q, id, deadline);
	}
}

TEST_F(timing, moved_timers_are_on_time)
{
	int64_t deadline = kt4_deadline(20 * MSEC);
	kt4_id id = armed_timer(&self->q, 0, deadline - 10 * MSEC);

	ASSERT_EQ(1, queue_reset(&self->q, id, deadline));
	ASSERT_FIRES_ON_TIME(&self->q, id, deadline);

	ASSERT_EQ(0, queue_reset(&self->q, id, kt4_deadline(60 * SEC)));
	ASSERT_EQ(1, queue_stop(&self->q, id));
	deadline = kt4_deadline(MSEC);
	ASSERT_EQ(0, queue_reset(&self->q, id, deadline));
	ASSERT_FIRES_ON_TIME(&self->q, id, deadline);
}

TEST_F(timing, past_is_due_at_once)
{
	static const int64_t past[] = { 0, -1, INT64_MIN };
	kt4_id id = armed_timer(&self->q, 0, 1);

	/* The first round pays for page faults. */
	ASSERT_FIRES(&self->q, id, 1);
	for (size_t i = 0; i < ARRAY_SIZE(past); i++) {
		int64_t start = kt4_now();

		ASSERT_EQ(0, queue_reset(&self->q, id, past[i]));
		ASSERT_FIRES(&self->q, id, 1);
		ASSERT_EQ(0, queue_sleep(&self->q, past[i]));
		ASSERT_ON_TIME(kt4_now(), start);
	}
}

TEST_F(timing, stopped_timer_costs_one_tick_at_most)
{
	kt4_id id = armed_timer(&self->q, 0, kt4_deadline(HOUR));
	int64_t ticks;

	ASSERT_EQ(1, queue_reset(&self->q, id, kt4_deadline(10 * MSEC)));
	ticks = counter("ticks");
	ASSERT_EQ(1, queue_stop(&self->q, id));
	sleep_for(20 * MSEC);
	ASSERT_LE(counter("ticks"), ticks + 1);

	ticks = counter("ticks");
	ASSERT_QUIET(&self->q, 10 * SEC);
	ASSERT_EQ(ticks, counter("ticks"));
}

static void read_ticker_at(struct __test_metadata *_metadata, struct queue *q, int64_t time)
{
	kt4_id id = new_timer(q, 0);
	int64_t start = kt4_now();
	struct kt4_event event;

	ASSERT_EQ(0, queue_reset_periodic(q, id, start + 10 * MSEC, 10 * MSEC));
	sleep_until(start + time);
	ASSERT_EQ(1, queue_next(q, &event, 0));
	ASSERT_EQ(start + 10 * MSEC, event.deadline_ns);
	ASSERT_EQ(3, event.count);
	ASSERT_FIRES_ON_TIME(q, id, start + 40 * MSEC);
}

TEST_F(timing, ticker_first_read_at_35)
{
	read_ticker_at(_metadata, &self->q, 35 * MSEC);
}

TEST_F(timing, ticker_first_read_at_30)
{
	read_ticker_at(_metadata, &self->q, 30 * MSEC);
}

TEST_F(timing, kilohertz_reader_stalls_for_50_ms)
{
	kt4_id id = new_timer(&self->q, 0);
	int64_t next = kt4_deadline(MSEC);
	struct kt4_event event;

	ASSERT_EQ(0, queue_reset_periodic(&self->q, id, next, MSEC));
	for (int i = 0; i < 100; i++, next += MSEC)
		ASSERT_FIRES_ON_TIME(&self->q, id, next);

	sleep_until(next + 49 * MSEC);
	ASSERT_EQ(1, queue_next(&self->q, &event, 0));
	ASSERT_EQ(next, event.deadline_ns);
	ASSERT_EQ(50, event.count);

	next += 50 * MSEC;
	for (int i = 0; i < 100; i++, next += MSEC)
		ASSERT_FIRES_ON_TIME(&self->q, id, next);
}

TEST_F(timing, waiter_wakes_on_the_new_deadline)
{
	static const int64_t moves[] = { 50 * MSEC, -50 * MSEC };
	struct call waiter = { .fn = call_wait, .q = &self->q, .id = new_timer(&self->q, 0) };

	for (size_t i = 0; i < ARRAY_SIZE(moves); i++) {
		int64_t deadline = kt4_deadline(100 * MSEC);

		ASSERT_EQ(0, queue_reset(&self->q, waiter.id, deadline));
		ASSERT_TRUE(call_blocks(&waiter));
		ASSERT_EQ(1, queue_reset(&self->q, waiter.id, deadline + moves[i]));
		ASSERT_EQ(1, call_finish(&waiter));
		ASSERT_ON_TIME(waiter.returned_at, deadline + moves[i]);
	}
}

DEVICE_FIXTURE(device);

static int call_sleep_until(struct call *call)
{
	return queue_sleep(call->q, *(int64_t *)call->arg - kt4_now());
}

static void disturb_halfway(struct __test_metadata *_metadata, struct queue *q,
			    enum disturbance how)
{
	int64_t deadline = kt4_deadline(2 * SEC);
	struct call sleeper = { .fn = call_sleep_until, .q = q, .arg = &deadline };

	ASSERT_TRUE(call_blocks(&sleeper));
	sleep_until(deadline - SEC);
	if (!disturb(&sleeper, how))
		SKIP(, "the kernel has no cgroup 1 freezer");
	ASSERT_EQ(0, call_finish(&sleeper));
	ASSERT_ON_TIME(sleeper.returned_at, deadline);
}

TEST_F(device, sleep_ends_on_time_after_a_handler)
{
	disturb_halfway(_metadata, &self->q, HANDLER);
}

TEST_F(device, sleep_ends_on_time_after_sigstop)
{
	disturb_halfway(_metadata, &self->q, STOP_AND_CONTINUE);
}

TEST_F(device, sleep_ends_on_time_after_cgroup_freeze)
{
	disturb_halfway(_metadata, &self->q, CGROUP_FREEZE);
}

TEST_F(device, sleep_ends_on_time_after_the_freezer)
{
	disturb_halfway(_metadata, &self->q, FREEZER);
}

static void time_a_second_inside(struct __test_metadata *_metadata, struct queue *q, int seconds)
{
	const struct queue_ops *ops = q->ops;
	struct kt4_event event;
	int64_t deadline;
	kt4_id id;

	ASSERT_TRUE(enter_time_namespace(seconds));
	queue_close(q);
	ASSERT_EQ(0, queue_open(q, ops, NULL));

	deadline = kt4_deadline(SEC);
	id = armed_timer(q, 0, deadline);
	ASSERT_FIRES_ON_TIME(q, id, deadline);

	deadline = kt4_deadline(SEC);
	ASSERT_EQ(0, queue_sleep(q, SEC));
	ASSERT_ON_TIME(kt4_now(), deadline);

	deadline = kt4_deadline(SEC);
	ASSERT_EQ(0, queue_after(q, SEC, 0));
	ASSERT_EQ(1, queue_next(q, &event, KT4_NEVER));
	ASSERT_ON_TIME(event.deadline_ns, deadline);
	ASSERT_ON_TIME(kt4_now(), event.deadline_ns);

	/* A time limit may be as late as the thread's timer slack allows. */
	ASSERT_EQ(0, prctl(PR_SET_TIMERSLACK, 1));
	deadline = kt4_deadline(SEC);
	ASSERT_EQ(0, queue_wait(q, id, &event, deadline));
	ASSERT_ON_TIME(kt4_now(), deadline);
}

TEST_F(device, time_namespace_behind)
{
	time_a_second_inside(_metadata, &self->q, -10);
}

TEST_F(device, time_namespace_ahead)
{
	time_a_second_inside(_metadata, &self->q, 10);
}

/* The library's slack is a range; see loop_test.c. */
QUEUE_FIXTURE(grid);
QUEUE_VARIANT(grid, plain);

TEST_F(grid, slack_gathers_neighbours_into_one_tick)
{
	enum { COUNT = 8 };
	const int64_t slack = 100 * MSEC;
	int64_t multiple = (kt4_now() / slack + 3) * slack, ticks;
	struct kt4_event event;

	REOPEN(.slack_ns = slack);
	free(armed_timers(&self->q, COUNT, multiple, -10 * MSEC));
	ticks = counter("ticks");
	ASSERT_EQ(POLLIN, poll_until(self->q.fd, KT4_NEVER));
	for (int i = 0; i < COUNT; i++) {
		ASSERT_EQ(1, queue_next(&self->q, &event, KT4_NEVER));
		ASSERT_ON_TIME(kt4_now(), multiple);
		ASSERT_EQ(multiple - (int64_t)event.cookie * 10 * MSEC, event.deadline_ns);
	}
	if (!kernel_is_instrumented())
		ASSERT_EQ(ticks + 1, counter("ticks"));

	/* Sleeps are exact. */
	ASSERT_EQ(0, queue_sleep(&self->q, multiple + 30 * MSEC - kt4_now()));
	ASSERT_ON_TIME(kt4_now(), multiple + 30 * MSEC);
}

LIBRARY_FIXTURE(library);

static int call_wait_fd(struct call *call)
{
	return kt4_wait_fd(call->q->priv, call->id, -1, 0);
}

TEST_F(library, wait_fd_is_on_time_even_after_a_stop)
{
	struct call waiter = { .fn = call_wait_fd, .q = &self->q };
	int64_t deadline;

	ASSERT_EQ(0, kt4_create_chan(LIB, 0, &waiter.id));
	deadline = kt4_deadline(5 * SEC);
	ASSERT_EQ(0, kt4_reset(LIB, waiter.id, deadline));
	ASSERT_TRUE(call_blocks(&waiter));
	ASSERT_TRUE(disturb(&waiter, STOP_AND_CONTINUE));
	ASSERT_EQ(0, call_finish(&waiter));
	ASSERT_ON_TIME(waiter.returned_at, deadline);
}

TEST_HARNESS_MAIN
