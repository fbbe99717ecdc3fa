/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_PLAIN_HEAP_H
#define KT4_PLAIN_HEAP_H

#include "queue/visit.h"

/* One timer of a plain queue. */
struct kt4_slot {
	u64 when;			/* as ktimer4_slot.when; changes under both locks */
	u64 id;
	u64 cookie;
	s64 period;
	u32 pos;			/* in the heap or the ready array; 0 if in neither */
	u32 number;			/* constant */
	u32 next_free;			/* the next free slot's number + 1, or 0 */
	bool live;
	bool once;			/* deleted when its event is delivered */
};

#define KT4_SLOTS_PER_PAGE	((u32)(PAGE_SIZE / sizeof(struct kt4_slot)))

void kt4_plain_init(struct kt4_queue *q);
void kt4_plain_follow_clock(struct kt4_queue *q);
bool kt4_slot_set(struct kt4_queue *q, struct kt4_slot *slot, s64 when);
void kt4_plain_promote(struct kt4_queue *q);
void kt4_plain_finish(struct kt4_visit *visit) __releases(&visit->q->base.lock);

static inline struct kt4_slot *kt4_plain_slot(const struct kt4_queue *q, u32 number)
{
	return kt4_table_item(&q->plain.slots, struct kt4_slot, number);
}

#endif /* KT4_PLAIN_HEAP_H */
