// SPDX-License-Identifier: GPL-2.0-only
/* Asking the library about one timer, or all of a queue's. */
#include "harness.h"

LIBRARY_FIXTURE(query);
SOLO_VARIANTS(query);

#define ASSERT_STATE(timer, deadline, period, kind)				\
do {										\
	struct kt4_timer __state;						\
										\
	ASSERT_EQ((deadline) != 0, kt4_query(LIB, timer, &__state));		\
	ASSERT_EQ(timer, __state.id);						\
	ASSERT_EQ(7, __state.cookie);						\
	ASSERT_EQ(deadline, __state.deadline_ns);				\
	ASSERT_EQ(period, __state.period_ns);					\
	ASSERT_EQ(kind, __state.flags);						\
} while (0)

TEST_F(query, follows_a_timer_through_its_states)
{
	kt4_id id = new_timer(&self->q, 7);
	int64_t now = kt4_now();
	struct kt4_timer timer;

	ASSERT_STATE(id, 0, 0, 0);
	ASSERT_EQ(0, kt4_reset(LIB, id, KT4_NEVER));
	ASSERT_STATE(id, KT4_NEVER, 0, 0);
	ASSERT_EQ(1, kt4_reset(LIB, id, -5));
	ASSERT_STATE(id, 1, 0, 0);
	ASSERT_FIRES(&self->q, id, 1);
	ASSERT_STATE(id, 0, 0, 0);

	ASSERT_EQ(0, kt4_reset_periodic(LIB, id, now, HOUR));
	ASSERT_STATE(id, now, HOUR, 0);
	ASSERT_FIRES(&self->q, id, now);
	ASSERT_STATE(id, now + HOUR, HOUR, 0);
	ASSERT_EQ(1, kt4_stop(LIB, id));
	ASSERT_STATE(id, 0, 0, 0);

	ASSERT_EQ(0, kt4_delete(LIB, id));
	ASSERT_EQ(-ENOENT, kt4_query(LIB, id, &timer));
	ASSERT_EQ(0, kt4_create_chan(LIB, 7, &id));
	ASSERT_STATE(id, 0, 0, KT4_TIMER_CHAN);
}

struct walk {
	struct kt4_queue *q;
	int visits, stop_at;
	uint64_t cookies, afters;
};

static int delete_each(void *arg, const struct kt4_timer *timer)
{
	struct walk *walk = arg;

	walk->cookies += timer->cookie;
	walk->afters += timer->flags == KT4_TIMER_AFTER;
	if (kt4_delete(walk->q, timer->id) < 0)
		return -EIO;
	return ++walk->visits == walk->stop_at ? 42 : 0;
}

TEST_F(query, walk_visits_each_timer_once_and_may_delete_it)
{
	enum { COUNT = 300 };
	kt4_id *ids = armed_timers(&self->q, COUNT, kt4_deadline(HOUR), 1);
	struct walk walk = { .q = LIB, .stop_at = 10 };

	ASSERT_EQ(1, kt4_delete(LIB, ids[0]));
	ASSERT_EQ(1, kt4_stop(LIB, ids[1]));
	ASSERT_EQ(0, kt4_after(LIB, HOUR, COUNT));
	ASSERT_EQ(42, kt4_for_each(LIB, delete_each, &walk));
	ASSERT_EQ(10, walk.visits);
	ASSERT_EQ(0, kt4_for_each(LIB, delete_each, &walk));
	ASSERT_EQ(0, kt4_for_each(LIB, delete_each, &walk));
	ASSERT_EQ(COUNT, walk.visits);
	ASSERT_EQ(COUNT * (COUNT + 1) / 2, walk.cookies);
	ASSERT_EQ(1, walk.afters);
	free(ids);
}

TEST_F(query, counts_include_timers_that_were_only_stopped)
{
	struct kt4_usage usage;
	kt4_id *ids;

	REOPEN(.max_timers = 1000);
	ids = armed_timers(&self->q, 10, kt4_deadline(HOUR), 0);
	ASSERT_EQ(1, kt4_delete(LIB, ids[0]));
	ASSERT_EQ(1, kt4_stop(LIB, ids[1]));
	ASSERT_EQ(1, kt4_stop(LIB, ids[2]));
	ASSERT_EQ(1, kt4_reset(LIB, ids[3], 1));

	ASSERT_EQ(0, kt4_counts(LIB, &usage));
	EXPECT_EQ(9, usage.timers);
	EXPECT_EQ(7, usage.pending);
	EXPECT_EQ(1, usage.due);
	EXPECT_GE(usage.slots, 10);
	EXPECT_LT(usage.slots, 1000);
	EXPECT_EQ(1000, usage.max_timers);
	free(ids);
}

static void assert_all_give(struct __test_metadata *_metadata, struct kt4_queue *q, kt4_id id,
			    int error)
{
	struct kt4_usage usage;
	struct kt4_timer timer;

	EXPECT_EQ(error, kt4_query(q, id, &timer));
	if (error != -ESHUTDOWN) {
		EXPECT_EQ(error, kt4_for_each(q, delete_each, NULL));
		EXPECT_EQ(error, kt4_counts(q, &usage));
	}
	EXPECT_EQ(error, kt4_dispatch(q, NULL, NULL, KT4_NEVER));
	EXPECT_EQ(error, kt4_delete_sync(q, id));
	EXPECT_EQ(error, kt4_wait_fd(q, id, -1, 0));
	EXPECT_EQ(error, kt4_create_chan(q, 0, &id));
	EXPECT_EQ(error, kt4_start(q, 0, 1, &id));
	EXPECT_EQ(error, kt4_set_cookie(q, id, 0));
	EXPECT_EQ(error, kt4_reserve(q, 1));
	EXPECT_EQ(error, kt4_due(q));
	EXPECT_EQ(error, kt4_dispatch_at(q, NULL, NULL, 1));
	EXPECT_EQ(error, kt4_disown(q));
	EXPECT_EQ(error, kt4_advance(q, 1));
	EXPECT_EQ(error, kt4_reset(q, id, 1));
}

TEST_F(query, calls_fail_in_a_child_and_after_shutdown)
{
	kt4_id id = armed_timer(&self->q, 0, 1);
	pid_t child = fork();

	if (!child) {
		assert_all_give(_metadata, LIB, id, -ECHILD);
		queue_close(&self->q);
		_exit(_metadata->exit_code);
	}
	ASSERT_EQ(0, reap(child));
	ASSERT_FIRES(&self->q, id, 1);
	ASSERT_EQ(0, kt4_shutdown(LIB));
	assert_all_give(_metadata, LIB, id, -ESHUTDOWN);
}

static int wait_for_nothing(struct call *call)
{
	return kt4_wait_fd(call->q->priv, call->id, -1, 0);
}

static int (*const fns[])(struct call *) = {
	call_wait, wait_for_nothing, call_sleep, call_next, call_next, call_next,
};

TEST_F(query, blocked_calls_are_counted)
{
	struct call calls[ARRAY_SIZE(fns)];
	struct kt4_usage usage;
	kt4_id id;

	if (queue_is_solo(&self->q))
		SKIP(return, "needs several threads");
	ASSERT_EQ(0, kt4_create_chan(LIB, 0, &id));
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		ASSERT_EQ(0, kt4_counts(LIB, &usage));
		ASSERT_LE(usage.blocked, i);
		calls[i] = (struct call){ .fn = fns[i], .q = &self->q, .id = id };
		call_start(&calls[i]);
		ASSERT_TRUE(eventually(!kt4_counts(LIB, &usage) && usage.blocked == i + 1));
	}
	ASSERT_EQ(0, kt4_delete(LIB, id));
	ASSERT_EQ(0, kt4_counts(LIB, &usage));
	ASSERT_LE(usage.blocked, ARRAY_SIZE(calls) - 2);

	ASSERT_EQ(0, kt4_shutdown(LIB));
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		ASSERT_GT(0, call_finish(&calls[i]));
	kt4_counts(LIB, &usage);
	ASSERT_EQ(0, usage.blocked);
}

TEST_HARNESS_MAIN
