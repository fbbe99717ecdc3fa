/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A timer's state, and how its heap catches up with it. The functions that take a
 * base run under its lock and the timer's.
 */
#ifndef KT4_STATE_H
#define KT4_STATE_H

#include "engine/base.h"
#include "heap/pool.h"
#include "trace.h"

/* ktimer4.state */
enum {
	KT4_HEAPED	= BIT(0),	/* in timer->base's heap */
	KT4_MOVED	= BIT(1),	/* heaped, but armed again since */
	KT4_ZOMBIE	= BIT(2),	/* heaped, but stopped */
	KT4_STALE	= KT4_MOVED | KT4_ZOMBIE,
	KT4_OVERDUE	= BIT(3),	/* heaped with a key that had already passed */
	KT4_FIRED	= BIT(4),	/* due, and pending until it is claimed */
	KT4_PARKED	= BIT(5),	/* kept out of the heaps, whatever its deadline */
	KT4_DEAD	= BIT(6),	/* deleted */
};

/* ktimer4.flags, beside KTIMER4_SOFTIRQ and KTIMER4_PINNED */
enum {
	/* Firing sets KT4_FIRED and calls fn under both locks, with no expiry. */
	KT4_LATCHED	= BIT(2),
	/* Each arming moves it to the base that the caller names. */
	KT4_FOLLOWS	= BIT(3),
	/* It stands in for a queue's timer, which the counters and traces show instead. */
	KT4_INTERNAL	= BIT(4),
};

/*
 * A bit in ktimer4.when. It marks a moved one-shot, for which a later deadline
 * changes nothing else, so that anyone may swap one in without the lock.
 */
#define KT4_LOCKLESS	S64_MIN

static inline struct ktimer4 *kt4_timer_of(const struct kt4_entry *entry)
{
	return container_of(entry->pos, struct ktimer4, pos);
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

/* The deadline must not have KT4_LOCKLESS. */
static __always_inline void kt4_timer_leave_heap(struct kt4_base *base, struct ktimer4 *timer)
{
	if (!(timer->state & KT4_HEAPED))
		return;
	kt4_timer_set_state(timer, kt4_timer_uncount(base, timer) & ~KT4_HEAPED);
	WRITE_ONCE(timer->known, KT4_NEVER);
	kt4_pool_remove(&base->heap, &base->runner.capacity, timer->pos);
	if (timer->flags & KT4_INTERNAL)
		base->runner.internal--;
}

/* Put @timer in the heap, or move it there, for its deadline @when. */
static inline void kt4_timer_place(struct kt4_base *base, struct ktimer4 *timer, s64 when)
{
	unsigned int state = kt4_timer_uncount(base, timer);
	s64 key = kt4_key_for(when, timer->slack);

	/*
	 * A key that has passed goes behind all that were due at the last run, or
	 * keeps its place. Otherwise arming in the past again and again would
	 * starve the other timers.
	 */
	if (unlikely(key <= base->now)) {
		s64 place = base->now;

		if (state & KT4_HEAPED)
			place = min(place, kt4_heap_at(&base->heap, timer->pos)->key);
		key = max(key, place);
		state |= KT4_OVERDUE;
	}
	kt4_timer_set_state(timer, state | KT4_HEAPED);
	WRITE_ONCE(timer->known, when);

	if (!(state & KT4_HEAPED)) {
		WRITE_ONCE(timer->base, base);
		kt4_pool_push(&base->heap, &base->runner.capacity, &timer->pos, key);
		if (timer->flags & KT4_INTERNAL)
			base->runner.internal++;
		return;
	}
	if (!(timer->flags & KT4_INTERNAL)) {
		trace_ktimer4_rekey(base, timer, timer->pos, key);
		this_cpu_inc(base->stats->rekeyed);
	}
	kt4_heap_update(&base->heap, timer->pos, key);
}

/* Make the heap agree with @timer's deadline. This never fires it. */
static inline void kt4_timer_reconcile(struct kt4_base *base, struct ktimer4 *timer)
{
	s64 when = kt4_timer_hold_deadline(timer);

	if (when && when != KT4_NEVER && !(timer->state & (KT4_FIRED | KT4_PARKED)))
		kt4_timer_place(base, timer, when);
	else
		kt4_timer_leave_heap(base, timer);
}

#endif /* KT4_STATE_H */
