/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_TABLE_H
#define KT4_TABLE_H

#include <linux/gfp.h>
#include <linux/spinlock.h>

/* Memory for a queue: charged to the caller's cgroup, and never worth killing a process for. */
#define KT4_QUEUE_GFP	(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/*
 * A growing array of zeroed blocks of one size. Blocks never move, but the array
 * of pointers to them does, under the lock that kt4_table_grow() is given. An
 * xarray would take ten times as long to search.
 */
struct kt4_table {
	void **blocks;
	u32 nr_blocks;
	u32 capacity;			/* of @blocks */
	u32 block_size;			/* a block of PAGE_SIZE is a page, and can be mapped */
};

typedef void kt4_table_moved_fn(struct kt4_table *table);

int kt4_table_grow(struct kt4_table *table, size_t bytes, spinlock_t *lock,
		   kt4_table_moved_fn *moved);
void kt4_table_free(struct kt4_table *table);

/* Item @index of a table of @type, with @per_block to a block. */
#define kt4_table_item(table, type, per_block, index)				\
({										\
	const u32 __index = (index), __per_block = (per_block);			\
										\
	(type *)(table)->blocks[__index / __per_block] + __index % __per_block;	\
})

#endif /* KT4_TABLE_H */
