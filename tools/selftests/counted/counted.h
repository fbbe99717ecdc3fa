/* SPDX-License-Identifier: GPL-2.0-only */
/* These tests need the counted clock (scripts/vm --counted): one instruction, one nanosecond. */
#ifndef SELFTESTS_COUNTED_H
#define SELFTESTS_COUNTED_H

#include <sys/resource.h>

#include "harness.h"

/* Limits are for production kernels; lockdep and KASAN multiply the instructions. */
static inline int64_t allowed(int64_t limit)
{
	static int factor;

	if (!factor) {
		factor = kernel_is_instrumented() ? 20 : 1;
		if (factor > 1)
			fprintf(stderr, "# instrumented kernel: time limits times %d\n", factor);
	}
	return limit * factor;
}

#define ON_TIME (100 * USEC)

/* @time is no earlier than @deadline, and within ON_TIME of it. */
#define ASSERT_ON_TIME(time, deadline)					\
do {									\
	int64_t __lateness = (time) - (deadline);			\
									\
	ASSERT_GE(__lateness, 0);					\
	ASSERT_LT(__lateness, allowed(ON_TIME));			\
} while (0)

/* Block for the event of @id, and return how late it reached us. */
static inline int64_t lateness_of(struct __test_metadata *_metadata, struct queue *q, kt4_id id,
				  int64_t deadline)
{
	struct kt4_event event;
	int64_t lateness;

	ASSERT_EQ(1, queue_next(q, &event, KT4_NEVER));
	lateness = kt4_now() - deadline;
	ASSERT_EQ(id, event.id);
	ASSERT_EQ(deadline, event.deadline_ns);
	ASSERT_GE(lateness, 0);
	return lateness;
}

/* How often this thread has gone to sleep, and so has been woken. */
static inline int64_t times_slept(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

#endif /* SELFTESTS_COUNTED_H */
