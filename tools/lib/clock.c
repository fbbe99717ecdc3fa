// SPDX-License-Identifier: MIT
/* Reading the time, and sleeping. */

#include "queue.h"

int64_t kt4_now(void)
{
	return monotonic_now();
}

int64_t kt4_deadline(int64_t duration_ns)
{
	return time_add(monotonic_now(), duration_ns);
}

int64_t kt4_clock(const struct kt4_queue *q)
{
	return queue_clock(q);
}

int64_t kt4_deadline_in(const struct kt4_queue *q, int64_t duration_ns)
{
	return time_add(queue_clock(q), duration_ns);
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

int kt4_advance(struct kt4_queue *q, int64_t duration_ns)
{
	int err = queue_error(q);

	if (err)
		return err;
	if (!load(&q->manual_clock))
		return -EOPNOTSUPP;
	return duration_ns < 0 ? -EINVAL : kt4__process_advance(q, duration_ns);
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
