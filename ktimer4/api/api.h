/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kinds of timer in the kernel API have in common. */
#ifndef KT4_API_H
#define KT4_API_H

#include "engine/timer.h"
#include "tick/tick.h"

void kt4_api_debug_setup(struct ktimer4 *timer);
int kt4_api_delete(struct ktimer4 *timer, struct kt4_base *local);
void kt4_api_set_slack(struct ktimer4 *timer, ktime_t slack);
unsigned long kt4_api_expires_jiffies(const struct ktimer4 *timer);
void __cold kt4_api_report_not_set_up(unsigned long caller);

static __always_inline void kt4_api_setup(struct ktimer4 *timer, ktimer4_fn *fn, unsigned int flags)
{
	/* First, so that its fixup finds a timer that is still in a base intact. */
	if (IS_ENABLED(CONFIG_DEBUG_OBJECTS_TIMERS))
		kt4_api_debug_setup(timer);
	kt4_timer_init(timer, fn, flags);
	timer->magic = __KTIMER4_MAGIC;
}

/* Setup cannot fail, so flags that are not @allowed get a warning and are left out. */
static __always_inline unsigned int kt4_api_flags(unsigned int flags, unsigned int allowed)
{
	WARN_ON_ONCE(flags & ~allowed);
	return flags & allowed;
}

/* Report and refuse the use by @caller of a timer that was never set up. */
static __always_inline bool kt4_api_usable(const struct ktimer4 *timer, unsigned long caller)
{
	if (likely(kt4_timer_set_up(timer)))
		return true;
	kt4_api_report_not_set_up(caller);
	return false;
}

/* Inlined into the exported calls, so that _RET_IP_ is their caller. */
static __always_inline bool kt4_api_arm(struct ktimer4 *timer, ktime_t when, ktime_t period,
					enum kt4_arming arming, enum kt4_class class)
{
	return kt4_api_usable(timer, _RET_IP_) &&
	       kt4_timer_arm(timer, when, period, arming, kt4_local_base(class));
}

static __always_inline bool kt4_api_stop(struct ktimer4 *timer)
{
	/* A zeroed timer is not pending, and only a kernel that checks locks minds its lock. */
	if (IS_ENABLED(CONFIG_DEBUG_SPINLOCK) && !kt4_timer_set_up(timer))
		return false;
	return kt4_timer_stop(timer);
}

/* To lockdep, waiting for the callback is like taking a lock that it holds. */
static inline void kt4_api_might_wait(struct ktimer4 *timer)
{
	lock_map_acquire(&timer->map);
	lock_map_release(&timer->map);
}

#endif /* KT4_API_H */
