/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_ADJUST_H
#define KT4_ADJUST_H

#include <linux/log2.h>

#include "engine/base.h"

/* A smaller heap is adjusted in one go, when it is locked anyway. */
#define KT4_SMALL_HEAP		64

/* In a smaller heap, even a herd of stale keys delays nobody for long. */
#define KT4_SAMPLED_HEAP	256

static inline bool kt4_too_many_zombies(const struct kt4_base *base)
{
	return atomic_read(&base->zombies) > READ_ONCE(base->heap.len) / 4;
}

/*
 * How far ahead stale keys matter: about a microsecond for each entry, which is
 * time enough to fix them all at a gentle pace. A power of two, 8 ms at least.
 */
static inline s64 kt4_lookahead(const struct kt4_base *base)
{
	return 1024LL << fls(base->heap.len | 4096);
}

static inline s64 kt4_sample_interval(const struct kt4_base *base)
{
	return min(kt4_lookahead(base) / 4, 1LL << 26);
}

static inline s64 kt4_sample_due(const struct kt4_base *base)
{
	s64 first;

	if (base->heap.len < KT4_SAMPLED_HEAP)
		return KT4_NEVER;

	/* On a grid, so that a head that creeps earlier seldom moves the tick. */
	first = kt4_heap_min(&base->heap) - kt4_lookahead(base);
	return max(round_down(first, kt4_sample_interval(base)), base->adjust.next_sample);
}

/* When kt4_adjust_run() next has work to do. */
static inline s64 kt4_adjust_due(const struct kt4_base *base)
{
	s64 sample = kt4_sample_due(base);

	return base->adjust.pos ? min(sample, base->adjust.next_slice) : sample;
}

/* Whether the tick is armed early enough for the head. Quicker than asking when it is due. */
static inline bool kt4_head_covered(const struct kt4_base *base)
{
	s64 lead = base->heap.len < KT4_SAMPLED_HEAP ? 0 : kt4_lookahead(base);

	return kt4_heap_min(&base->heap) - lead >= base->wake;
}

void kt4_clean_head(struct kt4_base *base);
void kt4_adjust_check(struct kt4_base *base);
void kt4_adjust_request(struct kt4_base *base);
void kt4_adjust_run(struct kt4_base *base, s64 end, bool fired);

#endif /* KT4_ADJUST_H */
