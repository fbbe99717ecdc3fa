// SPDX-License-Identifier: GPL-2.0-only
/* Two threads on one queue. Each keeps cell.timers timers, and replaces its oldest. */
#include <stdatomic.h>

#include "peer.h"

/* Keeps the threads' handles in different cache lines. */
#define GAP	32

static _Thread_local uint32_t first;

static void set_up(void)
{
	static atomic_uint threads;

	first = threads++ * (cell.timers + GAP);
	for (uint32_t i = 0; i < cell.timers; i++)
		peer->add(first + i, stamp(now() + HOUR));
}

static void replace(void)
{
	const struct peer calls = *peer;
	union stamp when = stamp(now() + HOUR);
	uint32_t timer = first, end = first + cell.timers;

	for (uint32_t ops = cell.ops; ops; ops--) {
		calls.remove(timer);
		calls.add(timer, when);
		if (++timer == end)
			timer = first;
	}
}

void run_threads(void)
{
	peer_choose(2 * cell.timers + GAP);
	peer->open(2 * cell.timers + GAP);
	scale_threads(&(struct scaling){ "threads", set_up, NULL, replace });
}
