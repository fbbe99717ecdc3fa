/* SPDX-License-Identifier: MIT */
/*
 * A descriptor that is readable from a given time on. It is an epoll set of a
 * timerfd, for times to come, and an eventfd, which needs no interrupt and no
 * real clock. An alarm takes no lock, and is no cancellation point once open.
 */
#ifndef KT4_ALARM_H
#define KT4_ALARM_H

#include <stdbool.h>
#include <stdint.h>

struct alarm {
	int fd, timer, event;
	int64_t timer_set_for;
	bool ringing;		/* the eventfd is readable */
};

#pragma GCC visibility push(hidden)
int kt4__alarm_open(struct alarm *alarm);
void kt4__alarm_close(const struct alarm *alarm);
void kt4__alarm_ring(struct alarm *alarm);
/* Stay quiet until @time at the latest, which is later than @now or KT4_NEVER. */
void kt4__alarm_set(struct alarm *alarm, int64_t time, int64_t now);
/* Make a timerfd readable from @time on, which is at least 1, and not before. */
void kt4__timerfd_set(int fd, int64_t time);
#pragma GCC visibility pop

#endif /* KT4_ALARM_H */
