/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_SWAP_H
#define KT4_SWAP_H

#include <linux/atomic.h>

/*
 * A fully ordered compare-and-swap on a word that userspace can write, in bounded
 * time. It may fail although the word holds @old, so the caller must be ready to
 * come back later.
 */
#ifdef CONFIG_ARM64
/* Without LSE, cmpxchg() retries for as long as another CPU stores near the word. */
static inline bool kt4_try_swap(u64 *word, u64 old, u64 new)
{
	unsigned int failed = 1, tries = 16;
	u64 seen;

	do {
		asm volatile("	ldxr	%[seen], %[word]\n"
			     "	cmp	%[seen], %[old]\n"
			     "	b.ne	1f\n"
			     "	stlxr	%w[failed], %[new], %[word]\n"
			     "1:	dmb	ish"
			     : [seen] "=&r" (seen), [failed] "+&r" (failed), [word] "+Q" (*word)
			     : [old] "r" (old), [new] "r" (new)
			     : "cc", "memory");
	} while (failed && seen == old && --tries);
	return !failed;
}
#else
static inline bool kt4_try_swap(u64 *word, u64 old, u64 new)
{
	return cmpxchg(word, old, new) == old;
}
#endif

#endif /* KT4_SWAP_H */
