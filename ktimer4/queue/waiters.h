/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_WAITERS_H
#define KT4_WAITERS_H

#include "queue/queue.h"

/* In place of a slot's number, for a thread that only sleeps. */
#define KT4_NO_SLOT	U32_MAX

/* A thread that is blocked on a queue. Whoever wakes it also unlinks it. */
struct kt4_waiter {
	struct task_struct *task;
	int *woken;			/* set when it is woken */
	s64 time;			/* on the queue's clock, by which it wakes itself */
	bool linked;
	union {
		struct {		/* for any event */
			struct list_head link;
			bool realtime;
		};
		struct {		/* for one slot */
			struct rb_node node;
			u32 number;
		};
	};
};

void kt4_reader_add(struct kt4_queue *q, struct kt4_waiter *reader);
void kt4_reader_remove(struct kt4_queue *q, struct kt4_waiter *reader);
void kt4_readers_wake_one(struct kt4_queue *q);
void kt4_readers_retime(struct kt4_queue *q, s64 time);
bool kt4_lone_reader_wakes(struct kt4_queue *q, s64 time);
void kt4_waiter_add(struct kt4_queue *q, struct kt4_waiter *waiter);
void kt4_waiter_remove(struct kt4_queue *q, struct kt4_waiter *waiter);
void kt4_waiters_wake(struct kt4_queue *q, u32 number, s64 time);
int kt4_waiters_count(struct kt4_queue *q);
bool kt4_wake_anyone(struct kt4_queue *q);

#endif /* KT4_WAITERS_H */
