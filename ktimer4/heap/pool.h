/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_POOL_H
#define KT4_POOL_H

#include <linux/gfp.h>

#include "heap/heap.h"

int kt4_pool_reserve(unsigned int timers, gfp_t gfp);
void kt4_pool_unreserve(unsigned int timers);
unsigned long kt4_pool_bytes(void);
void kt4_pool_exit(void);

/* The functions below keep in *@capacity how many of the heap's positions have memory. */
int kt4_pool_attach(struct kt4_heap *heap, u32 *capacity);
void kt4_pool_detach(struct kt4_heap *heap, u32 *capacity);
void kt4_pool_lend(struct kt4_heap *heap, u32 *capacity);
void kt4_pool_take_back(struct kt4_heap *heap, u32 *capacity);

/* kt4_heap_push() for a timer that holds a reservation. */
static inline void kt4_pool_push(struct kt4_heap *heap, u32 *capacity, u32 *pos, s64 key)
{
	kt4_heap_push(heap, pos, key);
	if (unlikely(kt4_heap_end(heap) == *capacity))
		kt4_pool_lend(heap, capacity);
}

static inline void kt4_pool_remove(struct kt4_heap *heap, u32 *capacity, u32 pos)
{
	if (pos == KT4_ROOT)
		kt4_heap_pop(heap);
	else
		kt4_heap_remove(heap, pos);
	/* Keep a spare, so that a length on a boundary does not churn chunks. */
	if (unlikely(*capacity - kt4_heap_end(heap) >= 2 * KT4_CHUNK_ENTRIES))
		kt4_pool_take_back(heap, capacity);
}

#endif /* KT4_POOL_H */
