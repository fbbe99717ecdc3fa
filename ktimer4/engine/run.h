/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_RUN_H
#define KT4_RUN_H

#include "engine/base.h"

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
unsigned long kt4_run_lock(struct kt4_base *base);
void kt4_run_unlock(struct kt4_base *base, unsigned long flags);
unsigned int kt4_run(struct kt4_base *base, s64 now, enum kt4_run_by by);

#endif /* KT4_RUN_H */
