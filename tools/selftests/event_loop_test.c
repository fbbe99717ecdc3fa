// SPDX-License-Identifier: GPL-2.0-only
/* The calls that event loops use, and each kind of loop. counted/loop_test.c checks the costs. */
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "dice.h"
#include "harness.h"
#include "util.h"

#define PERIOD		(10 * MSEC)
#define MESSAGES	10
/* The handler then stops its ticker, so that a starved loop fails and does not hang. */
#define MAX_RUNS	(10 * MESSAGES)

struct loop {
	struct kt4_queue *q;
	int runs;
};

/* The ticker is always due again by the time that this returns. */
static void slow_handler(void *arg, const struct kt4_event *event)
{
	struct loop *loop = arg;

	sleep_for(PERIOD + MSEC);
	if (++loop->runs == MAX_RUNS)
		kt4_stop(loop->q, event->id);
}

TEST(a_slow_ticker_and_a_ready_pipe_take_turns)
{
	struct pollfd fds[2] = { { .events = POLLIN }, { .events = POLLIN } };
	char messages[MESSAGES] = { 0 };
	struct loop loop = { 0 };
	int pipe_fds[2];
	kt4_id ticker;

	ASSERT_EQ(0, kt4_open(&loop.q, NULL));
	ASSERT_EQ(0, pipe(pipe_fds));
	fds[0].fd = kt4_fd(loop.q);
	fds[1].fd = pipe_fds[0];
	ASSERT_EQ(0, kt4_create(loop.q, 0, &ticker));
	ASSERT_EQ(0, kt4_reset_periodic(loop.q, ticker, kt4_now(), PERIOD));
	ASSERT_EQ(MESSAGES, write(pipe_fds[1], messages, MESSAGES));

	for (int served = 0; served < MESSAGES;) {
		int runs_before = loop.runs;

		ASSERT_LT(0, poll(fds, 2, -1));
		if (fds[0].revents)
			ASSERT_LE(0, kt4_dispatch(loop.q, slow_handler, &loop, 0));
		if (fds[1].revents)
			served += read(pipe_fds[0], messages, 1);
		ASSERT_EQ(runs_before + 1, loop.runs);
	}
	kt4_close(loop.q);
}

LIBRARY_FIXTURE(loop);
SOLO_VARIANTS(loop);

static void note_event(void *last, const struct kt4_event *event)
{
	*(struct kt4_event *)last = *event;
}

/* Only a one-thread queue knows the first deadline itself. */
#define ASSERT_DUE(first)						\
do {									\
	int64_t __due = kt4_due(LIB);					\
									\
	ASSERT_GT(__due, 0);						\
	ASSERT_LE(__due, first);					\
	if (queue_is_solo(&self->q))					\
		ASSERT_EQ(first, __due);				\
} while (0)

TEST_F(loop, due_is_never_without_a_deadline)
{
	kt4_id chan;

	ASSERT_EQ(KT4_NEVER, kt4_due(LIB));
	new_timer(&self->q, 0);
	armed_timer(&self->q, 0, KT4_NEVER);
	ASSERT_EQ(0, kt4_create_chan(LIB, 0, &chan));
	ASSERT_EQ(0, kt4_reset(LIB, chan, 1));
	ASSERT_EQ(KT4_NEVER, kt4_due(LIB));
}

TEST_F(loop, due_follows_random_changes)
{
	enum { COUNT = 300 };
	const int64_t far = kt4_deadline(HOUR);
	kt4_id *ids = armed_timers(&self->q, COUNT, KT4_NEVER, 0);
	struct dice dice = dice_from(1);
	int64_t deadlines[COUNT];
	int first = 0;

	for (int i = 0; i < COUNT; i++)
		deadlines[i] = KT4_NEVER;
	for (int step = 0; step < 3000; step++) {
		int i = roll(&dice, 3) ? (int)roll(&dice, COUNT) : first;

		deadlines[i] = roll(&dice, 4) ? far + roll(&dice, 1000) : KT4_NEVER;
		ASSERT_LE(0, deadlines[i] == KT4_NEVER ? kt4_stop(LIB, ids[i]) :
							 kt4_reset(LIB, ids[i], deadlines[i]));
		for (i = 0; i < COUNT; i++)
			first = deadlines[i] < deadlines[first] ? i : first;
		if (roll(&dice, 2))
			ASSERT_DUE(deadlines[first]);
	}
	free(ids);
}

TEST_F(loop, due_is_past_while_an_event_is_unclaimed)
{
	const int64_t now = kt4_now(), far = now + HOUR;
	kt4_id *ids = armed_timers(&self->q, 3, now - 2, 1);
	struct kt4_event event;

	armed_timer(&self->q, 0, far);
	ASSERT_DUE(now - 2);
	ASSERT_FIRES(&self->q, ids[0], now - 2);
	ASSERT_DUE(now - 1);
	ASSERT_EQ(1, kt4_stop(LIB, ids[1]));
	ASSERT_DUE(now);
	ASSERT_EQ(1, kt4_dispatch_at(LIB, note_event, &event, kt4_now()));
	ASSERT_EQ(0, kt4_dispatch_at(LIB, note_event, &event, kt4_now()));
	ASSERT_EQ(far, kt4_due(LIB));
	free(ids);
}

TEST_F(loop, due_that_was_early_is_corrected_by_a_dispatch)
{
	const int64_t soon = kt4_deadline(2 * MSEC), far = soon + HOUR;
	struct kt4_event event;

	ASSERT_EQ(1, kt4_reset(LIB, armed_timer(&self->q, 0, soon), far));
	ASSERT_DUE(far);
	sleep_until(soon);
	ASSERT_EQ(0, kt4_dispatch_at(LIB, note_event, &event, kt4_now()));
	ASSERT_EQ(far, kt4_due(LIB));
}

TEST_F(loop, dispatch_at_stops_at_the_time_given)
{
	struct kt4_event event;

	/* The second time, a poll has fired them all already. */
	for (int polled = 0; polled < 2; polled++) {
		const int64_t first = kt4_deadline(MSEC);

		free(armed_timers(&self->q, 3, first, 1));
		sleep_until(first + 2);
		if (polled)
			ASSERT_EQ(POLLIN, poll_until(self->q.fd, kt4_deadline(PATIENCE)));
		ASSERT_EQ(0, kt4_dispatch_at(LIB, note_event, &event, INT64_MIN));
		ASSERT_EQ(0, kt4_dispatch_at(LIB, note_event, &event, 0));
		ASSERT_EQ(0, kt4_dispatch_at(LIB, note_event, &event, first - 1));
		for (int i = 0; i < 3; i++) {
			ASSERT_EQ(POLLIN, poll_until(self->q.fd, kt4_deadline(PATIENCE)));
			ASSERT_EQ(1, kt4_dispatch_at(LIB, note_event, &event, first + i));
			ASSERT_EQ(first + i, event.deadline_ns);
		}
		ASSERT_EQ(0, poll_until(self->q.fd, 0));
	}
}

TEST_F(loop, dispatch_at_is_never_early_whatever_time_it_is_given)
{
	const int64_t far = kt4_deadline(HOUR), times[] = { far, KT4_NEVER - 1, KT4_NEVER };
	kt4_id id = armed_timer(&self->q, 0, far), past = new_timer(&self->q, 0);
	struct kt4_event event;

	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		ASSERT_EQ(0, kt4_dispatch_at(LIB, note_event, &event, times[i]));
		ASSERT_EQ(0, kt4_reset(LIB, past, kt4_now()));
		ASSERT_EQ(1, kt4_dispatch_at(LIB, note_event, &event, times[i]));
		ASSERT_EQ(past, event.id);
	}
	ASSERT_EQ(1, kt4_stop(LIB, id));
}

/* As under a clock that the loop reads once a round, and another call has read since. */
TEST_F(loop, dispatch_at_an_old_time_sees_a_timer_armed_for_that_time)
{
	const int64_t now = kt4_now();
	kt4_id id = armed_timer(&self->q, 0, now);
	struct kt4_event event;

	ASSERT_FIRES(&self->q, id, now);
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, kt4_reset(LIB, id, now - i));
		ASSERT_DUE(now - i);
		ASSERT_EQ(1, kt4_dispatch_at(LIB, note_event, &event, now));
		ASSERT_EQ(now - i, event.deadline_ns);
	}
}

/* Each event arms its timer again until enough have come, and moves another. */
struct traffic {
	struct queue *q;
	struct dice dice;
	int epoll;
	int pending, to_arm, faults;
	int64_t now;
	kt4_id ids[150];
	int64_t deadlines[150];		/* 0 if it is not pending */
};

static void traffic_arm(struct traffic *t, int i)
{
	int was_pending = t->deadlines[i] != 0;

	t->deadlines[i] = t->now + 1 + roll(&t->dice, 4) * MSEC;
	t->faults += queue_reset(t->q, t->ids[i], t->deadlines[i]) != was_pending;
	t->pending += !was_pending;
}

static void traffic_handle(void *arg, const struct kt4_event *event)
{
	struct traffic *t = arg;

	t->faults += event->deadline_ns != t->deadlines[event->cookie];
	t->faults += event->deadline_ns > t->now;
	t->deadlines[event->cookie] = 0;
	t->pending--;
	if (t->to_arm-- > 0)
		traffic_arm(t, roll(&t->dice, ARRAY_SIZE(t->ids)));
}

static bool wait_for_descriptor(struct traffic *t)
{
	return epoll_wait(t->epoll, &(struct epoll_event){}, 1, PATIENCE / MSEC) == 1;
}

static bool wait_until_due(struct traffic *t)
{
	int64_t due = kt4_due(t->q->priv);

	if (due < 0 || due > kt4_deadline(SEC))
		return false;
	sleep_until(due);
	return true;
}

static bool wait_not_at_all(struct traffic *t __attribute__((unused)))
{
	return true;
}

/* With EPOLLET in @events, a round dispatches until it finds nothing, and otherwise once. */
static void serve_traffic(struct __test_metadata *_metadata, struct queue *q,
			  bool (*wait)(struct traffic *t), uint32_t events)
{
	struct traffic t = { q, dice_from(1), epoll_create1(0), .to_arm = 600, .now = kt4_now() };
	struct epoll_event watch = { .events = events };
	const int64_t until = kt4_deadline(PATIENCE);

	if (events)
		ASSERT_EQ(0, epoll_ctl(t.epoll, EPOLL_CTL_ADD, q->fd, &watch));
	for (size_t i = 0; i < ARRAY_SIZE(t.ids); i++) {
		t.ids[i] = new_timer(q, i);
		traffic_arm(&t, i);
	}
	while (t.pending) {
		int handled;

		ASSERT_TRUE(wait(&t));
		do {
			t.now = kt4_now();
			handled = kt4_dispatch_at(q->priv, traffic_handle, &t, t.now);
			ASSERT_LE(0, handled);
			ASSERT_LE(handled, KTIMER4_FETCH_MAX);
		} while (handled && events & EPOLLET);
		ASSERT_LT(t.now, until);
	}
	EXPECT_EQ(0, t.faults);
	ASSERT_QUIET(q, 0);
	close(t.epoll);
}

static void serve_traffic_with_any_slack(struct __test_metadata *_metadata, struct queue *q,
					 bool (*wait)(struct traffic *t), uint32_t events)
{
	struct queue slack;

	serve_traffic(_metadata, q, wait, events);
	ASSERT_EQ(0, queue_open(&slack, q->ops, &(struct kt4_options){ .slack_ns = MSEC }));
	serve_traffic(_metadata, &slack, wait, events);
	queue_close(&slack);
}

TEST_F(loop, level_triggered)
{
	serve_traffic_with_any_slack(_metadata, &self->q, wait_for_descriptor, EPOLLIN);
}

TEST_F(loop, edge_triggered)
{
	serve_traffic_with_any_slack(_metadata, &self->q, wait_for_descriptor, EPOLLIN | EPOLLET);
}

TEST_F(loop, that_never_polls)
{
	serve_traffic_with_any_slack(_metadata, &self->q, wait_until_due, 0);
}

TEST_F(loop, that_spins)
{
	serve_traffic_with_any_slack(_metadata, &self->q, wait_not_at_all, 0);
}

TEST_F(loop, slack_hides_no_deadline_from_a_call_that_does_not_block)
{
	struct kt4_event event;
	kt4_id id;

	REOPEN(.slack_ns = HOUR);
	id = new_timer(&self->q, 0);
	for (int way = 0; way < 4; way++) {
		int64_t deadline = kt4_deadline(MSEC);

		ASSERT_EQ(0, kt4_reset(LIB, id, deadline));
		ASSERT_DUE(deadline);
		sleep_until(deadline);
		ASSERT_EQ(1, way == 0 ? kt4_next(LIB, &event, 0) :
			     way == 1 ? kt4_dispatch(LIB, note_event, &event, 0) :
			     way == 2 ? kt4_dispatch_at(LIB, note_event, &event, deadline) :
					kt4_wait(LIB, id, &event, 0));
		ASSERT_EQ(deadline, event.deadline_ns);
	}
}

TEST_F(loop, slack_keeps_the_order_of_true_deadlines)
{
	enum { COUNT = 200, STRIDE = 77 };
	int64_t first = kt4_deadline(MSEC);
	struct kt4_event event;

	REOPEN(.slack_ns = 10 * MSEC);
	for (int i = 0; i < COUNT; i++)
		armed_timer(&self->q, 0, first + i * STRIDE % COUNT);
	ASSERT_EQ(POLLIN, poll_until(self->q.fd, kt4_deadline(PATIENCE)));
	for (int i = 0; i < COUNT; i++) {
		ASSERT_EQ(1, kt4_next(LIB, &event, kt4_deadline(PATIENCE)));
		ASSERT_EQ(first + i, event.deadline_ns);
	}
}

TEST(round_picks_the_roundest_time_in_its_range)
{
	for (int64_t earliest = 1; earliest < 130; earliest++) {
		int64_t best = earliest;

		for (int64_t latest = earliest; latest < 260; latest++) {
			best = (latest & -latest) > (best & -best) ? latest : best;
			ASSERT_EQ(best, kt4_round(earliest, latest));
			ASSERT_EQ(best << 50, kt4_round(earliest << 50, latest << 50));
		}
	}
}

TEST(round_leaves_odd_ranges_at_their_start)
{
	EXPECT_EQ(7, kt4_round(7, 6));
	EXPECT_EQ(7, kt4_round(7, INT64_MIN));
	EXPECT_EQ(0, kt4_round(0, 100));
	EXPECT_EQ(INT64_MIN, kt4_round(INT64_MIN, KT4_NEVER));
	EXPECT_EQ(KT4_NEVER, kt4_round(KT4_NEVER, KT4_NEVER));
	EXPECT_EQ(KT4_NEVER - 1, kt4_round(KT4_NEVER - 2, KT4_NEVER));
}

TEST_HARNESS_MAIN
