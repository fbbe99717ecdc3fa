/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the schedule needs of the kernel, and the same for the library. */
#ifndef KT4_OS_H
#define KT4_OS_H

#ifdef __KERNEL__

#include <linux/atomic.h>
#include <linux/minmax.h>
#include <linux/nospec.h>
#include <uapi/linux/ktimer4.h>

#include "heap/table.h"

#define kt4_load(word)			READ_ONCE(*(word))
#define kt4_store(word, value)		WRITE_ONCE(*(word), value)
#define kt4_order_loads()		smp_rmb()	/* each use says why */
#define kt4_order_stores()		smp_wmb()	/* likewise */
#define kt4_barrier()			smp_mb()	/* likewise */
#define kt4_nospec(index, size)		array_index_nospec(index, size)

static inline void kt4_store_pair(u64 *words, u64 first, u64 second)
{
	WRITE_ONCE(words[0], first);
	WRITE_ONCE(words[1], second);
}

/* An array that is mapped to the program. Here it is a table of pages. */
typedef struct kt4_table kt4_array;
#define kt4_array_item(array, type, index)	kt4_table_item(array, type, index)

/*
 * A fully ordered compare-and-swap on a word that the program can write, in bounded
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

#else /* __KERNEL__ */

#include <linux/ktimer4.h>
#include <stdbool.h>
#include <stddef.h>

#define likely(condition)		__builtin_expect(!!(condition), 1)
#define unlikely(condition)		__builtin_expect(!!(condition), 0)
#define noinline			__attribute__((__noinline__))
#undef __always_inline
#define __always_inline			inline __attribute__((__always_inline__))

/* ThreadSanitizer does not model fences, and is told of the order that users rely on. */
#ifdef __SANITIZE_THREAD__
#pragma GCC diagnostic ignored "-Wtsan"
#endif

#define kt4_load(word)			__atomic_load_n(word, __ATOMIC_RELAXED)
#define kt4_store(word, value)		__atomic_store_n(word, value, __ATOMIC_RELAXED)
#define kt4_order_loads()		__atomic_thread_fence(__ATOMIC_ACQUIRE)
#define kt4_order_stores()		__atomic_thread_fence(__ATOMIC_RELEASE)
#define kt4_barrier()			__atomic_thread_fence(__ATOMIC_SEQ_CST)
#define kt4_nospec(index, size)		((void)(size), (index))
#define kt4_try_swap(word, old, new)	__sync_bool_compare_and_swap(word, old, new)

/* One instruction where the CPU has it, so that a visit which interrupts us sees both or none. */
static inline void kt4_store_pair(__u64 *words, __u64 first, __u64 second)
{
	typedef __u64 pair __attribute__((vector_size(16), may_alias));
	pair both = { first, second };

	*(volatile pair *)words = both;
}

typedef void *kt4_array;
#define kt4_array_item(array, type, index)	((type *)*(array) + (index))

#endif /* __KERNEL__ */

static inline __s64 kt4_earlier(__s64 a, __s64 b)
{
	return a < b ? a : b;
}

static inline __s64 kt4_later(__s64 a, __s64 b)
{
	return a > b ? a : b;
}

/* One of the two is never very negative, so only the top can overflow. */
static inline __s64 kt4_after_by(__s64 time, __s64 delta)
{
	__s64 sum;

	return __builtin_add_overflow(time, delta, &sum) ? KTIMER4_NEVER : sum;
}

#endif /* KT4_OS_H */
