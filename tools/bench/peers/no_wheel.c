// SPDX-License-Identifier: GPL-2.0-only
/* The timing wheels, in a build that lacks their source. */
#include "peer.h"

static void refuse(uint32_t capacity)
{
	(void)capacity;
	give_up("needs Tor's source, in the directory that WHEEL names");
}

const struct peer wheel_peer = { .open = refuse };
const struct peer wheel_us_peer = { .open = refuse };
