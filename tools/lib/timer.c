// SPDX-License-Identifier: MIT
/*
 * Creating, arming, stopping and deleting timers. Each call tries the common
 * case without a lock or a stack frame, and leaves the rest to a slow half.
 */

#include <sys/param.h>

#include "climb.h"
#include "slots.h"
#include "timer.h"

/* Make a timer in a slot that has been taken off a free list, and return its id. */
static inline kt4_id fill_slot(struct ktimer4_slot *slot, uint32_t number, uint64_t cookie,
			       __u64 flags)
{
	__u64 tag = load(&slot->tag) - TAG_FREE;

	store(&slot->data, cookie);
	store_release(&slot->tag, tag | flags);
	return tag | number;
}

static noinline int create_slow(struct kt4_queue *q, uint64_t cookie, kt4_id *id, __u64 flags)
{
	int number = kt4__take_slot(q);

	if (number < 0)
		return number;
	tsan_release(&q->slots[number].tag);
	*id = fill_slot(&q->slots[number], number, cookie, flags);
	return 0;
}

static __always_inline int create_fast(struct kt4_queue *q, uint64_t cookie, kt4_id *id,
				       struct free_list *list, __u64 stack, bool solo)
{
	uint32_t number = free_top(stack);
	struct ktimer4_slot *slot = &q->slots[number];

	if (unlikely(!free_pop(list, stack, slot, solo)))
		return create_slow(q, cookie, id, 0);
	*id = fill_slot(slot, number, cookie, 0);
	return 0;
}

int kt4_create(struct kt4_queue *q, uint64_t cookie, kt4_id *id)
{
	struct free_list *list = own_free_list(q, q->solo);
	__u64 stack = load_acquire(&list->stack);

	return fast_or_slow(q, free_top(stack), create_slow(q, cookie, id, 0),
			    create_fast, q, cookie, id, list, stack);
}

int kt4_create_chan(struct kt4_queue *q, uint64_t cookie, kt4_id *id)
{
	return create_slow(q, cookie, id, TAG_CHAN);
}

/* Whether a timer's waiters, who saw @old at the latest, would miss @when. */
static bool waiters_would_miss(__u64 old, __u64 when)
{
	return old == KTIMER4_IDLE || when < old;
}

int kt4__arm_unlock(struct kt4_queue *q, uint32_t number, __u64 tag, int64_t deadline)
{
	/* Otherwise a timer that is armed in the past again and again would starve the rest. */
	int64_t time = MAX(deadline, load(&q->board->floor));
	bool late = time != deadline;
	int ret = 0;
	__u64 old;

	if (q->solo)
		q->stamp = MAX(q->stamp + 1, late ? (__u64)time : 0);
	store(&q->slots[number].key, q->solo ? (int64_t)q->stamp : time);
	old = slot_exchange(q, number, deadline);

	/* Under the lock, since the next to move the deadline later relies on it. */
	if (tag & TAG_WAITED && waiters_would_miss(old, deadline))
		ret = q->backend->sync(q, number);
	slot_unlock(q, number, late ? tag | TAG_LATE : tag & ~TAG_LATE);
	ret = ret ?: old != KTIMER4_IDLE;
	if (tag & TAG_CHAN)
		return ret;
	return q->solo ? cover(q, q->board, number, time, ret, true) :
			 cover(q, q->board, number, time, ret, false);
}

static noinline int reset_slow(struct kt4_queue *q, kt4_id id, int64_t deadline, int64_t period)
{
	uint32_t number = id_number(q, id);
	__u64 tag;
	int err = slot_lock(q, id, &tag);

	if (err)
		return err;
	if (period)
		q->board->spare[number] = period;
	return kt4__arm_unlock(q, number, period ? tag | TAG_PERIODIC : tag & ~TAG_PERIODIC,
			       MAX(deadline, 1));
}

static __always_inline int reset_fast(struct kt4_queue *q, kt4_id id, int64_t deadline,
				      uint64_t number, bool solo)
{
	struct ktimer4_slot *slot = &q->slots[number];
	const struct ktimer4_board *board = q->board;
	__u64 old = load(&slot->when), tag = id ^ number;

	if (unlikely(deadline < load(&board->floor) ||
		     !slot_swap(slot, old, tag, deadline, tag, solo)))
		return reset_slow(q, id, deadline, 0);
	if (solo) {
		store(&slot->key, ++q->stamp);
		/* The keys covered the old deadline, and still do unless a visit has fired it. */
		if (likely((int64_t)old <= deadline && (int64_t)old > load(&board->floor)))
			return 1;
	}
	return cover(q, board, number, deadline, old != KTIMER4_IDLE, solo);
}

int kt4_reset(struct kt4_queue *q, kt4_id id, int64_t deadline_ns)
{
	uint64_t number = id & q->number_mask;

	return fast_or_slow(q, number, reset_slow(q, id, deadline_ns, 0),
			    reset_fast, q, id, deadline_ns, number);
}

int kt4_reset_periodic(struct kt4_queue *q, kt4_id id, int64_t first_ns, int64_t period_ns)
{
	if (period_ns < 1)
		return queue_error(q) ?: -EINVAL;
	return reset_slow(q, id, first_ns, period_ns);
}

/* Arm a timer that has just been made, which a visitor of kt4_for_each() may have changed. */
static noinline int arm_new(struct kt4_queue *q, kt4_id id, int64_t deadline)
{
	int ret = reset_slow(q, id, deadline, 0);

	return ret > 0 || ret == -ENOENT ? 0 : ret;
}

static noinline int start_slow(struct kt4_queue *q, uint64_t cookie, int64_t deadline, kt4_id *id)
{
	return create_slow(q, cookie, id, 0) ?: arm_new(q, *id, deadline);
}

static __always_inline int start_fast(struct kt4_queue *q, uint64_t cookie, int64_t deadline,
				      kt4_id *id, struct free_list *list, __u64 stack, bool solo)
{
	const struct ktimer4_board *board = q->board;
	uint64_t number = free_top(stack);
	struct ktimer4_slot *slot = &q->slots[number];
	__u64 tag;

	if (unlikely(deadline < load(&board->floor) || !free_pop(list, stack, slot, solo)))
		return start_slow(q, cookie, deadline, id);
	*id = fill_slot(slot, number, cookie, 0);
	tag = *id ^ number;
	if (solo) {
		store(&slot->key, ++q->stamp);
		store(&slot->when, deadline);
		compiler_barrier();
	} else if (unlikely(!compare_swap_pair(slot, KTIMER4_IDLE, tag, deadline, tag))) {
		return arm_new(q, *id, deadline);
	}
	return cover(q, board, number, deadline, 0, solo);
}

int kt4_start(struct kt4_queue *q, uint64_t cookie, int64_t deadline_ns, kt4_id *id)
{
	struct free_list *list = own_free_list(q, q->solo);
	__u64 stack = load_acquire(&list->stack);

	return fast_or_slow(q, free_top(stack), start_slow(q, cookie, deadline_ns, id),
			    start_fast, q, cookie, deadline_ns, id, list, stack);
}

int kt4_after(struct kt4_queue *q, int64_t duration_ns, uint64_t cookie)
{
	int64_t deadline = time_add(queue_clock(q), duration_ns);
	kt4_id id;

	return create_slow(q, cookie, &id, TAG_ONCE) ?: arm_new(q, id, deadline);
}

int kt4_set_cookie(struct kt4_queue *q, kt4_id id, uint64_t cookie)
{
	__u64 tag;
	int err = slot_lock(q, id, &tag);

	if (err)
		return err;
	store(&q->slots[id_number(q, id)].data, cookie);
	slot_unlock(q, id_number(q, id), tag);
	return 0;
}

static noinline int stop_slow(struct kt4_queue *q, kt4_id id)
{
	uint32_t number = id_number(q, id);
	__u64 tag, old;
	int err = slot_lock(q, id, &tag);

	if (err)
		return err;
	old = slot_exchange(q, number, KTIMER4_IDLE);
	slot_unlock(q, number, tag & ~(TAG_PERIODIC | TAG_LATE));
	return old != KTIMER4_IDLE;
}

static __always_inline int stop_fast(struct kt4_queue *q, kt4_id id, uint64_t number, bool solo)
{
	struct ktimer4_slot *slot = &q->slots[number];
	__u64 old = load(&slot->when), tag = id ^ number;

	if (unlikely(!slot_swap(slot, old, tag, KTIMER4_IDLE, tag, solo)))
		return stop_slow(q, id);
	return old != KTIMER4_IDLE;
}

int kt4_stop(struct kt4_queue *q, kt4_id id)
{
	uint64_t number = id & q->number_mask;

	return fast_or_slow(q, number, stop_slow(q, id), stop_fast, q, id, number);
}

int kt4__delete_unlock(struct kt4_queue *q, uint32_t number, __u64 tag)
{
	__u64 waited = tag & TAG_WAITED, old;

	old = slot_exchange(q, number, waited ? KTIMER4_DEAD : KTIMER4_IDLE);
	slot_unlock(q, number, tag_freed(q, tag) | waited);

	/* The last waiter releases the slot. Only shutdown fails a sync, and wakes them too. */
	if (waited)
		q->backend->sync(q, number);
	else
		slot_release(q, number, tag_freed(q, tag));
	return old != KTIMER4_IDLE;
}

static noinline int delete_slow(struct kt4_queue *q, kt4_id id)
{
	__u64 tag = 0;

	return slot_lock(q, id, &tag) ?: kt4__delete_unlock(q, id_number(q, id), tag);
}

static __always_inline int delete_fast(struct kt4_queue *q, kt4_id id, uint64_t number, bool solo)
{
	struct ktimer4_slot *slot = &q->slots[number];
	__u64 old = load(&slot->when), freed = tag_freed(q, id);

	if (unlikely(freed <= TAG_FLAGS ||
		     !slot_swap(slot, old, id ^ number, KTIMER4_IDLE, freed, solo)))
		return delete_slow(q, id);
	free_push(q, number, slot, solo);
	return old != KTIMER4_IDLE;
}

int kt4_delete(struct kt4_queue *q, kt4_id id)
{
	uint64_t number = id & q->number_mask;

	return fast_or_slow(q, number, delete_slow(q, id), delete_fast, q, id, number);
}

static int arm_one(struct kt4_queue *q, struct kt4_arm *arm)
{
	int err;

	if (arm->period_ns < 0)
		return -EINVAL;
	if (!arm->period_ns)
		return arm->id ? kt4_reset(q, arm->id, arm->deadline_ns) :
				 kt4_start(q, arm->cookie, arm->deadline_ns, &arm->id);
	err = arm->id ? 0 : kt4_create(q, arm->cookie, &arm->id);
	return err ?: reset_slow(q, arm->id, arm->deadline_ns, arm->period_ns);
}

int kt4_arm_batch(struct kt4_queue *q, struct kt4_arm *arms, size_t count)
{
	int first_error = queue_error(q);

	for (; count; count--, arms++) {
		arms->result = arm_one(q, arms);
		if (arms->result < 0)
			first_error = first_error ?: arms->result;
	}
	return first_error;
}
