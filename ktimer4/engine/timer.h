/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A timer's transitions. Those that leave the heap alone are inline.
 *
 * @local is the base that a timer joins if it is in none.
 */
#ifndef KT4_TIMER_H
#define KT4_TIMER_H

#include "engine/adjust.h"
#include "engine/state.h"

/* When an arming takes effect. With the last two, a running ticker keeps its period. */
enum kt4_arming {
	KT4_ALWAYS,
	KT4_IF_PENDING,
	KT4_UNLESS_LATER,
};

void kt4_base_arm(struct kt4_base *base);
void kt4_base_review(struct kt4_base *base);

void kt4_timer_init(struct ktimer4 *timer, ktimer4_fn *fn, unsigned int flags);
bool kt4_timer_arm_locked(struct ktimer4 *timer, s64 when, s64 period, enum kt4_arming arming,
			  struct kt4_base *local);
bool kt4_timer_stop_sync(struct ktimer4 *timer, struct kt4_base *local);
bool kt4_timer_claim(struct ktimer4 *timer, struct kt4_base *local, s64 now,
		     struct ktimer4_expiry *expiry);
void kt4_timer_set_slack(struct ktimer4 *timer, s64 slack);
void kt4_timer_park(struct ktimer4 *timer, struct kt4_base *local, bool parked);
int kt4_timer_delete(struct ktimer4 *timer, struct kt4_base *local);
void kt4_timer_wait_callback(const struct ktimer4 *timer);

/* When a base of timers must next be run. */
static inline s64 kt4_base_due(const struct kt4_base *base)
{
	return min(kt4_heap_min(&base->heap), kt4_adjust_due(base));
}

static inline void kt4_timer_trace_arm(const struct ktimer4 *timer, s64 when, s64 period)
{
	if (trace_ktimer4_arm_enabled() && !(timer->flags & KT4_INTERNAL))
		trace_ktimer4_arm(timer, when, period);
}

static inline void kt4_timer_trace_stop(const struct ktimer4 *timer)
{
	if (trace_ktimer4_stop_enabled() && !(timer->flags & KT4_INTERNAL))
		trace_ktimer4_stop(timer);
}

/*
 * Move a stale one-shot later still. Once the swap has succeeded the timer may
 * fire and be freed, so that is the last access.
 */
static __always_inline bool kt4_timer_extend_lockless(struct ktimer4 *timer, s64 when)
{
	s64 old = atomic64_read(&timer->when);

	if (!(old & KT4_LOCKLESS) || when < (old & ~KT4_LOCKLESS) ||
	    !atomic64_try_cmpxchg(&timer->when, &old, when | KT4_LOCKLESS))
		return false;
	/* This only records the address. No internal timer gets here. */
	trace_ktimer4_arm(timer, when, 0);
	return true;
}

/* Arm @timer, with a @period of 0 for a one-shot. Returns whether it was pending. */
static __always_inline bool kt4_timer_arm(struct ktimer4 *timer, s64 when, s64 period,
					  enum kt4_arming arming, struct kt4_base *local)
{
	if (!period && arming != KT4_UNLESS_LATER && kt4_timer_extend_lockless(timer, when))
		return true;
	return kt4_timer_arm_locked(timer, when, period, arming, local);
}

/* Disarm a pending timer under its lock. Returns whether its base needs kt4_base_review(). */
static __always_inline bool kt4_timer_clear(struct ktimer4 *timer)
{
	struct kt4_base *base = timer->base;
	unsigned int state = timer->state;
	s64 counts;

	atomic64_set(&timer->when, 0);
	if (unlikely(!(state & KT4_HEAPED))) {
		kt4_timer_set_state(timer, state & ~KT4_FIRED);
		return false;
	}
	kt4_timer_set_state(timer, state | KT4_STALE | KT4_ZOMBIE);
	counts = atomic64_add_return_relaxed(KT4_ONE_ZOMBIE + !(state & KT4_STALE), &base->stale);
	if (READ_ONCE(base->adjust.forced))
		return false;
	return lower_32_bits(counts) == KT4_HERD ||
	       (kt4_too_many_zombies(base, upper_32_bits(counts)) &&
		READ_ONCE(base->heap.len) >= KT4_SMALL_HEAP);
}

/* Disarm @timer. Returns whether it was pending. */
static __always_inline bool kt4_timer_stop(struct ktimer4 *timer)
{
	struct kt4_base *base;
	unsigned long flags;

	spin_lock_irqsave(&timer->lock, flags);
	if (!atomic64_read(&timer->when)) {
		spin_unlock_irqrestore(&timer->lock, flags);
		return false;
	}
	kt4_timer_trace_stop(timer);
	if (likely(!kt4_timer_clear(timer))) {
		spin_unlock_irqrestore(&timer->lock, flags);
		return true;
	}
	base = timer->base;
	spin_unlock_irqrestore(&timer->lock, flags);
	kt4_base_review(base);
	return true;
}

#endif /* KT4_TIMER_H */
