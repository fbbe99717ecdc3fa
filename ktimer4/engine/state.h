/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A timer's state, and how its heap catches up with it. The functions that take a
 * base run under its lock and the timer's.
 */
#ifndef KT4_STATE_H
#define KT4_STATE_H

#include "engine/debug.h"
#include "engine/jiffies.h"
#include "engine/store.h"
#include "trace.h"

/* ktimer4.state */
enum {
	KT4_HEAPED	= BIT(0),	/* in timer->base's heap, or aside there */
	KT4_MOVED	= BIT(1),	/* heaped, but since armed for after its key */
	KT4_ZOMBIE	= BIT(2),	/* heaped, but stopped */
	KT4_STALE	= KT4_MOVED | KT4_ZOMBIE,
	KT4_OVERDUE	= BIT(3),	/* heaped with a key that had already passed */
	KT4_FIRED	= BIT(4),	/* due, and pending until it is claimed */
	KT4_PARKED	= __KTIMER4_PARKED,	/* kept out of the heaps, even if armed */
	KT4_DEAD	= BIT(6),	/* deleted */
};

/* ktimer4.flags, beside the public ones */
enum {
	/* Firing sets KT4_FIRED and calls fn under both locks, with no expiry. */
	KT4_LATCHED	= __KTIMER4_LATCHED,
	/* Each arming moves it to the base that the caller names, as KTIMER4_PINNED does. */
	KT4_FOLLOWS	= BIT(4),
	/* It stands in for a queue's timer, which the counters and traces show instead. */
	KT4_INTERNAL	= BIT(5),
};

/*
 * A bit in ktimer4.when. It marks a heaped one-shot that is moved or coarse, for which
 * most later deadlines change nothing else, so that anyone may swap one in without the lock.
 */
#define KT4_LOCKLESS	S64_MIN

/* A coarse timer may be late by its delay, shifted right by this. */
#define KT4_COARSE_SHIFT	6

static inline bool kt4_timer_follows(const struct ktimer4 *timer)
{
	return timer->flags & (KT4_FOLLOWS | KTIMER4_PINNED);
}

/* Slack, where it is set, takes the place of KTIMER4_COARSE. */
static inline bool kt4_timer_coarse(const struct ktimer4 *timer)
{
	return (timer->flags & KTIMER4_COARSE) && !timer->slack;
}

static inline bool kt4_timer_may_be_lockless(const struct ktimer4 *timer)
{
	return !timer->period && !kt4_timer_follows(timer);
}

static inline unsigned int kt4_timer_state(const struct ktimer4 *timer)
{
	return READ_ONCE(timer->state);
}

static inline void kt4_timer_set_state(struct ktimer4 *timer, unsigned int state)
{
	lockdep_assert_held(&timer->lock);
	WRITE_ONCE(timer->state, state);
}

/* The deadline, or 0. Even under the lock it may move later at any moment. */
static inline s64 kt4_timer_deadline(const struct ktimer4 *timer)
{
	return atomic64_read(&timer->when) & ~KT4_LOCKLESS;
}

/* The same, but it then keeps still until the lock is dropped. */
static inline s64 kt4_timer_hold_deadline(struct ktimer4 *timer)
{
	s64 when = atomic64_read(&timer->when);

	lockdep_assert_held(&timer->lock);
	if (when & KT4_LOCKLESS)
		when = atomic64_fetch_andnot(KT4_LOCKLESS, &timer->when) & ~KT4_LOCKLESS;
	return when;
}

/* Take @timer out of @base's stale counts, and return the rest of its state. */
static inline unsigned int kt4_timer_uncount(struct kt4_base *base, const struct ktimer4 *timer)
{
	unsigned int state = timer->state;

	lockdep_assert_held(&base->lock);
	if (unlikely(state & KT4_STALE)) {
		if (state & KT4_MOVED)
			atomic_dec(&base->moved);
		if (state & KT4_ZOMBIE)
			atomic_dec(&base->zombies);
	}
	return state & ~(KT4_STALE | KT4_OVERDUE);
}

/* For a heaped timer, whose deadline must be held or 0. */
static __always_inline void kt4_timer_unheap(struct kt4_base *base, struct ktimer4 *timer)
{
	kt4_timer_set_state(timer, kt4_timer_uncount(base, timer) & ~KT4_HEAPED);
	kt4_store_remove(base, timer);
	WRITE_ONCE(timer->key, KT4_NEVER);
	kt4_debug_deactivate(timer);
	if (timer->flags & KT4_INTERNAL)
		base->runner.internal--;
}

static inline void kt4_timer_leave_heap(struct kt4_base *base, struct ktimer4 *timer)
{
	if (timer->state & KT4_HEAPED)
		kt4_timer_unheap(base, timer);
}

/* Round @when up to the largest power of two that its delay allows. */
static inline s64 kt4_coarse_key(s64 when)
{
	s64 allowed = (when - kt4_jiffies_soon(kt4_jiffies_offset())) >> KT4_COARSE_SHIFT;

	return allowed > 0 ? kt4_add_sat((when - 1) | (BIT_ULL(__fls(allowed)) - 1), 1) : when;
}

/* Put @timer in the heap, or move it there, for its deadline @when. */
static __always_inline void kt4_timer_place(struct kt4_base *base, struct ktimer4 *timer, s64 when)
{
	unsigned int state = kt4_timer_uncount(base, timer);
	s64 key = when;

	if (unlikely(when <= base->now)) {
		/*
		 * A key that has passed goes behind all that were due at the last run, or
		 * keeps its place. Otherwise arming in the past again and again would
		 * starve the other timers.
		 */
		key = clamp(timer->key, when, base->now);
		state |= KT4_OVERDUE;
	} else if (kt4_timer_coarse(timer)) {
		key = kt4_coarse_key(when);
		if (kt4_timer_may_be_lockless(timer))
			atomic64_set(&timer->when, when | KT4_LOCKLESS);
	} else if (timer->slack && when > base->runner.clock->now()) {
		key = kt4_key_for(when, timer->slack);
	}
	kt4_timer_set_state(timer, state | KT4_HEAPED);

	if (!(state & KT4_HEAPED)) {
		WRITE_ONCE(timer->base, base);
		kt4_debug_activate(timer);
		kt4_store_add(base, timer, key);
		if (timer->flags & KT4_INTERNAL)
			base->runner.internal++;
		return;
	}
	if (!(timer->flags & KT4_INTERNAL)) {
		trace_ktimer4_rekey(base, timer, timer->key, key);
		this_cpu_inc(base->stats->rekeyed);
	}
	kt4_store_rekey(base, timer, key);
}

/* Make the heap agree with @timer's deadline @when, which is held. */
static __always_inline void kt4_timer_reconcile_to(struct kt4_base *base, struct ktimer4 *timer,
						   s64 when)
{
	if (when && when != KT4_NEVER && !(timer->state & (KT4_FIRED | KT4_PARKED)))
		kt4_timer_place(base, timer, when);
	else
		kt4_timer_leave_heap(base, timer);
}

void kt4_timer_reconcile(struct kt4_base *base, struct ktimer4 *timer);

#endif /* KT4_STATE_H */
