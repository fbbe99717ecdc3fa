/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A queue is one user's timers.
 *
 * They wait in a heap of its own if it is plain, or under a tree if it is mapped.
 * Its owner runs that when it visits, that is, in any read, wait, arming call or
 * poll (visit.c). One entry in a per-CPU heap stands for them all, and tells the
 * owner when to come (entry.c).
 *
 * base.lock guards all that does not say otherwise. Slots are reached under it, or
 * under the mutex that keeps the queue from growing.
 */
#ifndef KT4_QUEUE_H
#define KT4_QUEUE_H

#include <linux/fs.h>
#include <linux/mutex.h>
#include <linux/rbtree.h>
#include <linux/uidgid.h>

#include "engine/adjust.h"
#include "heap/table.h"
#include "schedule/schedule.h"
#include "tick/tick.h"

/* How long a woken reader has before one more is woken in its place. */
#define KT4_RECHECK_NS	(200 * NSEC_PER_USEC)

struct kt4_queue;
struct kt4_visit;

/**
 * struct kt4_platform - what a queue runs on: the machine, or a test
 * @now: read CLOCK_MONOTONIC
 * @local: the calling CPU's base for the queue's entry
 */
struct kt4_platform {
	ktime_t (*now)(void);
	struct kt4_base *(*local)(const struct kt4_queue *q);
};

/**
 * struct kt4_kind - what differs between plain and mapped queues
 * @provide: get the memory for @slots in all, and put it in @vma unless that is NULL
 * @grow: take in the new slots
 * @free: give back all that @provide has got
 * @prune: drop claimed events from the ready array, and return how many are left
 * @find_events: fill the ready array, or else do a slice of the chores. It may
 *	yield, and returns 0 or why it has stopped.
 * @await: return when a thread that waits for slot @number should wake; 0 for now
 * @tick: examine the first timer, which is due. Returns whether the owner must come.
 * @tick_suffices: whether the queue is so small that @tick can do all its work
 * @describe: fill in @timer, and return whether slot @number holds one
 *
 * All but @provide and @free are called under the queue's lock, at base.now.
 */
struct kt4_kind {
	int (*provide)(struct kt4_queue *q, u32 slots, struct vm_area_struct *vma);
	void (*grow)(struct kt4_queue *q, u32 slots);
	void (*free)(struct kt4_queue *q);
	unsigned int (*prune)(struct kt4_queue *q);
	int (*find_events)(struct kt4_visit *visit, struct kt4_errand errand);
	s64 (*await)(struct kt4_queue *q, u32 number);
	bool (*tick)(struct kt4_queue *q);
	bool (*tick_suffices)(const struct kt4_queue *q);
	bool (*describe)(const struct kt4_queue *q, u32 number, struct ktimer4_timer *timer);
};

/**
 * struct kt4_guard_hooks - what a queue tells the deadlines that the kernel enforces
 * @sync: slot @number may have an earlier deadline. Returns whether it has a guard.
 * @retime: the queue's clock has jumped
 * @shutdown: the queue has been shut down. Only this is called without the lock.
 */
struct kt4_guard_hooks {
	bool (*sync)(struct kt4_queue *q, u32 number);
	void (*retime)(struct kt4_queue *q);
	void (*shutdown)(struct kt4_queue *q);
};

/* entry.c has the transitions. */
enum kt4_entry_state {
	KT4_ENTRY_ARMED,		/* for whatever the watchers must next be woken for */
	KT4_ENTRY_CALLING,		/* they have been woken, and one of them must visit */
	KT4_ENTRY_RESTING,		/* none relies on it, so it need not be armed */
	KT4_ENTRY_STATES
};

/* The part that only a plain queue has. Its heap is the queue's base. */
struct kt4_plain {
	struct kt4_table slots;		/* of struct kt4_slot */
	struct kt4_table chunks;	/* of the heap */
	u32 first_free;			/* as kt4_slot.next_free; under plain_lock */
	u32 id_step;			/* what a generation adds to an id; likewise */
	s64 latest;			/* no timer has fired at a later time */
	u32 unchecked;			/* slots, since the clock stepped back */
};

/* The part that only a mapped queue has. */
struct kt4_mapped {
	struct kt4_schedule schedule;
	struct kt4_table board;		/* and the spare words */
	struct pid *thread;		/* under KTIMER4_ONE_THREAD; changed by xchg() */
	struct address_space mapping;	/* of its file, so that pages can be unmapped */
	unsigned long address;		/* of the latest mapping; a hint */
};

/* Wakes a timer in a per-CPU heap at a time on another clock; see clock.c. */
struct kt4_relay {
	struct hrtimer timer;
	struct kt4_queue *q;
	void (*arm)(struct kt4_queue *q);
	s64 expiry;			/* the hrtimer's, or KT4_NEVER */
	unsigned int home;		/* the CPU for which it was started */
	bool expiring;			/* its callback is calling @arm */
};

struct kt4_queue {
	struct kt4_base base;		/* base.wake is what the entry is armed for */
	const struct kt4_platform *platform;	/* constant */
	const struct kt4_kind *kind;	/* changes under setup_lock too */
	clockid_t clock;		/* likewise; base.offset is its time namespace's */
	ktime_t (*now)(void);		/* likewise; reads that clock */
	u32 nr_slots;			/* likewise */
	bool shutdown;			/* may be read without the lock */
	unsigned long fired;

	struct ktimer4 entry;
	enum kt4_entry_state state;
	struct kt4_base *home;		/* the entry's base, whose counters show this queue */
	u32 shown_len, shown_zombies;	/* there */
	bool had_timers;		/* when its entry was last set */
	unsigned int lowerings;		/* of the entry, since it last expired */
	s64 recheck;			/* when to repeat a wake-up, or KT4_NEVER */

	struct list_head readers;	/* of struct kt4_waiter; real-time ones first */
	struct rb_root waiters;		/* the same, by slot number */
	u32 blocked;			/* how many of both there are */
	wait_queue_head_t pollers;
	struct fasync_struct *fasync;
	struct kt4_guard_hooks *guards;	/* or NULL; set under setup_lock too, before shutdown */

	/* Constant once setup_lock has been dropped with set_up true. */
	struct mutex setup_lock;	/* also serialises growth; never held over a user copy */
	bool set_up;
	u32 flags;			/* KTIMER4_MAPPED and so on; release-stored */
	u32 max_timers;
	s64 slack;
	struct mm_struct *owner;	/* under KTIMER4_OWNED */
	struct pid *owner_pid;		/* likewise */
	atomic_t mappings;

	struct mutex plain_lock;	/* a plain queue's timers change only under this */
	struct kt4_plain plain;
	struct kt4_mapped mapped;

	u64 serial;			/* tells a shared queue from two, in fdinfo */
	u32 charged;			/* slots' worth of quota; changes under setup_lock */
	kuid_t uid;			/* whose quota the slots count against */
	struct kt4_ready ready;
	struct kt4_relay relay;		/* the entry's */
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

/* When the watchers must be woken for a timer that is not in the ready array. */
static inline s64 kt4_queue_due(const struct kt4_queue *q)
{
	return kt4_queue_mapped(q) ? kt4_schedule_due(&q->mapped.schedule) :
				     kt4_heap_min(&q->base.heap);
}

/* When they must be woken for chores, the work that is done ahead of time. */
static __always_inline s64 kt4_queue_chores_due(const struct kt4_queue *q)
{
	if (kt4_queue_mapped(q))
		return kt4_schedule_sweep_due(&q->mapped.schedule);
	/* The program's own calls do a forced adjust, unless it becomes urgent. */
	return q->base.adjust.urgent ? kt4_adjust_due(&q->base) : kt4_sample_due(&q->base);
}

/* The time on the queue's clock. */
static inline s64 kt4_queue_now(const struct kt4_queue *q)
{
	typeof(q->now) now = READ_ONCE(q->now);

	return now() + READ_ONCE(q->base.offset);
}

/* The time, 1 at least, that q->clock shows outside any namespace when ours shows @time. */
static inline s64 kt4_queue_machine_time(const struct kt4_queue *q, s64 time)
{
	if (time == KT4_NEVER)
		return time;
	/* An hrtimer would take a negative time for an overflow, and never expire. */
	return max(kt4_add_sat(time, -READ_ONCE(q->base.offset)), 1LL);
}

/* When a thread that waits on a slot whose word holds @when should wake. */
static inline s64 kt4_queue_wake_time(const struct kt4_queue *q, u64 when)
{
	if (when == KTIMER4_IDLE)
		return KT4_NEVER;
	/* A fired or dead word is negative. Waiters with slack share ticks on a grid. */
	return (s64)when <= q->base.now ? 0 : kt4_key_for(when, q->slack);
}

#endif /* KT4_QUEUE_H */
