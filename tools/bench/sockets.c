// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ways to put a deadline on a TCP socket's blocking receive: a bound timer, a helper
 * thread that calls shutdown(), and io_uring's linked timeout.
 *
 *	socket-wake	how late the receive returns
 *	socket-life	giving a socket a deadline, and taking it away
 *	socket-extend	moving the deadline later
 *	socket-receive	what a fresh deadline adds to a receive of data that has arrived
 */
#include <errno.h>
#include <ktimer4.h>
#include <liburing.h>
#include <netinet/in.h>
#include <pthread.h>
#include <unistd.h>

#include "bench.h"

#define WAKES	100
#define OPS	2000

/* @start, @move and @end are for the one socket that has a deadline. */
struct way {
	void (*open)(void);
	void (*start)(int fd, int64_t deadline);
	void (*move)(int64_t deadline);
	void (*end)(void);
	int (*receive)(int fd, bool timed);
	int timed_out;			/* what a receive then returns */
};

static int plain_receive(int fd, bool timed __attribute__((unused)))
{
	char byte;
	int ret = recv(fd, &byte, 1, 0);

	return ret < 0 ? -errno : ret;
}

static struct kt4_queue *queue;
static kt4_id timer;

static void timer_open(void)
{
	NEG(kt4_open(&queue, NULL));
}

static void timer_move(int64_t deadline)
{
	NEG(kt4_reset(queue, timer, deadline));
}

static void bound_start(int fd, int64_t deadline)
{
	NEG(kt4_create_chan(queue, 0, &timer));
	NEG(kt4_bind_socket(queue, timer, fd));
	timer_move(deadline);
}

static void unbound_start(int fd __attribute__((unused)), int64_t deadline)
{
	NEG(kt4_create_chan(queue, 0, &timer));
	timer_move(deadline);
}

static void timer_end(void)
{
	NEG(kt4_delete(queue, timer));
}

/* The helper is as lazy as it can be: it is woken only for a deadline that is earlier. */
static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	int fd;
	int64_t deadline, wakes_at;
} helper = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, -1, INT64_MAX, INT64_MAX };

static _Noreturn void *helper_run(void *unused __attribute__((unused)))
{
	pthread_mutex_lock(&helper.lock);
	for (;;) {
		struct timespec until;

		if (helper.deadline <= now()) {
			shutdown(helper.fd, SHUT_RDWR);
			helper.deadline = INT64_MAX;
		}
		helper.wakes_at = helper.deadline;
		until = to_timespec(helper.wakes_at);
		pthread_cond_clockwait(&helper.changed, &helper.lock, CLOCK_MONOTONIC, &until);
	}
}

static void helper_open(void)
{
	pthread_t thread;

	NEG(-pthread_create(&thread, NULL, helper_run, NULL));
}

static void helper_start(int fd, int64_t deadline)
{
	pthread_mutex_lock(&helper.lock);
	helper.fd = fd;
	helper.deadline = deadline;
	if (deadline < helper.wakes_at) {
		helper.wakes_at = deadline;
		pthread_cond_signal(&helper.changed);
	}
	pthread_mutex_unlock(&helper.lock);
}

static void helper_move(int64_t deadline)
{
	helper_start(helper.fd, deadline);
}

static void helper_end(void)
{
	helper_start(-1, INT64_MAX);
}

/* The deadline goes with each request, so a library's own receives cannot have one. */
static struct io_uring ring;
static struct __kernel_timespec ring_deadline;

static void ring_open(void)
{
	NEG(io_uring_queue_init(4, &ring, 0));
}

static void ring_move(int64_t deadline)
{
	ring_deadline = (struct __kernel_timespec){ deadline / SEC, deadline % SEC };
}

static void ring_start(int fd __attribute__((unused)), int64_t deadline)
{
	ring_move(deadline);
}

static void ring_end(void)
{
}

static int ring_receive(int fd, bool timed)
{
	struct io_uring_sqe *request = io_uring_get_sqe(&ring);
	struct io_uring_cqe *result;
	unsigned int head;
	int ret = 0;
	char byte;

	io_uring_prep_recv(request, fd, &byte, 1, 0);
	request->user_data = 1;
	if (timed) {
		request->flags |= IOSQE_IO_LINK;
		request = io_uring_get_sqe(&ring);
		io_uring_prep_link_timeout(request, &ring_deadline, IORING_TIMEOUT_ABS);
		request->user_data = 0;
	}
	NEG(io_uring_submit_and_wait(&ring, 1 + timed));
	NEG(io_uring_wait_cqe_nr(&ring, &result, 1 + timed));
	io_uring_for_each_cqe(&ring, head, result)
		ret = result->user_data ? result->res : ret;
	io_uring_cq_advance(&ring, 1 + timed);
	return ret;
}

const char *const socket_subjects[] = { "ktimer4", "thread", "io_uring", "ktimer4-unbound", NULL };

static const struct way ways[] = {
	{ timer_open, bound_start, timer_move, timer_end, plain_receive, -ETIMEDOUT },
	{ helper_open, helper_start, helper_move, helper_end, plain_receive, 0 },
	{ ring_open, ring_start, ring_move, ring_end, ring_receive, -ECANCELED },
	{ timer_open, unbound_start, timer_move, timer_end, plain_receive, 0 },
};

static int connection(int *peer)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_addr = { htonl(INADDR_LOOPBACK) },
	};
	int listener = SYS(socket(AF_INET, SOCK_STREAM, 0));
	int fd = SYS(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t size = sizeof(address);

	SYS(bind(listener, &address, size));
	SYS(listen(listener, 1));
	SYS(getsockname(listener, &address, &size));
	SYS(connect(fd, &address, size));
	*peer = SYS(accept(listener, NULL, NULL));
	close(listener);
	return fd;
}

void run_socket_wake(void)
{
	const struct way *way = &ways[cell.variant];
	int64_t lateness[WAKES];

	way->open();
	for (int i = 0; i < WAKES; i++) {
		int peer, fd = connection(&peer), ret;
		int64_t deadline = now() + 5 * MS;

		way->start(fd, deadline);
		ret = way->receive(fd, true);
		lateness[i] = now() - deadline;
		if (ret != way->timed_out || lateness[i] < 0)
			fail("a receive gave %d, %lld ns late", ret, (long long)lateness[i]);
		way->end();
		close(fd);
		close(peer);
	}
	report_lateness("socket-wake", lateness, WAKES);
}

static int64_t time_receives(const struct way *way, int fd, int peer, bool timed)
{
	int64_t start;

	for (int i = 0; i < OPS; i++)
		SYS(send(peer, "x", 1, 0));
	sleep_until(now() + 500 * MS);
	start = now();
	for (int i = 0; i < OPS; i++) {
		if (timed)
			way->move(start + 2 * HOUR + i);
		if (way->receive(fd, timed) != 1)
			fail("a receive found no data");
	}
	return now() - start;
}

void run_socket_calls(void)
{
	const struct way *way = &ways[cell.variant];
	int peer, fd = connection(&peer);
	int64_t start, with, without;

	way->open();
	way->start(fd, now() + HOUR);
	way->end();
	start = now();
	for (int i = 0; i < OPS; i++) {
		way->start(fd, start + HOUR + i);
		way->end();
	}
	report("socket-life", "cost", (double)(now() - start) / OPS);

	way->start(fd, now() + HOUR);
	start = now();
	for (int i = 0; i < OPS; i++)
		way->move(start + HOUR + i);
	report("socket-extend", "cost", (double)(now() - start) / OPS);

	/* The first round also grows the socket's buffers. */
	time_receives(way, fd, peer, false);
	without = time_receives(way, fd, peer, false);
	with = time_receives(way, fd, peer, true);
	report("socket-receive", "cost", (double)(with - without) / OPS);
}
