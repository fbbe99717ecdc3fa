// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>

#include "heaps.h"

void heap_marked_timers(const struct queue *q)
{
	static uint32_t numbers[KTIMER4_BATCH_MAX];
	struct ktimer4_array array = { .items = (uintptr_t)numbers };
	struct ktimer4_info info = {};

	if (q->ops != &mapped_ops)
		return;
	if (device_ioctl(q->fd, KTIMER4_IOC_INFO, &info))
		errx(1, "INFO failed");
	for (uint32_t next = 0; next < info.slots;) {
		for (array.count = 0; array.count < KTIMER4_BATCH_MAX && next < info.slots;)
			numbers[array.count++] = next++;
		if (device_ioctl(q->fd, KTIMER4_IOC_SYNC_MANY, &array))
			errx(1, "SYNC_MANY failed");
	}
}

bool lend_a_slice(const struct queue *q, kt4_id id)
{
	struct ktimer4_request request = { .id = id };

	if (device_ioctl(q->fd, KTIMER4_IOC_QUERY, &request) < 0)
		errx(1, "QUERY failed");
	return true;
}
