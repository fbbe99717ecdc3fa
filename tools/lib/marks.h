/* SPDX-License-Identifier: MIT */
/*
 * After storing a deadline, a thread makes sure that the back end will look at
 * the slot in time. There are three ways, of which it takes the first that will
 * do: the slot's key is early enough; the slot is marked, and the marks' key is
 * early enough; or it calls sync. Documentation/mapping.rst has the argument.
 */
#ifndef KT4_MARKS_H
#define KT4_MARKS_H

#include "queue.h"

static inline bool key_covers(const struct ktimer4_slot *slot, int64_t deadline)
{
	return deadline >= load_seq_cst(&slot->key);
}

static inline bool bit_is_set(const __u64 *word, uint64_t bit)
{
	return load_seq_cst(word) >> bit % 64 & 1;
}

static inline bool marks_key_covers(const struct ktimer4_marks *first, int64_t deadline)
{
	return deadline >= load_seq_cst(&first->key);
}

/* Whether a slot is marked already, and that is enough. */
static inline bool old_mark_covers(const struct kt4_queue *q, uint64_t number, int64_t deadline)
{
	const struct ktimer4_marks *first = q->marks, *marks = &first[number / KTIMER4_MARKS_SLOTS];
	uint64_t index = number / 64 % 64;

	return bit_is_set(&marks->words[index], number) && bit_is_set(&marks->summary, index) &&
	       marks_key_covers(first, deadline);
}

/* Mark a slot that no thread waits on, if that is enough. Returns false if it needs a sync. */
static inline bool new_mark_covers(const struct kt4_queue *q, uint64_t number, int64_t deadline)
{
	struct ktimer4_marks *first = q->marks, *marks = &first[number / KTIMER4_MARKS_SLOTS];
	uint64_t index = number / 64 % 64;

	if (!marks_key_covers(first, deadline))
		return false;
	if (!bit_is_set(&marks->words[index], number))
		set_bits(&marks->words[index], 1ULL << number % 64);
	if (!bit_is_set(&marks->summary, index))
		set_bits(&marks->summary, 1ULL << index);
	return marks_key_covers(first, deadline);
}

/* Whether a slot that was armed under @tag needs a sync; if not, it may have been marked. */
static inline bool slot_needs_sync(const struct kt4_queue *q, uint32_t number, __u64 tag,
				   int64_t deadline)
{
	if (tag & TAG_CHAN || key_covers(&q->slots[number], deadline))
		return false;
	return tag & TAG_WAITED || !new_mark_covers(q, number, deadline);
}

#endif /* KT4_MARKS_H */
