// SPDX-License-Identifier: GPL-2.0-only

#include <linux/sched.h>
#include <linux/slab.h>

#include "heap/pool.h"
#include "heap/table.h"

#define TABLE_GFP	(GFP_KERNEL_ACCOUNT | __GFP_NOWARN)

void kt4_table_init(struct kt4_table *table, u32 size, u32 max_items)
{
	*table = (struct kt4_table){ .size = size, .per_page = PAGE_SIZE / size };
	table->nr_dirs = DIV_ROUND_UP(max_items, table->per_page * KT4_TABLE_FANOUT);
}

void kt4_table_destroy(struct kt4_table *table)
{
	u32 i;

	for (i = 0; i < table->nr_pages; i++) {
		kt4_free_page(kt4_table_get(table, i * table->per_page));
		cond_resched();
	}
	for (i = 0; table->dirs && i < table->nr_dirs; i++) {
		kt4_free_page(table->dirs[i]);
		cond_resched();
	}
	kvfree(table->dirs);
}

static bool table_add_page(struct kt4_table *table)
{
	void ***dir, *page;

	if (!table->dirs)
		table->dirs = kvcalloc(table->nr_dirs, sizeof(*table->dirs), TABLE_GFP);
	if (!table->dirs)
		return false;

	dir = &table->dirs[table->nr_pages / KT4_TABLE_FANOUT];
	if (!*dir)
		*dir = (void *)__get_free_page(TABLE_GFP);
	page = *dir ? (void *)get_zeroed_page(TABLE_GFP) : NULL;
	if (page)
		(*dir)[table->nr_pages++ % KT4_TABLE_FANOUT] = page;
	return page;
}

/*
 * Return item @index, or NULL without memory, and lower *@count to the items
 * that lie in a row from there. The caller serialises this, and skips no page.
 */
void *kt4_table_alloc(struct kt4_table *table, u32 index, u32 *count)
{
	if (index / table->per_page == table->nr_pages && !table_add_page(table))
		return NULL;
	*count = min(*count, table->per_page - index % table->per_page);
	return kt4_table_get(table, index);
}
