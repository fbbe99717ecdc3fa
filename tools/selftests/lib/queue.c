// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "queue.h"
#include "util.h"

kt4_id new_timer(struct queue *q, uint64_t cookie)
{
	kt4_id id = 0;
	int ret = queue_create(q, cookie, &id);

	if (ret || !id)
		errx(1, "creating a timer: %s", ret ? strerror(-ret) : "id 0");
	return id;
}

kt4_id armed_timer(struct queue *q, uint64_t cookie, int64_t deadline)
{
	kt4_id id = new_timer(q, cookie);
	int ret = queue_reset(q, id, deadline);

	if (ret)
		errx(1, "arming a new timer returned %d", ret);
	return id;
}

static void create_batch(struct queue *q, struct kt4_arm *arms, size_t count)
{
	if (q->ops->create_batch) {
		int ret = q->ops->create_batch(q, arms, count);

		if (ret)
			errx(1, "arming a batch of new timers: %s", strerror(-ret));
		return;
	}
	for (size_t i = 0; i < count; i++)
		arms[i].id = armed_timer(q, arms[i].cookie, arms[i].deadline_ns);
}

kt4_id *armed_timers(struct queue *q, size_t count, int64_t first, int64_t step)
{
	struct kt4_arm *arms = zalloc(MIN(count, KTIMER4_BATCH_MAX), sizeof(*arms));
	kt4_id *ids = zalloc(count, sizeof(*ids));

	for (size_t done = 0; done < count; done += KTIMER4_BATCH_MAX) {
		size_t n = MIN(count - done, KTIMER4_BATCH_MAX);

		for (size_t i = 0; i < n; i++) {
			arms[i] = (struct kt4_arm){ .cookie = done + i, .deadline_ns = first };
			first += step;
		}
		create_batch(q, arms, n);
		for (size_t i = 0; i < n; i++)
			ids[done + i] = arms[i].id;
	}
	free(arms);
	return ids;
}

int64_t timers_armed(const struct queue *q)
{
	struct kt4_usage usage;

	if (!queue_in_process(q))
		return fdinfo(q->fd, "armed");
	return kt4_counts(q->priv, &usage) ?: (int64_t)usage.pending;
}

int poll_until(int fd, int64_t until)
{
	int64_t now = kt4_now();
	struct timespec timeout = to_timespec(until > now ? until - now : 0);
	struct pollfd poll = { .fd = fd, .events = POLLIN };
	int ret = or_errno(ppoll(&poll, 1, until == KT4_NEVER ? NULL : &timeout, NULL));

	return ret < 0 ? ret : poll.revents;
}

void watch_passively(int fd)
{
	struct epoll_event event = { .events = EPOLLHUP };

	if (epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, fd, &event))
		err(1, "epoll");
}

int device_open(int flags)
{
	return or_errno(open(KTIMER4_DEVICE, O_RDWR | O_CLOEXEC | flags));
}

int device_ioctl(int fd, unsigned long command, const void *arg)
{
	return or_errno(ioctl(fd, command, arg));
}

int device_ioctl_value(int fd, unsigned long command, unsigned long value)
{
	return or_errno(ioctl(fd, command, value));
}
