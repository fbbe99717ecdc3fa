// SPDX-License-Identifier: GPL-2.0-only
/*
 * The transitions of a timer in a per-CPU base.
 *
 * A timer is stopped or moved later under its own lock. If the count of stale keys
 * then calls for an adjust, the caller takes the base's lock afterwards. Entering or
 * leaving a heap takes the base's lock first, so either lock keeps KT4_HEAPED and
 * timer->base still. No path holds two base locks or two timer locks.
 *
 * While its callback runs, a timer stays with its base, whose single runner
 * cannot overlap itself. Bases outlive all timers.
 */

#include "engine/calling.h"
#include "engine/timer.h"
#include "engine/verify.h"

#define CLEAN_STEPS	4

/* A timer is about to be overwritten or freed, so get it out of its base. */
static bool debug_fixup(void *address, enum debug_obj_state state)
{
	struct ktimer4 *timer = address;

	return state == ODEBUG_STATE_ACTIVE && kt4_timer_delete(timer, timer->base) >= 0;
}

/* Only DEFINE_KTIMER4() and its like make a timer without telling debugobjects. */
static bool debug_is_static(void *timer)
{
	return kt4_timer_set_up(timer);
}

const struct debug_obj_descr kt4_debug_descr = {
	.name = "ktimer4",
	.is_static_object = debug_is_static,
	.fixup_init = debug_fixup,
	.fixup_free = debug_fixup,
};

/* Make sure that the base is run in time. Its runner does so when it ends. */
void kt4_base_arm(struct kt4_base *base)
{
	s64 wake;

	lockdep_assert_held(&base->lock);
	if (base->runner.active)
		return;
	wake = kt4_base_due(base);
	if (wake < base->wake) {
		WRITE_ONCE(base->wake, wake);
		base->runner.clock->arm(base);
	}
	kt4_verify_debug(base);
}

/* The stale counts have crossed a threshold, so adjust or start sampling. */
void kt4_base_review(struct kt4_base *base)
{
	unsigned long flags;

	spin_lock_irqsave(&base->lock, flags);
	kt4_adjust_check(base);
	kt4_base_arm(base);
	spin_unlock_irqrestore(&base->lock, flags);
}

/* The base that @timer is tied to, or else @local. Only a guess without its lock. */
static inline struct kt4_base *timer_base(const struct ktimer4 *timer, struct kt4_base *local)
{
	struct kt4_base *base = READ_ONCE(timer->base);

	if (base && ((kt4_timer_state(timer) & KT4_HEAPED) || kt4_calling(base, timer)))
		return base;
	return local;
}

/* Lock @timer and the base to use for it, which is returned. */
static __always_inline struct kt4_base *lock_both(struct ktimer4 *timer, struct kt4_base *local,
						  unsigned long *flags)
	__acquires(&base->lock) __acquires(&timer->lock)
{
	for (;;) {
		struct kt4_base *base = timer_base(timer, local);

		spin_lock_irqsave(&base->lock, *flags);
		spin_lock(&timer->lock);
		if (likely(timer_base(timer, base) == base))
			return base;
		spin_unlock(&timer->lock);
		spin_unlock_irqrestore(&base->lock, *flags);
	}
}

/* Unlock after a change that may need an earlier tick, and clean the head on the way. */
static __always_inline void unlock_both(struct ktimer4 *timer, struct kt4_base *base,
					unsigned long flags)
	__releases(&timer->lock) __releases(&base->lock)
{
	bool stale = kt4_base_stale(base), earlier = timer->key < base->wake;

	spin_unlock(&timer->lock);
	if (stale) {
		kt4_clean_head(base, CLEAN_STEPS);
		kt4_adjust_check(base);
	}
	if (stale || earlier)
		kt4_base_arm(base);
	kt4_verify_debug(base);
	spin_unlock_irqrestore(&base->lock, flags);
}

/*
 * Arm @timer and sift it into place. The deadline is set under both locks: any
 * sooner, and the timer could fire and be freed while this still needs it.
 */
static __always_inline bool arm_in_heap(struct ktimer4 *timer, s64 when, s64 period,
					enum kt4_arming arming, struct kt4_base *local)
{
	struct kt4_base *base;
	unsigned long flags;
	s64 old;

	when = max(when, 1LL);
	for (;;) {
		base = lock_both(timer, local, &flags);
		old = kt4_timer_hold_deadline(timer);
		if (likely(base == local || !kt4_timer_follows(timer)) ||
		    kt4_calling(base, timer) || !kt4_arming_applies(arming, old, when))
			break;

		/* It stays pending while it is between the two heaps. */
		kt4_timer_leave_heap(base, timer);
		unlock_both(timer, base, flags);
	}

	if (!(timer->state & KT4_DEAD) && kt4_arming_applies(arming, old, when)) {
		kt4_timer_begin_arming(timer, arming, old, when, period);
		kt4_timer_set_state(timer, timer->state & ~KT4_FIRED);
		atomic64_set(&timer->when, when);
	} else {
		when = old;
	}
	kt4_timer_reconcile_to(base, timer, when);
	unlock_both(timer, base, flags);
	return old;
}

bool kt4_timer_arm_in_heap(struct ktimer4 *timer, s64 when, s64 period, enum kt4_arming arming,
			   struct kt4_base *local)
{
	return arm_in_heap(timer, when, period, arming, local);
}

/* The same for the commonest kind of arming, in fewer steps. */
bool kt4_timer_reset_in_heap(struct ktimer4 *timer, s64 when, struct kt4_base *local)
{
	return arm_in_heap(timer, when, 0, KT4_ALWAYS, local);
}

/* Make the heap agree with @timer's deadline, under both locks. This never fires it. */
void kt4_timer_reconcile(struct kt4_base *base, struct ktimer4 *timer)
{
	kt4_timer_reconcile_to(base, timer, kt4_timer_hold_deadline(timer));
}

/* Claim the expiry of a latched timer that has fired, or is due at @now. */
bool kt4_timer_claim(struct ktimer4 *timer, struct kt4_base *local, s64 now,
		     struct ktimer4_expiry *expiry)
{
	struct kt4_base *base;
	unsigned long flags;
	s64 when;
	bool due;

	base = lock_both(timer, local, &flags);
	when = kt4_timer_hold_deadline(timer);
	due = when && (when <= now || (timer->state & KT4_FIRED));
	if (due) {
		kt4_expiry_fill(expiry, when, timer->period, now);
		when = kt4_next_beat(expiry, timer->period);
		if (when)
			kt4_timer_trace_arm(timer, when, timer->period);
		atomic64_set(&timer->when, when);
		kt4_timer_set_state(timer, timer->state & ~KT4_FIRED);
		kt4_timer_reconcile(base, timer);
	}
	unlock_both(timer, base, flags);
	return due;
}

/* For the function of a latched timer that cannot pass the expiry on yet. */
void kt4_timer_fire_again(struct ktimer4 *timer, s64 delay)
{
	struct kt4_base *base = timer->base;

	kt4_timer_set_state(timer, (timer->state & ~KT4_FIRED) | KT4_HEAPED | KT4_OVERDUE);
	kt4_debug_activate(timer);
	kt4_store_add(base, timer, base->now + delay);
}

void kt4_timer_set_slack(struct ktimer4 *timer, struct kt4_base *local, s64 slack)
{
	unsigned long flags;
	struct kt4_base *base = lock_both(timer, local, &flags);

	WRITE_ONCE(timer->slack, slack);
	/* Its key was rounded with the old slack, and a lazy arming would keep that. */
	if (timer->state & KT4_HEAPED)
		kt4_timer_reconcile(base, timer);
	unlock_both(timer, base, flags);
}

static void park_locked(struct kt4_base *base, struct ktimer4 *timer, bool parked)
{
	kt4_timer_set_state(timer, parked ? timer->state | KT4_PARKED : timer->state & ~KT4_PARKED);
	kt4_timer_reconcile(base, timer);
}

void kt4_timer_park(struct ktimer4 *timer, struct kt4_base *local, bool parked)
{
	unsigned long flags;
	struct kt4_base *base = lock_both(timer, local, &flags);

	park_locked(base, timer, parked);
	unlock_both(timer, base, flags);
}

/* Disarm @timer under both locks, before a reconcile. Returns whether it was pending. */
static bool disarm_locked(struct ktimer4 *timer)
{
	if (!atomic64_read(&timer->when))
		return false;
	kt4_timer_trace_stop(timer);
	atomic64_set(&timer->when, 0);
	kt4_timer_set_state(timer, timer->state & ~KT4_FIRED);
	return true;
}

/* Disarm @timer and leave no zombie. Returns whether it was pending. */
bool kt4_timer_remove(struct ktimer4 *timer, struct kt4_base *local)
{
	unsigned long flags;
	struct kt4_base *base = lock_both(timer, local, &flags);
	bool pending = disarm_locked(timer);

	kt4_timer_leave_heap(base, timer);
	unlock_both(timer, base, flags);
	return pending;
}

/*
 * Disarm @timer at a moment when its callback is not running. It is parked for as
 * long as it is, so that a callback which re-arms it cannot run again.
 */
bool kt4_timer_stop_sync(struct ktimer4 *timer, struct kt4_base *local)
{
	bool pending = false, running;

	do {
		unsigned long flags;
		struct kt4_base *base = lock_both(timer, local, &flags);

		running = kt4_calling(base, timer);
		pending |= disarm_locked(timer);
		park_locked(base, timer, running);
		unlock_both(timer, base, flags);
		if (running)
			kt4_timer_wait_callback(timer);
	} while (running);
	return pending;
}

/*
 * Take @timer out of the heaps for good. Returns whether it was pending, or
 * -EALREADY if that was done before.
 */
int kt4_timer_delete(struct ktimer4 *timer, struct kt4_base *local)
{
	unsigned long flags;
	struct kt4_base *base = lock_both(timer, local, &flags);
	int ret = timer->state & KT4_DEAD ? -EALREADY : disarm_locked(timer);

	kt4_timer_leave_heap(base, timer);
	kt4_timer_set_state(timer, timer->state | KT4_DEAD);
	spin_unlock(&timer->lock);
	spin_unlock_irqrestore(&base->lock, flags);
	return ret;
}

/* Wait until the callback of a deleted or parked @timer is not running. */
void kt4_timer_wait_callback(const struct ktimer4 *timer)
{
	struct kt4_base *base = READ_ONCE(timer->base);

	while (kt4_calling(base, timer))
		kt4_callback_pause(base, timer);
}
