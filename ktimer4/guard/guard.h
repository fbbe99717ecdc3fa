/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_GUARD_H
#define KT4_GUARD_H

#include <linux/kref.h>
#include <linux/timerqueue.h>

#include "queue/queue.h"

struct kt4_guard;

/**
 * struct kt4_action - what a kind of guard does
 * @enforce: the slot's word was seen to hold @deadline, and that has passed. Either
 *	act if kt4_guard_claim() succeeds, and return 0, or return when to try again.
 *	Calls for one queue do not overlap.
 * @free: called in a task, once the guard is off its slot and @enforce has returned
 * @quota: how many timers it counts as, against the user's limit
 * @sleeps: @enforce may, so it is called by a worker and not by the tick
 * @leaves_event: the slot fires as any other does, instead of becoming idle
 */
struct kt4_action {
	s64 (*enforce)(struct kt4_guard *guard, s64 deadline, s64 now);
	void (*free)(struct kt4_guard *guard);
	u32 quota;
	bool sleeps;
	bool leaves_event;
};

/* An action that stands over one slot. Embed it, and fill in the first three fields. */
struct kt4_guard {
	const struct kt4_action *action;
	struct kt4_queue *q;
	u32 number;
	struct kref ref;
	struct timerqueue_node node;	/* at its key, under the queue's lock */
};

int kt4_guard_add(struct kt4_guard *guard, enum kt4_class class);
int kt4_guard_remove(struct kt4_queue *q, u32 number, const struct kt4_action *action);
struct kt4_guard *kt4_guard_find(const struct kt4_queue *q, u32 number);
bool kt4_guard_claim(struct kt4_guard *guard, s64 deadline);

u32 kt4_guards_count(struct kt4_queue *q, const struct kt4_action *action);
void kt4_guards_free(struct kt4_queue *q);
int kt4_guards_init(void);
void kt4_guards_exit(void);

#endif /* KT4_GUARD_H */
