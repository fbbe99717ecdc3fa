// SPDX-License-Identifier: GPL-2.0-only
/*
 * Taking back pages of a mapped queue that its program no longer needs.
 *
 * One page, the hole, stands in for all that have gone from a table, there and in the
 * mapping. So neither we nor the program need check a slot before reading it. The
 * queue's setup_lock keeps faults out until the old page has left every mapping.
 */

#include <linux/sched/signal.h>

#include "queue/life.h"
#include "queue/quota.h"
#include "queue/trim.h"

/* What a page gives back to its user. The rest pays for the tree's nodes, which stay. */
#define PAGE_QUOTA	((u32)(PAGE_SIZE / 43))

/* Pages that leave the mapping together. */
#define BATCH		32

static void unmap(struct kt4_queue *q, pgoff_t pgoff, size_t pages)
{
	unmap_mapping_range(&q->mapped.mapping, PFN_PHYS(pgoff), PFN_PHYS(pages), 1);
}

static void *page_swap(struct kt4_table *table, size_t index, void *page)
{
	spin_lock_irq(table->lock);
	swap(table->pages[index], page);
	spin_unlock_irq(table->lock);
	return page;
}

static int release(struct kt4_queue *q, struct kt4_table *table, size_t first, size_t count)
{
	void *pages[BATCH];
	size_t i, gone = 0;

	/* Uncharged, so that a cgroup which is full can still give memory back. */
	table->hole = table->hole ?: kt4_get_mappable_page(KT4_QUEUE_GFP & ~__GFP_ACCOUNT);
	if (!table->hole)
		return -ENOMEM;
	for (i = 0; i < count; i++) {
		pages[gone] = page_swap(table, first + i, table->hole);
		gone += pages[gone] != table->hole;
	}
	unmap(q, table->pgoff + first, count);
	for (i = 0; i < gone; i++)
		kt4_free_mappable_page(pages[i]);
	WRITE_ONCE(q->charged, q->charged - gone * PAGE_QUOTA);
	kt4_quota_uncharge(q->uid, gone * PAGE_QUOTA);
	return 0;
}

static int refill(struct kt4_queue *q, struct kt4_table *table, size_t index,
		  struct vm_area_struct *vma)
{
	int granted;
	void *page;

	if (table->pages[index] != table->hole)
		return 0;
	granted = kt4_quota_charge(q->uid, PAGE_QUOTA);
	page = granted == PAGE_QUOTA ? kt4_get_mappable_page(KT4_QUEUE_GFP) : NULL;
	unmap(q, table->pgoff + index, 1);
	if (page && !kt4_table_map(table, index, page, vma)) {
		page_swap(table, index, page);
		WRITE_ONCE(q->charged, q->charged + PAGE_QUOTA);
		return 0;
	}

	if (page)
		kt4_free_mappable_page(page);
	if (granted < 0)
		return granted;
	kt4_quota_uncharge(q->uid, granted);
	return granted < PAGE_QUOTA ? -EDQUOT : -ENOMEM;
}

/* The table that has the pages @first to @end, if all are filled with slots or spare words. */
static struct kt4_table *table_of(struct kt4_queue *q, u64 first, u64 end)
{
	struct kt4_table *board = &q->mapped.board;

	if (end <= PFN_DOWN(q->nr_slots * sizeof(struct ktimer4_slot)))
		return &q->mapped.schedule.tree.slots;
	if (first > board->pgoff && end <= board->pgoff + PFN_DOWN(kt4_board_size(q->nr_slots)))
		return board;
	return NULL;
}

/* Take back these bytes of the mapping, or with @back give them memory again in @vma. */
int kt4_queue_trim(struct kt4_queue *q, u64 offset, u64 length, bool back,
		   struct vm_area_struct *vma)
{
	size_t index = PFN_DOWN(offset), end = index + PFN_DOWN(length), count;
	struct kt4_table *table;
	int err;

	if (!(kt4_queue_flags(q) & KTIMER4_TREE) || !PAGE_ALIGNED(offset | length))
		return -EINVAL;
	err = kt4_queue_lock_setup(q);
	if (err)
		return err;
	table = table_of(q, index, end);
	for (err = table ? 0 : -EINVAL; !err && index < end; index += count) {
		size_t at = array_index_nospec(index - table->pgoff, table->capacity);

		count = back ? 1 : min_t(size_t, end - index, BATCH);
		err = fatal_signal_pending(current) ? -EINTR :
		      back ? refill(q, table, at, vma) : release(q, table, at, count);
		cond_resched();
	}
	mutex_unlock(&q->setup_lock);
	return err;
}
