/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A back end that is little more than the schedule, for what the library's own does not
 * reach on a manual clock. Its clock can run during a visit and step back, it sweeps,
 * and a test can visit or tick at any moment. Its calls never block.
 *
 * Under AddressSanitizer, only as much of the mapping may be touched as growth has asked for.
 */
#ifndef PROOF_RIG_H
#define PROOF_RIG_H

#include <pthread.h>

#include "queue.h"
#include "schedule.h"

struct rig {
	struct backend backend;
	struct kt4_queue *q;
	struct kt4_schedule schedule;
	struct kt4_ready ready;
	pthread_mutex_t lock;
	bool caller_stepped;
	int64_t round_ns;		/* how far the clock moves in each round of a visit */

	const struct backend *real_backend;
	void *real_mapping;
};

/* Take over a new queue that has a manual clock, until rig_detach(). */
void rig_attach(struct rig *rig, struct kt4_queue *q, int64_t slack);
void rig_detach(struct rig *rig);

/* Move the clock either way. */
void rig_advance(struct rig *rig, int64_t duration);
/* Visit for @wanted events up to @due_by. Returns how many rounds that took. */
unsigned int rig_visit(struct rig *rig, int64_t due_by, unsigned int wanted);
/* Do what the module's interrupt does for an any-thread queue. */
void rig_tick(struct rig *rig);
/* When the program would be woken for its timers. */
int64_t rig_wake_time(const struct rig *rig);

/* Whether the alarm, and each key above slot @number, is at @time or before. */
bool tree_covers(const struct kt4_queue *q, uint32_t number, int64_t time);

#endif /* PROOF_RIG_H */
