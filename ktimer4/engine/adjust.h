/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_ADJUST_H
#define KT4_ADJUST_H

#include <linux/log2.h>

#include "engine/base.h"

/* A smaller heap is adjusted in one go, when it is locked anyway. */
#define KT4_SMALL_HEAP		64

/* Fewer stale keys than this delay nobody for long, even if they come due together. */
#define KT4_HERD		256

static inline bool kt4_too_many_zombies(const struct kt4_base *base, u32 zombies)
{
	return zombies > kt4_base_len(base) / 4;
}

static inline bool kt4_may_hold_herd(const struct kt4_base *base)
{
	return kt4_base_zombies(base) >= KT4_HERD || atomic_read(&base->moved) >= KT4_HERD;
}

/*
 * How far ahead stale keys matter: about a microsecond for each cell, which is
 * time enough to fix them all at a gentle pace. A power of two, 8 ms at least.
 */
static inline s64 kt4_lookahead(const struct kt4_base *base)
{
	return 1024LL << fls(kt4_base_len(base) | 4096);
}

static inline s64 kt4_sample_interval(const struct kt4_base *base)
{
	return min(kt4_lookahead(base) / 4, 1LL << 26);
}

static inline s64 kt4_sample_due(const struct kt4_base *base)
{
	s64 first;

	if (!kt4_may_hold_herd(base))
		return KT4_NEVER;

	/* On a grid, so that a head that creeps earlier seldom moves the tick. */
	first = kt4_heap_min(&base->heap) - kt4_lookahead(base);
	return max(round_down(first, kt4_sample_interval(base)), base->adjust.next_sample);
}

static inline s64 kt4_slice_due(const struct kt4_base *base)
{
	return base->adjust.pos ? base->adjust.next_slice : KT4_NEVER;
}

/* When there is next a sample to take or a slice to do. */
static inline s64 kt4_adjust_due(const struct kt4_base *base)
{
	return min(kt4_sample_due(base), kt4_slice_due(base));
}

bool kt4_head_is_stale(const struct kt4_base *base);
void kt4_clean_head(struct kt4_base *base, unsigned int steps);
void kt4_adjust_check(struct kt4_base *base);
void kt4_adjust_sample(struct kt4_base *base);
void kt4_adjust_steps(struct kt4_base *base, unsigned int steps);
void kt4_adjust_pause(struct kt4_base *base);

#endif /* KT4_ADJUST_H */
