/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_TRIM_H
#define KT4_TRIM_H

#include "queue/queue.h"

int kt4_queue_trim(struct kt4_queue *q, u64 offset, u64 length, bool back,
		   struct vm_area_struct *vma);

#endif /* KT4_TRIM_H */
