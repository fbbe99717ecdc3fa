// SPDX-License-Identifier: MIT
/*
 * Giving memory back after a spike, when the schedule asks for it (schedule/census.h).
 *
 * A trim takes all slots off the free lists, and sorts them into a list for each page.
 * A page whose list is then full is ours alone, and can go. The other lists are handed
 * out again lowest first, so that the timers gather in few pages. It is done in slices,
 * under grow_lock.
 *
 * A page that has gone reads as zeroes, so no id names a slot in it. When it comes back,
 * its slots start from a generation that none of them has had.
 */

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "slots.h"
#include "trim.h"

/* A slice handles this many slots, or more if the program calls so seldom that it must. */
#define SLICE_SLOTS	2048
#define NS_PER_SLOT	256

/* Lists are linked as the free lists are, by slots' numbers + 1. */
struct page {
	uint32_t first, last;
	uint32_t count;
	bool gone;
};

struct trim {
	uint32_t unsorted[FREE_LISTS];
	uint32_t pages_left;		/* that the trim under way has yet to consider */
	uint32_t lowest_free;		/* no page below has a list */
	uint32_t lowest_gone;		/* and none below this has gone */
	__u64 generation;		/* as a free tag: the latest of any slot that was sorted */
	int64_t last_slice;
	uint32_t nr_pages;
	struct page pages[];
};

static uint32_t page_slots(void)
{
	return getpagesize() / sizeof(struct ktimer4_slot);
}

/* Returns false if there is no memory for the lists. */
static bool begin(struct kt4_queue *q, int64_t now)
{
	uint32_t nr_pages = howmany(queue_limit(q), page_slots());
	size_t had = q->trim ? offsetof(struct trim, pages[q->trim->nr_pages]) : 0;
	struct trim *trim = realloc(q->trim, offsetof(struct trim, pages[nr_pages]));

	if (!trim)
		return false;
	memset((char *)trim + had, 0, offsetof(struct trim, pages[nr_pages]) - had);
	trim->nr_pages = nr_pages;
	trim->pages_left = nr_pages;
	trim->last_slice = now;
	for (int i = 0; i < FREE_LISTS; i++)
		trim->unsorted[i] = free_take_all(&q->free_lists[i], q->solo);
	q->trim = trim;
	return true;
}

/* Sort up to @budget slots, and return what is left of that. */
static long sort(struct kt4_queue *q, long budget)
{
	uint32_t per_page = page_slots();
	struct trim *trim = q->trim;

	for (uint32_t *list = trim->unsorted; list < trim->unsorted + FREE_LISTS; list++) {
		for (; *list && budget > 0; budget--) {
			uint32_t link = *list, index = (link - 1) / per_page;
			struct ktimer4_slot *slot = &q->slots[link - 1];
			struct page *page = &trim->pages[index];

			*list = load(&slot->data);
			store(&slot->data, page->first);
			page->first = link;
			if (!page->count++)
				page->last = link;
			trim->lowest_free = MIN(trim->lowest_free, index);
			trim->generation = MAX(trim->generation, load(&slot->tag));
		}
	}
	return budget;
}

/* Where the spare word of page @index's first slot is in the mapping. */
static size_t spare_offset(const struct kt4_queue *q, uint32_t index)
{
	return board_offset(q) + kt4_board_size(index * page_slots());
}

/* Give back the pages from @first to @end, and the spare words that no other page now needs. */
static void release(struct kt4_queue *q, uint32_t first, uint32_t end)
{
	const uint32_t reach = sizeof(struct ktimer4_slot) / sizeof(*q->board->spare);
	const size_t size = getpagesize();
	struct trim *trim = q->trim;
	uint32_t low = first, high = end;
	size_t from, to;

	kt4__check_ids(q);
	/* If this fails the memory stays, and is simply there when the pages come back. */
	q->backend->trim(q, first * size, (end - first) * size, false);
	for (uint32_t index = first; index < end; index++)
		trim->pages[index] = (struct page){ .gone = true };
	trim->lowest_gone = MIN(trim->lowest_gone, first);

	while (low && first - low < reach && trim->pages[low - 1].gone)
		low--;
	while (high < MIN(end + reach, trim->nr_pages) && trim->pages[high].gone)
		high++;
	from = whole_pages(spare_offset(q, low));
	to = spare_offset(q, high) / size * size;
	if (from < to)
		q->backend->trim(q, from, to - from, false);
}

/* Whether the highest page that has yet to be considered can go. */
static bool next_can_go(const struct kt4_queue *q, uint32_t per_page)
{
	const struct trim *trim = q->trim;

	/* The first page stays, since the id 0, which stands for no timer, points into it. */
	return trim->pages_left > 1 && trim->pages[trim->pages_left - 1].count == per_page &&
	       queue_limit(q) - q->gone - per_page >= MAX(q->reserved, KEPT_SLOTS);
}

/* Give back pages for up to @budget slots, from the top down. */
static void release_some(struct kt4_queue *q, long budget)
{
	uint32_t per_page = page_slots();
	struct trim *trim = q->trim;

	while (trim->pages_left && budget-- > 0) {
		uint32_t end = trim->pages_left;

		for (; next_can_go(q, per_page) && budget >= 0; budget -= per_page) {
			trim->pages_left--;
			store(&q->gone, q->gone + per_page);
		}
		if (trim->pages_left < end)
			release(q, trim->pages_left, end);
		else
			trim->pages_left--;
	}
}

void kt4__trim(struct kt4_queue *q)
{
	int64_t now = monotonic_now();
	long budget;

	lock(&q->grow_lock);
	if (queue_error(q) || !load(&q->board->trim))
		goto out;
	if ((q->trim && q->trim->pages_left) || begin(q, now)) {
		budget = MAX(MIN((now - q->trim->last_slice) / NS_PER_SLOT, INT_MAX), SLICE_SLOTS);
		release_some(q, sort(q, budget));
		q->trim->last_slice = monotonic_now();
		show_surplus(q, queue_limit(q));
	}
	store(&q->board->trim, q->trim && q->trim->pages_left);
out:
	unlock(&q->grow_lock);
}

bool kt4__trim_reuse(struct kt4_queue *q)
{
	struct trim *trim = q->trim;
	struct page *page;

	if (!trim)
		return false;
	sort(q, page_slots());
	while (trim->lowest_free < trim->nr_pages && !trim->pages[trim->lowest_free].count)
		trim->lowest_free++;
	if (trim->lowest_free == trim->nr_pages)
		return false;

	page = &trim->pages[trim->lowest_free];
	free_push(q, page->first - 1, &q->slots[page->last - 1], q->solo);
	*page = (struct page){};
	return true;
}

int kt4__trim_refill(struct kt4_queue *q)
{
	uint32_t per_page = page_slots(), index;
	const size_t size = getpagesize();
	struct trim *trim = q->trim;
	size_t from, to;
	int err;

	while (!trim->pages[trim->lowest_gone].gone)
		trim->lowest_gone++;
	index = trim->lowest_gone;

	/* The first and the last page of spare words never go. */
	from = MAX(spare_offset(q, index) / size * size, board_offset(q) + size);
	to = MIN(whole_pages(spare_offset(q, index + 1)),
		 (board_offset(q) + kt4_board_size(queue_limit(q))) / size * size);
	err = from < to ? q->backend->trim(q, from, to - from, true) : 0;
	err = err ?: q->backend->trim(q, index * size, size, true);
	if (err)
		return err;

	trim->pages[index].gone = false;
	store(&q->gone, q->gone - per_page);
	show_surplus(q, queue_limit(q));
	free_link(q, index * per_page, (index + 1) * per_page, trim->generation);
	free_push(q, index * per_page, &q->slots[(index + 1) * per_page - 1], q->solo);
	return 0;
}
