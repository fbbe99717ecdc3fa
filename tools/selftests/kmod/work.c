// SPDX-License-Identifier: GPL-2.0-only
/* Timers whose callbacks run on a workqueue. */

#include <linux/poison.h>

#include "any.h"

/* Its callback sleeps until it is let go. */
struct sleeper {
	struct ktimer4_work work;
	struct completion go;
	atomic_t started, finished;
	struct ktimer4_expiry first;
	bool pending;
};

static void sleeper_fn(struct ktimer4_work *work, const struct ktimer4_expiry *expiry)
{
	struct sleeper *sleeper = container_of(work, struct sleeper, work);

	check_expiry(expiry);
	if (!atomic_read(&sleeper->started))
		sleeper->first = *expiry;
	atomic_inc_return_release(&sleeper->started);
	wait_for_completion(&sleeper->go);
	atomic_inc(&sleeper->finished);
}

static struct sleeper *sleeper_new(struct workqueue_struct *wq)
{
	struct sleeper *sleeper = case_alloc(sizeof(*sleeper));

	init_completion(&sleeper->go);
	CHECK_EQ(ktimer4_work_init(&sleeper->work, sleeper_fn, wq, GFP_KERNEL), 0);
	return sleeper;
}

static void sleeper_start(struct sleeper *sleeper, ktime_t deadline)
{
	CHECK(!ktimer4_work_reset(&sleeper->work, deadline));
	EVENTUALLY(atomic_read_acquire(&sleeper->started));
}

static bool sleeper_end(struct sleeper *sleeper)
{
	complete_all(&sleeper->go);
	return ktimer4_work_delete_sync(&sleeper->work);
}

static void sleeping_holds_up_no_timer(void)
{
	struct sleeper *first = sleeper_new(system_long_wq), *second = sleeper_new(system_long_wq);

	sleeper_start(first, ktimer4_deadline(MS));
	sleeper_start(second, ktimer4_deadline(MS));
	run_heap_for(MS);
	CHECK_EQ(atomic_read(&first->finished), 0);
	CHECK(!sleeper_end(first));
	CHECK(!sleeper_end(second));
}

/* Let @sleeper expire while its ordered workqueue is blocked. */
static void expire_unstarted(struct sleeper *sleeper)
{
	CHECK(!ktimer4_work_reset(&sleeper->work, ktimer4_deadline(MS)));
	run_heap_for(2 * MS);
}

static void pending_until_it_starts(void)
{
	struct workqueue_struct *wq = alloc_ordered_workqueue("ktimer4_cases", 0);
	struct sleeper *blocker, *stopped, *moved, *deleted, *left;

	if (!CHECK(wq))
		return;
	blocker = sleeper_new(wq);
	stopped = sleeper_new(wq);
	moved = sleeper_new(wq);
	deleted = sleeper_new(wq);
	left = sleeper_new(wq);

	sleeper_start(blocker, 0);
	CHECK(!ktimer4_work_stop(&blocker->work));

	expire_unstarted(stopped);
	CHECK(ktimer4_work_stop(&stopped->work));
	CHECK(!ktimer4_work_stop(&stopped->work));
	expire_unstarted(moved);
	CHECK(ktimer4_work_reset(&moved->work, ktimer4_deadline(HOUR)));
	expire_unstarted(deleted);
	CHECK(ktimer4_work_delete_sync(&deleted->work));
	expire_unstarted(left);

	CHECK(!sleeper_end(blocker));
	EVENTUALLY(atomic_read(&left->started));
	CHECK(!sleeper_end(left));
	CHECK(!sleeper_end(stopped));
	CHECK(sleeper_end(moved));
	destroy_workqueue(wq);
	CHECK_EQ(atomic_read(&stopped->started), 0);
	CHECK_EQ(atomic_read(&moved->started), 0);
	CHECK_EQ(atomic_read(&deleted->started), 0);
}

/* Every call treats an expiry whose callback has not started as pending. */
static void unstarted_expiry_can_be_changed(void)
{
	struct workqueue_struct *wq = alloc_ordered_workqueue("ktimer4_cases", 0);
	ktime_t deadline = ktimer4_deadline(MS), later = deadline + HOUR;
	struct sleeper *blocker, *extended, *reduced, *stopped, *deleted;

	if (!CHECK(wq))
		return;
	blocker = sleeper_new(wq);
	extended = sleeper_new(wq);
	reduced = sleeper_new(wq);
	stopped = sleeper_new(wq);
	deleted = sleeper_new(wq);
	sleeper_start(blocker, 0);
	CHECK(!ktimer4_work_pending(&blocker->work));
	CHECK(!ktimer4_work_extend(&blocker->work, 0));

	expire_unstarted(extended);
	CHECK(ktimer4_work_pending(&extended->work));
	CHECK(ktimer4_work_extend(&extended->work, later));
	expire_unstarted(stopped);
	CHECK(ktimer4_work_stop_sync(&stopped->work));
	expire_unstarted(deleted);
	CHECK(ktimer4_work_delete(&deleted->work));
	synchronize_rcu();
	memset(&deleted->work, POISON_FREE, sizeof(deleted->work));

	ktimer4_work_reset(&reduced->work, deadline);
	run_heap_for(2 * MS);
	CHECK(ktimer4_work_reduce(&reduced->work, later));
	CHECK_EQ(ktimer4_work_expires(&reduced->work), deadline);

	CHECK(!sleeper_end(blocker));
	EVENTUALLY(atomic_read(&reduced->started));
	CHECK(!sleeper_end(reduced));
	CHECK_EQ(ktimer4_work_expires(&extended->work), later);
	CHECK(sleeper_end(extended));
	CHECK(!sleeper_end(stopped));
	destroy_workqueue(wq);
	CHECK_EQ(atomic_read(&extended->started), 0);
	CHECK_EQ(atomic_read(&stopped->started), 0);
	CHECK_EQ(atomic_read(&deleted->started), 0);
}

static void delete_sleeper(void *arg)
{
	struct sleeper *sleeper = arg;

	CHECK(!ktimer4_work_delete_sync(&sleeper->work));
	CHECK_EQ(atomic_read(&sleeper->finished), 1);
}

static void delete_sync_waits(void)
{
	struct sleeper *sleeper = sleeper_new(system_long_wq);
	struct thread *deleter;

	sleeper_start(sleeper, ktimer4_deadline(MS));
	deleter = thread_start(1, delete_sleeper, sleeper);
	msleep(30);
	complete_all(&sleeper->go);
	thread_join(deleter);
}

static void delete_does_not_wait(void)
{
	struct sleeper *sleeper = sleeper_new(system_long_wq);
	struct thread *deleter;

	sleeper_start(sleeper, 0);
	ktimer4_work_reset(&sleeper->work, 0);
	local_bh_disable();
	CHECK(ktimer4_work_delete(&sleeper->work));
	local_bh_enable();
	CHECK(!ktimer4_work_reset(&sleeper->work, 0));
	CHECK(!ktimer4_work_pending(&sleeper->work));

	/* A waiting delete still finds the callback. */
	deleter = thread_start(1, delete_sleeper, sleeper);
	msleep(30);
	complete_all(&sleeper->go);
	thread_join(deleter);
	CHECK_EQ(atomic_read(&sleeper->started), 1);
}

/* Whatever a waiting stop left on the workqueue must not look at the timer. */
static void freed_while_its_workqueue_is_blocked(void)
{
	struct workqueue_struct *wq = alloc_ordered_workqueue("ktimer4_cases", 0);
	struct sleeper *blocker, *stopped;

	if (!CHECK(wq))
		return;
	blocker = sleeper_new(wq);
	stopped = sleeper_new(wq);
	sleeper_start(blocker, 0);
	expire_unstarted(stopped);
	CHECK(ktimer4_work_stop_sync(&stopped->work));
	memset(&stopped->work, POISON_FREE, sizeof(stopped->work));
	CHECK(!sleeper_end(blocker));
	destroy_workqueue(wq);
	CHECK_EQ(atomic_read(&stopped->started), 0);
}

static void slow_ticker_counts_missed_ticks(void)
{
	struct sleeper *sleeper = sleeper_new(system_long_wq);
	ktime_t first = ktime_get() - 35 * MS;

	CHECK_EQ(ktimer4_work_reset_periodic(&sleeper->work, first, 10 * MS), 0);
	EVENTUALLY(atomic_read_acquire(&sleeper->started));
	check_late_tick(&sleeper->first, first, 10 * MS);
	run_heap_for(35 * MS);
	CHECK_EQ(atomic_read(&sleeper->started), 1);
	complete(&sleeper->go);
	EVENTUALLY(atomic_read(&sleeper->started) == 2);
	CHECK(sleeper_end(sleeper));
}

struct orphan {
	struct ktimer4_work work;
	bool ticker;
	atomic_t *freed;
};

static void free_self(struct ktimer4_work *work, const struct ktimer4_expiry *expiry)
{
	struct orphan *orphan = container_of(work, struct orphan, work);
	atomic_t *freed = orphan->freed;

	/* Long enough for a ticker to queue its work again. */
	usleep_range(200, 400);
	CHECK_EQ(ktimer4_work_delete_sync(work), orphan->ticker);
	memset(orphan, POISON_FREE, sizeof(*orphan));
	barrier_data(orphan);
	kfree(orphan);
	atomic_inc(freed);
}

static void frees_itself(void)
{
	struct workqueue_struct *wq = alloc_workqueue("ktimer4_cases", WQ_UNBOUND, CPUS);
	atomic_t freed = ATOMIC_INIT(0);
	const int count = 100;

	if (!CHECK(wq))
		return;
	for (int i = 0; i < count; i++) {
		struct orphan *orphan = kmalloc(sizeof(*orphan), GFP_KERNEL | __GFP_NOFAIL);

		orphan->ticker = i % 2;
		orphan->freed = &freed;
		CHECK_EQ(ktimer4_work_init(&orphan->work, free_self, wq, GFP_KERNEL), 0);
		if (orphan->ticker)
			ktimer4_work_reset_periodic(&orphan->work, ktimer4_deadline(MS), 1000);
		else
			ktimer4_work_reset(&orphan->work, ktimer4_deadline(MS));
	}
	EVENTUALLY(atomic_read(&freed) == count);
	destroy_workqueue(wq);
	CHECK_EQ(atomic_read(&freed), count);
}

static void stop_self(struct any *t)
{
	CHECK(ktimer4_work_stop_sync(&t->work));
}

static void stops_itself_without_waiting(void)
{
	struct any *t = any_new(WORK, stop_self, NULL);

	for (int runs = 1; runs <= 2; runs++) {
		CHECK_EQ(ktimer4_work_reset_periodic(&t->work, 0, MS), 0);
		EVENTUALLY(any_runs(t) == runs);
		run_heap_for(5 * MS);
		CHECK_EQ(any_runs(t), runs);
	}
}

/* Memory that holds one timer and then another, as if it were freed and allocated again. */
struct reused {
	struct ktimer4_work work;
	struct workqueue_struct *wq;
	atomic_t runs;
};

static ktimer4_work_fn wait_for_successor;

static void reused_start(struct reused *reused)
{
	CHECK_EQ(ktimer4_work_init(&reused->work, wait_for_successor, reused->wq, GFP_KERNEL), 0);
	ktimer4_work_reset(&reused->work, 0);
}

static void wait_for_successor(struct ktimer4_work *work, const struct ktimer4_expiry *expiry)
{
	struct reused *reused = container_of(work, struct reused, work);

	if (atomic_inc_return(&reused->runs) > 1) {
		msleep(20);
		atomic_inc(&reused->runs);
		return;
	}
	ktimer4_work_delete_sync(work);
	memset(work, POISON_FREE, sizeof(*work));
	usleep_range(1000, 2000);

	reused_start(reused);
	EVENTUALLY(atomic_read(&reused->runs) > 1);
	ktimer4_work_delete_sync(work);
	CHECK_EQ(atomic_inc_return(&reused->runs), 4);
}

static void waits_for_a_new_timer_at_its_address(void)
{
	struct reused *reused = case_alloc(sizeof(*reused));

	reused->wq = alloc_workqueue("ktimer4_cases", WQ_UNBOUND, 0);
	if (!CHECK(reused->wq))
		return;
	reused_start(reused);
	EVENTUALLY(atomic_read(&reused->runs) == 4);
	destroy_workqueue(reused->wq);
}

struct contested_work {
	struct contest contest;
	struct ktimer4_work work;
};

static void contested_fn(struct ktimer4_work *work, const struct ktimer4_expiry *expiry)
{
	struct contest *contest = &container_of(work, struct contested_work, work)->contest;

	contest_enter(contest);
	usleep_range(100, 200);
	contest_leave(contest);
}

static bool contested_reset(struct contest *contest, ktime_t deadline)
{
	struct contested_work *c = container_of(contest, struct contested_work, contest);

	return ktimer4_work_reset(&c->work, deadline);
}

static void never_overlaps_itself(void)
{
	struct contested_work *c = case_alloc(sizeof(*c));

	c->contest.reset = contested_reset;
	CHECK_EQ(ktimer4_work_init(&c->work, contested_fn, system_long_wq, GFP_KERNEL), 0);
	contest_run(&c->contest);
	CHECK(!ktimer4_work_delete_sync(&c->work));
}

const struct test_case work_cases[] = {
	CASE(sleeping_holds_up_no_timer),
	CASE(pending_until_it_starts),
	CASE(unstarted_expiry_can_be_changed),
	CASE(delete_sync_waits),
	CASE(delete_does_not_wait),
	CASE(freed_while_its_workqueue_is_blocked),
	CASE(slow_ticker_counts_missed_ticks),
	CASE(frees_itself),
	ONE_CPU_CASE(stops_itself_without_waiting),
	ONE_CPU_CASE(waits_for_a_new_timer_at_its_address),
	CASE(never_overlaps_itself),
	{}
};
