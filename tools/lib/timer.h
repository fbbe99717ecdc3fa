/* SPDX-License-Identifier: MIT */
/*
 * Changes to a slot that the caller has locked, and whose tag is @tag. Each unlocks it,
 * and returns whether the timer was pending.
 */
#ifndef KT4_TIMER_H
#define KT4_TIMER_H

#include "queue.h"

#pragma GCC visibility push(hidden)
/* This can also return the error of a sync. */
int kt4__arm_unlock(struct kt4_queue *q, uint32_t number, __u64 tag, int64_t deadline);
int kt4__delete_unlock(struct kt4_queue *q, uint32_t number, __u64 tag);
#pragma GCC visibility pop

#endif /* KT4_TIMER_H */
