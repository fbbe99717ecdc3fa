/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A timer's transitions. Those that leave the heap alone are inline.
 *
 * @local is the base that a timer joins if it is in none. @now is the current
 * CLOCK_MONOTONIC time, at or before which a deadline fires inside the call, or
 * KT4_NOT_NOW to leave even a past deadline to the tick.
 */
#ifndef KT4_TIMER_H
#define KT4_TIMER_H

#include "engine/adjust.h"
#include "engine/base.h"
#include "trace.h"

/* In place of a period: move the timer only if it is pending, and keep its period. */
#define KT4_EXTEND	(-1)

bool kt4_timer_reset_heap(struct ktimer4_core *timer, s64 when, s64 period,
			  struct kt4_base *local, s64 now);
bool kt4_timer_peek(const struct ktimer4_core *timer, s64 now, struct ktimer4_expiry *expiry);
bool kt4_timer_claim_locked(struct ktimer4_core *timer, s64 now, struct ktimer4_expiry *expiry);
bool kt4_timer_claim(struct ktimer4_core *timer, struct kt4_base *local, s64 now,
		     struct ktimer4_expiry *expiry);
void kt4_timer_park(struct ktimer4_core *timer, struct kt4_base *local, bool parked);

void kt4_shared_sync(struct kt4_shared *timer, struct kt4_base *local, s64 now);
void kt4_shared_sync_many(struct kt4_batch *batch, struct kt4_base *local, s64 now);

void kt4_node_init(struct ktimer4_node *node, struct kt4_sink *sink, u16 state);
int kt4_node_delete(struct ktimer4_node *node, struct kt4_base *local);
void kt4_node_flush(const struct ktimer4_node *node);

static inline void kt4_timer_init(struct ktimer4_core *timer, struct kt4_sink *sink)
{
	kt4_node_init(&timer->node, sink, 0);
	timer->when = 0;
	timer->key = KT4_NEVER;
	timer->period = 0;
}

static inline void kt4_shared_init(struct kt4_shared *timer, struct kt4_sink *sink,
				   struct ktimer4_slot *words)
{
	kt4_node_init(&timer->node, sink, KT4_SHARED);
	timer->words = words;
	WRITE_ONCE(words->when, KTIMER4_IDLE);
	WRITE_ONCE(words->key, KT4_NEVER);
}

/*
 * node->batch is odd, so it matches only during a delivery. That can be an
 * unrelated one, which is harmless: it ends soon.
 */
static inline bool kt4_node_delivering(const struct ktimer4_node *node, const struct kt4_base *base)
{
	/* Pairs with the release in expire(): the sink has finished with @node. */
	return smp_load_acquire(&base->batch) == READ_ONCE(node->batch);
}

static inline bool kt4_timer_pending(const struct ktimer4_core *timer)
{
	return READ_ONCE(timer->when);
}

/* Set the deadline and drop any unclaimed expiry. Returns whether it was pending. */
static __always_inline bool kt4_timer_set(struct ktimer4_core *timer, s64 when, s64 period)
{
	struct ktimer4_node *node = &timer->node;
	bool pending = timer->when;
	u32 state = node->state;

	if (period == KT4_EXTEND ? !pending : state & KT4_DEAD)
		return false;
	if (period != KT4_EXTEND)
		timer->period = period;
	if (state & KT4_ZOMBIE)
		atomic_dec(&node->base->zombies);
	if (state & KT4_HEAPED)
		state |= KT4_MODIFIED;
	WRITE_ONCE(timer->when, when);
	kt4_node_set_state(node, state & ~(KT4_ZOMBIE | KT4_FIRED));
	trace_ktimer4_arm(node, when, timer->period);
	return pending;
}

/* Arm @timer. Returns whether it was pending. */
static __always_inline bool kt4_timer_reset(struct ktimer4_core *timer, s64 when, s64 period,
					    struct kt4_base *local, s64 now)
{
	unsigned long flags;
	bool pending;

	when = max(when, 1LL);
	if (when >= READ_ONCE(timer->key)) {
		spin_lock_irqsave(&timer->node.lock, flags);
		if (likely(when >= timer->key)) {
			pending = kt4_timer_set(timer, when, period);
			spin_unlock_irqrestore(&timer->node.lock, flags);
			return pending;
		}
		spin_unlock_irqrestore(&timer->node.lock, flags);
	}
	return kt4_timer_reset_heap(timer, when, period, local, now);
}

/* Disarm a pending timer. Returns whether its base now needs kt4_adjust_request(). */
static __always_inline bool kt4_timer_clear(struct ktimer4_core *timer)
{
	struct ktimer4_node *node = &timer->node;
	struct kt4_base *base = node->base;
	u32 state = node->state, len;

	WRITE_ONCE(timer->when, 0);
	if (!(state & KT4_HEAPED)) {
		kt4_node_set_state(node, state & ~KT4_FIRED);
		return false;
	}
	kt4_node_set_state(node, state | KT4_ZOMBIE);
	atomic_inc(&base->zombies);
	if (READ_ONCE(base->adjust.forced))
		return false;
	len = READ_ONCE(base->heap.len);
	return kt4_too_many_zombies(base) && len >= KT4_SMALL_HEAP;
}

/* Disarm @timer. Returns whether it was pending. */
static __always_inline bool kt4_timer_stop(struct ktimer4_core *timer)
{
	struct kt4_base *base;
	unsigned long flags;

	spin_lock_irqsave(&timer->node.lock, flags);
	if (!timer->when) {
		spin_unlock_irqrestore(&timer->node.lock, flags);
		return false;
	}
	trace_ktimer4_stop(&timer->node);
	if (likely(!kt4_timer_clear(timer))) {
		spin_unlock_irqrestore(&timer->node.lock, flags);
		return true;
	}
	base = timer->node.base;
	spin_unlock_irqrestore(&timer->node.lock, flags);
	kt4_adjust_request(base);
	return true;
}

#endif /* KT4_TIMER_H */
