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

void kt4_nap(s64 deadline, unsigned int state, const int *woken);

#endif /* KT4_SLEEP_H */
