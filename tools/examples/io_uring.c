// SPDX-License-Identifier: MIT
/*
 * A queue inside io_uring, in two ways: poll the library's queue and then dispatch
 * its events, or have the ring read a plain queue's events for you.
 *
 *	cc io_uring.c -o io_uring $(pkg-config --cflags --libs ktimer4 liburing)
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <ktimer4.h>
#include <liburing.h>
#include <linux/ktimer4.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define TIMERS	3
#define MS	1000000LL

static struct io_uring ring;

static int check(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, kt4_strerror(result));
	return result;
}

static int check_ring(int result, const char *what)
{
	if (result < 0) {
		errno = -result;
		err(1, "%s", what);
	}
	return result;
}

/* A server would find its other I/O among the completions. */
static int complete(const char *what)
{
	struct io_uring_cqe *cqe;
	int result;

	check_ring(io_uring_submit(&ring), "io_uring_submit");
	do {
		result = io_uring_wait_cqe(&ring, &cqe);
	} while (result == -EINTR);
	check_ring(result, "io_uring_wait_cqe");
	result = cqe->res;
	io_uring_cqe_seen(&ring, cqe);
	return check_ring(result, what);
}

static void report(const char *way, int ms, int64_t start)
{
	printf("io_uring %s: the %d ms timer fired after %lld us\n",
	       way, ms, (long long)(kt4_now() - start) / 1000);
}

static void on_timer(void *start, const struct kt4_event *event)
{
	report("poll", event->cookie, *(const int64_t *)start);
}

/* One batch a round lets other I/O complete.  The next poll ends at once if more are due. */
static void poll_library_queue(void)
{
	struct kt4_queue *timers;
	int pending = 0;
	int64_t start;

	check(kt4_open(&timers, NULL), "open");
	start = kt4_now();
	for (int ms = 20; pending < TIMERS; ms += 20, pending++)
		check(kt4_after(timers, ms * MS, ms), "after");

	while (pending) {
		io_uring_prep_poll_add(io_uring_get_sqe(&ring), kt4_fd(timers), POLLIN);
		complete("poll");
		pending -= check(kt4_dispatch(timers, on_timer, &start, 0), "dispatch");
	}
	kt4_close(timers);
}

/* A read of an empty queue waits in the ring, and ties up no worker thread. */
static void read_plain_queue(void)
{
	int queue = open(KTIMER4_DEVICE, O_RDWR | O_CLOEXEC), pending = 0;
	struct ktimer4_event events[TIMERS];
	int64_t start = kt4_now();

	if (queue < 0)
		err(1, KTIMER4_DEVICE);
	for (int ms = 20; pending < TIMERS; ms += 20, pending++) {
		struct ktimer4_request request = { .cookie = ms, .time_ns = ms * MS };

		if (ioctl(queue, KTIMER4_IOC_AFTER, &request) < 0)
			err(1, "after");
	}

	while (pending) {
		int count;

		io_uring_prep_read(io_uring_get_sqe(&ring), queue, events, sizeof(events), 0);
		count = complete("read") / sizeof(events[0]);
		for (int i = 0; i < count; i++, pending--)
			report("read", events[i].cookie, start);
	}
	close(queue);
}

int main(void)
{
	check_ring(io_uring_queue_init(8, &ring, 0),
		   "io_uring_queue_init (see the sysctl kernel.io_uring_disabled)");
	poll_library_queue();
	read_plain_queue();
	io_uring_queue_exit(&ring);
	return 0;
}
