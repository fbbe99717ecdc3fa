// SPDX-License-Identifier: GPL-2.0-only

#include "engine/state.h"
#include "engine/verify.h"

/* Larger heaps would hold interrupts off for long enough to trip watchdogs. */
#define MAX_VERIFIED	16384

struct counts {
	u32 zombies;
	u32 moved;
	bool quiet;
};

static s64 latest_key(const struct ktimer4 *timer, s64 when)
{
	return kt4_add_sat(when, timer->slack ?:
				 timer->flags & KTIMER4_COARSE ? when >> KT4_COARSE_SHIFT : 0);
}

static const char *locked_timer_fault(const struct kt4_base *base, const struct ktimer4 *timer,
				      s64 key, struct counts *counts)
{
	s64 when = kt4_timer_deadline(timer);
	unsigned int state = timer->state;

	if (timer->base != base)
		return "a timer has the wrong base";
	if ((state & (KT4_HEAPED | KT4_FIRED | KT4_PARKED | KT4_DEAD)) != KT4_HEAPED)
		return "a timer should not be in a heap";
	if (!when != !!(state & KT4_ZOMBIE))
		return "the zombie bit disagrees with the deadline";
	/* A coarse timer's lockless push can cross with a reconcile, and so go uncounted. */
	if (counts->quiet && when > timer->key && !(state & KT4_MOVED) &&
	    !(timer->flags & KTIMER4_COARSE))
		return "a moved timer is not marked as stale";
	if (when && key > base->now && !(state & KT4_OVERDUE) && key > latest_key(timer, when))
		return "a heap key is later than promised";
	if (key != timer->key)
		return "a timer has the wrong key";
	counts->moved += !!(state & KT4_MOVED);
	counts->zombies += !when;
	return NULL;
}

static const char *timer_fault(const struct kt4_base *base, struct ktimer4 *timer, s64 key,
			       struct counts *counts)
{
	const char *fault;

	spin_lock(&timer->lock);
	fault = locked_timer_fault(base, timer, key, counts);
	spin_unlock(&timer->lock);
	return fault;
}

static const char *aside_fault(const struct kt4_base *base, struct counts *counts)
{
	const char *fault = NULL;
	struct ktimer4 *timer;
	u32 aside = 0;
	s64 last = 0;

	list_for_each_entry(timer, &base->runner.line, link) {
		if (timer->key < last)
			return "the line is out of order";
		last = timer->key;
		fault = fault ?: timer_fault(base, timer, timer->key, counts);
		aside++;
	}
	for (timer = NULL; (timer = kt4_overflow_next(base->runner.overflow, timer));) {
		fault = fault ?: timer_fault(base, timer, timer->key, counts);
		aside++;
	}
	return aside == base->aside ? fault : "the count of timers aside is wrong";
}

/* Also adds the cell to @counts. */
static const char *cell_fault(const struct kt4_base *base, u32 pos, struct counts *counts)
{
	const struct kt4_cell *cell = kt4_heap_at(&base->heap, pos);
	const char *fault = NULL;

	if (pos > KT4_ROOT && kt4_heap_at(&base->heap, kt4_heap_parent(pos))->key > cell->key)
		return "the heap is out of order";
	if (*cell->pos != pos)
		return "a timer has the wrong position";

	if (base->items) {
		counts->zombies += base->items->staleness(cell) == KT4_NEVER;
		fault = base->items->fault(base, cell);
	} else {
		fault = timer_fault(base, kt4_timer_of(cell), cell->key, counts);
	}
	return fault;
}

/*
 * Say what is wrong with @base, or return NULL. Timers are stopped and moved
 * without its lock, so they can be counted only if the caller knows that all is @quiet.
 */
const char *kt4_verify(struct kt4_base *base, bool quiet)
{
	const struct kt4_heap *heap = &base->heap;
	bool timers = !base->items;
	struct counts counts = { .quiet = quiet };
	const char *fault;
	u32 pos;

	lockdep_assert_held(&base->lock);
	fault = timers ? aside_fault(base, &counts) : NULL;
	for (pos = KT4_ROOT; !fault && pos < kt4_heap_end(heap); pos++)
		fault = cell_fault(base, pos, &counts);
	if (fault)
		return fault;
	for (; heap->len && pos % 4; pos++) {
		if (kt4_heap_at(heap, pos)->key != KT4_NO_KEY)
			return "an unused cell has a key";
	}
	if ((quiet || !timers || !kt4_base_len(base)) &&
	    (counts.zombies != kt4_base_zombies(base) || counts.moved != atomic_read(&base->moved)))
		return "the stale counts are wrong";
	if (timers && !base->runner.active && base->wake > kt4_store_min(base))
		return "the tick is armed too late";
	return NULL;
}

/* Verify as often as a constant cost for each change allows. */
void kt4_verify_debug(struct kt4_base *base)
{
	const char *fault;

	if (++base->unverified < kt4_base_len(base) / 4 || kt4_base_len(base) > MAX_VERIFIED)
		return;
	base->unverified = 0;
	fault = kt4_verify(base, false);
	WARN_ONCE(fault, "ktimer4: CPU %u: %s\n", base->cpu, fault);
}
