/* SPDX-License-Identifier: MIT */
/*
 * The free slots, in lock-free stacks that are linked through their `data`: it
 * holds the next one's number + 1, or 0. The slot that was freed last is reused
 * first, as the most likely to be in the cache and under an early key.
 *
 * A thread frees to one of several stacks, so that threads do not all contend for
 * one word. It takes from the others only when its own is empty.
 */
#ifndef KT4_SLOTS_H
#define KT4_SLOTS_H

#include "queue.h"

/* The low bits of the stack's word, which hold any slot's number + 1. */
#define FREE_TOP	0x7ffffffULL

#pragma GCC visibility push(hidden)
/* The byte offset of this thread's free list in any queue; 0 until it needs another. */
extern __thread size_t kt4__free_list_offset __fast_tls;

int kt4__take_slot(struct kt4_queue *q);
#pragma GCC visibility pop

static __always_inline struct free_list *own_free_list(struct kt4_queue *q, bool solo)
{
	return (void *)((char *)q->free_lists + (solo ? 0 : kt4__free_list_offset));
}

/* Push the slots from @first to @last, which are linked already. */
static __always_inline void free_push(struct kt4_queue *q, uint64_t first,
				      struct ktimer4_slot *last, bool solo)
{
	struct free_list *list = own_free_list(q, solo);
	__u64 old = load(&list->stack), pushes;

	if (solo) {
		store(&last->data, old);
		store(&list->stack, first + 1);
		return;
	}
	/* Counting pushes keeps a slow pop from taking a link that is out of date. */
	do {
		store(&last->data, old & FREE_TOP);
		pushes = (old | FREE_TOP) + 1;
	} while (!compare_swap(&list->stack, &old, pushes + first + 1));
}

/* Make the slots from @first to @end free ones with @tag, each linked to the next. */
static inline void free_link(const struct kt4_queue *q, long first, long end, __u64 tag)
{
	struct ktimer4_slot *slots = q->slots;

	for (long number = first; number < end; number++) {
		store(&slots[number].tag, tag);
		store(&slots[number].data, number + 2);
	}
}

/* Empty @list, and return the link to its top. This counts as a push. */
static inline uint32_t free_take_all(struct free_list *list, bool solo)
{
	__u64 old = load(&list->stack);

	while (!compare_swap(&list->stack, &old, solo ? 0 : (old | FREE_TOP) + 1))
		;
	return old & FREE_TOP;
}

/* The number of the slot on top of @stack; above any limit if there is none. */
static inline uint32_t free_top(__u64 stack)
{
	return (stack & FREE_TOP) - 1;
}

/* Pop @top, unless @list has changed since it was @stack. */
static __always_inline bool free_pop(struct free_list *list, __u64 stack,
				     const struct ktimer4_slot *top, bool solo)
{
	if (!solo)
		return compare_swap(&list->stack, &stack, (stack & ~FREE_TOP) | load(&top->data));
	store(&list->stack, load(&top->data));
	return true;
}

/* The tag of a slot whose timer had @tag, or that id, and has been deleted. */
static inline __u64 tag_freed(const struct kt4_queue *q, __u64 tag)
{
	return (tag | q->number_mask) + 1 + TAG_FREE;
}

/* Let a deleted slot that nobody waits on be used again. */
static inline void slot_release(struct kt4_queue *q, uint64_t number, __u64 tag)
{
	/* Out of generations: retire the slot rather than repeat an id. */
	if (likely(tag > TAG_FLAGS))
		free_push(q, number, &q->slots[number], q->solo);
}

#endif /* KT4_SLOTS_H */
