/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A base is a heap that is kept lazily. Each CPU has bases of timers (struct
 * ktimer4), and each plain queue has one of its own items.
 *
 * A heap key is not a deadline. It is a promise to examine the timer by that
 * time. Stopping a timer, or moving it later, keeps the promise and so leaves
 * the heap alone; the key is then stale. Reconciling makes the heap catch up with
 * one timer, by dropping its cell or giving it a new key. That happens when the
 * key comes due, when the deadline moves below the key, and ahead of time when
 * stale keys pile up (adjust.c).
 *
 * Documentation/design.rst has the transitions, the locks and the races.
 */
#ifndef KT4_BASE_H
#define KT4_BASE_H

#include <linux/percpu.h>
#include <linux/prandom.h>

#include "compat.h"
#include "engine/time.h"
#include "heap/heap.h"

#define KT4_LATENESS_SHIFT	10
#define KT4_LATENESS_BUCKETS	20

/* What the bases of both levels have done on one CPU. */
struct kt4_stats {
	unsigned long fired;
	unsigned long rekeyed;
	unsigned long forced_adjusts;
	unsigned long early_adjusts;
	unsigned long lateness[KT4_LATENESS_BUCKETS];
};

struct kt4_adjust {
	u32 pos;			/* where it has got to; 0 if there is none */
	int to_gather;			/* timers aside that must join the heap before it begins */
	bool forced;			/* by zombies; may be read without the lock */
	bool urgent;			/* stale keys are about to come due */
	s64 horizon;			/* it leaves later keys alone */
	s64 next_slice;
	s64 next_sample;
	struct rnd_state random;
};

/**
 * struct kt4_items - what a heap holds, if that is not struct ktimer4
 * @staleness: how far a cell's deadline lies past its key; KT4_NEVER for a zombie
 * @reconcile: reconcile a cell if it is stale
 * @fault: for the verifier, what is wrong with a cell, or NULL
 */
struct kt4_items {
	s64 (*staleness)(const struct kt4_cell *cell);
	void (*reconcile)(struct kt4_base *base, const struct kt4_cell *cell);
	const char *(*fault)(const struct kt4_base *base, const struct kt4_cell *cell);
};

/**
 * struct kt4_clock - what drives a base of timers: its tick, or a test
 * @now: read CLOCK_MONOTONIC
 * @arm: base->wake has become earlier; called under the base lock
 */
struct kt4_clock {
	ktime_t (*now)(void);
	void (*arm)(struct kt4_base *base);
};

/* The part of a base that only one of timers has. */
struct kt4_runner {
	const struct kt4_clock *clock;	/* constant */
	const struct ktimer4 *calling;	/* whose callback runs; set under its lock too */
	struct ktimer4_expiry expiry;	/* what that callback is told */
	bool active;			/* a run is going on, which may drop the lock */
	bool backlog;			/* the last run left due keys behind */
	bool irqs_on;			/* during callbacks; constant */
	u32 capacity;			/* the heap's positions that have memory */
	u32 internal;			/* cells with KT4_INTERNAL */
	u32 misses;			/* timers that could not join the line, in a row */
	struct list_head line;		/* these two are described in store.h */
	struct ktimer4 *overflow;
	s64 next_feed;			/* the end of a pause in moving them to the heap */
	atomic_long_t queued;		/* cells of the queues whose home this is */
	atomic_long_t queued_zombies;
#ifdef CONFIG_PREEMPT_RT
	spinlock_t callback_lock;	/* held over each callback, for waiters to boost */
	spinlock_t waiters_lock;	/* guards @waiters */
	struct list_head waiters;	/* for the running callback */
#endif
};

struct kt4_base {
	spinlock_t lock;		/* guards all that does not say otherwise */
	const struct kt4_items *items;	/* NULL in a per-CPU base; constant */
	atomic_t zombies;		/* stopped cells; changes under a timer's lock alone */
	atomic_t moved;			/* the same for those that were moved later */
	s64 now;			/* as last seen */
	s64 offset;			/* its clock minus CLOCK_MONOTONIC */
	s64 wake;			/* a run has been asked for by then, or KT4_NEVER */
	struct kt4_heap heap;
	u32 aside;			/* timers that are outside the heap; see store.h */
	struct kt4_stats __percpu *stats;
	unsigned int cpu;		/* its own, or that of its queue's home */
	unsigned int unverified;	/* changes since the verifier ran */
	struct kt4_adjust adjust;
	struct kt4_runner runner;
};

/* May be read without the lock. */
static inline u32 kt4_base_len(const struct kt4_base *base)
{
	return READ_ONCE(base->heap.len) + READ_ONCE(base->aside);
}

static inline u32 kt4_base_zombies(const struct kt4_base *base)
{
	return atomic_read(&base->zombies);
}

/* Whether any key is known to be stale. */
static inline bool kt4_base_stale(const struct kt4_base *base)
{
	return atomic_read(&base->zombies) || atomic_read(&base->moved);
}

/* @base must be zeroed. */
static inline void kt4_base_init(struct kt4_base *base, unsigned int cpu,
				 struct kt4_stats __percpu *stats)
{
	base->wake = KT4_NEVER;
	base->cpu = cpu;
	base->stats = stats;
	kt4_heap_init(&base->heap);
	prandom_seed_state(&base->adjust.random, cpu);
}

static inline unsigned int kt4_lateness_bucket(s64 lateness)
{
	return min_t(unsigned int, fls64(lateness >> KT4_LATENESS_SHIFT), KT4_LATENESS_BUCKETS - 1);
}

/* The least lateness that counts in @bucket. */
static inline s64 kt4_lateness_floor(unsigned int bucket)
{
	return BIT(bucket) / 2 << KT4_LATENESS_SHIFT;
}

/* Count a timer that fires from the head of the heap, where it had @key. */
static inline void kt4_count_lateness(const struct kt4_base *base, s64 key)
{
	this_cpu_inc(base->stats->lateness[kt4_lateness_bucket(base->now - key)]);
}

#endif /* KT4_BASE_H */
