/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the heaps hold. A node is part of a struct ktimer4_core, whose deadline
 * changes under the node's lock, or of a struct kt4_shared, whose deadline
 * userspace changes at will.
 */
#ifndef KT4_NODE_H
#define KT4_NODE_H

#include <linux/bits.h>
#include <linux/ktimer4.h>
#include <linux/overflow.h>
#include <uapi/linux/ktimer4.h>

#include "compat.h"

#define KT4_NEVER	S64_MAX

/* In place of the current time: no deadline is due. */
#define KT4_NOT_NOW	S64_MIN

/* ktimer4_node.state. A shared node is never modified, a zombie or fired. */
enum {
	KT4_HEAPED	= BIT(0),	/* in node->base's heap */
	KT4_MODIFIED	= BIT(1),	/* heaped; its deadline may be after its key */
	KT4_ZOMBIE	= BIT(2),	/* heaped but stopped; counted in base->zombies */
	KT4_FIRED	= BIT(3),	/* due, and pending until it is claimed */
	KT4_PARKED	= BIT(4),	/* nobody waits, so it stays out of the heaps */
	KT4_DEAD	= BIT(5),	/* deleted */
	KT4_SHARED	= BIT(6),	/* part of a struct kt4_shared; constant */
	KT4_OVERDUE	= BIT(7),	/* heaped; was given a key that had passed */
};

struct kt4_shared {
	struct ktimer4_node node;
	struct ktimer4_slot *words;	/* untrusted */
};

#define KT4_BATCH	32

/* Nodes of one sink that have fired. */
struct kt4_batch {
	unsigned int count;
	struct kt4_base *backlog;	/* where others are due behind these, or NULL */
	struct ktimer4_expiry expiry;	/* for a direct sink */
	struct ktimer4_node *nodes[KT4_BATCH];
};

/**
 * struct kt4_sink - who a group of timers belongs to
 * @deliver: told of fired timers, with no lock held; must not sleep
 * @offset: the group's clock minus CLOCK_MONOTONIC; deadlines are on the former
 * @slack: heap keys are rounded up to a multiple of this, unless it is 0
 * @direct: the engine claims each expiry and passes it to @deliver, one at a
 *	time. Otherwise @deliver is a hint, and the owner claims.
 */
struct kt4_sink {
	void (*deliver)(struct kt4_sink *sink, const struct kt4_batch *batch);
	s64 offset;
	s64 slack;
	bool direct;
};

static inline s64 kt4_add_sat(s64 time, s64 delta)
{
	s64 sum;

	/* One of the two is never very negative, so only the top can overflow. */
	return check_add_overflow(time, delta, &sum) ? KT4_NEVER : sum;
}

/* @when must not be negative. */
static inline s64 kt4_sink_to_host(const struct kt4_sink *sink, s64 when)
{
	s64 host;

	return check_sub_overflow(when, sink->offset, &host) ? KT4_NEVER : host;
}

static inline struct ktimer4_core *kt4_core_of(struct ktimer4_node *node)
{
	return container_of(node, struct ktimer4_core, node);
}

static inline struct ktimer4_slot *kt4_words_of(struct ktimer4_node *node)
{
	return container_of(node, struct kt4_shared, node)->words;
}

static inline u32 kt4_node_state(const struct ktimer4_node *node)
{
	return READ_ONCE(node->state);
}

static inline void kt4_node_set_state(struct ktimer4_node *node, u32 state)
{
	lockdep_assert_held(&node->lock);
	WRITE_ONCE(node->state, state);
}

/* A hint, read without the lock: the deadline, or below 1 if there is none. */
static inline s64 kt4_node_peek(struct ktimer4_node *node)
{
	if (kt4_node_state(node) & KT4_SHARED)
		return READ_ONCE(kt4_words_of(node)->when);
	return READ_ONCE(kt4_core_of(node)->when);
}

/* Whether an expiry waits to be claimed. */
static inline bool kt4_node_fired(struct ktimer4_node *node)
{
	u32 state = kt4_node_state(node);

	if (state & KT4_SHARED)
		return READ_ONCE(kt4_words_of(node)->when) > KTIMER4_DEAD;
	return state & KT4_FIRED;
}

#endif /* KT4_NODE_H */
