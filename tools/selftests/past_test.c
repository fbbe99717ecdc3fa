// SPDX-License-Identifier: GPL-2.0-only
/* The order of the library's timers whose deadlines had passed when they were armed. */
#include "harness.h"

LIBRARY_FIXTURE(past);
SOLO_VARIANTS(past);

TEST_F(past, an_old_reading_of_the_clock_keeps_deadline_order)
{
	kt4_id later = new_timer(&self->q, 0), sooner = new_timer(&self->q, 0);

	for (int i = 0; i < 5; i++) {
		int64_t old = kt4_now();

		sleep_for(3 * MSEC);
		/* A read that finds nothing changes nothing. */
		if (i % 2)
			ASSERT_QUIET(&self->q, 0);
		ASSERT_EQ(0, kt4_reset(LIB, later, old + 2 * MSEC));
		ASSERT_EQ(0, kt4_reset(LIB, sooner, old + MSEC));
		ASSERT_FIRES(&self->q, sooner, old + MSEC);
		ASSERT_FIRES(&self->q, later, old + 2 * MSEC);
	}
}

TEST_F(past, a_shuffled_backlog_comes_in_order)
{
	enum { COUNT = 3000, STRIDE = 1009 };
	int64_t first = kt4_now() - COUNT;
	struct kt4_event event;

	for (int i = 0; i < COUNT; i++)
		armed_timer(&self->q, 0, first + i * STRIDE % COUNT);
	for (int i = 0; i < COUNT; i++) {
		ASSERT_EQ(1, kt4_next(LIB, &event, 0));
		ASSERT_EQ(first + i, event.deadline_ns);
	}
}

/* Far more of them than a batch holds, each armed again for the earliest time there is. */
TEST_F(past, arming_there_again_and_again_starves_nobody)
{
	enum { GREEDY = 5 * KTIMER4_FETCH_MAX };
	int64_t deadline = kt4_deadline(MSEC);
	kt4_id modest = armed_timer(&self->q, 0, deadline);
	struct kt4_event event;
	int turns = 0;

	free(armed_timers(&self->q, GREEDY, 1, 0));
	for (;;) {
		turns += kt4_now() >= deadline;
		ASSERT_LE(turns, 2 * GREEDY);
		ASSERT_EQ(1, kt4_next(LIB, &event, 0));
		if (event.id == modest)
			break;
		ASSERT_EQ(1, event.deadline_ns);
		ASSERT_EQ(0, kt4_reset(LIB, event.id, 1));
	}
	ASSERT_EQ(deadline, event.deadline_ns);
}

TEST_HARNESS_MAIN
