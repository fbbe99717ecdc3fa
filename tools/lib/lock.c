// SPDX-License-Identifier: MIT

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"
#include "lock.h"

/*
 * The kernel hands a lock to a waiter that has yet to wake, so once one thread has
 * slept, the next would too. Spinning for about as long as a wake-up takes ends that.
 */
#define SPINS		1000

/* Where a sandbox refuses the futex, a waiter looks this often. */
#define NAP_NS		50000

/* No thread's id is as high as this. */
#define FIRST_MADE_UP_ID	(1U << 24)

__thread uint32_t kt4__known_id __fast_tls;
static __thread uint32_t made_up __fast_tls;

uint32_t kt4__thread_id(void)
{
	static uint32_t last_made_up = FIRST_MADE_UP_ID;
	long id = syscall(SYS_gettid);

	if (id <= 0) {
		made_up = made_up ?: add(&last_made_up, 1);
		id = made_up;
	}
	/* Only the slow paths tell ThreadSanitizer what they do. */
	if (!tsan_present())
		kt4__known_id = id;
	return id;
}

uint32_t kt4__lock_owner(const struct lock *lock)
{
	return load_seq_cst(&lock->futex) & FUTEX_TID_MASK;
}

static inline void relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	asm volatile("isb");
#endif
}

static bool spin_to_lock(struct lock *lock, uint32_t id)
{
	for (int i = 0; i < SPINS; i++) {
		if (!load(&lock->futex) && __sync_bool_compare_and_swap(&lock->futex, 0, id))
			return true;
		relax();
	}
	return false;
}

void kt4__lock_slow(struct lock *lock)
{
	const struct syscall_time nap = to_syscall_time(NAP_NS);
	uint32_t id = thread_id();

	while (!spin_to_lock(lock, id) &&
	       (id >= FIRST_MADE_UP_ID ||
		syscall(SYS_futex, &lock->futex, FUTEX_LOCK_PI_PRIVATE, 0, NULL)))
		syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &nap, NULL);
	/* For the sanitizer, and the compiler: the kernel may have done the locking. */
	load_acquire(&lock->futex);
	tsan_acquire(lock);
}

void kt4__unlock_slow(struct lock *lock)
{
	tsan_release(lock);
	if (!__sync_bool_compare_and_swap(&lock->futex, thread_id(), 0) &&
	    syscall(SYS_futex, &lock->futex, FUTEX_UNLOCK_PI_PRIVATE))
		store_seq_cst(&lock->futex, 0);
}

/*
 * There is always a time limit, since without one SA_RESTART would hide a signal. Under
 * gVisor it does so unless the limit is relative, which will do for a wait without end.
 */
int kt4__futex_wait(uint32_t *futex, uint32_t value, int64_t until)
{
	int op = until == KT4_NEVER ? FUTEX_WAIT_PRIVATE : FUTEX_WAIT_BITSET_PRIVATE;
	struct syscall_time limit = to_syscall_time(until);

	if (!syscall(SYS_futex, futex, op, value, &limit, NULL, FUTEX_BITSET_MATCH_ANY) ||
	    errno == EAGAIN || errno == ETIMEDOUT)
		return 0;
	return errno == EINTR ? -EINTR : -ENOSYS;
}

void kt4__futex_wake(uint32_t *futex)
{
	syscall(SYS_futex, futex, FUTEX_WAKE_PRIVATE, INT_MAX);
}
