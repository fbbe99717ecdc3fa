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

/* The caller locks this. Only the first bell stays open while nobody listens to it. */
struct bells {
	struct bell first;
	unsigned int others;
	clockid_t clock;
};

#pragma GCC visibility push(hidden)
/* Returns a bell that rings by @time, or NULL if none can be had. */
struct bell *kt4__bell_join(struct bells *bells, int64_t time, int64_t now);
void kt4__bell_leave(struct bells *bells, struct bell *bell);
#pragma GCC visibility pop

#endif /* KT4_BELL_H */
