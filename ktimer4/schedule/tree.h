/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A lazy tree over a mapped queue's slots.
 *
 * Each 16 slots are a leaf, and each 8 nodes on a level are a group with one parent.
 * A node's key is a time before which nothing below it is due. It is only a bound,
 * so stopping a timer or moving it later leaves the tree alone, and the key is then
 * stale. Arming lowers the keys above the slot that are too late, which is a climb
 * (tools/lib/climb.h). Only a visitor raises keys, and visitors exclude each other.
 *
 * Nodes are numbered as in a heap for max_timers. The leftmost group of the level
 * that just covers the slots that exist is the top, so small queues have low trees.
 * Keys are stored negated: a zeroed page means "never", and earlier is greater.
 *
 * The kernel takes keys as hints. They hold no index, so a program that corrupts
 * them mistimes only its own timers, and each step here is bounded.
 */
#ifndef KT4_TREE_H
#define KT4_TREE_H

#include "ready.h"

#define KT4_LEVELS		8		/* enough for 2^28 slots */
#define KT4_KEY_NEVER		0ULL
#define KT4_KEY_EARLIEST	(~0ULL)

/* A key and, if one thread uses the tree, the least stamp among the slots that have it. */
struct kt4_bound {
	__u64 key;
	__u64 stamp;
};

struct kt4_tree;

/*
 * Bring leaf @leaf up to date, and return its key. Slots whose key is @target move
 * to @ready, if that is not NULL. Stale keys after @horizon may be left.
 */
typedef __u64 kt4_leaf_fn(const struct kt4_tree *tree, __u32 leaf, __u64 target, __s64 horizon,
			  struct kt4_ready *ready);

/* A visitor's view of the tree. The program cannot write to this. */
struct kt4_tree {
	kt4_array slots;		/* of struct ktimer4_slot */
	kt4_array nodes;		/* of keys, or with @solo of struct kt4_bound */
	struct ktimer4_board *board;
	kt4_leaf_fn *own_leaves;	/* NULL unless the program does not climb */
	bool solo;			/* one thread arms and visits */
	__u32 nr_slots;
	__u32 first_leaf;		/* its position */
	__u32 top;			/* the position of the top group */
	__u32 height;
	__u32 ends[KT4_LEVELS];		/* of the nodes that exist, from the leaves up */
	__s64 floor;			/* late slots count as due at this time at the latest */
	struct kt4_bound first;		/* of the whole tree, as last seen */
};

static inline long kt4_node_parent(unsigned long pos)
{
	return (long)(pos / KTIMER4_FANOUT) - 1;
}

static inline unsigned long kt4_node_children(unsigned long pos)
{
	return (pos + 1) * KTIMER4_FANOUT;
}

static inline __u32 kt4_leaves_for(__u32 slots)
{
	return (slots + KTIMER4_LEAF_SLOTS - 1) / KTIMER4_LEAF_SLOTS;
}

static inline __u32 kt4_first_leaf(__u32 max_timers)
{
	__u32 pos = 0;

	while (kt4_node_children(pos) - pos < kt4_leaves_for(max_timers))
		pos = kt4_node_children(pos);
	return pos;
}

static inline size_t kt4_node_size(bool solo)
{
	return solo ? sizeof(struct kt4_bound) : sizeof(__u64);
}

/* The bytes of the nodes, and of the board, of a queue with @slots. */
static inline size_t kt4_nodes_size(__u32 slots, bool solo)
{
	__u32 last = kt4_first_leaf(slots) + kt4_leaves_for(slots) - 1;

	return ((last | (KTIMER4_FANOUT - 1)) + 1) * kt4_node_size(solo);
}

static inline size_t kt4_board_size(__u32 slots)
{
	return sizeof(struct ktimer4_board) + (size_t)slots * sizeof(__u64);
}

static inline __u64 kt4_key_of(__s64 time)
{
	return -(__u64)time;
}

static inline __s64 kt4_time_of(__u64 key)
{
	return key > KTIMER4_FIRED ? (__s64)-key : KTIMER4_NEVER;
}

static inline struct ktimer4_slot *kt4_tree_slot(const struct kt4_tree *tree, __u32 number)
{
	return kt4_array_item(&tree->slots, struct ktimer4_slot, number);
}

/* The key of node @pos, which with @solo is followed by its stamp. */
static inline __u64 *kt4_tree_node(const struct kt4_tree *tree, unsigned long pos, bool solo)
{
	return kt4_array_item(&tree->nodes, __u64, pos << solo);
}

/* No timer was due before this when the tree was last looked at or changed. */
static inline __s64 kt4_tree_first(const struct kt4_tree *tree)
{
	return kt4_time_of(tree->first.key);
}

/* Called with each stretch of the nodes' bytes that must be usable. Returns 0 or an error. */
typedef int kt4_provide_fn(void *arg, size_t from, size_t to);

int kt4_tree_provide(const struct kt4_tree *tree, __u32 slots, kt4_provide_fn *provide, void *arg);
void kt4_tree_resize(struct kt4_tree *tree, __u32 slots);
void kt4_tree_grow(struct kt4_tree *tree, __u32 slots);
void kt4_tree_look(struct kt4_tree *tree);
bool kt4_tree_fire(struct kt4_tree *tree, __s64 horizon, struct kt4_ready *ready,
		   unsigned int wanted, int *budget);
__u32 kt4_tree_sweep(struct kt4_tree *tree, __u32 group, __s64 horizon, int budget);
void kt4_tree_recall(struct kt4_tree *tree, __u32 number, __u64 when);
int kt4_tree_mend_first(struct kt4_tree *tree, __s64 horizon);

#endif /* KT4_TREE_H */
