/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What has happened to each timer of one queue. The books take no lock, so that
 * they do not order the calls under test, and may lie in memory that processes
 * share. Any breach of a promise ends the process with a message.
 */
#ifndef TORTURE_BOOKS_H
#define TORTURE_BOOKS_H

#include <err.h>
#include <stdatomic.h>
#include <stdbool.h>

#include <ktimer4.h>

#define MAX_LIVES (1 << 16)

#define require(condition, ...)			\
do {						\
	if (!(condition))			\
		errx(1, __VA_ARGS__);		\
} while (0)

enum verb { RESET, PERIODIC, STOP, DELETE, DELETE_SYNC };

struct totals {
	atomic_ulong armings, cancellations, deliveries, ticks, stale_ids;
};

/* One timer from creation to deletion. Its cookie is its index. */
struct life {
	_Atomic kt4_id id;		/* 0 until known */
	_Atomic int64_t not_before;	/* of an "after" timer; otherwise 0 */
	_Atomic uint64_t floor;		/* a change that overrode all before it, and when */
	atomic_uint started, finished;	/* changes */
	atomic_int open;		/* armings with no outcome yet */
	atomic_uint died;		/* when it was known to be deleted, or 0 */
	atomic_bool doomed;		/* it may have been deleted */
	atomic_bool handling;		/* kt4_dispatch() is running its handler */
	atomic_bool freed;		/* kt4_delete_sync() has returned */
	bool chan;			/* set before its id is */
};

struct books {
	struct totals totals;
	atomic_uint clock;		/* orders floors and deaths against reads */
	atomic_uint nr_lives;
	struct life lives[MAX_LIVES];
};

/* One call that changes a timer */
struct change {
	struct life *life;
	enum verb verb;
	int64_t deadline, period;	/* to pass to the call */
	unsigned int serial;
	bool alone;			/* all earlier changes had returned */
	bool stale;			/* the timer was dead already */
};

/* NULL once the books are full. */
struct life *new_life(struct books *books);
void book_after(struct books *books, struct life *life, int64_t delay);

struct change begin_change(struct life *life, enum verb verb, int64_t deadline);
void end_change(struct books *books, const struct change *change, int result);

/* @began is the books' clock from before the call. Returns whether it is a tick. */
bool book_event(struct books *books, const struct kt4_event *event, unsigned int began);

/* Totals alone: armings that are still to be delivered or cancelled. */
long outstanding(const struct totals *totals);

#endif /* TORTURE_BOOKS_H */
