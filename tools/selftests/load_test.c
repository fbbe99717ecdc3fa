// SPDX-License-Identifier: GPL-2.0-only
/*
 * Very many timers on a real clock, where only order, counts and "never early"
 * can be checked. counted/stall_test.c checks the times.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>

#include "harness.h"
#include "load.h"

DEVICE_FIXTURE(load);

/* Each of @count tickers of period 1 ns has fired once at most, and counts from @first. */
static void check_unread(struct __test_metadata *_metadata, struct queue *q, int64_t count,
			 int64_t first)
{
	struct kt4_event event;

	ASSERT_LE(fdinfo(q->fd, "fired"), count);
	while (count--) {
		int64_t before = kt4_now();

		ASSERT_EQ(1, queue_next(q, &event, 0));
		ASSERT_EQ(first, event.deadline_ns);
		ASSERT_GE((int64_t)event.count, 1 + before - first);
		ASSERT_LE((int64_t)event.count, 1 + kt4_now() - first);
		ASSERT_EQ(1, queue_delete(q, event.id));
	}
	ASSERT_EQ(0, queue_next(q, &event, 0));
}

TEST_F(load, unread_tickers_of_1_ns_expire_once)
{
	size_t count = scaled(100000);
	int64_t first = kt4_deadline(10 * MSEC);
	struct queue lone;

	ASSERT_EQ(0, queue_open(&lone, variant->ops, NULL));
	arm_crowd(&lone, 1, first, 0, 1);
	arm_crowd(&self->q, count, first, 0, 1);
	sleep_until(first + SEC);
	check_unread(_metadata, &lone, 1, first);
	check_unread(_metadata, &self->q, count, first);
	queue_close(&lone);
}

TEST_F(load, always_due_tickers_take_turns)
{
	size_t count = scaled(100000), served = 0;
	unsigned char *turns = zalloc(count, 1);
	struct kt4_event event;

	arm_crowd(&self->q, count, kt4_now(), 0, 1);
	do {
		ASSERT_EQ(1, queue_next(&self->q, &event, KT4_NEVER));
		ASSERT_LT(event.cookie, count);
		served += !turns[event.cookie];
	} while (++turns[event.cookie] < 3);
	ASSERT_EQ(count, served);
	free(turns);
}

/* The counted test takes a million. TIMERS=N sets the number here. */
TEST_F(load, timers_due_together_come_once_each)
{
	size_t count = getenv("TIMERS") ? strtoul(getenv("TIMERS"), NULL, 0) : scaled(200000);
	int64_t due, start;
	const char *fault;

	REOPEN(.max_timers = count);
	due = crowd_deadline(variant->ops, count);
	start = kt4_now();
	arm_crowd(&self->q, count, due, 0, 0);
	TH_LOG("%zu timers armed in %lld ms, %lld ms ahead of their deadline", count,
	       (long long)((kt4_now() - start) / MSEC), (long long)((due - kt4_now()) / MSEC));
	fault = collect_crowd(&self->q, count, due, 0);
	ASSERT_EQ(NULL, fault) TH_LOG("%s", fault);
	ASSERT_EQ((int64_t)count, fdinfo(self->q.fd, "fired"));
	TH_LOG("delivered in %lld ms", (long long)((kt4_now() - due) / MSEC));
}

/* Count the wake-ups of @q as queued signals. */
static void signal_wake_ups(struct __test_metadata *_metadata, struct queue *q, sigset_t *set)
{
	sigemptyset(set);
	sigaddset(set, SIGRTMIN);
	ASSERT_EQ(0, sigprocmask(SIG_BLOCK, set, NULL));
	ASSERT_EQ(0, fcntl(q->fd, F_SETOWN, getpid()));
	ASSERT_EQ(0, fcntl(q->fd, F_SETSIG, SIGRTMIN));
	ASSERT_EQ(0, fcntl(q->fd, F_SETFL, O_ASYNC));
}

/* Each of these wake-ups walks thousands of epoll entries. */
TEST_F(load, wake_ups_merge_until_a_visit)
{
	enum { STEP = 250 };
	int64_t count = scaled(100000);
	int sets[WATCHING_SETS], wake_ups;
	struct timespec none = {};
	bool in_time = false;
	sigset_t set;

	pin_to_cpu(0);
	for (int64_t margin = 0; !in_time; margin = 2 * margin + SEC) {
		int64_t due;

		ASSERT_LT(margin, 20 * SEC);
		REOPEN();
		due = crowd_deadline(variant->ops, count) + margin;
		for (int64_t armed = 0; armed < count && kt4_now() < due; armed += STEP)
			arm_crowd(&self->q, STEP, due, 0, 0);
		watch_widely(&self->q, sets);
		signal_wake_ups(_metadata, &self->q, &set);
		in_time = kt4_now() < due;

		sleep_until(due + 100 * MSEC);
		ASSERT_EQ(SIGRTMIN, sigwaitinfo(&set, NULL));
		/* Shutdown waits for a wake-up that is under way. */
		ASSERT_EQ(0, queue_shutdown(&self->q));
		for (wake_ups = 1; sigtimedwait(&set, NULL, &none) > 0;)
			wake_ups++;
	}
	EXPECT_EQ(1, wake_ups);
}

/* Returns as the first of a million timers fires. */
static bool start_firing(struct queue *q)
{
	size_t count = scaled(1000000);

	arm_crowd(q, count, crowd_deadline(q->ops, count), 0, 0);
	return poll_until(q->fd, kt4_deadline(PATIENCE)) == POLLIN;
}

/* All is given back, the module unloads, and it works when it is loaded again. */
static void check_aftermath(struct __test_metadata *_metadata, const struct queue_ops *ops,
			    int64_t heap_before)
{
	int64_t deadline;
	struct queue q;
	kt4_id id;

	ASSERT_TRUE(heaps_drain());
	EXPECT_TRUE(eventually(heap_bytes() <= heap_before + MIB / 4));
	ASSERT_TRUE(unload_ktimer4());
	ASSERT_EQ(0, load_ktimer4(""));

	ASSERT_EQ(0, queue_open(&q, ops, NULL));
	deadline = kt4_deadline(MSEC);
	id = armed_timer(&q, 0, deadline);
	ASSERT_FIRES(&q, id, deadline);
	queue_close(&q);
}

TEST_F(load, close_with_a_million_firing)
{
	int64_t heap_before = heap_bytes();

	ASSERT_TRUE(start_firing(&self->q));
	queue_close(&self->q);
	check_aftermath(_metadata, variant->ops, heap_before);
}

TEST_F(load, sigkill_with_a_million_firing)
{
	int64_t heap_before = heap_bytes();
	pid_t child;

	queue_close(&self->q);
	child = fork();
	if (!child) {
		struct queue q;

		if (!queue_open(&q, variant->ops, NULL) && start_firing(&q))
			raise(SIGKILL);
		_exit(1);
	}
	ASSERT_EQ(128 + SIGKILL, reap(child));
	check_aftermath(_metadata, variant->ops, heap_before);
}

TEST_F(load, churn_keeps_heap_and_memory_bounded)
{
	enum { LIVE = 1000, AT_ONCE = 100, BOUND = 4 * LIVE };
	int64_t far = kt4_deadline(HOUR), heap_before = heap_bytes(), usage_before;
	kt4_id *live = armed_timers(&self->q, LIVE, far, 1), brief[AT_ONCE];
	size_t rounds = scaled(1000000) / AT_ONCE;

	cgroup_create("max");
	cgroup_enter();
	usage_before = cgroup_usage();
	for (size_t round = 0; round < rounds; round++) {
		for (int i = 0; i < AT_ONCE; i++)
			brief[i] = armed_timer(&self->q, 0, far += USEC);
		for (int i = 0; i < AT_ONCE; i++)
			ASSERT_EQ(1, queue_delete(&self->q, brief[i]));
		if (round % 100 < 99)
			continue;
		ASSERT_LE(counter("len"), BOUND);
		ASSERT_LE(fdinfo(self->q.fd, "slots"), BOUND);
		ASSERT_LE(heap_bytes(), heap_before + MIB / 4);
		pin_to_cpu(round / 100 % nr_cpus());
	}
	/* The kernel frees the files that were read above only after a grace period. */
	EXPECT_TRUE(eventually(cgroup_usage() <= usage_before + 2 * MIB));
	cgroup_remove();
	for (int i = 0; i < LIVE; i++)
		ASSERT_EQ(1, queue_stop(&self->q, live[i]));
	free(live);
}

TEST_HARNESS_MAIN
