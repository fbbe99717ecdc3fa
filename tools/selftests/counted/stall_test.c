// SPDX-License-Identifier: GPL-2.0-only
/* What heavy or hostile use of a queue costs, and what it does to a real-time neighbour. */
#include <malloc.h>
#include <sys/epoll.h>

#include "counted.h"
#include "dice.h"
#include "load.h"

/* The tick's budget of 50 us, and the neighbour's own wake-up */
#define MAX_STALL	(80 * USEC)

DEVICE_FIXTURE(stall);

/* A SCHED_FIFO thread that naps without ktimer4, and notes how late it wakes. */
struct neighbour {
	struct call call;
	int64_t from;
	int64_t worst;
	int64_t hangs;
	atomic_bool stop;
};

static int64_t hrtimer_hangs(void)
{
	return atoll(strchr(read_line("  .nr_hangs", "/proc/timer_list"), ':') + 1);
}

static int nap(struct call *call)
{
	struct neighbour *n = call->arg;
	struct dice dice = dice_from(1);

	set_fifo(99);
	sleep_until(n->from);
	while (!n->stop) {
		/* Naps of one length would lock on to one phase of the tick's cycle. */
		int64_t deadline = kt4_deadline(100 * USEC + roll(&dice, 100 * USEC)), late;

		sleep_until(deadline);
		late = kt4_now() - deadline;
		if (late > n->worst)
			n->worst = late;
	}
	return 0;
}

static void neighbour_start(struct neighbour *n, int64_t from)
{
	*n = (struct neighbour){ .call = { .fn = nap, .arg = n }, .from = from };
	n->hangs = hrtimer_hangs();
	call_blocks(&n->call);
}

static void neighbour_stop(struct __test_metadata *_metadata, struct neighbour *n)
{
	n->stop = true;
	call_finish(&n->call);
	TH_LOG("the neighbour's worst stall: %lld ns", (long long)n->worst);
}

static void neighbour_check_against(struct __test_metadata *_metadata, struct neighbour *n,
				    int64_t limit)
{
	neighbour_stop(_metadata, n);
	EXPECT_GT(n->worst, 0);
	EXPECT_LT(n->worst, allowed(limit));
	EXPECT_EQ(n->hangs, hrtimer_hangs());
}

static void neighbour_check(struct __test_metadata *_metadata, struct neighbour *n)
{
	neighbour_check_against(_metadata, n, MAX_STALL);
}

/* For 10 ms, keep arming a few timers for @offset from now. */
static void hammer(struct __test_metadata *_metadata, struct queue *q, int64_t offset)
{
	int64_t end = kt4_deadline(10 * MSEC);
	kt4_id *ids = armed_timers(q, 4, end, 0);

	for (int i = 0; kt4_now() < end; i++) {
		ASSERT_LE(0, queue_reset(q, ids[i % 4], kt4_now() + offset));
		/* A queue that nobody visits gets no more ticks. */
		if (i % 16 == 0)
			poll_until(q->fd, 0);
	}
	/* Nor does one that has an unread event and no watcher. */
	for (int i = 0; i < 4; i++)
		ASSERT_LE(0, queue_delete(q, ids[i]));
	free(ids);
}

TEST_F(stall, arming_past_deadlines_spares_the_neighbour)
{
	struct neighbour n;

	neighbour_start(&n, 0);
	hammer(_metadata, &self->q, -1);
	hammer(_metadata, &self->q, -SEC);
	neighbour_check(_metadata, &n);
	EXPECT_GT(fdinfo(self->q.fd, "fired"), 1000);
}

TEST_F(stall, staying_just_ahead_of_now_spares_the_neighbour)
{
	int64_t ticks = counter("ticks");
	struct neighbour n;

	watch_passively(self->q.fd);
	neighbour_start(&n, 0);
	for (int64_t offset = 250; offset <= 16 * USEC; offset *= 2)
		hammer(_metadata, &self->q, offset);
	neighbour_check(_metadata, &n);
	EXPECT_GT(counter("ticks"), ticks + 100);
}

/* Each wake-up walks every epoll set that watches the queue, with interrupts off. */
TEST_F(stall, costly_wake_ups_are_merged_in_a_backlog)
{
	enum { TIMERS = 2000 };
	int sets[2][WATCHING_SETS];
	struct epoll_event event;
	struct queue noisy[2];
	int64_t due, lateness;

	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, queue_open(&noisy[i], variant->ops, NULL));
		watch_widely(&noisy[i], sets[i]);
	}

	/* The two queues alternate, so each batch holds one timer. */
	due = kt4_deadline(SEC);
	for (int i = 0; i < 2; i++)
		arm_crowd(&noisy[i], TIMERS, due + i, 2, 0);
	due += 2 * TIMERS;
	lateness = lateness_of(_metadata, &self->q, armed_timer(&self->q, 0, due), due);
	TH_LOG("%lld ns late behind them", (long long)lateness);

	/* A wake-up takes about half a millisecond, so one for each would take seconds. */
	EXPECT_LT(lateness, allowed(20 * MSEC));
	for (int i = 0; i < 2 * WATCHING_SETS; i++)
		EXPECT_EQ(1, epoll_wait(sets[i % 2][i / 2], &event, 1, 1000));
}

TEST_F(stall, first_event_of_a_costly_queue_waits_for_no_backlog)
{
	kt4_id id = new_timer(&self->q, 0);
	int sets[WATCHING_SETS];
	struct queue crowd;

	watch_widely(&self->q, sets);
	ASSERT_EQ(0, queue_open(&crowd, variant->ops, NULL));

	/* The second time, the queue has been slow before. Each crowd takes over 30 ms. */
	for (int i = 0; i < 2; i++) {
		int64_t due = kt4_deadline(allowed(SEC));

		arm_crowd(&crowd, 100000, due + 1, 0, 0);
		ASSERT_EQ(0, queue_reset(&self->q, id, due));
		EXPECT_LT(lateness_of(_metadata, &self->q, id, due), allowed(3 * MSEC));
	}
	queue_close(&crowd);
}

/* Around the cost of one expiry, the next is always due just as the tick ends. */
TEST_F(stall, dense_deadlines_spare_the_neighbour)
{
	for (int64_t step = 125; step <= 8 * USEC; step *= 2) {
		int64_t first = kt4_deadline(100 * MSEC);
		struct neighbour n;
		const char *fault;

		REOPEN();
		arm_crowd(&self->q, 4000, first, step, 0);
		neighbour_start(&n, first - MSEC);
		fault = collect_crowd(&self->q, 4000, first, step);
		neighbour_check(_metadata, &n);
		ASSERT_EQ(NULL, fault) TH_LOG("%s", fault);
	}
}

/* Per timer: nanoseconds, and bytes */
struct cost {
	int64_t arm, expire, close, memory;
};

static void run_crowd(struct __test_metadata *_metadata, const struct queue_ops *ops,
		      int64_t count, struct cost *cost)
{
	int64_t memory = cgroup_usage() + heap_bytes(), start = kt4_now(), due = start + 10 * SEC;
	struct neighbour n;
	const char *fault;
	struct queue q;

	ASSERT_EQ(0, queue_open(&q, ops, NULL));
	arm_crowd(&q, count, due, 0, 0);
	cost->arm = (kt4_now() - start) / count;
	cost->memory = (cgroup_usage() + heap_bytes() - memory) / count;

	neighbour_start(&n, due - MSEC);
	ASSERT_LT(kt4_now(), due);
	fault = collect_crowd(&q, count, due, 0);
	cost->expire = (kt4_now() - due) / count;
	neighbour_check(_metadata, &n);
	ASSERT_EQ(NULL, fault) TH_LOG("%s", fault);

	start = kt4_now();
	queue_close(&q);
	cost->close = (kt4_now() - start) / count;
	TH_LOG("each of %lld: arm %lld ns, expire %lld ns, close %lld ns, %lld bytes",
	       (long long)count, (long long)cost->arm, (long long)cost->expire,
	       (long long)cost->close, (long long)cost->memory);
	/* Let deferred frees finish before the next measurement. */
	sleep_for(SEC);
}

/* A heap ten times the size is a fifth deeper, which a margin of a half allows for. */
TEST_F(stall, a_million_due_together_cost_in_proportion_and_spare_the_neighbour)
{
	struct cost small, large;

	/* Unmapping a megabyte in free() would stall the neighbour all by itself. */
	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TRIM_THRESHOLD, -1);
	cgroup_create("max");
	cgroup_enter();
	run_crowd(_metadata, variant->ops, 100000, &small);
	run_crowd(_metadata, variant->ops, 1000000, &large);
	cgroup_remove();
	EXPECT_LE(large.arm, small.arm * 3 / 2);
	EXPECT_LE(large.expire, small.expire * 3 / 2);
	/* Only the larger overflows the CPU's list of free pages, at up to 5 ns a timer. */
	EXPECT_LE(large.close, small.close * 3 / 2 + 5);
	EXPECT_LE(large.memory, small.memory * 11 / 10);
}

/*
 * After any large free, as after munmap(), the kernel may drain up to 2,016 pages from
 * the CPU's list in one go. What that costs depends on how the pages merge, and now
 * and then it is more than this. A stall of our own would come in every attempt.
 */
#define ONE_DRAIN	(700 * USEC)
#define ATTEMPTS	3

DEVICE_FIXTURE(ending);
QUEUE_VARIANT(ending, process);

static void hold_timers(const struct queue_ops *ops, size_t count, bool closes, int64_t until)
{
	struct queue q;

	if (queue_open(&q, ops, NULL))
		_exit(1);
	arm_crowd(&q, count, until + HOUR, USEC, 0);
	if (kt4_now() > until - MSEC)
		_exit(2);
	sleep_until(until);
	if (closes)
		queue_close(&q);
	raise(SIGKILL);
}

static void end_beside_a_neighbour(struct __test_metadata *_metadata, const struct queue_ops *ops,
				   size_t count, bool closes)
{
	struct neighbour n;

	for (int attempt = 1;; attempt++) {
		int64_t end = kt4_deadline(allowed(5 * SEC));
		pid_t owner = fork_tied();

		if (!owner)
			hold_timers(ops, count, closes, end);
		neighbour_start(&n, end - MSEC);
		EXPECT_EQ(128 + SIGKILL, reap(owner));
		/* Some of the memory may be freed later. */
		sleep_for(200 * MSEC);
		if (n.worst < allowed(ONE_DRAIN) || attempt == ATTEMPTS)
			break;
		neighbour_stop(_metadata, &n);
	}
	neighbour_check_against(_metadata, &n, ONE_DRAIN);
}

TEST_F(ending, closing_a_large_queue_spares_the_neighbour)
{
	end_beside_a_neighbour(_metadata, variant->ops, scaled(100000), true);
}

TEST_F(ending, the_death_of_a_millions_owner_spares_the_neighbour)
{
	if (variant->ops == &process_ops)
		SKIP(return, "no code of ours runs: the kernel frees ordinary memory");
	end_beside_a_neighbour(_metadata, variant->ops, scaled(1000000), false);
}

/* A refusal costs no more than a few system calls, however many timers there are. */
TEST_F(stall, limits_refuse_quickly)
{
	int64_t user_limit = module_param("max_user_timers"), start, full, over_quota;
	int at_max, at_quota;
	struct queue other;
	kt4_id id;

	REOPEN(.max_timers = 16384);
	ASSERT_EQ(0, queue_open(&other, variant->ops, NULL));
	arm_crowd(&self->q, 16384, KT4_NEVER, 0, 0);

	set_module_param("max_user_timers", 16384);
	start = kt4_now();
	for (int i = 0; i < 100; i++)
		at_max = queue_create(&self->q, 0, &id);
	full = kt4_now();
	for (int i = 0; i < 100; i++)
		at_quota = queue_create(&other, 0, &id);
	over_quota = kt4_now();
	set_module_param("max_user_timers", user_limit);
	queue_close(&other);

	EXPECT_EQ(-ENOSPC, at_max);
	EXPECT_EQ(-EDQUOT, at_quota);
	EXPECT_LT((full - start) / 100, allowed(3 * USEC));
	EXPECT_LT((over_quota - full) / 100, allowed(3 * USEC));
}

TEST_HARNESS_MAIN
