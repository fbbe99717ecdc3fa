/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PEER_H
#define PEER_H

#include <errno.h>

#include "bench.h"

/* A deadline as a peer's calls take it, so that no timed loop pays to convert. */
union stamp {
	int64_t ns;
	uint64_t ms;
	uint64_t steps;
	double seconds;
	struct {
		uint32_t sec, usec;
	} tv;
};

/* A way to run timers, which are numbered from 0. Members marked "?" may be NULL. */
struct peer {
	void (*open)(uint32_t capacity);
	void (*close)(void);				/* ? */
	union stamp (*convert)(int64_t deadline);	/* ? holds until the next wait */
	union stamp (*common)(int64_t timeout);		/* ? from now, and shared by many */
	void (*add)(uint32_t timer, union stamp when);	/* create and arm */
	void (*move)(uint32_t timer, union stamp when);	/* a pending timer */
	void (*repeat)(uint32_t timer, union stamp when, int64_t period);	/* ? a ticker */
	void (*stop)(uint32_t timer);			/* ? if remove is no more than that */
	void (*remove)(uint32_t timer);			/* a pending or stopped timer */
	void (*release)(uint32_t timer);		/* ? an expired timer */
	void (*flush)(void);				/* ? submit what is queued */
	void (*wait)(void);				/* for expiries or for the source */
	void (*wait_for)(uint32_t timer);		/* ? a cheaper way to await just one */
	void (*in_handler)(void (*work)(void));		/* ? where its calls are cheaper */
	void (*visit)(uint32_t timer);			/* ? a call that changes nothing */

	bool coarse;		/* waits in whole milliseconds */
	int64_t clock_error;	/* how early its own clock may make it */
	bool linear;		/* move and remove search all timers */
	uint32_t limit;		/* the most timers worth waiting for, or 0 */
	const char *why_limit;
};

extern const struct peer ktimer4_peer, batch_peer, dispatch_peer, inproc_peer, plain_peer,
	loop_peer, loop_slack_peer, inproc_loop_peer, inproc_loop_slack_peer,
	timerfd_peer, posix_peer, uring_peer, libuv_peer, libev_peer, libevent_peer, go_peer,
	wheel_peer, wheel_us_peer, lazy_peer, none_peer;

extern const char *const peer_subjects[];
extern const struct peer *peer;

/* The program's own record of each timer's id or descriptor. */
extern uint64_t *handles;
/* What wait() calls for each expiry. */
extern void (*expired)(uint32_t timer);

void peer_choose(uint32_t capacity);
void peer_flush(void);
void peer_release(uint32_t timer);
void peer_run(void (*work)(void));
int64_t peer_lateness(int64_t deadline);

static inline union stamp stamp(int64_t deadline)
{
	return peer->convert ? peer->convert(deadline) : (union stamp){ .ns = deadline };
}

/* For a deadline that is @timeout after @from, where @from is about now. */
static inline union stamp common_stamp(int64_t from, int64_t timeout)
{
	return peer->common ? peer->common(timeout) : stamp(from + timeout);
}

/* source.c: a descriptor that stands for a job's sockets, or -1; wait() sets the flag. */
extern int source;
extern bool source_ready;
/* The longest that the source was kept waiting by the timers. */
extern int64_t source_held;

void source_open(void);
void source_await(int64_t time, void (*handler)(void));
void source_serve(void);

/* peers/go.c: the peer only writes a job down, for Go to replay. */
void go_note_burst(int64_t time);
_Noreturn void go_replay(uint64_t units, uint32_t expiries);

/* An epoll set that holds the source, for peers that bring no event loop. */
void poller_open(void);
void poller_add(int fd, uint32_t events, uint32_t tag);
unsigned int poller_wait(void (*ready)(uint32_t tag), int timeout_ms);
/* For peers with one descriptor, which they block on directly if there is no source. */
void poller_watch(int fd);
bool poller_may_read(void);

#endif /* PEER_H */
