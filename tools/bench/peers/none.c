// SPDX-License-Identifier: GPL-2.0-only
/* No timers at all: what a job costs by itself, to subtract from the others. */
#include "peer.h"

static void none_open(uint32_t capacity)
{
	(void)capacity;
	poller_open();
}

static void none_arm(uint32_t timer, union stamp when)
{
	(void)timer;
	(void)when;
}

static void none_remove(uint32_t timer)
{
	(void)timer;
}

static void none_wait(void)
{
	poller_wait(NULL, -1);
}

const struct peer none_peer = {
	.open = none_open,
	.add = none_arm,
	.move = none_arm,
	.remove = none_remove,
	.wait = none_wait,
};
