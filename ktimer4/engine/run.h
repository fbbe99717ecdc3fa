/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_RUN_H
#define KT4_RUN_H

#include "engine/calling.h"

/* How long one run may last. */
#define KT4_BUDGET_NS		(50 * NSEC_PER_USEC)

/* Who runs a base. */
enum kt4_run_by {
	KT4_BY_TICK,
	KT4_BY_HELPER,			/* on another CPU, so it stops at a pinned timer */
};

int kt4_runner_init(struct kt4_base *base, unsigned int cpu, struct kt4_stats __percpu *stats,
		    const struct kt4_clock *clock);
void kt4_runner_destroy(struct kt4_base *base);
unsigned int kt4_run(struct kt4_base *base, s64 now, enum kt4_run_by by);

/* Take the locks that kt4_run() needs. */
static inline unsigned long kt4_run_lock(struct kt4_base *base)
	__acquires(&base->lock)
{
	unsigned long flags;

	kt4_callbacks_lock(base);
	spin_lock_irqsave(&base->lock, flags);
	return flags;
}

static inline void kt4_run_unlock(struct kt4_base *base, unsigned long flags)
	__releases(&base->lock)
{
	spin_unlock_irqrestore(&base->lock, flags);
	kt4_callbacks_unlock(base);
}

#endif /* KT4_RUN_H */
