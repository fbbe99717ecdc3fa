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
bool kt4_timer_arm_in_heap(struct ktimer4 *timer, s64 when, s64 period, enum kt4_arming arming,
			   struct kt4_base *local);
bool kt4_timer_stop_sync(struct ktimer4 *timer, struct kt4_base *local);
bool kt4_timer_claim(struct ktimer4 *timer, struct kt4_base *local, s64 now,
		     struct ktimer4_expiry *expiry);
void kt4_timer_set_slack(struct ktimer4 *timer, struct kt4_base *local, s64 slack);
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
 * Push back a one-shot that has been moved already. Once the swap has succeeded the timer may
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

/* Whether to move a timer from the deadline @old, or 0, to @when. */
static __always_inline bool kt4_arming_applies(enum kt4_arming arming, s64 old, s64 when)
{
	return arming == KT4_IF_PENDING ? !!old : arming == KT4_ALWAYS || !old || when < old;
}

static __always_inline void kt4_timer_begin_arming(struct ktimer4 *timer, enum kt4_arming arming,
						   s64 old, s64 when, s64 period)
{
	if (arming == KT4_ALWAYS || !old)
		timer->period = period;
	kt4_timer_trace_arm(timer, when, timer->period);
}

/*
 * Under its lock, give a heaped timer a deadline that its key still covers. Returns
 * whether its base needs kt4_base_review().
 */
static __always_inline bool kt4_timer_move(struct ktimer4 *timer, s64 when)
{
	unsigned int state = timer->state;

	if (!timer->period && !(timer->flags & KT4_FOLLOWS))
		when |= KT4_LOCKLESS;
	atomic64_set(&timer->when, when);
	kt4_timer_set_state(timer, (state | KT4_MOVED) & ~KT4_ZOMBIE);
	if (state & KT4_ZOMBIE)
		atomic_dec(&timer->base->zombies);
	return !(state & KT4_MOVED) && atomic_inc_return_relaxed(&timer->base->moved) == KT4_HERD;
}

/* Arm @timer, with a @period of 0 for a one-shot. Returns whether it was pending. */
static __always_inline bool kt4_timer_arm(struct ktimer4 *timer, s64 when, s64 period,
					  enum kt4_arming arming, struct kt4_base *local)
{
	struct kt4_base *review = NULL;
	unsigned long flags;
	s64 old;

	if (!period && arming != KT4_UNLESS_LATER && kt4_timer_extend_lockless(timer, when))
		return true;
	if (when < READ_ONCE(timer->known))
		return kt4_timer_arm_in_heap(timer, max(when, 1LL), period, arming, local);

	spin_lock_irqsave(&timer->lock, flags);
	if (unlikely(when < timer->known || !(timer->state & KT4_HEAPED) ||
		     ((timer->flags & KT4_FOLLOWS) && timer->base != local))) {
		spin_unlock_irqrestore(&timer->lock, flags);
		return kt4_timer_arm_in_heap(timer, when, period, arming, local);
	}
	old = arming == KT4_UNLESS_LATER ? kt4_timer_hold_deadline(timer) :
					   atomic64_read(&timer->when);
	if (kt4_arming_applies(arming, old, when)) {
		kt4_timer_begin_arming(timer, arming, old, when, period);
		if (kt4_timer_move(timer, when))
			review = timer->base;
	}
	spin_unlock_irqrestore(&timer->lock, flags);

	if (unlikely(review))
		kt4_base_review(review);
	return old;
}

/* Disarm a pending timer under its lock. Returns whether its base needs kt4_base_review(). */
static __always_inline bool kt4_timer_clear(struct ktimer4 *timer)
{
	struct kt4_base *base = timer->base;
	unsigned int state = timer->state;
	u32 zombies;

	atomic64_set(&timer->when, 0);
	if (unlikely(!(state & KT4_HEAPED))) {
		kt4_timer_set_state(timer, state & ~KT4_FIRED);
		return false;
	}
	kt4_timer_set_state(timer, state | KT4_ZOMBIE);
	zombies = atomic_inc_return_relaxed(&base->zombies);
	if (READ_ONCE(base->adjust.forced))
		return false;
	return zombies == KT4_HERD ||
	       (kt4_too_many_zombies(base, zombies) && READ_ONCE(base->heap.len) >= KT4_SMALL_HEAP);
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
