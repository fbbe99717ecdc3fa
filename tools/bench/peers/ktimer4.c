// SPDX-License-Identifier: GPL-2.0-only
/* A mapped queue, through the library: for any thread, and for one event loop. */
#include <ktimer4.h>
#include <sys/epoll.h>

#include "peer.h"

#define SLACK	MS

static struct kt4_queue *queue;
static struct kt4_arm batch[256];
static unsigned int batched;

static void open_with(uint64_t flags, int64_t slack, uint32_t capacity)
{
	struct kt4_options options = {
		.max_timers = capacity > 1 << 20 ? capacity : 0,
		.slack_ns = slack,
		.flags = flags,
	};
	int err = kt4_open(&queue, &options);

	if (err)
		fail("%s", kt4_strerror(err));
	/* A program that blocks in the library has no use for the descriptor. */
	if (source >= 0)
		poller_watch(kt4_fd(queue));
}

static void mapped_open(uint32_t capacity)
{
	open_with(0, 0, capacity);
}

static void inproc_open(uint32_t capacity)
{
	open_with(KT4_IN_PROCESS, 0, capacity);
}

static void mapped_close(void)
{
	kt4_close(queue);
}

static void mapped_add(uint32_t timer, union stamp when)
{
	NEG(kt4_start(queue, timer, when.ns, &handles[timer]));
}

static void mapped_move(uint32_t timer, union stamp when)
{
	kt4_reset(queue, handles[timer], when.ns);
}

static void mapped_repeat(uint32_t timer, union stamp when, int64_t period)
{
	NEG(kt4_create(queue, timer, &handles[timer]));
	NEG(kt4_reset_periodic(queue, handles[timer], when.ns, period));
}

static void mapped_stop(uint32_t timer)
{
	kt4_stop(queue, handles[timer]);
}

static void mapped_remove(uint32_t timer)
{
	kt4_delete(queue, handles[timer]);
}

static void on_event(void *unused, const struct kt4_event *event)
{
	(void)unused;
	expired(event->cookie);
}

static void dispatch_wait(void)
{
	NEG(kt4_dispatch(queue, on_event, NULL, KT4_NEVER));
}

static void mapped_wait(void)
{
	struct kt4_event event;

	/* In an event loop, one bounded batch in each round, as the README shows. */
	if (source >= 0) {
		if (poller_may_read())
			NEG(kt4_dispatch(queue, on_event, NULL, 0));
		return;
	}
	for (int64_t until = KT4_NEVER; NEG(kt4_next(queue, &event, until)); until = 0)
		expired(event.cookie);
}

static void batch_flush(void)
{
	NEG(kt4_arm_batch(queue, batch, batched));
	for (unsigned int i = 0; i < batched; i++)
		handles[batch[i].cookie] = batch[i].id;
	batched = 0;
}

static void batch_put(kt4_id id, uint32_t timer, union stamp when)
{
	struct kt4_arm *arm = &batch[batched++];

	arm->id = id;
	arm->cookie = timer;
	arm->deadline_ns = when.ns;
	if (batched == ARRAY_SIZE(batch))
		batch_flush();
}

static void batch_add(uint32_t timer, union stamp when)
{
	batch_put(0, timer, when);
}

static void batch_move(uint32_t timer, union stamp when)
{
	batch_put(handles[timer], timer, when);
}

static void loop_open_with(uint64_t flags, int64_t slack, uint32_t capacity)
{
	open_with(KT4_ONE_THREAD | flags, slack, capacity);
	/* This loop waits in epoll even when it has nothing else to watch. */
	if (source < 0) {
		poller_open();
		poller_add(kt4_fd(queue), EPOLLIN, 0);
	}
}

static void loop_open(uint32_t capacity)
{
	loop_open_with(0, 0, capacity);
}

static void loop_slack_open(uint32_t capacity)
{
	loop_open_with(0, SLACK, capacity);
}

static void inproc_loop_open(uint32_t capacity)
{
	loop_open_with(KT4_IN_PROCESS, 0, capacity);
}

static void inproc_loop_slack_open(uint32_t capacity)
{
	loop_open_with(KT4_IN_PROCESS, SLACK, capacity);
}

/* Whatever woke the loop, it serves the timers that are due: one batch, or alone, all. */
static void loop_wait(void)
{
	int64_t time;

	poller_wait(NULL, -1);
	time = now();
	while (NEG(kt4_dispatch_at(queue, on_event, NULL, time)) && source < 0)
		;
}

#define QUEUE_CALLS								\
	.close = mapped_close, .stop = mapped_stop, .remove = mapped_remove,	\
	.release = mapped_remove
#define SINGLE_CALLS	.add = mapped_add, .move = mapped_move, .repeat = mapped_repeat
#define BATCH_CALLS	.add = batch_add, .move = batch_move, .flush = batch_flush
#define IN_MODULE	.open = mapped_open

const struct peer ktimer4_peer = { QUEUE_CALLS, SINGLE_CALLS, IN_MODULE, .wait = mapped_wait };
const struct peer batch_peer = { QUEUE_CALLS, BATCH_CALLS, IN_MODULE, .wait = mapped_wait };
const struct peer inproc_peer = {
	QUEUE_CALLS, SINGLE_CALLS, .open = inproc_open, .wait = mapped_wait
};

const struct peer dispatch_peer = { QUEUE_CALLS, SINGLE_CALLS, IN_MODULE, .wait = dispatch_wait };

/* Deleting a timer stops it, so like the other loops' stores these have no call for that. */
#define LOOP_CALLS								\
	.close = mapped_close, .add = mapped_add, .move = mapped_move,		\
	.repeat = mapped_repeat, .remove = mapped_remove,			\
	.release = mapped_remove, .wait = loop_wait

const struct peer loop_peer = { LOOP_CALLS, .open = loop_open };
const struct peer loop_slack_peer = { LOOP_CALLS, .open = loop_slack_open };
const struct peer inproc_loop_peer = { LOOP_CALLS, .open = inproc_loop_open };
const struct peer inproc_loop_slack_peer = { LOOP_CALLS, .open = inproc_loop_slack_open };
