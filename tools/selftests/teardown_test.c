// SPDX-License-Identifier: GPL-2.0-only
/* Deleting from handlers, and handing back a queue's timers after shutdown. */
#include <semaphore.h>

#include "harness.h"

LIBRARY_FIXTURE(teardown);

#define MAX_LINKS 3

/* A thread whose handler, once all have been entered, deletes the timer of the next link. */
struct link {
	struct queue own, *q;
	kt4_id id;
	struct link *next;
	struct call call;
	sem_t entered, go;
	atomic_bool deleting, returned;
	bool next_had_returned;
	int result;
};

static void delete_next(void *arg, const struct kt4_event *event __attribute__((unused)))
{
	struct link *link = arg;

	sem_post(&link->entered);
	sem_wait(&link->go);
	if (link->next) {
		link->deleting = true;
		link->result = kt4_delete_sync(link->next->q->priv, link->next->id);
		link->next_had_returned = link->next->returned;
	}
	link->returned = true;
}

static int dispatch_link(struct call *call)
{
	return kt4_dispatch(call->q->priv, delete_next, call->arg, KT4_NEVER);
}

/* The links share @q, or each has a queue like it. */
static void start_links(struct __test_metadata *_metadata, struct link *links, int count,
			struct queue *q, bool shared)
{
	for (struct link *link = links; link < links + count; link++) {
		*link = (struct link){ .q = shared ? q : &link->own, .next = link + 1 };
		if (!shared)
			ASSERT_EQ(0, queue_open(link->q, q->ops, NULL));
		link->id = armed_timer(link->q, 0, 1);
		link->call = (struct call){ .fn = dispatch_link, .q = link->q, .arg = link };
		sem_init(&link->entered, 0, 0);
		sem_init(&link->go, 0, 0);
		call_start(&link->call);
		sem_wait(&link->entered);
	}
}

static void finish_links(struct __test_metadata *_metadata, struct link *links, int count)
{
	for (int i = 0; i < count; i++)
		EXPECT_EQ(1, call_finish(&links[i].call));
	for (int i = 0; i < count; i++)
		queue_close(&links[i].own);
}

TEST_F(teardown, a_handler_waits_for_another)
{
	for (int shared = 0; shared < 2; shared++) {
		struct link links[MAX_LINKS];

		start_links(_metadata, links, MAX_LINKS, &self->q, shared);
		links[MAX_LINKS - 1].next = NULL;
		/* The first then waits for one that is waiting, which is no cycle. */
		for (int i = MAX_LINKS - 2; i >= 0; i--) {
			sem_post(&links[i].go);
			ASSERT_TRUE(eventually(links[i].deleting));
			sleep_for(10 * MSEC);
		}
		sem_post(&links[MAX_LINKS - 1].go);
		finish_links(_metadata, links, MAX_LINKS);
		for (int i = 0; i < MAX_LINKS - 1; i++) {
			EXPECT_EQ(0, links[i].result);
			EXPECT_TRUE(links[i].next_had_returned);
		}
	}
}

TEST_F(teardown, only_the_wait_that_would_close_a_cycle_is_refused)
{
	for (int round = 0; round < 20; round++) {
		int count = 2 + round % 2, refused = 0;
		struct link links[MAX_LINKS];

		start_links(_metadata, links, count, &self->q, round & 2);
		links[count - 1].next = links;
		for (int i = 0; i < count; i++)
			sem_post(&links[i].go);
		finish_links(_metadata, links, count);
		for (int i = 0; i < count; i++) {
			refused += links[i].result == -EDEADLK;
			EXPECT_EQ(links[i].next_had_returned ? 0 : -EDEADLK, links[i].result);
		}
		ASSERT_EQ(1, refused);
	}
}

struct nest {
	struct kt4_queue *q;
	kt4_id outer;
	int of_outer, of_inner, of_own;
};

static void inner_handler(void *arg, const struct kt4_event *event)
{
	struct nest *nest = arg;

	nest->of_outer = kt4_delete_sync(nest->q, nest->outer);
	nest->of_inner = kt4_delete_sync(nest->q, event->id);
}

static void outer_handler(void *arg, const struct kt4_event *event)
{
	struct nest *nest = arg;
	kt4_id id;

	kt4_start(nest->q, 0, 1, &id);
	kt4_dispatch(nest->q, inner_handler, nest, 0);
	nest->of_own = kt4_delete_sync(nest->q, event->id);
}

TEST_F(teardown, a_handler_may_delete_its_own_timer_but_not_wait_for_its_caller)
{
	for (int solo = 0; solo < 2; solo++) {
		struct nest nest = { .of_inner = 1 };

		REOPEN(.flags = solo ? KT4_ONE_THREAD : 0);
		nest.q = LIB;
		nest.outer = armed_timer(&self->q, 0, 1);
		ASSERT_EQ(1, kt4_dispatch(LIB, outer_handler, &nest, 0));
		EXPECT_EQ(-EDEADLK, nest.of_outer);
		EXPECT_EQ(0, nest.of_inner);
		EXPECT_EQ(-ENOENT, nest.of_own);
	}
}

static int call_delete_sync(struct call *call)
{
	return kt4_delete_sync(call->q->priv, call->id);
}

/* -ESHUTDOWN would say that no handler is running. */
TEST_F(teardown, another_thread_is_not_told_that_it_has_waited_for_the_owner)
{
	struct call other = { .fn = call_delete_sync, .q = &self->q };

	REOPEN(.flags = KT4_ONE_THREAD);
	other.id = new_timer(&self->q, 0);
	ASSERT_EQ(0, kt4_shutdown(LIB));
	call_start(&other);
	ASSERT_EQ(-EPERM, call_finish(&other));
	ASSERT_EQ(-ESHUTDOWN, call_delete_sync(&other));
}

static int note_timer(void *timers, const struct kt4_timer *timer)
{
	((struct kt4_timer *)timers)[timer->cookie] = *timer;
	return 0;
}

TEST_F(teardown, a_walk_after_shutdown_shows_each_timer_as_it_was)
{
	enum { IDLE, ARMED, FIRED, TICKER, DELETED, KINDS };

	for (int solo = 0; solo < 2; solo++) {
		struct kt4_timer seen[KINDS] = {};
		struct kt4_usage usage;
		kt4_id ids[KINDS];

		REOPEN(.flags = solo ? KT4_ONE_THREAD : 0);
		for (int i = 0; i < KINDS; i++)
			ids[i] = new_timer(&self->q, i);
		ASSERT_EQ(0, kt4_reset(LIB, ids[ARMED], KT4_NEVER));
		ASSERT_EQ(0, kt4_reset(LIB, ids[FIRED], 5));
		ASSERT_EQ(0, kt4_reset_periodic(LIB, ids[TICKER], 7, SEC));
		ASSERT_EQ(0, kt4_delete(LIB, ids[DELETED]));
		ASSERT_EQ(POLLIN, poll_until(self->q.fd, kt4_deadline(PATIENCE)));
		ASSERT_EQ(0, kt4_shutdown(LIB));

		ASSERT_EQ(0, kt4_for_each(LIB, note_timer, seen));
		for (int i = 0; i < KINDS; i++)
			EXPECT_EQ(i == DELETED ? 0 : ids[i], seen[i].id);
		EXPECT_EQ(0, seen[IDLE].deadline_ns);
		EXPECT_EQ(KT4_NEVER, seen[ARMED].deadline_ns);
		EXPECT_EQ(5, seen[FIRED].deadline_ns);
		EXPECT_EQ(7, seen[TICKER].deadline_ns);
		EXPECT_EQ(SEC, seen[TICKER].period_ns);

		ASSERT_EQ(0, kt4_counts(LIB, &usage));
		EXPECT_EQ(4, usage.timers);
		EXPECT_EQ(3, usage.pending);
	}
}

/* Timers that are pending by what the calls have returned, less those that the walk has seen */
static atomic_long unaccounted;

/* Each new timer is the first to come, so arming it makes a system call. */
static int keep_arming(struct call *call)
{
	int64_t deadline = kt4_deadline(HOUR);
	struct kt4_queue *q = call->q->priv;
	int ret = 0;

	for (int i = 0; ret >= 0; i++) {
		kt4_id id = 0;

		if (call->duration)
			deadline -= SEC / 10;
		ret = i % 3 == 0 ? kt4_start(q, 0, deadline, &id) :
		      i % 3 == 1 ? kt4_after(q, 0, 0) :
				   kt4_create(q, 0, &id) ?: kt4_reset(q, id, deadline);
		unaccounted += !ret;
		if (!ret && id && i % 8)
			unaccounted -= kt4_delete(q, id) == 1;
	}
	return ret;
}

static int keep_taking(struct call *call)
{
	int ret;

	while ((ret = call_next(call)) > 0)
		unaccounted--;
	return ret;
}

static int account(void *arg __attribute__((unused)), const struct kt4_timer *timer)
{
	unaccounted -= timer->deadline_ns != 0;
	return 0;
}

TEST_F(teardown, a_walk_after_shutdown_misses_nothing_that_other_threads_did)
{
	for (int round = 0; round < 50; round++) {
		struct call calls[] = {
			{ .fn = keep_arming, .q = &self->q },
			{ .fn = keep_arming, .q = &self->q, .duration = 1 },
			{ .fn = keep_taking, .q = &self->q },
		};

		REOPEN(.max_timers = 1 << 24);
		for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
			call_start(&calls[i]);
		ASSERT_TRUE(eventually(unaccounted > 20));
		ASSERT_EQ(0, kt4_shutdown(LIB));
		ASSERT_EQ(0, kt4_for_each(LIB, account, NULL));
		for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
			ASSERT_EQ(-ESHUTDOWN, call_finish(&calls[i]));
		ASSERT_EQ(0, (long)unaccounted);
	}
}

TEST_HARNESS_MAIN
