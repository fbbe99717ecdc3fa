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

bool kt4_timer_arm_in_heap(struct ktimer4 *timer, s64 when, s64 period, enum kt4_arming arming,
			   struct kt4_base *local);
bool kt4_timer_reset_in_heap(struct ktimer4 *timer, s64 when, struct kt4_base *local);
bool kt4_timer_remove(struct ktimer4 *timer, struct kt4_base *local);
bool kt4_timer_stop_sync(struct ktimer4 *timer, struct kt4_base *local);
bool kt4_timer_claim(struct ktimer4 *timer, struct kt4_base *local, s64 now,
		     struct ktimer4_expiry *expiry);
void kt4_timer_fire_again(struct ktimer4 *timer, s64 delay);
void kt4_timer_set_slack(struct ktimer4 *timer, struct kt4_base *local, s64 slack);
void kt4_timer_park(struct ktimer4 *timer, struct kt4_base *local, bool parked);
int kt4_timer_delete(struct ktimer4 *timer, struct kt4_base *local);
void kt4_timer_wait_callback(const struct ktimer4 *timer);

static __always_inline void kt4_timer_init(struct ktimer4 *timer, ktimer4_fn *fn,
					   unsigned int flags)
{
	spin_lock_init(&timer->lock);
	timer->state = 0;
	timer->flags = flags;
	timer->place = 0;
	timer->magic = 0;
	timer->base = NULL;
	atomic64_set(&timer->when, 0);
	timer->key = KT4_NEVER;
	timer->period = 0;
	timer->slack = 0;
	timer->fn = fn;
}

/* When the runner should next move timers that are aside to the heap, for a sample to see. */
static inline s64 kt4_feed_due(const struct kt4_base *base)
{
	if (base->aside < KT4_HERD || !kt4_may_hold_herd(base))
		return KT4_NEVER;
	return max(kt4_store_first_aside(base)->key - 2 * kt4_lookahead(base),
		   base->runner.next_feed);
}

/* When a base of timers must next be run. */
static inline s64 kt4_base_due(const struct kt4_base *base)
{
	if (!kt4_base_stale(base) && !base->adjust.pos)
		return kt4_store_min(base);
	return min3(kt4_store_min(base), kt4_adjust_due(base), kt4_feed_due(base));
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

/* Whether @key, which is no earlier than @when, is soon enough for a coarse timer. */
static __always_inline bool kt4_coarse_allows(s64 when, s64 key)
{
	s64 delay = when - kt4_jiffies_soon(READ_ONCE(__ktimer4_jiffies.offset));

	return key - when <= delay >> KT4_COARSE_SHIFT;
}

/*
 * Push back a one-shot, if that leaves its key as stale or as true as it was. Once the
 * deadline is in place the timer may fire and be freed, so that is the last access.
 */
static __always_inline bool kt4_timer_extend_lockless(struct ktimer4 *timer, s64 when)
{
	s64 word = atomic64_read(&timer->when), old = word & ~KT4_LOCKLESS;
	s64 key;

	if (!(word & KT4_LOCKLESS) || when < old)
		return false;
	if (when == old) {
		/* Pairs with kt4_timer_hold_deadline(): the callback sees what the caller wrote. */
		smp_mb();
		return atomic64_read(&timer->when) == word;
	}
	key = READ_ONCE(timer->key);
	if (old <= key && (when > key || !kt4_coarse_allows(when, key)))
		return false;
	if (!atomic64_try_cmpxchg(&timer->when, &word, when | KT4_LOCKLESS))
		return false;
	/* This only records the address. No internal timer gets here. */
	trace_ktimer4_arm(timer, when, 0);
	return true;
}

/* Under its lock, whether a heaped timer may have the deadline @when and keep its key. */
static __always_inline bool kt4_timer_key_serves(const struct ktimer4 *timer, s64 when)
{
	if (likely(when >= timer->key))
		return true;
	/* A deadline that may be due is not put off. */
	if (when <= kt4_jiffies_soon(kt4_jiffies_offset()))
		return false;
	return kt4_timer_coarse(timer) ? kt4_coarse_allows(when, timer->key) :
					 timer->key - when < timer->slack;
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
 * Under its lock, give a heaped timer a deadline that its key still covers, and that makes
 * the key @stale or not. Returns whether its base needs kt4_base_review().
 */
static __always_inline bool kt4_timer_move(struct ktimer4 *timer, s64 when, bool stale)
{
	unsigned int state = timer->state;

	if ((stale || kt4_timer_coarse(timer)) && likely(kt4_timer_may_be_lockless(timer)))
		when |= KT4_LOCKLESS;
	atomic64_set(&timer->when, when);
	kt4_timer_set_state(timer, (stale ? state | KT4_MOVED : state) & ~KT4_ZOMBIE);
	if (state & KT4_ZOMBIE)
		atomic_dec(&timer->base->zombies);
	return stale && !(state & KT4_MOVED) &&
	       atomic_inc_return_relaxed(&timer->base->moved) == KT4_HERD;
}

/* A guess, which spares most armings that need the base from locking twice. */
static __always_inline bool kt4_timer_needs_base(const struct ktimer4 *timer, s64 when)
{
	return unlikely(when < READ_ONCE(timer->key)) &&
	       (!(kt4_timer_state(timer) & KT4_HEAPED) ||
		!((timer->flags & KTIMER4_COARSE) || READ_ONCE(timer->slack)));
}

/*
 * Arm @timer under its own lock, which @local does not matter to unless it follows its
 * armer. Returns whether it was pending, or -EAGAIN if that needs its base.
 */
static __always_inline int kt4_timer_arm_lazily(struct ktimer4 *timer, s64 when, s64 period,
						enum kt4_arming arming, struct kt4_base *local)
{
	struct kt4_base *review = NULL;
	unsigned long flags;
	s64 old;

	spin_lock_irqsave(&timer->lock, flags);
	if (unlikely(!(timer->state & KT4_HEAPED) || !kt4_timer_key_serves(timer, when) ||
		     (kt4_timer_follows(timer) && timer->base != local))) {
		spin_unlock_irqrestore(&timer->lock, flags);
		return -EAGAIN;
	}
	old = arming == KT4_UNLESS_LATER ? kt4_timer_hold_deadline(timer) :
					   atomic64_read(&timer->when);
	if (kt4_arming_applies(arming, old, when)) {
		kt4_timer_begin_arming(timer, arming, old, when, period);
		if (likely(when > timer->key) ? kt4_timer_move(timer, when, true) :
						kt4_timer_move(timer, when, false))
			review = timer->base;
	}
	spin_unlock_irqrestore(&timer->lock, flags);

	if (unlikely(review))
		kt4_base_review(review);
	return !!old;
}

/* Arm @timer, with a @period of 0 for a one-shot. Returns whether it was pending. */
static __always_inline bool kt4_timer_arm(struct ktimer4 *timer, s64 when, s64 period,
					  enum kt4_arming arming, struct kt4_base *local)
{
	int pending = -EAGAIN;

	if (!period && arming != KT4_UNLESS_LATER && kt4_timer_extend_lockless(timer, when))
		return true;
	if (!kt4_timer_needs_base(timer, when))
		pending = kt4_timer_arm_lazily(timer, when, period, arming, local);
	return pending >= 0 ? pending : kt4_timer_arm_in_heap(timer, when, period, arming, local);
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
	if (likely(READ_ONCE(base->adjust.forced)))
		return false;
	return zombies == KT4_HERD ||
	       (kt4_too_many_zombies(base, zombies) && kt4_base_len(base) >= KT4_SMALL_HEAP);
}

/* Disarm @timer. Returns whether it was pending. */
static __always_inline bool kt4_timer_stop(struct ktimer4 *timer)
{
	struct kt4_base *base;
	unsigned long flags;

	spin_lock_irqsave(&timer->lock, flags);
	if (unlikely(!atomic64_read(&timer->when))) {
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
