/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_MAPPED_H
#define KT4_MAPPED_H

#include <linux/mm_types.h>

#include "queue/queue.h"

int kt4_mapped_mmap(struct kt4_queue *q, struct vm_area_struct *vma);
int kt4_mapped_grow(struct kt4_queue *q, unsigned long slots);
long kt4_mapped_sync(struct kt4_queue *q, unsigned long number);
int kt4_mapped_sync_many(struct kt4_queue *q, const u32 __user *numbers, u32 count);
int kt4_mapped_fetch(struct kt4_queue *q, struct ktimer4_candidate __user *to, u32 max, s64 until);
int kt4_mapped_wait(struct kt4_queue *q, u64 number, s64 until);

#endif /* KT4_MAPPED_H */
