/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_MAPPED_TREE_H
#define KT4_MAPPED_TREE_H

#include <linux/sched.h>

#include "queue/queue.h"

void kt4_mapped_init(struct kt4_queue *q, u32 flags);
unsigned long kt4_mapped_pages(const struct kt4_queue *q);
void *kt4_mapped_page(const struct kt4_queue *q, pgoff_t pgoff);
s64 kt4_mapped_sync_slot(struct kt4_queue *q, u32 number);

/* Whether the caller's visits may change slots and keys. */
static inline bool kt4_mapped_may_run(const struct kt4_queue *q)
{
	return !(kt4_queue_flags(q) & KTIMER4_ONE_THREAD) ||
	       READ_ONCE(q->mapped.thread) == task_pid(current);
}

#endif /* KT4_MAPPED_TREE_H */
