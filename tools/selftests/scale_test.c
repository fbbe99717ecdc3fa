// SPDX-License-Identifier: GPL-2.0-only
/* A default queue, filled. */
#include "harness.h"

DEVICE_FIXTURE(scale);

TEST_F(scale, one_queue_holds_a_million_timers)
{
	size_t count = scaled(KTIMER4_DEFAULT_TIMERS);
	kt4_id *ids, id;

	if (count < KTIMER4_DEFAULT_TIMERS)
		REOPEN(.max_timers = count);
	ASSERT_TRUE(heaps_drain());
	ids = armed_timers(&self->q, count, kt4_deadline(HOUR), USEC);
	ASSERT_EQ(count, timers_armed(&self->q));
	if (variant->ops == &plain_ops)
		ASSERT_EQ(count, counter("len"));
	ASSERT_EQ(-ENOSPC, queue_create(&self->q, 0, &id));

	/* Timers from all over the queue still work. */
	for (size_t i = count - 1; i < count; i -= count / 16 - 1) {
		int64_t deadline = kt4_deadline(MSEC);

		ASSERT_EQ(1, queue_reset(&self->q, ids[i], deadline));
		ASSERT_FIRES(&self->q, ids[i], deadline);
	}
	ASSERT_QUIET(&self->q, 0);
	queue_close(&self->q);
	ASSERT_TRUE(heaps_drain());
	free(ids);
}

TEST_HARNESS_MAIN
