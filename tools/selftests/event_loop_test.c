// SPDX-License-Identifier: GPL-2.0-only
/* The event loop that the README shows: poll, then one kt4_dispatch() a round. */
#include <poll.h>
#include <unistd.h>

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

TEST_HARNESS_MAIN
