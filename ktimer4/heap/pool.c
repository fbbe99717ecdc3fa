// SPDX-License-Identifier: GPL-2.0-only
/*
 * The memory of the per-CPU heaps.
 *
 * They grow and shrink a page at a time with interrupts off. So their chunks hang
 * under two levels of directory, which never have to be copied, and growth may fail.
 */

#include <linux/slab.h>

#include "heap/pool.h"

#define MAX_DIRS	DIV_ROUND_UP(128000000, KT4_DIR_CELLS)

static_assert(KT4_CHUNK_CELLS * sizeof(struct kt4_cell) == KT4_CHUNK_SIZE);

static atomic_long_t pool_pages;

static void *page_take(gfp_t gfp)
{
	void *page = (void *)__get_free_page(gfp);

	if (page)
		atomic_long_inc(&pool_pages);
	return page;
}

static void page_return(void *page)
{
	free_page((unsigned long)page);
	atomic_long_dec(&pool_pages);
}

unsigned long kt4_pool_bytes(void)
{
	return atomic_long_read(&pool_pages) * KT4_CHUNK_SIZE;
}

/* Add a chunk to the end of @heap. Returns false if there is no memory. */
bool kt4_pool_grow(struct kt4_heap *heap, u32 *capacity, gfp_t gfp)
{
	u32 index = *capacity / KT4_CHUNK_CELLS % KT4_DIR_CHUNKS;
	u32 number = *capacity / KT4_DIR_CELLS;
	struct kt4_cell *chunk = number < MAX_DIRS ? page_take(gfp) : NULL;

	if (!chunk)
		return false;
	if (!index)
		heap->dirs[number] = page_take(gfp);
	if (!heap->dirs[number]) {
		page_return(chunk);
		return false;
	}
	heap->dirs[number][index] = chunk;
	*capacity += KT4_CHUNK_CELLS;
	return true;
}

void kt4_pool_shrink(struct kt4_heap *heap, u32 *capacity)
{
	struct kt4_cell **dir;
	u32 index;

	*capacity -= KT4_CHUNK_CELLS;
	dir = heap->dirs[*capacity / KT4_DIR_CELLS];
	index = *capacity / KT4_CHUNK_CELLS % KT4_DIR_CHUNKS;
	page_return(dir[index]);
	if (!index)
		page_return(dir);
}

/* Give an empty heap its first chunk, which it keeps. */
int kt4_pool_attach(struct kt4_heap *heap, u32 *capacity)
{
	heap->dirs = kmalloc_array(MAX_DIRS, sizeof(*heap->dirs), GFP_KERNEL);
	if (!heap->dirs || !kt4_pool_grow(heap, capacity, GFP_KERNEL)) {
		kfree(heap->dirs);
		return -ENOMEM;
	}
	kt4_heap_set_chunks(heap, heap->dirs[0]);
	heap->flat_end = KT4_DIR_CELLS;
	return 0;
}

/* Does nothing unless kt4_pool_attach() has succeeded. */
void kt4_pool_detach(struct kt4_heap *heap, u32 *capacity)
{
	if (!*capacity)
		return;
	while (*capacity)
		kt4_pool_shrink(heap, capacity);
	kfree(heap->dirs);
}
