/* SPDX-License-Identifier: GPL-2.0-only */
/* What the calling task means to a queue. */
#ifndef KT4_CALLER_H
#define KT4_CALLER_H

#include <linux/time_namespace.h>

#include "queue/life.h"
#include "queue/mapped_tree.h"

/* The caller's CLOCK_MONOTONIC minus the machine's. */
static inline s64 kt4_caller_offset(void)
{
	struct timespec64 offset = {};

	timens_add_monotonic(&offset);
	return offset.tv_sec * NSEC_PER_SEC + offset.tv_nsec;
}

/* Whether the caller may run @q. A kernel thread, such as aio polls from, may run none. */
static inline bool kt4_caller_owns(const struct kt4_queue *q)
{
	return !(current->flags & PF_KTHREAD) && kt4_mapped_may_run(q) &&
	       (!(kt4_queue_flags(q) & KTIMER4_OWNED) || current->mm == q->owner);
}

/* Returns 0 if the caller may use @q. An owned queue follows its owner's clock from here on. */
static inline int kt4_caller_admit(struct kt4_queue *q)
{
	if (unlikely(READ_ONCE(q->shutdown)))
		return -ESHUTDOWN;
	if (!(kt4_queue_flags(q) & KTIMER4_OWNED))
		return 0;
	if (unlikely(current->mm != q->owner))
		return -EPERM;
	if (unlikely(kt4_caller_offset() != READ_ONCE(q->base.offset)))
		kt4_queue_set_offset(q, kt4_caller_offset());
	return 0;
}

#endif /* KT4_CALLER_H */
