/* SPDX-License-Identifier: MIT */
/* A timerfd that is readable from a given time on. No call here is a cancellation point. */
#ifndef KT4_ALARM_H
#define KT4_ALARM_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "atomic.h"

struct alarm {
	int fd;
	int64_t time;		/* 0 if it was rung, or KT4_NEVER */
	bool doubted;		/* the clock has jumped since, so it may not ring at @time */
};

/* Any thread may call this. */
static inline void alarm_doubt(struct alarm *alarm)
{
	store_seq_cst(&alarm->doubted, true);
}

#pragma GCC visibility push(hidden)
/* These return 0 or a negative errno, which is -ENOSYS if a sandbox refuses the call. */
int kt4__alarm_open(struct alarm *alarm, clockid_t clock);
/* A @time of 0 rings it. After a failure it has been rung, if that was possible. */
int kt4__alarm_set(struct alarm *alarm, int64_t time);
/* Make it readable before returning, with a new edge, but leave *@alarm as it is. */
int kt4__alarm_ring(const struct alarm *alarm);
void kt4__alarm_close(const struct alarm *alarm);
#pragma GCC visibility pop

#endif /* KT4_ALARM_H */
