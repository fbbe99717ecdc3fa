// SPDX-License-Identifier: MIT
/*
 * Tests of an idle timeout, and of a thread that sleeps and retries, which wait for no
 * real time and need no module. The code under test only has to take time from its queue.
 */

#include <err.h>
#include <ktimer4.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

#define MINUTE	(60 * 1000000000LL)
#define IDLE	(60 * MINUTE)
#define TRIES	6

struct session {
	kt4_id timer;
	bool expired;
};

struct client {
	struct kt4_queue *q;
	int attempts;
	atomic_bool gave_up;
};

static int check(int result)
{
	if (result < 0)
		errx(1, "%s", kt4_strerror(result));
	return result;
}

/* The code under test */

static void session_touch(struct kt4_queue *q, struct session *session)
{
	check(kt4_reset(q, session->timer, kt4_deadline_in(q, IDLE)));
}

static void session_start(struct kt4_queue *q, struct session *session)
{
	session->expired = false;
	check(kt4_create(q, (uintptr_t)session, &session->timer));
	session_touch(q, session);
}

static void session_expire(void *q, const struct kt4_event *event)
{
	struct session *session = (struct session *)(uintptr_t)event->cookie;

	check(kt4_delete(q, session->timer));
	session->expired = true;
}

/* The server never answers, so this waits a minute, then two, then four. */
static void *client_connect(void *arg)
{
	struct client *client = arg;

	for (int64_t pause = MINUTE; ++client->attempts < TRIES; pause *= 2)
		check(kt4_sleep(client->q, pause));
	client->gave_up = true;
	return NULL;
}

/* The tests */

/* Each handler runs at its own deadline, so a timer that it arms is on time too. */
static void let_pass(struct kt4_queue *q, int64_t duration)
{
	int64_t end = kt4_deadline_in(q, duration);

	while (check(kt4_advance_next(q, end))) {
		while (check(kt4_dispatch(q, session_expire, q, 0)))
			;
	}
}

static void test_session(struct kt4_queue *q)
{
	struct session session;

	session_start(q, &session);
	let_pass(q, 59 * MINUTE);
	session_touch(q, &session);

	let_pass(q, IDLE - 1);
	if (session.expired)
		errx(1, "the session expired early");
	let_pass(q, 1);
	if (!session.expired)
		errx(1, "the session did not expire");
	puts("the session expired an hour after its last use");
}

static void test_client(struct kt4_queue *q)
{
	struct client client = { .q = q };
	int64_t start = kt4_clock(q);
	struct kt4_usage usage;
	pthread_t thread;

	if (pthread_create(&thread, NULL, client_connect, &client))
		errx(1, "cannot start a thread");
	while (!client.gave_up) {
		check(kt4_counts(q, &usage));
		if (usage.blocked)
			check(kt4_advance_next(q, KT4_NEVER));
		else
			sched_yield();
	}
	pthread_join(thread, NULL);
	printf("the client gave up after %d attempts and %lld minutes\n", client.attempts,
	       (long long)(kt4_clock(q) - start) / MINUTE);
}

int main(void)
{
	const struct kt4_options options = { .flags = KT4_MANUAL_CLOCK };
	int64_t start = kt4_now();
	struct kt4_queue *q;

	check(kt4_open(&q, &options));
	test_session(q);
	test_client(q);
	printf("the tests took %lld us\n", (long long)(kt4_now() - start) / 1000);
	kt4_close(q);
	return 0;
}
