// SPDX-License-Identifier: GPL-2.0-only
#include "queue.h"

static int mapped_open(struct queue *q, const struct kt4_options *options)
{
	struct kt4_options all = options ? *options : (struct kt4_options){};
	struct kt4_queue *lib;
	int ret;

	all.flags |= q->ops->flags;
	ret = kt4_open(&lib, &all);
	if (ret)
		return ret;
	q->priv = lib;
	q->fd = kt4_fd(lib);
	return 0;
}

static void mapped_close(struct queue *q)
{
	kt4_close(q->priv);
}

static int mapped_shutdown(struct queue *q)
{
	return kt4_shutdown(q->priv);
}

static int mapped_sleep(struct queue *q, int64_t duration)
{
	return kt4_sleep(q->priv, duration);
}

static int mapped_after(struct queue *q, int64_t duration, uint64_t cookie)
{
	return kt4_after(q->priv, duration, cookie);
}

static int mapped_create(struct queue *q, uint64_t cookie, kt4_id *id)
{
	return kt4_create(q->priv, cookie, id);
}

static int mapped_reset(struct queue *q, kt4_id id, int64_t deadline)
{
	return kt4_reset(q->priv, id, deadline);
}

static int mapped_reset_periodic(struct queue *q, kt4_id id, int64_t first, int64_t period)
{
	return kt4_reset_periodic(q->priv, id, first, period);
}

static int mapped_stop(struct queue *q, kt4_id id)
{
	return kt4_stop(q->priv, id);
}

static int mapped_delete(struct queue *q, kt4_id id)
{
	return kt4_delete(q->priv, id);
}

static int mapped_next(struct queue *q, struct kt4_event *event, int64_t until)
{
	return kt4_next(q->priv, event, until);
}

static int mapped_wait(struct queue *q, kt4_id id, struct kt4_event *event, int64_t until)
{
	return kt4_wait(q->priv, id, event, until);
}

static int mapped_create_batch(struct queue *q, struct kt4_arm *arms, size_t count)
{
	return kt4_arm_batch(q->priv, arms, count);
}

#define LIBRARY_OPS					\
	.open = mapped_open,				\
	.close = mapped_close,				\
	.shutdown = mapped_shutdown,			\
	.sleep = mapped_sleep,				\
	.after = mapped_after,				\
	.create = mapped_create,			\
	.reset = mapped_reset,				\
	.reset_periodic = mapped_reset_periodic,	\
	.stop = mapped_stop,				\
	.delete = mapped_delete,			\
	.next = mapped_next,				\
	.wait = mapped_wait,				\
	.create_batch = mapped_create_batch

const struct queue_ops mapped_ops = { LIBRARY_OPS };
const struct queue_ops process_ops = { .flags = KT4_IN_PROCESS, LIBRARY_OPS };
const struct queue_ops mapped_solo_ops = { .flags = KT4_ONE_THREAD, LIBRARY_OPS };
const struct queue_ops process_solo_ops = { .flags = KT4_IN_PROCESS | KT4_ONE_THREAD, LIBRARY_OPS };
