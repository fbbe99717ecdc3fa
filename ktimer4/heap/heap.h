/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A 4-ary min-heap of (key, node). It knows no locks and no clock.
 *
 * The root is at position 3, which makes each group of four siblings one
 * aligned cache line. Entries live in chunks under two levels of directory, so
 * growing copies nothing. Unused entries of the last group have the key
 * S64_MAX, as does the root of an empty heap.
 */
#ifndef KT4_HEAP_H
#define KT4_HEAP_H

#include <linux/ktimer4.h>

#include "heap/pool.h"

struct kt4_entry {
	s64 key;
	struct ktimer4_node *node;
};

#define KT4_ROOT		3
#define KT4_DIR_CHUNKS		(KT4_CHUNK_SIZE / sizeof(struct kt4_entry *))
#define KT4_DIR_ENTRIES		(KT4_DIR_CHUNKS * KT4_CHUNK_ENTRIES)
#define KT4_HEAP_DIRS		(BIT(27) / KT4_DIR_ENTRIES)

struct kt4_heap {
	u32 len;			/* may be read without the owner's lock */
	u32 capacity;			/* positions that have memory; above the end */
	struct kt4_entry *root;
	struct kt4_entry **dirs[KT4_HEAP_DIRS];
};

static inline u32 kt4_heap_parent(u32 pos)
{
	return pos / 4 + 2;
}

static inline u32 kt4_heap_first_child(u32 pos)
{
	return pos * 4 - 8;
}

/* One past the last position in use. */
static inline u32 kt4_heap_end(const struct kt4_heap *heap)
{
	return KT4_ROOT + heap->len;
}

static inline struct kt4_entry *kt4_heap_at(const struct kt4_heap *heap, u32 pos)
{
	struct kt4_entry *const *dir = heap->dirs[pos / KT4_DIR_ENTRIES];

	return &dir[pos / KT4_CHUNK_ENTRIES % KT4_DIR_CHUNKS][pos % KT4_CHUNK_ENTRIES];
}

static inline s64 kt4_heap_min(const struct kt4_heap *heap)
{
	return heap->root->key;
}

int kt4_heap_init(struct kt4_heap *heap);
void kt4_heap_destroy(struct kt4_heap *heap);
void kt4_heap_push(struct kt4_heap *heap, struct ktimer4_node *node, s64 key);
void kt4_heap_update(struct kt4_heap *heap, struct ktimer4_node *node, s64 key);
void kt4_heap_remove(struct kt4_heap *heap, const struct ktimer4_node *node);
u32 kt4_heap_walk_first(const struct kt4_heap *heap, s64 horizon);
u32 kt4_heap_walk_next(const struct kt4_heap *heap, u32 pos, s64 horizon);

#endif /* KT4_HEAP_H */
