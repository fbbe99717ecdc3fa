// SPDX-License-Identifier: GPL-2.0-only
/*
 * libevent on its default clock. A timeout that many timers share is a common
 * timeout, which it keeps in a list; any other goes in its heap.
 */
#include <event2/event.h>
#include <event2/event_struct.h>

#include "peer.h"

static struct event_base *base;
static struct event *timers;
/* Inside a handler libevent reads no clock, and counts timeouts from this. */
static int64_t handler_time;

static int64_t coarse_now(void)
{
	struct timeval time;

	event_gettime_monotonic(base, &time);
	return time.tv_sec * SEC + time.tv_usec * US;
}

static void on_timer(evutil_socket_t fd, short events, void *timer)
{
	(void)fd;
	(void)events;
	expired((struct event *)timer - timers);
}

static void on_work(evutil_socket_t fd, short events, void *work)
{
	(void)fd;
	(void)events;
	handler_time = coarse_now();
	((void (*)(void))work)();
	handler_time = 0;
}

static void serve(void)
{
	source_ready = true;
	source_serve();
}

static void libevent_open(uint32_t capacity)
{
	timers = reserve(capacity, sizeof(*timers));
	base = event_base_new();
	if (!base)
		fail("libevent has no backend");
	if (source >= 0)
		event_add(event_new(base, source, EV_READ | EV_PERSIST, on_work, serve), NULL);
}

static union stamp from_duration(int64_t duration)
{
	uint64_t us = duration > 0 ? (duration + US - 1) / US : 0;

	return (union stamp){ .tv = { us / 1000000, us % 1000000 } };
}

static union stamp libevent_convert(int64_t deadline)
{
	return from_duration(deadline - (handler_time ?: coarse_now()));
}

static union stamp libevent_common(int64_t timeout)
{
	static union stamp known;
	static int64_t known_for;

	if (timeout != known_for) {
		union stamp plain = from_duration(timeout);
		struct timeval time = { plain.tv.sec, plain.tv.usec };

		time = *event_base_init_common_timeout(base, &time);
		known = (union stamp){ .tv = { time.tv_sec, time.tv_usec } };
		known_for = timeout;
	}
	return known;
}

static void libevent_move(uint32_t timer, union stamp when)
{
	event_add(&timers[timer], &(struct timeval){ when.tv.sec, when.tv.usec });
}

static void libevent_add(uint32_t timer, union stamp when)
{
	evtimer_assign(&timers[timer], base, on_timer, &timers[timer]);
	libevent_move(timer, when);
}

static void libevent_remove(uint32_t timer)
{
	event_del(&timers[timer]);
}

static void libevent_wait(void)
{
	event_base_loop(base, EVLOOP_ONCE);
}

static void libevent_in_handler(void (*work)(void))
{
	event_base_once(base, -1, EV_TIMEOUT, on_work, work, NULL);
	libevent_wait();
}

const struct peer libevent_peer = {
	.open = libevent_open,
	.convert = libevent_convert,
	.common = libevent_common,
	.add = libevent_add,
	.move = libevent_move,
	.remove = libevent_remove,
	.wait = libevent_wait,
	.in_handler = libevent_in_handler,
	.coarse = true,
	/* CLOCK_MONOTONIC_COARSE can be two jiffies behind. */
	.clock_error = 20 * MS,
};
