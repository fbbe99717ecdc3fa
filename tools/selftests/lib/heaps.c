// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>

#include "heaps.h"

bool lend_a_slice(const struct queue *q, kt4_id id)
{
	struct ktimer4_wait wait = { .id = id };

	if (device_ioctl(q->fd, KTIMER4_IOC_WAIT, &wait))
		errx(1, "WAIT failed");
	return true;
}
