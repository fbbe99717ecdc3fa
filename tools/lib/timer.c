// SPDX-License-Identifier: MIT
/*
 * Creating, arming, stopping and deleting timers. Each call tries the common
 * case without a lock or a stack frame, and leaves the rest to a slow half.
 */

#include <sys/param.h>

#include "climb.h"
#include "jump.h"
#include "slots.h"
#include "timer.h"

/* Put @cookie in a slot that has been taken off a free list, and return its timer's tag. */
static inline __u64 prepare_slot(struct ktimer4_slot *slot, uint64_t cookie)
{
	store(&slot->data, cookie);
	return load(&slot->tag) & ~TAG_FLAGS;
}

/* The same, but also make the timer, and return its id. */
static inline kt4_id fill_slot(struct ktimer4_slot *slot, uint32_t number, uint64_t cookie,
			       __u64 flags)
{
	__u64 tag = prepare_slot(slot, cookie);

	store_release(&slot->tag, tag | flags);
	return tag | number;
}

static noinline int create_slow(struct kt4_queue *q, uint64_t cookie, kt4_id *id, __u64 flags)
{
	int number = kt4__take_slot(q);

	if (number < 0)
		return number;
	if (flags & TAG_CHAN) {
		store(&q->has_channels, true);
		store(&q->slots[number].key, 0);
	}
	tsan_release(&slot_stripe(q, number)->lock);
	*id = fill_slot(&q->slots[number], number, cookie, flags);
	return 0;
}

/* Take a slot off this thread's free list. Returns false if that needs the slow path. */
static __always_inline bool take_slot(struct kt4_queue *q, uint64_t *number, bool solo)
{
	struct free_list *list = own_free_list(q, solo);
	__u64 stack = load_acquire(&list->stack);

	*number = solo ? (uint32_t)stack - 1 : free_top(stack);
	return likely(slot_is_lockless(q, *number, solo) &&
		      free_pop(list, stack, &q->slots[*number], solo));
}

static __always_inline int create(struct kt4_queue *q, uint64_t cookie, kt4_id *id, bool solo)
{
	struct ktimer4_slot *slots = q->slots;
	uint64_t number;

	if (!take_slot(q, &number, solo))
		return create_slow(q, cookie, id, 0);
	*id = fill_slot(&slots[number], number, cookie, 0);
	return 0;
}

int kt4_create(struct kt4_queue *q, uint64_t cookie, kt4_id *id)
{
	return q->calls.create(q, cookie, id);
}

int kt4_create_chan(struct kt4_queue *q, uint64_t cookie, kt4_id *id)
{
	int err = create_slow(q, cookie, id, TAG_CHAN);

	/* It may have the slot of the timer that was first, and come to have its deadline. */
	if (!err && q->solo && q->first_word == &q->slots[id_number(q, *id)].when)
		q->first_word = NULL;
	return err;
}

/* Whether a timer's waiters, who saw @old at the latest, would miss @when. */
static bool waiters_would_miss(__u64 old, __u64 when)
{
	return old == KTIMER4_IDLE || when < old;
}

/* Arm a slot so that it counts in the tree at @time. */
static __always_inline int arm_unlock(struct kt4_queue *q, uint32_t number, __u64 tag,
				      int64_t deadline, int64_t time)
{
	bool late = time != deadline;
	int err = 0, ret;
	__u64 old;

	if (q->solo)
		q->stamp = MAX(q->stamp + 1, late ? (__u64)time : 0);
	if (!(tag & TAG_CHAN))
		store(&q->slots[number].key, q->solo ? (int64_t)q->stamp : time);
	old = slot_exchange(q, number, tag, deadline);

	/* Under the lock, since the next to move the deadline later relies on it. */
	if ((tag & TAG_WAITED && waiters_would_miss(old, deadline)) ||
	    (tag & TAG_CHAN && deadline < load_seq_cst(&q->slots[number].key)))
		err = slot_sync(q, number);
	slot_unlock(q, number, late ? tag | TAG_LATE : tag & ~TAG_LATE);
	if (tag & TAG_CHAN)
		return err ?: old != KTIMER4_IDLE;
	ret = q->solo ? cover(q, q->board, number, number, time, old, true) :
			cover(q, q->board, number, number, time, old, false);
	return err ?: ret;
}

/* At the floor, or a timer that is armed in the past again and again would starve the rest. */
static noinline int arm_late(struct kt4_queue *q, uint32_t number, __u64 tag, int64_t deadline,
			     int64_t floor)
{
	int ret;

	/* If the clock has gone back, a sync lowers the floor. */
	if (unlikely(!queue_trusts_board(q)) && floor > queue_clock(q)) {
		slot_sync(q, number);
		floor = MAX(deadline, load(&q->board->floor));
	}
	ret = arm_unlock(q, number, tag, deadline, floor);

	/* Or a visit has lowered it meanwhile, and may have missed this slot. */
	if (unlikely(load_seq_cst(&q->board->floor) < floor) && !(tag & TAG_CHAN) && ret >= 0)
		return cover(q, q->board, number, number, deadline, ret, q->solo);
	return ret;
}

int kt4__arm_unlock(struct kt4_queue *q, uint32_t number, __u64 tag, int64_t deadline)
{
	int64_t floor = load(&q->board->floor);

	if (unlikely(deadline < floor))
		return arm_late(q, number, tag, deadline, floor);
	return arm_unlock(q, number, tag, deadline, deadline);
}

static noinline int reset_slow(struct kt4_queue *q, kt4_id id, int64_t deadline, int64_t period)
{
	uint32_t number = id_number(q, id);
	__u64 tag;
	int err = slot_lock(q, id, &tag);

	if (err)
		return err;
	if (period && slot_is_bound(q, number, tag))
		period = 0;
	if (period)
		q->board->spare[number] = period;
	return kt4__arm_unlock(q, number, period ? tag | TAG_PERIODIC : tag & ~TAG_PERIODIC,
			       MAX(deadline, 1));
}

/* The stamp goes first, or a visit that interrupts us could fire the timer ahead of its ties. */
static __always_inline void arm_solo(struct kt4_queue *q, struct ktimer4_slot *slot,
				     int64_t deadline)
{
	store(&slot->key, ++q->stamp);
	compiler_barrier();
	store(&slot->when, deadline);
	compiler_barrier();
}

/* The rest of a solo reset that has not simply moved a deadline later. */
static noinline int reset_finish(struct kt4_queue *q, uint64_t number, int64_t deadline, __u64 old)
{
	int ret;

	if (likely(deadline >= load(&q->board->floor)))
		return cover(q, q->board, number, number, deadline, old, true);
	ret = kt4__arm_unlock(q, number, q->slots[number].tag, MAX(deadline, 1));
	return ret < 0 ? ret : old != KTIMER4_IDLE;
}

static __always_inline int reset(struct kt4_queue *q, kt4_id id, int64_t deadline, bool solo)
{
	uint64_t number = id & q->number_mask;
	const struct ktimer4_board *board = q->board;
	struct ktimer4_slot *slot = &q->slots[number];
	__u64 old;

	if (unlikely(!slot_is_lockless(q, number, solo) ||
		     (!solo && deadline < glance(&board->floor))))
		return reset_slow(q, id, deadline, 0);
	old = load(&slot->when);
	if (!solo) {
		if (unlikely(!compare_swap_pair(slot, &old, id ^ number, deadline, id ^ number)))
			return reset_slow(q, id, deadline, 0);
		return cover(q, board, id, number, deadline, old, false);
	}

	if (unlikely(slot->tag != (id ^ number)))
		return reset_slow(q, id, deadline, 0);
	arm_solo(q, slot, deadline);
	/* The keys covered the old deadline, and still do unless a visit has fired it. */
	if (likely((int64_t)old <= deadline && (int64_t)old > glance(&board->floor)))
		return 1;
	return reset_finish(q, number, deadline, old);
}

int kt4_reset(struct kt4_queue *q, kt4_id id, int64_t deadline_ns)
{
	return glance(&q->calls.reset)(q, id, deadline_ns);
}

int kt4_reset_periodic(struct kt4_queue *q, kt4_id id, int64_t first_ns, int64_t period_ns)
{
	if (period_ns < 1)
		return queue_error(q) ?: -EINVAL;
	return reset_slow(q, id, first_ns, period_ns);
}

/*
 * Make timer @id in its prepared slot, and arm it. This is one step, so that a walk
 * after shutdown sees either a pending timer or none.
 */
static noinline int start_locked(struct kt4_queue *q, kt4_id id, int64_t deadline, __u64 flags)
{
	uint32_t number = id_number(q, id);
	__u64 tag;

	if (!slot_lock_if(q, number, TAG_FROZEN, 0, &tag))
		return -ESHUTDOWN;
	return kt4__arm_unlock(q, number, (tag - TAG_FREE) | flags, MAX(deadline, 1));
}

static noinline int start_slow(struct kt4_queue *q, uint64_t cookie, int64_t deadline, kt4_id *id,
			       __u64 flags)
{
	int number = kt4__take_slot(q);

	if (number < 0)
		return number;
	*id = prepare_slot(&q->slots[number], cookie) | number;
	return start_locked(q, *id, deadline, flags);
}

static __always_inline int start(struct kt4_queue *q, uint64_t cookie, int64_t deadline, kt4_id *id,
				 bool solo)
{
	const struct ktimer4_board *board = q->board;
	struct ktimer4_slot *slot = q->slots;
	__u64 old = KTIMER4_IDLE;
	uint64_t number;
	__u64 tag;

	if (!take_slot(q, &number, solo))
		return start_slow(q, cookie, deadline, id, 0);
	slot += number;
	tag = prepare_slot(slot, cookie);
	*id = tag | number;
	if (unlikely(deadline < glance(&board->floor)))
		return start_locked(q, tag | number, deadline, 0);
	if (solo) {
		store(&slot->tag, tag);
		arm_solo(q, slot, deadline);
	} else if (unlikely(!compare_swap_pair(slot, &old, tag + TAG_FREE, deadline, tag))) {
		return start_locked(q, tag | number, deadline, 0);
	}
	return cover(q, board, number, number, deadline, KTIMER4_IDLE, solo);
}

int kt4_start(struct kt4_queue *q, uint64_t cookie, int64_t deadline_ns, kt4_id *id)
{
	return q->calls.start(q, cookie, deadline_ns, id);
}

int kt4_after(struct kt4_queue *q, int64_t duration_ns, uint64_t cookie)
{
	int64_t deadline = time_add(queue_clock_watch(q), duration_ns);
	kt4_id id;

	return start_slow(q, cookie, deadline, &id, TAG_ONCE);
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
	old = slot_exchange(q, number, tag, KTIMER4_IDLE);
	slot_unlock(q, number, tag & ~(TAG_PERIODIC | TAG_LATE));
	return old != KTIMER4_IDLE;
}

static __always_inline int stop(struct kt4_queue *q, kt4_id id, bool solo)
{
	uint64_t number = id & q->number_mask;
	struct ktimer4_slot *slot = &q->slots[number];
	__u64 old;

	if (unlikely(!slot_is_lockless(q, number, solo)))
		return stop_slow(q, id);
	old = load(&slot->when);
	if (unlikely(!slot_swap(slot, &old, id ^ number, KTIMER4_IDLE, id ^ number, solo)))
		return stop_slow(q, id);
	return old != KTIMER4_IDLE;
}

int kt4_stop(struct kt4_queue *q, kt4_id id)
{
	return glance(&q->calls.stop)(q, id);
}

int kt4__delete_unlock(struct kt4_queue *q, uint32_t number, __u64 tag)
{
	__u64 waited = tag & TAG_WAITED, old;

	old = slot_exchange(q, number, tag, waited ? KTIMER4_DEAD : KTIMER4_IDLE);
	/* Only shutdown fails this, and unbinds too. */
	if (slot_is_bound(q, number, tag))
		q->backend->bind(q, number, -1);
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

static __always_inline int delete(struct kt4_queue *q, kt4_id id, bool solo)
{
	uint64_t number = id & q->number_mask;
	struct ktimer4_slot *slot = &q->slots[number];
	__u64 old, freed = tag_freed(q, id);

	if (unlikely(!slot_is_lockless(q, number, solo) || freed <= TAG_FLAGS))
		return delete_slow(q, id);
	old = load(&slot->when);
	if (unlikely(!slot_swap(slot, &old, id ^ number, KTIMER4_IDLE, freed, solo)))
		return delete_slow(q, id);
	free_push(q, number, slot, solo);
	return old != KTIMER4_IDLE;
}

int kt4_delete(struct kt4_queue *q, kt4_id id)
{
	return glance(&q->calls.delete)(q, id);
}

enum { shared_is_solo, solo_is_solo };

#define DEFINE_CALLS(kind)									\
static int kind##_create(struct kt4_queue *q, uint64_t cookie, kt4_id *id)			\
{												\
	return create(q, cookie, id, kind##_is_solo);						\
}												\
static int kind##_start(struct kt4_queue *q, uint64_t cookie, int64_t deadline, kt4_id *id)	\
{												\
	return start(q, cookie, deadline, id, kind##_is_solo);					\
}												\
static int kind##_reset(struct kt4_queue *q, kt4_id id, int64_t deadline)			\
{												\
	return reset(q, id, deadline, kind##_is_solo);						\
}												\
static int kind##_stop(struct kt4_queue *q, kt4_id id)						\
{												\
	return stop(q, id, kind##_is_solo);							\
}												\
static int kind##_delete(struct kt4_queue *q, kt4_id id)					\
{												\
	return delete(q, id, kind##_is_solo);							\
}												\
const struct timer_calls kt4__##kind##_calls = {						\
	kind##_create, kind##_start, kind##_reset, kind##_stop, kind##_delete			\
}

DEFINE_CALLS(shared);
DEFINE_CALLS(solo);

static const struct timer_calls *calls_of(const struct kt4_queue *q)
{
	return q->solo ? &kt4__solo_calls : &kt4__shared_calls;
}

static int checked_reset(struct kt4_queue *q, kt4_id id, int64_t deadline)
{
	return id > q->number_mask ? calls_of(q)->reset(q, id, deadline) : stop_slow(q, id);
}

static int checked_stop(struct kt4_queue *q, kt4_id id)
{
	return id > q->number_mask ? calls_of(q)->stop(q, id) : stop_slow(q, id);
}

static int checked_delete(struct kt4_queue *q, kt4_id id)
{
	return id > q->number_mask ? calls_of(q)->delete(q, id) : stop_slow(q, id);
}

/* Only a queue that has given pages back pays for this. The slow path names the error. */
void kt4__check_ids(struct kt4_queue *q)
{
	store(&q->calls.reset, checked_reset);
	store(&q->calls.stop, checked_stop);
	store(&q->calls.delete, checked_delete);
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
