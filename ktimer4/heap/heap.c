// SPDX-License-Identifier: GPL-2.0-only

#include <linux/threads.h>

#include "heap/heap.h"

/*
 * What a heap may hold beyond its timers' reservations: a directory, a chunk
 * that is partly used, a spare one, and the rounding.
 */
#define HEAP_STOCK	(4 * KT4_CHUNK_ENTRIES)

static_assert(KT4_CHUNK_ENTRIES * sizeof(struct kt4_entry) == KT4_CHUNK_SIZE);
static_assert(KT4_POOL_MAX_ENTRIES + PID_MAX_LIMIT < KT4_HEAP_DIRS * KT4_DIR_ENTRIES);

static noinline void heap_grow(struct kt4_heap *heap)
{
	struct kt4_entry ***dir = &heap->dirs[heap->capacity / KT4_DIR_ENTRIES];
	u32 index = heap->capacity / KT4_CHUNK_ENTRIES % KT4_DIR_CHUNKS;

	if (!index)
		*dir = kt4_pool_take();
	(*dir)[index] = kt4_pool_take();
	heap->capacity += KT4_CHUNK_ENTRIES;
}

static noinline void heap_shrink(struct kt4_heap *heap)
{
	struct kt4_entry **dir;
	u32 index;

	heap->capacity -= KT4_CHUNK_ENTRIES;
	dir = heap->dirs[heap->capacity / KT4_DIR_ENTRIES];
	index = heap->capacity / KT4_CHUNK_ENTRIES % KT4_DIR_CHUNKS;
	kt4_pool_return(dir[index]);
	if (!index)
		kt4_pool_return(dir);
}

int kt4_heap_init(struct kt4_heap *heap)
{
	int err = kt4_pool_reserve(HEAP_STOCK, GFP_KERNEL);

	if (err)
		return err;
	heap->len = 0;
	heap->capacity = 0;
	heap_grow(heap);
	heap->root = kt4_heap_at(heap, KT4_ROOT);
	heap->root->key = S64_MAX;
	return 0;
}

void kt4_heap_destroy(struct kt4_heap *heap)
{
	while (heap->capacity)
		heap_shrink(heap);
	kt4_pool_unreserve(HEAP_STOCK);
}

/* A place in the heap that a sift is carrying up or down. */
struct hole {
	struct kt4_entry *entry;
	u32 pos;
};

static __always_inline void fill(struct hole hole, s64 key, struct ktimer4_node *node)
{
	hole.entry->key = key;
	hole.entry->node = node;
	node->pos = hole.pos;
}

/* kt4_heap_at(), but quicker for the top eight levels, which one directory covers. */
static __always_inline struct kt4_entry *top_at(struct kt4_entry *const *top, u32 pos)
{
	return &top[pos / KT4_CHUNK_ENTRIES][pos % KT4_CHUNK_ENTRIES];
}

static __always_inline bool step_up(struct hole *hole, struct kt4_entry *parent, u32 pos, s64 key)
{
	if (parent->key <= key)
		return false;
	fill(*hole, parent->key, parent->node);
	*hole = (struct hole){ parent, pos };
	return true;
}

static __always_inline struct hole sift_up(const struct kt4_heap *heap, struct hole hole, s64 key)
{
	struct kt4_entry *const *top = heap->dirs[0];
	u32 pos;

	for (pos = kt4_heap_parent(hole.pos); pos >= KT4_DIR_ENTRIES; pos = kt4_heap_parent(pos)) {
		if (!step_up(&hole, kt4_heap_at(heap, pos), pos, key))
			return hole;
	}
	while (pos >= KT4_ROOT && step_up(&hole, top_at(top, pos), pos, key))
		pos = kt4_heap_parent(pos);
	return hole;
}

static __always_inline bool step_down(struct hole *hole, struct kt4_entry *group, u32 pos, s64 key)
{
	struct hole least = { group, pos };

	if (group[1].key < group[0].key)
		least = (struct hole){ group + 1, pos + 1 };
	if (group[2].key < least.entry->key)
		least = (struct hole){ group + 2, pos + 2 };
	if (group[3].key < least.entry->key)
		least = (struct hole){ group + 3, pos + 3 };
	if (least.entry->key >= key)
		return false;
	fill(*hole, least.entry->key, least.entry->node);
	*hole = least;
	return true;
}

static __always_inline struct hole sift_down(const struct kt4_heap *heap, struct hole hole, s64 key)
{
	u32 end = kt4_heap_end(heap), top_end = min_t(u32, end, KT4_DIR_ENTRIES), pos;
	struct kt4_entry *const *top = heap->dirs[0];

	while ((pos = kt4_heap_first_child(hole.pos)) < top_end) {
		if (!step_down(&hole, top_at(top, pos), pos, key))
			return hole;
	}
	while (pos < end && step_down(&hole, kt4_heap_at(heap, pos), pos, key))
		pos = kt4_heap_first_child(hole.pos);
	return hole;
}

/* Put @node in the place of the entry at @pos. */
static __always_inline void replace(const struct kt4_heap *heap, u32 pos, s64 key,
				    struct ktimer4_node *node)
{
	struct hole hole = { pos == KT4_ROOT ? heap->root : kt4_heap_at(heap, pos), pos };

	fill(key < hole.entry->key ? sift_up(heap, hole, key) : sift_down(heap, hole, key),
	     key, node);
}

/* @node must hold a reservation in the pool. */
void kt4_heap_push(struct kt4_heap *heap, struct ktimer4_node *node, s64 key)
{
	struct hole hole = { .pos = kt4_heap_end(heap) };

	hole.entry = kt4_heap_at(heap, hole.pos);
	if (hole.pos % 4 == 0) {
		hole.entry[1].key = S64_MAX;
		hole.entry[2].key = S64_MAX;
		hole.entry[3].key = S64_MAX;
	}
	WRITE_ONCE(heap->len, heap->len + 1);
	fill(sift_up(heap, hole, key), key, node);

	if (unlikely(kt4_heap_end(heap) == heap->capacity))
		heap_grow(heap);
}

void kt4_heap_update(struct kt4_heap *heap, struct ktimer4_node *node, s64 key)
{
	replace(heap, node->pos, key, node);
}

void kt4_heap_remove(struct kt4_heap *heap, const struct ktimer4_node *node)
{
	struct kt4_entry *tail = kt4_heap_at(heap, kt4_heap_end(heap) - 1);
	s64 key = tail->key;

	tail->key = S64_MAX;
	WRITE_ONCE(heap->len, heap->len - 1);
	if (tail->node != node)
		replace(heap, node->pos, key, tail->node);

	/* Keep a spare, so that a length on a boundary does not churn chunks. */
	if (unlikely(heap->capacity - kt4_heap_end(heap) >= 2 * KT4_CHUNK_ENTRIES))
		heap_shrink(heap);
}

/* The first of @pos and its later siblings that is within @horizon, or 0. */
static u32 sibling_within(const struct kt4_heap *heap, u32 pos, s64 horizon)
{
	u32 end = min(kt4_heap_end(heap), (pos | 3) + 1);
	const struct kt4_entry *entry;

	if (pos >= end)
		return 0;
	for (entry = kt4_heap_at(heap, pos); pos < end; pos++, entry++) {
		if (entry->key <= horizon)
			return pos;
	}
	return 0;
}

static u32 descend(const struct kt4_heap *heap, u32 pos, s64 horizon)
{
	u32 child;

	while ((child = sibling_within(heap, kt4_heap_first_child(pos), horizon)))
		pos = child;
	return pos;
}

/*
 * Walk the positions whose keys are at most @horizon, children before parents,
 * ending with the root and then 0. The position is the walk's only state, so
 * the heap may change between steps. Some entries are then missed or seen
 * twice, and a position may lie past the end.
 */
u32 kt4_heap_walk_first(const struct kt4_heap *heap, s64 horizon)
{
	return descend(heap, KT4_ROOT, horizon);
}

u32 kt4_heap_walk_next(const struct kt4_heap *heap, u32 pos, s64 horizon)
{
	u32 sibling;

	if (pos == KT4_ROOT)
		return 0;
	sibling = pos % 4 < 3 ? sibling_within(heap, pos + 1, horizon) : 0;
	return sibling ? descend(heap, sibling, horizon) : kt4_heap_parent(pos);
}
