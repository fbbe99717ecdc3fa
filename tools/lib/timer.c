// SPDX-License-Identifier: MIT
/*
 * Creating, arming, stopping and deleting timers. Each call tries the common
 * case without a lock or a stack frame, and leaves the rest to a slow half.
 */

#include <sys/param.h>

#include "slots.h"
#include "timer.h"

#define SYNC_BATCH	256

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

static inline int create(struct kt4_queue *q, uint64_t cookie, kt4_id *id)
{
	struct free_list *list = own_free_list(q);
	__u64 stack = load_acquire(&list->stack);
	uint32_t number = free_top(stack);
	struct ktimer4_slot *slot;

	if (unlikely(!slot_is_lockless(q, number)))
		return create_slow(q, cookie, id, 0);
	slot = &q->slots[number];
	if (unlikely(!free_pop(list, stack, slot)))
		return create_slow(q, cookie, id, 0);
	*id = fill_slot(slot, number, cookie, 0);
	return 0;
}

int kt4_create(struct kt4_queue *q, uint64_t cookie, kt4_id *id)
{
	return create(q, cookie, id);
}

int kt4_create_chan(struct kt4_queue *q, uint64_t cookie, kt4_id *id)
{
	return create_slow(q, cookie, id, TAG_CHAN);
}

/* Whether the waiters of a channel timer, who saw @old at the latest, would miss @when. */
static bool waiters_would_miss(__u64 old, __u64 when)
{
	return when != KTIMER4_IDLE && (old == KTIMER4_IDLE || when < old);
}

/*
 * Set @id's deadline, or with KTIMER4_IDLE stop it, and store its tag in *@tag.
 * Returns whether it was pending, or an error.
 */
static int set_locked(struct kt4_queue *q, kt4_id id, int64_t deadline, int64_t period, __u64 *tag)
{
	uint32_t number = id_number(q, id);
	int err = slot_lock(q, id, tag);
	__u64 old;

	if (err)
		return err;
	*tag &= ~(TAG_PERIODIC | TAG_HELD);
	if (period) {
		q->own->extras[number].period = period;
		*tag |= TAG_PERIODIC;
	}
	old = exchange(&q->slots[number].when, deadline);

	/* Under the lock, since the next to move the deadline later relies on it. */
	if (*tag & TAG_CHAN && *tag & TAG_WAITED && waiters_would_miss(old, deadline))
		err = q->backend->sync(q, number);
	word_unlock(&q->slots[number].tag, *tag);
	return err ?: old != KTIMER4_IDLE;
}

/* The same for a one-shot that nobody waits on. Returns false if it did nothing. */
static inline bool set_lockless(struct ktimer4_slot *slot, __u64 tag, __u64 when, __u64 *old)
{
	*old = load(&slot->when);
	return compare_swap_pair(slot, *old, tag, when, tag);
}

/* Returns @result unless the sync fails. */
static noinline int sync_slot(struct kt4_queue *q, uint32_t number, int result)
{
	return q->backend->sync(q, number) ?: result;
}

/* Finish a lockless reset, which has replaced the word @old. */
static noinline int mark_or_sync(struct kt4_queue *q, uint64_t number, int64_t deadline, __u64 old)
{
	if (likely(new_mark_covers(q, number, deadline)))
		return old != KTIMER4_IDLE;
	return sync_slot(q, number, old != KTIMER4_IDLE);
}

static noinline int reset_slow(struct kt4_queue *q, kt4_id id, int64_t deadline, int64_t period)
{
	uint32_t number = id_number(q, id);
	__u64 tag;
	int ret;

	deadline = MAX(deadline, 1);
	ret = set_locked(q, id, deadline, period, &tag);
	if (ret < 0 || !slot_needs_sync(q, number, tag, deadline))
		return ret;
	return sync_slot(q, number, ret);
}

int kt4_reset(struct kt4_queue *q, kt4_id id, int64_t deadline_ns)
{
	uint64_t number = id & q->number_mask;
	struct ktimer4_slot *slot;
	__u64 old;

	if (unlikely(deadline_ns < 1 || !slot_is_lockless(q, number)))
		return reset_slow(q, id, deadline_ns, 0);
	slot = &q->slots[number];
	if (unlikely(!set_lockless(slot, id ^ number, deadline_ns, &old)))
		return reset_slow(q, id, deadline_ns, 0);
	if (likely(key_covers(slot, deadline_ns)) || old_mark_covers(q, number, deadline_ns))
		return old != KTIMER4_IDLE;
	return mark_or_sync(q, number, deadline_ns, old);
}

int kt4_reset_periodic(struct kt4_queue *q, kt4_id id, int64_t first_ns, int64_t period_ns)
{
	if (period_ns < 1)
		return queue_error(q) ?: -EINVAL;
	return reset_slow(q, id, first_ns, period_ns);
}

int kt4_after(struct kt4_queue *q, int64_t duration_ns, uint64_t cookie)
{
	int64_t deadline = time_add(queue_clock(q), duration_ns);
	kt4_id id;
	int ret;

	ret = create_slow(q, cookie, &id, TAG_ONCE) ?: reset_slow(q, id, deadline, 0);
	/* A visitor of kt4_for_each() may have deleted or armed it in between. */
	return ret > 0 || ret == -ENOENT ? 0 : ret;
}

static noinline int stop_slow(struct kt4_queue *q, kt4_id id)
{
	__u64 tag;

	return set_locked(q, id, KTIMER4_IDLE, 0, &tag);
}

int kt4_stop(struct kt4_queue *q, kt4_id id)
{
	uint64_t number = id & q->number_mask;
	__u64 old;

	if (likely(slot_is_lockless(q, number) &&
		   set_lockless(&q->slots[number], id ^ number, KTIMER4_IDLE, &old)))
		return old != KTIMER4_IDLE;
	return stop_slow(q, id);
}

int kt4__delete_unlock(struct kt4_queue *q, uint32_t number, __u64 tag)
{
	struct ktimer4_slot *slot = &q->slots[number];
	__u64 waited = tag & TAG_WAITED, old;

	old = exchange(&slot->when, waited ? KTIMER4_DEAD : KTIMER4_IDLE);
	word_unlock(&slot->tag, tag_freed(q, tag) | waited);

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

int kt4_delete(struct kt4_queue *q, kt4_id id)
{
	uint64_t number = id & q->number_mask;
	__u64 old, freed = tag_freed(q, id);
	struct ktimer4_slot *slot;

	if (unlikely(!slot_is_lockless(q, number) || freed <= TAG_FLAGS))
		return delete_slow(q, id);
	slot = &q->slots[number];
	old = load(&slot->when);
	if (unlikely(!compare_swap_pair(slot, old, id ^ number, KTIMER4_IDLE, freed)))
		return delete_slow(q, id);
	free_push(q, number, slot);
	return old != KTIMER4_IDLE;
}

/* Like a reset, but stores the timer's tag in *@tag and leaves the sync to the caller. */
static inline int arm_one(struct kt4_queue *q, struct kt4_arm *arm, int64_t deadline, __u64 *tag)
{
	uint64_t number;
	__u64 old;
	int err;

	if (arm->period_ns < 0)
		return -EINVAL;
	err = arm->id ? 0 : create(q, arm->cookie, &arm->id);
	if (err)
		return err;
	number = arm->id & q->number_mask;
	*tag = arm->id ^ number;
	if (likely(!arm->period_ns && slot_is_lockless(q, number) &&
		   set_lockless(&q->slots[number], *tag, deadline, &old)))
		return old != KTIMER4_IDLE;
	return set_locked(q, arm->id, deadline, arm->period_ns, tag);
}

static int arm_some(struct kt4_queue *q, struct kt4_arm *arm, const struct kt4_arm *end)
{
	uint32_t numbers[SYNC_BATCH], count = 0;
	int first_error = 0, err = 0;

	for (; arm < end; arm++) {
		int64_t deadline = MAX(arm->deadline_ns, 1);
		__u64 tag;

		arm->result = arm_one(q, arm, deadline, &tag);
		if (arm->result < 0)
			first_error = first_error ?: arm->result;
		else if (slot_needs_sync(q, id_number(q, arm->id), tag, deadline))
			numbers[count++] = id_number(q, arm->id);
	}
	if (count)
		err = q->backend->sync_many(q, numbers, count);
	return first_error ?: err;
}

int kt4_arm_batch(struct kt4_queue *q, struct kt4_arm *arms, size_t count)
{
	int first_error = queue_error(q);

	while (count) {
		size_t some = MIN(count, SYNC_BATCH);
		int err = arm_some(q, arms, arms + some);

		first_error = first_error ?: err;
		arms += some;
		count -= some;
	}
	return first_error;
}
