// SPDX-License-Identifier: GPL-2.0-only

#include "engine/store.h"

/* After so many timers in a row, the line's last is taken to be keeping the others out. */
#define MAX_MISSES	32

static void heap_add(struct kt4_base *base, struct ktimer4 *timer)
{
	timer->place = KT4_IN_HEAP;
	kt4_heap_push(&base->heap, &timer->pos, timer->key);
}

static void overflow_add(struct kt4_base *base, struct ktimer4 *timer)
{
	timer->place = KT4_IN_OVERFLOW;
	kt4_overflow_add(&base->runner.overflow, timer);
	WRITE_ONCE(base->aside, base->aside + 1);
}

/* Move a timer that is aside, with its key. Returns false if there is no memory. */
noinline bool kt4_store_move_to_heap(struct kt4_base *base, struct ktimer4 *timer)
{
	if (!kt4_pool_has_room(&base->heap, &base->runner.capacity))
		return false;
	kt4_store_remove(base, timer);
	heap_add(base, timer);
	return true;
}

void kt4_store_add_out_of_line(struct kt4_base *base, struct ktimer4 *timer)
{
	struct list_head *line = &base->runner.line;

	if (unlikely(!kt4_pool_has_room(&base->heap, &base->runner.capacity)))
		return overflow_add(base, timer);
	heap_add(base, timer);
	if (!list_empty(line) && unlikely(++base->runner.misses >= MAX_MISSES))
		kt4_store_move_to_heap(base, list_last_entry(line, struct ktimer4, link));
}

void kt4_store_rekey(struct kt4_base *base, struct ktimer4 *timer, s64 key)
{
	if (timer->place == KT4_IN_HEAP) {
		WRITE_ONCE(timer->key, key);
		kt4_heap_update(&base->heap, timer->pos, key);
	} else if (key != timer->key) {
		kt4_store_remove(base, timer);
		kt4_store_add(base, timer, key);
	}
}
