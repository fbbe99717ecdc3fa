// SPDX-License-Identifier: GPL-2.0-only
/* A timerfd for each timer. They are edge-triggered, so an expiry needs no read(). */
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "peer.h"

static void tfd_open(uint32_t capacity)
{
	(void)capacity;
	poller_open();
}

static void tfd_move(uint32_t timer, union stamp when)
{
	struct itimerspec spec = { .it_value = to_timespec(when.ns) };

	SYS(timerfd_settime(handles[timer], TFD_TIMER_ABSTIME, &spec, NULL));
}

static void tfd_add(uint32_t timer, union stamp when)
{
	handles[timer] = SYS(timerfd_create(CLOCK_MONOTONIC, 0));
	poller_add(handles[timer], EPOLLIN | EPOLLET, timer);
	tfd_move(timer, when);
}

static void tfd_stop(uint32_t timer)
{
	tfd_move(timer, (union stamp){ .ns = 0 });
}

static void tfd_remove(uint32_t timer)
{
	SYS(close(handles[timer]));
}

static void tfd_wait(void)
{
	poller_wait(expired, -1);
}

static void tfd_wait_for(uint32_t timer)
{
	uint64_t expiries;

	SYS(read(handles[timer], &expiries, sizeof(expiries)));
	expired(timer);
}

const struct peer timerfd_peer = {
	.open = tfd_open,
	.add = tfd_add,
	.move = tfd_move,
	.stop = tfd_stop,
	.remove = tfd_remove,
	.release = tfd_remove,
	.wait = tfd_wait,
	.wait_for = tfd_wait_for,
};
