/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_QUEUE_H
#define KT4_QUEUE_H

#include <linux/mutex.h>
#include <linux/uidgid.h>

#include "engine/node.h"
#include "heap/table.h"

/*
 * A queue's memory for one timer. It lives as long as the queue, however often
 * it is reused. In a mapped queue it ends after @shared.
 */
struct kt4_slot {
	struct list_head ready;		/* ready_lock; prev is NULL if not listed */
	union {
		struct ktimer4_node node;
		struct kt4_shared shared;
		struct ktimer4_core core;
	};
	u64 id;				/* the timer's, or while free, the next one's */
	u64 cookie;
	u32 next_free;			/* the next free slot's number + 1, or 0 */
	bool live;
	bool once;			/* deleted when its event is delivered */
};

struct kt4_queue {
	struct kt4_sink sink;
	u64 serial;			/* tells a shared queue from two, in fdinfo */
	kuid_t uid;			/* whose quota the slots count against */

	/* The mutex guards these, and all that a plain timer's calls change. */
	struct mutex mutex;
	bool set_up;
	bool mapped;			/* release-stored, once */
	bool shutdown;			/* may be read without the mutex */
	u32 max_timers;
	u32 nr_slots;			/* release-stored; only grows */
	u32 nr_timers;			/* plain: live ones */
	u32 first_free;			/* plain: as kt4_slot.next_free */
	struct kt4_table slots;
	struct kt4_table words;		/* mapped: of struct ktimer4_slot */

	/* Slots that have fired, oldest first. Some may have been claimed since. */
	spinlock_t ready_lock;
	struct list_head ready;
	unsigned long fired;

	wait_queue_head_t readers;	/* for any event, or shutdown */
	wait_queue_head_t others;	/* sleepers and slot waiters, for shutdown */
	atomic_t slot_waiters;
	struct fasync_struct *fasync;

	/* See notify_in_backlog(). */
	atomic_t owed;			/* a notification */
	struct kt4_sink notifier_sink;
	struct ktimer4_core notifier;
};

static inline bool kt4_queue_mapped(const struct kt4_queue *q)
{
	/* Pairs with the release in kt4_queue_setup(). */
	return smp_load_acquire(&q->mapped);
}

static inline u32 kt4_queue_slots(const struct kt4_queue *q)
{
	/* Pairs with the release in kt4_queue_grow(). */
	return smp_load_acquire(&q->nr_slots);
}

static inline struct kt4_slot *kt4_queue_slot(struct kt4_queue *q, u64 number)
{
	return number < kt4_queue_slots(q) ? kt4_table_get(&q->slots, number) : NULL;
}

/* In place of the time at which a wait gives up: fail with -EAGAIN instead. */
#define KT4_NONBLOCK	(-1)

struct kt4_queue *kt4_queue_create(kuid_t uid, s64 offset);
void kt4_queue_destroy(struct kt4_queue *q);
int kt4_queue_lock(struct kt4_queue *q);
int kt4_queue_setup(struct kt4_queue *q, bool mapped, u32 max_timers, s64 slack);
int kt4_queue_grow(struct kt4_queue *q, u32 count);
int kt4_queue_shutdown(struct kt4_queue *q);
u32 kt4_queue_count_armed(struct kt4_queue *q);

unsigned int kt4_queue_ready(struct kt4_queue *q, struct kt4_slot **slots, unsigned int max);
bool kt4_queue_readable(struct kt4_queue *q);
void kt4_queue_wake_slot(struct kt4_queue *q, struct kt4_slot *slot);
int kt4_queue_wait_any(struct kt4_queue *q, s64 *until);
int kt4_queue_wait_slot(struct kt4_queue *q, struct kt4_slot *slot, u64 id, s64 *until);
int kt4_queue_sleep(struct kt4_queue *q, s64 deadline);

#endif /* KT4_QUEUE_H */
