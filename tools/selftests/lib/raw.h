/* SPDX-License-Identifier: GPL-2.0-only */
/* A mapped queue without the library. These end the process if they fail. */
#ifndef SELFTESTS_RAW_H
#define SELFTESTS_RAW_H

#include <stddef.h>
#include <stdint.h>

#include <linux/ktimer4.h>

#define RAW_TREE	(KTIMER4_TAGS | KTIMER4_TREE)
#define RAW_ONE_THREAD	(RAW_TREE | KTIMER4_ONE_THREAD)

struct raw_queue {
	int fd;
	struct ktimer4_slot *slots;
	size_t size;

	/* Under KTIMER4_TREE */
	struct ktimer4_board *board;
	__u64 *nodes;
	size_t nodes_size;		/* in bytes, once the queue has all its slots */
};

/* Map the slots of the mapped queue @fd, which may be the library's. */
void raw_map(struct raw_queue *raw, int fd);
/* Open and map a queue, and grow it to at least @slots. */
void raw_open(struct raw_queue *raw, uint32_t max_timers, uint32_t slots);
/* The same, with more flags for SETUP. */
void raw_open_with(struct raw_queue *raw, uint32_t flags, uint32_t max_timers, uint32_t slots);
void raw_close(struct raw_queue *raw);

#endif /* SELFTESTS_RAW_H */
