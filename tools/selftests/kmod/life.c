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
	CHECK_EQ(ktimer4_init_flags(&t.timer, probe_record, BIT(2), GFP_KERNEL), -EINVAL);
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
	KINDS_CASE(devm_deletes_on_release, WITH_CALLBACK),
	{}
};
