/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A queue's timers, and how its heap catches up with them. All of this runs under
 * the base's lock.
 *
 * A slot's deadline is in a word that userspace may change at any moment. It
 * stores the deadline, loads the slot's published key, and calls in if the
 * deadline is lower. The kernel publishes a key and then loads the deadline. With
 * a full barrier on both sides, either the kernel sees the new deadline or
 * userspace sees that it must call. So the kernel never has to retry.
 */
#ifndef KT4_SLOT_H
#define KT4_SLOT_H

#include <uapi/linux/ktimer4.h>

#include "engine/base.h"
#include "engine/swap.h"
#include "trace.h"

#define KT4_WORDS_PER_PAGE	(PAGE_SIZE / sizeof(struct ktimer4_slot))

/* Positions from here up are for the queue to give out, to slots that are not in the heap. */
#define KT4_POS_ASIDE		((u32)BIT(31))

/* The kernel's own part of a slot. */
struct kt4_slot {
	u32 pos;			/* in the heap; 0 if it is nowhere */
	u32 number;			/* constant */
};

static inline struct kt4_slot *kt4_slot_of(const struct kt4_entry *entry)
{
	return container_of(entry->pos, struct kt4_slot, pos);
}

static inline bool kt4_slot_heaped(const struct kt4_slot *slot)
{
	return slot->pos && slot->pos < KT4_POS_ASIDE;
}

static inline struct ktimer4_slot *kt4_slot_words(const struct kt4_base *base, u32 number)
{
	return kt4_table_item(&base->slots.words, struct ktimer4_slot, KT4_WORDS_PER_PAGE, number);
}

/* Whether the value @when of a slot's word is a deadline that can come due. */
static inline bool kt4_when_armed(u64 when)
{
	return when - 1 < KT4_NEVER - 1;
}

static inline bool kt4_when_fired(u64 when)
{
	return when > KTIMER4_DEAD;
}

/* A channel never enters the heap. Call this after reading the slot's deadline. */
static inline bool kt4_slot_is_chan(const struct kt4_base *base, const struct ktimer4_slot *words)
{
	/* Userspace sets the tag before it arms the slot. */
	smp_rmb();
	return READ_ONCE(words->tag) & base->slots.chan_tag;
}

/* Withdraw the published key, so that any arming from now on calls in, and read the deadline. */
static inline u64 kt4_slot_open(struct ktimer4_slot *words)
{
	/* Pairs with userspace's exchange of when and load of key. */
	smp_store_mb(words->key, KT4_NEVER);
	return READ_ONCE(words->when);
}

/* Take a slot whose word holds @when out of the heap. */
static inline void kt4_slot_leave_heap(struct kt4_base *base, struct kt4_slot *slot, u64 when)
{
	if (base->contents == KT4_PLAIN_SLOTS && when == KTIMER4_IDLE)
		atomic_dec(&base->zombies);
	kt4_heap_remove(&base->heap, slot->pos);
	slot->pos = 0;
}

static inline void kt4_slot_count_rekey(const struct kt4_base *base, const struct kt4_slot *slot,
					s64 key)
{
	trace_ktimer4_rekey(base, slot, slot->pos, key);
	this_cpu_inc(base->stats->rekeyed);
}

/* Put @slot in the heap, or move it there. It must not be aside. */
static inline void kt4_slot_place(struct kt4_base *base, struct kt4_slot *slot, s64 key)
{
	if (!slot->pos) {
		kt4_heap_push(&base->heap, &slot->pos, key);
	} else if (kt4_heap_at(&base->heap, slot->pos)->key != key) {
		kt4_slot_count_rekey(base, slot, key);
		kt4_heap_update(&base->heap, slot->pos, key);
	}
}

/* Mark an open slot as fired, unless its word has ceased to hold the deadline @when. */
static inline bool kt4_slot_fire(const struct kt4_base *base, const struct kt4_slot *slot,
				 struct ktimer4_slot *words, u64 when)
{
	if (!kt4_try_swap(&words->when, when, KTIMER4_FIRED | when))
		return false;
	trace_ktimer4_fire(slot, base->cpu, when);
	this_cpu_inc(base->stats->fired);
	return true;
}

/* How far the deadline lies past the key, or KT4_NEVER if there is none. A hint. */
static inline s64 kt4_slot_staleness(const struct kt4_base *base, const struct kt4_entry *entry)
{
	const struct ktimer4_slot *words = kt4_slot_words(base, kt4_slot_of(entry)->number);
	u64 when = READ_ONCE(words->when);

	if (kt4_slot_is_chan(base, words))
		return KT4_NEVER;
	if (kt4_when_armed(when))
		return max((s64)when - entry->key, 0LL);
	return kt4_when_fired(when) ? 0 : KT4_NEVER;
}

/*
 * Drop @entry, which is at @pos, or raise its key, if it is stale. A key is never
 * lowered here, so no thread that waits on the slot needs to be told.
 */
static __always_inline void kt4_slot_refresh(struct kt4_base *base, struct kt4_entry *entry,
					     u32 pos)
{
	struct kt4_slot *slot = kt4_slot_of(entry);
	struct ktimer4_slot *words = kt4_slot_words(base, slot->number);
	u64 when = READ_ONCE(words->when);
	s64 key;

	if (!kt4_when_armed(when)) {
		/* If it has been armed meanwhile, the old key will do. */
		if (!kt4_when_fired(when) && kt4_slot_open(words) == when)
			kt4_slot_leave_heap(base, slot, when);
		return;
	}
	if ((s64)when <= entry->key) {
		if (kt4_slot_is_chan(base, words) && kt4_slot_open(words) == when &&
		    kt4_slot_is_chan(base, words))
			kt4_slot_leave_heap(base, slot, when);
		return;
	}

	/* As in kt4_slot_open(). A published key may be later than the heap's. */
	smp_store_mb(words->key, when);
	if (READ_ONCE(words->when) != when)
		return;
	key = kt4_key_for(when, base->slots.slack);
	kt4_slot_count_rekey(base, slot, key);
	/* Three entries in four are leaves. */
	if (kt4_heap_first_child(pos) >= kt4_heap_end(&base->heap))
		entry->key = key;
	else
		kt4_heap_raise(&base->heap, entry, pos, key);
}

#endif /* KT4_SLOT_H */
