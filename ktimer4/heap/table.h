/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_TABLE_H
#define KT4_TABLE_H

#include <linux/mm.h>

#define KT4_TABLE_FANOUT	(PAGE_SIZE / sizeof(void *))

/*
 * An array in charged, zeroed pages. Items never move, so readers need no lock.
 * An xarray of the pages would take ten times as long to search.
 */
struct kt4_table {
	void ***dirs;			/* NULL until the first item */
	u32 size;			/* of an item */
	u32 per_page;
	u32 nr_dirs;
	u32 nr_pages;
};

void kt4_table_init(struct kt4_table *table, u32 size, u32 max_items);
void kt4_table_destroy(struct kt4_table *table);
void *kt4_table_alloc(struct kt4_table *table, u32 index, u32 *count);

/* The item must have been allocated. */
static inline void *kt4_table_get(const struct kt4_table *table, u32 index)
{
	u32 page = index / table->per_page;

	return table->dirs[page / KT4_TABLE_FANOUT][page % KT4_TABLE_FANOUT] +
	       index % table->per_page * table->size;
}

#endif /* KT4_TABLE_H */
