// SPDX-License-Identifier: MIT
/*
 * libuv's timers on a one-thread ktimer4 queue. This file takes the place of src/timer.c.
 *
 * A loop opens its queue at the first uv_timer_start(), in the thread that makes it. The loop
 * never polls the descriptor: it asks kt4_due() how long it may sleep. The fields that
 * libuv has for its heap hold what the port needs, so its structures do not change.
 *
 * libuv runs no timer in the pass in which it was started. So each pass has a time of its
 * own, at least a nanosecond after the last one's, and no deadline is set before the next.
 */

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "ktimer4.h"
#include "port.h"
#include "uv-common.h"

#define NSEC_PER_MSEC	1000000

#define QUEUE(loop)	((loop)->timer_heap.min)
#define NEXT_PASS(loop)	((loop)->timer_counter)
#define ID(timer)	((timer)->start_id)	/* 0 until it is first started */

static int open_queue(uv_loop_t *loop)
{
	struct kt4_options options = { .flags = KT4_ONE_THREAD };
	struct kt4_queue *q;
	int err;

	if (getenv("UV_KTIMER4_IN_PROCESS"))
		options.flags |= KT4_IN_PROCESS;
	err = kt4_open(&q, &options);
	if (!err)
		QUEUE(loop) = q;
	return err;
}

/* A time that is too far off to hold is still one that the loop must wake for. */
static int64_t in_ns(const uv_loop_t *loop, uint64_t ms)
{
	return MAX(MIN(ms, KT4_NEVER / NSEC_PER_MSEC) * NSEC_PER_MSEC, NEXT_PASS(loop));
}

static int arm_first(uv_timer_t *timer, int64_t deadline)
{
	uv_loop_t *loop = timer->loop;
	int err = QUEUE(loop) ? 0 : open_queue(loop);

	return err ?: kt4_start(QUEUE(loop), (uintptr_t)timer, deadline, &ID(timer));
}

static int arm(uv_timer_t *timer, uint64_t ms)
{
	int64_t deadline = in_ns(timer->loop, ms);

	return ID(timer) ? kt4_reset(QUEUE(timer->loop), ID(timer), deadline) :
			   arm_first(timer, deadline);
}

int uv_timer_init(uv_loop_t *loop, uv_timer_t *timer)
{
	uv__handle_init(loop, (uv_handle_t *)timer, UV_TIMER);
	ID(timer) = 0;
	timer->repeat = 0;
	timer->timeout = 0;
	timer->timer_cb = NULL;
	return 0;
}

int uv_timer_start(uv_timer_t *timer, uv_timer_cb callback, uint64_t after_ms, uint64_t repeat_ms)
{
	uint64_t ms;
	int ret;

	if (!callback || uv__is_closing(timer))
		return UV_EINVAL;
	if (__builtin_add_overflow(timer->loop->time, after_ms, &ms))
		ms = UINT64_MAX;
	ret = arm(timer, ms);
	if (ret < 0)
		return ret;

	timer->repeat = repeat_ms;
	timer->timeout = ms;
	timer->timer_cb = callback;
	uv__handle_start(timer);
	return 0;
}

int uv_timer_stop(uv_timer_t *timer)
{
	int ret = uv__is_active(timer) ? kt4_stop(QUEUE(timer->loop), ID(timer)) : 0;

	if (ret < 0)
		return ret;
	uv__handle_stop(timer);
	return 0;
}

int uv_timer_again(uv_timer_t *timer)
{
	uint64_t ms = timer->repeat;

	if (ms)
		return uv_timer_start(timer, timer->timer_cb, ms, ms);
	return timer->timer_cb ? 0 : UV_EINVAL;
}

void uv_timer_set_repeat(uv_timer_t *timer, uint64_t ms)
{
	timer->repeat = ms;
}

uint64_t uv_timer_get_repeat(const uv_timer_t *timer)
{
	return timer->repeat;
}

uint64_t uv_timer_get_due_in(const uv_timer_t *timer)
{
	return timer->timeout - MIN(timer->timeout, timer->loop->time);
}

/* libuv cannot report these errors: the loop has changed threads, or forked and not said so. */
static int64_t must(int64_t result)
{
	if (result >= 0)
		return result;
	fprintf(stderr, "libuv's timers: %s\n", kt4_strerror(result));
	abort();
}

void uv__timer_close(uv_timer_t *timer)
{
	int ret = ID(timer) ? kt4_delete(QUEUE(timer->loop), ID(timer)) : 0;

	/* A child may close what it has inherited. */
	if (ret != -ECHILD)
		must(ret);
	uv__handle_stop(timer);
}

int uv__next_timeout(const uv_loop_t *loop)
{
	int64_t due = QUEUE(loop) ? must(kt4_due(QUEUE(loop))) : KT4_NEVER;
	int64_t ms = due / NSEC_PER_MSEC - (int64_t)loop->time;

	return due == KT4_NEVER ? -1 : MIN(MAX(ms, 0), INT_MAX);
}

static void expire(void *arg __attribute__((unused)), const struct kt4_event *event)
{
	uv_timer_t *timer = (uv_timer_t *)(uintptr_t)event->cookie;

	if (timer->repeat)
		must(uv_timer_again(timer));
	else
		uv__handle_stop(timer);
	timer->timer_cb(timer);
}

void uv__run_timers(uv_loop_t *loop)
{
	int64_t pass = in_ns(loop, loop->time);

	NEXT_PASS(loop) = pass + 1;
	while (QUEUE(loop) && must(kt4_dispatch_at(QUEUE(loop), expire, NULL, pass)))
		;
}

void uv__timers_close(uv_loop_t *loop)
{
	kt4_close(QUEUE(loop));
	QUEUE(loop) = NULL;
}

/* A queue stays with the parent. In the new one, ties come in the order of uv_timer_init(). */
int uv__timers_fork(uv_loop_t *loop)
{
	struct uv__queue *link;
	int err = 0;

	uv__timers_close(loop);
	uv__queue_foreach(link, &loop->handle_queue) {
		uv_timer_t *timer = (uv_timer_t *)uv__queue_data(link, uv_handle_t, handle_queue);

		if (timer->type != UV_TIMER)
			continue;
		ID(timer) = 0;
		if (!err && uv__is_active(timer))
			err = arm(timer, timer->timeout);
	}
	return err;
}
