/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A queue is one user's timers: the lower level of heaps.
 *
 * Its timers wait in a heap of its own, which its owner runs when it visits, that
 * is, in any read, wait, arming or poll (visit.c). One entry in a per-CPU heap
 * stands for them all, and tells the owner when to come (entry.c).
 *
 * base.lock guards all that does not say otherwise. Slots are reached under it, or
 * under the mutex that keeps the queue from growing.
 */
#ifndef KT4_QUEUE_H
#define KT4_QUEUE_H

#include <linux/mutex.h>
#include <linux/nospec.h>
#include <linux/rbtree.h>
#include <linux/uidgid.h>

#include "engine/slot.h"
#include "queue/marks.h"
#include "tick/tick.h"

#define KT4_SLOTS_PER_BLOCK	128

struct kt4_queue;
struct kt4_watchdog;

/**
 * struct kt4_host - what a queue runs on: the machine, or a test
 * @now: read CLOCK_MONOTONIC
 * @local: the calling CPU's base for the queue's entry
 */
struct kt4_host {
	ktime_t (*now)(void);
	struct kt4_base *(*local)(const struct kt4_queue *q);
};

/* Slots that have fired, oldest first. Some may have been claimed since. */
struct kt4_ready {
	unsigned int count;
	struct ktimer4_candidate events[KTIMER4_FETCH_MAX];	/* with when 0 if one has left */
};

/* What a plain queue keeps beside a slot's words. */
struct kt4_plain_slot {
	s64 period;
	u32 next_free;			/* the next free slot's number + 1, or 0 */
	bool live;
	bool once;			/* deleted when its event is delivered */
};

struct kt4_queue {
	struct kt4_base base;		/* base.wake is what the entry is armed for */
	const struct kt4_host *host;	/* constant */
	struct kt4_table slots;		/* of struct kt4_slot */
	struct kt4_table chunks;	/* of the heap */
	struct kt4_marks marks;
	u32 nr_slots;			/* changes under setup_lock too */
	bool shutdown;			/* may be read without the lock */
	unsigned long fired;

	struct ktimer4 entry;
	enum kt4_class class;		/* the entry's */
	struct kt4_base *home;		/* the entry's base, whose counters show this queue */
	u32 shown_len, shown_zombies;	/* there */
	bool announced;			/* watchers know of all that is due, and must visit */
	bool clean_head;		/* the tick found the first key stale */
	s64 recheck;			/* when to repeat a wake-up or signal, or KT4_NEVER */

	struct list_head readers;	/* of struct kt4_waiter; real-time ones first */
	struct rb_root waiters;		/* the same, by slot number */
	wait_queue_head_t pollers;
	struct fasync_struct *fasync;
	struct kt4_watchdog *watchdog;

	/* Constant once setup_lock has been dropped with set_up true. */
	struct mutex setup_lock;	/* also serialises growth; never held over a user copy */
	bool set_up;
	u32 flags;			/* KTIMER4_MAPPED and so on; release-stored */
	u32 max_timers;
	struct mm_struct *owner;	/* under KTIMER4_OWNED */
	atomic_t mappings;

	/* A plain queue's ids, cookies and periods. Its deadlines change only under this. */
	struct mutex plain_lock;
	struct kt4_table plain;		/* of struct kt4_plain_slot */
	u32 first_free;			/* as kt4_plain_slot.next_free */

	u64 serial;			/* tells a shared queue from two, in fdinfo */
	kuid_t uid;			/* whose quota the slots count against */
	struct kt4_ready ready;
};

static inline u32 kt4_queue_flags(const struct kt4_queue *q)
{
	/* Pairs with the release in kt4_queue_setup(). */
	return smp_load_acquire(&q->flags);
}

static inline bool kt4_queue_mapped(const struct kt4_queue *q)
{
	return kt4_queue_flags(q) & KTIMER4_MAPPED;
}

/* The time on the queue's clock. */
static inline s64 kt4_queue_now(const struct kt4_queue *q)
{
	return q->host->now() + READ_ONCE(q->base.slots.offset);
}

/* The CLOCK_MONOTONIC time, 1 at least, at which the queue's clock shows @time. */
static inline s64 kt4_queue_host_time(const struct kt4_queue *q, s64 time)
{
	if (time == KT4_NEVER)
		return time;
	/* An hrtimer would take a negative time for an overflow, and never expire. */
	return max(kt4_add_sat(time, -READ_ONCE(q->base.slots.offset)), 1LL);
}

static inline struct kt4_slot *kt4_queue_slot(const struct kt4_queue *q, u32 number)
{
	return kt4_table_item(&q->slots, struct kt4_slot, KT4_SLOTS_PER_BLOCK, number);
}

static inline struct ktimer4_slot *kt4_queue_words(const struct kt4_queue *q,
						   const struct kt4_slot *slot)
{
	return kt4_slot_words(&q->base, slot->number);
}

/* The slot whose number userspace has given, or NULL. */
static inline struct kt4_slot *kt4_queue_find(const struct kt4_queue *q, u64 number)
{
	if (number >= q->nr_slots)
		return NULL;
	return kt4_queue_slot(q, array_index_nospec(number, q->nr_slots));
}

/* The earliest time at which a timer may be due. */
static inline s64 kt4_queue_due(const struct kt4_queue *q)
{
	return min(kt4_heap_min(&q->base.heap), kt4_marks_bound(&q->marks));
}

#endif /* KT4_QUEUE_H */
