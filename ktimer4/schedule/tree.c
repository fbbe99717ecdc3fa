// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Raising keys while other threads lower them.
 *
 * A visitor withdraws a leaf's key before it reads the leaf's slots. So an arming
 * is either seen, or finds that no key covers it and climbs:
 *
 *	arming thread			visitor
 *	store when			store "never" in the leaf's key
 *	full barrier			full barrier
 *	load the key; climb		load each when; store the key, and those above
 *
 * The visitor's stores may overwrite a climb's. So each climb first counts itself
 * on the board, and a visitor that may have met one looks again:
 *
 *	climbing thread			visitor
 *	count the climb			store the keys
 *	full barrier			full barrier
 *	lower the keys			load the count; look again if it has changed
 *
 * A key that was raised too far is then set to the earliest time. Unlike a
 * compare-and-swap that cannot fail, and it brings the visitor back.
 *
 * With one thread none of this is needed. Each function that takes @solo is
 * compiled twice, so that neither kind of queue pays for the other.
 */

#include "tree.h"

#define FANOUT		KTIMER4_FANOUT
#define LEAF_SLOTS	KTIMER4_LEAF_SLOTS

/* What a step costs, in scans of a leaf, beside the leaves that it scans. */
#define PATH_COST	3
/* How many keys a sweep passes over for the cost of one scan. */
#define KEYS_PER_SCAN	8

static const struct kt4_bound never = { KT4_KEY_NEVER, 0 };

static __always_inline struct kt4_bound node_get(const __u64 *node, bool solo)
{
	return (struct kt4_bound){ kt4_load(node), solo ? kt4_load(node + 1) : 0 };
}

static __always_inline void node_put(__u64 *node, struct kt4_bound bound, bool solo)
{
	if (solo)
		kt4_store_pair(node, bound.key, bound.stamp);
	else
		kt4_store(node, bound.key);
}

static __always_inline bool node_is(const __u64 *node, struct kt4_bound bound, bool solo)
{
	return (!solo || kt4_load(node + 1) == bound.stamp) && kt4_load(node) == bound.key;
}

/* The first of the keys in the group that starts at @node. */
static __always_inline struct kt4_bound group_first(const __u64 *node, bool solo)
{
	struct kt4_bound first = node_get(node, solo);

#pragma GCC unroll 16
	for (int i = 1; i < FANOUT; i++) {
		__u64 key = kt4_load(node + (i << solo)), stamp;

		if (!solo) {
			first.key = key > first.key ? key : first.key;
		} else if (key >= first.key) {
			stamp = kt4_load(node + 2 * i + 1);
			if (key > first.key || stamp < first.stamp)
				first = (struct kt4_bound){ key, stamp };
		}
	}
	return first;
}

/* The time at which a slot counts, less one, if its deadline less one is @time. */
static __always_inline __u64 slot_time(const struct kt4_tree *tree, const struct ktimer4_slot *slot,
				       __u64 time)
{
	__u64 tag;

	/* The program sets the tag before it arms the slot. */
	kt4_order_loads();
	tag = kt4_load(&slot->tag);
	if (likely(!(tag & (KTIMER4_TAG_CHAN | KTIMER4_TAG_LATE))))
		return time;
	if (tag & KTIMER4_TAG_CHAN)
		return KTIMER4_NEVER;
	return kt4_later(time, kt4_earlier(kt4_later(kt4_load(&slot->key), 1), tree->floor) - 1);
}

/*
 * Return the first key among the slots of the leaf that starts at @slot. If @hits is
 * not NULL, the slots that are next in turn are left out, and get a bit there instead:
 * those that have @target's key, and with @solo its stamp or the ones right after.
 *
 * Times here are one less than deadlines, and unsigned, so that one comparison passes
 * over idle and fired slots too. Such a time's complement is its key.
 */
static __always_inline struct kt4_bound leaf_scan(const struct kt4_tree *tree,
						  const struct ktimer4_slot *slot,
						  struct kt4_bound target, unsigned int *hits,
						  bool solo)
{
	__u64 first = KTIMER4_NEVER - 1, first_stamp = 0;

#pragma GCC unroll 16
	for (int i = 0; i < LEAF_SLOTS; i++) {
		__u64 time = kt4_load(&slot[i].when) - 1, stamp = 0;

		if (likely(solo ? time > first : time >= first))
			continue;
		if (solo) {
			stamp = kt4_load(&slot[i].key);
			if (time == first && stamp >= first_stamp)
				continue;
		}
		time = slot_time(tree, &slot[i], time);
		if (hits && time == ~target.key && (!solo || stamp == target.stamp)) {
			*hits |= 1U << i;
			target.stamp++;
		} else if (time < first || (solo && time == first && stamp < first_stamp)) {
			first = time;
			first_stamp = stamp;
		}
	}
	if (first == KTIMER4_NEVER - 1)
		return never;
	return (struct kt4_bound){ ~first, first_stamp };
}

static noinline struct kt4_bound solo_leaf_first(const struct kt4_tree *tree, __u32 leaf)
{
	return leaf_scan(tree, kt4_tree_slot(tree, leaf * LEAF_SLOTS), never, NULL, true);
}

static noinline __u64 shared_leaf_first(const struct kt4_tree *tree, __u32 leaf, __s64 horizon)
{
	if (tree->own_leaves)
		return tree->own_leaves(tree, leaf, KT4_KEY_NEVER, horizon, NULL);
	return leaf_scan(tree, kt4_tree_slot(tree, leaf * LEAF_SLOTS), never, NULL, false).key;
}

/* Fire a slot, unless it has been moved past @due or there is no room. */
static __always_inline bool slot_fire(const struct kt4_tree *tree, struct ktimer4_slot *slot,
				      __u32 number, __u64 due, struct kt4_ready *ready, bool solo)
{
	__u64 when = kt4_load(&slot->when);

	if (unlikely(when - 1 >= due || kt4_ready_full(ready)))
		return false;
	if (unlikely(number >= tree->nr_slots)) {
		kt4_store(&slot->when, KTIMER4_IDLE);
		return false;
	}
	if (solo)
		kt4_store(&slot->when, when | KTIMER4_FIRED);
	else if (!kt4_try_swap(&slot->when, when, when | KTIMER4_FIRED))
		return false;
	kt4_ready_add(ready, number, when | KTIMER4_FIRED);
	return true;
}

/* Fire the slots of @leaf that are next in turn, and return the first key among the rest. */
static __always_inline struct kt4_bound leaf_fire(const struct kt4_tree *tree, __u32 leaf,
						  struct kt4_bound target, __s64 horizon,
						  struct kt4_ready *ready, bool solo)
{
	struct ktimer4_slot *slots = kt4_tree_slot(tree, leaf * LEAF_SLOTS);
	struct kt4_bound first = never;
	unsigned int hits = 0;

	if (!solo && tree->own_leaves) {
		first.key = tree->own_leaves(tree, leaf, target.key, horizon, ready);
		return first;
	}
	first = leaf_scan(tree, slots, target, &hits, solo);
	for (; hits; hits &= hits - 1, target.stamp++) {
		unsigned int i = __builtin_ctz(hits);

		if (!slot_fire(tree, &slots[i], leaf * LEAF_SLOTS + i, -target.key, ready, solo))
			return first.key > target.key ? first : target;
	}
	return first;
}

/* Give true keys to the leaves of group @pos that are due by @horizon. Returns a bit for each. */
static __always_inline unsigned int leaves_mend(const struct kt4_tree *tree, unsigned long pos,
						__s64 horizon, bool solo)
{
	__u64 *group = kt4_tree_node(tree, pos, solo);
	unsigned int due = 0, left;

#pragma GCC unroll 16
	for (int i = 0; i < FANOUT; i++) {
		if (kt4_load(group + (i << solo)) < kt4_key_of(horizon))
			continue;
		/* A visit that interrupts one thread's mending must still find the leaf. */
		if (!solo || pos + i >= tree->ends[0])
			node_put(group + (i << solo), never, solo);
		if (pos + i < tree->ends[0])
			due |= 1U << i;
	}
	if (!solo)
		kt4_barrier();
	for (left = due; left; left &= left - 1) {
		unsigned int i = __builtin_ctz(left);
		__u32 leaf = pos + i - tree->first_leaf;

		if (solo)
			node_put(group + 2 * i, solo_leaf_first(tree, leaf), true);
		else
			kt4_store(group + i, shared_leaf_first(tree, leaf, horizon));
	}
	return due;
}

/* Where a step has got to. */
struct place {
	unsigned long pos;
	const __u32 *end;		/* of its level */
};

static __always_inline struct place top_of(const struct kt4_tree *tree)
{
	return (struct place){ tree->top, &tree->ends[tree->height - 1] };
}

/*
 * From the group @at, follow @target down. Returns true with @at a leaf, or false if the
 * trail ends sooner, with @at the last group.
 */
static __always_inline bool descend(const struct kt4_tree *tree, struct place *at,
				    struct kt4_bound target, bool solo)
{
	for (;; at->pos = kt4_node_children(at->pos), at->end--) {
		const __u64 *group = kt4_tree_node(tree, at->pos, solo);
		unsigned long pos = at->pos;
		int i;

#pragma GCC unroll 16
		for (i = 0; i < FANOUT; i++) {
			if (solo ? node_is(group + 2 * i, target, true) :
				   kt4_load(group + i) >= target.key)
				break;
		}
		if (unlikely(i == FANOUT))
			return false;
		pos += i;
		if (unlikely(pos >= *at->end)) {
			node_put(kt4_tree_node(tree, pos, solo), never, solo);
			return false;
		}
		at->pos = kt4_nospec(pos, *at->end);
		if (at->end == tree->ends)
			return true;
	}
}

/* Recompute the keys above the group @at, which ends up as the last one that has changed. */
static __always_inline void ascend(struct kt4_tree *tree, struct place *at, bool solo)
{
	const __u64 *group = kt4_tree_node(tree, at->pos, solo);

	for (;; at->end++) {
		struct kt4_bound first = group_first(group, solo);
		unsigned long pos = kt4_node_parent(at->pos);
		__u64 *parent;

		if (at->pos == tree->top) {
			tree->first = first;
			return;
		}
		parent = kt4_tree_node(tree, pos, solo);
		if (node_is(parent, first, solo))
			return;
		node_put(parent, first, solo);
		at->pos = pos & -FANOUT;
		group = parent - (pos % FANOUT << solo);
	}
}

static void cover(__u64 *node, __u64 key)
{
	if (kt4_load(node) < key)
		kt4_store(node, KT4_KEY_EARLIEST);
}

/* Check the @leaves of the group at @pos, and each key above that group. */
static noinline void look_again(struct kt4_tree *tree, unsigned long pos, unsigned int leaves)
{
	for (; leaves; leaves &= leaves - 1) {
		unsigned long leaf = pos + __builtin_ctz(leaves);

		cover(kt4_tree_node(tree, leaf, false),
		      shared_leaf_first(tree, leaf - tree->first_leaf, 1));
	}
	while (pos != tree->top) {
		__u64 key = group_first(kt4_tree_node(tree, pos, false), false).key;

		pos = kt4_node_parent(pos);
		cover(kt4_tree_node(tree, pos, false), key);
		pos -= pos % FANOUT;
	}
	kt4_tree_look(tree);
}

static __always_inline __u64 step_begin(const struct kt4_tree *tree, bool solo)
{
	__u64 climbs = solo ? 0 : kt4_load(&tree->board->climbs);

	/* The keys that the step reads must show each climb that has ended. */
	kt4_order_loads();
	return climbs;
}

/* End a step that has changed the @leaves of the group @at. */
static __always_inline void step_end(struct kt4_tree *tree, struct place *at, unsigned int leaves,
				     __u64 climbs, bool solo)
{
	unsigned long group = at->pos;

	ascend(tree, at, solo);
	if (solo)
		return;
	kt4_barrier();
	if (unlikely(climbs & KTIMER4_CLIMBING || climbs != kt4_load(&tree->board->climbs)))
		look_again(tree, group, leaves);
}

static __always_inline unsigned int mend(struct kt4_tree *tree, unsigned long pos, __s64 horizon,
					 bool solo)
{
	__u64 climbs = step_begin(tree, solo);
	struct place at = { pos, tree->ends };
	unsigned int leaves = 0, cost = PATH_COST;

	if (pos >= tree->first_leaf)
		leaves = leaves_mend(tree, pos, horizon, solo);
	step_end(tree, &at, leaves, climbs, solo);
	for (; leaves; leaves &= leaves - 1)
		cost++;
	return cost;
}

/*
 * Mend the keys above @group, and if it is one of leaves, those of them up to @horizon.
 * Returns what that cost, in scans of a leaf.
 */
static noinline unsigned int mend_group(struct kt4_tree *tree, __u32 group, __s64 horizon)
{
	return tree->solo ? mend(tree, group, horizon, true) : mend(tree, group, horizon, false);
}

/*
 * The same for @group and its siblings, in a one-thread tree that has some. Its stamps
 * differ even where keys tie, so each ascent reaches the top, and they should share one.
 */
static noinline unsigned int mend_siblings(struct kt4_tree *tree, __u32 group, __s64 horizon)
{
	struct place at = { kt4_node_parent(group) & -FANOUT, tree->ends + 1 };
	unsigned int cost = PATH_COST;

	for (unsigned long pos = at.pos; pos < at.pos + FANOUT && pos < *at.end; pos++) {
		__u64 *parent = kt4_tree_node(tree, pos, true);

		if (kt4_load(parent) < kt4_key_of(horizon))
			continue;
		group = kt4_node_children(pos);
		leaves_mend(tree, group, horizon, true);
		node_put(parent, group_first(kt4_tree_node(tree, group, true), true), true);
		cost += FANOUT;
	}
	ascend(tree, &at, true);
	return cost;
}

/* Whether the tree has a key on @level above the leaf at @pos, and that is after @horizon. */
static __always_inline bool later_above(const struct kt4_tree *tree, unsigned long pos,
					unsigned int level, __s64 horizon)
{
	if (level >= tree->height)
		return false;
	while (level--)
		pos = kt4_node_parent(pos);
	return kt4_load(kt4_tree_node(tree, pos, tree->solo)) < kt4_key_of(horizon);
}

/*
 * Mend the keys up to @horizon, from the leaves of @group on, for about @budget scans of a
 * leaf. Returns the group at which to go on, which is past the last leaf at the end.
 */
__u32 kt4_tree_sweep(struct kt4_tree *tree, __u32 group, __s64 horizon, int budget)
{
	const unsigned int span = FANOUT * FANOUT;

	for (budget *= KEYS_PER_SCAN; group < tree->ends[0] && budget > 0; budget--) {
		if (!((group - tree->first_leaf) % span) && later_above(tree, group, 2, horizon)) {
			group += span;
			continue;
		}
		if (!later_above(tree, group, 1, horizon))
			budget -= mend_group(tree, group, horizon) * KEYS_PER_SCAN;
		group += FANOUT;
	}
	return group;
}

static __always_inline bool fire(struct kt4_tree *tree, __s64 horizon, struct kt4_ready *ready,
				 unsigned int wanted, int *budget, bool solo)
{
	struct place at = top_of(tree);
	unsigned long group;
	unsigned int count;

	do {
		__u64 climbs = step_begin(tree, solo), *node, key;
		struct kt4_bound target = tree->first;
		bool found = descend(tree, &at, target, solo);
		unsigned int leaf = at.pos - tree->first_leaf;

		count = ready->count;
		group = at.pos & -FANOUT;
		if (unlikely(!found))
			break;
		node = kt4_tree_node(tree, at.pos, solo);
		if (!solo) {
			/* It may be earlier than the keys above, and would then never change. */
			key = kt4_load(node);
			target.key = key > target.key ? key : target.key;
			kt4_store(node, KT4_KEY_NEVER);
			kt4_barrier();
		}
		node_put(node, leaf_fire(tree, leaf, target, horizon, ready, solo), solo);
		at.pos = group;
		/* A tie in another leaf stops the ascent, and is then found from there. */
		step_end(tree, &at, 1U << leaf % FANOUT, climbs, solo);
		*budget -= PATH_COST + 1;
	} while (ready->count != count && ready->count < wanted && *budget > 0 &&
		 tree->first.key >= kt4_key_of(horizon));

	if (likely(ready->count != count))
		return true;
	/* Stale keys come in herds, and one path serves all the leaves of a group. */
	if (solo && !count && group >= tree->first_leaf && tree->height > 1)
		*budget -= mend_siblings(tree, group, horizon);
	else
		*budget -= mend_group(tree, group, horizon);
	return false;
}

/**
 * kt4_tree_fire() - fire timers in order, up to the first stale key
 * @tree: the tree, whose first key is due
 * @horizon: keys up to this time are due
 * @ready: receives the slots that fire, and must have room for one
 * @wanted: it stops once @ready holds this many
 * @budget: or once it has used this up, in scans of a leaf
 *
 * Return: false if it has stopped at a stale key, and mended the keys around it.
 */
bool kt4_tree_fire(struct kt4_tree *tree, __s64 horizon, struct kt4_ready *ready,
		   unsigned int wanted, int *budget)
{
	return tree->solo ? fire(tree, horizon, ready, wanted, budget, true) :
			    fire(tree, horizon, ready, wanted, budget, false);
}

/*
 * Mend the first key, which must not be "never", and its siblings up to @horizon.
 * Returns its leaf if it was true, or -1.
 */
int kt4_tree_mend_first(struct kt4_tree *tree, __s64 horizon)
{
	struct kt4_bound target = tree->first;
	struct place at = top_of(tree);
	bool found = tree->solo ? descend(tree, &at, target, true) :
				  descend(tree, &at, target, false);

	mend_group(tree, at.pos & -FANOUT, kt4_later(kt4_time_of(target.key), horizon));
	if (!found || !node_is(kt4_tree_node(tree, at.pos, tree->solo), target, tree->solo))
		return -1;
	return at.pos - tree->first_leaf;
}

/* Undo the firing of slot @number, unless its word is no longer @when. */
void kt4_tree_recall(struct kt4_tree *tree, __u32 number, __u64 when)
{
	const struct kt4_bound earliest = { KT4_KEY_EARLIEST, 0 };
	struct ktimer4_slot *slot = kt4_tree_slot(tree, number);
	long pos = tree->first_leaf + number / LEAF_SLOTS;

	if (!kt4_try_swap(&slot->when, when, when & ~KTIMER4_FIRED))
		return;
	if (tree->own_leaves)
		kt4_store(&slot->key, 1);
	/* No climb can have stored an earlier key, and the next visit finds the true one. */
	for (; pos >= (long)tree->top; pos = kt4_node_parent(pos))
		node_put(kt4_tree_node(tree, pos, tree->solo), earliest, tree->solo);
}

/* Read the first key afresh. */
void kt4_tree_look(struct kt4_tree *tree)
{
	if (tree->solo)
		tree->first = group_first(kt4_tree_node(tree, tree->top, true), true);
	else
		tree->first = group_first(kt4_tree_node(tree, tree->top, false), false);
}

/* Give the view the shape for @slots. */
void kt4_tree_resize(struct kt4_tree *tree, __u32 slots)
{
	__u32 last = tree->first_leaf + kt4_leaves_for(slots) - 1;

	tree->nr_slots = slots;
	tree->top = tree->first_leaf;
	for (tree->height = 1; last - tree->top >= FANOUT; tree->height++) {
		tree->ends[tree->height - 1] = last + 1;
		tree->top = kt4_node_parent(tree->top);
		last = kt4_node_parent(last);
	}
	tree->ends[tree->height - 1] = last + 1;
}

/* Have @provide supply the nodes that growth to @slots adds. Returns its first error, or 0. */
int kt4_tree_provide(const struct kt4_tree *tree, __u32 slots, kt4_provide_fn *provide, void *arg)
{
	struct kt4_tree grown = { .first_leaf = tree->first_leaf };
	size_t size = kt4_node_size(tree->solo);
	long start = tree->first_leaf;
	int err = 0;

	kt4_tree_resize(&grown, slots);
	for (__u32 level = 0; !err && level < grown.height; level++) {
		size_t from = level < tree->height ? tree->ends[level] : (size_t)start;

		err = provide(arg, from * size, grown.ends[level] * size);
		start = kt4_node_parent(start);
	}
	return err;
}

/* Take in new slots, which are idle, for a total of @slots. */
void kt4_tree_grow(struct kt4_tree *tree, __u32 slots)
{
	unsigned long old_top = tree->nr_slots ? tree->top : tree->first_leaf;

	kt4_tree_resize(tree, slots);
	/* A climb that has stopped at the old top has left its keys for the mend to find. */
	kt4_store(&tree->board->top, tree->top);
	kt4_barrier();
	if (old_top != tree->top)
		mend_group(tree, old_top, 1);
}
