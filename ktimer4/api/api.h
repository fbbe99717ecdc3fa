/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kinds of timer in the kernel API have in common. */
#ifndef KT4_API_H
#define KT4_API_H

#include "tick/tick.h"
#include "engine/timer.h"

static inline int kt4_api_init(struct ktimer4_core *core, struct kt4_sink *sink, gfp_t gfp)
{
	int err = kt4_pool_reserve(1, gfp);

	if (!err)
		kt4_timer_init(core, sink);
	return err;
}

static inline bool kt4_api_delete(struct ktimer4_core *core)
{
	int pending = kt4_node_delete(&core->node, kt4_local_base());

	if (pending == -EALREADY)
		return false;
	kt4_pool_unreserve(1);
	return pending;
}

static inline bool kt4_api_delete_sync(struct ktimer4_core *core)
{
	bool pending = kt4_api_delete(core);

	kt4_node_flush(&core->node);
	return pending;
}

/* schedule() with a timeout. Returns false once @until has come. */
static inline bool kt4_schedule_until(ktime_t until)
{
	return schedule_hrtimeout(until == KT4_NEVER ? NULL : &until, HRTIMER_MODE_ABS);
}

int kt4_sleep_until(ktime_t deadline, unsigned int state, const bool *cancel);

#endif /* KT4_API_H */
