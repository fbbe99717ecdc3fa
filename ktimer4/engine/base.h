/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_BASE_H
#define KT4_BASE_H

#include <linux/prandom.h>

#include "heap/heap.h"
#include "engine/node.h"

/* How long one run may last. */
#define KT4_BUDGET_NS		(50 * NSEC_PER_USEC)

#define KT4_LATENESS_SHIFT	10
#define KT4_LATENESS_BUCKETS	20

/**
 * struct kt4_clock - what drives a base: its tick, or a test
 * @now: read CLOCK_MONOTONIC
 * @arm: base->wake has become earlier; called under the base lock
 */
struct kt4_clock {
	s64 (*now)(struct kt4_base *base);
	void (*arm)(struct kt4_base *base);
};

struct kt4_stats {
	unsigned long fired;
	unsigned long rekeyed;
	unsigned long forced_adjusts;
	unsigned long early_adjusts;
	unsigned long ticks;
	unsigned long budget_hits;
	unsigned long stolen;
	unsigned long lateness[KT4_LATENESS_BUCKETS];
};

struct kt4_adjust {
	u32 pos;			/* where the pass has got to; 0 if there is none */
	bool forced;			/* by zombies; may be read without the lock */
	bool urgent;			/* stale keys are about to come due */
	s64 horizon;			/* the pass leaves later keys alone */
	s64 next_slice;
	s64 next_sample;
	struct rnd_state random;
};

/* One heap and its state. */
struct kt4_base {
	spinlock_t lock;		/* guards all that does not say otherwise */
	atomic_t zombies;		/* changes under a node's lock alone */
	u16 batch;			/* odd during a delivery; the runner's */
	bool running;			/* has a runner, which may drop the lock */
	bool backlog;			/* the last run left due keys behind */
	s64 now;			/* as the runner last saw it */
	s64 wake;			/* a run has been asked for by then, or KT4_NEVER */
	struct kt4_adjust adjust;
	const struct kt4_clock *clock;	/* constant */
	unsigned int cpu;		/* constant */
	unsigned int unverified;	/* changes since the verifier ran */
	wait_queue_head_t delivered;	/* woken after each batch */
	struct kt4_stats stats;
	struct kt4_heap heap;
};

int kt4_base_init(struct kt4_base *base, unsigned int cpu, const struct kt4_clock *clock);
void kt4_base_destroy(struct kt4_base *base);
void kt4_base_arm(struct kt4_base *base);
unsigned int kt4_base_run(struct kt4_base *base, s64 now);

#endif /* KT4_BASE_H */
