// SPDX-License-Identifier: GPL-2.0-only
/*
 * A timing wheel with steps of a microsecond, behind a timerfd. That is set only when it
 * must come sooner, and an event loop reads the clock only when it has fired.
 */
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define WHEEL_STEP	US
/* With fewer, the timers that are a day away would go round the top wheel. */
#define WHEEL_NUM	7

#include "wheel.h"

#define UNSET		UINT64_MAX

static timeout_t set_for = UNSET;
static int fd;

static void wheel_open(uint32_t capacity)
{
	wheel_init(capacity);
	fd = SYS(timerfd_create(CLOCK_MONOTONIC, 0));
	if (source < 0)
		return;
	poller_open();
	/* Edge-triggered, it need not be read. */
	poller_add(fd, EPOLLIN | EPOLLET, 0);
}

static void wheel_wait(void)
{
	timeout_t next = wheel.curtime + wheel_rest();
	uint64_t expiries;

	if (next < set_for) {
		struct itimerspec spec = { .it_value = to_timespec(next * WHEEL_STEP) };

		SYS(timerfd_settime(fd, TFD_TIMER_ABSTIME, &spec, NULL));
		set_for = next;
	}
	if (source < 0)
		SYS(read(fd, &expiries, sizeof(expiries)));
	else if (!poller_may_read())
		return;
	set_for = UNSET;
	wheel_turn();
}

const struct peer wheel_us_peer = { WHEEL_CALLS, .open = wheel_open, .wait = wheel_wait };
