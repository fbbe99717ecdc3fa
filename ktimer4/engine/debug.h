/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * To debugobjects, a timer of the kernel API is active while it is in a base, even
 * as a zombie. That is when it must be neither freed nor set up again.
 */
#ifndef KT4_DEBUG_H
#define KT4_DEBUG_H

#include <linux/debugobjects.h>
#include <linux/ktimer4.h>

/* It is defined beside the calls that its fixups need. */
extern const struct debug_obj_descr kt4_debug_descr;

static inline bool kt4_timer_set_up(const struct ktimer4 *timer)
{
	return timer->magic == __KTIMER4_MAGIC;
}

static inline void kt4_debug_activate(struct ktimer4 *timer)
{
	if (IS_ENABLED(CONFIG_DEBUG_OBJECTS_TIMERS) && kt4_timer_set_up(timer))
		debug_object_activate(timer, &kt4_debug_descr);
}

static inline void kt4_debug_deactivate(struct ktimer4 *timer)
{
	if (IS_ENABLED(CONFIG_DEBUG_OBJECTS_TIMERS) && kt4_timer_set_up(timer))
		debug_object_deactivate(timer, &kt4_debug_descr);
}

#endif /* KT4_DEBUG_H */
