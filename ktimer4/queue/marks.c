// SPDX-License-Identifier: GPL-2.0-only
/*
 * Marks let userspace arm a slot without a system call. It sets a bit for the
 * slot, provided that the deadline is not below a key that we publish for all the
 * marks together. We promise to take them, and so to reconcile each marked slot,
 * by that key. A timeout that is cancelled before then never enters the heap.
 *
 * It is the protocol of engine/slot.h, one level up. Nothing in the mapping is
 * trusted: whatever it holds, each step of a take is bounded, and reconciling a
 * slot is harmless.
 */

#include "engine/swap.h"
#include "queue/marks.h"

/* For a nearer deadline, the take would come too soon to save anything. */
#define NEAR_NS		(500 * NSEC_PER_USEC)

/* A take costs the owner a wake-up, so marks are offered only to save this many calls. */
#define MIN_DEMAND	16

void kt4_marks_init(struct kt4_marks *marks)
{
	marks->pages.block_size = PAGE_SIZE;
	marks->key = KT4_NEVER;
	marks->take_at = KT4_NEVER;
	marks->old_key = KT4_NEVER;
}

static struct ktimer4_marks *marks_group(const struct kt4_marks *marks, u32 index)
{
	return kt4_table_item(&marks->pages, struct ktimer4_marks, KT4_MARKS_PER_PAGE, index);
}

void kt4_marks_publish(struct kt4_marks *marks)
{
	/* Pairs with userspace's setting of the bits and load of the key. */
	smp_store_mb(marks_group(marks, 0)->key, marks->key);
}

/*
 * Userspace has called in to arm a slot for @when. Let it mark the others like it
 * instead: those that are at least half as far off. Taking them after an eighth
 * of the time leaves room to do so in slices.
 */
void kt4_marks_offer(struct kt4_marks *marks, s64 when, s64 now)
{
	s64 lead = when - now;

	if (lead < NEAR_NS)
		return;
	if (now - marks->last_demand > lead / 8)
		marks->demand = 0;
	marks->last_demand = now;
	if (marks->demand < MIN_DEMAND) {
		marks->demand++;
		return;
	}
	marks->key = min(marks->key, now + lead / 2);
	marks->take_at = min(marks->take_at, now + lead / 8);
	kt4_marks_publish(marks);
}

/* From here on, userspace calls in until marks are offered again. */
void kt4_marks_start_take(struct kt4_marks *marks, s64 now)
{
	marks->old_key = marks->key;
	marks->key = KT4_NEVER;
	marks->take_at = KT4_NEVER;
	marks->next_slice = now;
	marks->last_demand = now;
	marks->taken = 0;
	marks->groups_seen = 0;
	kt4_marks_publish(marks);
}

/* Clear the bits in *@word, and add them to *@taken. Fails if it changes meanwhile. */
static bool take_bits(u64 *word, u64 *taken)
{
	u64 bits = READ_ONCE(*word);

	if (bits && !kt4_try_swap(word, bits, 0))
		return false;
	*taken |= bits;
	return true;
}

/* One step towards the next marks, or the end of the take. */
void kt4_marks_refill(struct kt4_marks *marks, u32 nr_slots)
{
	if (marks->summary) {
		u32 group = marks->groups_seen - 1, word = __ffs(marks->summary);

		marks->first_number = group * KTIMER4_MARKS_SLOTS + word * 64;
		if (take_bits(&marks_group(marks, group)->words[word], &marks->bits))
			marks->summary &= marks->summary - 1;
	} else if (marks->groups_seen < DIV_ROUND_UP(nr_slots, KTIMER4_MARKS_SLOTS)) {
		if (take_bits(&marks_group(marks, marks->groups_seen)->summary, &marks->summary))
			marks->groups_seen++;
	} else {
		marks->old_key = KT4_NEVER;
		marks->demand = marks->taken;
	}
}
