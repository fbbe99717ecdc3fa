// SPDX-License-Identifier: MIT

#include <sys/param.h>

#include "slots.h"
#include "trim.h"

#define MIN_GROWTH	64
#define MAX_GROWTH	2048

__thread size_t kt4__free_list_offset __fast_tls;

/* Under grow_lock, add at least one slot on the way to @wanted in all. */
static int grow(struct kt4_queue *q, uint32_t wanted)
{
	uint32_t first = queue_limit(q);
	int end;

	/* The back end looks at this as it grows. */
	show_surplus(q, wanted);
	end = q->backend->grow(q, wanted);
	show_surplus(q, end < 0 ? first : (uint32_t)end);
	if (end < 0)
		return end;
	free_link(q, first, end, q->first_generation | TAG_FREE);
	if (q->solo)
		kt4_tree_resize(&q->tree, end);
	queue_set_limit(q, end);
	free_push(q, first, &q->slots[end - 1], q->solo);
	return 0;
}

static int grow_by_a_step(struct kt4_queue *q)
{
	uint32_t slots = queue_limit(q), step = MIN(MAX(slots, MIN_GROWTH), MAX_GROWTH);

	if (kt4__trim_reuse(q))
		return 0;
	if (q->gone)
		return kt4__trim_refill(q);
	return slots == q->max_timers ? -ENOSPC : grow(q, MIN(slots + step, q->max_timers));
}

int kt4_reserve(struct kt4_queue *q, uint32_t timers)
{
	bool borrowed = q->solo && !queue_is_mine(q);
	int err = queue_enter(q);

	if (err)
		return err;
	lock(&q->grow_lock);
	err = queue_error(q) ?: timers > q->max_timers ? -ENOSPC : 0;
	while (!err && queue_limit(q) - q->gone < timers)
		err = q->gone ? kt4__trim_refill(q) : grow(q, timers);
	if (!err) {
		q->reserved = MAX(q->reserved, timers);
		show_surplus(q, queue_limit(q));
	}
	unlock(&q->grow_lock);

	/* No timer has been made, so the queue is still for the first thread that makes one. */
	if (borrowed)
		kt4_disown(q);
	return err;
}

/* If every list is empty, a sum that any push changes; otherwise 0. */
static __u64 sum_if_empty(const struct kt4_queue *q)
{
	__u64 sum = 1;

	for (int i = 0; i < FREE_LISTS; i++) {
		__u64 stack = load_seq_cst(&q->free_lists[i].stack);

		if (stack & FREE_TOP)
			return 0;
		sum += stack;
	}
	return sum;
}

/* Two passes that agree show that all the lists were empty at once, so -ENOSPC is exact. */
static int grow_if_none_free(struct kt4_queue *q)
{
	__u64 sum;
	int err;

	lock(&q->grow_lock);
	err = queue_error(q);
	sum = sum_if_empty(q);
	if (!err && sum && sum == sum_if_empty(q))
		err = grow_by_a_step(q);
	unlock(&q->grow_lock);
	return err;
}

/* Returns a slot's number, or -1 if @list is empty or the queue unusable. */
static int take_from(struct kt4_queue *q, struct free_list *list)
{
	for (;;) {
		__u64 stack = load_acquire(&list->stack);
		uint32_t number = free_top(stack);

		if (number >= queue_limit(q))
			return -1;
		if (free_pop(list, stack, &q->slots[number], q->solo))
			return number;
	}
}

/* The first list is left to the threads that have not chosen. */
static void choose_free_list(void)
{
	static unsigned int choices;
	unsigned int choice = __atomic_fetch_add(&choices, 1, __ATOMIC_RELAXED);

	kt4__free_list_offset = (1 + choice % (FREE_LISTS - 1)) * sizeof(struct free_list);
}

/* Returns a free slot's number, or an error. */
int kt4__take_slot(struct kt4_queue *q)
{
	int number, err = queue_enter(q);

	if (err)
		return err;
	if (!kt4__free_list_offset)
		choose_free_list();
	do {
		number = take_from(q, own_free_list(q, q->solo));
		for (int i = 0; number < 0 && i < FREE_LISTS; i++)
			number = take_from(q, &q->free_lists[i]);
		if (number >= 0)
			return number;
		err = grow_if_none_free(q);
	} while (!err);
	return err;
}
