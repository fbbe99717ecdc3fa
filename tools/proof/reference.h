/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a queue must do, said as simply as possible: an array of timers, which is
 * searched in full for each question.
 *
 * A timer takes its turn at its deadline, or at the floor if it was armed for a time
 * before that. Where the promises leave a choice, the turn is a range.
 */
#ifndef PROOF_REFERENCE_H
#define PROOF_REFERENCE_H

#include <stdbool.h>

#include "ktimer4.h"

#define REFERENCE_TIMERS	400

struct timer {
	kt4_id id;		/* 0 if there is no timer here */
	bool chan;
	int64_t deadline;	/* 0 unless it is pending */
	int64_t period;
	int64_t turn_from, turn_by;
	bool follows_floor;	/* its turn may be as late as the floor comes to be */
	uint64_t arming;	/* rises with each, or is 0 if ties may go either way */
};

/* Where the clock and the floor stood at the two ends of a call. */
struct moment {
	int64_t now, floor;
};

struct reference {
	bool solo;
	struct moment before, after;
	uint64_t armings;
	unsigned int size;
	struct timer timers[REFERENCE_TIMERS];
};

#define for_each_timer(t, ref)	for (t = (ref)->timers; t < (ref)->timers + (ref)->size; t++)

/* Whether kt4_next() may one day return @t's event. */
static inline bool timer_is_queued(const struct timer *t)
{
	return t->deadline && t->deadline != KT4_NEVER && !t->chan;
}

void reference_arm(struct reference *ref, struct timer *t, int64_t deadline, int64_t period);
void reference_step_back(struct reference *ref);
int64_t reference_turn_by(const struct reference *ref, const struct timer *t);
/* The time by which some timer's turn has surely come, or KT4_NEVER. */
int64_t reference_first_turn(const struct reference *ref);

/* Check that no timer with a deadline up to @limit should have come before @t. */
void reference_check_order(const struct reference *ref, const struct timer *t, int64_t limit);
/* Check that @event is right for @t, and take it. */
void reference_take(struct reference *ref, struct timer *t, const struct kt4_event *event);
void reference_check_due(const struct reference *ref, int64_t due);

#endif /* PROOF_REFERENCE_H */
