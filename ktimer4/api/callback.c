// SPDX-License-Identifier: GPL-2.0-only
/* Timers that run a callback from the tick. */

#include <linux/device.h>
#include <linux/export.h>

#include "api/api.h"

static enum kt4_class class_of(const struct ktimer4 *timer)
{
	return timer->flags & KTIMER4_SOFTIRQ ? KT4_SOFT : KT4_HARD;
}

/* With interrupts off, or lockdep would think that the callback could interrupt the wait. */
static void might_wait_for_callback(struct ktimer4 *timer)
{
#ifdef CONFIG_LOCKDEP
	unsigned long flags;

	local_irq_save(flags);
	kt4_api_might_wait(timer);
	local_irq_restore(flags);
#endif
}

void __ktimer4_setup(struct ktimer4 *timer, ktimer4_fn *fn, unsigned int flags,
		     const char *name, struct lock_class_key *keys)
{
	kt4_api_setup(timer, fn, kt4_api_flags(flags, __KTIMER4_FLAGS));
	/* One call site may make timers for both contexts, which lockdep must tell apart. */
	lockdep_init_map(&timer->map, name, &keys[!!(flags & KTIMER4_SOFTIRQ)], 0);
}
EXPORT_SYMBOL_GPL(__ktimer4_setup);

int __ktimer4_init(struct ktimer4 *timer, ktimer4_fn *fn, unsigned int flags, gfp_t gfp,
		   const char *name, struct lock_class_key *keys)
{
	if (flags & ~__KTIMER4_FLAGS) {
		timer->magic = 0;
		return -EINVAL;
	}
	__ktimer4_setup(timer, fn, flags, name, keys);
	return 0;
}
EXPORT_SYMBOL_GPL(__ktimer4_init);

static void devm_delete(void *timer)
{
	ktimer4_delete_sync(timer);
}

int __devm_ktimer4_init(struct device *dev, struct ktimer4 *timer, ktimer4_fn *fn,
			unsigned int flags, const char *name, struct lock_class_key *keys)
{
	return __ktimer4_init(timer, fn, flags, GFP_KERNEL, name, keys) ?:
	       devm_add_action_or_reset(dev, devm_delete, timer);
}
EXPORT_SYMBOL_GPL(__devm_ktimer4_init);

void ktimer4_set_slack(struct ktimer4 *timer, ktime_t slack)
{
	if (kt4_api_usable(timer, _RET_IP_))
		kt4_api_set_slack(timer, slack);
}
EXPORT_SYMBOL_GPL(ktimer4_set_slack);

static __always_inline bool reset_in_heap(struct ktimer4 *timer, ktime_t deadline)
{
	return kt4_timer_reset_in_heap(timer, deadline, kt4_local_base(class_of(timer)));
}

static noinline bool reset_lazily(struct ktimer4 *timer, ktime_t deadline)
{
	struct kt4_base *local = NULL;
	int pending;

	if (unlikely(kt4_timer_follows(timer)))
		local = kt4_local_base(class_of(timer));
	pending = kt4_timer_arm_lazily(timer, deadline, 0, KT4_ALWAYS, local);
	return likely(pending >= 0) ? pending : reset_in_heap(timer, deadline);
}

/* kt4_api_arm(), taken apart so that each way saves only the registers that it needs. */
bool ktimer4_reset(struct ktimer4 *timer, ktime_t deadline)
{
	if (kt4_timer_extend_lockless(timer, deadline))
		return true;
	if (!kt4_api_usable(timer, _RET_IP_))
		return false;
	if (kt4_timer_needs_base(timer, deadline))
		return reset_in_heap(timer, deadline);
	return reset_lazily(timer, deadline);
}
EXPORT_SYMBOL_GPL(ktimer4_reset);

int ktimer4_reset_periodic(struct ktimer4 *timer, ktime_t first, ktime_t period)
{
	if (period < 1)
		return -EINVAL;
	return kt4_api_arm(timer, first, period, KT4_ALWAYS, class_of(timer));
}
EXPORT_SYMBOL_GPL(ktimer4_reset_periodic);

bool ktimer4_extend(struct ktimer4 *timer, ktime_t deadline)
{
	return kt4_api_arm(timer, deadline, 0, KT4_IF_PENDING, class_of(timer));
}
EXPORT_SYMBOL_GPL(ktimer4_extend);

bool ktimer4_reduce(struct ktimer4 *timer, ktime_t deadline)
{
	return kt4_api_arm(timer, deadline, 0, KT4_UNLESS_LATER, class_of(timer));
}
EXPORT_SYMBOL_GPL(ktimer4_reduce);

bool ktimer4_stop(struct ktimer4 *timer)
{
	return kt4_api_stop(timer);
}
EXPORT_SYMBOL_GPL(ktimer4_stop);

bool ktimer4_remove(struct ktimer4 *timer)
{
	return kt4_timer_set_up(timer) && kt4_timer_remove(timer, kt4_local_base(class_of(timer)));
}
EXPORT_SYMBOL_GPL(ktimer4_remove);

bool ktimer4_stop_sync(struct ktimer4 *timer)
{
	if (!kt4_timer_set_up(timer))
		return false;
	might_wait_for_callback(timer);
	return kt4_timer_stop_sync(timer, kt4_local_base(class_of(timer)));
}
EXPORT_SYMBOL_GPL(ktimer4_stop_sync);

bool ktimer4_pending(const struct ktimer4 *timer)
{
	return kt4_timer_deadline(timer);
}
EXPORT_SYMBOL_GPL(ktimer4_pending);

ktime_t ktimer4_expires(const struct ktimer4 *timer)
{
	return kt4_timer_deadline(timer);
}
EXPORT_SYMBOL_GPL(ktimer4_expires);

unsigned long ktimer4_expires_jiffies(const struct ktimer4 *timer)
{
	return kt4_api_expires_jiffies(timer);
}
EXPORT_SYMBOL_GPL(ktimer4_expires_jiffies);

bool ktimer4_delete(struct ktimer4 *timer)
{
	return kt4_api_delete(timer, kt4_local_base(class_of(timer))) > 0;
}
EXPORT_SYMBOL_GPL(ktimer4_delete);

bool ktimer4_delete_sync(struct ktimer4 *timer)
{
	bool pending;

	if (!kt4_timer_set_up(timer))
		return false;
	might_wait_for_callback(timer);
	pending = ktimer4_delete(timer);
	kt4_timer_wait_callback(timer);
	return pending;
}
EXPORT_SYMBOL_GPL(ktimer4_delete_sync);
