// SPDX-License-Identifier: GPL-2.0-only
/* A queue keeps its order when its owner changes CPU, and its interrupts follow. */
#include "dice.h"
#include "harness.h"

#define TIMERS 1000

DEVICE_FIXTURE(migration);

/* Give the timers the deadlines from @first on in a random order, half of them from each CPU. */
static void arm_shuffled(struct __test_metadata *_metadata, struct queue *q, kt4_id *ids,
			 int64_t first)
{
	struct dice dice = dice_from(1);
	int ranks[TIMERS];

	for (int i = 0; i < TIMERS; i++) {
		int other = roll(&dice, i + 1);

		ranks[i] = i;
		ranks[i] = ranks[other];
		ranks[other] = i;
	}
	for (int i = 0; i < TIMERS; i++) {
		if (i % (TIMERS / 2) == 0)
			pin_to_cpu(i / (TIMERS / 2));
		ASSERT_LE(0, queue_reset(q, ids[i], first + ranks[i] * USEC));
	}
}

static void expect_order(struct __test_metadata *_metadata, struct queue *q, kt4_id *ids)
{
	int64_t first, lead = 20 * MSEC;
	struct kt4_event event;
	int misplaced = 0;

	/* Order is promised among timers armed ahead of time, which a stall can prevent. */
	do {
		lead *= 2;
		first = kt4_deadline(lead);
		arm_shuffled(_metadata, q, ids, first);
	} while (kt4_now() >= first);

	sleep_until(first + TIMERS * USEC);
	for (int rank = 0; rank < TIMERS; rank++) {
		ASSERT_EQ(1, queue_next(q, &event, KT4_NEVER));
		misplaced += event.deadline_ns != first + rank * USEC;
	}
	EXPECT_EQ(0, misplaced);
}

TEST_F(migration, timers_armed_on_two_cpus_come_in_order)
{
	kt4_id ids[TIMERS];

	if (nr_cpus() < 2)
		SKIP(return, "needs two CPUs");
	for (int i = 0; i < TIMERS; i++)
		ids[i] = new_timer(&self->q, 0);
	expect_order(_metadata, &self->q, ids);
}

TEST_F(migration, timers_moved_earlier_on_two_cpus_come_in_order)
{
	kt4_id *ids;

	if (nr_cpus() < 2)
		SKIP(return, "needs two CPUs");
	ids = armed_timers(&self->q, TIMERS, kt4_deadline(HOUR), USEC);
	expect_order(_metadata, &self->q, ids);
	free(ids);
}

TEST_F(migration, interrupts_follow_the_owner)
{
	const int64_t timeout = 20 * MSEC;
	int64_t left_ticks, new_ticks;
	kt4_id id;

	if (nr_cpus() < 2)
		SKIP(return, "needs two CPUs");
	pin_to_cpu(0);
	id = armed_timer(&self->q, 0, kt4_deadline(timeout));
	pin_to_cpu(1);
	left_ticks = cpu_counter(0, "ticks");
	new_ticks = cpu_counter(1, "ticks");

	for (int quarter = 0; quarter < 4 * 20; quarter++) {
		ASSERT_LE(0, queue_reset(&self->q, id, kt4_deadline(timeout)));
		ASSERT_LE(0, poll_until(self->q.fd, kt4_deadline(timeout / 4)));
	}
	ASSERT_EQ(POLLIN, poll_until(self->q.fd, kt4_deadline(PATIENCE)));

	/* The CPU that was left may still wake for what it had been told. */
	EXPECT_LE(cpu_counter(0, "ticks") - left_ticks, 2);
	EXPECT_GT(cpu_counter(1, "ticks") - new_ticks, 0);
}

TEST_HARNESS_MAIN
