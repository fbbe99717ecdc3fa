// SPDX-License-Identifier: MIT
/* Telling an event loop how long it may sleep. */

#include <sys/param.h>

#include "claim.h"
#include "jump.h"

/* So many stale keys in a row are a herd, which is cheaper to mend a group at a time. */
#define HERD_STEPS	16

static const __u64 no_deadline = KT4_NEVER;

/* The earliest of the board's unclaimed events, and unless @q is solo, of its other timers. */
static int64_t first_on_board(const struct kt4_queue *q)
{
	struct ktimer4_candidate found[KTIMER4_FETCH_MAX];
	unsigned int count;
	__u64 batch = 0;
	int64_t first;

	do {
		count = kt4__candidates(q, found, &batch);
		first = q->solo ? KT4_NEVER : load_acquire(&q->board->due);
	} while (queue_limit(q) && load(&q->board->batch) != batch);

	while (count--) {
		if (load(&q->slots[found[count].slot].when) == found[count].when)
			first = MIN(first, (int64_t)(found[count].when & ~KTIMER4_FIRED));
	}
	return first;
}

/* Note the earliest deadline in a leaf of a solo queue. Returns false if it has none. */
static bool note_first(struct kt4_queue *q, uint32_t leaf)
{
	const struct ktimer4_slot *slot = &q->slots[leaf * KTIMER4_LEAF_SLOTS];

	for (int i = 0; i < KTIMER4_LEAF_SLOTS; i++, slot++) {
		__u64 when = load(&slot->when);

		if (when && when < q->first && !(load(&slot->tag) & TAG_CHAN)) {
			q->first_word = &slot->when;
			q->first = when;
		}
	}
	return q->first != KT4_NEVER;
}

static bool batch_has_changed(const struct kt4_queue *q, __u64 batch)
{
	compiler_barrier();
	return load(&q->board->batch) != batch;
}

/*
 * Mend a solo queue's keys until the first is true. A visit may interrupt this anywhere. If
 * it fires a timer, we may put that one's key back, ahead of the alarm, and must go on.
 */
static void find_first(struct kt4_queue *q)
{
	unsigned int steps = 0;
	__u64 batch;
	int leaf;

	do {
		q->first_word = &no_deadline;
		q->first = KT4_NEVER;
		batch = load_acquire(&q->board->batch);
		q->tree.floor = load(&q->board->floor);
		kt4_tree_look(&q->tree);
		if (kt4_tree_first(&q->tree) == KT4_NEVER)
			return;
		leaf = kt4_tree_mend_first(&q->tree, ++steps > HERD_STEPS ? KT4_NEVER - 1 : 1);
	} while (leaf < 0 || !note_first(q, leaf) || batch_has_changed(q, batch));
}

/* When the clock steps back, the floor falls, and timers that were armed late change places. */
static bool first_is_known(const struct kt4_queue *q)
{
	return q->first_word && load(q->first_word) == q->first &&
	       load(&q->board->floor) == q->tree.floor;
}

static noinline int64_t due_slow(struct kt4_queue *q)
{
	bool trusted = queue_trusts_board(q);
	int ret = events_enter(q, false);
	int64_t first;

	if (ret <= 0 || !queue_limit(q))
		return ret < 0 ? ret : KT4_NEVER;
	if (!trusted && kt4__refresh_board(q))
		return 1;
	/* Undoing a firing makes a timer first without a climb. */
	if (q->solo && !(trusted && first_is_known(q)))
		find_first(q);
	first = first_on_board(q);
	return q->solo ? MIN(first, (int64_t)q->first) : first;
}

static __always_inline int64_t due_fast(struct kt4_queue *q, bool solo)
{
	int64_t first = solo ? (int64_t)q->first : load_acquire(&q->board->due);

	if (unlikely((solo && !first_is_known(q)) || load(&q->board->batch) != load(&q->cursor)))
		return due_slow(q);
	return first;
}

int64_t kt4_due(struct kt4_queue *q)
{
	if (unlikely(!board_is_trusted(q)))
		return due_slow(q);
	return q->solo ? due_fast(q, true) : due_fast(q, false);
}
