// SPDX-License-Identifier: GPL-2.0-only
/* A plain queue: one ioctl for each change, and no library. */
#include <fcntl.h>
#include <linux/ktimer4.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "peer.h"

static int fd;

static void plain_open(uint32_t capacity)
{
	struct ktimer4_setup setup = {
		.max_timers = capacity > KTIMER4_DEFAULT_TIMERS ? capacity : 0,
	};

	fd = SYS(open(KTIMER4_DEVICE, O_RDWR));
	SYS(ioctl(fd, KTIMER4_IOC_SETUP, &setup));
	poller_watch(fd);
}

static void plain_close(void)
{
	close(fd);
}

static void change(unsigned long command, uint32_t timer, int64_t deadline)
{
	struct ktimer4_request request = { .id = handles[timer], .time_ns = deadline };

	SYS(ioctl(fd, command, &request));
}

static void plain_move(uint32_t timer, union stamp when)
{
	change(KTIMER4_IOC_RESET, timer, when.ns);
}

static void plain_add(uint32_t timer, union stamp when)
{
	struct ktimer4_request request = { .cookie = timer };

	SYS(ioctl(fd, KTIMER4_IOC_CREATE, &request));
	handles[timer] = request.id;
	plain_move(timer, when);
}

static void plain_stop(uint32_t timer)
{
	change(KTIMER4_IOC_STOP, timer, 0);
}

static void plain_remove(uint32_t timer)
{
	change(KTIMER4_IOC_DELETE, timer, 0);
}

static void plain_visit(uint32_t timer)
{
	SYS(ioctl(fd, KTIMER4_IOC_WAIT, &(struct ktimer4_wait){ .id = handles[timer] }));
}

static void plain_wait(void)
{
	static struct ktimer4_event events[256];
	size_t count;

	if (!poller_may_read())
		return;
	count = SYS(read(fd, events, sizeof(events))) / sizeof(*events);
	for (size_t i = 0; i < count; i++)
		expired(events[i].cookie);
}

const struct peer plain_peer = {
	.open = plain_open,
	.close = plain_close,
	.add = plain_add,
	.move = plain_move,
	.stop = plain_stop,
	.remove = plain_remove,
	.release = plain_remove,
	.wait = plain_wait,
	.visit = plain_visit,
};
