// SPDX-License-Identifier: GPL-2.0-only
/* The start and end of a timer's life. */

#include <linux/device.h>
#include <linux/poison.h>

#include "any.h"

static void deleting_a_zeroed_timer_does_nothing(enum kind kind)
{
	struct any t = { .kind = kind };

	check_deletes_do_nothing(&t);
}

static void deleting_again_does_nothing(enum kind kind)
{
	struct any t = { .kind = kind };

	CHECK_EQ(any_init(&t, GFP_KERNEL), 0);
	any_reset(&t, ktimer4_deadline(HOUR));
	CHECK(any_delete_sync(&t));
	check_deletes_do_nothing(&t);
}

static void deleting_after_a_refused_init_does_nothing(void)
{
	struct any t;

	memset(&t, POISON_INUSE, sizeof(t));
	t.kind = HARD;
	CHECK_EQ(ktimer4_init_flags(&t.timer, probe_record, BIT(3), GFP_KERNEL), -EINVAL);
	check_deletes_do_nothing(&t);
	CHECK_EQ(devm_ktimer4_init(case_device, &t.timer, probe_record, BIT(31)), -EINVAL);
}

static void init_after_delete_starts_afresh(enum kind kind)
{
	struct any *t = any_new(kind, NULL, NULL);

	ANY(t, set_slack, KTIME_MAX);
	ANY(t, reset_periodic, ktimer4_deadline(HOUR), MS);
	CHECK(any_delete_sync(t));
	CHECK_EQ(any_init(t, GFP_KERNEL), 0);
	CHECK(!ANY(t, reduce, 0));
	EVENTUALLY(any_runs(t));
	CHECK(!ANY(t, pending));
}

static void poison_and_free(struct any *t)
{
	memset(t, POISON_FREE, sizeof(*t));
	barrier_data(t);
	kfree(t);
}

static struct any *set_up(enum kind kind)
{
	struct any *t = kzalloc(sizeof(*t), GFP_KERNEL | __GFP_NOFAIL);

	t->kind = kind;
	any_setup(t, 0);
	return t;
}

static void unarmed_and_stopped_timers_need_no_delete(enum kind kind)
{
	poison_and_free(set_up(kind));
	/* The deadlines make the stop meet each stage of an expiry. */
	for (int i = 0; i < 300; i++) {
		struct any *t = set_up(kind);

		move_to(1);
		any_reset(t, ktimer4_deadline(i % 3 ? i * NSEC_PER_USEC : HOUR));
		move_to(0);
		any_stop_sync(t);
		poison_and_free(t);
	}
	run_heap_for(MS);
	CHECK_EQ(heap_stat(1, "len"), 0);
}

static atomic_t freed;

static void free_timer(struct ktimer4 *timer, const struct ktimer4_expiry *expiry)
{
	poison_and_free(container_of(timer, struct any, timer));
	atomic_inc(&freed);
}

static void free_work(struct ktimer4_work *work, const struct ktimer4_expiry *expiry)
{
	poison_and_free(container_of(work, struct any, work));
	atomic_inc(&freed);
}

static void fired_timers_need_no_delete(enum kind kind)
{
	const int count = IS_ENABLED(CONFIG_KASAN) || IS_ENABLED(CONFIG_KCSAN) ? 3000 : 50000;
	long bytes = read_number("/sys/kernel/ktimer4/heap_bytes");
	struct workqueue_struct *wq = alloc_workqueue("ktimer4_cases", WQ_UNBOUND, 0);
	ktime_t first = ktimer4_deadline(100 * MS);

	if (!CHECK(wq))
		return;
	atomic_set(&freed, 0);
	for (int i = 0; i < count; i++) {
		struct any *t = kmalloc(sizeof(*t), GFP_KERNEL | __GFP_NOFAIL);

		t->kind = kind;
		if (kind == WORK)
			ktimer4_work_setup(&t->work, free_work, wq, 0);
		else
			ktimer4_setup(&t->timer, free_timer, kind == SOFT ? KTIMER4_SOFTIRQ : 0);
		any_reset(t, first + i * 7919 % count);
		cond_resched();
	}
	EVENTUALLY(atomic_read(&freed) == count);
	synchronize_rcu();
	destroy_workqueue(wq);
	/* A heap keeps one spare page. */
	CHECK_LE(read_number("/sys/kernel/ktimer4/heap_bytes"), bytes + PAGE_SIZE);
}

static void removed_timer_is_out_of_its_heap(enum kind kind)
{
	struct any *t = set_up(kind);

	for (int i = 0; i < 2; i++) {
		CHECK(!ktimer4_reset(&t->timer, ktimer4_deadline(HOUR)));
		CHECK(ktimer4_remove(&t->timer));
		CHECK(!ktimer4_remove(&t->timer));
		CHECK_EQ(heap_stat(0, "len"), 0);
	}
	poison_and_free(t);
}

static DECLARE_COMPLETION(static_ran);

static void complete_timer(struct ktimer4 *timer, const struct ktimer4_expiry *expiry)
{
	CHECK(in_softirq());
	complete(&static_ran);
}

static void complete_work(struct ktimer4_work *work, const struct ktimer4_expiry *expiry)
{
	CHECK(current_work());
	complete(&static_ran);
}

static DEFINE_KTIMER4(static_timer, complete_timer, KTIMER4_SOFTIRQ | KTIMER4_PINNED);
static DEFINE_KTIMER4_WORK(static_work, complete_work, KTIMER4_COARSE);
static DEFINE_KTIMER4_CHAN(static_chan);

static void defined_timers_need_no_setup(void)
{
	struct ktimer4_expiry expiry;

	CHECK(!ktimer4_reset(&static_timer, ktimer4_deadline(MS)));
	EVENTUALLY(try_wait_for_completion(&static_ran));
	CHECK(!ktimer4_stop_sync(&static_timer));

	CHECK(!ktimer4_work_reset(&static_work, ktimer4_deadline(MS)));
	EVENTUALLY(try_wait_for_completion(&static_ran));
	CHECK(!ktimer4_work_stop_sync(&static_work));

	CHECK(!ktimer4_chan_reset(&static_chan, ktimer4_deadline(MS)));
	CHECK_EQ(heap_stat(0, "len"), 0);
	CHECK_EQ(ktimer4_chan_wait(&static_chan, &expiry, KTIME_MAX, TASK_IDLE), 1);
}

static void linger(struct any *t)
{
	atomic_inc(t->data);
	spin_us(2000);
	atomic_dec(t->data);
}

static void devm_deletes_on_release(enum kind kind)
{
	atomic_t *inside = case_alloc(sizeof(*inside));
	void *group = devres_open_group(case_device, NULL, GFP_KERNEL);
	struct any *t;

	if (!CHECK(group))
		return;
	move_to(1);
	t = any_new(kind, linger, inside);
	ANY(t, reset_periodic, ktimer4_deadline(HOUR), MS);
	move_to(0);
	ANY(t, reduce, 0);
	EVENTUALLY(atomic_read(inside));

	devres_release_group(case_device, group);
	CHECK_EQ(atomic_read(inside), 0);
	for (int cpu = 0; cpu < CPUS; cpu++)
		CHECK_EQ(heap_stat(cpu, "len"), 0);
}

const struct test_case life_cases[] = {
	ONE_CPU_KINDS_CASE(deleting_a_zeroed_timer_does_nothing, ALL_KINDS),
	ONE_CPU_KINDS_CASE(deleting_again_does_nothing, ALL_KINDS),
	ONE_CPU_CASE(deleting_after_a_refused_init_does_nothing),
	ONE_CPU_KINDS_CASE(init_after_delete_starts_afresh, WITH_CALLBACK),
	KINDS_CASE(unarmed_and_stopped_timers_need_no_delete, ALL_KINDS),
	ONE_CPU_KINDS_CASE(fired_timers_need_no_delete, WITH_CALLBACK),
	ONE_CPU_KINDS_CASE(removed_timer_is_out_of_its_heap, BIT(HARD) | BIT(SOFT)),
	ONE_CPU_CASE(defined_timers_need_no_setup),
	KINDS_CASE(devm_deletes_on_release, WITH_CALLBACK),
	{}
};
