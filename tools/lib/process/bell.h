/* SPDX-License-Identifier: MIT */
/*
 * A thread that sleeps in ppoll() needs a descriptor to wake it: a futex cannot, and
 * the call's own timeout has slack and stands still while the process is stopped. One
 * for each thread could use up the process's descriptors, so a crowd shares them.
 *
 * A bell is an alarm for the earliest time that any of its listeners has asked for.
 * It wakes them all, and is not set again until all have left, so none can miss it.
 */
#ifndef KT4_BELL_H
#define KT4_BELL_H

#include "alarm.h"

struct bell {
	struct alarm alarm;
	unsigned int listeners;
	struct bell *next;
};

/* The caller locks this. The first bell is opened with the queue, and the others when needed. */
struct bells {
	struct bell first;
	unsigned int others;
	clockid_t clock;
	bool doubted;		/* for each alarm; any thread may set this */
};

#pragma GCC visibility push(hidden)
/* Returns a bell that rings by @time, or NULL if none can be had. */
struct bell *kt4__bell_join(struct bells *bells, int64_t time, int64_t now);
void kt4__bell_leave(struct bells *bells, struct bell *bell);
void kt4__bells_close(struct bells *bells, bool forked);
#pragma GCC visibility pop

#endif /* KT4_BELL_H */
