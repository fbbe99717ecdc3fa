// SPDX-License-Identifier: GPL-2.0-only

#include <linux/slab.h>

#include "fake.h"
#include "engine/verify.h"

#define FAKE_GAP	(15 * USEC)

struct timer_array {
	unsigned int count;
	struct fake_timer timers[];
};

static s64 fake_now(struct kt4_base *base)
{
	struct fake *fake = container_of(base, struct fake_base, base)->fake;

	return fake->now += fake->cost;
}

/* fake_advance() reads base->wake itself. */
static void fake_arm(struct kt4_base *base)
{
}

static const struct kt4_clock fake_clock = {
	.now = fake_now,
	.arm = fake_arm,
};

static void fake_deliver(struct kt4_sink *sink, const struct kt4_batch *batch)
{
	unsigned int i;

	for (i = 0; i < batch->count; i++) {
		struct fake_timer *timer = container_of(batch->nodes[i], struct fake_timer, node);

		timer->runs++;
		timer->order = ++timer->fake->deliveries;
		timer->at = timer->fake->now;
		if (sink->direct)
			timer->expiry = batch->expiry;
		if (timer->hook)
			timer->hook(timer);
	}
}

static void fake_free(void *data)
{
	struct fake *fake = data;
	int i;

	for (i = 0; i < FAKE_BASES; i++) {
		if (fake_base(fake, i)->heap.root)
			kt4_base_destroy(fake_base(fake, i));
	}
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
	fake->direct = (struct kt4_sink){ .deliver = fake_deliver, .direct = true };
	fake->latched = (struct kt4_sink){ .deliver = fake_deliver };

	err = kunit_add_action_or_reset(test, fake_free, fake);
	for (i = 0; !err && i < FAKE_BASES; i++) {
		fake->bases[i].fake = fake;
		err = kt4_base_init(fake_base(fake, i), i, &fake_clock);
	}
	return err;
}

static void timers_free(void *data)
{
	struct timer_array *array = data;
	unsigned int i;

	for (i = array->count; i--;) {
		kt4_node_delete(&array->timers[i].node, fake_base(array->timers[i].fake, 0));
		kt4_pool_unreserve(1);
		cond_resched();
	}
	kvfree(array);
}

struct fake_timer *fake_timers(struct kunit *test, unsigned int count, enum fake_kind kind)
{
	struct timer_array *array = kvzalloc(struct_size(array, timers, count), GFP_KERNEL);
	struct fake *fake = test->priv;

	KUNIT_ASSERT_NOT_NULL(test, array);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, timers_free, array), 0);
	for (; array->count < count; array->count++) {
		struct fake_timer *timer = &array->timers[array->count];

		KUNIT_ASSERT_EQ(test, kt4_pool_reserve(1, GFP_KERNEL), 0);
		timer->fake = fake;
		if (kind == FAKE_SHARED)
			kt4_shared_init(&timer->shared, &fake->latched, &timer->words);
		else
			kt4_timer_init(&timer->core,
				       kind == FAKE_DIRECT ? &fake->direct : &fake->latched);
	}
	return array->timers;
}

static s64 next_tick(const struct fake_base *base)
{
	return max(base->base.wake, base->rest_until);
}

static void tick(struct fake_base *fake_base)
{
	struct kt4_base *base = &fake_base->base;
	struct fake *fake = fake_base->fake;
	s64 start = fake->now;

	spin_lock_irq(&base->lock);
	base->stats.ticks++;
	base->wake = KT4_NEVER;
	kt4_base_run(base, start);
	kt4_base_arm(base);
	spin_unlock_irq(&base->lock);

	fake->longest_run = max(fake->longest_run, fake->now - start);
	fake_base->rest_until = fake->now + (fake->cost ? FAKE_GAP : 1);
}

/* Let time pass, running each base exactly when it has asked to be. */
void fake_advance(struct fake *fake, s64 until)
{
	for (;;) {
		struct fake_base *first = fake->bases;
		int i;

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

const char *fake_fault(struct fake *fake)
{
	const char *fault = NULL;
	int i;

	for (i = 0; !fault && i < FAKE_BASES; i++) {
		spin_lock_irq(&fake_base(fake, i)->lock);
		fault = kt4_verify(fake_base(fake, i), true);
		spin_unlock_irq(&fake_base(fake, i)->lock);
	}
	return fault;
}

/* For a shared timer, this is userspace's side of the protocol. */
bool fake_reset_on(struct fake_timer *timer, unsigned int base, s64 when, s64 period)
{
	struct fake *fake = timer->fake;
	bool pending;

	if (!(timer->node.state & KT4_SHARED))
		return kt4_timer_reset(&timer->core, when, period, fake_base(fake, base),
				       timer->node.sink->direct ? KT4_NOT_NOW : fake->now);
	when = max(when, 1LL);
	pending = xchg(&timer->words.when, when);
	if (when < timer->words.key)
		kt4_shared_sync(&timer->shared, fake_base(fake, base), fake->now);
	return pending;
}

bool fake_stop(struct fake_timer *timer)
{
	if (timer->node.state & KT4_SHARED)
		return xchg(&timer->words.when, KTIMER4_IDLE);
	return kt4_timer_stop(&timer->core);
}
