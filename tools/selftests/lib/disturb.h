/* SPDX-License-Identifier: GPL-2.0-only */
/* Ways to break into a blocked call. */
#ifndef SELFTESTS_DISTURB_H
#define SELFTESTS_DISTURB_H

#include "call.h"

enum disturbance {
	HANDLER,		/* of SIGUSR1, without SA_RESTART */
	STOP_AND_CONTINUE,
	CGROUP_FREEZE,		/* cgroup 2, which works much like a stop */
	FREEZER,		/* cgroup 1, which uses the same freezer as suspend */
};

/* Returns once it is over, or false if this kernel cannot do it. */
bool disturb(struct call *call, enum disturbance how);

/* Keep one call at a time in a handler of SIGUSR2, until resume() lets it see -EINTR. */
void stall(struct call *call);
void resume(void);

#endif /* SELFTESTS_DISTURB_H */
