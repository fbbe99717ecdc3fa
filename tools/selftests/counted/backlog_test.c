// SPDX-License-Identifier: GPL-2.0-only
/* Arming leaves no work for later: neither lateness nor wake-ups grow with a library queue. */
#include <inttypes.h>
#include <sys/param.h>

#include "counted.h"

LIBRARY_FIXTURE(backlog);
SOLO_VARIANTS(backlog);

static void serve_behind_timeouts(struct __test_metadata *_metadata, struct queue *q, size_t count)
{
	enum { REQUESTS = 20 };
	int64_t deadlines[REQUESTS], worst = 0;
	kt4_id ids[REQUESTS];

	for (size_t i = 0; i < count; i++) {
		armed_timer(q, i, kt4_deadline(allowed(60 * SEC)));
		if (i % 100 == 99)
			ASSERT_QUIET(q, 0);
	}
	set_fifo(1);
	ASSERT_QUIET(q, SEC);
	for (int i = 0; i < REQUESTS; i++) {
		deadlines[i] = kt4_deadline(allowed(2 * MSEC));
		ids[i] = armed_timer(q, i, deadlines[i]);
	}
	for (int i = 0; i < REQUESTS; i++) {
		int64_t lateness = lateness_of(_metadata, q, ids[i], deadlines[i]);

		worst = MAX(worst, lateness);
	}
	TH_LOG("%" PRId64 " ns late at worst", worst);
	EXPECT_LT(worst, allowed(ON_TIME));
}

TEST_F(backlog, requests_are_on_time_after_100000_timeouts)
{
	serve_behind_timeouts(_metadata, &self->q, scaled(100000));
}

TEST_F(backlog, requests_are_on_time_after_a_million_timeouts)
{
	serve_behind_timeouts(_metadata, &self->q, scaled(1000000));
}

/* The queue has looked at the herd and found it true, and hears of the change by no call. */
static void leave_at_the_last_moment(struct __test_metadata *_metadata, struct queue *q, bool stop,
				     int each)
{
	const int64_t count = scaled(100000), instant = kt4_deadline(allowed(SEC));
	const int64_t deadline = instant + 100 * USEC;
	kt4_id *ids = armed_timers(q, count, instant, 0), id = armed_timer(q, 0, deadline);
	int64_t lateness;

	set_fifo(1);
	ASSERT_QUIET(q, instant - allowed(100 * count) - kt4_now());
	for (int i = 0; i < count; i++)
		ASSERT_EQ(1, stop ? queue_stop(q, ids[i]) : queue_reset(q, ids[i], instant + HOUR));
	ASSERT_LT(kt4_now(), instant);
	work_until(instant);
	lateness = lateness_of(_metadata, q, id, deadline);
	TH_LOG("%" PRId64 " ns late", lateness);
	EXPECT_LE(lateness, allowed(each * count));
	free(ids);
}

TEST_F(backlog, herd_stopped_at_the_last_moment_costs_12_a_timer_at_most)
{
	leave_at_the_last_moment(_metadata, &self->q, true, 12);
}

/* The new deadlines tie, so a one-thread queue must compare every stamp too. */
TEST_F(backlog, herd_extended_at_the_last_moment_costs_12_a_timer_or_15_with_stamps)
{
	leave_at_the_last_moment(_metadata, &self->q, false, queue_is_solo(&self->q) ? 15 : 12);
}

static void tick_beside(struct __test_metadata *_metadata, struct queue *q, size_t count,
			int each)
{
	enum { TICKS = 100 };
	int64_t next, wake_ups, interrupts;
	kt4_id id = new_timer(q, 0);

	free(armed_timers(q, count, kt4_deadline(HOUR), USEC));
	set_fifo(1);
	next = kt4_deadline(10 * MSEC);
	ASSERT_EQ(0, queue_reset_periodic(q, id, next, 10 * MSEC));
	interrupts = counter("ticks");
	wake_ups = times_slept();
	for (int i = 0; i < TICKS; i++, next += 10 * MSEC)
		ASSERT_LT(lateness_of(_metadata, q, id, next), allowed(ON_TIME));
	wake_ups = times_slept() - wake_ups;
	interrupts = counter("ticks") - interrupts;
	TH_LOG("%" PRId64 " wake-ups and %" PRId64 " interrupts", wake_ups, interrupts);
	EXPECT_LE(wake_ups, each * TICKS);
	EXPECT_LE(interrupts, each * TICKS);
}

TEST_F(backlog, ticker_beside_300_timers_wakes_once_a_tick)
{
	tick_beside(_metadata, &self->q, 300, 1);
}

TEST_F(backlog, ticker_beside_a_million_wakes_twice_a_tick_at_most)
{
	tick_beside(_metadata, &self->q, scaled(1000000), 2);
}

TEST_HARNESS_MAIN
