/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A queue that is full of stale keys. A herd of timers is armed for one instant
 * and then extended or stopped. One true timer lies behind the herd's keys, and
 * perhaps another ahead of them:
 *
 *	       ahead        herd        behind
 *	---------|----gap----|----gap----|---------> time
 */
#ifndef SELFTESTS_SCENE_H
#define SELFTESTS_SCENE_H

#include <stdatomic.h>

#include "queue.h"

/* A timer's cookie is its role. */
enum role { AHEAD, BEHIND, HERD, NR_ROLES };

struct scene_plan {
	size_t size;		/* of the herd */
	bool stopped;		/* rather than extended */
	bool between;		/* there is a timer ahead too */
	int64_t lead;		/* from scene_open() to the herd's instant */
	int64_t notice;		/* the herd goes stale no more than this before that */
	int64_t gap;
};

struct scene {
	struct scene_plan plan;
	struct queue q;
	kt4_id ahead, behind, *herd;
	int64_t due[NR_ROLES];

	/* What scene_record() has been given */
	atomic_int events[NR_ROLES];
	int64_t lateness[NR_ROLES];

	/* How often a watcher was told to read, and how often that was for no event */
	int alarms, false_alarms;
};

/* Make the timers and fix their times, but arm nothing. */
void scene_open(struct scene *scene, const struct queue_ops *ops, const struct scene_plan *plan);
/* Arm the timers and make the herd stale. Returns false if a timer came due meanwhile. */
bool scene_play(struct scene *scene);
void scene_record(struct scene *scene, const struct kt4_event *event);
/* What was recorded stays. */
void scene_close(struct scene *scene);

/* Valid until the next call. */
const char *scene_name(const struct scene *scene);

#endif /* SELFTESTS_SCENE_H */
