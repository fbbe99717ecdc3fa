/* SPDX-License-Identifier: MIT */
/*
 * The back end that runs in this process. It has no thread: the schedule runs in
 * whichever thread fetches, and a timerfd, which is the queue's descriptor, says when
 * one should. Each file uses only those after it:
 *
 *	process.c	the queue's life, and changes to it
 *	manual.c	moving a manual clock
 *	reader.c	fetching events, and keeping the descriptor true
 *	waiter.c	waiting for one slot, or for a time
 *	sleeper.c	blocking, signals and cancellation
 *	memory.c, cgroup.c, bell.c, alarm.c
 */
#ifndef KT4_PROCESS_H
#define KT4_PROCESS_H

#include <poll.h>
#include <signal.h>

#include "bell.h"
#include "queue.h"

#pragma GCC visibility push(hidden)
#include "schedule.h"
#pragma GCC visibility pop

/* In a circular list, or its head. */
struct link {
	struct link *next, *prev;
};

/* The lists of blocked calls. Those that wait for a slot are spread by its number. */
enum { WAITER_LISTS = 64, IDLERS = WAITER_LISTS, SEATED, STANDING, NR_LISTS };

/*
 * The lock guards all of this, each sleeper, and changes to a manual clock. But if
 * @lockless, the schedule and the alarm are the owner's, who locks only to block or grow.
 */
struct process {
	struct kt4_queue *q;
	bool lockless;		/* the queue is solo, and its clock is real */
	bool watched;		/* the descriptor is kept true for the program */
	bool handed_out;	/* and kt4_fd() has no more to do */
	bool shutdown;
	bool preempt_rt;	/* where a timerfd waits for a kernel thread of low priority */
	unsigned int seated;	/* the length of that list */
	int64_t ready_due;	/* when to wake the program for the ready array */
	struct alarm alarm;
	struct kt4_schedule schedule;
	struct kt4_ready ready;

	struct lock lock;
	struct bells bells;
	struct link blocked[NR_LISTS];
};

/* A call that may block. */
struct sleeper {
	struct link link;
	struct process *p;
	int64_t until;		/* the call's own limit */
	/* Returns the call's result, or else 0 and may lower wake_at. NULL in a sleep. */
	int (*check)(struct sleeper *sleeper, int64_t *now);
	/* If not NULL, runs once the call is off its list, however it ends. */
	void (*left)(struct sleeper *sleeper, int64_t now);
	int64_t wake_at;	/* 0 once it has been woken */
	uint32_t number;	/* of the slot that it waits for */

	/* It sleeps in ppoll() on @polled, a bell or both, or else on the futex @woken. */
	bool in_poll;
	struct pollfd *polled;
	bool needs_no_bell;	/* since @polled says all that it needs to know */
	struct bell *bell;
	bool bell_rang;
	uint32_t woken;

	bool holds_signals;
	sigset_t mask;		/* the caller's, meanwhile */
};

/* The sleeper after @s on list @list, or with NULL the first. Returns NULL at the end. */
static inline struct sleeper *next_on(struct process *p, unsigned int list, const struct sleeper *s)
{
	struct link *next = s ? s->link.next : p->blocked[list].next;

	return next == &p->blocked[list] ? NULL : (struct sleeper *)next;
}

static inline void link_add(struct link *link, struct link *list)
{
	*link = (struct link){ list, list->prev };
	link->prev->next = link;
	list->prev = link;
}

static inline void link_remove(const struct link *link)
{
	link->prev->next = link->next;
	link->next->prev = link->prev;
}

/* These two are for a thread that may use the queue's timers. */
static inline void schedule_lock(struct process *p)
{
	if (!p->lockless)
		lock(&p->lock);
}

static inline void schedule_unlock(struct process *p)
{
	if (!p->lockless)
		unlock(&p->lock);
}

#pragma GCC visibility push(hidden)
int kt4__process_fetch(struct kt4_queue *q, int64_t until);
int kt4__process_fetch_due(struct kt4_queue *q, int64_t due_by);
void kt4__process_drained(struct kt4_queue *q);
/* Locked: when the program should next fetch. */
int64_t kt4__readers_due(const struct process *p);
/* Locked: tell the descriptor and the readers what the schedule last published. */
int kt4__readers_tell(struct process *p, int64_t now);

int kt4__process_wait(struct kt4_queue *q, uint32_t number, int64_t until);
int kt4__process_wait_fd(struct kt4_queue *q, uint32_t number, int fd, short events);
int kt4__process_sleep(struct kt4_queue *q, int64_t deadline);
/* Locked: wake those waiters who would miss the deadline of slot @number. */
int kt4__waiters_tell(struct process *p, uint32_t number, int64_t now);

/* Block on list @list. Returns what the sleeper's check does, 0 at its limit, or an error. */
int kt4__sleeper_block(struct sleeper *sleeper, unsigned int list);
/* Locked: have it check again. */
int kt4__sleeper_wake(struct sleeper *sleeper);
/* Locked: wake all who meant to wake by @now. */
int kt4__sleepers_wake(struct process *p, int64_t now);
/* Keep signals for its next sleep, which they then end. */
void kt4__sleeper_hold_signals(struct sleeper *sleeper);

int kt4__memory_map(struct kt4_queue *q);
/* Under grow_lock: get each page that a queue of @slots can touch. */
int kt4__memory_provide(struct kt4_queue *q, uint32_t slots);
int kt4__memory_trim(struct kt4_queue *q, size_t offset, size_t length, bool refill);
#pragma GCC visibility pop

#endif /* KT4_PROCESS_H */
