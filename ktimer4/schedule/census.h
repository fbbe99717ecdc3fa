/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Noticing that a spike is over. Deleting a timer tells nobody, so a large queue looks
 * every two seconds for pages of slots that are all free. If it finds the same ones
 * twice, with no timer made in them between, it asks its program to give memory back.
 */
#ifndef KT4_CENSUS_H
#define KT4_CENSUS_H

#include "tree.h"

/* Fewer free slots than this are not worth giving back. */
#define KT4_SURPLUS_SLOTS	4096

struct kt4_census {
	__u32 page_slots;		/* constant; 0 if there is never a census */
	__u32 pages_left;		/* that the one under way has yet to look at */
	__u32 free_slots;		/* in the wholly free pages that it has found */
	__u64 sum, last_sum;		/* of the tags there, which each new timer changes */
	__s64 due;			/* when it starts or goes on; 0 if the queue is too small */
	bool asking;			/* the board's trim is set */
};

void kt4_census_update(struct kt4_census *census, const struct kt4_tree *tree, __s64 now);
bool kt4_census_round(struct kt4_census *census, const struct kt4_tree *tree, __s64 now);

static inline __s64 kt4_census_due(const struct kt4_census *census)
{
	return census->due ?: KTIMER4_NEVER;
}

#endif /* KT4_CENSUS_H */
