// SPDX-License-Identifier: GPL-2.0-only
/* The library's channel timers, and waiting for a descriptor or a deadline. */
#include <fcntl.h>

#include "disturb.h"
#include "harness.h"

LIBRARY_FIXTURE(chan);

static kt4_id new_chan(struct __test_metadata *_metadata, struct queue *q, uint64_t cookie)
{
	kt4_id id;

	ASSERT_EQ(0, kt4_create_chan(q->priv, cookie, &id));
	return id;
}

/* call->arg is a pipe. */
static int call_wait_fd(struct call *call)
{
	return kt4_wait_fd(call->q->priv, call->id, *(int *)call->arg, POLLIN);
}

static struct call pipe_waiter(struct __test_metadata *_metadata, struct queue *q, int pipes[2])
{
	ASSERT_EQ(0, pipe(pipes));
	return (struct call){ .fn = call_wait_fd, .q = q, .id = new_chan(_metadata, q, 0),
			      .arg = pipes };
}

TEST_F(chan, only_waiters_see_it)
{
	kt4_id id = new_chan(_metadata, &self->q, 7);
	int64_t deadline = kt4_deadline(2 * MSEC);
	struct kt4_event event;

	ASSERT_EQ(0, kt4_reset(LIB, id, deadline));
	ASSERT_QUIET(&self->q, 5 * MSEC);
	ASSERT_EQ(0, poll_until(self->q.fd, 0));
	ASSERT_EQ(0, kt4_wait_fd(LIB, id, -1, 0));
	ASSERT_QUIET(&self->q, 0);

	ASSERT_EQ(1, kt4_wait(LIB, id, &event, 0));
	EXPECT_EQ(id, event.id);
	EXPECT_EQ(7, event.cookie);
	EXPECT_EQ(deadline, event.deadline_ns);
	ASSERT_EQ(0, kt4_wait(LIB, id, &event, 0));
	ASSERT_EQ(0, kt4_stop(LIB, id));
}

TEST_F(chan, slot_changes_kind_under_a_stale_key)
{
	struct kt4_event event;
	int64_t deadline;
	kt4_id id;

	REOPEN(.max_timers = 1);
	for (int i = 0; i < 2; i++) {
		deadline = kt4_deadline(2 * MSEC);
		ASSERT_EQ(1, kt4_delete(LIB, armed_timer(&self->q, 0, deadline)));
		id = new_chan(_metadata, &self->q, 0);
		ASSERT_EQ(0, kt4_reset(LIB, id, deadline));
		ASSERT_QUIET(&self->q, 4 * MSEC);
		ASSERT_EQ(1, kt4_wait(LIB, id, &event, 0));
		ASSERT_EQ(0, kt4_reset(LIB, id, kt4_deadline(MSEC)));
		ASSERT_EQ(0, kt4_wait_fd(LIB, id, -1, 0));
		ASSERT_EQ(1, kt4_delete(LIB, id));

		deadline = kt4_deadline(2 * MSEC);
		id = armed_timer(&self->q, 0, deadline);
		ASSERT_FIRES(&self->q, id, deadline);
		ASSERT_EQ(0, kt4_delete(LIB, id));
	}
}

QUEUE_FIXTURE(module);
QUEUE_VARIANT(module, mapped);

/* What is in no heap causes no interrupt. */
TEST_F(module, chan_is_in_no_heap_while_nobody_waits)
{
	kt4_id id = new_chan(_metadata, &self->q, 0);
	struct kt4_event event;

	ASSERT_TRUE(heaps_drain());
	ASSERT_EQ(0, kt4_reset(LIB, id, kt4_deadline(HOUR)));
	ASSERT_EQ(0, counter("len"));
	ASSERT_EQ(0, kt4_wait(LIB, id, &event, kt4_deadline(MSEC)));
	ASSERT_TRUE(heaps_drain());
	ASSERT_EQ(1, kt4_stop(LIB, id));
}

TEST_F(chan, ticks_keep_their_phase)
{
	kt4_id id = new_chan(_metadata, &self->q, 0);
	int64_t next = kt4_deadline(MSEC);
	struct kt4_event event;

	ASSERT_EQ(0, kt4_reset_periodic(LIB, id, next, MSEC));
	for (int i = 0; i < 5; i++) {
		ASSERT_EQ(1, kt4_wait(LIB, id, &event, KT4_NEVER));
		ASSERT_EQ(next, event.deadline_ns);
		next += event.count * MSEC;
		ASSERT_GE(kt4_now(), next - MSEC);
	}
	ASSERT_QUIET(&self->q, 2 * MSEC);
	ASSERT_EQ(1, kt4_stop(LIB, id));
}

TEST_F(chan, waiter_sleeps_beside_an_unread_event_until_its_descriptor_is_ready)
{
	int pipes[2];
	struct call waiter = pipe_waiter(_metadata, &self->q, pipes);
	kt4_id unread = armed_timer(&self->q, 0, 1);

	ASSERT_EQ(0, kt4_reset(LIB, waiter.id, kt4_deadline(HOUR)));
	ASSERT_TRUE(call_blocks(&waiter));
	sleep_for(2 * MSEC);
	ASSERT_FALSE(waiter.done);
	ASSERT_EQ(1, write(pipes[1], "", 1));
	ASSERT_EQ(POLLIN, call_finish(&waiter));
	ASSERT_EQ(1, kt4_stop(LIB, waiter.id));
	ASSERT_FIRES(&self->q, unread, 1);
}

TEST_F(chan, reports_what_poll_does)
{
	kt4_id id = new_chan(_metadata, &self->q, 0);
	int pipes[2];

	ASSERT_EQ(0, pipe(pipes));
	ASSERT_EQ(POLLOUT, kt4_wait_fd(LIB, id, pipes[1], POLLIN | POLLOUT));
	ASSERT_EQ(0, close(pipes[1]));
	ASSERT_EQ(POLLHUP, kt4_wait_fd(LIB, id, pipes[0], POLLIN));
	ASSERT_EQ(POLLNVAL, kt4_wait_fd(LIB, id, pipes[1], POLLIN));
	ASSERT_EQ(POLLIN, kt4_wait_fd(LIB, id, open("/dev/null", O_RDONLY), POLLIN));
	ASSERT_EQ(-EINVAL, kt4_wait_fd(LIB, new_timer(&self->q, 0), pipes[0], POLLIN));
}

TEST_F(chan, passed_deadline_wins_and_releases_everyone_until_it_is_cleared)
{
	int pipes[2];
	struct call waiter = pipe_waiter(_metadata, &self->q, pipes);
	struct call waiters[] = { waiter, waiter, waiter };
	struct kt4_event event;
	int64_t deadline;

	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++)
		ASSERT_TRUE(call_blocks(&waiters[i]));
	deadline = kt4_deadline(2 * MSEC);
	ASSERT_EQ(0, kt4_reset(LIB, waiter.id, deadline));
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++) {
		ASSERT_EQ(0, call_finish(&waiters[i]));
		ASSERT_GE(waiters[i].returned_at, deadline);
	}

	ASSERT_EQ(1, write(pipes[1], "", 1));
	for (int way = 0; way < 3; way++) {
		ASSERT_EQ(0, call_wait_fd(&waiter));
		ASSERT_EQ(1, way == 0 ? kt4_stop(LIB, waiter.id) :
			     way == 1 ? kt4_reset(LIB, waiter.id, kt4_deadline(HOUR)) :
					kt4_wait(LIB, waiter.id, &event, 0));
		ASSERT_EQ(POLLIN, call_wait_fd(&waiter));
		ASSERT_LE(0, kt4_reset(LIB, waiter.id, 1));
	}
}

TEST_F(chan, waiter_follows_the_deadline_both_ways)
{
	int pipes[2];
	struct call waiter = pipe_waiter(_metadata, &self->q, pipes);
	int64_t deadline;

	/* If a stall lets the first deadline pass, try again with more time. */
	for (int64_t lead = 5 * MSEC;; lead *= 2) {
		ASSERT_TRUE(call_blocks(&waiter));
		deadline = kt4_deadline(lead);
		ASSERT_LE(0, kt4_reset(LIB, waiter.id, deadline));
		ASSERT_EQ(1, kt4_reset(LIB, waiter.id, deadline + HOUR));
		if (kt4_now() < deadline)
			break;
		ASSERT_EQ(1, kt4_reset(LIB, waiter.id, 1));
		ASSERT_EQ(0, call_finish(&waiter));
		ASSERT_EQ(1, kt4_stop(LIB, waiter.id));
	}
	sleep_until(deadline + 5 * MSEC);
	ASSERT_TRUE(call_is_blocked(&waiter));

	deadline = kt4_deadline(2 * MSEC);
	ASSERT_EQ(1, kt4_reset(LIB, waiter.id, deadline));
	ASSERT_EQ(0, call_finish(&waiter));
	ASSERT_GE(waiter.returned_at, deadline);
}

TEST_F(chan, passed_deadline_wins_over_a_closed_descriptor)
{
	kt4_id id = new_chan(_metadata, &self->q, 0);
	int closed = dup(self->q.fd);

	ASSERT_EQ(0, close(closed));
	ASSERT_EQ(0, kt4_reset(LIB, id, 1));
	ASSERT_EQ(0, kt4_wait_fd(LIB, id, closed, POLLIN));
	ASSERT_EQ(1, kt4_stop(LIB, id));
	ASSERT_EQ(POLLNVAL, kt4_wait_fd(LIB, id, closed, POLLIN));
}

TEST_F(chan, signal_delete_and_shutdown_end_the_wait)
{
	int pipes[2];
	struct call waiter = pipe_waiter(_metadata, &self->q, pipes);

	ASSERT_TRUE(call_blocks(&waiter));
	ASSERT_TRUE(disturb(&waiter, HANDLER));
	ASSERT_EQ(-EINTR, call_finish(&waiter));

	ASSERT_TRUE(call_blocks(&waiter));
	ASSERT_EQ(0, kt4_delete(LIB, waiter.id));
	ASSERT_EQ(-ENOENT, call_finish(&waiter));
	ASSERT_EQ(-ENOENT, call_wait_fd(&waiter));

	waiter.id = new_chan(_metadata, &self->q, 0);
	ASSERT_TRUE(call_blocks(&waiter));
	ASSERT_EQ(0, kt4_shutdown(LIB));
	ASSERT_EQ(-ESHUTDOWN, call_finish(&waiter));
}

/* The manual's select loop, on a queue that has no room for a second timer. */
TEST_F(chan, select_loop_holds_one_slot)
{
	int pipes[2];
	kt4_id id;

	REOPEN(.max_timers = 1);
	id = new_chan(_metadata, &self->q, 0);
	ASSERT_EQ(0, pipe(pipes));
	ASSERT_EQ(1, write(pipes[1], "", 1));
	for (int i = 0; i < 1000; i++) {
		ASSERT_EQ(i > 0, kt4_reset(LIB, id, kt4_deadline(HOUR)));
		ASSERT_EQ(POLLIN, kt4_wait_fd(LIB, id, pipes[0], POLLIN));
	}
}

TEST_HARNESS_MAIN
