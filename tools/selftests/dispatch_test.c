// SPDX-License-Identifier: GPL-2.0-only
/* Handlers, and deletes that wait for them. */
#include <sched.h>
#include <semaphore.h>
#include <sys/epoll.h>

#include "harness.h"

#define BATCH KTIMER4_FETCH_MAX

LIBRARY_FIXTURE(dispatch);

/* For cases that start no thread. */
LIBRARY_FIXTURE(alone);
SOLO_VARIANTS(alone);

struct log {
	struct kt4_queue *q;
	int count;
	struct kt4_event events[2 * BATCH + 1];
	kt4_id victim;
	int result;
};

static void record(void *arg, const struct kt4_event *event)
{
	struct log *log = arg;

	log->events[log->count++ % ARRAY_SIZE(log->events)] = *event;
}

TEST_F(alone, waits_as_next_does)
{
	int64_t until = kt4_deadline(2 * MSEC), deadline;
	kt4_id id = new_timer(&self->q, 7);
	struct log log = {};

	ASSERT_EQ(0, kt4_dispatch(LIB, record, &log, 0));
	ASSERT_EQ(0, kt4_dispatch(LIB, record, &log, until));
	ASSERT_GE(kt4_now(), until);

	deadline = kt4_deadline(2 * MSEC);
	ASSERT_EQ(0, kt4_reset(LIB, id, deadline));
	ASSERT_EQ(1, kt4_dispatch(LIB, record, &log, KT4_NEVER));
	ASSERT_GE(kt4_now(), deadline);
	ASSERT_EQ(1, log.count);
	EXPECT_EQ(id, log.events[0].id);
	EXPECT_EQ(7, log.events[0].cookie);
	EXPECT_EQ(deadline, log.events[0].deadline_ns);
	EXPECT_EQ(1, log.events[0].count);
	ASSERT_EQ(0, kt4_stop(LIB, id));
}

TEST_F(alone, batches_are_bounded_and_leave_the_descriptor_readable)
{
	struct log log = {};

	free(armed_timers(&self->q, 2 * BATCH + 1, 1, 1));
	while (log.count < 2 * BATCH + 1) {
		int before = log.count, handled;

		ASSERT_EQ(POLLIN, poll_until(self->q.fd, 0));
		handled = kt4_dispatch(LIB, record, &log, 0);
		ASSERT_GT(handled, 0);
		ASSERT_LE(handled, BATCH);
		ASSERT_EQ(before + handled, log.count);
	}
	ASSERT_EQ(0, kt4_dispatch(LIB, record, &log, 0));
	ASSERT_EQ(0, poll_until(self->q.fd, 0));
}

static void rearm_in_the_past(void *arg, const struct kt4_event *event)
{
	kt4_reset(arg, event->id, event->deadline_ns);
}

TEST_F(alone, each_timer_runs_once_in_a_call)
{
	free(armed_timers(&self->q, 3, 1, 0));
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(3, kt4_dispatch(LIB, rearm_in_the_past, LIB, 0));
}

static void outlast_the_period(void *arg, const struct kt4_event *event)
{
	record(arg, event);
	sleep_for(11 * MSEC);
}

/* The loop of the README. The ticker is due again whenever its handler returns. */
TEST_F(alone, slow_handler_does_not_starve_io)
{
	struct epoll_event timers = { EPOLLIN, { .fd = self->q.fd } }, io = { EPOLLIN, {} };
	int epoll = epoll_create1(0), pipes[2];
	bool served = false;
	struct log log = {};

	ASSERT_EQ(0, pipe(pipes));
	io.data.fd = pipes[0];
	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, self->q.fd, &timers));
	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, pipes[0], &io));
	ASSERT_EQ(0, kt4_reset_periodic(LIB, new_timer(&self->q, 0), kt4_now(), 10 * MSEC));
	ASSERT_EQ(1, write(pipes[1], "", 1));

	while (!served) {
		struct epoll_event ready;

		ASSERT_EQ(1, epoll_wait(epoll, &ready, 1, -1));
		served = ready.data.fd == pipes[0];
		if (!served)
			ASSERT_LE(0, kt4_dispatch(LIB, outlast_the_period, &log, 0));
		ASSERT_LE(log.count, 2);
	}
}

static void delete_victim(void *arg, const struct kt4_event *event)
{
	struct log *log = arg;

	record(log, event);
	log->result = kt4_delete_sync(log->q, log->victim ^ event->id);
}

TEST_F(alone, handler_deletes_a_timer_of_its_batch)
{
	struct log log = { .q = LIB };

	log.victim = armed_timer(&self->q, 0, 1) ^ armed_timer(&self->q, 0, 1);
	ASSERT_EQ(1, kt4_dispatch(LIB, delete_victim, &log, 0));
	ASSERT_EQ(1, log.result);
	ASSERT_QUIET(&self->q, 0);
}

static void replace_self(void *arg, const struct kt4_event *event)
{
	struct log *log = arg;

	kt4_delete_sync(log->q, event->id);
	log->result = kt4_after(log->q, 0, 0);
}

TEST_F(alone, handler_reuses_its_slot_in_a_full_queue)
{
	struct log log;

	REOPEN(.max_timers = 1);
	log.q = LIB;
	armed_timer(&self->q, 0, 1);
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(1, kt4_dispatch(LIB, replace_self, &log, 0));
		ASSERT_EQ(0, log.result);
	}
}

static void shut_down(void *arg, const struct kt4_event *event __attribute__((unused)))
{
	kt4_shutdown(arg);
}

TEST_F(alone, shutdown_ends_the_batch)
{
	free(armed_timers(&self->q, 3, 1, 0));
	ASSERT_EQ(1, kt4_dispatch(LIB, shut_down, LIB, 0));
	ASSERT_EQ(-ESHUTDOWN, kt4_dispatch(LIB, shut_down, LIB, KT4_NEVER));
}

/* A thread whose handler stays in its first event until it is let go. */
struct stuck {
	struct call call;
	sem_t entered, released;
	bool cancelled;		/* rather than return */
};

static void stay(void *arg, const struct kt4_event *event)
{
	struct stuck *stuck = arg;

	stuck->call.event = *event;
	sem_post(&stuck->entered);
	sem_wait(&stuck->released);
	if (stuck->cancelled) {
		pthread_cancel(pthread_self());
		pthread_testcancel();
	}
}

static int call_dispatch_stuck(struct call *call)
{
	return kt4_dispatch(call->q->priv, stay, call->arg, KT4_NEVER);
}

static void start_stuck(struct stuck *stuck, struct queue *q)
{
	stuck->call = (struct call){ .fn = call_dispatch_stuck, .q = q, .arg = stuck };
	stuck->cancelled = false;
	sem_init(&stuck->entered, 0, 0);
	sem_init(&stuck->released, 0, 0);
	call_start(&stuck->call);
	sem_wait(&stuck->entered);
}

static int finish_stuck(struct stuck *stuck)
{
	sem_post(&stuck->released);
	return call_finish(&stuck->call);
}

static int call_dispatch(struct call *call)
{
	return kt4_dispatch(call->q->priv, record, call->arg, KT4_NEVER);
}

static int call_delete_sync(struct call *call)
{
	return kt4_delete_sync(call->q->priv, call->id);
}

TEST_F(dispatch, next_event_waits_for_the_handler_and_others_do_not)
{
	struct log log = {};
	struct call second = { .fn = call_dispatch, .q = &self->q, .arg = &log };
	kt4_id id = armed_timer(&self->q, 0, 1), other;
	struct kt4_timer timer;
	struct stuck stuck;

	start_stuck(&stuck, &self->q);
	ASSERT_EQ(0, kt4_reset(LIB, id, 2));
	other = armed_timer(&self->q, 0, 3);
	ASSERT_EQ(1, kt4_dispatch(LIB, record, &log, 0));
	ASSERT_EQ(other, log.events[0].id);

	/* The event is still pending, but nobody spins on it. */
	ASSERT_EQ(0, kt4_dispatch(LIB, record, &log, 0));
	ASSERT_EQ(0, poll_until(self->q.fd, 0));
	ASSERT_EQ(1, kt4_query(LIB, id, &timer));
	ASSERT_EQ(2, timer.deadline_ns);
	ASSERT_TRUE(call_blocks(&second));

	ASSERT_EQ(1, finish_stuck(&stuck));
	ASSERT_EQ(1, call_finish(&second));
	ASSERT_EQ(id, log.events[1].id);
	ASSERT_EQ(2, log.events[1].deadline_ns);
}

TEST_F(dispatch, event_that_waits_can_be_withdrawn)
{
	for (int way = 0; way < 4; way++) {
		kt4_id id = armed_timer(&self->q, 0, 1);
		struct kt4_event event;
		struct log log = {};
		struct stuck stuck;

		start_stuck(&stuck, &self->q);
		ASSERT_EQ(0, kt4_reset(LIB, id, 2));
		ASSERT_EQ(0, kt4_dispatch(LIB, record, &log, 0));
		ASSERT_EQ(1, way == 0 ? kt4_stop(LIB, id) :
			     way == 1 ? kt4_reset(LIB, id, kt4_deadline(HOUR)) :
			     way == 2 ? kt4_wait(LIB, id, &event, 0) : kt4_delete(LIB, id));
		ASSERT_EQ(1, finish_stuck(&stuck));
		ASSERT_QUIET(&self->q, 0);
	}
}

/* The waiter shares our CPU and does not preempt us, so it wakes to an event that is held. */
TEST_F(dispatch, event_that_waits_goes_to_a_blocked_waiter)
{
	const struct sched_param no_priority = {};
	struct call waiter = { .fn = call_wait, .q = &self->q, .id = armed_timer(&self->q, 0, 1) };
	struct log log = {};
	struct stuck stuck;

	pin_to_cpu(sched_getcpu());
	start_stuck(&stuck, &self->q);
	for (int i = 0; i < 5; i++) {
		ASSERT_TRUE(call_blocks(&waiter));
		ASSERT_EQ(0, pthread_setschedparam(waiter.thread, SCHED_BATCH, &no_priority));
		ASSERT_EQ(0, kt4_reset(LIB, waiter.id, 2));
		ASSERT_EQ(0, kt4_dispatch(LIB, record, &log, 0));
		ASSERT_TRUE(eventually(waiter.done));
		ASSERT_EQ(1, call_finish(&waiter));
		ASSERT_EQ(2, waiter.event.deadline_ns);
	}
	ASSERT_EQ(1, finish_stuck(&stuck));
	ASSERT_QUIET(&self->q, 0);
}

TEST_F(dispatch, delete_sync_waits_for_the_handler)
{
	enum { TICKER, DELETED, AFTER, SHUT_DOWN };
	static const int results[] = { 1, -ENOENT, -ENOENT, -ESHUTDOWN };

	for (int kind = TICKER; kind <= SHUT_DOWN; kind++) {
		struct call deleter = { .fn = call_delete_sync, .q = &self->q };
		kt4_id id = new_timer(&self->q, 0), bystander = new_timer(&self->q, 0);
		struct stuck stuck;

		ASSERT_EQ(0, kind == AFTER ? kt4_after(LIB, 0, 0) :
					     kt4_reset_periodic(LIB, id, kt4_now(), HOUR));
		start_stuck(&stuck, &self->q);
		ASSERT_EQ(0, kt4_delete_sync(LIB, bystander));
		if (kind == DELETED)
			ASSERT_EQ(1, kt4_delete(LIB, id));
		if (kind == SHUT_DOWN)
			ASSERT_EQ(0, kt4_shutdown(LIB));

		deleter.id = stuck.call.event.id;
		ASSERT_TRUE(call_blocks(&deleter));
		sleep_for(2 * MSEC);
		ASSERT_FALSE(deleter.done);
		ASSERT_EQ(1, finish_stuck(&stuck));
		ASSERT_EQ(results[kind], call_finish(&deleter));
	}
}

TEST_F(dispatch, delete_sync_does_not_wait_for_the_rest_of_the_batch)
{
	struct call deleter = { .fn = call_delete_sync, .q = &self->q };
	struct stuck stuck;

	free(armed_timers(&self->q, 2, 1, 0));
	start_stuck(&stuck, &self->q);
	deleter.id = stuck.call.event.id;
	ASSERT_TRUE(call_blocks(&deleter));
	sem_post(&stuck.released);
	sem_wait(&stuck.entered);
	ASSERT_EQ(0, call_finish(&deleter));
	ASSERT_EQ(2, finish_stuck(&stuck));
}

static void return_late(void *arg, const struct kt4_event *event __attribute__((unused)))
{
	struct stuck *stuck = arg;

	sem_post(&stuck->entered);
	sleep_for(20 * MSEC);
	sem_post(&stuck->released);
}

static int call_dispatch_late(struct call *call)
{
	return kt4_dispatch(call->q->priv, return_late, call->arg, KT4_NEVER);
}

static bool delete_sync_waits_in_a_new_queue(const struct queue_ops *ops)
{
	struct queue q;
	struct stuck stuck = { .call = { .fn = call_dispatch_late, .q = &q, .arg = &stuck } };
	bool waited;
	kt4_id id;

	if (queue_open(&q, ops, NULL))
		return false;
	id = armed_timer(&q, 0, 1);
	sem_init(&stuck.entered, 0, 0);
	sem_init(&stuck.released, 0, 0);
	call_start(&stuck.call);
	sem_wait(&stuck.entered);
	waited = !kt4_delete_sync(q.priv, id) && !sem_trywait(&stuck.released);
	return call_finish(&stuck.call) == 1 && waited;
}

static void fork_a_deleter(void *arg, const struct kt4_event *event __attribute__((unused)))
{
	struct call *call = arg;
	pid_t child = fork_tied();

	if (!child)
		_exit(!delete_sync_waits_in_a_new_queue(call->q->ops));
	call->result = reap(child);
}

TEST_F(dispatch, delete_sync_waits_in_the_child_of_a_handler)
{
	struct call call = { .q = &self->q };

	armed_timer(&self->q, 0, 1);
	ASSERT_EQ(1, kt4_dispatch(LIB, fork_a_deleter, &call, 0));
	ASSERT_EQ(0, call.result);
}

/* _Fork() runs no pthread_atfork() handlers. */
static void fork_and_return(void *child, const struct kt4_event *event __attribute__((unused)))
{
	*(pid_t *)child = _Fork();
}

TEST_F(dispatch, delete_sync_waits_after_a_handler_has_returned_in_a_child)
{
	pid_t child = -1;

	armed_timer(&self->q, 0, 1);
	kt4_dispatch(LIB, fork_and_return, &child, 0);
	if (!child)
		_exit(!delete_sync_waits_in_a_new_queue(self->q.ops));
	ASSERT_LT(0, child);
	ASSERT_EQ(0, reap(child));
}

TEST_F(dispatch, cancelled_handler_counts_as_returned)
{
	kt4_id id = armed_timer(&self->q, 0, 1);
	struct log log = {};
	struct stuck stuck;

	start_stuck(&stuck, &self->q);
	ASSERT_EQ(0, kt4_reset(LIB, id, 2));
	ASSERT_EQ(0, kt4_dispatch(LIB, record, &log, 0));
	stuck.cancelled = true;
	finish_stuck(&stuck);
	ASSERT_FALSE(stuck.call.done);
	ASSERT_EQ(1, kt4_dispatch(LIB, record, &log, 0));
	ASSERT_EQ(0, kt4_delete_sync(LIB, id));
}

/* What one thread has seen of a backlog. */
struct share {
	int64_t last;
	int count, backwards;
};

static void note_order(void *arg, const struct kt4_event *event)
{
	struct share *share = arg;

	share->backwards += event->deadline_ns < share->last;
	share->last = event->deadline_ns;
	share->count++;
}

static int drain_by_dispatch(struct call *call)
{
	int ret;

	do {
		ret = kt4_dispatch(call->q->priv, note_order, call->arg, 0);
	} while (ret > 0);
	return ret;
}

static int drain_by_next(struct call *call)
{
	int ret;

	while ((ret = kt4_next(call->q->priv, &call->event, 0)) > 0)
		note_order(call->arg, &call->event);
	return ret;
}

static void drain_in_threads(struct __test_metadata *_metadata, struct queue *q,
			     int (*drain)(struct call *call))
{
	enum { THREADS = 4 };
	const int count = scaled(30000);
	kt4_id *ids = armed_timers(q, count, KT4_NEVER, 0);
	struct share shares[THREADS] = {};
	int64_t lead = 10 * MSEC, start;
	struct call calls[THREADS];
	int total = 0;

	/* Order is promised only among timers that were armed ahead of time. */
	do {
		lead *= 2;
		start = kt4_deadline(lead);
		for (int i = 0; i < count; i++)
			ASSERT_EQ(1, kt4_reset(q->priv, ids[i], start + i));
	} while (kt4_now() >= start);
	sleep_until(start + count);

	for (int i = 0; i < THREADS; i++) {
		calls[i] = (struct call){ .fn = drain, .q = q, .arg = &shares[i] };
		call_start(&calls[i]);
	}
	for (int i = 0; i < THREADS; i++) {
		EXPECT_EQ(0, call_finish(&calls[i]));
		EXPECT_EQ(0, shares[i].backwards);
		total += shares[i].count;
	}
	ASSERT_EQ(count, total);
	free(ids);
}

TEST_F(dispatch, each_dispatcher_sees_a_backlog_in_order)
{
	drain_in_threads(_metadata, &self->q, drain_by_dispatch);
}

TEST_F(dispatch, each_reader_sees_a_backlog_in_order)
{
	drain_in_threads(_metadata, &self->q, drain_by_next);
}

/* Plain fields, so that a sanitizer too would see an overlap or a late handler. */
struct object {
	kt4_id id;
	bool busy, dead;
	int ticks;
	atomic_bool ticked;
};

static atomic_int faults;

static void tick(void *arg __attribute__((unused)), const struct kt4_event *event)
{
	struct object *object = (struct object *)(uintptr_t)event->cookie;

	faults += object->busy;
	object->busy = true;
	if (++object->ticks == 3)
		atomic_store_explicit(&object->ticked, true, memory_order_relaxed);
	sleep_for(50 * USEC);
	faults += object->dead;
	object->busy = false;
}

static int call_dispatch_ticks(struct call *call)
{
	int ret;

	do {
		ret = kt4_dispatch(call->q->priv, tick, NULL, KT4_NEVER);
	} while (ret > 0);
	return ret;
}

TEST_F(dispatch, tickers_never_overlap_and_are_safe_to_free)
{
	enum { OBJECTS = 100, AT_ONCE = 2 };
	struct call reader = { .fn = call_dispatch_ticks, .q = &self->q };
	struct call readers[] = { reader, reader, reader };
	struct object *objects = zalloc(OBJECTS, sizeof(*objects));

	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		call_start(&readers[i]);
	for (struct object *o = objects; o < objects + OBJECTS + AT_ONCE; o++) {
		if (o < objects + OBJECTS) {
			o->id = new_timer(&self->q, (uintptr_t)o);
			EXPECT_EQ(0, kt4_reset_periodic(LIB, o->id, kt4_now(), 10 * USEC));
		}
		if (o >= objects + AT_ONCE) {
			struct object *old = o - AT_ONCE;

			EXPECT_TRUE(eventually(atomic_load_explicit(&old->ticked,
								    memory_order_relaxed)));
			EXPECT_EQ(1, kt4_delete_sync(LIB, old->id));
			EXPECT_FALSE(old->busy);
			old->dead = true;
		}
	}
	ASSERT_EQ(0, kt4_shutdown(LIB));
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		ASSERT_EQ(-ESHUTDOWN, call_finish(&readers[i]));
	ASSERT_EQ(0, (int)faults);
	free(objects);
}

TEST_HARNESS_MAIN
