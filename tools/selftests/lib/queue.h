/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One interface to every way of running timers, so that a case is written once.
 * Each call has the meaning of the library's kt4_ call of the same name.
 */
#ifndef SELFTESTS_QUEUE_H
#define SELFTESTS_QUEUE_H

#include <stdbool.h>
#include <time.h>

#include <ktimer4.h>
#include <linux/ktimer4.h>

struct queue {
	const struct queue_ops *ops;
	int fd;
	clockid_t clock;	/* of a plain queue */
	void *priv;		/* the backend's; of the library, the kt4_queue */
};

struct queue_ops {
	uint64_t flags;		/* that the library adds to a queue's options */
	int (*open)(struct queue *q, const struct kt4_options *options);
	void (*close)(struct queue *q);
	int (*shutdown)(struct queue *q);
	int (*sleep)(struct queue *q, int64_t duration);
	int (*after)(struct queue *q, int64_t duration, uint64_t cookie);
	int (*create)(struct queue *q, uint64_t cookie, kt4_id *id);
	int (*reset)(struct queue *q, kt4_id id, int64_t deadline);
	int (*reset_periodic)(struct queue *q, kt4_id id, int64_t first, int64_t period);
	int (*stop)(struct queue *q, kt4_id id);
	int (*delete)(struct queue *q, kt4_id id);
	int (*next)(struct queue *q, struct kt4_event *event, int64_t until);
	int (*wait)(struct queue *q, kt4_id id, struct kt4_event *event, int64_t until);
	/* Optional: create and arm up to KTIMER4_BATCH_MAX timers, and fill in their ids. */
	int (*create_batch)(struct queue *q, struct kt4_arm *arms, size_t count);
};

extern const struct queue_ops plain_ops;	/* ioctl() and read() alone */
extern const struct queue_ops mapped_ops;	/* the library */
extern const struct queue_ops process_ops;	/* the library, without the module */
/* The same two, with KT4_ONE_THREAD */
extern const struct queue_ops mapped_solo_ops, process_solo_ops;
/* The kernel API, which has no options, after(), shutdown() or descriptor to poll */
extern struct queue_ops callback_ops, work_ops, chan_ops;

#define NR_BACKENDS 5
extern const struct queue_ops *const all_backends[NR_BACKENDS];

/* Whether a timer is delivered by its callback, and so is never due but unread. */
static inline bool queue_has_callbacks(const struct queue *q)
{
	return q->ops == &callback_ops || q->ops == &work_ops;
}

static inline bool queue_is_library(const struct queue *q)
{
	return q->ops->open == mapped_ops.open;
}

static inline bool queue_in_process(const struct queue *q)
{
	return q->ops->flags & KT4_IN_PROCESS;
}

static inline bool queue_is_solo(const struct queue *q)
{
	return q->ops->flags & KT4_ONE_THREAD;
}

static inline int queue_open(struct queue *q, const struct queue_ops *ops,
			     const struct kt4_options *options)
{
	*q = (struct queue){ .ops = ops, .fd = -1, .clock = CLOCK_MONOTONIC };
	return ops->open(q, options);
}

/* Closing twice does nothing, so a case may close its fixture's queue. */
static inline void queue_close(struct queue *q)
{
	if (q->ops)
		q->ops->close(q);
	q->ops = NULL;
}

static inline int queue_shutdown(struct queue *q)
{
	return q->ops->shutdown(q);
}

static inline int queue_sleep(struct queue *q, int64_t duration)
{
	return q->ops->sleep(q, duration);
}

static inline int queue_after(struct queue *q, int64_t duration, uint64_t cookie)
{
	return q->ops->after(q, duration, cookie);
}

static inline int queue_create(struct queue *q, uint64_t cookie, kt4_id *id)
{
	return q->ops->create(q, cookie, id);
}

static inline int queue_reset(struct queue *q, kt4_id id, int64_t deadline)
{
	return q->ops->reset(q, id, deadline);
}

static inline int queue_reset_periodic(struct queue *q, kt4_id id, int64_t first, int64_t period)
{
	return q->ops->reset_periodic(q, id, first, period);
}

static inline int queue_stop(struct queue *q, kt4_id id)
{
	return q->ops->stop(q, id);
}

static inline int queue_delete(struct queue *q, kt4_id id)
{
	return q->ops->delete(q, id);
}

static inline int queue_next(struct queue *q, struct kt4_event *event, int64_t until)
{
	return q->ops->next(q, event, until);
}

static inline int queue_wait(struct queue *q, kt4_id id, struct kt4_event *event, int64_t until)
{
	return q->ops->wait(q, id, event, until);
}

/* These end the process if they fail. */
kt4_id new_timer(struct queue *q, uint64_t cookie);
kt4_id armed_timer(struct queue *q, uint64_t cookie, int64_t deadline);
/* Timer i has cookie i and is due at @first + i * @step. The caller frees the ids. */
kt4_id *armed_timers(struct queue *q, size_t count, int64_t first, int64_t step);

/* How many timers are pending, by the module's count unless the queue is in this process. */
int64_t timers_armed(const struct queue *q);

/* What poll() reports for @fd by @until: 0, or POLLIN, POLLHUP and the like. */
int poll_until(int fd, int64_t until);
/* Make the tick serve the queue @fd, by watching it in a way that never visits it. */
void watch_passively(int fd);

/* Room for what any ioctl of the tests reads or writes */
union argument {
	struct ktimer4_info info;
	struct ktimer4_setup setup;
	struct ktimer4_sleep sleep;
	struct ktimer4_wait wait;
	struct ktimer4_request request;
	struct ktimer4_array array;
	struct ktimer4_fetch fetch;
	struct ktimer4_list list;
	struct ktimer4_wait_fd wait_fd;
	struct ktimer4_bind bind;
	struct ktimer4_bound bound;
	unsigned char bytes[sizeof(struct ktimer4_wait)];
};

/* The bare device. Each returns what the system call does, or a negative errno. */
int device_open(int flags);
int device_ioctl(int fd, unsigned long command, const void *arg);
int device_ioctl_value(int fd, unsigned long command, unsigned long value);

#endif /* SELFTESTS_QUEUE_H */
