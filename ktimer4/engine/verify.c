// SPDX-License-Identifier: GPL-2.0-only

#include "engine/verify.h"

/* Larger heaps would hold interrupts off for long enough to trip watchdogs. */
#define MAX_VERIFIED	16384

static const char *verify_core(const struct kt4_base *base, const struct kt4_entry *entry)
{
	const struct ktimer4_core *core = kt4_core_of(entry->node);
	const struct kt4_sink *sink = core->node.sink;
	u32 state = core->node.state;

	if (!core->when != !!(state & KT4_ZOMBIE))
		return "the zombie bit disagrees with the deadline";
	if (core->when && core->when < core->key)
		return "a deadline is below its key";
	if (!(state & (KT4_MODIFIED | KT4_ZOMBIE)) && core->when != core->key)
		return "a moved timer is not marked as modified";
	if (entry->key > base->now &&
	    entry->key > kt4_sink_to_host(sink, kt4_add_sat(core->key, sink->slack)))
		return "a heap key is later than promised";
	return NULL;
}

static const char *verify_node(const struct kt4_base *base, u32 pos, int *zombies)
{
	const struct kt4_entry *entry = kt4_heap_at(&base->heap, pos);
	const struct ktimer4_node *node = entry->node;

	if (node->pos != pos)
		return "a node has the wrong position";
	if (node->base != base)
		return "a node has the wrong base";
	if ((node->state & (KT4_HEAPED | KT4_FIRED | KT4_PARKED | KT4_DEAD)) != KT4_HEAPED)
		return "a node should not be in a heap";
	*zombies += !!(node->state & KT4_ZOMBIE);
	return node->state & KT4_SHARED ? NULL : verify_core(base, entry);
}

/*
 * Say what is wrong with @base, or return NULL. Stops do not take the base
 * lock, so zombies can be counted only if the caller knows that all is @quiet.
 */
const char *kt4_verify(struct kt4_base *base, bool quiet)
{
	const struct kt4_heap *heap = &base->heap;
	u32 pos, end = kt4_heap_end(heap);
	int zombies = 0;

	lockdep_assert_held(&base->lock);
	for (pos = KT4_ROOT; pos < end; pos++) {
		const struct kt4_entry *entry = kt4_heap_at(heap, pos);
		const char *fault;

		if (pos > KT4_ROOT && kt4_heap_at(heap, kt4_heap_parent(pos))->key > entry->key)
			return "the heap is out of order";
		spin_lock(&entry->node->lock);
		fault = verify_node(base, pos, &zombies);
		spin_unlock(&entry->node->lock);
		if (fault)
			return fault;
	}
	for (; pos % 4; pos++) {
		if (kt4_heap_at(heap, pos)->key != S64_MAX)
			return "an unused entry has a key";
	}
	if ((quiet || !heap->len) && zombies != atomic_read(&base->zombies))
		return "the zombie count is wrong";
	if (!base->running && base->wake > kt4_heap_min(heap))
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
