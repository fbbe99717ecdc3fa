// SPDX-License-Identifier: GPL-2.0-only

#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "compat.h"
#include "heap/table.h"

static void *block_alloc(const struct kt4_table *table)
{
	if (table->block_size == PAGE_SIZE)
		return kt4_get_mappable_page(KT4_QUEUE_GFP);
	return kzalloc(table->block_size, KT4_QUEUE_GFP);
}

static void block_free(const struct kt4_table *table, void *block)
{
	if (table->block_size == PAGE_SIZE)
		kt4_free_mappable_page(block);
	else
		kfree(block);
}

/* Move to a larger array that has @block at its end. */
static int table_move(struct kt4_table *table, void *block, spinlock_t *lock,
		      kt4_table_moved_fn *moved)
{
	u32 capacity = max(2 * table->capacity, 4U);
	void **blocks = kvmalloc_array(capacity, sizeof(*blocks), KT4_QUEUE_GFP);
	u32 i;

	if (!blocks)
		return -ENOMEM;
	for (i = 0; i < table->nr_blocks; i++) {
		blocks[i] = table->blocks[i];
		if (i % SZ_1K == 0)
			cond_resched();
	}
	blocks[i] = block;

	spin_lock_irq(lock);
	swap(table->blocks, blocks);
	if (moved)
		moved(table);
	spin_unlock_irq(lock);
	table->capacity = capacity;
	kvfree(blocks);
	return 0;
}

/*
 * Add blocks until the table holds @bytes; on failure, those added stay. The
 * caller keeps other growth out. Readers hold @lock, under which @moved, unless
 * it is NULL, is told of a new array.
 */
int kt4_table_grow(struct kt4_table *table, size_t bytes, spinlock_t *lock,
		   kt4_table_moved_fn *moved)
{
	while ((size_t)table->nr_blocks * table->block_size < bytes) {
		void *block = block_alloc(table);

		if (!block)
			return -ENOMEM;
		if (table->nr_blocks < table->capacity) {
			table->blocks[table->nr_blocks] = block;
		} else if (table_move(table, block, lock, moved)) {
			block_free(table, block);
			return -ENOMEM;
		}
		table->nr_blocks++;
		cond_resched();
	}
	return 0;
}

/* Empty a table that nobody reads any more. */
void kt4_table_free(struct kt4_table *table)
{
	while (table->nr_blocks) {
		block_free(table, table->blocks[--table->nr_blocks]);
		cond_resched();
	}
	kvfree(table->blocks);
	table->blocks = NULL;
	table->capacity = 0;
}
