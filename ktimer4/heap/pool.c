// SPDX-License-Identifier: GPL-2.0-only
/*
 * The memory that the per-CPU heaps grow into.
 *
 * Arming must not fail, and a timer may join any CPU's heap. So each timer
 * reserves its entry when it is created, in one pool from which all heaps take
 * chunks. A chunk backs one reservation fewer than it holds entries, which
 * pays for the heaps' directories.
 *
 * Reservations that are backed but unused are kept as per-CPU credit, so only
 * one call in hundreds takes the lock.
 */

#include <linux/percpu.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "heap/pool.h"

#define CHUNK_CREDIT	((int)KT4_CHUNK_ENTRIES - 1)
#define MAX_CHUNKS	(128000000 / KT4_CHUNK_ENTRIES)
#define MAX_DIRS	DIV_ROUND_UP(MAX_CHUNKS, KT4_DIR_CHUNKS)

/*
 * What a heap may hold beyond its timers' reservations: a directory, a chunk
 * that is partly used, a spare one, and the rounding.
 */
#define HEAP_STOCK	(4 * KT4_CHUNK_ENTRIES)

static_assert(KT4_CHUNK_ENTRIES * sizeof(struct kt4_entry) == KT4_CHUNK_SIZE);

struct free_chunk {
	struct free_chunk *next;
};

static DEFINE_PER_CPU(atomic_t, pool_credit);
static DEFINE_SPINLOCK(pool_lock);
static struct free_chunk *pool_free;	/* pool_lock */
static atomic_t pool_chunks;		/* free, or lent to a heap */

/* Never fails while the heaps hold no more entries than are reserved. */
static void *chunk_take(void)
{
	struct free_chunk *chunk;
	unsigned long flags;

	spin_lock_irqsave(&pool_lock, flags);
	chunk = pool_free;
	pool_free = chunk->next;
	spin_unlock_irqrestore(&pool_lock, flags);
	return chunk;
}

static void chunk_return(void *memory)
{
	struct free_chunk *chunk = memory;
	unsigned long flags;

	spin_lock_irqsave(&pool_lock, flags);
	chunk->next = pool_free;
	pool_free = chunk;
	spin_unlock_irqrestore(&pool_lock, flags);
}

static int pool_grow(gfp_t gfp)
{
	void *chunk = NULL;

	if (atomic_inc_return(&pool_chunks) <= MAX_CHUNKS)
		chunk = (void *)__get_free_page(gfp);
	if (!chunk) {
		atomic_dec(&pool_chunks);
		return -ENOMEM;
	}
	chunk_return(chunk);
	return 0;
}

static void pool_shrink(void)
{
	free_page((unsigned long)chunk_take());
	atomic_dec(&pool_chunks);
}

/* Take @amount if that leaves at least @keep. */
static bool credit_take(atomic_t *credit, int amount, int keep)
{
	int old = atomic_read(credit);

	do {
		if (old - amount < keep)
			return false;
	} while (!atomic_try_cmpxchg(credit, &old, old - amount));
	return true;
}

int kt4_pool_reserve(unsigned int timers, gfp_t gfp)
{
	/* Any CPU's credit will do, so migration is harmless. */
	atomic_t *credit = raw_cpu_ptr(&pool_credit);
	int missing = timers;

	might_alloc(gfp);
	while (missing > 0 && !credit_take(credit, missing, 0)) {
		/* A chunk is shared and outlives this caller: charge no cgroup. */
		if (pool_grow(gfp & ~__GFP_ACCOUNT)) {
			kt4_pool_unreserve(timers - missing);
			return -ENOMEM;
		}
		missing -= CHUNK_CREDIT;
	}
	if (missing < 0)
		kt4_pool_unreserve(-missing);
	return 0;
}

/* The timers must have left the heaps. */
void kt4_pool_unreserve(unsigned int timers)
{
	atomic_t *credit = raw_cpu_ptr(&pool_credit);

	atomic_add(timers, credit);
	while (credit_take(credit, CHUNK_CREDIT, CHUNK_CREDIT))
		pool_shrink();
}

unsigned long kt4_pool_bytes(void)
{
	return (unsigned long)atomic_read(&pool_chunks) * KT4_CHUNK_SIZE;
}

void kt4_pool_exit(void)
{
	while (pool_free)
		pool_shrink();
}

/* Add a chunk to the end of @heap. */
void kt4_pool_lend(struct kt4_heap *heap, u32 *capacity)
{
	struct kt4_entry ***dir = &heap->dirs[*capacity / KT4_DIR_ENTRIES];
	u32 index = *capacity / KT4_CHUNK_ENTRIES % KT4_DIR_CHUNKS;

	if (!index)
		*dir = chunk_take();
	(*dir)[index] = chunk_take();
	*capacity += KT4_CHUNK_ENTRIES;
}

void kt4_pool_take_back(struct kt4_heap *heap, u32 *capacity)
{
	struct kt4_entry **dir;
	u32 index;

	*capacity -= KT4_CHUNK_ENTRIES;
	dir = heap->dirs[*capacity / KT4_DIR_ENTRIES];
	index = *capacity / KT4_CHUNK_ENTRIES % KT4_DIR_CHUNKS;
	chunk_return(dir[index]);
	if (!index)
		chunk_return(dir);
}

/*
 * Let an empty heap draw on the pool. It grows with interrupts off, so its
 * chunks hang under two levels of directory that never have to be copied.
 */
int kt4_pool_attach(struct kt4_heap *heap, u32 *capacity)
{
	heap->dirs = kmalloc_array(MAX_DIRS, sizeof(*heap->dirs), GFP_KERNEL);
	if (!heap->dirs || kt4_pool_reserve(HEAP_STOCK, GFP_KERNEL)) {
		kfree(heap->dirs);
		return -ENOMEM;
	}
	kt4_pool_lend(heap, capacity);
	kt4_heap_set_chunks(heap, heap->dirs[0]);
	heap->flat_end = KT4_DIR_ENTRIES;
	return 0;
}

/* Does nothing unless kt4_pool_attach() has succeeded. */
void kt4_pool_detach(struct kt4_heap *heap, u32 *capacity)
{
	if (!*capacity)
		return;
	while (*capacity)
		kt4_pool_take_back(heap, capacity);
	kt4_pool_unreserve(HEAP_STOCK);
	kfree(heap->dirs);
}
