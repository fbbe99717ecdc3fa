// SPDX-License-Identifier: GPL-2.0-only
/* The exported API on the real clock, as far as one CPU can show it. */

#include <linux/completion.h>
#include <linux/slab.h>

#include "fake.h"

#define PATIENCE	(120 * HZ)

struct probe {
	struct ktimer4 timer;
	struct ktimer4_work work;
	struct ktimer4_expiry expiry;
	ktime_t at;
	struct completion *done;
	struct probe *victim;
	spinlock_t lock;		/* taken by the callback and around its reset */
};

static void probe_record(struct probe *probe, const struct ktimer4_expiry *expiry)
{
	probe->expiry = *expiry;
	probe->at = ktime_get();
	complete(probe->done);
}

static void record_fn(struct ktimer4 *timer, const struct ktimer4_expiry *expiry)
{
	struct probe *probe = container_of(timer, struct probe, timer);
	unsigned long flags;

	spin_lock_irqsave(&probe->lock, flags);
	probe_record(probe, expiry);
	spin_unlock_irqrestore(&probe->lock, flags);
}

static struct probe *probe_new(struct kunit *test, ktimer4_fn *fn, struct completion *done)
{
	struct probe *probe = kzalloc(sizeof(*probe), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, probe);
	probe->done = done;
	spin_lock_init(&probe->lock);
	if (fn)
		ktimer4_setup(&probe->timer, fn, 0);
	return probe;
}

static void callback_is_told_its_delay(struct kunit *test)
{
	DECLARE_COMPLETION_ONSTACK(done);
	struct probe *probe = probe_new(test, record_fn, &done);
	ktime_t deadline = ktimer4_deadline(2 * MSEC);

	KUNIT_EXPECT_FALSE(test, ktimer4_extend(&probe->timer, deadline));
	KUNIT_EXPECT_EQ(test, ktimer4_reset_periodic(&probe->timer, deadline, 0), -EINVAL);
	KUNIT_EXPECT_FALSE(test, ktimer4_pending(&probe->timer));
	KUNIT_EXPECT_FALSE(test, ktimer4_reset(&probe->timer, ktimer4_deadline(KTIME_MAX)));
	KUNIT_EXPECT_TRUE(test, ktimer4_extend(&probe->timer, deadline));

	KUNIT_EXPECT_TRUE(test, wait_for_completion_timeout(&done, PATIENCE));
	KUNIT_EXPECT_FALSE(test, ktimer4_delete_sync(&probe->timer));
	KUNIT_EXPECT_EQ(test, probe->expiry.deadline, deadline);
	KUNIT_EXPECT_GE(test, probe->expiry.delay, 0);
	KUNIT_EXPECT_GE(test, probe->at, deadline + probe->expiry.delay);
	kfree(probe);
}

static void callback_may_take_the_resetters_lock(struct kunit *test)
{
	DECLARE_COMPLETION_ONSTACK(done);
	struct probe *probe = probe_new(test, record_fn, &done);
	int i;

	for (i = 0; i < 20; i++) {
		spin_lock_irq(&probe->lock);
		ktimer4_reset(&probe->timer, 0);
		spin_unlock_irq(&probe->lock);
		KUNIT_EXPECT_TRUE(test, wait_for_completion_timeout(&done, PATIENCE));
	}
	ktimer4_delete_sync(&probe->timer);
	kfree(probe);
}

static void free_both_fn(struct ktimer4 *timer, const struct ktimer4_expiry *expiry)
{
	struct probe *probe = container_of(timer, struct probe, timer);
	struct completion *done = probe->done;

	probe->victim->at = ktimer4_delete(&probe->victim->timer) + ktimer4_delete(timer);
	kfree_sensitive(probe);
	complete(done);
}

static void callback_may_free_itself_and_delete_another(struct kunit *test)
{
	DECLARE_COMPLETION_ONSTACK(done);
	struct probe *probe = probe_new(test, free_both_fn, &done);
	struct probe *victim = probe_new(test, record_fn, &done);

	probe->victim = victim;
	ktimer4_reset(&victim->timer, ktimer4_deadline(HOUR));
	ktimer4_reset_periodic(&probe->timer, 0, 1);
	KUNIT_ASSERT_TRUE(test, wait_for_completion_timeout(&done, PATIENCE));
	KUNIT_EXPECT_EQ_MSG(test, victim->at, 2, "both should have been pending");
	KUNIT_EXPECT_FALSE(test, ktimer4_delete_sync(&victim->timer));
	kfree(victim);
}

static void churn_leaves_heap_and_memory_bounded(struct kunit *test)
{
	/* The verifier and the sanitizers make a million take minutes under emulation. */
	unsigned int rounds = IS_ENABLED(CONFIG_UML) ? 1000000 : 20000, i, len = 0;
	struct ktimer4 *timers = kunit_kcalloc(test, 1001, sizeof(*timers), GFP_KERNEL);
	unsigned long bytes = 0;
	int cpu, err = 0;

	KUNIT_ASSERT_NOT_NULL(test, timers);
	for (i = 0; !err && i < 1000 + rounds; i++) {
		struct ktimer4 *timer = &timers[min(i, 1000U)];

		err = ktimer4_init(timer, record_fn, GFP_KERNEL);
		if (!err)
			ktimer4_reset(timer, ktimer4_deadline(HOUR));
		if (i < 1000)
			bytes = kt4_pool_bytes();
		else if (!err)
			ktimer4_delete(timer);
		cond_resched();
	}
	KUNIT_ASSERT_EQ(test, err, 0);

	for_each_possible_cpu(cpu)
		len += kt4_base_len(&per_cpu_ptr(kt4_cpus, cpu)->ticks[KT4_HARD].base);
	KUNIT_EXPECT_EQ(test, len, 1000);
	KUNIT_EXPECT_LE(test, kt4_pool_bytes(), bytes + 2 * KT4_CHUNK_SIZE * num_possible_cpus());
	for (i = 0; i < 1000; i++)
		ktimer4_delete_sync(&timers[i]);
}

static void sleep_and_free_fn(struct ktimer4_work *work, const struct ktimer4_expiry *expiry)
{
	struct probe *probe = container_of(work, struct probe, work);
	struct completion *done = probe->done;

	/* Meanwhile the ticker fires again and queues the work again. */
	ktimer4_sleep(3 * MSEC);
	ktimer4_work_delete_sync(work);
	kfree_sensitive(probe);
	complete(done);
}

static void work_may_sleep_and_free_itself(struct kunit *test)
{
	DECLARE_COMPLETION_ONSTACK(done);
	struct probe *probe = probe_new(test, NULL, &done);
	struct ktimer4_work *work = &probe->work;

	KUNIT_ASSERT_EQ(test, ktimer4_work_init(work, sleep_and_free_fn, system_long_wq,
						GFP_KERNEL), 0);
	KUNIT_EXPECT_FALSE(test, ktimer4_work_reset(work, ktimer4_deadline(HOUR)));
	KUNIT_EXPECT_EQ(test, ktimer4_work_reset_periodic(work, 0, -1), -EINVAL);
	KUNIT_EXPECT_TRUE(test, ktimer4_work_stop(work));
	KUNIT_EXPECT_EQ(test, ktimer4_work_reset_periodic(work, 0, MSEC), 0);
	KUNIT_ASSERT_TRUE(test, wait_for_completion_timeout(&done, PATIENCE));
	ktimer4_sleep(10 * MSEC);
	KUNIT_EXPECT_FALSE(test, completion_done(&done));
}

static void chan_is_heaped_only_for_a_waiter(struct kunit *test)
{
	ktime_t start = ktime_get();
	struct ktimer4_expiry expiry;
	struct ktimer4_chan chan;

	KUNIT_ASSERT_EQ(test, ktimer4_chan_init_after(&chan, 2 * MSEC, GFP_KERNEL), 0);
	KUNIT_EXPECT_FALSE(test, chan.timer.state & KT4_HEAPED);
	KUNIT_EXPECT_EQ(test, ktimer4_chan_wait(&chan, &expiry, KTIME_MAX, TASK_IDLE), 1);
	KUNIT_EXPECT_GE(test, expiry.deadline, start + 2 * MSEC);
	KUNIT_EXPECT_GE(test, ktime_get(), expiry.deadline);

	/* An expiry that was due does not outlive a reset. */
	KUNIT_EXPECT_FALSE(test, ktimer4_chan_reset(&chan, 0));
	KUNIT_EXPECT_TRUE(test, ktimer4_chan_reset(&chan, ktimer4_deadline(HOUR)));
	KUNIT_EXPECT_EQ(test, ktimer4_chan_wait(&chan, &expiry, ktimer4_deadline(MSEC),
						TASK_IDLE), 0);
	KUNIT_EXPECT_FALSE(test, chan.timer.state & KT4_HEAPED);

	KUNIT_EXPECT_EQ(test, ktimer4_chan_reset_periodic(&chan, start, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktimer4_chan_reset_periodic(&chan, start, MSEC), 1);
	KUNIT_EXPECT_TRUE(test, ktimer4_chan_take(&chan, &expiry));
	KUNIT_EXPECT_GE(test, expiry.missed, 3);
	KUNIT_EXPECT_TRUE(test, ktimer4_chan_stop(&chan));
	KUNIT_EXPECT_FALSE(test, ktimer4_chan_take(&chan, &expiry));

	KUNIT_EXPECT_FALSE(test, ktimer4_chan_delete_sync(&chan));
	KUNIT_EXPECT_EQ(test, ktimer4_chan_wait(&chan, &expiry, KTIME_MAX, TASK_IDLE), -ENOENT);
}

static void sleep_is_never_short(struct kunit *test)
{
	ktime_t deadline = ktimer4_deadline(5 * MSEC);

	KUNIT_EXPECT_EQ(test, ktimer4_sleep_until(KTIME_MIN, TASK_KILLABLE), 0);
	KUNIT_EXPECT_EQ(test, ktimer4_sleep_until(deadline, TASK_KILLABLE), 0);
	KUNIT_EXPECT_GE(test, ktime_get(), deadline);
}

static struct kunit_case api_cases[] = {
	KUNIT_CASE(callback_is_told_its_delay),
	KUNIT_CASE(callback_may_take_the_resetters_lock),
	KUNIT_CASE(callback_may_free_itself_and_delete_another),
	KUNIT_CASE_SLOW(churn_leaves_heap_and_memory_bounded),
	KUNIT_CASE(work_may_sleep_and_free_itself),
	KUNIT_CASE(chan_is_heaped_only_for_a_waiter),
	KUNIT_CASE(sleep_is_never_short),
	{}
};

static struct kunit_suite api_suite = {
	.name = "ktimer4_api",
	.test_cases = api_cases,
};

kunit_test_suite(api_suite);
