/* SPDX-License-Identifier: MIT */
/*
 * A back end keeps the time for a queue's slots: the module does, or else code
 * in this process. Each operation means what the ioctl of that name does on a
 * mapped queue, and returns a negative errno on failure. Those that block are
 * cancellation points unless @until is 0 or less.
 *
 * Opening fills in the queue's backend, max_timers and fd, and gives it its mapping
 * with queue_lay_out().
 */
#ifndef KT4_BACKEND_H
#define KT4_BACKEND_H

#include <linux/ktimer4.h>
#include <stdbool.h>

#include "ktimer4.h"

/* Those marked "?" may be NULL. */
struct backend {
	int kind;		/* for kt4_backend() */
	int (*grow)(struct kt4_queue *q, uint32_t slots);
	/* These bytes of the mapping go, or with @refill come back. */
	int (*trim)(struct kt4_queue *q, size_t offset, size_t length, bool refill);
	int (*sync)(struct kt4_queue *q, uint32_t number);
	/* These two leave their events on the board, and return how many there are. */
	int (*fetch)(struct kt4_queue *q, int64_t until);
	int (*fetch_due)(struct kt4_queue *q, int64_t due_by);
	/* ? Each event on the board has been tried. */
	void (*drained)(struct kt4_queue *q);
	/* ? The program has asked for the descriptor, and may poll it from now on. */
	int (*watched)(const struct kt4_queue *q);
	int (*disown)(struct kt4_queue *q);	/* ? */
	int (*wait)(struct kt4_queue *q, uint32_t number, int64_t until);
	int (*wait_fd)(struct kt4_queue *q, uint32_t number, int fd, short events);
	int (*bind)(struct kt4_queue *q, uint32_t number, int fd);	/* ? */
	int (*sleep)(struct kt4_queue *q, int64_t deadline);
	int (*blocked)(struct kt4_queue *q);
	/* The clock may have jumped. Any thread may call this, even from a signal handler. */
	void (*clock_jumped)(struct kt4_queue *q);
	int (*shutdown)(struct kt4_queue *q);
	/* A forked child has the queue's descriptors and heap memory, but not its mappings. */
	void (*close)(struct kt4_queue *q, bool forked);
};

#pragma GCC visibility push(hidden)
/* @via is a descriptor to open it through, or NULL. @watchdog is NULL for any other queue. */
int kt4__module_open(struct kt4_queue *q, const struct kt4_options *options, const int *via,
		     const struct ktimer4_watchdog *watchdog);
int kt4__process_open(struct kt4_queue *q, const struct kt4_options *options);
int kt4__process_advance(struct kt4_queue *q, int64_t duration);
int kt4__process_advance_next(struct kt4_queue *q, int64_t limit);
#pragma GCC visibility pop

#endif /* KT4_BACKEND_H */
