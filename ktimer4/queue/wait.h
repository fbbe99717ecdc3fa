/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_WAIT_H
#define KT4_WAIT_H

#include <linux/poll.h>

#include "queue/visit.h"
#include "queue/waiters.h"

/*
 * A time limit is on the queue's clock. With 0 a call does not block, and gives
 * -ETIME; with this it gives -EAGAIN instead.
 */
#define KT4_NONBLOCK	(-1)

int kt4_wait_any(struct kt4_visit *visit, struct kt4_queue *q, struct kt4_errand errand, s64 *until)
	__acquires(&q->base.lock);
bool kt4_wait_slot_prepare(struct kt4_queue *q, u32 number, struct kt4_waiter *waiter, int *woken);
int kt4_wait_slot_block(struct kt4_queue *q, struct kt4_waiter *waiter, s64 *until);
void kt4_wait_slot_cancel(struct kt4_queue *q, struct kt4_waiter *waiter);
int kt4_wait_sleep(struct kt4_queue *q, s64 deadline);
void kt4_queue_greet(struct kt4_queue *q);
__poll_t kt4_queue_poll(struct kt4_queue *q);
__poll_t kt4_queue_peek(struct kt4_queue *q);

#endif /* KT4_WAIT_H */
