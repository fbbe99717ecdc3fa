/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A d-ary heap with the module's layout: 16-byte cells, and timers that know
 * their place. The arity is a constant at every call, so it compiles away.
 */
#ifndef HEAP_H
#define HEAP_H

#include <sys/cdefs.h>

#include "bench.h"

struct heap_cell {
	int64_t key;
	uint32_t *place;
};

struct heap {
	struct heap_cell *cells;
	size_t len;
};

/* With @offset, each group of siblings starts at a multiple of its size. */
static inline struct heap heap_make(size_t capacity, size_t arity, bool offset)
{
	struct heap_cell *page = reserve(capacity + arity, sizeof(*page));

	return (struct heap){ .cells = page + (offset ? arity - 1 : 0) };
}

static __always_inline void heap_put(struct heap *heap, size_t i, struct heap_cell moved)
{
	heap->cells[i] = moved;
	*moved.place = i;
}

static __always_inline void heap_raise(struct heap *heap, size_t arity, size_t i,
				       struct heap_cell moved)
{
	while (i && moved.key < heap->cells[(i - 1) / arity].key) {
		heap_put(heap, i, heap->cells[(i - 1) / arity]);
		i = (i - 1) / arity;
	}
	heap_put(heap, i, moved);
}

static __always_inline size_t heap_least(const struct heap *heap, size_t first, size_t count)
{
	int64_t key = heap->cells[first].key;
	size_t least = first;

#pragma GCC unroll 8
	for (size_t i = 1; i < count; i++) {
		if (heap->cells[first + i].key < key) {
			key = heap->cells[first + i].key;
			least = first + i;
		}
	}
	return least;
}

static __always_inline void heap_replace_top(struct heap *heap, size_t arity,
					     struct heap_cell moved)
{
	size_t i = 0, first;

	while ((first = i * arity + 1) < heap->len) {
		size_t child = first + arity <= heap->len ? heap_least(heap, first, arity) :
			       heap_least(heap, first, heap->len - first);

		if (heap->cells[child].key >= moved.key)
			break;
		heap_put(heap, i, heap->cells[child]);
		i = child;
	}
	heap_put(heap, i, moved);
}

static __always_inline void heap_pop(struct heap *heap, size_t arity)
{
	if (--heap->len)
		heap_replace_top(heap, arity, heap->cells[heap->len]);
}

#endif /* HEAP_H */
