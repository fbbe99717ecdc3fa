// SPDX-License-Identifier: GPL-2.0-only
/* A timerfd that stands for the sockets of an event loop. */
#include <sys/param.h>
#include <sys/timerfd.h>

#include "peer.h"

int source = -1;
bool source_ready;
int64_t source_held;

static void (*unserved)(void);
static int64_t servable;	/* since when the loop could have called it */

void source_open(void)
{
	source = SYS(timerfd_create(CLOCK_MONOTONIC, 0));
}

/* A peer whose calls are cheaper inside its loop calls this from there. */
void source_serve(void)
{
	void (*handler)(void) = unserved;
	int64_t held;

	if (!handler)
		return;
	unserved = NULL;
	held = now() - servable;
	source_held = MAX(source_held, held);
	handler();
}

/* Run the event loop until the source is readable, at @time, and then @handler. */
void source_await(int64_t time, void (*handler)(void))
{
	struct itimerspec spec = { .it_value = to_timespec(time) };
	int64_t began;

	peer_flush();
	SYS(timerfd_settime(source, TFD_TIMER_ABSTIME, &spec, NULL));
	began = now();
	servable = MAX(time, began);
	unserved = handler;
	for (source_ready = false; !source_ready;)
		peer->wait();
	source_serve();
}
