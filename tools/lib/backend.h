/* SPDX-License-Identifier: MIT */
/*
 * A back end keeps the time for a queue's slots: the module does, or else code
 * in this process. Each operation means what the ioctl of that name does on a
 * mapped queue, and returns a negative errno on failure. Those that block are
 * cancellation points unless @until is 0 or less.
 *
 * Opening fills in the queue's backend, slots, marks, max_timers and fd.
 */
#ifndef KT4_BACKEND_H
#define KT4_BACKEND_H

#include <linux/ktimer4.h>
#include <stdbool.h>
#include <unistd.h>

#include "ktimer4.h"

struct backend {
	int kind;		/* for kt4_backend() */
	int (*grow)(struct kt4_queue *q, uint32_t slots);
	int (*sync)(struct kt4_queue *q, uint32_t number);
	int (*sync_many)(struct kt4_queue *q, const uint32_t *numbers, uint32_t count);
	/* @found has room for KTIMER4_FETCH_MAX. */
	int (*fetch)(struct kt4_queue *q, struct ktimer4_candidate *found, int64_t until);
	int (*wait)(struct kt4_queue *q, uint32_t number, int64_t until);
	int (*wait_fd)(struct kt4_queue *q, uint32_t number, int fd, short events);
	int (*sleep)(struct kt4_queue *q, int64_t deadline);
	int (*shutdown)(struct kt4_queue *q);
	/* A forked child has the queue's descriptors and heap memory, but not its mappings. */
	void (*close)(struct kt4_queue *q, bool forked);
};

/* The bytes of a mapping that hold the slots, after which come the marks. */
static inline size_t slots_size(uint32_t max_timers)
{
	size_t page_mask = getpagesize() - 1;

	return (max_timers * sizeof(struct ktimer4_slot) + page_mask) & ~page_mask;
}

static inline size_t marks_size(uint32_t max_timers)
{
	return ((max_timers - 1) / KTIMER4_MARKS_SLOTS + 1) * sizeof(struct ktimer4_marks);
}

#pragma GCC visibility push(hidden)
/* @via is a descriptor to open it through, or NULL. @watchdog is NULL for any other queue. */
int kt4__module_open(struct kt4_queue *q, const struct kt4_options *options, const int *via,
		     const struct ktimer4_watchdog *watchdog);
int kt4__process_open(struct kt4_queue *q, const struct kt4_options *options);
int kt4__process_advance(struct kt4_queue *q, int64_t duration);
#pragma GCC visibility pop

#endif /* KT4_BACKEND_H */
