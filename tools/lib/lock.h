/* SPDX-License-Identifier: MIT */
/*
 * A lock in two bits of a 64-bit word, whose other bits it guards. Waiters
 * sleep, since spinning would hang two real-time threads on one CPU.
 */
#ifndef KT4_LOCK_H
#define KT4_LOCK_H

#include <stdint.h>

#include "tsan.h"

#define WORD_LOCKED	0x01
#define WORD_CONTENDED	0x02

#pragma GCC visibility push(hidden)
/* Sleep while *@futex is @value, until @until at most. Returns 0 or -EINTR. */
int kt4__futex_wait(uint32_t *futex, uint32_t value, int64_t until);
void kt4__futex_wake(uint32_t *futex);
void kt4__word_wait(__u64 *word, __u64 value);
void kt4__word_wake(__u64 *word);
#pragma GCC visibility pop

/* Lock @word and store its guarded bits in *@bits, unless those in @mask are not @wanted. */
static inline bool word_lock_if(__u64 *word, __u64 mask, __u64 wanted, __u64 *bits)
{
	for (;;) {
		__u64 value = load_acquire(word);

		if ((value & mask) != wanted)
			return false;
		*bits = value;
		if (unlikely(value & WORD_LOCKED))
			kt4__word_wait(word, value);
		else if (likely(compare_swap(word, &value, value | WORD_LOCKED)))
			break;
	}
	tsan_acquire(word);
	return true;
}

/* Returns the guarded bits. */
static inline __u64 word_lock(__u64 *word)
{
	__u64 bits;

	word_lock_if(word, 0, 0, &bits);
	return bits;
}

/* Stores @bits as the guarded bits. */
static inline void word_unlock(__u64 *word, __u64 bits)
{
	tsan_release(word);
	if (unlikely(exchange(word, bits) & WORD_CONTENDED))
		kt4__word_wake(word);
}

#endif /* KT4_LOCK_H */
