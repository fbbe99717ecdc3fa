// SPDX-License-Identifier: MIT
/*
 * A test of an idle timeout of an hour, which does not wait for the hour and
 * needs no module. The code under test only has to read the time from its queue.
 */

#include <err.h>
#include <ktimer4.h>
#include <stdbool.h>
#include <stdio.h>

#define MINUTE	(60 * 1000000000LL)
#define IDLE	(60 * MINUTE)

struct session {
	kt4_id timer;
	bool expired;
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

/* The test */

static void let_pass(struct kt4_queue *q, int64_t duration)
{
	check(kt4_advance(q, duration));
	while (check(kt4_dispatch(q, session_expire, q, 0)))
		;
}

int main(void)
{
	const struct kt4_options options = { .flags = KT4_MANUAL_CLOCK };
	int64_t start = kt4_now();
	struct session session;
	struct kt4_queue *q;

	check(kt4_open(&q, &options));
	session_start(q, &session);
	let_pass(q, 59 * MINUTE);
	session_touch(q, &session);

	let_pass(q, IDLE - 1);
	if (session.expired)
		errx(1, "the session expired early");
	let_pass(q, 1);
	if (!session.expired)
		errx(1, "the session did not expire");

	printf("the session expired an hour after its last use; the test took %lld us\n",
	       (long long)(kt4_now() - start) / 1000);
	kt4_close(q);
	return 0;
}
