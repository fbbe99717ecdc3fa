/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_TABLE_H
#define KT4_TABLE_H

#include <linux/mm.h>
#include <linux/spinlock.h>

/* Memory for a queue: charged to the caller's cgroup, and never worth killing a process for. */
#define KT4_QUEUE_GFP	(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/**
 * struct kt4_table - a growing array of zeroed pages, which may have gaps
 * @pages: their addresses. Pages never move, but this array does, under @lock. An
 *	xarray would take ten times as long to search.
 * @capacity: of @pages
 * @lock: what readers hold
 * @moved: NULL, or what is told of a new @pages, under @lock
 * @hole: NULL, or a page that stands in @pages for each that has been given back
 * @pgoff: where the table starts in its queue's mapping, if it is part of one
 */
struct kt4_table {
	void **pages;
	size_t capacity;
	spinlock_t *lock;		/* its queue's */
	void (*moved)(struct kt4_table *table);
	void *hole;
	pgoff_t pgoff;
};

int kt4_table_provide(struct kt4_table *table, size_t from, size_t to, struct vm_area_struct *vma);
int kt4_table_map(const struct kt4_table *table, size_t index, void *page,
		  struct vm_area_struct *vma);
void *kt4_table_page(const struct kt4_table *table, size_t index);
void kt4_table_free(struct kt4_table *table);

/* Item @index of a table of @type. No item lies across two pages. */
#define kt4_table_item(table, type, index)					\
({										\
	const size_t __index = (index), __per_page = PAGE_SIZE / sizeof(type);	\
										\
	(type *)(table)->pages[__index / __per_page] + __index % __per_page;	\
})

#endif /* KT4_TABLE_H */
