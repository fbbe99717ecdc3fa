/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where a base keeps its timers in the order of their keys. All of this runs under
 * the base's lock.
 *
 * That is its heap, but a timer may be put aside, in one of two places that are
 * linked through the timers and so need no memory:
 *
 * The line is a list. Once the heap is large, a timer whose key is no earlier than
 * the last one's joins its end, and later leaves its front, with no sift. Timers that
 * share a timeout arrive in just that order.
 *
 * The overflow is a tree, for timers that come while the heap can get no memory.
 *
 * Timers fire from all three. An adjust sees only the heap, so the runner moves the
 * others there when one may be needed.
 */
#ifndef KT4_STORE_H
#define KT4_STORE_H

#include "engine/base.h"
#include "engine/overflow.h"
#include "heap/pool.h"

/* A smaller heap is shallow enough. */
#define KT4_LINE_FROM	128

/* ktimer4.place */
enum {
	KT4_IN_HEAP,
	KT4_IN_LINE,
	KT4_IN_OVERFLOW,
};

void kt4_store_add_out_of_line(struct kt4_base *base, struct ktimer4 *timer);
bool kt4_store_move_to_heap(struct kt4_base *base, struct ktimer4 *timer);
void kt4_store_rekey(struct kt4_base *base, struct ktimer4 *timer, s64 key);

static inline struct ktimer4 *kt4_timer_of(const struct kt4_cell *cell)
{
	return container_of(cell->pos, struct ktimer4, pos);
}

/* The first of the timers that are aside, of which there must be one. */
static inline struct ktimer4 *kt4_store_first_aside(const struct kt4_base *base)
{
	struct ktimer4 *first = list_first_entry(&base->runner.line, struct ktimer4, link), *other;

	if (likely(!base->runner.overflow))
		return first;
	other = kt4_overflow_next(base->runner.overflow, NULL);
	return list_empty(&base->runner.line) || other->key < first->key ? other : first;
}

/* The least key, or KT4_NEVER. */
static inline s64 kt4_store_min(const struct kt4_base *base)
{
	s64 key = kt4_heap_min(&base->heap);

	return base->aside ? min(key, kt4_store_first_aside(base)->key) : key;
}

/* The timer with the least key, if that is at most @limit, which is below KT4_NEVER. */
static inline struct ktimer4 *kt4_store_first(const struct kt4_base *base, s64 limit)
{
	s64 key = kt4_heap_min(&base->heap);

	if (base->aside) {
		struct ktimer4 *timer = kt4_store_first_aside(base);

		if (timer->key < key)
			return timer->key <= limit ? timer : NULL;
	}
	return key <= limit ? kt4_timer_of(base->heap.root) : NULL;
}

static __always_inline void kt4_store_add(struct kt4_base *base, struct ktimer4 *timer, s64 key)
{
	struct list_head *line = &base->runner.line;

	WRITE_ONCE(timer->key, key);
	if (list_empty(line) ? base->heap.len < KT4_LINE_FROM :
			       key < list_last_entry(line, struct ktimer4, link)->key)
		return kt4_store_add_out_of_line(base, timer);
	timer->place = KT4_IN_LINE;
	list_add_tail(&timer->link, line);
	base->runner.misses = 0;
	WRITE_ONCE(base->aside, base->aside + 1);
}

static __always_inline void kt4_store_remove(struct kt4_base *base, struct ktimer4 *timer)
{
	if (timer->place == KT4_IN_HEAP)
		return kt4_pool_remove(&base->heap, &base->runner.capacity, timer->pos);
	/* The checks of list_del() would be a sixth of an expiry's cost. */
	if (likely(timer->place == KT4_IN_LINE))
		__list_del(timer->link.prev, timer->link.next);
	else
		kt4_overflow_remove(&base->runner.overflow, timer);
	WRITE_ONCE(base->aside, base->aside - 1);
}

#endif /* KT4_STORE_H */
