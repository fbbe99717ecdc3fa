/* SPDX-License-Identifier: GPL-2.0-only */
/* What the calling task means to a queue. */
#ifndef KT4_CALLER_H
#define KT4_CALLER_H

#include <linux/time_namespace.h>

#include "queue/clock.h"
#include "queue/life.h"
#include "queue/mapped_tree.h"

/* The caller's @clock minus the machine's. The kernel's helpers cost three times as much. */
static inline s64 kt4_caller_offset(clockid_t clock)
{
#ifdef CONFIG_TIME_NS
	const struct timens_offsets *offsets = &current->nsproxy->time_ns->offsets;

	if (likely(clock == CLOCK_MONOTONIC))
		return offsets->monotonic.tv_sec * NSEC_PER_SEC + offsets->monotonic.tv_nsec;
	if (clock == CLOCK_BOOTTIME)
		return offsets->boottime.tv_sec * NSEC_PER_SEC + offsets->boottime.tv_nsec;
#endif
	return 0;
}

/* For the owner of an owned queue, which follows it into any time namespace. */
static inline void kt4_caller_lead(struct kt4_queue *q)
{
	s64 offset = kt4_caller_offset(q->clock);

	if (unlikely(offset != READ_ONCE(q->base.offset)))
		kt4_queue_set_offset(q, offset);
}

/* Whether the caller may run @q. A kernel thread, such as aio polls from, may run none. */
static inline bool kt4_caller_owns(struct kt4_queue *q)
{
	if (current->flags & PF_KTHREAD)
		return false;
	if (kt4_queue_flags(q) & KTIMER4_OWNED) {
		if (current->mm != q->owner)
			return false;
		kt4_caller_lead(q);
	}
	return kt4_mapped_may_run(q);
}

/* Returns 0 if the caller may use @q. */
static inline int kt4_caller_admit(struct kt4_queue *q)
{
	if (unlikely(READ_ONCE(q->shutdown)))
		return -ESHUTDOWN;
	if (!(kt4_queue_flags(q) & KTIMER4_OWNED))
		return 0;
	if (unlikely(current->mm != q->owner))
		return -EPERM;
	kt4_caller_lead(q);
	return 0;
}

#endif /* KT4_CALLER_H */
