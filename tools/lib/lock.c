// SPDX-License-Identifier: MIT

#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"
#include "lock.h"

/* There is always a time limit, since without one SA_RESTART would hide a signal. */
int kt4__futex_wait(uint32_t *futex, uint32_t value, int64_t until)
{
	struct syscall_time limit = to_syscall_time(until);

	if (syscall(SYS_futex, futex, FUTEX_WAIT_BITSET_PRIVATE, value, &limit, NULL,
		    FUTEX_BITSET_MATCH_ANY) && errno == EINTR)
		return -EINTR;
	return 0;
}

void kt4__futex_wake(uint32_t *futex)
{
	syscall(SYS_futex, futex, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* The half of @word that holds the lock's bits. */
static uint32_t *low_half(__u64 *word)
{
	return (uint32_t *)word + (htobe32(1) == 1);
}

/* Sleep until @word is unlocked, or has another value than @value, which is locked. */
void kt4__word_wait(__u64 *word, __u64 value)
{
	if (compare_swap(word, &value, value | WORD_CONTENDED))
		kt4__futex_wait(low_half(word), value | WORD_CONTENDED, KT4_NEVER);
}

/* Wakes everyone, because unlocking has cleared WORD_CONTENDED. */
void kt4__word_wake(__u64 *word)
{
	kt4__futex_wake(low_half(word));
}
