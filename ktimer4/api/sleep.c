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

/* Sleep once, unless @timer has fired. Returns false if @until has come. */
static bool sleep_once(const struct kt4_nap *nap, const struct ktimer4 *timer, s64 until)
{
	bool in_time = true;

	set_current_state(nap->state);
	if (!READ_ONCE(*nap->woken) && !(timer && (kt4_timer_state(timer) & KT4_FIRED)))
		in_time = kt4_schedule_until(until);
	__set_current_state(TASK_RUNNING);
	return in_time;
}

/* This may end early. Returns false if nap->until has come. */
bool kt4_nap(const struct kt4_nap *nap)
{
	struct sleeper sleeper __uninitialized;
	bool in_time;

	might_sleep();
	if (nap->deadline >= nap->until)
		return sleep_once(nap, NULL, nap->until);
	if (kt4_wakes_itself()) {
		sleep_once(nap, NULL, nap->deadline);
		return true;
	}

	sleeper.task = current;
	kt4_timer_init(&sleeper.timer, sleeper_wake, KT4_LATCHED | nap->flags);
	kt4_timer_arm(&sleeper.timer, nap->deadline, 0, KT4_ALWAYS, kt4_local_base(KT4_WAKEUPS));
	in_time = sleep_once(nap, &sleeper.timer, nap->until);
	kt4_timer_delete(&sleeper.timer, kt4_local_base(KT4_WAKEUPS));
	return in_time;
}

int ktimer4_sleep_until(ktime_t deadline, unsigned int state)
{
	static const int never;
	const struct kt4_nap nap = {
		.deadline = deadline,
		.until = KT4_NEVER,
		.state = state,
		.woken = &never,
	};

	might_sleep();
	while (ktime_get() < deadline) {
		if (signal_pending_state(state, current))
			return -ERESTARTSYS;
		kt4_nap(&nap);
	}
	return 0;
}
EXPORT_SYMBOL_GPL(ktimer4_sleep_until);

void ktimer4_sleep(ktime_t delay)
{
	ktimer4_sleep_until(ktimer4_deadline(delay), TASK_IDLE);
}
EXPORT_SYMBOL_GPL(ktimer4_sleep);
