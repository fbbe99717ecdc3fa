/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_ENTRY_H
#define KT4_ENTRY_H

#include "queue/visit.h"

/* Who must be told of something, once the queue's lock has been dropped. */
enum {
	KT4_TELL_POLLERS	= BIT(0),
	KT4_TELL_ASYNC		= BIT(1),
};

extern const struct kt4_platform kt4_machine;

void kt4_entry_init(struct kt4_queue *q);
void kt4_entry_follow_clock(struct kt4_queue *q);
void kt4_entry_delete(struct kt4_queue *q);
void kt4_entry_answer(struct kt4_queue *q);
unsigned int kt4_entry_catch_up(struct kt4_queue *q);
unsigned int kt4_entry_update(const struct kt4_visit *visit);
void kt4_queue_tell(struct kt4_queue *q, unsigned int who);

#endif /* KT4_ENTRY_H */
