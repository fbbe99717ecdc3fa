/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_VISIT_H
#define KT4_VISIT_H

#include "queue/queue.h"

/* A task's call on a queue, from when it takes the queue's lock to when it lets go. */
struct kt4_visit {
	struct kt4_queue *q;
	unsigned long fired;		/* q->fired, but for what this visit has fired */
	bool reading;			/* it has come for events, so the entry follows it */
	bool polling;			/* it is a watcher, even if it is on no wait queue yet */
};

int __must_check kt4_visit_begin(struct kt4_visit *visit, struct kt4_queue *q, bool reading)
	__acquires(&q->base.lock);
void kt4_visit_end(struct kt4_visit *visit) __releases(&visit->q->base.lock);
int __must_check kt4_visit_yield(struct kt4_visit *visit);

#endif /* KT4_VISIT_H */
