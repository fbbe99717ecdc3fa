// SPDX-License-Identifier: GPL-2.0-only
/* The list of peers, and what they share. */
#include <sys/epoll.h>

#include "peer.h"

#define SOURCE_TAG	UINT32_MAX

const char *const peer_subjects[] = {
	"ktimer4", "ktimer4-batch", "ktimer4-dispatch", "ktimer4-inproc", "ktimer4-plain",
	"ktimer4-loop", "ktimer4-loop-slack", "ktimer4-inproc-loop", "ktimer4-inproc-loop-slack",
	"timerfd", "posix", "io_uring", "libuv", "libev", "libevent", "go", "wheel", "wheel-us",
	"lazy", "none", NULL
};

static const struct peer *const peers[] = {
	&ktimer4_peer, &batch_peer, &dispatch_peer, &inproc_peer, &plain_peer,
	&loop_peer, &loop_slack_peer, &inproc_loop_peer, &inproc_loop_slack_peer,
	&timerfd_peer, &posix_peer, &uring_peer, &libuv_peer, &libev_peer, &libevent_peer,
	&go_peer, &wheel_peer, &wheel_us_peer, &lazy_peer, &none_peer
};

const struct peer *peer;
uint64_t *handles;
void (*expired)(uint32_t timer);

static int poller;

void peer_choose(uint32_t capacity)
{
	peer = peers[cell.variant];
	if (peer->limit && cell.timers > peer->limit)
		give_up("%s", peer->why_limit);
	handles = resident(capacity, sizeof(*handles));
}

void peer_flush(void)
{
	if (peer->flush)
		peer->flush();
}

void peer_release(uint32_t timer)
{
	if (peer->release)
		peer->release(timer);
}

/* Make calls as a program would, from a handler of its event loop. */
void peer_run(void (*work)(void))
{
	if (peer->in_handler)
		peer->in_handler(work);
	else
		work();
}

int64_t peer_lateness(int64_t deadline)
{
	int64_t late = now() - deadline;

	if (late < -peer->clock_error)
		fail("a timer fired %lld ns early", (long long)-late);
	return late;
}

void poller_add(int fd, uint32_t events, uint32_t tag)
{
	struct epoll_event event = { .events = events, .data.u32 = tag };

	SYS(epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event));
}

void poller_open(void)
{
	poller = SYS(epoll_create1(0));
	if (source >= 0)
		poller_add(source, EPOLLIN, SOURCE_TAG);
}

/* Returns how many descriptors other than the source were ready. */
unsigned int poller_wait(void (*ready)(uint32_t tag), int timeout_ms)
{
	static struct epoll_event events[256];
	int count = epoll_wait(poller, events, ARRAY_SIZE(events), timeout_ms);
	unsigned int others = 0;

	if (count < 0 && errno != EINTR)
		call_failed("epoll_wait", errno);
	for (int i = 0; i < count; i++) {
		if (events[i].data.u32 == SOURCE_TAG) {
			source_ready = true;
			continue;
		}
		others++;
		if (ready)
			ready(events[i].data.u32);
	}
	return others;
}

void poller_watch(int fd)
{
	if (source < 0)
		return;
	poller_open();
	poller_add(fd, EPOLLIN, 0);
}

bool poller_may_read(void)
{
	return source < 0 || poller_wait(NULL, -1);
}
