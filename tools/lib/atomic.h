/* SPDX-License-Identifier: MIT */
/* Atomic operations. Those that name no order, but for load() and store(), are full barriers. */
#ifndef KT4_ATOMIC_H
#define KT4_ATOMIC_H

#include "os.h"

#define load(word)			__atomic_load_n(word, __ATOMIC_RELAXED)
#define load_acquire(word)		__atomic_load_n(word, __ATOMIC_ACQUIRE)
#define load_seq_cst(word)		__atomic_load_n(word, __ATOMIC_SEQ_CST)
#define store(word, value)		__atomic_store_n(word, value, __ATOMIC_RELAXED)
#define store_release(word, value)	__atomic_store_n(word, value, __ATOMIC_RELEASE)
#define store_seq_cst(word, value)	__atomic_store_n(word, value, __ATOMIC_SEQ_CST)
#define exchange(word, value)		__atomic_exchange_n(word, value, __ATOMIC_SEQ_CST)
#define add(word, value)		__atomic_fetch_add(word, value, __ATOMIC_SEQ_CST)

/*
 * A load that needs no order, and whose value is used once. Unlike an atomic one, the
 * compiler folds it into that use, which saves an instruction on each of the fast paths.
 */
#if defined(__SANITIZE_THREAD__) || !defined(__LP64__)
#define glance(word)			load(word)
#else
#define glance(word)			(*(word))
#endif

/* Orders this thread's accesses for a visit that interrupts it, as a poll in a signal handler. */
#define compiler_barrier()		__atomic_signal_fence(__ATOMIC_SEQ_CST)

/* Store @value if *@word is *@expected. If not, update *@expected. */
static inline bool compare_swap(__u64 *word, __u64 *expected, __u64 value)
{
	return __atomic_compare_exchange_n(word, expected, value, false,
					   __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/*
 * The same for two aligned words at once, of which the first is expected to be *@old0.
 * Always fails where the CPU cannot do it.
 */
static inline bool compare_swap_pair(void *words, __u64 *old0, __u64 old1, __u64 new0, __u64 new1)
{
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
	bool swapped;

	/* The compiler's own form moves three more registers about. */
	asm volatile("lock cmpxchg16b %[words]"
		     : "=@ccz" (swapped), [words] "+m" (*(__uint128_t *)words),
		       "+a" (*old0), "+d" (old1)
		     : "b" (new0), "c" (new1) : "memory");
	return swapped;
#elif defined(__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16)
	union {
		__u64 halves[2];
		__uint128_t whole;
	} old = { { *old0, old1 } }, new = { { new0, new1 } };

	return __sync_bool_compare_and_swap((__uint128_t *)words, old.whole, new.whole);
#else
	(void)words, (void)old0, (void)old1, (void)new0, (void)new1;
	return false;
#endif
}

#endif /* KT4_ATOMIC_H */
