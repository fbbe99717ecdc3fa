// SPDX-License-Identifier: GPL-2.0-only
/* A timing wheel with steps of a millisecond, which gives epoll_wait() its timeout. */
#define WHEEL_STEP	MS
#define WHEEL_NUM	4

#include "wheel.h"

static void wheel_open(uint32_t capacity)
{
	wheel_init(capacity);
	poller_open();
}

static void wheel_wait(void)
{
	/* An event loop has just read the clock, but other callers may have slept since. */
	if (source < 0 && wheel_turn())
		return;
	poller_wait(NULL, wheel_rest());
	wheel_turn();
}

const struct peer wheel_peer = {
	WHEEL_CALLS, .open = wheel_open, .wait = wheel_wait, .coarse = true
};
