// SPDX-License-Identifier: GPL-2.0-only
/* Threads that block on a queue, or on one timer. */
#include "harness.h"

TIMER_FIXTURE(waiting);
QUEUE_VARIANT(waiting, process);

/* Exactly one of two blocked calls gets each firing of @id. */
static void compete(struct __test_metadata *_metadata, struct queue *q, struct call *calls,
		    kt4_id id)
{
	int64_t first = kt4_deadline(MSEC), second;
	struct call *winner, *loser;

	ASSERT_TRUE(call_blocks(&calls[0]));
	ASSERT_TRUE(call_blocks(&calls[1]));
	ASSERT_EQ(0, queue_reset(q, id, first));
	ASSERT_TRUE(eventually(calls[0].done || calls[1].done));
	winner = &calls[!calls[0].done];
	loser = &calls[winner == calls];
	ASSERT_EQ(1, call_finish(winner));
	ASSERT_EQ(first, winner->event.deadline_ns);
	ASSERT_TRUE(call_is_blocked(loser));

	second = kt4_deadline(MSEC);
	ASSERT_EQ(0, queue_reset(q, id, second));
	ASSERT_EQ(1, call_finish(loser));
	ASSERT_EQ(second, loser->event.deadline_ns);
}

TEST_F(waiting, one_of_two_readers_gets_the_event)
{
	struct call reader = { .fn = call_next, .q = &self->q }, calls[] = { reader, reader };

	compete(_metadata, &self->q, calls, new_timer(&self->q, 0));
}

TEST_F(waiting, one_of_two_waiters_gets_the_event)
{
	struct call waiter = { .fn = call_wait, .q = &self->q, .id = new_timer(&self->q, 0) };
	struct call calls[] = { waiter, waiter };

	compete(_metadata, &self->q, calls, waiter.id);
}

TEST_F(waiting, reader_competes_with_waiter)
{
	struct call calls[] = {
		{ .fn = call_wait, .q = &self->q, .id = new_timer(&self->q, 0) },
		{ .fn = call_next, .q = &self->q },
	};

	compete(_metadata, &self->q, calls, calls[0].id);
}

static void assert_woken_by_reset(struct __test_metadata *_metadata, struct call *waiter,
				  int pending)
{
	int64_t deadline = kt4_deadline(2 * MSEC);

	ASSERT_EQ(pending, queue_reset(waiter->q, waiter->id, deadline));
	ASSERT_EQ(1, call_finish(waiter));
	ASSERT_EQ(waiter->id, waiter->event.id);
	ASSERT_EQ(deadline, waiter->event.deadline_ns);
	ASSERT_GE(waiter->returned_at, deadline);
}

/*
 * Block a waiter, and stop its timer or put it off for an hour while the
 * deadline is near. If a stall lets it fire first, try again with more time.
 */
static void outlast_deadline(struct __test_metadata *_metadata, struct call *waiter, bool stop)
{
	struct queue *q = waiter->q;

	for (int64_t lead = 10 * MSEC;; lead *= 2) {
		int64_t deadline;
		int pending;

		ASSERT_TRUE(call_blocks(waiter));
		deadline = kt4_deadline(lead);
		ASSERT_LE(0, queue_reset(q, waiter->id, deadline));
		pending = stop ? queue_stop(q, waiter->id) :
				 queue_reset(q, waiter->id, deadline + HOUR);
		if (pending) {
			ASSERT_EQ(1, pending);
			sleep_until(deadline + 10 * MSEC);
			return;
		}
		ASSERT_EQ(1, call_finish(waiter));
		ASSERT_GE(waiter->returned_at, deadline);
	}
}

TEST_F(waiting, waiter_follows_a_later_reset)
{
	struct call waiter = { .fn = call_wait, .q = &self->q, .id = new_timer(&self->q, 0) };

	outlast_deadline(_metadata, &waiter, false);
	ASSERT_TRUE(call_is_blocked(&waiter));
	assert_woken_by_reset(_metadata, &waiter, 1);
}

TEST_F(waiting, waiter_follows_an_earlier_reset)
{
	struct call waiter = { .fn = call_wait, .q = &self->q };

	waiter.id = armed_timer(&self->q, 0, kt4_deadline(HOUR));
	ASSERT_TRUE(call_blocks(&waiter));
	assert_woken_by_reset(_metadata, &waiter, 1);
}

TEST_F(waiting, waiter_outlasts_a_stop)
{
	struct call waiter = { .fn = call_wait, .q = &self->q, .id = new_timer(&self->q, 0) };

	outlast_deadline(_metadata, &waiter, true);
	ASSERT_TRUE(call_is_blocked(&waiter));
	assert_woken_by_reset(_metadata, &waiter, 0);
}

TEST_F(waiting, delete_releases_every_waiter)
{
	kt4_id id = armed_timer(&self->q, 0, kt4_deadline(HOUR));
	struct call waiter = { .fn = call_wait, .q = &self->q, .id = id };
	struct call waiters[] = { waiter, waiter, waiter };

	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++)
		ASSERT_TRUE(call_blocks(&waiters[i]));
	ASSERT_EQ(1, queue_delete(&self->q, id));
	/* A waiter that is slow to leave must not take a successor's event. */
	id = armed_timer(&self->q, 0, 1);
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++)
		ASSERT_EQ(-ENOENT, call_finish(&waiters[i]));
	ASSERT_FIRES(&self->q, id, 1);
}

TEST_F(waiting, waiter_takes_only_its_own_event)
{
	struct call waiter = { .fn = call_wait, .q = &self->q, .id = new_timer(&self->q, 0) };
	kt4_id other = armed_timer(&self->q, 0, 1);

	ASSERT_TRUE(call_blocks(&waiter));
	assert_woken_by_reset(_metadata, &waiter, 0);
	ASSERT_FIRES(&self->q, other, 1);
	ASSERT_QUIET(&self->q, 0);
}

TEST_F(waiting, time_limit_leaves_the_timer_pending)
{
	kt4_id id = armed_timer(&self->q, 0, kt4_deadline(HOUR));
	int64_t until = kt4_deadline(5 * MSEC);
	struct kt4_event event;

	ASSERT_EQ(0, queue_wait(&self->q, id, &event, 0));
	ASSERT_EQ(0, queue_wait(&self->q, id, &event, INT64_MIN));
	ASSERT_EQ(0, queue_wait(&self->q, id, &event, until));
	ASSERT_GE(kt4_now(), until);

	until = kt4_deadline(5 * MSEC);
	ASSERT_EQ(0, queue_next(&self->q, &event, until));
	ASSERT_GE(kt4_now(), until);
	ASSERT_EQ(1, queue_stop(&self->q, id));
}

TEST_F(waiting, waiter_takes_ticks)
{
	int64_t next = kt4_deadline(MSEC);
	kt4_id id = new_timer(&self->q, 0);
	struct kt4_event event;

	ASSERT_EQ(0, queue_reset_periodic(&self->q, id, next, MSEC));
	for (int i = 0; i < 5; i++) {
		ASSERT_EQ(1, queue_wait(&self->q, id, &event, KT4_NEVER));
		ASSERT_EQ(next, event.deadline_ns);
		next += event.count * MSEC;
		ASSERT_GE(kt4_now(), next - MSEC);
	}
}

TEST_HARNESS_MAIN
