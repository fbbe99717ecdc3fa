// SPDX-License-Identifier: GPL-2.0-only
/*
 * All of a queue's timers are in whole pages. Freeing slab objects among many pages
 * makes the page allocator drain its lists without a break, for milliseconds.
 */

#include <linux/nospec.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "compat.h"
#include "heap/table.h"

/* Move to an array that has room for @count pages. */
static int table_move(struct kt4_table *table, size_t count)
{
	size_t capacity = roundup_pow_of_two(max_t(size_t, count, 4)), i;
	void **pages = kvcalloc(capacity, sizeof(*pages), KT4_QUEUE_GFP);

	if (!pages)
		return -ENOMEM;
	for (i = 0; i < table->capacity; i++) {
		pages[i] = table->pages[i];
		if (i % SZ_1K == 0)
			cond_resched();
	}

	spin_lock_irq(table->lock);
	swap(table->pages, pages);
	table->capacity = capacity;
	if (table->moved)
		table->moved(table);
	spin_unlock_irq(table->lock);
	kvfree(pages);
	return 0;
}

/* Put @page in @vma as the table's at @index, unless that is NULL or the part is cut off. */
int kt4_table_map(const struct kt4_table *table, size_t index, void *page,
		  struct vm_area_struct *vma)
{
	unsigned int flags;
	int err;

	if (!vma)
		return 0;
	/*
	 * One page in hundreds needs a page table, for which a full cgroup would call the
	 * OOM killer. This has it charged regardless; the next page then fails instead.
	 */
	flags = memalloc_noreclaim_save();
	err = vm_insert_page(vma, vma->vm_start + (table->pgoff + index) * PAGE_SIZE,
			     virt_to_page(page));
	memalloc_noreclaim_restore(flags);
	return err == -ENOMEM ? err : 0;
}

/*
 * Add the pages that bytes @from to @to lack, to the table and to @vma unless that is
 * NULL. On failure, those added stay. The caller keeps other growth out.
 */
int kt4_table_provide(struct kt4_table *table, size_t from, size_t to, struct vm_area_struct *vma)
{
	size_t index, end = DIV_ROUND_UP(to, PAGE_SIZE);

	if (end > table->capacity && table_move(table, end))
		return -ENOMEM;
	for (index = from / PAGE_SIZE; index < end; index++) {
		void *page;

		if (table->pages[index])
			continue;
		page = kt4_get_mappable_page(KT4_QUEUE_GFP);
		if (!page)
			return -ENOMEM;
		if (kt4_table_map(table, index, page, vma)) {
			kt4_free_mappable_page(page);
			return -ENOMEM;
		}
		/* Pairs with the acquire in kt4_table_page(). */
		smp_store_release(&table->pages[index], page);
		cond_resched();
	}
	return 0;
}

/* Under the table's lock, or with growth kept out: the page at any @index, or NULL. */
void *kt4_table_page(const struct kt4_table *table, size_t index)
{
	if (index >= table->capacity)
		return NULL;
	/* The page has been zeroed. */
	return smp_load_acquire(&table->pages[array_index_nospec(index, table->capacity)]);
}

/* Empty a table that nobody reads any more. */
void kt4_table_free(struct kt4_table *table)
{
	while (table->capacity) {
		void *page = table->pages[--table->capacity];

		if (!page || page == table->hole)
			continue;
		kt4_free_mappable_page(page);
		cond_resched();
	}
	if (table->hole)
		kt4_free_mappable_page(table->hole);
	table->hole = NULL;
	kvfree(table->pages);
	table->pages = NULL;
}
