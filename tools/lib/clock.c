// SPDX-License-Identifier: MIT
/* Reading the time, and sleeping. */

#include "jump.h"

int64_t kt4_now(void)
{
	return clock_watch(CLOCK_MONOTONIC);
}

int64_t kt4_deadline(int64_t duration_ns)
{
	return time_add(clock_watch(CLOCK_MONOTONIC), duration_ns);
}

int64_t kt4_clock(const struct kt4_queue *q)
{
	return queue_clock_watch(q);
}

int64_t kt4_deadline_in(const struct kt4_queue *q, int64_t duration_ns)
{
	return time_add(queue_clock_watch(q), duration_ns);
}

int64_t kt4_round(int64_t earliest_ns, int64_t latest_ns)
{
	uint64_t differing;

	if (earliest_ns < 1 || latest_ns <= earliest_ns)
		return earliest_ns;
	/* The multiple of the greatest power of two that the range holds. */
	differing = (earliest_ns - 1) ^ latest_ns;
	return latest_ns & -(1LL << (63 - __builtin_clzll(differing)));
}

/* Why @q's clock cannot be moved, or 0. */
static int advance_error(const struct kt4_queue *q)
{
	return queue_error(q) ?: load(&q->manual_clock) ? 0 : -EOPNOTSUPP;
}

int kt4_advance(struct kt4_queue *q, int64_t duration_ns)
{
	return advance_error(q) ?: duration_ns < 0 ? -EINVAL : kt4__process_advance(q, duration_ns);
}

int kt4_advance_next(struct kt4_queue *q, int64_t limit_ns)
{
	return advance_error(q) ?: kt4__process_advance_next(q, limit_ns);
}

int kt4_sleep(struct kt4_queue *q, int64_t duration_ns)
{
	int64_t deadline = kt4_deadline_in(q, duration_ns);
	int err;

	do {
		err = queue_error(q) ?: q->backend->sleep(q, deadline);
	} while (err == -EINTR);
	return err;
}
