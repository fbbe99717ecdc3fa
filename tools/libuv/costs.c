// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a timer costs through libuv's calls, among 100,000. Prints the nanoseconds
 * to extend one and to expire one, which on the counted clock are instructions.
 */

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

#include "../selftests/lib/dice.h"

#define TIMERS		100000
#define IDLE_MS		60000
#define SPREAD_MS	100

static uv_timer_t timers[TIMERS], *order[TIMERS];
static unsigned int expired;

static void count(uv_timer_t *timer __attribute__((unused)))
{
	expired++;
}

static void start(uv_timer_t *timer, uint64_t ms)
{
	if (uv_timer_start(timer, count, ms, 0))
		abort();
}

/* Each connection sees traffic, in random order, and its idle timeout starts again. */
static double extend(uv_loop_t *loop, struct dice *dice)
{
	uint64_t began;

	for (int i = 0; i < TIMERS; i++) {
		start(&timers[i], IDLE_MS - roll(dice, SPREAD_MS));
		order[i] = &timers[roll(dice, TIMERS)];
	}
	began = uv_hrtime();
	for (int i = 0; i < TIMERS; i++) {
		start(order[i], IDLE_MS);
		if (i % 1000 == 999)
			uv_run(loop, UV_RUN_NOWAIT);
	}
	return (double)(uv_hrtime() - began) / TIMERS;
}

/* The loop finds them all due, so that no sleep is counted. */
static double expire(uv_loop_t *loop, struct dice *dice)
{
	uint64_t began;

	for (int i = 0; i < TIMERS; i++)
		start(&timers[i], 1 + roll(dice, SPREAD_MS));
	usleep(2 * SPREAD_MS * 1000);
	began = uv_hrtime();
	uv_run(loop, UV_RUN_DEFAULT);
	if (expired != TIMERS)
		abort();
	return (double)(uv_hrtime() - began) / TIMERS;
}

int main(void)
{
	uv_loop_t *loop = uv_default_loop();
	struct dice dice = dice_from(1);

	for (int i = 0; i < TIMERS; i++)
		uv_timer_init(loop, &timers[i]);
	printf("%.0f ", extend(loop, &dice));
	printf("%.0f\n", expire(loop, &dice));
	return 0;
}
