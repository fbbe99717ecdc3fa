// SPDX-License-Identifier: GPL-2.0-only
/* Sleeping on a timer on the stack. */

#include <linux/export.h>
#include <linux/sched/signal.h>

#include "api/api.h"

struct sleeper {
	struct ktimer4_core core;
	struct task_struct *task;
};

static void sleep_deliver(struct kt4_sink *sink, const struct kt4_batch *batch)
{
	unsigned int i;

	for (i = 0; i < batch->count; i++)
		wake_up_process(container_of(batch->nodes[i], struct sleeper, core.node)->task);
}

static struct kt4_sink sleep_sink __read_mostly = {
	.deliver = sleep_deliver,
};

/* Ends with -ECANCELED if someone sets *@cancel and then wakes the task. */
int kt4_sleep_until(ktime_t deadline, unsigned int state, const bool *cancel)
{
	struct sleeper sleeper = { .task = current };
	int ret;

	might_sleep();
	if (deadline <= ktime_get())
		return 0;
	ret = kt4_api_init(&sleeper.core, &sleep_sink, GFP_KERNEL | __GFP_NOFAIL);
	if (WARN_ON_ONCE(ret))
		return ret;

	kt4_timer_reset(&sleeper.core, deadline, 0, kt4_local_base(), KT4_NOT_NOW);
	while (!ret) {
		set_current_state(state);
		if (kt4_node_fired(&sleeper.core.node))
			break;
		if (cancel && READ_ONCE(*cancel))
			ret = -ECANCELED;
		else if (signal_pending_state(state, current))
			ret = -ERESTARTSYS;
		else
			schedule();
	}
	__set_current_state(TASK_RUNNING);
	kt4_api_delete_sync(&sleeper.core);
	return ret;
}

int ktimer4_sleep_until(ktime_t deadline, unsigned int state)
{
	return kt4_sleep_until(deadline, state, NULL);
}
EXPORT_SYMBOL_GPL(ktimer4_sleep_until);

void ktimer4_sleep(ktime_t delay)
{
	kt4_sleep_until(ktimer4_deadline(delay), TASK_IDLE, NULL);
}
EXPORT_SYMBOL_GPL(ktimer4_sleep);
