/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_WATCHDOG_H
#define KT4_WATCHDOG_H

#include <linux/sched.h>

#include "engine/time.h"

/* Whom a queue's lapse signals. Under the queue's lock; times are on its clock. */
struct kt4_watchdog {
	struct task_struct *target;
	struct task_struct *owner;	/* NULL if the target is in the owner's process */
	u64 target_exec_id;		/* these tell their programs from later ones */
	u64 owner_exec_id;
	int signo;
	s64 lapsed_at;
	s64 signal_at;			/* when to send a signal that is owed, or KT4_NEVER */
};

struct kt4_watchdog *kt4_watchdog_create(int signo, pid_t tid);
void kt4_watchdog_free(struct kt4_watchdog *dog);
void kt4_watchdog_signal(struct kt4_watchdog *dog, s64 now);

/* Owe a signal. Only the queue's entry sends it, never a task that happens to visit. */
static inline void kt4_watchdog_lapse(struct kt4_watchdog *dog, s64 now)
{
	dog->lapsed_at = now;
	dog->signal_at = now;
}

/* Whether kt4_watchdog_signal() must be called from the module's real-time thread. */
static inline bool kt4_watchdog_needs_thread(const struct kt4_watchdog *dog)
{
	/* On PREEMPT_RT the task that hangs may outrank the tick. */
	return IS_ENABLED(CONFIG_PREEMPT_RT) || dog->owner;
}

#endif /* KT4_WATCHDOG_H */
