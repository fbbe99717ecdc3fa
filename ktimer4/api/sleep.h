/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_SLEEP_H
#define KT4_SLEEP_H

#include <linux/hrtimer.h>
#include <linux/sched.h>

#include "engine/time.h"

/*
 * On PREEMPT_RT the tick is a thread that any real-time task may outrank. Such a
 * task therefore waits on an hrtimer of its own, which wakes it from the interrupt.
 */
static inline bool kt4_wakes_itself(void)
{
	return IS_ENABLED(CONFIG_PREEMPT_RT) && current->normal_prio < MAX_RT_PRIO;
}

/* schedule() with a timeout. Returns false once @until has come. */
static inline bool kt4_schedule_until(s64 until)
{
	return schedule_hrtimeout(until == KT4_NEVER ? NULL : &until, HRTIMER_MODE_ABS);
}

/**
 * struct kt4_nap - one stretch of sleep, which a signal also ends
 * @deadline: when a timer in this CPU's heap ends it, or KT4_NEVER
 * @until: the caller's time limit, or KT4_NEVER
 * @state: how to sleep
 * @flags: the timer's; KT4_INTERNAL or 0
 * @woken: another task ends it by setting this and waking the sleeper
 */
struct kt4_nap {
	s64 deadline;
	s64 until;
	unsigned int state;
	unsigned int flags;
	const int *woken;
};

bool kt4_nap(const struct kt4_nap *nap);

#endif /* KT4_SLEEP_H */
