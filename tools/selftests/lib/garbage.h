/* SPDX-License-Identifier: GPL-2.0-only */
/* A program that corrupts its own mapped queues. As in util.h, a failure ends the process. */
#ifndef SELFTESTS_GARBAGE_H
#define SELFTESTS_GARBAGE_H

#include "dice.h"
#include "raw.h"

/* Often near a power of two, or an end of the range */
uint64_t odd_word(struct dice *dice);
/* Mostly within a millisecond of now */
int64_t some_time(struct dice *dice);

/* Write over a few or all of the words of the tree, and some of the board's. */
void scribble_on_tree(const struct raw_queue *raw, struct dice *dice);

/*
 * Open a queue with @flags and of some size, and by turns corrupt it, grow it and
 * visit it. No signal helps a call to end. Returns how many timers fired.
 */
int64_t wreck_a_queue(uint32_t flags, struct dice *dice);

#endif /* SELFTESTS_GARBAGE_H */
