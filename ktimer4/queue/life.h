/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_LIFE_H
#define KT4_LIFE_H

#include "queue/queue.h"

struct kt4_queue *kt4_queue_create(const struct kt4_platform *platform,
				   struct kt4_stats __percpu *stats, kuid_t uid, s64 offset);
int kt4_queue_lock_setup(struct kt4_queue *q);
int kt4_queue_setup(struct kt4_queue *q, u32 flags, u32 max_timers, s64 slack, s64 offset);
void kt4_queue_set_offset(struct kt4_queue *q, s64 offset);
int kt4_queue_grow(struct kt4_queue *q, u32 slots, struct vm_area_struct *vma);
int kt4_queue_shutdown(struct kt4_queue *q);
void kt4_queue_end(struct kt4_queue *q);
void kt4_queue_destroy(struct kt4_queue *q);

#endif /* KT4_LIFE_H */
