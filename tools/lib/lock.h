/* SPDX-License-Identifier: MIT */
/*
 * A lock is a futex that holds its owner's thread id, or 0. The kernel lends the
 * owner the priority of those who wait. A pthread mutex can do the same, but takes
 * ten times the instructions, and a ticker needs a lock for each tick.
 */
#ifndef KT4_LOCK_H
#define KT4_LOCK_H

#include <stdint.h>

#include "tsan.h"

/* Reading one must not cost a call, but only glibc lets dlopen() load such a library. */
#ifdef __GLIBC__
#define __fast_tls	__attribute__((tls_model("initial-exec")))
#else
#define __fast_tls
#endif

struct lock {
	uint32_t futex;
};

#pragma GCC visibility push(hidden)
/* This thread's id, or 0 while its locks must take the slow path. */
extern __thread uint32_t kt4__known_id __fast_tls;

uint32_t kt4__thread_id(void);
/* The thread that holds @lock, or 0. */
uint32_t kt4__lock_owner(const struct lock *lock);
void kt4__lock_slow(struct lock *lock);
void kt4__unlock_slow(struct lock *lock);

/* Sleep while *@futex is @value, until @until at most. Returns 0, -EINTR or -ENOSYS. */
int kt4__futex_wait(uint32_t *futex, uint32_t value, int64_t until);
void kt4__futex_wake(uint32_t *futex);
#pragma GCC visibility pop

static inline uint32_t thread_id(void)
{
	return kt4__known_id ?: kt4__thread_id();
}

static inline void lock(struct lock *lock)
{
	uint32_t id = kt4__known_id;

	if (unlikely(!id || !__sync_bool_compare_and_swap(&lock->futex, 0, id)))
		kt4__lock_slow(lock);
}

static inline void unlock(struct lock *lock)
{
	if (unlikely(!__sync_bool_compare_and_swap(&lock->futex, kt4__known_id, 0)))
		kt4__unlock_slow(lock);
}

#endif /* KT4_LOCK_H */
