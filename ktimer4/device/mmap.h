/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_MMAP_H
#define KT4_MMAP_H

#include <linux/fs.h>

#include "queue/queue.h"

int kt4_mmap(struct file *file, struct vm_area_struct *vma);
int kt4_mmap_grow(struct kt4_queue *q, u32 slots);
int kt4_mmap_trim(struct kt4_queue *q, const struct ktimer4_trim *trim);
void kt4_mmap_prepare(struct file *file, struct kt4_queue *q);

#endif /* KT4_MMAP_H */
