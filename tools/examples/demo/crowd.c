// SPDX-License-Identifier: MIT
/*
 * Measure how late idle deadlines expire in an event loop when there are
 * 100,000 of them.  The timers and the epoll loop are real.  The connections
 * are not: an emulator would spend minutes on that many sockets.
 */
#include <err.h>
#include <errno.h>
#include <ktimer4.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>

#define CONNECTIONS	100000
#define SILENT_ONE_IN	50
#define IDLE_NS		2000000000
#define SAMPLES		5000

/* Each connection gets a packet a second. */
#define BURST		100
#define BURST_NS	1000000

static struct kt4_queue *timers;
static kt4_id idle_timers[CONNECTIONS];
static int64_t lateness[SAMPLES];
static atomic_bool all_armed, finished;
static long long packets;

static int check(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, kt4_strerror(result));
	return result;
}

static void keep_alive(kt4_id timer)
{
	check(kt4_reset(timers, timer, kt4_deadline(IDLE_NS)), "reset");
}

/* The first round connects everyone, and later ones pass over the silent. */
static void *make_traffic(void *unused)
{
	struct kt4_queue *pacer;
	struct kt4_event event;
	uint64_t turn = 0;
	kt4_id ticker;

	check(kt4_open(&pacer, NULL), "open");
	check(kt4_create(pacer, 0, &ticker), "create");
	check(kt4_reset_periodic(pacer, ticker, kt4_now(), BURST_NS), "reset");

	while (!finished) {
		check(kt4_next(pacer, &event, KT4_NEVER), "next");
		for (uint64_t end = turn + BURST * event.count; turn < end; turn++) {
			if (turn < CONNECTIONS) {
				keep_alive(idle_timers[turn]);
			} else if (turn % SILENT_ONE_IN) {
				keep_alive(idle_timers[turn % CONNECTIONS]);
				packets++;
			}
		}
		all_armed = turn >= CONNECTIONS;
	}
	kt4_close(pacer);
	return unused;
}

static void on_expiry(void *arg, const struct kt4_event *event)
{
	int64_t late_ns = kt4_now() - event->deadline_ns;
	int *count = arg;

	if (late_ns < 0)
		errx(1, "a deadline expired %lld ns early", (long long)-late_ns);
	if (all_armed && *count < SAMPLES)
		lateness[(*count)++] = late_ns;
	/* A newcomer takes the place, so the crowd stays the same size. */
	keep_alive(event->id);
}

static void sample_expiries(void)
{
	struct epoll_event ready = { .events = EPOLLIN };
	int epoll = epoll_create1(0), count = 0;

	if (epoll < 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, kt4_fd(timers), &ready))
		err(1, "epoll");
	while (count < SAMPLES) {
		if (epoll_wait(epoll, &ready, 1, -1) < 0 && errno != EINTR)
			err(1, "epoll_wait");
		check(kt4_dispatch(timers, on_expiry, &count, 0), "dispatch");
	}
}

static int ascending(const void *a, const void *b)
{
	const int64_t *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

static long long percentile_us(int percent)
{
	return lateness[SAMPLES * percent / 100 - 1] / 1000;
}

int main(void)
{
	pthread_t traffic;

	check(kt4_open(&timers, NULL), "open");
	for (int i = 0; i < CONNECTIONS; i++)
		check(kt4_create(timers, i, &idle_timers[i]), "create");

	errno = pthread_create(&traffic, NULL, make_traffic, NULL);
	if (errno)
		err(1, "pthread_create");
	sample_expiries();
	finished = true;
	pthread_join(traffic, NULL);
	kt4_close(timers);

	qsort(lateness, SAMPLES, sizeof(*lateness), ascending);
	printf("%d deadlines, pushed back %lld times; %d expiries timed, none early\n",
	       CONNECTIONS, packets, SAMPLES);
	printf("lateness: p50 %lld us, p99 %lld us, max %lld us\n",
	       percentile_us(50), percentile_us(99), percentile_us(100));
	return 0;
}
