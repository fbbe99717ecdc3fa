// SPDX-License-Identifier: GPL-2.0-only OR MIT

#include "census.h"

#define PERIOD_NS	2000000000LL
#define PAUSE_NS	20000
#define TAGS_PER_ROUND	1024

/* Take note of what the program has put on the board, and of a clock that has stepped back. */
void kt4_census_update(struct kt4_census *census, const struct kt4_tree *tree, __s64 now)
{
	census->asking = census->asking && kt4_load(&tree->board->trim);
	if (kt4_load(&tree->board->surplus) < KT4_SURPLUS_SLOTS || !census->page_slots) {
		census->due = 0;
		census->pages_left = 0;
	} else if (!census->due || census->due - now > PERIOD_NS) {
		census->due = kt4_after_by(now, PERIOD_NS);
	}
}

/* Returns how many tags it has read. */
static __u32 count_page(struct kt4_census *census, const struct ktimer4_slot *slot)
{
	__u64 sum = 0;

	for (__u32 i = 0; i < census->page_slots; i++) {
		__u64 tag = kt4_load(&slot[i].tag);

		if (!(tag & KTIMER4_TAG_FREE))
			return i + 1;
		sum += tag;
	}
	census->free_slots += census->page_slots;
	census->sum += sum + census->pages_left;
	return census->page_slots;
}

/* Start or go on with a census, which is due. Returns whether it has more to do. */
bool kt4_census_round(struct kt4_census *census, const struct kt4_tree *tree, __s64 now)
{
	if (!census->pages_left) {
		census->pages_left = tree->nr_slots / census->page_slots;
		census->free_slots = 0;
		census->sum = 0;
	}

	/* From the top, since low slots are reused first. */
	for (__u32 tags = 0; census->pages_left && census->free_slots < KT4_SURPLUS_SLOTS;) {
		__u32 number;

		if (tags >= TAGS_PER_ROUND) {
			census->due = kt4_after_by(now, PAUSE_NS);
			return true;
		}
		number = --census->pages_left * census->page_slots;
		tags += 2 + count_page(census, kt4_tree_slot(tree, number));
	}

	if (census->free_slots >= KT4_SURPLUS_SLOTS && census->sum == census->last_sum) {
		census->asking = true;
		kt4_store(&tree->board->trim, 1);
	}
	census->last_sum = census->sum;
	census->pages_left = 0;
	census->due = kt4_after_by(now, PERIOD_NS);
	return false;
}
