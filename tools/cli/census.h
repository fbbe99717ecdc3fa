/* SPDX-License-Identifier: MIT */
#ifndef CENSUS_H
#define CENSUS_H

#include <sys/types.h>

#include "cli.h"

/* A process with at least one descriptor for a queue. */
struct holder {
	pid_t pid;
	uid_t uid;
	int fd;			/* one of those descriptors */
	char command[64];
};

struct queue {
	uint64_t id;
	const char *clock;	/* its name */
	bool mapped, shutdown;
	bool counted;		/* false if mapped without tags: only its program knows */
	uint64_t timers;	/* if not counted, those that are armed */
	uint64_t slots, armed, sockets, fired, len, zombies, max_timers, slack_ns;
	int64_t now_ns;		/* its clock, which a time namespace may shift from ours */
	struct holder *holders;	/* by rising pid */
	size_t holder_count;
};

struct census {
	struct queue *queues;	/* each once, however it is shared; oldest first */
	size_t count;
	bool complete;		/* no process was closed to us */
};

struct census take_census(void);
struct census take_census_of(pid_t pid);
void free_census(struct census *census);

/* Describe a descriptor of this process, without holders.  False if it is no queue. */
bool read_own_queue(int fd, struct queue *queue);

static inline bool nearly_full(uint64_t used, uint64_t limit)
{
	return used >= limit - limit / 10;
}

/* A watchdog's queue is made for its one timer, and is full by design. */
static inline bool is_running_out(const struct queue *queue)
{
	return queue->max_timers > 1 && nearly_full(queue->timers, queue->max_timers);
}

/* The mark of a program that stops its timers and forgets to delete them */
static inline bool is_mostly_unarmed(const struct queue *queue)
{
	return 2 * queue->armed < queue->timers;
}

#endif /* CENSUS_H */
