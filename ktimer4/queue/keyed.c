// SPDX-License-Identifier: GPL-2.0-only
/*
 * The leaves of a mapped queue whose program does not see the tree. It goes by a key
 * that we publish in each slot, and calls SYNC for a deadline that is earlier. The slot
 * counts in the tree at that key.
 *
 * The program stores the deadline and then loads the key. We store a later key and then
 * load the deadline. With a full barrier on both sides, either we see the new deadline
 * or the program sees that it must call. So we never have to retry.
 */

#include "queue/keyed.h"

/* The deadline by which a slot whose word holds @when needs a key, or KTIMER4_NEVER. */
static s64 slot_deadline(const struct kt4_schedule *s, const struct ktimer4_slot *slot, u64 when)
{
	/* The program sets the tag before it arms the slot. */
	smp_rmb();
	if (READ_ONCE(slot->tag) & s->chan_tag)
		return KTIMER4_NEVER;
	return when & ~KTIMER4_FIRED ?: KTIMER4_NEVER;
}

/* Raise the key from @old to @key and change the word to @new, unless that is no longer @when. */
static s64 slot_change(struct ktimer4_slot *slot, u64 when, u64 new, s64 old, s64 key)
{
	/* Pairs with the program's exchange of when and load of key. */
	smp_store_mb(slot->key, key);
	if (new == when ? READ_ONCE(slot->when) == when : kt4_try_swap(&slot->when, when, new))
		return key;
	WRITE_ONCE(slot->key, old);
	return old;
}

u64 kt4_keyed_leaf(const struct kt4_tree *tree, u32 leaf, u64 target, s64 horizon,
		   struct kt4_ready *ready)
{
	const struct kt4_schedule *s = container_of(tree, struct kt4_schedule, tree);
	u32 number = leaf * KTIMER4_LEAF_SLOTS;
	u32 end = min(number + KTIMER4_LEAF_SLOTS, tree->nr_slots);
	struct ktimer4_slot *slot = kt4_tree_slot(tree, number);
	s64 first = KTIMER4_NEVER;

	for (; number < end; number++, slot++) {
		s64 key = max(READ_ONCE(slot->key), 1LL), deadline;
		u64 when;

		if (key == KTIMER4_NEVER)
			continue;
		when = READ_ONCE(slot->when);
		deadline = slot_deadline(s, slot, when);
		if (deadline > key) {
			/* A stopped slot keeps its key while it can, which spares a SYNC. */
			if (deadline != KTIMER4_NEVER || key <= horizon)
				key = slot_change(slot, when, when, key, deadline);
		} else if (ready && kt4_key_of(key) == target && !kt4_ready_full(ready)) {
			key = slot_change(slot, when, KTIMER4_FIRED | when, key, KTIMER4_NEVER);
			if (key == KTIMER4_NEVER)
				kt4_ready_add(ready, number, KTIMER4_FIRED | when);
		}
		first = min(first, key);
	}
	return first == KTIMER4_NEVER ? KT4_KEY_NEVER : kt4_key_of(first);
}

static void climb(const struct kt4_tree *tree, u32 number, u64 key)
{
	long pos = tree->first_leaf + number / KTIMER4_LEAF_SLOTS;

	while (pos >= tree->top && *kt4_tree_node(tree, pos, false) < key) {
		*kt4_tree_node(tree, pos, false) = key;
		pos = kt4_node_parent(pos);
	}
}

/*
 * Give slot @number a key for its deadline, and return its word. A slot that is due
 * fires at once, but keeps its key, and so enters the ready array in its turn.
 */
u64 kt4_keyed_sync(struct kt4_schedule *s, u32 number, s64 now)
{
	struct ktimer4_slot *slot = kt4_tree_slot(&s->tree, number);
	s64 old = READ_ONCE(slot->key), deadline, key;
	u64 when;

	/* As in slot_change(). */
	smp_store_mb(slot->key, KTIMER4_NEVER);
	when = READ_ONCE(slot->when);
	deadline = slot_deadline(s, slot, when);
	if (deadline == KTIMER4_NEVER)
		return when;
	if (kt4_when_fired(when)) {
		WRITE_ONCE(slot->key, old);
		return when;
	}

	/* Otherwise a timer that is armed in the past again and again would starve the rest. */
	key = max(deadline, min(old, s->tree.floor));
	WRITE_ONCE(slot->key, key);
	climb(&s->tree, number, kt4_key_of(key));
	if (deadline > now)
		return when;
	/* The ready array must not take this for the slot's last event. */
	kt4_schedule_prune(s);
	return kt4_try_swap(&slot->when, when, KTIMER4_FIRED | when) ? KTIMER4_FIRED | when : when;
}
