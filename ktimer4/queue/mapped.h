/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_MAPPED_H
#define KT4_MAPPED_H

#include "queue/queue.h"

/* The most slots that one call of kt4_mapped_sync() may be given. */
#define KT4_SYNC_MAX	32

void kt4_mapped_adopt(struct kt4_queue *q);
int kt4_mapped_disown(struct kt4_queue *q);
int kt4_mapped_sync(struct kt4_queue *q, const u32 *numbers, unsigned int count);
int kt4_mapped_fetch(struct kt4_queue *q, struct ktimer4_candidate *to, struct kt4_errand errand,
		     s64 until);
int kt4_mapped_wait(struct kt4_queue *q, u64 number, s64 until);
int kt4_mapped_wait_file(struct kt4_queue *q, u32 number, struct file *file, __poll_t events,
			 __poll_t *ready);

#endif /* KT4_MAPPED_H */
