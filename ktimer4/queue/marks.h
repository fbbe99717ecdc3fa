/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_MARKS_H
#define KT4_MARKS_H

#include <uapi/linux/ktimer4.h>

#include "engine/time.h"
#include "heap/table.h"

#define KT4_MARKS_PER_PAGE	(PAGE_SIZE / sizeof(struct ktimer4_marks))

/* Under the queue's lock. The times are KT4_NEVER when they do not apply. */
struct kt4_marks {
	struct kt4_table pages;		/* of struct ktimer4_marks */
	s64 key;			/* our copy of the one in the mapping */
	s64 take_at;			/* when the next take should start */
	u32 demand;			/* recent armings that needed the kernel */
	s64 last_demand;

	/* The take in progress. */
	s64 old_key;			/* no mark that it has yet to reach is due before */
	s64 next_slice;
	u32 taken;
	u32 groups_seen;		/* structures of marks */
	u32 first_number;		/* of the slots in @bits */
	u64 summary;			/* words of the last structure, yet to be cleared */
	u64 bits;			/* marks that are cleared, but not handed out yet */
};

/* From kt4_marks_next(), for a step that found nothing. No slot has this number. */
#define KT4_NO_MARK	U32_MAX

void kt4_marks_init(struct kt4_marks *marks);
void kt4_marks_publish(struct kt4_marks *marks);
void kt4_marks_offer(struct kt4_marks *marks, s64 when, s64 now);
void kt4_marks_start_take(struct kt4_marks *marks, s64 now);
void kt4_marks_refill(struct kt4_marks *marks, u32 nr_slots);

static inline size_t kt4_marks_bytes(u32 nr_slots)
{
	return DIV_ROUND_UP(nr_slots, KTIMER4_MARKS_SLOTS) * sizeof(struct ktimer4_marks);
}

static inline bool kt4_marks_taking(const struct kt4_marks *marks)
{
	return marks->old_key != KT4_NEVER;
}

/* No slot that is only marked is due before this. */
static inline s64 kt4_marks_bound(const struct kt4_marks *marks)
{
	return min(marks->key, marks->old_key);
}

/* When there is next a slice of a take to do. */
static inline s64 kt4_marks_due(const struct kt4_marks *marks)
{
	return kt4_marks_taking(marks) ? marks->next_slice : marks->take_at;
}

/* One step of a take. Returns a number that was marked, which may name no slot. */
static inline u32 kt4_marks_next(struct kt4_marks *marks, u32 nr_slots)
{
	u32 number;

	if (!marks->bits) {
		kt4_marks_refill(marks, nr_slots);
		return KT4_NO_MARK;
	}
	number = marks->first_number + __ffs(marks->bits);
	marks->bits &= marks->bits - 1;
	marks->taken++;
	return number;
}

#endif /* KT4_MARKS_H */
