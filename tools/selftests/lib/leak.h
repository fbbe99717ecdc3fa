/* SPDX-License-Identifier: GPL-2.0-only */
/* A user who creates timers without end, beside other users' processes. */
#ifndef SELFTESTS_LEAK_H
#define SELFTESTS_LEAK_H

#include "queue.h"

struct leak {
	long timers;
	int status;		/* of the leaker: the errno that stopped it, or as from reap() */
	int bystanders_killed;
};

/* The bystanders take 4, 8, 12 and 20 times @unit bytes. All start in the caller's cgroup. */
struct leak leak_timers(const struct queue_ops *ops, size_t unit);

#endif /* SELFTESTS_LEAK_H */
