// SPDX-License-Identifier: GPL-2.0-only
/* The boot-time and wall clocks are as cheap and as prompt as the monotonic one. */
#include <sys/param.h>

#include "counted.h"
#include "jumps.h"

#define TIMERS	1000
#define HERD	100000

QUEUE_FIXTURE(clocks);
QUEUE_VARIANT(clocks, plain);
QUEUE_VARIANT(clocks, mapped);
QUEUE_VARIANT(clocks, mapped_solo);
QUEUE_VARIANT(clocks, process);

static const struct {
	const char *name;
	clockid_t id;
	uint64_t flag;
} clocks[] = {
	{ "monotonic", CLOCK_MONOTONIC, 0 },
	{ "boottime", CLOCK_BOOTTIME, KT4_BOOTTIME },
	{ "realtime", CLOCK_REALTIME, KT4_REALTIME },
};

enum { ARM, EXTEND, STOP, OPERATIONS };

/* The least of several tries, which leaves out interrupts. */
static void measure(struct queue *q, clockid_t clock, int64_t *costs)
{
	kt4_id *ids = armed_timers(q, TIMERS, KT4_NEVER, 0);
	int64_t time = clock_now(clock) + HOUR;

	/* Enough others that stopping ours forces no adjust, whose slices go by the time. */
	free(armed_timers(q, 4 * TIMERS, time++, 0));
	for (int try = 0; try < 8; try++) {
		for (int op = 0; op < OPERATIONS; op++) {
			int64_t start = clock_now(CLOCK_MONOTONIC), cost;

			for (int i = 0; i < TIMERS; i++) {
				if (op == STOP)
					queue_stop(q, ids[i]);
				else
					queue_reset(q, ids[i], time++);
			}
			cost = (clock_now(CLOCK_MONOTONIC) - start) / TIMERS;
			costs[op] = try > 1 ? MIN(costs[op], cost) : cost;
		}
	}
	free(ids);
}

TEST_F(clocks, arming_extending_and_stopping_cost_the_same)
{
	/* A plain call reads the clock, and the kernel reads the other two a little slower. */
	int percent = variant->ops == &plain_ops ? 103 : 100;
	int64_t costs[ARRAY_SIZE(clocks)][OPERATIONS];

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		REOPEN(.flags = clocks[i].flag);
		measure(&self->q, clocks[i].id, costs[i]);
		TH_LOG("%s: arm %lld, extend %lld, stop %lld", clocks[i].name,
		       (long long)costs[i][ARM], (long long)costs[i][EXTEND],
		       (long long)costs[i][STOP]);
		for (int op = 0; op < OPERATIONS; op++)
			EXPECT_LE(costs[i][op], costs[0][op] * percent / 100);
	}
}

TEST_F(clocks, events_are_on_time)
{
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		int64_t least = KT4_NEVER;
		struct kt4_event event;
		kt4_id id;

		REOPEN(.flags = clocks[i].flag);
		id = new_timer(&self->q, 0);
		/* Let the kernel finish with the last queue, and with our output. */
		sleep_for(SEC);
		for (int64_t delay = 50 * USEC; delay < SEC; delay *= 3) {
			int64_t deadline = clock_now(clocks[i].id) + delay, now;

			ASSERT_EQ(0, queue_reset(&self->q, id, deadline));
			ASSERT_EQ(1, queue_next(&self->q, &event, KT4_NEVER));
			now = clock_now(clocks[i].id);
			ASSERT_ON_TIME(now, deadline);
			least = delay > MSEC ? MIN(least, now - deadline) : least;
		}
		TH_LOG("%s: %lld ns late", clocks[i].name, (long long)least);
	}
}

/* The step makes a herd due at once, and the thread that takes it has the lower priority. */
TEST_F(clocks, a_step_over_a_herd_holds_up_no_neighbour)
{
	struct call reader = { .fn = call_next, .q = &self->q };
	struct queue neighbour;
	int64_t deadline;
	kt4_id id;

	if (queue_is_solo(&self->q))
		SKIP(return, "needs several threads");
	REOPEN(.flags = KT4_REALTIME);
	free(armed_timers(&self->q, HERD, clock_now(CLOCK_REALTIME) + HOUR / 2, USEC));
	ASSERT_TRUE(call_blocks(&reader));
	ASSERT_EQ(0, queue_open(&neighbour, &plain_ops, NULL));
	id = new_timer(&neighbour, 0);
	set_fifo(1);
	sleep_for(SEC);

	deadline = kt4_deadline(50 * USEC);
	ASSERT_EQ(0, queue_reset(&neighbour, id, deadline));
	step_clock(HOUR);
	EXPECT_LT(lateness_of(_metadata, &neighbour, id, deadline), allowed(ON_TIME));
	EXPECT_EQ(1, call_finish(&reader));
	step_clock(-HOUR);
	EXPECT_LT(reader.returned_at - deadline, allowed(ON_TIME));
	queue_close(&neighbour);
}

TEST_HARNESS_MAIN
