// SPDX-License-Identifier: GPL-2.0-only

#include "engine/state.h"
#include "engine/verify.h"

/* Larger heaps would hold interrupts off for long enough to trip watchdogs. */
#define MAX_VERIFIED	16384

struct counts {
	u32 zombies;
	u32 moved;
};

static const char *timer_fault(const struct kt4_base *base, const struct kt4_entry *entry,
			       struct counts *counts)
{
	const struct ktimer4 *timer = kt4_timer_of(entry);
	s64 when = kt4_timer_deadline(timer);
	unsigned int state = timer->state;

	if (timer->base != base)
		return "a timer has the wrong base";
	if ((state & (KT4_HEAPED | KT4_FIRED | KT4_PARKED | KT4_DEAD)) != KT4_HEAPED)
		return "a timer should not be in a heap";
	if (!when != !!(state & KT4_ZOMBIE))
		return "the zombie bit disagrees with the deadline";
	if (when && when < timer->known)
		return "a deadline is below its key";
	if (!(state & KT4_STALE) && atomic64_read(&timer->when) != timer->known)
		return "a moved timer is not marked as stale";
	if (entry->key > base->now && entry->key > kt4_add_sat(timer->known, timer->slack))
		return "a heap key is later than promised";
	counts->moved += !!(state & KT4_MOVED);
	counts->zombies += !when;
	return NULL;
}

/* Also adds the entry to @counts. */
static const char *entry_fault(const struct kt4_base *base, u32 pos, struct counts *counts)
{
	const struct kt4_entry *entry = kt4_heap_at(&base->heap, pos);
	const char *fault = NULL;

	if (pos > KT4_ROOT && kt4_heap_at(&base->heap, kt4_heap_parent(pos))->key > entry->key)
		return "the heap is out of order";
	if (*entry->pos != pos)
		return "a timer has the wrong position";

	if (base->items) {
		counts->zombies += base->items->staleness(entry) == KT4_NEVER;
		fault = base->items->fault(base, entry);
	} else {
		spin_lock(&kt4_timer_of(entry)->lock);
		fault = timer_fault(base, entry, counts);
		spin_unlock(&kt4_timer_of(entry)->lock);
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
	struct counts counts = {};
	u32 pos;

	lockdep_assert_held(&base->lock);
	for (pos = KT4_ROOT; pos < kt4_heap_end(heap); pos++) {
		const char *fault = entry_fault(base, pos, &counts);

		if (fault)
			return fault;
	}
	for (; heap->len && pos % 4; pos++) {
		if (kt4_heap_at(heap, pos)->key != KT4_NO_KEY)
			return "an unused entry has a key";
	}
	if ((quiet || !timers || !heap->len) &&
	    (counts.zombies != kt4_base_zombies(base) || counts.moved != atomic_read(&base->moved)))
		return "the stale counts are wrong";
	if (timers && !base->runner.active && base->wake > kt4_heap_min(heap))
		return "the tick is armed too late";
	return NULL;
}

/* Verify as often as a constant cost for each change allows. */
void kt4_verify_debug(struct kt4_base *base)
{
	const char *fault;

	if (++base->unverified < base->heap.len / 4 || base->heap.len > MAX_VERIFIED)
		return;
	base->unverified = 0;
	fault = kt4_verify(base, false);
	WARN_ONCE(fault, "ktimer4: CPU %u: %s\n", base->cpu, fault);
}
