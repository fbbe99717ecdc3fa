// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threads bind sockets to deadlines that are about to pass, and at about that moment
 * do something that could go wrong. The timer's answer must agree with the socket's fate.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#include "bindings.h"
#include "dice.h"
#include "sockets.h"
#include "util.h"

/* The last has a one-thread queue, and the others share one. */
#define THREADS	3

struct racer {
	pthread_t thread;
	struct kt4_queue *q;
	struct dice dice;
	int64_t end;
	int64_t lag;		/* how long after a deadline the kernel has lately acted */
	struct totals *totals;
};

static struct pair any_pair(struct racer *r)
{
	return pair_open(roll(&r->dice, 3) ? AF_INET : AF_UNIX,
			 roll(&r->dice, 3) ? SOCK_STREAM : SOCK_DGRAM);
}

static int64_t soon(struct racer *r)
{
	return kt4_deadline(roll(&r->dice, 2 * MSEC));
}

static void approach(struct racer *r, int64_t deadline)
{
	int64_t time = deadline + r->lag - 100 * USEC + roll(&r->dice, 200 * USEC);

	sleep_until(time - 100 * USEC);
	work_until(time);
}

static void expect_timeout(int fd, int64_t deadline)
{
	socklen_t size = sizeof(int);
	char byte;
	int type, ret = or_errno(recv(fd, &byte, 1, 0));

	/* A datagram's read that begins at that very moment may see the shutdown first. */
	if (!ret && !getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) && type == SOCK_DGRAM)
		ret = or_errno(recv(fd, &byte, 1, 0));
	require(ret == -ETIMEDOUT, "a socket that was due gave %d", ret);
	require(kt4_now() >= deadline, "a socket timed out early");
}

/* Stop, delete, put off or unbind the timer. */
static void race_to_save(struct racer *r)
{
	struct pair pair = any_pair(r);
	int64_t deadline = soon(r);
	kt4_id id = bound_timer(r->q, pair.ours, deadline);
	int way = roll(&r->dice, 4), saved;

	approach(r, deadline);
	saved = way == 0 ? kt4_stop(r->q, id) :
		way == 1 ? kt4_delete(r->q, id) :
		way == 2 ? kt4_reset(r->q, id, kt4_deadline(HOUR)) :
			   kt4_bind_socket(r->q, id, -1) ?: kt4_stop(r->q, id);
	require(saved >= 0, "saving a socket: %s", kt4_strerror(saved));
	r->totals->armings++;
	r->lag = saved ? MIN(r->lag * 5 / 4 + 20 * USEC, 20 * MSEC) : r->lag * 3 / 4;
	if (saved) {
		sleep_for(MSEC);
		require(pair_works(pair), "a socket that was saved has timed out");
		r->totals->cancellations++;
	} else {
		expect_timeout(pair.ours, deadline);
		r->totals->deliveries++;
	}
	kt4_delete(r->q, id);
	pair_close(pair);
}

/* Close the socket by giving its number to another. */
static void race_to_close(struct racer *r, struct pair pair)
{
	struct pair next = any_pair(r);
	int64_t deadline = soon(r);
	kt4_id id = bound_timer(r->q, pair.ours, deadline);
	struct kt4_timer timer;

	close(pair.peer);
	approach(r, deadline);
	require(dup3(next.ours, pair.ours, O_CLOEXEC) >= 0, "dup3");
	require(eventually(!kt4_query(r->q, id, &timer)), "a closed socket's timer stays pending");
	require(pair_works(next), "the next socket with a number has timed out");
	kt4_delete(r->q, id);
	close(pair.ours);
	pair_close(next);
}

/* The socket is all that keeps its namespace alive. */
static void race_with_namespace(struct racer *r)
{
	int home = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
	struct pair pair;

	if (!enter_network_namespace())
		return;
	pair = any_pair(r);
	require(!setns(home, CLONE_NEWNET), "setns");
	close(home);
	race_to_close(r, pair);
}

/* A child that binds a socket goes, and a child of the binder must make no difference. */
static void race_with_child(struct racer *r)
{
	struct pair ours = any_pair(r), its = any_pair(r);
	int64_t deadline = soon(r);
	kt4_id id = bound_timer(r->q, ours.ours, deadline);
	int way = roll(&r->dice, 4), status;
	pid_t child = fork_tied();

	if (!child) {
		struct kt4_queue *q;

		require(kt4_stop(r->q, id) == -ECHILD, "a child has stopped its parent's timer");
		require(!kt4_open(&q, NULL), "cannot open a queue");
		deadline = soon(r);
		for (int i = 0; i < 8; i++)
			bound_timer(q, its.ours, deadline + i * 20 * USEC);
		approach(r, deadline);
		if (way == 0)
			execlp("true", "true", NULL);
		else if (way == 1)
			raise(SIGKILL);
		else if (way == 2)
			kt4_close(q);
		_exit(0);
	}
	pair_close(its);
	expect_timeout(ours.ours, deadline);
	status = reap(child);
	require(status == (way == 1 ? 128 + SIGKILL : 0), "a child ended with %d", status);
	require(kt4_delete(r->q, id) == 0, "a timer is pending after its socket has timed out");
	pair_close(ours);
}

static void *race(void *arg)
{
	struct racer *r = arg;

	/* Or the other teams would make it late for every race. It sleeps in each. */
	outrank_others(1, 0);
	do {
		unsigned int choice = roll(&r->dice, 32);

		if (choice < 20)
			race_to_save(r);
		else if (choice < 28)
			race_to_close(r, any_pair(r));
		else if (choice < 31)
			race_with_child(r);
		else
			race_with_namespace(r);
	} while (kt4_now() < r->end);
	return NULL;
}

void torture_sockets(uint64_t seed, int64_t end, struct totals *totals)
{
	const struct kt4_options one_thread = { .flags = KT4_ONE_THREAD };
	struct kt4_queue *shared, *solo;
	struct racer racers[THREADS];

	require(!kt4_open(&shared, NULL) && !kt4_open(&solo, &one_thread), "cannot open a queue");
	for (int i = 0; i < THREADS; i++) {
		racers[i] = (struct racer){
			.q = i == THREADS - 1 ? solo : shared,
			.dice = dice_from(seed + i),
			.end = end,
			.totals = totals,
		};
		require(!pthread_create(&racers[i].thread, NULL, race, &racers[i]), "no thread");
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(racers[i].thread, NULL);
}
