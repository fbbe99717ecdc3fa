/* SPDX-License-Identifier: MIT */
/* Keeping a forked child out of its parent's queues. */
#ifndef KT4_FORK_H
#define KT4_FORK_H

#include "queue.h"

#pragma GCC visibility push(hidden)
/* Guards what all queues share, and is free in a forked child. No other lock nests in it. */
extern struct lock kt4__process_lock;

/* Give @q its unforked memory. Returns 0 or a negative errno. */
int kt4__unforked_get(struct kt4_queue *q);
void kt4__unforked_put(struct kt4_queue *q);
/* Under kt4__process_lock: the first of the open queues, which are linked by their next. */
struct kt4_queue *kt4__first_queue(void);
#pragma GCC visibility pop

#endif /* KT4_FORK_H */
