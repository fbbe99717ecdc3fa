/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_TICK_H
#define KT4_TICK_H

#include <linux/hrtimer.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/smp.h>

#include "engine/base.h"

/* A base, and what runs it on the real clock. */
struct kt4_tick {
	struct kt4_base base;
	raw_spinlock_t lock;		/* guards cpu, csd and starting the timer */
	int cpu;			/* where the timer runs; -1 once stopped */
	s64 armed;			/* the timer's expiry, or KT4_NEVER */
	s64 rest_until;			/* of this struct's own CPU, whatever ticks it runs */
	bool may_yield;			/* see tick_yields(); only the timer uses it */
	struct hrtimer timer;
	call_single_data_t csd;
	struct work_struct helper;
};

extern struct kt4_tick __percpu *kt4_ticks;

/* Migrating just after this is harmless: any CPU may use any base. */
static inline struct kt4_base *kt4_local_base(void)
{
	return &raw_cpu_ptr(kt4_ticks)->base;
}

/*
 * On PREEMPT_RT tasks preempt a tick, not least the readers that it wakes. If
 * this count has changed, the time that has passed was not all the tick's.
 */
static inline unsigned long kt4_preemptions(void)
{
	return IS_ENABLED(CONFIG_PREEMPT_RT) ? current->nivcsw : 0;
}

int kt4_tick_init(void);
void kt4_tick_exit(void);

#endif /* KT4_TICK_H */
