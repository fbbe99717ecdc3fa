// SPDX-License-Identifier: GPL-2.0-only
/*
 * The memory that heaps grow into.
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
#include <linux/spinlock.h>

#include "heap/pool.h"

#define CHUNK_CREDIT	((int)KT4_CHUNK_ENTRIES - 1)
#define MAX_CHUNKS	(KT4_POOL_MAX_ENTRIES / KT4_CHUNK_ENTRIES)

struct free_chunk {
	struct free_chunk *next;
};

static DEFINE_PER_CPU(atomic_t, pool_credit);
static DEFINE_SPINLOCK(pool_lock);
static struct free_chunk *pool_free;	/* pool_lock */
static atomic_t pool_chunks;		/* free, or lent to a heap */

static DEFINE_PER_CPU(unsigned int, pages_freed);

/*
 * After a long run of frees, the page allocator drains thousands of pages in one
 * go, which cannot be preempted. An allocation now and then keeps its batches small.
 */
void kt4_free_page(void *page)
{
	free_page((unsigned long)page);
	if (this_cpu_inc_return(pages_freed) % 32 == 0)
		free_page(__get_free_page(__GFP_NOWARN));
}

/* Never fails while the heaps hold no more entries than are reserved. */
void *kt4_pool_take(void)
{
	struct free_chunk *chunk;
	unsigned long flags;

	spin_lock_irqsave(&pool_lock, flags);
	chunk = pool_free;
	pool_free = chunk->next;
	spin_unlock_irqrestore(&pool_lock, flags);
	return chunk;
}

void kt4_pool_return(void *memory)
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

	/* Only sleepers pass the cap, and a heap has that much room to spare. */
	if (atomic_inc_return(&pool_chunks) <= MAX_CHUNKS || (gfp & __GFP_NOFAIL))
		chunk = (void *)__get_free_page(gfp);
	if (!chunk) {
		atomic_dec(&pool_chunks);
		return -ENOMEM;
	}
	kt4_pool_return(chunk);
	return 0;
}

static void pool_shrink(void)
{
	kt4_free_page(kt4_pool_take());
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
