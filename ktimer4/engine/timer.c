// SPDX-License-Identifier: GPL-2.0-only
/*
 * The transitions that touch a heap. base.c has the rules for locks and
 * lifetimes.
 */

#include "engine/look.h"
#include "engine/timer.h"
#include "engine/verify.h"

/* A node must hold a reservation in the pool from here until it is deleted. */
void kt4_node_init(struct ktimer4_node *node, struct kt4_sink *sink, u16 state)
{
	spin_lock_init(&node->lock);
	node->state = state;
	node->batch = 1;
	node->base = NULL;
	node->sink = sink;
}

/* The base that @node is tied to, or else @local. A guess without its lock. */
static __always_inline struct kt4_base *node_home(const struct ktimer4_node *node,
						  struct kt4_base *local)
{
	struct kt4_base *base = READ_ONCE(node->base);

	if (base && ((kt4_node_state(node) & KT4_HEAPED) || kt4_node_delivering(node, base)))
		return base;
	return local;
}

/* Lock @node and the base to use for it, which is returned. */
static __always_inline struct kt4_base *lock_both(struct ktimer4_node *node,
						  struct kt4_base *local, unsigned long *flags)
	__acquires(&base->lock) __acquires(&node->lock)
{
	for (;;) {
		struct kt4_base *base = node_home(node, local);

		spin_lock_irqsave(&base->lock, *flags);
		spin_lock(&node->lock);
		if (likely(node_home(node, base) == base))
			return base;
		spin_unlock(&node->lock);
		spin_unlock_irqrestore(&base->lock, *flags);
	}
}

static noinline void tidy(struct kt4_base *base)
{
	kt4_clean_head(base);
	kt4_adjust_check(base);
	kt4_base_arm(base);
}

/* What an arming owes the heap before it lets go of it. */
static __always_inline void tidy_and_unlock(struct kt4_base *base, unsigned long flags)
	__releases(&base->lock)
{
	if (atomic_read(&base->zombies) || !kt4_head_covered(base) ||
	    (base->heap.len && (kt4_node_state(base->heap.root->node) & KT4_MODIFIED)))
		tidy(base);
	kt4_verify_debug(base);
	spin_unlock_irqrestore(&base->lock, flags);
}

static bool look_if_live(struct kt4_base *base, struct ktimer4_node *node, s64 now)
{
	return !(node->state & (KT4_DEAD | KT4_PARKED)) && kt4_look_core(base, node, now);
}

static noinline void deliver_one(struct ktimer4_node *node)
{
	struct kt4_batch batch __uninitialized;

	batch.count = 1;
	batch.backlog = NULL;
	batch.nodes[0] = node;
	node->sink->deliver(node->sink, &batch);
}

/*
 * The slow half of kt4_timer_reset(). The deadline is set under both locks: any
 * sooner, and the timer could fire and be freed while this still needs it.
 */
bool kt4_timer_reset_heap(struct ktimer4_core *timer, s64 when, s64 period,
			  struct kt4_base *local, s64 now)
{
	struct ktimer4_node *node = &timer->node;
	struct kt4_base *base;
	unsigned long flags;
	bool pending, fired;

	base = lock_both(node, local, &flags);
	pending = kt4_timer_set(timer, when, period);
	fired = look_if_live(base, node, now);
	spin_unlock(&node->lock);
	tidy_and_unlock(base, flags);

	if (fired)
		deliver_one(node);
	return pending;
}

static __always_inline bool sync_locked(struct kt4_base *base, struct ktimer4_node *node, s64 now)
{
	if (trace_ktimer4_arm_enabled())
		trace_ktimer4_arm(node, kt4_node_peek(node), 0);
	return !(node->state & KT4_DEAD) && kt4_look_shared(base, node, now);
}

/* Look at a shared timer, because its deadline may be below its key. */
void kt4_shared_sync(struct kt4_shared *timer, struct kt4_base *local, s64 now)
{
	struct ktimer4_node *node = &timer->node;
	struct kt4_base *base;
	unsigned long flags;
	bool fired;

	base = lock_both(node, local, &flags);
	fired = sync_locked(base, node, now);
	spin_unlock(&node->lock);
	tidy_and_unlock(base, flags);

	if (fired)
		deliver_one(node);
}

/* The same for the timers in @batch, which belong to one sink. This clobbers @batch. */
void kt4_shared_sync_many(struct kt4_batch *batch, struct kt4_base *local, s64 now)
{
	struct kt4_sink *sink = batch->nodes[0]->sink;
	unsigned int next = 0, fired = 0;

	while (next < batch->count) {
		struct ktimer4_node *node = batch->nodes[next];
		unsigned long flags;
		struct kt4_base *base = lock_both(node, local, &flags);

		/* Keep the base locked while the timers are its own. */
		for (;;) {
			if (sync_locked(base, node, now))
				batch->nodes[fired++] = node;
			if (++next == batch->count)
				break;
			spin_unlock(&node->lock);
			node = batch->nodes[next];
			spin_lock(&node->lock);
			if (node_home(node, local) != base)
				break;
		}
		spin_unlock(&node->lock);
		tidy_and_unlock(base, flags);
	}

	batch->count = fired;
	batch->backlog = NULL;
	if (fired)
		sink->deliver(sink, batch);
}

/*
 * Describe the expiry that @timer has at @now, if it has fired or is overdue.
 * The caller keeps the deadline and period from changing.
 */
bool kt4_timer_peek(const struct ktimer4_core *timer, s64 now, struct ktimer4_expiry *expiry)
{
	s64 when = timer->when, delay = now + timer->node.sink->offset - when;

	if (!when || (delay < 0 && !(kt4_node_state(&timer->node) & KT4_FIRED)))
		return false;

	/* It may have fired after the caller read the clock. */
	delay = max(delay, 0LL);
	expiry->deadline = when;
	expiry->delay = delay;
	expiry->missed = timer->period ? delay / timer->period : 0;
	return true;
}

/* The first tick on @timer's grid after @expiry. */
static s64 next_tick(const struct ktimer4_core *timer, const struct ktimer4_expiry *expiry)
{
	return kt4_add_sat(expiry->deadline + expiry->missed * timer->period, timer->period);
}

/* Take a fired timer's expiry. Returns whether it ticks on, and so needs a look. */
bool kt4_timer_claim_locked(struct ktimer4_core *timer, s64 now, struct ktimer4_expiry *expiry)
{
	kt4_timer_peek(timer, now, expiry);
	if (timer->period)
		kt4_timer_set(timer, next_tick(timer, expiry), timer->period);
	else
		kt4_timer_clear(timer);
	return timer->period;
}

/* Take @timer's expiry if it has fired or is overdue. */
bool kt4_timer_claim(struct ktimer4_core *timer, struct kt4_base *local, s64 now,
		     struct ktimer4_expiry *expiry)
{
	struct ktimer4_node *node = &timer->node;
	bool due, ticks_on = false;
	struct kt4_base *base;
	unsigned long flags;

	spin_lock_irqsave(&node->lock, flags);
	due = kt4_timer_peek(timer, now, expiry);
	if (due)
		ticks_on = kt4_timer_claim_locked(timer, now, expiry) && timer->when < timer->key;
	spin_unlock_irqrestore(&node->lock, flags);

	if (ticks_on) {
		base = lock_both(node, local, &flags);
		look_if_live(base, node, KT4_NOT_NOW);
		spin_unlock(&node->lock);
		tidy_and_unlock(base, flags);
	}
	return due;
}

/* A parked timer keeps its deadline but stays out of the heaps. */
void kt4_timer_park(struct ktimer4_core *timer, struct kt4_base *local, bool parked)
{
	struct ktimer4_node *node = &timer->node;
	struct kt4_base *base;
	unsigned long flags;

	base = lock_both(node, local, &flags);
	if (parked) {
		kt4_leave_heap(base, node);
		kt4_node_set_state(node, node->state | KT4_PARKED);
		WRITE_ONCE(timer->key, 0);
	} else {
		kt4_node_set_state(node, node->state & ~KT4_PARKED);
		look_if_live(base, node, KT4_NOT_NOW);
	}
	spin_unlock(&node->lock);
	tidy_and_unlock(base, flags);
}

/*
 * Take @node out of the heaps for good. Returns -EALREADY if that was done
 * before, or else whether it was pending, which a shared node does not know.
 */
int kt4_node_delete(struct ktimer4_node *node, struct kt4_base *local)
{
	struct kt4_base *base;
	unsigned long flags;
	int ret = 0;

	base = lock_both(node, local, &flags);
	if (node->state & KT4_DEAD) {
		ret = -EALREADY;
	} else if (!(node->state & KT4_SHARED) && kt4_core_of(node)->when) {
		trace_ktimer4_stop(node);
		WRITE_ONCE(kt4_core_of(node)->when, 0);
		ret = 1;
	}
	kt4_leave_heap(base, node);
	kt4_node_set_state(node, (node->state | KT4_DEAD) & ~KT4_FIRED);
	spin_unlock(&node->lock);
	spin_unlock_irqrestore(&base->lock, flags);
	return ret;
}

/* Wait until no runner is delivering a deleted @node. It may then be freed. */
void kt4_node_flush(const struct ktimer4_node *node)
{
	struct kt4_base *base = node->base;

	might_sleep();
	if (base)
		wait_event(base->delivered, !kt4_node_delivering(node, base));
}
