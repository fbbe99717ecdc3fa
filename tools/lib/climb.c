// SPDX-License-Identifier: MIT

#include "climb.h"

/* What a climb adds to the board's count as it begins: one more in each half. */
#define CLIMB_BEGINS	(KTIMER4_CLIMBING + 1 + 1)

static int lower_alarm(struct kt4_queue *q, uint32_t number, int64_t time, int result)
{
	if (likely(time >= load_seq_cst(&q->board->alarm)))
		return result;
	return slot_sync(q, number) ?: result;
}

/*
 * Each level must be checked, since a key that covers us may be another climb's, half way
 * up. A climb that lowers any key is counted, or a visitor could take that key for settled.
 */
int kt4__climb_shared(struct kt4_queue *q, kt4_id id, int64_t time, __u64 old)
{
	uint32_t number = id_number(q, id);
	int result = old != KTIMER4_IDLE;
	long pos = q->tree.first_leaf + number / KTIMER4_LEAF_SLOTS;
	__u64 *nodes = q->tree.nodes, key = kt4_key_of(time);
	struct ktimer4_board *board = q->board;
	bool counted = false;

	/* The tree may grow taller meanwhile. */
	do {
		__u64 seen = load_seq_cst(&nodes[pos]);

		if (seen >= key)
			continue;
		if (!counted)
			add(&board->climbs, CLIMB_BEGINS);
		counted = true;
		while (!compare_swap(&nodes[pos], &seen, key) && seen < key)
			;
	} while ((pos = kt4_node_parent(pos)) >= load_seq_cst(&board->top));
	result = lower_alarm(q, number, time, result);
	/* A climb that has not lowered the alarm stays in flight, so that none relies on it. */
	if (counted && result >= 0)
		add(&board->climbs, -1ULL);
	return result;
}

/* The last arming has the greatest stamp, so it lowers no key that it only equals. */
int kt4__climb_solo(struct kt4_queue *q, kt4_id id, int64_t time, __u64 old)
{
	uint32_t number = id_number(q, id);
	int result = old != KTIMER4_IDLE;
	long pos = q->tree.first_leaf + number / KTIMER4_LEAF_SLOTS, top = q->tree.top;
	__u64 *nodes = q->tree.nodes, key = kt4_key_of(time), stamp = q->stamp;

	do {
		if (load(&nodes[2 * pos]) >= key)
			return result;
		kt4_store_pair(&nodes[2 * pos], key, stamp);
		compiler_barrier();
	} while ((pos = kt4_node_parent(pos)) >= top);
	return lower_alarm(q, number, time, result);
}
