// SPDX-License-Identifier: GPL-2.0-only

#include "heap/heap.h"

/* The root of every heap that has no chunks yet. */
static struct kt4_cell no_cell = { .key = KT4_NO_KEY };

/* Make an empty heap with no chunks. */
void kt4_heap_init(struct kt4_heap *heap)
{
	WRITE_ONCE(heap->len, 0);
	heap->flat_end = ~0U;
	heap->root = &no_cell;
}

/* Tell the heap where its array of chunks is, at first and whenever that moves. */
void kt4_heap_set_chunks(struct kt4_heap *heap, struct kt4_cell **chunks)
{
	heap->chunks = chunks;
	heap->root = &chunks[0][KT4_ROOT];
	if (!heap->len)
		heap->root->key = KT4_NO_KEY;
}

/* The empty place that a sift carries up or down. */
struct hole {
	struct kt4_cell *cell;
	u32 pos;
};

static inline void fill(struct hole hole, s64 key, u32 *pos)
{
	hole.cell->key = key;
	hole.cell->pos = pos;
	*pos = hole.pos;
}

/* kt4_heap_at() for a position below flat_end, which spares the loops a test. */
static inline struct kt4_cell *flat_at(struct kt4_cell *const *chunks, u32 pos)
{
	return &chunks[pos / KT4_CHUNK_CELLS][pos % KT4_CHUNK_CELLS];
}

static inline bool step_up(struct hole *hole, struct kt4_cell *parent, u32 pos, s64 key)
{
	if (parent->key <= key)
		return false;
	fill(*hole, parent->key, parent->pos);
	*hole = (struct hole){ parent, pos };
	return true;
}

static __always_inline struct hole sift_up(const struct kt4_heap *heap, struct hole hole, s64 key)
{
	struct kt4_cell *const *chunks = heap->chunks;
	u32 pos;

	for (pos = kt4_heap_parent(hole.pos); pos >= heap->flat_end; pos = kt4_heap_parent(pos)) {
		if (!step_up(&hole, kt4_heap_at(heap, pos), pos, key))
			return hole;
	}
	while (pos >= KT4_ROOT && step_up(&hole, flat_at(chunks, pos), pos, key))
		pos = kt4_heap_parent(pos);
	return hole;
}

/*
 * Move the hole down to the least of the four siblings at @group, if that is below @key.
 * Each outcome gets code of its own, so that the winner need not be tracked.
 */
static __always_inline bool step_to(struct hole *hole, struct kt4_cell *group, u32 pos,
				    s64 key, unsigned int least)
{
	if (group[least].key >= key)
		return false;
	fill(*hole, group[least].key, group[least].pos);
	*hole = (struct hole){ group + least, pos + least };
	return true;
}

static __always_inline bool step_to_or_3(struct hole *hole, struct kt4_cell *group, u32 pos,
					 s64 key, unsigned int least)
{
	return group[3].key < group[least].key ? step_to(hole, group, pos, key, 3) :
						 step_to(hole, group, pos, key, least);
}

static __always_inline bool step_down(struct hole *hole, struct kt4_cell *group, u32 pos,
				      s64 key)
{
	if (group[1].key < group[0].key)
		return group[2].key < group[1].key ? step_to_or_3(hole, group, pos, key, 2) :
						     step_to_or_3(hole, group, pos, key, 1);
	return group[2].key < group[0].key ? step_to_or_3(hole, group, pos, key, 2) :
					     step_to_or_3(hole, group, pos, key, 0);
}

static __always_inline struct hole sift_down(const struct kt4_heap *heap, struct hole hole,
					     s64 key)
{
	u32 end = kt4_heap_end(heap), flat_end = end < heap->flat_end ? end : heap->flat_end, pos;
	struct kt4_cell *const *chunks = heap->chunks;

	while ((pos = kt4_heap_first_child(hole.pos)) < flat_end) {
		if (!step_down(&hole, flat_at(chunks, pos), pos, key))
			return hole;
	}
	while (pos < end && step_down(&hole, kt4_heap_at(heap, pos), pos, key))
		pos = kt4_heap_first_child(hole.pos);
	return hole;
}

/* Lower the key of @cell, which is at @pos. */
void kt4_heap_lower(struct kt4_heap *heap, struct kt4_cell *cell, u32 pos, s64 key)
{
	u32 *moved = cell->pos;

	fill(sift_up(heap, (struct hole){ cell, pos }, key), key, moved);
}

/* Raise the key of @cell, which is at @pos. */
void kt4_heap_raise(struct kt4_heap *heap, struct kt4_cell *cell, u32 pos, s64 key)
{
	u32 *moved = cell->pos;

	fill(sift_down(heap, (struct hole){ cell, pos }, key), key, moved);
}

/* Add a cell, and keep its position in *@pos from now on. */
void kt4_heap_push(struct kt4_heap *heap, u32 *pos, s64 key)
{
	u32 end = kt4_heap_end(heap);
	struct kt4_cell *cell = kt4_heap_at(heap, end);

	if (end % 4 == 0) {
		cell[1].key = KT4_NO_KEY;
		cell[2].key = KT4_NO_KEY;
		cell[3].key = KT4_NO_KEY;
	}
	WRITE_ONCE(heap->len, heap->len + 1);
	fill(sift_up(heap, (struct hole){ cell, end }, key), key, pos);
}

/* Take the last cell out of the heap, and return it. */
static inline struct kt4_cell cut_tail(struct kt4_heap *heap)
{
	struct kt4_cell *tail = kt4_heap_at(heap, kt4_heap_end(heap) - 1), cut = *tail;

	tail->key = KT4_NO_KEY;
	WRITE_ONCE(heap->len, heap->len - 1);
	return cut;
}

/* Remove the cell at @pos. Its timer's word keeps the old position. */
void kt4_heap_remove(struct kt4_heap *heap, u32 pos)
{
	struct kt4_cell tail = cut_tail(heap);

	if (pos == kt4_heap_end(heap))
		return;
	kt4_heap_at(heap, pos)->pos = tail.pos;
	kt4_heap_update(heap, pos, tail.key);
}

/* The same for the root, in fewer steps. */
void kt4_heap_pop(struct kt4_heap *heap)
{
	struct kt4_cell tail = cut_tail(heap);

	if (heap->len)
		fill(sift_down(heap, (struct hole){ heap->root, KT4_ROOT }, tail.key), tail.key,
		     tail.pos);
}

/* The first of @pos and its later siblings that is within @horizon, or 0. */
static u32 sibling_within(const struct kt4_heap *heap, u32 pos, s64 horizon)
{
	const struct kt4_cell *cell;

	if (pos >= kt4_heap_end(heap))
		return 0;
	for (cell = kt4_heap_at(heap, pos); cell->key > horizon; cell++) {
		if (++pos % 4 == 0)
			return 0;
	}
	return pos;
}

static u32 descend(const struct kt4_heap *heap, u32 pos, s64 horizon)
{
	u32 child;

	while ((child = sibling_within(heap, kt4_heap_first_child(pos), horizon)))
		pos = child;
	return pos;
}

/*
 * Walk the positions whose keys are at most @horizon, which is below KT4_NO_KEY.
 * Children come before parents, and the walk ends with the root and then 0. The
 * position is its only state, so the heap may change between steps. Some cells
 * are then missed or seen twice, and a position may lie past the end.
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
