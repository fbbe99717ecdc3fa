// SPDX-License-Identifier: GPL-2.0-only
/* What an event loop pays for a round, and when slack lets it sleep. */
#include <inttypes.h>

#include "counted.h"

#define CALLS	1000

LIBRARY_FIXTURE(loop);
SOLO_VARIANTS(loop);

static void count_event(void *events, const struct kt4_event *event __attribute__((unused)))
{
	++*(int *)events;
}

/* A loop with many timers, that has served one and gone round again. */
static void settle(struct __test_metadata *_metadata, struct queue *q)
{
	int events = 0;

	free(armed_timers(q, scaled(100000), kt4_deadline(HOUR), USEC));
	armed_timer(q, 0, kt4_now());
	ASSERT_EQ(1, kt4_dispatch_at(q->priv, count_event, &events, kt4_now()));
	ASSERT_EQ(0, kt4_dispatch_at(q->priv, count_event, &events, kt4_now()));
	ASSERT_GT(kt4_due(q->priv), kt4_now());
	/* Start just after an interrupt, so that none is counted. */
	sleep_for(MSEC);
}

/* What each of CALLS calls since @start has cost, less the loop that made them. */
static int64_t cost_since(int64_t start)
{
	const int64_t end = kt4_now();

	for (int i = 0; i < CALLS; i++)
		asm volatile("");
	return (end - start - (kt4_now() - end)) / CALLS;
}

TEST_F(loop, asking_how_long_to_sleep_costs_under_50)
{
	int64_t start, cost;

	settle(_metadata, &self->q);
	start = kt4_now();
	for (int i = 0; i < CALLS; i++)
		kt4_due(LIB);
	cost = cost_since(start);
	TH_LOG("%" PRId64 " instructions", cost);
	EXPECT_LT(cost, 50);
}

TEST_F(loop, dispatching_nothing_costs_under_30)
{
	struct kt4_queue *q = LIB;
	int64_t start, cost;
	int events = 0;

	settle(_metadata, &self->q);
	start = kt4_now();
	for (int i = 0; i < CALLS; i++)
		kt4_dispatch_at(q, count_event, &events, start);
	cost = cost_since(start);
	TH_LOG("%" PRId64 " instructions", cost);
	EXPECT_LT(cost, 30);
	EXPECT_EQ(0, events);
}

TEST_F(loop, rounding_gives_each_timer_its_own_slack)
{
	enum { IDLE = 500 };
	const int64_t start = kt4_now(), urgent = start + allowed(10 * MSEC);
	kt4_id id = armed_timer(&self->q, IDLE, urgent);
	struct kt4_event event;
	int64_t wake_ups;

	/* Their deadlines span a second, and each may take another. */
	for (int i = 0; i < IDLE; i++) {
		int64_t earliest = start + SEC + i * 2 * MSEC;

		armed_timer(&self->q, i, kt4_round(earliest, earliest + SEC));
	}
	set_fifo(1);
	ASSERT_LT(lateness_of(_metadata, &self->q, id, urgent), allowed(ON_TIME));

	wake_ups = times_slept();
	for (int i = 0; i < IDLE; i++) {
		int64_t earliest;

		ASSERT_EQ(1, kt4_next(LIB, &event, KT4_NEVER));
		earliest = start + SEC + event.cookie * 2 * MSEC;
		ASSERT_GE(kt4_now(), earliest);
		ASSERT_LE(event.deadline_ns, earliest + SEC);
	}
	EXPECT_LE(times_slept() - wake_ups, 3);
}

TEST_F(loop, slack_wakes_once_when_the_first_timer_is_that_overdue)
{
	enum { COUNT = 8 };
	const int64_t slack = 100 * MSEC;
	int events = 0;

	REOPEN(.slack_ns = slack);
	set_fifo(1);
	/* By a blocked read and by poll, at different phases of any grid */
	for (int round = 0; round < 4; round++) {
		int64_t first = kt4_deadline(SEC + round * slack / 3), wake_ups;

		free(armed_timers(&self->q, COUNT, first, 10 * MSEC));
		wake_ups = times_slept();
		if (round % 2)
			ASSERT_EQ(POLLIN, poll_until(self->q.fd, KT4_NEVER));
		ASSERT_EQ(COUNT,
			  kt4_dispatch(LIB, count_event, &events, round % 2 ? 0 : KT4_NEVER));
		ASSERT_ON_TIME(kt4_now(), first + slack);
		ASSERT_EQ(wake_ups + 1, times_slept());
	}
}

TEST_F(loop, slack_spares_sleeps)
{
	int64_t deadline;

	REOPEN(.slack_ns = SEC);
	deadline = kt4_deadline(30 * MSEC);
	ASSERT_EQ(0, kt4_sleep(LIB, 30 * MSEC));
	ASSERT_ON_TIME(kt4_now(), deadline);
}

/* The limit of each poll stands in for a packet. */
TEST_F(loop, slack_lets_timers_ride_on_other_wake_ups)
{
	enum { COUNT = 200 };
	const int64_t first = kt4_deadline(allowed(10 * MSEC)), step = allowed(700 * USEC);
	int events = 0, rung = 0;

	REOPEN(.slack_ns = allowed(MSEC));
	set_fifo(1);
	free(armed_timers(&self->q, COUNT, first, step));
	sleep_until(first);
	while (events < COUNT) {
		const int64_t now = kt4_now(), packet = now + allowed(500 * USEC);
		const int64_t slept = times_slept();

		ASSERT_LE(0, kt4_dispatch_at(LIB, count_event, &events, now));
		ASSERT_EQ(1 + (now - first) / step, events);
		poll_until(self->q.fd, packet);
		rung += times_slept() - slept > (kt4_now() >= packet);
	}
	EXPECT_EQ(0, rung);
}

TEST_HARNESS_MAIN
