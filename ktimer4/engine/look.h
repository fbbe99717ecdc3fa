/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Looking at a timer: bringing its heap into line with its deadline, or firing
 * it if that is at or before @due. A look returns whether the timer fired, and
 * the caller then tells its sink. All of it runs under both locks.
 *
 * For a shared deadline, userspace stores the deadline, loads the key, and
 * calls in if the deadline is lower. A look stores a key of "never" and then
 * loads the deadline. With a full barrier on both sides, either the look sees
 * the new deadline or userspace sees that it must call. The same holds when the
 * look's cmpxchg fails, so the kernel never retries on a word that userspace
 * controls.
 */
#ifndef KT4_LOOK_H
#define KT4_LOOK_H

#include "engine/base.h"
#include "trace.h"

static __always_inline void kt4_leave_heap(struct kt4_base *base, struct ktimer4_node *node)
{
	u32 state = node->state;

	lockdep_assert_held(&base->lock);
	if (!(state & KT4_HEAPED))
		return;
	if (state & KT4_ZOMBIE)
		atomic_dec(&base->zombies);
	kt4_node_set_state(node, state & ~(KT4_HEAPED | KT4_MODIFIED | KT4_ZOMBIE | KT4_OVERDUE));
	kt4_heap_remove(&base->heap, node);
}

static inline s64 kt4_slack_key(const struct kt4_sink *sink, s64 when)
{
	s64 short_by = when % sink->slack ? sink->slack - when % sink->slack : 0;

	return kt4_sink_to_host(sink, kt4_add_sat(when, short_by));
}

/*
 * A key that has passed may not jump the line, or arming in the past again and
 * again would starve the other timers. It keeps its place, or joins at the end.
 */
static inline s64 kt4_overdue_key(const struct kt4_base *base, const struct ktimer4_node *node,
				  s64 key)
{
	s64 place = base->now;

	if (node->state & KT4_HEAPED)
		place = min(place, kt4_heap_at(&base->heap, node->pos)->key);
	return max(key, place);
}

static __always_inline void kt4_place(struct kt4_base *base, struct ktimer4_node *node, s64 key)
{
	u32 state = node->state & ~(KT4_MODIFIED | KT4_OVERDUE);

	lockdep_assert_held(&base->lock);
	if (unlikely(key <= base->now)) {
		key = kt4_overdue_key(base, node, key);
		state |= KT4_OVERDUE;
	}
	kt4_node_set_state(node, state | KT4_HEAPED);

	if (state & KT4_HEAPED) {
		trace_ktimer4_rekey(base, node, key);
		base->stats.rekeyed++;
		kt4_heap_update(&base->heap, node, key);
	} else {
		WRITE_ONCE(node->base, base);
		kt4_heap_push(&base->heap, node, key);
	}
}

/* Returns whether @when is due. If it lies ahead instead, stores it in *@published. */
static __always_inline bool kt4_settle(struct kt4_base *base, struct ktimer4_node *node,
				       s64 when, s64 due, s64 *published)
{
	const struct kt4_sink *sink = node->sink;
	s64 key;

	if (when <= 0 || when == KT4_NEVER) {
		kt4_leave_heap(base, node);
		return false;
	}
	key = kt4_sink_to_host(sink, when);
	if (key <= due) {
		kt4_leave_heap(base, node);
		return true;
	}
	WRITE_ONCE(*published, when);
	kt4_place(base, node, unlikely(sink->slack) ? kt4_slack_key(sink, when) : key);
	return false;
}

static __always_inline bool kt4_count_fired(struct kt4_base *base, const struct ktimer4_node *node,
					    s64 when)
{
	trace_ktimer4_fire(node, base->cpu, when);
	base->stats.fired++;
	return true;
}

static __always_inline bool kt4_look_shared(struct kt4_base *base, struct ktimer4_node *node,
					    s64 due)
{
	struct ktimer4_slot *words = kt4_words_of(node);
	s64 when;

	/* Pairs with userspace's exchange of when and load of key. */
	smp_store_mb(words->key, KT4_NEVER);
	when = READ_ONCE(words->when);
	return kt4_settle(base, node, when, due, &words->key) &&
	       cmpxchg(&words->when, when, KTIMER4_FIRED | when) == when &&
	       kt4_count_fired(base, node, when);
}

static __always_inline bool kt4_look_core(struct kt4_base *base, struct ktimer4_node *node, s64 due)
{
	struct ktimer4_core *core = kt4_core_of(node);
	s64 when = node->state & KT4_FIRED ? 0 : core->when;

	WRITE_ONCE(core->key, KT4_NEVER);
	if (!kt4_settle(base, node, when, due, &core->key))
		return false;
	kt4_node_set_state(node, node->state | KT4_FIRED);
	return kt4_count_fired(base, node, when);
}

/* @node must not be dead or parked. */
static __always_inline bool kt4_look(struct kt4_base *base, struct ktimer4_node *node, s64 due)
{
	if (node->state & KT4_SHARED)
		return kt4_look_shared(base, node, due);
	return kt4_look_core(base, node, due);
}

#endif /* KT4_LOOK_H */
