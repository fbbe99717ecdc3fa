// SPDX-License-Identifier: GPL-2.0-only
/*
 * The start and end of a timer's life, for every kind. To debugobjects a timer is
 * active for all of it, since it holds a reservation whether or not it is armed.
 */

#include <linux/export.h>
#include <linux/jiffies.h>
#include <linux/sched/task_stack.h>

#include "api/api.h"

/* A live timer is about to be overwritten or freed, so get it out of the heaps. */
static bool debug_fixup(void *timer, enum debug_obj_state state)
{
	return state == ODEBUG_STATE_ACTIVE && kt4_api_delete(timer, kt4_local_base(KT4_HARD)) >= 0;
}

const struct debug_obj_descr kt4_debug_descr = {
	.name = "ktimer4",
	.fixup_init = debug_fixup,
	.fixup_free = debug_fixup,
};

static void debug_init(struct ktimer4 *timer, const struct debug_obj_descr *descr)
{
	if (!IS_ENABLED(CONFIG_DEBUG_OBJECTS_TIMERS))
		return;
	if (object_is_on_stack(timer))
		debug_object_init_on_stack(timer, descr);
	else
		debug_object_init(timer, descr);
}

void kt4_api_report_uninitialised(const struct ktimer4 *timer)
{
	debug_object_assert_init((void *)timer, &kt4_debug_descr);
}

/* On failure @timer is left such that deleting it does nothing. */
int kt4_api_init(struct ktimer4 *timer, ktimer4_fn *fn, unsigned int flags, gfp_t gfp,
		 const struct debug_obj_descr *descr)
{
	int err = kt4_pool_reserve(1, gfp);

	if (err) {
		timer->magic = 0;
		return err;
	}
	/* First, so that its fixup finds a timer that is still live intact. */
	debug_init(timer, descr);
	kt4_timer_init(timer, fn, flags);
	timer->magic = KT4_MAGIC;
	if (IS_ENABLED(CONFIG_DEBUG_OBJECTS_TIMERS)) {
		/* Again, since a fixup has made debugobjects forget the timer. */
		debug_init(timer, descr);
		debug_object_activate(timer, descr);
	}
	return 0;
}

/* Returns whether @timer was pending, or a negative number if it was not live. */
int kt4_api_delete(struct ktimer4 *timer, struct kt4_base *local)
{
	int pending = kt4_api_initialised(timer) ? kt4_timer_delete(timer, local) : -ENOENT;

	if (pending < 0)
		return pending;
	kt4_pool_unreserve(1);
	if (IS_ENABLED(CONFIG_DEBUG_OBJECTS_TIMERS)) {
		debug_object_deactivate(timer, &kt4_debug_descr);
		debug_object_free(timer, &kt4_debug_descr);
	}
	return pending;
}

void kt4_api_set_slack(struct ktimer4 *timer, ktime_t slack)
{
	if (kt4_api_usable(timer))
		kt4_timer_set_slack(timer, kt4_local_base(KT4_HARD), max(slack, 0LL));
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
