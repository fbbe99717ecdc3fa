/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests with many timers share. As in util.h, a helper that fails ends the process. */
#ifndef SELFTESTS_LOAD_H
#define SELFTESTS_LOAD_H

#include "queue.h"
#include "util.h"

#define MIB	(INT64_C(1) << 20)
#define CGROUPS	"/sys/fs/cgroup"
#define CGROUP	CGROUPS "/ktimer4"

/* Zeroed memory that forked children share */
void *shared_alloc(size_t size);
/* Private memory that is all resident */
void *touched_alloc(size_t size);

/* Make timers in batches. Timer i has cookie i and is due at @first + i * @step. */
void arm_crowd(struct queue *q, size_t count, int64_t first, int64_t step, int64_t period);
/* A deadline that leaves time for arm_crowd(), judged by a trial. */
int64_t crowd_deadline(const struct queue_ops *ops, size_t count);
/*
 * Take the events of arm_crowd()'s one-shots. Returns NULL if each came once,
 * rightly stamped and not early, and otherwise what went wrong.
 */
const char *collect_crowd(struct queue *q, size_t count, int64_t first, int64_t step);

/* Make waking @q slow: each of these new epoll @sets watches a hundred copies of its fd. */
#define WATCHING_SETS 60
void watch_widely(const struct queue *q, int sets[WATCHING_SETS]);

/* Make CGROUP afresh, with @limit as its memory.max. */
void cgroup_create(const char *limit);
void cgroup_enter(void);
/* Leave CGROUP and remove it, if it exists. */
void cgroup_remove(void);
void cgroup_limit(int64_t bytes);
int64_t cgroup_usage(void);

/* A fixture for both kinds of queue, which opens none, and tidies up however a case ends. */
#define CGROUP_FIXTURE(name)						\
	FIXTURE(name) {};						\
	FIXTURE_VARIANT(name) { const struct queue_ops *ops; };		\
	FIXTURE_SETUP(name)						\
	{								\
		cgroup_create("max");					\
	}								\
	FIXTURE_TEARDOWN_PARENT(name)					\
	{								\
		cgroup_remove();					\
		expect_oom_reports(false);				\
	}								\
	QUEUE_VARIANT(name, plain);					\
	QUEUE_VARIANT(name, mapped)

/* Bytes of free memory, with the pages that each CPU keeps for itself */
int64_t free_memory(void);

/* Unloading waits for closed queues to let go, and takes dependent modules too. */
bool unload_ktimer4(void);
/* Returns 0 or a negative errno. */
int load_ktimer4(const char *params);

/*
 * The kernel's reports of running out of memory carry a backtrace, which would
 * fail the run. This keeps them off the console; errors and panics still show.
 */
void expect_oom_reports(bool expected);

#endif /* SELFTESTS_LOAD_H */
