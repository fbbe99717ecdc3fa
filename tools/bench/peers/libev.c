// SPDX-License-Identifier: GPL-2.0-only
/* libev, moving timers with ev_timer_again(). */
#include <ev.h>

#include "peer.h"

/* The macros that set up a watcher cast it to its base type. */
#pragma GCC diagnostic ignored "-Wstrict-aliasing"

static struct ev_loop *loop;
static ev_timer *timers;
static ev_tstamp boot_time;	/* ev_now() is real time */

static void on_timer(struct ev_loop *from, ev_timer *timer, int events)
{
	(void)events;
	if (timer->repeat)
		ev_timer_stop(from, timer);
	expired(timer - timers);
}

static void on_beat(struct ev_loop *from, ev_timer *timer, int events)
{
	(void)from;
	(void)events;
	expired(timer - timers);
}

static void on_source(struct ev_loop *from, ev_io *io, int events)
{
	(void)from;
	(void)io;
	(void)events;
	source_ready = true;
}

static void libev_open(uint32_t capacity)
{
	static ev_io io;

	timers = reserve(capacity, sizeof(*timers));
	loop = ev_loop_new(EVBACKEND_EPOLL | EVFLAG_NOENV);
	if (!loop)
		fail("libev has no epoll backend");
	boot_time = ev_time();
	boot_time -= (double)now() / SEC;
	if (source < 0)
		return;
	ev_io_init(&io, on_source, source, EV_READ);
	ev_io_start(loop, &io);
}

static union stamp libev_convert(int64_t deadline)
{
	ev_tstamp after = (double)deadline / SEC - (ev_now(loop) - boot_time);

	return (union stamp){ .seconds = after > 0 ? after : 1.0 / SEC };
}

static void libev_add(uint32_t timer, union stamp when)
{
	ev_timer *watcher = &timers[timer];

	ev_timer_init(watcher, on_timer, when.seconds, 0);
	ev_timer_start(loop, watcher);
}

static void libev_move(uint32_t timer, union stamp when)
{
	ev_timer *watcher = &timers[timer];

	watcher->repeat = when.seconds;
	ev_timer_again(loop, watcher);
}

static void libev_repeat(uint32_t timer, union stamp when, int64_t period)
{
	ev_timer *watcher = &timers[timer];

	ev_timer_init(watcher, on_beat, when.seconds, (double)period / SEC);
	ev_timer_start(loop, watcher);
}

static void libev_remove(uint32_t timer)
{
	ev_timer_stop(loop, &timers[timer]);
}

static void libev_wait(void)
{
	ev_run(loop, EVRUN_ONCE);
}

const struct peer libev_peer = {
	.open = libev_open,
	.convert = libev_convert,
	.add = libev_add,
	.move = libev_move,
	.repeat = libev_repeat,
	.remove = libev_remove,
	.wait = libev_wait,
	.coarse = true,
	/* It keeps time in a double, and ties it to the real-time clock by sampling both. */
	.clock_error = 100 * US,
};
