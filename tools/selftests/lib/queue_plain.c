// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "jumps.h"
#include "queue.h"
#include "util.h"

static int plain_open(struct queue *q, const struct kt4_options *options)
{
	struct ktimer4_setup setup = {};
	int ret;

	q->fd = device_open(0);
	if (q->fd < 0)
		return q->fd;
	if (!options)
		return 0;

	setup.flags = (options->flags & KT4_BOOTTIME ? KTIMER4_BOOTTIME : 0) |
		      (options->flags & KT4_REALTIME ? KTIMER4_REALTIME : 0);
	if (setup.flags)
		q->clock = setup.flags & KTIMER4_REALTIME ? CLOCK_REALTIME : CLOCK_BOOTTIME;
	setup.slack_ns = options->slack_ns;
	setup.max_timers = options->max_timers;
	ret = device_ioctl(q->fd, KTIMER4_IOC_SETUP, &setup);
	if (ret)
		close(q->fd);
	return ret;
}

static void plain_close(struct queue *q)
{
	close(q->fd);
}

static int plain_shutdown(struct queue *q)
{
	return device_ioctl_value(q->fd, KTIMER4_IOC_SHUTDOWN, 0);
}

static int plain_sleep(struct queue *q, int64_t duration)
{
	struct ktimer4_sleep sleep = { .deadline_ns = kt4_deadline(duration) };
	int ret;

	do {
		ret = device_ioctl(q->fd, KTIMER4_IOC_SLEEP, &sleep);
	} while (ret == -EINTR);
	return ret;
}

static int plain_after(struct queue *q, int64_t duration, uint64_t cookie)
{
	struct ktimer4_request request = { .cookie = cookie, .time_ns = duration };

	return device_ioctl(q->fd, KTIMER4_IOC_AFTER, &request);
}

static int plain_create(struct queue *q, uint64_t cookie, kt4_id *id)
{
	struct ktimer4_request request = { .cookie = cookie };
	int ret = device_ioctl(q->fd, KTIMER4_IOC_CREATE, &request);

	if (!ret)
		*id = request.id;
	return ret;
}

static int change(struct queue *q, unsigned long command, kt4_id id, int64_t time, int64_t period)
{
	struct ktimer4_request request = { .id = id, .time_ns = time, .period_ns = period };

	return device_ioctl(q->fd, command, &request);
}

static int plain_reset(struct queue *q, kt4_id id, int64_t deadline)
{
	return change(q, KTIMER4_IOC_RESET, id, deadline, 0);
}

static int plain_reset_periodic(struct queue *q, kt4_id id, int64_t first, int64_t period)
{
	return change(q, KTIMER4_IOC_PERIODIC, id, first, period);
}

static int plain_stop(struct queue *q, kt4_id id)
{
	return change(q, KTIMER4_IOC_STOP, id, 0, 0);
}

static int plain_delete(struct queue *q, kt4_id id)
{
	return change(q, KTIMER4_IOC_DELETE, id, 0, 0);
}

static struct kt4_event to_event(const struct ktimer4_event *record)
{
	return (struct kt4_event){ record->id, record->cookie, record->deadline_ns, record->count };
}

/* Without a time limit this blocks in read(), and with one in poll(). */
static int plain_next(struct queue *q, struct kt4_event *event, int64_t until)
{
	int flags = until == KT4_NEVER ? 0 : RWF_NOWAIT;
	struct ktimer4_event record;
	struct iovec buffer = { &record, sizeof(record) };
	int ret;

	while ((ret = or_errno(preadv2(q->fd, &buffer, 1, -1, flags))) == -EAGAIN && flags) {
		if (!until)
			return 0;
		ret = poll_until(q->fd, q->clock == CLOCK_MONOTONIC ? until :
					kt4_deadline(until - clock_now(q->clock)));
		if (ret <= 0)
			return ret;
	}
	if (ret != sizeof(record))
		return ret < 0 ? ret : -EIO;
	*event = to_event(&record);
	return 1;
}

static int plain_wait(struct queue *q, kt4_id id, struct kt4_event *event, int64_t until)
{
	struct ktimer4_wait wait = { .id = id, .until_ns = until, .flags = KTIMER4_BLOCK };
	int ret = device_ioctl(q->fd, KTIMER4_IOC_WAIT, &wait);

	if (ret == 1)
		*event = to_event(&wait.event);
	return ret;
}

/* Returns 0 if every change did. */
static int submit(struct queue *q, struct ktimer4_change *changes, size_t count)
{
	struct ktimer4_array array = { .items = (uintptr_t)changes, .count = count };
	int ret = device_ioctl(q->fd, KTIMER4_IOC_BATCH, &array);

	if (ret != (int)count)
		return ret < 0 ? ret : -EIO;
	for (size_t i = 0; i < count; i++)
		if (changes[i].result)
			return changes[i].result;
	return 0;
}

static int plain_create_batch(struct queue *q, struct kt4_arm *arms, size_t count)
{
	struct ktimer4_change *changes = zalloc(count, sizeof(*changes));
	int ret;

	for (size_t i = 0; i < count; i++) {
		changes[i].command = KTIMER4_IOC_CREATE;
		changes[i].request.cookie = arms[i].cookie;
	}
	ret = submit(q, changes, count);
	for (size_t i = 0; i < count; i++) {
		arms[i].id = changes[i].request.id;
		changes[i].command = arms[i].period_ns ? KTIMER4_IOC_PERIODIC : KTIMER4_IOC_RESET;
		changes[i].request.cookie = 0;
		changes[i].request.time_ns = arms[i].deadline_ns;
		changes[i].request.period_ns = arms[i].period_ns;
	}
	ret = ret ?: submit(q, changes, count);
	free(changes);
	return ret;
}

const struct queue_ops plain_ops = {
	.open = plain_open,
	.close = plain_close,
	.shutdown = plain_shutdown,
	.sleep = plain_sleep,
	.after = plain_after,
	.create = plain_create,
	.reset = plain_reset,
	.reset_periodic = plain_reset_periodic,
	.stop = plain_stop,
	.delete = plain_delete,
	.next = plain_next,
	.wait = plain_wait,
	.create_batch = plain_create_batch,
};
