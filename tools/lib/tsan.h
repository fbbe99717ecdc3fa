/* SPDX-License-Identifier: MIT */
/*
 * In a program that is built with ThreadSanitizer, the library usually is not,
 * so the sanitizer sees none of its atomics. These calls tell it of the order
 * that they make. In any other program the weak symbols are null.
 */
#ifndef KT4_TSAN_H
#define KT4_TSAN_H

#include "atomic.h"

void __tsan_acquire(void *address) __attribute__((weak));
void __tsan_release(void *address) __attribute__((weak));

static inline bool tsan_present(void)
{
	return unlikely(__tsan_acquire);
}

static inline void tsan_acquire(void *address)
{
	if (tsan_present())
		__tsan_acquire(address);
}

static inline void tsan_release(void *address)
{
	if (tsan_present())
		__tsan_release(address);
}

#endif /* KT4_TSAN_H */
