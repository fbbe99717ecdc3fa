/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_TICK_H
#define KT4_TICK_H

#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/percpu.h>
#include <linux/smp.h>

#include "engine/base.h"

/* Each CPU has a base for each class, so that no class waits behind another. */
enum kt4_class {
	KT4_WAKEUPS,			/* sleepers, waiters and each queue's earliest timer */
	KT4_HARD,			/* callbacks with interrupts off, and work timers */
	KT4_SOFT,			/* callbacks in softirq context */
	KT4_URGENT,			/* watchdogs that need the module's real-time thread */
	KT4_CLASSES
};

/* A base, and what runs it on the real clock. */
struct kt4_tick {
	struct kt4_base base;
	enum kt4_class class;		/* constant */
	raw_spinlock_t lock;		/* guards the next four, and starting the timer */
	int cpu;			/* where the timer runs; -1 once stopped */
	s64 armed;			/* the timer's expiry, or KT4_NEVER */
	s64 not_before;			/* the end of its pause */
	call_single_data_t csd;
	struct hrtimer timer;
	struct work_struct helper;
	struct kthread_work urgent;

	/* Under the base's lock. */
	unsigned long runs;
	unsigned long budget_hits;
	unsigned long stolen;
};

struct kt4_cpu {
	struct kt4_tick ticks[KT4_CLASSES];
	struct kt4_stats stats;
	s64 even_at;			/* when tasks will have had as much time as the ticks */
};

extern struct kt4_cpu __percpu *kt4_cpus;

/* Migrating just after this is harmless: any CPU may use any base. */
static inline struct kt4_base *kt4_local_base(enum kt4_class class)
{
	return &raw_cpu_ptr(kt4_cpus)->ticks[class].base;
}

int kt4_tick_init(struct kt4_tick *tick, unsigned int cpu, enum kt4_class class, int home);
void kt4_tick_move(struct kt4_tick *tick, int home);
void kt4_tick_cancel(struct kt4_tick *tick);
int kt4_urgent_thread_start(void);
void kt4_urgent_thread_stop(void);

#endif /* KT4_TICK_H */
