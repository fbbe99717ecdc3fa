// SPDX-License-Identifier: GPL-2.0-only
/* However many timers one user has, they make no other user late and take none of its CPU. */
#include <err.h>
#include <sys/epoll.h>
#include <sys/param.h>

#include "counted.h"
#include "load.h"

#define OTHER_USER	1000
/* The neighbours' first deadline lies this far behind the burst, and they go on for ROUNDS ms. */
#define JUST_BEHIND	(150 * USEC)
#define ROUNDS		20

DEVICE_FIXTURE(neighbour);

/* Timers that expire together, in another user's process */
struct burst {
	const struct queue_ops *ops;
	int queues;
	size_t timers;		/* in each queue */
	bool alternate;		/* in deadline order, the queues take turns */
	int epoll_sets;		/* that watch every queue */
	int64_t read_after;	/* how long the owner leaves the events unread */

	int64_t due;
	pid_t owner;
	struct {
		atomic_bool armed, read;
	} *progress;
};

static void add_epoll_set(const struct queue *queues, int count)
{
	struct epoll_event watch = { .events = EPOLLIN | EPOLLET };
	int set = epoll_create1(0);

	for (int i = 0; i < count; i++)
		if (epoll_ctl(set, EPOLL_CTL_ADD, queues[i].fd, &watch))
			err(1, "watching a queue");
}

static void own_burst(const struct burst *burst)
{
	struct queue *queues = zalloc(burst->queues, sizeof(*queues));
	const int64_t step = burst->alternate ? burst->queues : 0;
	struct kt4_event event;

	allow_open_files(burst->queues + burst->epoll_sets + 100);
	for (int i = 0; i < burst->queues; i++)
		if (queue_open(&queues[i], burst->ops, NULL))
			errx(1, "cannot open a queue");
	become_user(OTHER_USER);
	for (int i = 0; i < burst->epoll_sets; i++)
		add_epoll_set(queues, burst->queues);
	for (int i = 0; i < burst->queues; i++)
		free(armed_timers(&queues[i], burst->timers, burst->due + i, step));

	/* A queue that nobody has visited may not ask for the tick. */
	sleep_until(burst->due - allowed(SEC));
	for (int i = 0; i < burst->queues; i++)
		if (queue_next(&queues[i], &event, 0))
			errx(1, "an event came before the burst");
	burst->progress->armed = true;

	sleep_until(burst->due + burst->read_after);
	for (int i = 0; queue_next(&queues[i], &event, KT4_NEVER) == 1; i = (i + 1) % burst->queues)
		burst->progress->read = true;
	errx(1, "cannot read the burst");
}

/* Returns shortly before the burst is due. */
static void burst_start(struct __test_metadata *_metadata, struct burst *burst)
{
	burst->progress = shared_alloc(sizeof(*burst->progress));
	burst->due = kt4_deadline(allowed(5 * SEC));
	burst->owner = fork_tied();
	if (!burst->owner)
		own_burst(burst);
	sleep_until(burst->due - allowed(20 * MSEC));
	ASSERT_TRUE(burst->progress->armed);
}

static void burst_end(struct __test_metadata *_metadata, struct burst *burst)
{
	EXPECT_TRUE(eventually(burst->progress->read));
	kill(burst->owner, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, reap(burst->owner));
}

/* A thread that uses ktimer4 from @first on, and notes how late it wakes. */
struct victim {
	struct call call;
	int64_t first;
	int64_t worst;
};

static void note_wake_up(struct victim *victim, int64_t deadline)
{
	int64_t lateness = kt4_now() - deadline;

	if (lateness < 0)
		errx(1, "woken early");
	victim->worst = MAX(victim->worst, lateness);
}

static int sleep_often(struct call *call)
{
	struct victim *victim = call->arg;
	int64_t deadline = victim->first;

	for (int i = 0; i < ROUNDS; i++, deadline = kt4_deadline(MSEC)) {
		if (queue_sleep(call->q, deadline - kt4_now()))
			return -1;
		note_wake_up(victim, deadline);
	}
	return 0;
}

static int tick_often(struct call *call)
{
	struct victim *victim = call->arg;

	if (queue_reset_periodic(call->q, new_timer(call->q, 0), victim->first, MSEC))
		return -1;
	for (int i = 0; i < ROUNDS; i++) {
		if (call_next(call) != 1)
			return -1;
		note_wake_up(victim, call->event.deadline_ns);
	}
	return 0;
}

static int hang_under_watchdog(struct call *call)
{
	struct victim *victim = call->arg;
	const int64_t timeout = MSEC;
	struct kt4_watchdog *dog;
	int64_t deadline;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	if (pthread_sigmask(SIG_BLOCK, &set, NULL) || kt4_watchdog_open(&dog, timeout, SIGUSR1, 0))
		return -1;
	sleep_until(victim->first - timeout);
	for (int i = 0; i < ROUNDS; i++) {
		deadline = kt4_deadline(timeout);
		if (kt4_watchdog_kick(dog) || sigwaitinfo(&set, NULL) != SIGUSR1)
			return -1;
		note_wake_up(victim, deadline);
	}
	/* Closing takes long enough to delay the others. */
	sleep_for(SEC);
	kt4_watchdog_close(dog);
	return 0;
}

/* The worst lateness of a sleeper, a ticker and a watchdog beside @burst */
static int64_t lateness_beside(struct __test_metadata *_metadata, struct queue *q,
			       struct burst *burst)
{
	struct victim victims[] = {
		{ .call.fn = sleep_often },
		{ .call.fn = tick_often },
		{ .call.fn = hang_under_watchdog },
	};
	int64_t worst = 0;

	burst_start(_metadata, burst);
	/* An owner that reads is a busy task, for which the scheduler makes its equals wait. */
	if (!burst->read_after)
		set_fifo(1);
	for (struct victim *v = victims; v < victims + ARRAY_SIZE(victims); v++) {
		v->first = burst->due + JUST_BEHIND;
		v->call.q = q;
		v->call.arg = v;
		ASSERT_TRUE(call_blocks(&v->call));
	}
	ASSERT_LT(kt4_now(), burst->due - MSEC);
	for (struct victim *v = victims; v < victims + ARRAY_SIZE(victims); v++) {
		ASSERT_EQ(0, call_finish(&v->call));
		worst = MAX(worst, v->worst);
	}
	burst_end(_metadata, burst);
	TH_LOG("ns late beside %d x %zu timers: sleep %lld, ticker %lld, watchdog %lld",
	       burst->queues, burst->timers, (long long)victims[0].worst,
	       (long long)victims[1].worst, (long long)victims[2].worst);
	return worst;
}

TEST_F(neighbour, is_on_time_beside_a_million_expiries)
{
	struct burst burst = { .ops = variant->ops, .queues = 1, .timers = scaled(1000000) };

	EXPECT_LT(lateness_beside(_metadata, &self->q, &burst), allowed(200 * USEC));
}

TEST_F(neighbour, is_on_time_beside_widely_watched_queues)
{
	struct burst burst = {
		.ops = variant->ops,
		.queues = 2,
		.timers = scaled(50000),
		.alternate = true,
		.epoll_sets = 250,
	};

	EXPECT_LT(lateness_beside(_metadata, &self->q, &burst), allowed(MSEC));
}

TEST_F(neighbour, is_on_time_beside_a_backlog_of_callbacks)
{
	struct burst burst = {
		.ops = &callback_ops,
		.queues = 1,
		.timers = scaled(100000),
		.read_after = SEC,
	};

	EXPECT_LT(lateness_beside(_metadata, &self->q, &burst), allowed(500 * USEC));
}

TEST_F(neighbour, waits_by_the_number_of_queues_and_not_of_timers)
{
	struct burst burst = { .ops = variant->ops, .queues = scaled(2000), .read_after = SEC };
	int64_t few, many;

	/* The tick fires up to a leaf of a mapped queue. */
	burst.timers = KTIMER4_LEAF_SLOTS;
	few = lateness_beside(_metadata, &self->q, &burst);
	REOPEN();
	burst.timers = 8 * KTIMER4_LEAF_SLOTS;
	many = lateness_beside(_metadata, &self->q, &burst);
	EXPECT_LT(few, allowed(burst.queues * 5 * USEC));
	EXPECT_LT(many, few * 3 / 2 + allowed(ON_TIME));
}

TEST_F(neighbour, with_a_healthy_loop_gets_no_signal_from_its_watchdog)
{
	struct burst burst = { .ops = variant->ops, .queues = 1, .timers = 50000 };
	struct kt4_watchdog *dog;

	count_signal(SIGUSR1, 0);
	ASSERT_EQ(0, kt4_watchdog_open(&dog, allowed(10 * MSEC), SIGUSR1, 0));
	burst_start(_metadata, &burst);
	while (kt4_now() < burst.due + allowed(100 * MSEC)) {
		ASSERT_EQ(0, kt4_watchdog_kick(dog));
		ASSERT_EQ(0, queue_sleep(&self->q, MSEC));
	}
	kt4_watchdog_close(dog);
	burst_end(_metadata, &burst);
	EXPECT_EQ(0, signals_seen(SIGUSR1));
}

FIXTURE(capped) {};

FIXTURE_VARIANT(capped) {
	const struct queue_ops *ops;
};

QUEUE_VARIANT(capped, plain);
QUEUE_VARIANT(capped, mapped);

FIXTURE_SETUP(capped)
{
	cgroup_create("max");
	write_file("+cpu", CGROUPS "/cgroup.subtree_control");
}

FIXTURE_TEARDOWN_PARENT(capped)
{
	cgroup_remove();
	write_file("-cpu", CGROUPS "/cgroup.subtree_control");
}

/* From @start on and within CGROUP, push all deadlines back every 100 ms, or as it allows. */
static void extend_for_ever(const struct queue_ops *ops, int64_t start, long *extended)
{
	const int64_t interval = 100 * MSEC, timeout = 150 * MSEC;
	const size_t count = 120000;
	struct kt4_event event;
	struct queue q;
	kt4_id *ids;

	if (queue_open(&q, ops, NULL))
		errx(1, "cannot open a queue");
	ids = armed_timers(&q, count, start + timeout - interval, 0);
	cgroup_enter();
	sleep_until(start);
	for (;;) {
		int64_t now = kt4_now();

		for (size_t i = 0; i < count; i++, ++*extended)
			if (queue_reset(&q, ids[i], now + timeout) < 0)
				errx(1, "cannot extend a timer");
		while (kt4_now() < now + interval)
			queue_next(&q, &event, now + interval);
	}
}

/* How long a fixed amount of computing takes */
static int64_t compute(long steps)
{
	int64_t start = kt4_now();

	for (volatile long step = 0; step < steps; step++)
		;
	return kt4_now() - start;
}

TEST_F(capped, owner_takes_little_more_than_its_share)
{
	const long sample = 1000000, samples = 70;
	int64_t start = kt4_deadline(allowed(2 * SEC)), alone, beside;
	long *extended = shared_alloc(sizeof(*extended));
	pid_t owner;

	if (write_file("5000 100000", CGROUP "/cpu.max"))
		SKIP(return, "the kernel has no CFS bandwidth control");
	alone = compute(sample) * samples;
	owner = fork_tied();
	if (!owner)
		extend_for_ever(variant->ops, start, extended);
	sleep_until(start);
	beside = compute(sample * samples);
	EXPECT_GT(*extended, 10000);

	/* Or it would take seconds to exit. */
	ASSERT_EQ(0, write_file("max", CGROUP "/cpu.max"));
	kill(owner, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, reap(owner));
	TH_LOG("a busy task lost %.1f%% of %lld ms", 100.0 * (beside - alone) / beside,
	       (long long)(beside / MSEC));
	EXPECT_LT(beside - alone, beside / 10);
}

TEST_HARNESS_MAIN
