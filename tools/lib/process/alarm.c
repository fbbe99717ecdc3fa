// SPDX-License-Identifier: MIT

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "alarm.h"
#include "clock.h"

/* Unlike write() and read(), these two are no cancellation points. */
static void eventfd_set(int fd)
{
	const uint64_t count = 1;

	syscall(SYS_write, fd, &count, sizeof(count));
}

static void eventfd_clear(int fd)
{
	uint64_t count;

	syscall(SYS_read, fd, &count, sizeof(count));
}

void kt4__timerfd_set(int fd, int64_t time)
{
	struct syscall_time at = to_syscall_time(time);
	struct itimerspec setting = { .it_value = { .tv_sec = at.sec, .tv_nsec = at.nsec } };

	timerfd_settime(fd, TFD_TIMER_ABSTIME, &setting, NULL);
}

/* Add @fd, just opened, to the set and return it; or return the error of either step. */
static int watch(int epoll, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (fd < 0)
		return -errno;
	if (!epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event))
		return fd;
	close(fd);
	return -ENOMEM;
}

int kt4__alarm_open(struct alarm *alarm)
{
	int err;

	*alarm = (struct alarm){ .fd = epoll_create1(EPOLL_CLOEXEC), .timer_set_for = KT4_NEVER };
	if (alarm->fd < 0)
		return -errno;
	alarm->timer = watch(alarm->fd, timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
	err = alarm->timer;
	if (err < 0)
		goto close_set;
	alarm->event = watch(alarm->fd, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
	err = alarm->event;
	if (err >= 0)
		return 0;

	close(alarm->timer);
close_set:
	close(alarm->fd);
	return err;
}

void kt4__alarm_close(const struct alarm *alarm)
{
	close(alarm->fd);
	close(alarm->timer);
	close(alarm->event);
}

void kt4__alarm_ring(struct alarm *alarm)
{
	if (!alarm->ringing)
		eventfd_set(alarm->event);
	alarm->ringing = true;
}

void kt4__alarm_set(struct alarm *alarm, int64_t time, int64_t now)
{
	/* A timer that is too early is left to expire: the time may well move back. */
	if (time < alarm->timer_set_for || alarm->timer_set_for <= now) {
		kt4__timerfd_set(alarm->timer, time);
		alarm->timer_set_for = time;
	}
	if (alarm->ringing)
		eventfd_clear(alarm->event);
	alarm->ringing = false;
}
