// SPDX-License-Identifier: MIT
/*
 * Wait for a descriptor or a deadline, as Go's select and SetReadDeadline do.
 * One channel timer serves every read, and any thread may move it.
 *
 *	cc -pthread deadlines.c -o deadlines $(pkg-config --cflags --libs ktimer4)
 */
#include <err.h>
#include <errno.h>
#include <ktimer4.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define MS	1000000LL
#define MINUTE	(60000 * MS)

static struct kt4_queue *timers;
static kt4_id deadline;
/* The pipe stands in for a connection. */
static int peer[2];

static int check(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, kt4_strerror(result));
	return result;
}

static void set_deadline(int64_t duration_ns)
{
	check(kt4_reset(timers, deadline, kt4_deadline(duration_ns)), "reset");
}

static void receive(const char *situation, int64_t start)
{
	char message;
	int ready;

	do {
		ready = kt4_wait_fd(timers, deadline, peer[0], POLLIN);
	} while (ready == -EINTR);

	if (!check(ready, "wait"))
		printf("%s: timed out after %lld ms\n", situation, (kt4_now() - start) / MS);
	else if (read(peer[0], &message, 1) == 1)
		printf("%s: got '%c'\n", situation, message);
	else
		err(1, "read");
}

static void *cancel_soon(void *unused)
{
	check(kt4_sleep(timers, 20 * MS), "sleep");
	set_deadline(0);
	return unused;
}

int main(void)
{
	pthread_t canceller;
	int64_t start;

	check(kt4_open(&timers, NULL), "open");
	check(kt4_create_chan(timers, 0, &deadline), "create");
	if (pipe(peer))
		err(1, "pipe");

	start = kt4_now();
	set_deadline(50 * MS);
	receive("a silent peer", start);

	/* A deadline that has passed fails every read, until it is set again. */
	if (write(peer[1], "x", 1) < 0)
		err(1, "write");
	receive("a message that is too late", start);
	set_deadline(MINUTE);
	receive("the same with a new deadline", start);

	start = kt4_now();
	errno = pthread_create(&canceller, NULL, cancel_soon, NULL);
	if (errno)
		err(1, "pthread_create");
	receive("a read that another thread cancels", start);

	pthread_join(canceller, NULL);
	kt4_close(timers);
	return 0;
}
