/* SPDX-License-Identifier: MIT */
/* Arithmetic on times. */
#ifndef KT4_CLOCK_H
#define KT4_CLOCK_H

#include <limits.h>
#include <time.h>

#include "ktimer4.h"

#define NSEC_PER_SEC	1000000000LL

/* A negative @duration counts as 0, and the sum saturates. */
static inline int64_t time_add(int64_t time, int64_t duration)
{
	int64_t sum;

	return __builtin_add_overflow(time, duration > 0 ? duration : 0, &sum) ? KT4_NEVER : sum;
}

/* A time as syscall() passes it, even where the C library's time_t is wider. */
struct syscall_time {
	long sec, nsec;
};

static inline struct syscall_time to_syscall_time(int64_t ns)
{
	int64_t sec = ns / NSEC_PER_SEC;

	return (struct syscall_time){ sec > LONG_MAX ? LONG_MAX : sec, ns % NSEC_PER_SEC };
}

static inline int64_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static inline int64_t monotonic_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

#endif /* KT4_CLOCK_H */
