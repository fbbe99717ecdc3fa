// SPDX-License-Identifier: GPL-2.0-only
/*
 * Races between threads. Each case runs for RUN_TIME, and beyond that until it
 * has seen every outcome often enough to mean something.
 */
#include "harness.h"

#define RUN_TIME	(300 * MSEC)
#define ENOUGH		20

static atomic_bool finished;

static bool keep_going(int64_t start, bool seen_enough)
{
	return kt4_now() - start < (seen_enough ? RUN_TIME : PATIENCE);
}

static int other_cpu(void)
{
	return nr_cpus() - 1;
}

TIMER_FIXTURE(races);
QUEUE_VARIANT(races, process);

/* Count events until the one of call->id. */
static int count_events(struct call *call)
{
	int count = 0, ret;

	pin_to_cpu(other_cpu());
	while ((ret = call_next(call)) == 1 && call->event.id != call->id) {
		if (kt4_now() < call->event.deadline_ns)
			return -ETIME;
		count += call->event.count;
	}
	return ret == 1 ? count : ret;
}

TEST_F(races, stop_against_expiry_has_one_outcome)
{
	struct call reader = { .fn = count_events, .q = &self->q, .id = new_timer(&self->q, 0) };
	int64_t start = kt4_now(), pause = 50 * USEC;
	kt4_id id = new_timer(&self->q, 0);
	int armings = 0, stopped = 0;

	call_start(&reader);
	pin_to_cpu(0);
	while (keep_going(start, stopped >= ENOUGH && armings - stopped >= ENOUGH)) {
		int64_t now = kt4_now();
		int pending;

		ASSERT_EQ(0, queue_reset(&self->q, id, now + 20 * USEC));
		armings++;
		while (kt4_now() < now + pause)
			;
		pending = queue_stop(&self->q, id);
		ASSERT_LE(0, pending);
		stopped += pending;
		/* Home in on the moment at which the event is delivered. */
		pause += pending ? pause / 8 + USEC : -pause / 8;
	}
	ASSERT_EQ(0, queue_reset(&self->q, reader.id, kt4_deadline(MSEC)));
	ASSERT_EQ(armings - stopped, call_finish(&reader));
	ASSERT_GE(stopped, ENOUGH);
	ASSERT_GE(armings - stopped, ENOUGH);
}

/* The kernel does not see a mapped queue's stops, and a channel timer is in no heap. */
QUEUE_FIXTURE(adjusting);
QUEUE_VARIANT(adjusting, plain);
QUEUE_VARIANT(adjusting, callback);
QUEUE_VARIANT(adjusting, work);

TEST_F(adjusting, reset_from_another_cpu)
{
	enum { CROWD = 8000 };
	int64_t start = kt4_now();
	bool overlapped = false;

	if (nr_cpus() < 2)
		SKIP(return, "needs several CPUs");
	while (!overlapped && keep_going(start, false)) {
		int64_t adjusts = counter("forced_adjusts"), deadline;
		kt4_id id, *ids;

		pin_to_cpu(0);
		ids = armed_timers(&self->q, CROWD, kt4_deadline(HOUR), 10 * MSEC);
		id = armed_timer(&self->q, 0, kt4_deadline(HOUR + 10 * SEC));
		ASSERT_EQ(1, queue_stop(&self->q, id));

		pin_to_cpu(other_cpu());
		for (int i = 0; i < CROWD / 4 + 2; i++)
			ASSERT_EQ(1, queue_stop(&self->q, ids[i * 3 + 1]));
		deadline = kt4_deadline(MSEC);
		ASSERT_EQ(0, queue_reset(&self->q, id, deadline));
		overlapped = counter("forced_adjusts") > adjusts && counter("zombies") > 2;

		ASSERT_FIRES(&self->q, id, deadline);
		ASSERT_QUIET(&self->q, 5 * MSEC);
		queue_close(&self->q);
		ASSERT_EQ(0, queue_open(&self->q, variant->ops, NULL));
		free(ids);
	}
	ASSERT_TRUE(overlapped);
}

DEVICE_FIXTURE(sharing);
QUEUE_VARIANT(sharing, process);

static _Atomic kt4_id victim;
static atomic_int hits, misses;

/* Arm whatever id was last published, with a past deadline that tells which it was. */
static int64_t signature(kt4_id id)
{
	return 1 + id % 999983;
}

static int poke_victims(struct call *call)
{
	pin_to_cpu(other_cpu());
	while (!finished) {
		kt4_id id = victim;
		int ret = queue_reset(call->q, id, signature(id));

		if (ret < 0 && ret != -ENOENT)
			return ret;
		if (ret < 0)
			misses++;
		else
			hits++;
	}
	return 0;
}

TEST_F(sharing, stale_id_races_with_delete_and_reuse)
{
	struct call poker = { .fn = poke_victims, .q = &self->q };
	int64_t start = kt4_now();
	struct kt4_event event;

	REOPEN(.max_timers = 1);
	call_start(&poker);
	pin_to_cpu(0);
	while (keep_going(start, hits >= ENOUGH && misses >= ENOUGH)) {
		kt4_id id = new_timer(&self->q, 0);

		victim = id;
		if (queue_next(&self->q, &event, 0) == 1) {
			EXPECT_EQ(id, event.id);
			EXPECT_EQ(signature(id), event.deadline_ns);
		}
		EXPECT_LE(0, queue_delete(&self->q, id));

		/* The poker never learns this id, so it must not arm this timer. */
		id = new_timer(&self->q, 0);
		EXPECT_EQ(0, queue_next(&self->q, &event, 0));
		EXPECT_EQ(0, queue_delete(&self->q, id));
		if (_metadata->exit_code)
			break;
	}
	finished = true;
	ASSERT_EQ(0, call_finish(&poker));
	ASSERT_GE((int)hits, ENOUGH);
	ASSERT_GE((int)misses, ENOUGH);
}

static int reset_without_pause(struct call *call)
{
	int64_t deadline = kt4_deadline(HOUR);

	set_fifo(1);
	while (!finished) {
		int ret = queue_reset_periodic(call->q, call->id, deadline++, SEC);

		if (ret != 1)
			return ret ?: -ENODATA;
	}
	return 0;
}

/* If we spun on a slot that the thread we preempted has locked, neither would ever go on. */
TEST_F(sharing, fifo_threads_on_one_cpu_share_a_timer)
{
	struct call low = { .fn = reset_without_pause, .q = &self->q };
	int64_t start = kt4_now();

	low.id = armed_timer(&self->q, 0, kt4_deadline(HOUR));
	pin_to_cpu(other_cpu());
	set_fifo(2);
	call_start(&low);

	for (int round = 0; keep_going(start, round >= 10 * ENOUGH); round++) {
		sleep_for(200 * USEC);
		EXPECT_EQ(1, queue_reset_periodic(&self->q, low.id, kt4_deadline(HOUR), HOUR));
	}
	finished = true;
	ASSERT_EQ(0, call_finish(&low));
}

TEST_HARNESS_MAIN
