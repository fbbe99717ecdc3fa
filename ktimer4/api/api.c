// SPDX-License-Identifier: GPL-2.0-only
/* The start and end of a timer's life, for every kind, and the making of deadlines. */

#include <linux/export.h>
#include <linux/ratelimit.h>
#include <linux/sched/task_stack.h>

#include "api/api.h"

void kt4_api_debug_setup(struct ktimer4 *timer)
{
	if (object_is_on_stack(timer))
		debug_object_init_on_stack(timer, &kt4_debug_descr);
	else
		debug_object_init(timer, &kt4_debug_descr);
}

void kt4_api_report_not_set_up(unsigned long caller)
{
	WARN_RATELIMIT(1, "ktimer4: %pS used a timer that was never set up\n", (void *)caller);
}

/* Returns whether @timer was pending, or a negative number if it was not live. */
int kt4_api_delete(struct ktimer4 *timer, struct kt4_base *local)
{
	int pending = kt4_timer_set_up(timer) ? kt4_timer_delete(timer, local) : -ENOENT;

	if (IS_ENABLED(CONFIG_DEBUG_OBJECTS_TIMERS) && pending >= 0)
		debug_object_free(timer, &kt4_debug_descr);
	return pending;
}

void kt4_api_set_slack(struct ktimer4 *timer, ktime_t slack)
{
	kt4_timer_set_slack(timer, kt4_local_base(KT4_HARD), max(slack, 0LL));
}

unsigned long kt4_api_expires_jiffies(const struct ktimer4 *timer)
{
	s64 when = kt4_timer_deadline(timer);

	if (!when)
		return jiffies;
	if (when == KT4_NEVER)
		return jiffies + MAX_JIFFY_OFFSET;
	return ((u64)when - kt4_jiffies_offset()) / TICK_NSEC;
}

ktime_t ktimer4_deadline(ktime_t delay)
{
	return kt4_add_sat(ktime_get(), max(delay, 0LL));
}
EXPORT_SYMBOL_GPL(ktimer4_deadline);

ktime_t ktimer4_deadline_jiffies(unsigned long delay)
{
	/* ktime_set() saturates, long before MAX_JIFFY_OFFSET. */
	return ktimer4_deadline(ktime_set(delay / HZ, DIV_ROUND_UP(delay % HZ * NSEC_PER_SEC, HZ)));
}
EXPORT_SYMBOL_GPL(ktimer4_deadline_jiffies);

ktime_t __ktimer4_at_jiffies(unsigned long expires)
{
	ktime_t time;

	if (__ktimer4_jiffy_begins(expires, kt4_jiffies_offset(), &time))
		return time;
	return (long)(expires - jiffies) > 0 ? KTIME_MAX : 0;
}
EXPORT_SYMBOL_GPL(__ktimer4_at_jiffies);
