// SPDX-License-Identifier: GPL-2.0-only
/* The fake clock, its bases and their timers. */

#include <kunit/test-bug.h>
#include <linux/slab.h>

#include "engine/verify.h"
#include "fake.h"

#define FAKE_PAUSE	(15 * USEC)

struct timer_array {
	unsigned int count;
	struct fake_timer timers[];
};

static struct fake *current_fake(void)
{
	return kunit_get_current_test()->priv;
}

static ktime_t fake_now(void)
{
	struct fake *fake = current_fake();

	return fake->now += fake->cost;
}

/* fake_advance() reads base->wake itself. */
static void base_arm(struct kt4_base *base)
{
}

static const struct kt4_clock fake_clock = {
	.now = fake_now,
	.arm = base_arm,
};

static struct kt4_base *platform_local(const struct kt4_queue *q)
{
	return fake_base(current_fake(), current_fake()->cpu);
}

const struct kt4_platform fake_platform = {
	.now = fake_now,
	.local = platform_local,
};

void fake_record(struct fake *fake, struct fake_delivery *last)
{
	last->runs++;
	last->order = ++fake->deliveries;
	last->at = fake->now;
}

static void fake_fire(struct ktimer4 *timer, const struct ktimer4_expiry *expiry)
{
	struct fake_timer *t = container_of(timer, struct fake_timer, timer);

	fake_record(t->fake, &t->last);
	if (expiry)
		t->last.expiry = *expiry;
	if (t->hook)
		t->hook(t);
}

static void fake_free(void *data)
{
	struct fake *fake = data;
	int i;

	for (i = 0; i < FAKE_BASES; i++)
		kt4_runner_destroy(fake_base(fake, i));
	free_percpu(fake->stats);
	kvfree(fake);
}

int fake_init(struct kunit *test)
{
	struct fake *fake = kvzalloc(sizeof(*fake), GFP_KERNEL);
	int i, err;

	if (!fake)
		return -ENOMEM;
	test->priv = fake;
	fake->now = FAKE_START;
	fake->stats = alloc_percpu(struct kt4_stats);
	INIT_LIST_HEAD(&fake->queues);

	err = kunit_add_action_or_reset(test, fake_free, fake);
	if (!err && !fake->stats)
		err = -ENOMEM;
	for (i = 0; !err && i < FAKE_BASES; i++) {
		fake->bases[i].fake = fake;
		/* All say that they are CPU 0, which exists and is not isolated. */
		err = kt4_runner_init(fake_base(fake, i), 0, fake->stats, &fake_clock);
	}
	return err;
}

static void timers_free(void *data)
{
	struct timer_array *array = data;
	unsigned int i;

	for (i = array->count; i--;) {
		kt4_timer_delete(&array->timers[i].timer, fake_base(array->timers[i].fake, 0));
		cond_resched();
	}
	kvfree(array);
}

struct fake_timer *fake_timers(struct kunit *test, unsigned int count, unsigned int flags)
{
	struct timer_array *array = kvzalloc(struct_size(array, timers, count), GFP_KERNEL);
	static struct lock_class_key key;

	KUNIT_ASSERT_NOT_NULL(test, array);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, timers_free, array), 0);
	for (; array->count < count; array->count++) {
		struct fake_timer *t = &array->timers[array->count];

		t->fake = test->priv;
		kt4_timer_init(&t->timer, fake_fire, flags);
		lockdep_init_map(&t->timer.map, "fake timer", &key, 0);
	}
	return array->timers;
}

static s64 next_tick(const struct fake_base *base)
{
	return max(base->base.wake, base->not_before);
}

static void tick(struct fake_base *fake_base)
{
	struct kt4_base *base = &fake_base->base;
	unsigned long flags = kt4_run_lock(base);
	struct fake *fake = fake_base->fake;
	s64 start = fake->now;

	base->wake = KT4_NEVER;
	kt4_run(base, start, KT4_BY_TICK);
	kt4_base_arm(base);
	fake->ticks++;
	fake->budget_hits += base->runner.backlog;
	kt4_run_unlock(base, flags);

	fake->longest_run = max(fake->longest_run, fake->now - start);
	fake_base->not_before = fake->now + (fake->cost ? FAKE_PAUSE : 1);
}

/* Let time pass, running each base exactly when it has asked to be, and each owner when woken. */
void fake_advance(struct fake *fake, s64 until)
{
	for (;;) {
		struct fake_base *first = fake->bases;
		struct fake_queue *fq;
		int i;

		list_for_each_entry(fq, &fake->queues, link)
			fake_queue_serve(fq);
		for (i = 1; i < FAKE_BASES; i++) {
			if (next_tick(&fake->bases[i]) < next_tick(first))
				first = &fake->bases[i];
		}
		if (next_tick(first) > until)
			break;
		fake->now = max(fake->now, next_tick(first));
		tick(first);
		cond_resched();
	}
	fake->now = max(fake->now, until);
}

/* The sum over the real CPUs of the counter at @offset in struct kt4_stats. */
unsigned long fake_stat(const struct fake *fake, size_t offset)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += *(unsigned long *)((void *)per_cpu_ptr(fake->stats, cpu) + offset);
	return sum;
}

static const char *base_fault(struct kt4_base *base)
{
	const char *fault;

	spin_lock_irq(&base->lock);
	fault = kt4_verify(base, true);
	spin_unlock_irq(&base->lock);
	return fault;
}

const char *fake_fault(struct fake *fake)
{
	const char *fault = NULL;
	struct fake_queue *fq;
	int i;

	for (i = 0; i < FAKE_BASES; i++)
		fault = fault ?: base_fault(fake_base(fake, i));
	list_for_each_entry(fq, &fake->queues, link)
		fault = fault ?: base_fault(&fq->q->base);
	return fault;
}
