// SPDX-License-Identifier: MIT

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "alarm.h"
#include "clock.h"

/* From <linux/timerfd.h>, which clashes with the C library's headers. */
#define SET_TICKS	_IOW('T', 0, uint64_t)

#define INTERRUPT_WAIT_NS	10000000

static int set_timer(int fd, int64_t time)
{
	struct syscall_time at = to_syscall_time(time == KT4_NEVER ? 0 : time);
	struct itimerspec setting = { .it_value = { .tv_sec = at.sec, .tv_nsec = at.nsec } };

	return timerfd_settime(fd, TFD_TIMER_ABSTIME, &setting, NULL) ? -ENOSYS : 0;
}

int kt4__alarm_open(struct alarm *alarm, clockid_t clock)
{
	*alarm = (struct alarm){ .fd = timerfd_create(clock, TFD_CLOEXEC), .time = KT4_NEVER };
	if (alarm->fd >= 0)
		return 0;
	return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? -errno : -ENOSYS;
}

int kt4__alarm_ring(const struct alarm *alarm)
{
	struct syscall_time limit = to_syscall_time(INTERRUPT_WAIT_NS);
	struct pollfd polled = { .fd = alarm->fd, .events = POLLIN };
	const uint64_t ticks = 1;
	int err;

	if (!ioctl(alarm->fd, SET_TICKS, &ticks))
		return 0;

	/* Not every kernel has that, and even a time in the past takes an interrupt. */
	err = set_timer(alarm->fd, 1);
	while (!err && syscall(SYS_ppoll, &polled, 1, &limit, NULL, 0) < 0 && errno == EINTR)
		;
	return err;
}

int kt4__alarm_set(struct alarm *alarm, int64_t time)
{
	int err;

	store(&alarm->doubted, false);
	err = time ? set_timer(alarm->fd, time) : kt4__alarm_ring(alarm);
	if (!err)
		alarm->time = time;
	else if (time && !kt4__alarm_ring(alarm))
		alarm->time = 0;
	return err;
}

void kt4__alarm_close(const struct alarm *alarm)
{
	syscall(SYS_close, alarm->fd);
}
