// SPDX-License-Identifier: GPL-2.0-only
/* Sleeping on a timer on the stack. */

#include <linux/export.h>
#include <linux/sched/signal.h>

#include "api/api.h"
#include "api/sleep.h"

struct sleeper {
	struct ktimer4 timer;
	struct task_struct *task;
};

static void sleeper_wake(struct ktimer4 *timer, const struct ktimer4_expiry *unused)
{
	wake_up_process(container_of(timer, struct sleeper, timer)->task);
}

/*
 * Sleep in @state until @deadline, a signal, or another task sets *@woken and wakes us.
 * This may end early.
 */
void kt4_nap(s64 deadline, unsigned int state, const int *woken)
{
	struct sleeper sleeper __uninitialized;
	bool on_heap = !kt4_wakes_itself();

	might_sleep();
	sleeper.task = current;
	kt4_timer_init(&sleeper.timer, sleeper_wake, KT4_LATCHED);
	if (on_heap)
		kt4_timer_arm(&sleeper.timer, deadline, 0, KT4_ALWAYS, kt4_local_base(KT4_WAKEUPS));

	set_current_state(state);
	if (!READ_ONCE(*woken) && !(kt4_timer_state(&sleeper.timer) & KT4_FIRED))
		kt4_schedule_until(on_heap ? KT4_NEVER : deadline);
	__set_current_state(TASK_RUNNING);

	if (on_heap)
		kt4_timer_delete(&sleeper.timer, kt4_local_base(KT4_WAKEUPS));
}

int ktimer4_sleep_until(ktime_t deadline, unsigned int state)
{
	static const int never;

	might_sleep();
	while (ktime_get() < deadline) {
		if (signal_pending_state(state, current))
			return -ERESTARTSYS;
		kt4_nap(deadline, state, &never);
	}
	return 0;
}
EXPORT_SYMBOL_GPL(ktimer4_sleep_until);

void ktimer4_sleep(ktime_t delay)
{
	ktimer4_sleep_until(ktimer4_deadline(delay), TASK_IDLE);
}
EXPORT_SYMBOL_GPL(ktimer4_sleep);
