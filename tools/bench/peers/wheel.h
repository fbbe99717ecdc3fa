/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * William Ahern's hierarchical timing wheel, with all that it can do without left out,
 * and compiled into its callers. Define WHEEL_STEP, in nanoseconds, and WHEEL_NUM first.
 */
#include <sys/param.h>

#include "peer.h"

#define TIMEOUT_PUBLIC	static
#define TIMEOUT_DISABLE_CALLBACKS
#define TIMEOUT_DISABLE_INTERVALS
#define TIMEOUT_DISABLE_RELATIVE_ACCESS
#define WHEEL_BIT	6

#include <ext/timeouts/timeout.c>

#define INLINE_ALL	__attribute__((__flatten__))

static struct timeouts wheel;
static struct timeout *timers;

static void wheel_init(uint32_t capacity)
{
	timers = reserve(capacity, sizeof(*timers));
	timeouts_init(&wheel, SEC / WHEEL_STEP);
	timeouts_update(&wheel, now() / WHEEL_STEP);
}

static union stamp wheel_convert(int64_t deadline)
{
	return (union stamp){ .steps = ((uint64_t)deadline + WHEEL_STEP - 1) / WHEEL_STEP };
}

/* Zeroed timers need no timeout_init(), and this is timeouts_add() without its flags. */
static INLINE_ALL void wheel_move(uint32_t timer, union stamp when)
{
	timeouts_sched(&wheel, &timers[timer], when.steps);
}

static INLINE_ALL void wheel_remove(uint32_t timer)
{
	timeouts_del(&wheel, &timers[timer]);
}

/* From the last clock reading to the wheel's next work, in steps; an hour if it has none. */
static timeout_t wheel_rest(void)
{
	timeout_t steps = timeouts_timeout(&wheel);

	return MIN(steps, HOUR / WHEEL_STEP);
}

/* Returns whether any timer expired. */
static INLINE_ALL bool wheel_turn(void)
{
	timeout_t time = (uint64_t)now() / WHEEL_STEP;
	struct timeout *timer;

	if (time != wheel.curtime)
		timeouts_update(&wheel, time);
	if (!timeouts_expired(&wheel))
		return false;
	while ((timer = timeouts_get(&wheel)))
		expired(timer - timers);
	return true;
}

#define WHEEL_CALLS \
	.convert = wheel_convert, .add = wheel_move, .move = wheel_move, .remove = wheel_remove
