/* SPDX-License-Identifier: GPL-2.0-only */
/* Making the calling thread's system calls fail, and those of the threads that it starts. */
#ifndef SELFTESTS_SANDBOX_H
#define SELFTESTS_SANDBOX_H

#include <stdbool.h>
#include <stdint.h>

/*
 * From now on call @number gives @error, or if that is 0 succeeds and does nothing.
 * These return false if the kernel has no seccomp filters.
 */
bool refuse_call(int number, int error);
/* The same, but only when its argument @index is @value. */
bool refuse_call_with(int number, int index, uint32_t value, int error);

#define SANDBOX(filter)								\
do {										\
	if (!(filter))								\
		SKIP(return, "the kernel has no seccomp filters");		\
} while (0)

#endif /* SELFTESTS_SANDBOX_H */
