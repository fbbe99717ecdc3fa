// SPDX-License-Identifier: GPL-2.0-only
/* One-shots and tickers on the real clock: never early, in order, and counted right. */
#include "harness.h"

TIMER_FIXTURE(timers);
QUEUE_VARIANT(timers, process);
SOLO_VARIANTS(timers);

/* For cases that need an event to stay due but unread, which a callback's never is. */
QUEUE_FIXTURE(unread);
QUEUE_VARIANT(unread, plain);
QUEUE_VARIANT(unread, mapped);
QUEUE_VARIANT(unread, process);
QUEUE_VARIANT(unread, chan);
SOLO_VARIANTS(unread);

/* The same, for cases with a second thread. */
DEVICE_FIXTURE(shared);
QUEUE_VARIANT(shared, process);
QUEUE_VARIANT(shared, chan);

enum state { ARMED, DUE, READ, STOPPED };

static enum state next_state(const struct queue *q, enum state state)
{
	return state == ARMED && queue_has_callbacks(q) ? READ : state + 1;
}

/* Once a later timer of the same heap has been delivered, this one has fired. */
static kt4_id due_timer(struct __test_metadata *_metadata, struct queue *q)
{
	int64_t deadline = kt4_deadline(MSEC);
	struct kt4_event event;
	kt4_id id, witness;

	pin_to_cpu(0);
	witness = armed_timer(q, 0, deadline + MSEC);
	id = armed_timer(q, 0, deadline);
	ASSERT_EQ(1, queue_wait(q, witness, &event, kt4_deadline(PATIENCE)));
	ASSERT_EQ(0, queue_delete(q, witness));
	return id;
}

static kt4_id timer_in(struct __test_metadata *_metadata, struct queue *q, enum state state)
{
	int64_t deadline = kt4_deadline(state == READ ? MSEC : HOUR);
	kt4_id id = state == DUE ? due_timer(_metadata, q) : armed_timer(q, 0, deadline);

	if (state == READ)
		ASSERT_FIRES(q, id, deadline);
	if (state == STOPPED)
		ASSERT_EQ(1, queue_stop(q, id));
	return id;
}

TEST_F(timers, new_timer_is_unarmed)
{
	kt4_id id = new_timer(&self->q, 0);

	ASSERT_QUIET(&self->q, MSEC);
	ASSERT_EQ(0, queue_stop(&self->q, id));
}

static void end_in_each_state(struct __test_metadata *_metadata, struct queue *q,
			      int (*end)(struct queue *q, kt4_id id))
{
	for (enum state state = ARMED; state <= STOPPED; state = next_state(q, state)) {
		ASSERT_EQ(state <= DUE, end(q, timer_in(_metadata, q, state)))
			TH_LOG("in state %d", state);
		ASSERT_QUIET(q, MSEC);
	}
}

TEST_F(timers, stop_tells_whether_pending)
{
	end_in_each_state(_metadata, &self->q, queue_stop);
}

TEST_F(timers, delete_tells_whether_pending)
{
	end_in_each_state(_metadata, &self->q, queue_delete);
}

TEST_F(timers, reset_tells_whether_pending)
{
	for (enum state state = ARMED; state <= STOPPED; state = next_state(&self->q, state)) {
		kt4_id id = timer_in(_metadata, &self->q, state);
		int64_t deadline = kt4_deadline(2 * MSEC);

		ASSERT_EQ(state <= DUE, queue_reset(&self->q, id, deadline))
			TH_LOG("in state %d", state);
		ASSERT_FIRES(&self->q, id, deadline);
		ASSERT_QUIET(&self->q, MSEC);
	}
}

/* The reader has been woken for the event, but we outrank it on its CPU. */
TEST_F(shared, stop_just_before_delivery)
{
	struct call reader = { .fn = call_next, .q = &self->q };
	kt4_id id = new_timer(&self->q, 0), last = new_timer(&self->q, 0);

	pin_to_cpu(0);
	set_fifo(2);
	ASSERT_TRUE(call_blocks(&reader));
	set_fifo(3);
	ASSERT_EQ(0, queue_reset(&self->q, id, 1));
	ASSERT_EQ(1, queue_stop(&self->q, id));
	ASSERT_EQ(0, queue_reset(&self->q, id, kt4_deadline(HOUR)));

	ASSERT_TRUE(call_is_blocked(&reader));
	ASSERT_EQ(0, queue_reset(&self->q, last, 1));
	ASSERT_EQ(1, call_finish(&reader));
	ASSERT_EQ(last, reader.event.id);
}

/* The library has fetched both events by the time it hands out the first. */
TEST_F(unread, stop_after_fetch)
{
	kt4_id first = due_timer(_metadata, &self->q);
	kt4_id second = due_timer(_metadata, &self->q);
	struct kt4_event event;

	ASSERT_EQ(1, queue_next(&self->q, &event, 0));
	ASSERT_EQ(first, event.id);
	ASSERT_EQ(1, queue_stop(&self->q, second));
	ASSERT_EQ(0, queue_reset(&self->q, second, kt4_deadline(HOUR)));
	ASSERT_QUIET(&self->q, 5 * MSEC);
}

TEST_F(timers, past_deadlines_are_reported_as_1)
{
	static const int64_t past[] = { 1, 0, -1, INT64_MIN };
	kt4_id id = new_timer(&self->q, 0);

	for (size_t i = 0; i < ARRAY_SIZE(past); i++) {
		ASSERT_EQ(0, queue_reset(&self->q, id, past[i]));
		ASSERT_FIRES(&self->q, id, 1);
		ASSERT_EQ(0, queue_sleep(&self->q, past[i]));
	}
}

TEST_F(timers, huge_deadlines_do_not_wrap)
{
	kt4_id ids[NR_HUGE], near;
	int64_t deadline;

	for (int i = 0; i < NR_HUGE; i++)
		ids[i] = armed_timer(&self->q, 0, huge_time(i));
	deadline = kt4_deadline(25 * MSEC);
	near = armed_timer(&self->q, 0, deadline);

	ASSERT_FIRES(&self->q, near, deadline);
	ASSERT_QUIET(&self->q, 0);
	for (int i = 0; i < NR_HUGE; i++)
		ASSERT_EQ(1, queue_stop(&self->q, ids[i]));
}

TEST_F(timers, huge_periods_do_not_wrap)
{
	kt4_id ids[NR_HUGE], near;
	int64_t deadline;

	for (int i = 0; i < NR_HUGE; i++) {
		ids[i] = new_timer(&self->q, 0);
		deadline = kt4_now();
		ASSERT_EQ(0, queue_reset_periodic(&self->q, ids[i], deadline, huge_time(i)));
		ASSERT_FIRES(&self->q, ids[i], deadline);
	}
	deadline = kt4_deadline(25 * MSEC);
	near = armed_timer(&self->q, 0, deadline);

	ASSERT_FIRES(&self->q, near, deadline);
	ASSERT_QUIET(&self->q, 0);
	for (int i = 0; i < NR_HUGE; i++)
		ASSERT_EQ(1, queue_stop(&self->q, ids[i]));
}

TEST_F(timers, late_read_keeps_the_deadline)
{
	const uint64_t cookie = 0xfedcba9876543210;
	int64_t deadline = kt4_deadline(MSEC);
	kt4_id id = armed_timer(&self->q, cookie, deadline);
	struct kt4_event event;

	sleep_for(50 * MSEC);
	ASSERT_EQ(1, queue_next(&self->q, &event, KT4_NEVER));
	EXPECT_EQ(id, event.id);
	EXPECT_EQ(cookie, event.cookie);
	EXPECT_EQ(deadline, event.deadline_ns);
	EXPECT_EQ(1, event.count);
}

TEST_F(unread, extension_holds_the_event_back)
{
	int64_t first = kt4_deadline(5 * MSEC), later = first + 20 * MSEC;
	kt4_id id = armed_timer(&self->q, 0, first);

	ASSERT_EQ(1, queue_reset(&self->q, id, later));
	ASSERT_FIRES(&self->q, id, later);
	ASSERT_QUIET(&self->q, MSEC);
}

TEST_F(timers, shuffled_timers_come_in_order)
{
	enum { COUNT = 500, STRIDE = 211 };
	int64_t lead = 10 * MSEC, start, previous = 0;
	bool seen[COUNT] = {};
	struct kt4_event event;
	kt4_id ids[COUNT];

	if (variant->ops == &chan_ops)
		SKIP(return, "channel timers are read one by one, in the reader's order");
	pin_to_cpu(0);
	for (int i = 0; i < COUNT; i++)
		ids[i] = new_timer(&self->q, i);
	/* Order holds only among timers that were armed before any was due. Pairs tie. */
	for (;;) {
		lead *= 2;
		start = kt4_deadline(lead);
		for (int i = 0; i < COUNT; i++)
			ASSERT_LE(0, queue_reset(&self->q, ids[i],
						 start + i * STRIDE % COUNT / 2 * 50 * USEC));
		if (kt4_now() < start)
			break;
		for (int i = 0; i < COUNT; i++)
			if (!queue_stop(&self->q, ids[i]))
				ASSERT_EQ(1, queue_wait(&self->q, ids[i], &event, KT4_NEVER));
	}

	for (int i = 0; i < COUNT; i++) {
		ASSERT_EQ(1, queue_next(&self->q, &event, kt4_deadline(PATIENCE)));
		ASSERT_GE(kt4_now(), event.deadline_ns);
		ASSERT_GE(event.deadline_ns, previous);
		ASSERT_LT(event.cookie, COUNT);
		ASSERT_FALSE(seen[event.cookie]);
		seen[event.cookie] = true;
		previous = event.deadline_ns;
	}
	ASSERT_QUIET(&self->q, 0);
}

/* Take a tick that must be stamped @due, and return the one that must follow it. */
static int64_t take_tick(struct __test_metadata *_metadata, struct queue *q, int64_t due,
			 int64_t period)
{
	int64_t before = kt4_now(), after;
	struct kt4_event event;

	ASSERT_EQ(1, queue_next(q, &event, kt4_deadline(PATIENCE)));
	after = kt4_now();
	ASSERT_EQ(due, event.deadline_ns);
	ASSERT_GE(after, due);
	/* A callback counts ticks when it runs, which may be well before the read. */
	if (before > due && !queue_has_callbacks(q))
		ASSERT_GE((int64_t)event.count, 1 + (before - due) / period);
	ASSERT_GE(event.count, 1);
	ASSERT_LE((int64_t)event.count, 1 + (after - due) / period);
	return due + event.count * period;
}

TEST_F(unread, ticker_read_late_counts_its_ticks)
{
	int64_t start = kt4_now(), next = start + 10 * MSEC;
	kt4_id id = new_timer(&self->q, 0);

	ASSERT_EQ(0, queue_reset_periodic(&self->q, id, next, 10 * MSEC));
	sleep_until(start + 35 * MSEC);
	next = take_tick(_metadata, &self->q, next, 10 * MSEC);
	ASSERT_GE(next, start + 40 * MSEC);
	take_tick(_metadata, &self->q, next, 10 * MSEC);
}

TEST_F(timers, ticker_keeps_its_phase_over_a_stall)
{
	int64_t next = kt4_deadline(MSEC);
	kt4_id id = new_timer(&self->q, 0);

	ASSERT_EQ(0, queue_reset_periodic(&self->q, id, next, MSEC));
	for (int i = 0; i < 20; i++) {
		if (i == 10)
			sleep_for(50 * MSEC);
		next = take_tick(_metadata, &self->q, next, MSEC);
	}
	ASSERT_EQ(1, queue_stop(&self->q, id));
	/* A callback may have begun before the stop. */
	if (!queue_has_callbacks(&self->q))
		ASSERT_QUIET(&self->q, 5 * MSEC);
}

TEST_F(timers, bad_period_keeps_the_schedule)
{
	static const int64_t bad[] = { 0, -1, INT64_MIN };
	int64_t next = kt4_deadline(2 * MSEC);
	kt4_id id = new_timer(&self->q, 0);

	ASSERT_EQ(0, queue_reset_periodic(&self->q, id, next, 2 * MSEC));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		ASSERT_EQ(-EINVAL, queue_reset_periodic(&self->q, id, kt4_deadline(HOUR), bad[i]));
		next = take_tick(_metadata, &self->q, next, 2 * MSEC);
	}
}

TEST_F(timers, reset_makes_a_ticker_one_shot)
{
	/* A second callback would be delivered before the reset could cancel it. */
	int64_t period = queue_has_callbacks(&self->q) ? HOUR : MSEC;
	int64_t deadline = kt4_deadline(MSEC);
	kt4_id id = new_timer(&self->q, 0);

	ASSERT_EQ(0, queue_reset_periodic(&self->q, id, deadline, period));
	take_tick(_metadata, &self->q, deadline, period);
	deadline = kt4_deadline(MSEC);
	ASSERT_EQ(1, queue_reset(&self->q, id, deadline));
	ASSERT_FIRES(&self->q, id, deadline);
	ASSERT_QUIET(&self->q, 5 * MSEC);
	ASSERT_EQ(0, queue_stop(&self->q, id));
}

TEST_HARNESS_MAIN
