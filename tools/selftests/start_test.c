// SPDX-License-Identifier: GPL-2.0-only
/* Making timers in one call, changing their cookies, and getting their memory ahead of need. */
#include <sys/resource.h>

#include "harness.h"

LIBRARY_FIXTURE(start);
SOLO_VARIANTS(start);

TEST_F(start, makes_an_armed_timer_that_outlives_its_event)
{
	const int64_t deadlines[] = { kt4_deadline(2 * MSEC), 5, 0, INT64_MIN };
	struct kt4_event event;

	for (size_t i = 0; i < ARRAY_SIZE(deadlines); i++) {
		kt4_id id = 0;

		ASSERT_EQ(0, kt4_start(LIB, 10 + i, deadlines[i], &id));
		ASSERT_EQ(1, kt4_next(LIB, &event, kt4_deadline(PATIENCE)));
		EXPECT_GE(kt4_now(), deadlines[i]);
		EXPECT_EQ(id, event.id);
		EXPECT_EQ(10 + i, event.cookie);
		EXPECT_EQ(deadlines[i] > 0 ? deadlines[i] : 1, event.deadline_ns);
		ASSERT_EQ(0, kt4_reset(LIB, id, KT4_NEVER));
	}
	ASSERT_QUIET(&self->q, 0);
}

TEST_F(start, refuses_in_a_full_queue_until_a_delete)
{
	kt4_id first, id = 0;

	REOPEN(.max_timers = 1);
	ASSERT_EQ(0, kt4_start(LIB, 0, KT4_NEVER, &first));
	ASSERT_EQ(-ENOSPC, kt4_start(LIB, 0, 1, &id));
	ASSERT_QUIET(&self->q, 0);
	ASSERT_EQ(1, kt4_delete(LIB, first));
	ASSERT_EQ(0, kt4_start(LIB, 0, 2, &id));
	ASSERT_EQ(-ENOENT, kt4_stop(LIB, first));
	ASSERT_FIRES(&self->q, id, 2);
}

TEST_F(start, new_cookie_reaches_an_event_that_is_due_already)
{
	kt4_id *ids = armed_timers(&self->q, 2, 1, 1);
	struct kt4_event event;

	/* This fetches both. */
	ASSERT_FIRES(&self->q, ids[0], 1);
	ASSERT_EQ(0, kt4_set_cookie(LIB, ids[1], UINT64_MAX));
	ASSERT_EQ(1, kt4_next(LIB, &event, 0));
	EXPECT_EQ(ids[1], event.id);
	EXPECT_EQ(UINT64_MAX, event.cookie);
	free(ids);
}

TEST_F(start, new_cookie_changes_nothing_else)
{
	kt4_id id = new_timer(&self->q, 1);
	int64_t far = kt4_deadline(HOUR);
	struct kt4_timer timer;

	ASSERT_EQ(0, kt4_reset_periodic(LIB, id, far, SEC));
	ASSERT_EQ(0, kt4_set_cookie(LIB, id, 2));
	ASSERT_EQ(1, kt4_query(LIB, id, &timer));
	EXPECT_EQ(2, timer.cookie);
	EXPECT_EQ(far, timer.deadline_ns);
	EXPECT_EQ(SEC, timer.period_ns);
}

TEST_F(start, stale_id_sets_no_cookie)
{
	struct kt4_timer timer;
	kt4_id stale, id;

	REOPEN(.max_timers = 1);
	ASSERT_EQ(-ENOENT, kt4_set_cookie(LIB, 0, 1));
	stale = new_timer(&self->q, 0);
	ASSERT_EQ(0, kt4_delete(LIB, stale));
	ASSERT_EQ(-ENOENT, kt4_set_cookie(LIB, stale, 1));
	id = new_timer(&self->q, 7);
	ASSERT_EQ(-ENOENT, kt4_set_cookie(LIB, stale, 1));
	ASSERT_EQ(0, kt4_query(LIB, id, &timer));
	EXPECT_EQ(7, timer.cookie);
}

TEST_F(start, reserve_counts_all_timers_up_to_the_limit)
{
	struct kt4_usage usage;
	kt4_id id;

	REOPEN(.max_timers = 5000);
	ASSERT_EQ(0, kt4_reserve(LIB, 0));
	id = armed_timer(&self->q, 0, 1);
	ASSERT_EQ(-ENOSPC, kt4_reserve(LIB, 5001));
	ASSERT_EQ(-ENOSPC, kt4_reserve(LIB, UINT32_MAX));
	ASSERT_EQ(0, kt4_reserve(LIB, 3000));
	ASSERT_EQ(0, kt4_reserve(LIB, 10));
	ASSERT_EQ(0, kt4_counts(LIB, &usage));
	EXPECT_EQ(1, usage.timers);
	EXPECT_GE(usage.slots, 3000);
	EXPECT_LT(usage.slots, 5000);

	/* The tree has grown taller over this timer. */
	ASSERT_FIRES(&self->q, id, 1);
	ASSERT_EQ(0, kt4_reserve(LIB, 5000));
	free(armed_timers(&self->q, 4999, KT4_NEVER, 0));
	ASSERT_EQ(-ENOSPC, kt4_create(LIB, 0, &id));
}

/* Arm each timer in every way, making those whose id is 0. Returns the faults, or an error. */
static long faults_of_arming(struct kt4_queue *q, kt4_id *ids, int count)
{
	const int64_t far = kt4_deadline(HOUR);
	long before = page_faults();

	for (int i = 0; i < count; i++) {
		if ((ids[i] ? kt4_reset(q, ids[i], far) : kt4_start(q, i, far, &ids[i])) ||
		    kt4_reset_periodic(q, ids[i], far - 1, SEC) != 1 ||
		    kt4_reset(q, ids[i], i % 1000 ? far - 2 : 1) != 1)
			return -EIO;
	}
	return page_faults() - before;
}

static void expect_no_faults(struct __test_metadata *_metadata, const struct queue_ops *ops,
			     bool reserve)
{
	enum { COUNT = 20000 };
	static kt4_id ids[COUNT];

	/* The first round brings in the code and the stack. */
	for (int count = COUNT / 10; count <= COUNT; count *= 10) {
		struct queue q;
		long faults;

		ASSERT_EQ(0, queue_open(&q, ops, NULL));
		if (reserve)
			ASSERT_EQ(0, kt4_reserve(q.priv, count));
		for (int i = 0; i < count; i++)
			ids[i] = reserve ? 0 : new_timer(&q, i);
		faults = faults_of_arming(q.priv, ids, count);
		ASSERT_LE(0, faults);
		if (count == COUNT)
			EXPECT_EQ(0, faults);
		queue_close(&q);
	}
}

TEST_F(start, reserved_timers_take_no_page_fault)
{
	expect_no_faults(_metadata, variant->ops, true);
}

TEST_F(start, arming_takes_no_page_fault_after_growth)
{
	expect_no_faults(_metadata, variant->ops, false);
}

LIBRARY_FIXTURE(shared);

/* A cookie is the address at which its timer's id must be by now. */
static int check_ids(struct call *call)
{
	for (int i = 0; i < *(int *)call->arg; i++) {
		if (call_next(call) != 1 ||
		    *(kt4_id *)(uintptr_t)call->event.cookie != call->event.id)
			return -EIO;
	}
	return 0;
}

TEST_F(shared, id_is_stored_before_another_thread_gets_the_event)
{
	int count = 2000;
	struct call reader = { .fn = check_ids, .q = &self->q, .arg = &count };
	kt4_id *ids = zalloc(count, sizeof(*ids));

	call_start(&reader);
	for (int i = 0; i < count; i++)
		ASSERT_EQ(0, kt4_start(LIB, (uintptr_t)&ids[i], i % 2 ? 1 : kt4_now(), &ids[i]));
	ASSERT_EQ(0, call_finish(&reader));
	free(ids);
}

TEST_F(shared, there_is_nothing_to_disown)
{
	ASSERT_EQ(-EINVAL, kt4_disown(LIB));
}

TEST_HARNESS_MAIN
