// SPDX-License-Identifier: GPL-2.0-only
/*
 * A queue's life: making it, setting it up, growing it, and ending it.
 *
 * Memory for a slot, its place in the heap or tree included, is taken when the queue
 * grows, so arming cannot fail. Ending a queue frees pages and sifts nothing.
 */

#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "queue/clock.h"
#include "queue/entry.h"
#include "queue/life.h"
#include "queue/mapped_tree.h"
#include "queue/plain_heap.h"
#include "queue/quota.h"
#include "queue/visit.h"
#include "queue/waiters.h"

/* Slots that are charged, allocated and initialised together. */
#define GROW_STEP	1024

/* @offset is the queue's clock minus CLOCK_MONOTONIC. */
struct kt4_queue *kt4_queue_create(const struct kt4_platform *platform,
				   struct kt4_stats __percpu *stats, kuid_t uid, s64 offset)
{
	struct kt4_queue *q = kzalloc(sizeof(*q), KT4_QUEUE_GFP);
	static atomic64_t serial;

	if (!q)
		return NULL;
	q->platform = platform;
	q->clock = CLOCK_MONOTONIC;
	q->now = platform->now;
	kt4_entry_init(q);
	spin_lock_init(&q->base.lock);
	kt4_base_init(&q->base, q->home->cpu, stats);
	q->base.offset = offset;
	kt4_plain_init(q);

	INIT_LIST_HEAD(&q->readers);
	init_waitqueue_head(&q->pollers);
	address_space_init_once(&q->mapped.mapping);
	mutex_init(&q->setup_lock);
	mutex_init(&q->plain_lock);
	q->max_timers = min(KTIMER4_DEFAULT_TIMERS, kt4_quota_per_queue());
	q->serial = atomic64_inc_return(&serial);
	q->uid = uid;
	return q;
}

int kt4_queue_lock_setup(struct kt4_queue *q)
{
	if (mutex_lock_killable(&q->setup_lock))
		return -EINTR;
	if (READ_ONCE(q->shutdown)) {
		mutex_unlock(&q->setup_lock);
		return -ESHUTDOWN;
	}
	return 0;
}

static int setup_clock(struct kt4_queue *q, clockid_t clock, s64 offset)
{
	int err = 0;

	if (clock == CLOCK_MONOTONIC)
		return 0;
	spin_lock_irq(&q->base.lock);
	if (q->shutdown) {
		err = -ESHUTDOWN;
	} else if (q->blocked) {
		err = -EBUSY;
	} else {
		kt4_clock_set(q, clock, offset);
		kt4_entry_follow_clock(q);
		kt4_plain_follow_clock(q);
	}
	spin_unlock_irq(&q->base.lock);
	return err;
}

static void setup_apply(struct kt4_queue *q, u32 flags, u32 max_timers, s64 slack)
{
	/* A first timer may have got some of its memory, and then failed. */
	q->kind->free(q);
	q->set_up = true;
	if (max_timers)
		WRITE_ONCE(q->max_timers, max_timers);
	if (flags & KTIMER4_OWNED) {
		q->owner = current->mm;
		mmgrab(q->owner);
		q->owner_pid = get_pid(task_tgid(current));
	}

	spin_lock_irq(&q->base.lock);
	WRITE_ONCE(q->slack, slack);
	if (flags & KTIMER4_MAPPED)
		kt4_mapped_init(q, flags);
	spin_unlock_irq(&q->base.lock);
	/* Pairs with the acquire in kt4_queue_flags(). */
	smp_store_release(&q->flags, flags);
}

/* If @flags name a clock, @offset is what the time namespace adds to it. */
int kt4_queue_setup(struct kt4_queue *q, u32 flags, u32 max_timers, s64 slack, s64 offset)
{
	int err;

	if (max_timers > kt4_quota_per_queue())
		return -E2BIG;
	/* This keeps out a plain call that would make the first timer. */
	if (mutex_lock_killable(&q->plain_lock))
		return -EINTR;
	err = kt4_queue_lock_setup(q);
	if (!err) {
		if (q->set_up || q->nr_slots)
			err = -EBUSY;
		else
			err = setup_clock(q, kt4_clock_for(flags), offset);
		if (!err)
			setup_apply(q, flags, max_timers, slack);
		mutex_unlock(&q->setup_lock);
	}
	mutex_unlock(&q->plain_lock);
	return err;
}

/* Move the queue to another time namespace. Its deadlines keep their values. */
void kt4_queue_set_offset(struct kt4_queue *q, s64 offset)
{
	struct kt4_visit visit;

	if (!kt4_visit_begin(&visit, q, false)) {
		q->base.now += offset - q->base.offset;
		WRITE_ONCE(q->base.offset, offset);
		/* Whatever the entry is armed for, it is now armed for another time. */
		q->base.wake = -1;
		q->base.adjust.next_sample = 0;
		q->base.adjust.next_slice = 0;
		if (q->guards)
			q->guards->retime(q);
	}
	kt4_visit_end(&visit);
}

/* Add between one and @count slots, as the user's quota allows. */
static int grow_step(struct kt4_queue *q, u32 count, struct vm_area_struct *vma)
{
	int granted = kt4_quota_charge(q->uid, count), err;
	u32 slots = q->nr_slots + granted;
	struct kt4_visit visit;

	if (granted < 0)
		return granted;
	err = q->kind->provide(q, slots, vma);
	if (!err) {
		err = kt4_visit_begin(&visit, q, false);
		if (!err) {
			q->kind->grow(q, slots);
			WRITE_ONCE(q->nr_slots, slots);
		}
		kt4_visit_end(&visit);
	}
	if (err)
		kt4_quota_uncharge(q->uid, granted);
	else
		WRITE_ONCE(q->charged, q->charged + granted);
	return err;
}

/*
 * Grow to @slots, and fill in the mapping @vma unless that is NULL. Returns how many
 * there are then, or an error if it could add none.
 */
int kt4_queue_grow(struct kt4_queue *q, u32 slots, struct vm_area_struct *vma)
{
	int ret = kt4_queue_lock_setup(q);
	u32 before;

	if (ret)
		return ret;
	before = q->nr_slots;
	while (!ret && q->nr_slots < slots) {
		u32 count = min_t(u32, slots - q->nr_slots, GROW_STEP);

		ret = fatal_signal_pending(current) ? -EINTR : grow_step(q, count, vma);
	}
	if (!ret || q->nr_slots > before)
		ret = q->nr_slots;
	mutex_unlock(&q->setup_lock);
	return ret;
}

/* No visit begins after this, and one that is under way ends when it next takes the lock. */
int kt4_queue_shutdown(struct kt4_queue *q)
{
	int err;

	spin_lock_irq(&q->base.lock);
	err = q->shutdown ? -ESHUTDOWN : 0;
	WRITE_ONCE(q->shutdown, true);
	while (kt4_wake_anyone(q)) {
		spin_unlock_irq(&q->base.lock);
		cond_resched();
		spin_lock_irq(&q->base.lock);
	}
	spin_unlock_irq(&q->base.lock);

	if (q->guards)
		q->guards->shutdown(q);
	kt4_entry_delete(q);
	wake_up_all(&q->pollers);
	return err;
}

/* Shut down a queue that nothing maps and no plain call is using, and free its timers. */
void kt4_queue_end(struct kt4_queue *q)
{
	kt4_queue_shutdown(q);
	mutex_lock(&q->setup_lock);
	spin_lock_irq(&q->base.lock);
	WRITE_ONCE(q->nr_slots, 0);
	spin_unlock_irq(&q->base.lock);

	q->kind->free(q);
	kt4_quota_uncharge(q->uid, q->charged);
	WRITE_ONCE(q->charged, 0);
	mutex_unlock(&q->setup_lock);
}

void kt4_queue_destroy(struct kt4_queue *q)
{
	kt4_queue_end(q);
	if (q->owner)
		mmdrop(q->owner);
	put_pid(q->owner_pid);
	mutex_destroy(&q->setup_lock);
	mutex_destroy(&q->plain_lock);
	kfree(q);
}
