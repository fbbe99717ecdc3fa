// SPDX-License-Identifier: GPL-2.0-only
/* Ids, capacity, fire-and-forget timers and slack, on every kind of queue. */
#include "harness.h"

DEVICE_FIXTURE(queue);
QUEUE_VARIANT(queue, process);
SOLO_VARIANTS(queue);

static void assert_no_such_timer(struct __test_metadata *_metadata, struct queue *q, kt4_id id)
{
	struct kt4_event event;

	ASSERT_EQ(-ENOENT, queue_reset(q, id, 1));
	ASSERT_EQ(-ENOENT, queue_reset_periodic(q, id, 1, 1));
	ASSERT_EQ(-ENOENT, queue_stop(q, id));
	ASSERT_EQ(-ENOENT, queue_wait(q, id, &event, KT4_NEVER));
	ASSERT_EQ(-ENOENT, queue_delete(q, id));
}

TEST_F(queue, made_up_ids_touch_nothing)
{
	kt4_id id = armed_timer(&self->q, 0, 1);

	assert_no_such_timer(_metadata, &self->q, 0);
	assert_no_such_timer(_metadata, &self->q, UINT64_MAX);
	for (int bit = 0; bit < 64; bit++)
		assert_no_such_timer(_metadata, &self->q, id ^ 1ULL << bit);
	ASSERT_FIRES(&self->q, id, 1);
	ASSERT_QUIET(&self->q, 0);
}

TEST_F(queue, stale_id_misses_the_slots_next_timer)
{
	kt4_id stale, id;

	REOPEN(.max_timers = 1);
	stale = armed_timer(&self->q, 0, 1);
	ASSERT_EQ(1, queue_delete(&self->q, stale));
	assert_no_such_timer(_metadata, &self->q, stale);

	id = armed_timer(&self->q, 0, 2);
	assert_no_such_timer(_metadata, &self->q, stale);
	ASSERT_FIRES(&self->q, id, 2);
}

/* Generations start at random, so the two first ids differ too. */
TEST_F(queue, id_from_another_queue_touches_nothing)
{
	kt4_id ours = armed_timer(&self->q, 0, 1), theirs;
	struct queue other;

	ASSERT_EQ(0, queue_open(&other, variant->ops, NULL));
	theirs = armed_timer(&other, 0, 2);
	assert_no_such_timer(_metadata, &self->q, theirs);
	assert_no_such_timer(_metadata, &other, ours);
	ASSERT_FIRES(&self->q, ours, 1);
	ASSERT_FIRES(&other, theirs, 2);
	queue_close(&other);
}

TEST_F(queue, handler_deletes_a_timer_of_its_batch)
{
	int64_t deadline = kt4_deadline(2 * MSEC);
	struct kt4_event event;
	kt4_id *ids, successor;

	REOPEN(.max_timers = 2);
	ids = armed_timers(&self->q, 2, deadline, 0);
	sleep_until(deadline);
	ASSERT_EQ(1, queue_next(&self->q, &event, KT4_NEVER));
	/* This fires the second timer too, if the read has not. */
	ASSERT_EQ(POLLIN, poll_until(self->q.fd, 0));
	if (!queue_in_process(&self->q))
		ASSERT_EQ(2, fdinfo(self->q.fd, "fired"));
	ASSERT_EQ(1, queue_delete(&self->q, ids[!event.cookie]));
	successor = armed_timer(&self->q, 7, kt4_deadline(HOUR));
	ASSERT_QUIET(&self->q, 5 * MSEC);

	/* Even with the very same deadline, the event is the successor's own. */
	ASSERT_EQ(1, queue_reset(&self->q, successor, deadline));
	ASSERT_FIRES(&self->q, successor, deadline);
	ASSERT_QUIET(&self->q, 0);
	free(ids);
}

TEST_F(queue, full_queue_refuses_until_a_delete)
{
	kt4_id *ids, id;

	REOPEN(.max_timers = 3);
	ids = armed_timers(&self->q, 3, kt4_deadline(HOUR), 0);
	ASSERT_EQ(-ENOSPC, queue_create(&self->q, 0, &id));
	ASSERT_EQ(-ENOSPC, queue_after(&self->q, 0, 0));
	ASSERT_EQ(1, queue_delete(&self->q, ids[1]));
	ASSERT_EQ(0, queue_create(&self->q, 0, &id));
	ASSERT_EQ(2, timers_armed(&self->q));
	free(ids);
}

TEST_F(queue, after_frees_its_timer_on_delivery)
{
	static const int64_t delays[] = { 2 * MSEC, 0, -1, INT64_MIN };
	struct kt4_event event;

	REOPEN(.max_timers = 1);
	for (size_t i = 0; i < ARRAY_SIZE(delays); i++) {
		int64_t start = kt4_now();

		ASSERT_EQ(0, queue_after(&self->q, delays[i], i));
		ASSERT_EQ(-ENOSPC, queue_after(&self->q, 0, 0));
		ASSERT_EQ(1, queue_next(&self->q, &event, delays[i] > 0 ? KT4_NEVER : 0));
		ASSERT_EQ(i, event.cookie);
		ASSERT_EQ(1, event.count);
		ASSERT_GE(event.deadline_ns, delays[i] > 0 ? start + delays[i] : 1);
		ASSERT_GE(kt4_now(), event.deadline_ns);
		assert_no_such_timer(_metadata, &self->q, event.id);
	}
}

TEST_F(queue, slack_keeps_the_deadline)
{
	int64_t deadline;
	kt4_id id;

	REOPEN(.slack_ns = 10 * MSEC);
	id = new_timer(&self->q, 0);
	for (int i = 0; i < 4; i++) {
		deadline = kt4_deadline(i * 3 * MSEC);
		ASSERT_EQ(0, queue_reset(&self->q, id, deadline));
		ASSERT_FIRES(&self->q, id, deadline);
	}
}

TEST_F(queue, huge_slack_does_not_wrap)
{
	struct queue slack[NR_HUGE];
	int64_t deadline;
	kt4_id near;

	pin_to_cpu(0);
	for (int i = 0; i < NR_HUGE; i++) {
		struct kt4_options options = { .slack_ns = huge_time(i) };

		ASSERT_EQ(0, queue_open(&slack[i], variant->ops, &options));
		armed_timer(&slack[i], 0, kt4_deadline(HOUR));
		armed_timer(&slack[i], 0, INT64_MAX - 1);
	}
	deadline = kt4_deadline(25 * MSEC);
	near = armed_timer(&self->q, 0, deadline);

	ASSERT_FIRES(&self->q, near, deadline);
	for (int i = 0; i < NR_HUGE; i++) {
		ASSERT_QUIET(&slack[i], 0);
		ASSERT_EQ(2, timers_armed(&slack[i]));
		queue_close(&slack[i]);
	}
}

TEST_F(queue, bad_options_are_refused)
{
	struct kt4_options negative = { .slack_ns = -1 };
	uint32_t limit = queue_in_process(&self->q) ? 1 << 24 : module_param("max_timers");
	struct kt4_options large = { .max_timers = limit + 1 };
	struct queue q;

	ASSERT_EQ(-EINVAL, queue_open(&q, variant->ops, &negative));
	ASSERT_EQ(-E2BIG, queue_open(&q, variant->ops, &large));
	REOPEN(.max_timers = limit);
}

TEST_HARNESS_MAIN
