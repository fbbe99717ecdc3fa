/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A 4-ary min-heap. It takes no locks, reads no clock and allocates nothing.
 *
 * A cell is a key and a pointer to a word in its timer, where the heap keeps
 * the cell's position. The root is at position 3, which makes each group of
 * four siblings one aligned cache line. Unused cells of the last group have
 * the key KT4_NO_KEY, as does the root of an empty heap.
 *
 * Cells live in chunks, so that growing copies none. The heap's user supplies
 * the chunks, and has one for position kt4_heap_end() before each push.
 */
#ifndef KT4_HEAP_H
#define KT4_HEAP_H

#include <linux/mm.h>
#include <linux/types.h>

struct kt4_cell {
	s64 key;
	u32 *pos;
};

#define KT4_NO_KEY		S64_MAX
#define KT4_ROOT		3
#define KT4_CHUNK_SIZE		PAGE_SIZE
#define KT4_CHUNK_CELLS	(KT4_CHUNK_SIZE / 16)
#define KT4_DIR_CHUNKS		(KT4_CHUNK_SIZE / 8)
#define KT4_DIR_CELLS		(KT4_DIR_CHUNKS * KT4_CHUNK_CELLS)

/**
 * struct kt4_heap - a heap, and where its chunks are
 * @len: cells in use; may be read without the heap's lock
 * @flat_end: positions below this are found through @chunks, which by default
 *	is all of them
 * @root: the first cell
 * @chunks: an array of chunks
 * @dirs: for the other positions, arrays of KT4_DIR_CHUNKS chunks each
 */
struct kt4_heap {
	u32 len;
	u32 flat_end;
	struct kt4_cell *root;
	struct kt4_cell **chunks;
	struct kt4_cell ***dirs;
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

static inline struct kt4_cell *kt4_heap_at(const struct kt4_heap *heap, u32 pos)
{
	u32 chunk = pos / KT4_CHUNK_CELLS, index = pos % KT4_CHUNK_CELLS;

	if (__builtin_expect(pos < heap->flat_end, 1))
		return &heap->chunks[chunk][index];
	return &heap->dirs[chunk / KT4_DIR_CHUNKS][chunk % KT4_DIR_CHUNKS][index];
}

static inline s64 kt4_heap_min(const struct kt4_heap *heap)
{
	return heap->root->key;
}

void kt4_heap_init(struct kt4_heap *heap);
void kt4_heap_set_chunks(struct kt4_heap *heap, struct kt4_cell **chunks);
void kt4_heap_push(struct kt4_heap *heap, u32 *pos, s64 key);
void kt4_heap_lower(struct kt4_heap *heap, struct kt4_cell *cell, u32 pos, s64 key);
void kt4_heap_raise(struct kt4_heap *heap, struct kt4_cell *cell, u32 pos, s64 key);
void kt4_heap_remove(struct kt4_heap *heap, u32 pos);
void kt4_heap_pop(struct kt4_heap *heap);
u32 kt4_heap_walk_first(const struct kt4_heap *heap, s64 horizon);
u32 kt4_heap_walk_next(const struct kt4_heap *heap, u32 pos, s64 horizon);

/* Give the cell at @pos a new key. */
static inline void kt4_heap_update(struct kt4_heap *heap, u32 pos, s64 key)
{
	struct kt4_cell *cell = kt4_heap_at(heap, pos);

	if (key < cell->key)
		kt4_heap_lower(heap, cell, pos, key);
	else
		kt4_heap_raise(heap, cell, pos, key);
}

#endif /* KT4_HEAP_H */
