// SPDX-License-Identifier: GPL-2.0-only
/*
 * What queues take from the machine's free memory, who is charged for it, and
 * how soon it comes back. With one CPU and no stalls, these are repeatable.
 */
#include <err.h>

#include "counted.h"
#include "load.h"

#define QUEUES 1000

CGROUP_FIXTURE(footprint);

/* Bytes */
struct footprint {
	int64_t taken, charged;
};

/* What each of @count default queues with @timers armed timers costs. They stay open. */
static struct footprint open_queues(struct __test_metadata *_metadata, const struct queue_ops *ops,
				    int count, size_t timers)
{
	struct footprint before;
	struct queue q;

	allow_open_files(count + 100);
	cgroup_enter();
	/* Let earlier cases' deferred frees finish. */
	sleep_for(10 * SEC);
	before = (struct footprint){ free_memory(), cgroup_usage() };
	for (int i = 0; i < count; i++) {
		ASSERT_EQ(0, queue_open(&q, ops, NULL));
		arm_crowd(&q, timers, kt4_deadline(SEC), 0, 0);
	}
	/* By now the kernel has looked at them, and holds whatever they need. */
	sleep_for(10 * SEC);
	return (struct footprint){ (before.taken - free_memory()) / count,
				   (cgroup_usage() - before.charged) / count };
}

static void expect_charged(struct __test_metadata *_metadata, struct footprint each)
{
	TH_LOG("a queue takes %lld bytes, and its cgroup is charged %lld", (long long)each.taken,
	       (long long)each.charged);
	EXPECT_GT(each.charged, each.taken * 97 / 100);
}

TEST_F(footprint, a_queue_with_one_timer_is_small_and_all_charged)
{
	struct footprint each;

	if (kernel_is_instrumented())
		SKIP(return, "the kernel pads its objects");
	each = open_queues(_metadata, variant->ops, QUEUES, 1);
	expect_charged(_metadata, each);
	EXPECT_LE(each.taken, 34 * 1024);
}

TEST_F(footprint, a_large_queue_is_all_charged)
{
	if (kernel_is_instrumented())
		SKIP(return, "the kernel pads its objects");
	expect_charged(_metadata, open_queues(_metadata, variant->ops, 1, 200000));
}

static void hold_a_million(const struct queue_ops *ops, atomic_bool *armed)
{
	struct queue q;

	cgroup_enter();
	if (write_file("1000", "/proc/self/oom_score_adj") || queue_open(&q, ops, NULL))
		errx(1, "cannot set the holder up");
	arm_crowd(&q, 1000000, kt4_deadline(HOUR), USEC, 0);
	*armed = true;
	for (;;)
		pause();
}

TEST_F(footprint, killing_the_holder_makes_room_for_another)
{
	atomic_bool *armed = shared_alloc(sizeof(*armed));
	pid_t holder, other;
	int64_t held;

	expect_oom_reports(true);
	holder = fork_tied();
	if (!holder)
		hold_a_million(variant->ops, armed);
	ASSERT_TRUE(eventually(*armed));

	/* The other process fits only once most of the timers' memory is back. */
	held = cgroup_usage();
	cgroup_limit(held + 8 * MIB);
	other = fork_tied();
	if (!other) {
		cgroup_enter();
		touched_alloc(held);
		_exit(0);
	}
	EXPECT_EQ(0, reap(other));
	EXPECT_EQ(128 + SIGKILL, reap(holder));
}

TEST_HARNESS_MAIN
