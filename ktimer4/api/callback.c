// SPDX-License-Identifier: GPL-2.0-only
/* Timers that run a callback from the tick. */

#include <linux/export.h>

#include "api/api.h"

#ifdef CONFIG_LOCKDEP
/* The callback may free its timer, so lockdep gets a copy of the map. */
static void callback_call(struct ktimer4 *timer, const struct ktimer4_expiry *expiry)
{
	struct lockdep_map map;

	lockdep_copy_map(&map, &timer->map);
	lock_map_acquire(&map);
	timer->fn(timer, expiry);
	lock_map_release(&map);
}

/* Waiting for the callback is like taking a lock that it holds. */
static void callback_might_wait(struct ktimer4 *timer)
{
	unsigned long flags;

	local_irq_save(flags);
	lock_map_acquire(&timer->map);
	lock_map_release(&timer->map);
	local_irq_restore(flags);
}
#else
static void callback_call(struct ktimer4 *timer, const struct ktimer4_expiry *expiry)
{
	timer->fn(timer, expiry);
}

static void callback_might_wait(struct ktimer4 *timer) { }
#endif

static void callback_deliver(struct kt4_sink *sink, const struct kt4_batch *batch)
{
	callback_call(container_of(batch->nodes[0], struct ktimer4, core.node), &batch->expiry);
}

static struct kt4_sink callback_sink __read_mostly = {
	.deliver = callback_deliver,
	.direct = true,
};

ktime_t ktimer4_deadline(ktime_t delay)
{
	return kt4_add_sat(ktime_get(), max(delay, 0LL));
}
EXPORT_SYMBOL_GPL(ktimer4_deadline);

int __ktimer4_init(struct ktimer4 *timer, ktimer4_fn *fn, gfp_t gfp,
		   const char *name, struct lock_class_key *key)
{
	timer->fn = fn;
	lockdep_init_map(&timer->map, name, key, 0);
	return kt4_api_init(&timer->core, &callback_sink, gfp);
}
EXPORT_SYMBOL_GPL(__ktimer4_init);

bool ktimer4_reset(struct ktimer4 *timer, ktime_t deadline)
{
	return kt4_timer_reset(&timer->core, deadline, 0, kt4_local_base(), KT4_NOT_NOW);
}
EXPORT_SYMBOL_GPL(ktimer4_reset);

int ktimer4_reset_periodic(struct ktimer4 *timer, ktime_t first, ktime_t period)
{
	if (period < 1)
		return -EINVAL;
	return kt4_timer_reset(&timer->core, first, period, kt4_local_base(), KT4_NOT_NOW);
}
EXPORT_SYMBOL_GPL(ktimer4_reset_periodic);

bool ktimer4_extend(struct ktimer4 *timer, ktime_t deadline)
{
	return kt4_timer_reset(&timer->core, deadline, KT4_EXTEND, kt4_local_base(), KT4_NOT_NOW);
}
EXPORT_SYMBOL_GPL(ktimer4_extend);

bool ktimer4_stop(struct ktimer4 *timer)
{
	return kt4_timer_stop(&timer->core);
}
EXPORT_SYMBOL_GPL(ktimer4_stop);

bool ktimer4_pending(const struct ktimer4 *timer)
{
	return kt4_timer_pending(&timer->core);
}
EXPORT_SYMBOL_GPL(ktimer4_pending);

bool ktimer4_delete(struct ktimer4 *timer)
{
	return kt4_api_delete(&timer->core);
}
EXPORT_SYMBOL_GPL(ktimer4_delete);

bool ktimer4_delete_sync(struct ktimer4 *timer)
{
	callback_might_wait(timer);
	return kt4_api_delete_sync(&timer->core);
}
EXPORT_SYMBOL_GPL(ktimer4_delete_sync);
