/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_POOL_H
#define KT4_POOL_H

#include <linux/gfp.h>

#include "heap/heap.h"

unsigned long kt4_pool_bytes(void);

/* The functions below keep in *@capacity how many of the heap's positions have memory. */
int kt4_pool_attach(struct kt4_heap *heap, u32 *capacity);
void kt4_pool_detach(struct kt4_heap *heap, u32 *capacity);
bool kt4_pool_grow(struct kt4_heap *heap, u32 *capacity, gfp_t gfp);
void kt4_pool_shrink(struct kt4_heap *heap, u32 *capacity);

/* Whether @heap has, or can get without waiting, the memory for one more push. */
static inline bool kt4_pool_has_room(struct kt4_heap *heap, u32 *capacity)
{
	return likely(kt4_heap_end(heap) < *capacity) ||
	       kt4_pool_grow(heap, capacity, GFP_NOWAIT | __GFP_NOWARN);
}

static inline void kt4_pool_remove(struct kt4_heap *heap, u32 *capacity, u32 pos)
{
	if (pos == KT4_ROOT)
		kt4_heap_pop(heap);
	else
		kt4_heap_remove(heap, pos);
	/* Keep a spare, so that a length on a boundary does not churn chunks. */
	if (unlikely(*capacity - kt4_heap_end(heap) >= 2 * KT4_CHUNK_CELLS))
		kt4_pool_shrink(heap, capacity);
}

#endif /* KT4_POOL_H */
