/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kinds of timer in the kernel API have in common. */
#ifndef KT4_API_H
#define KT4_API_H

#include <linux/debugobjects.h>

#include "engine/timer.h"
#include "tick/tick.h"

/* In ktimer4.magic from a successful init on, even after the delete. */
#define KT4_MAGIC	0x6b743434

/* For the kinds that hold nothing but their place in the heaps. */
extern const struct debug_obj_descr kt4_debug_descr;

int kt4_api_init(struct ktimer4 *timer, ktimer4_fn *fn, unsigned int flags, gfp_t gfp,
		 const struct debug_obj_descr *descr);
int kt4_api_delete(struct ktimer4 *timer, struct kt4_base *local);
void kt4_api_set_slack(struct ktimer4 *timer, ktime_t slack);
void kt4_api_report_uninitialised(const struct ktimer4 *timer);

static inline bool kt4_api_initialised(const struct ktimer4 *timer)
{
	return timer->magic == KT4_MAGIC;
}

/* Under debugobjects, report and refuse the use of a timer that was never initialised. */
static inline bool kt4_api_usable(const struct ktimer4 *timer)
{
	if (!IS_ENABLED(CONFIG_DEBUG_OBJECTS_TIMERS) || kt4_api_initialised(timer))
		return true;
	kt4_api_report_uninitialised(timer);
	return false;
}

static __always_inline bool kt4_api_arm(struct ktimer4 *timer, ktime_t when, ktime_t period,
					enum kt4_arming arming, enum kt4_class class)
{
	return kt4_api_usable(timer) &&
	       kt4_timer_arm(timer, when, period, arming, kt4_local_base(class));
}

static __always_inline bool kt4_api_stop(struct ktimer4 *timer)
{
	return kt4_api_usable(timer) && kt4_timer_stop(timer);
}

#endif /* KT4_API_H */
