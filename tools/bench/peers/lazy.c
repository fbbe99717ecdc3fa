// SPDX-License-Identifier: GPL-2.0-only
/*
 * The floor: a lazy 4-ary heap behind one timerfd. It serves one thread, checks
 * no ids, and sets the timerfd only when it is about to wait.
 */
#include <sys/timerfd.h>
#include <unistd.h>

#include "heap.h"
#include "peer.h"

#define ARITY 4

struct lazy_timer {
	uint32_t place;		/* first, so that a heap cell leads back here */
	int64_t when;		/* 0 if not pending */
	int64_t key;		/* 0 if not in the heap */
};

static struct lazy_timer *timers;
static struct heap heap;
static int64_t armed_for;
static int fd;

static void lazy_open(uint32_t capacity)
{
	timers = reserve(capacity, sizeof(*timers));
	heap = heap_make(capacity, ARITY, true);
	fd = SYS(timerfd_create(CLOCK_MONOTONIC, 0));
	poller_watch(fd);
}

static void lazy_move(uint32_t index, union stamp when)
{
	struct lazy_timer *timer = &timers[index];

	timer->when = when.ns;
	if (timer->key && timer->key <= when.ns)
		return;
	heap_raise(&heap, ARITY, timer->key ? timer->place : heap.len++,
		   (struct heap_cell){ when.ns, &timer->place });
	timer->key = when.ns;
}

static void lazy_remove(uint32_t index)
{
	timers[index].when = 0;
}

/* Make the top of the heap a true deadline after @time, firing those before. */
static void advance(int64_t time)
{
	while (heap.len) {
		struct lazy_timer *timer = (struct lazy_timer *)heap.cells[0].place;

		if (timer->when > timer->key) {
			timer->key = timer->when;
			heap_replace_top(&heap, ARITY,
					 (struct heap_cell){ timer->key, &timer->place });
			continue;
		}
		if (timer->when > time)
			break;
		heap_pop(&heap, ARITY);
		timer->key = 0;
		if (timer->when) {
			timer->when = 0;
			expired(timer - timers);
		}
	}
}

static void lazy_wait(void)
{
	uint64_t expiries;

	advance(0);
	/* A timerfd that is set too soon costs one spare wake-up, not a call per change. */
	if (heap.len && (!armed_for || heap.cells[0].key < armed_for)) {
		struct itimerspec spec = { .it_value = to_timespec(heap.cells[0].key) };

		SYS(timerfd_settime(fd, TFD_TIMER_ABSTIME, &spec, NULL));
		armed_for = heap.cells[0].key;
	}
	if (!poller_may_read())
		return;
	SYS(read(fd, &expiries, sizeof(expiries)));
	armed_for = 0;
	advance(now());
}

const struct peer lazy_peer = {
	.open = lazy_open,
	.add = lazy_move,
	.move = lazy_move,
	.remove = lazy_remove,
	.wait = lazy_wait,
};
