// SPDX-License-Identifier: GPL-2.0-only

#include <linux/device.h>
#include <linux/mm.h>

#include "any.h"

static void run(struct any *t, const struct ktimer4_expiry *expiry)
{
	check_expiry(expiry);
	t->last = *expiry;
	t->at = ktime_get();
	WRITE_ONCE(t->cpu, raw_smp_processor_id());
	CHECK_EQ(atomic_inc_return(&t->started), atomic_read(&t->finished) + 1);
	if (t->fn)
		t->fn(t);
	/* Whoever sees the new count may read the record of the run. */
	atomic_inc_return_release(&t->finished);
}

static void on_callback(struct ktimer4 *timer, const struct ktimer4_expiry *expiry)
{
	run(container_of(timer, struct any, timer), expiry);
}

static void on_work(struct ktimer4_work *work, const struct ktimer4_expiry *expiry)
{
	run(container_of(work, struct any, work), expiry);
}

static unsigned int flags_of(const struct any *t)
{
	return t->kind == SOFT ? KTIMER4_SOFTIRQ : 0;
}

void any_setup(struct any *t, unsigned int flags)
{
	if (t->kind == WORK)
		ktimer4_work_setup(&t->work, on_work, system_long_wq, flags);
	else if (t->kind == CHAN)
		ktimer4_chan_setup(&t->chan);
	else
		ktimer4_setup(&t->timer, on_callback, flags_of(t) | flags);
}

int any_init(struct any *t, gfp_t gfp)
{
	switch (t->kind) {
	case WORK:
		return ktimer4_work_init(&t->work, on_work, system_long_wq, gfp);
	case CHAN:
		return ktimer4_chan_init(&t->chan, gfp);
	default:
		return ktimer4_init_flags(&t->timer, on_callback, flags_of(t), gfp);
	}
}

bool any_reset(struct any *t, ktime_t deadline)
{
	return t->kind == CHAN ? ktimer4_chan_reset(&t->chan, deadline) : ANY(t, reset, deadline);
}

bool any_stop_sync(struct any *t)
{
	return t->kind == CHAN ? ktimer4_chan_stop(&t->chan) : ANY(t, stop_sync);
}

bool any_delete_sync(struct any *t)
{
	return t->kind == CHAN ? ktimer4_chan_delete_sync(&t->chan) : ANY(t, delete_sync);
}

void check_deletes_do_nothing(struct any *t)
{
	if (t->kind != CHAN)
		CHECK(!ANY(t, delete));
	CHECK(!any_delete_sync(t));
	CHECK_EQ(heap_stat(0, "len"), 0);
}

static void any_release(void *t)
{
	any_delete_sync(t);
}

static int devm_any_init(struct any *t, unsigned int flags)
{
	if (t->kind == WORK && flags) {
		any_setup(t, flags);
		return devm_add_action(case_device, any_release, t);
	}
	if (t->kind == WORK)
		return devm_ktimer4_work_init(case_device, &t->work, on_work, system_long_wq);
	return devm_ktimer4_init(case_device, &t->timer, on_callback, flags_of(t) | flags);
}

static void anys_free(void *anys)
{
	kvfree(anys);
}

struct any *anys_new(enum kind kind, unsigned int flags, unsigned int count, any_fn *fn,
		     void *data)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_ZERO | __GFP_NOFAIL;
	struct any *anys = __vmalloc(array_size(count, sizeof(*anys)), gfp);

	CHECK_EQ(devm_add_action(case_device, anys_free, anys), 0);
	for (struct any *t = anys; t < anys + count; t++) {
		t->kind = kind;
		t->fn = fn;
		t->data = data;
		CHECK_EQ(devm_any_init(t, flags), 0);
	}
	return anys;
}
