// SPDX-License-Identifier: MIT
/*
 * A watchdog is a queue of one timer, for which the module signals a thread. The
 * timer is never deleted, so its slot needs no lock, and it has no tree.
 */

#include <stdlib.h>
#include <sys/param.h>

#include "queue.h"

/* The kernel's first real-time signal. SIGRTMIN is libc's, which is higher. */
#define FIRST_QUEUED_SIGNAL	32

struct kt4_watchdog {
	struct kt4_queue *q;
	__aligned_u64 timeout_ns;
};

static int watchdog_open(const int *via, struct kt4_watchdog **result, int64_t timeout_ns,
			 int signo, pid_t tid)
{
	const struct ktimer4_watchdog target = { .signo = signo, .tid = tid };
	const struct kt4_options options = { .max_timers = 1 };
	struct kt4_watchdog *dog;
	kt4_id id;
	int err;

	if (timeout_ns < 1 || signo < 1 || signo >= FIRST_QUEUED_SIGNAL || tid < 0)
		return -EINVAL;
	dog = calloc(1, sizeof(*dog));
	if (!dog)
		return -ENOMEM;
	dog->timeout_ns = timeout_ns;

	err = kt4__open(&dog->q, &options, via, &target) ?: kt4_create(dog->q, 0, &id);
	if (err)
		kt4_watchdog_close(dog);
	else
		*result = dog;
	return err;
}

int kt4_watchdog_open(struct kt4_watchdog **dog, int64_t timeout_ns, int signo, pid_t tid)
{
	return watchdog_open(NULL, dog, timeout_ns, signo, tid);
}

int kt4_watchdog_open_via(int fd, struct kt4_watchdog **dog, int64_t timeout_ns, int signo,
			  pid_t tid)
{
	return watchdog_open(&fd, dog, timeout_ns, signo, tid);
}

/*
 * The word has gone from @old to @deadline. If the module has let @old pass, the
 * process may be in another time namespace, which the module learns from a call.
 */
static int kicked(struct kt4_queue *q, __u64 old, int64_t deadline, int64_t now)
{
	if (deadline >= load_seq_cst(&q->slots->key) &&
	    (old == KTIMER4_IDLE || (int64_t)old > now))
		return 0;
	return q->backend->sync(q, 0);
}

int kt4_watchdog_kick(struct kt4_watchdog *dog)
{
	int err = queue_error(dog->q);
	int64_t now, deadline;
	__u64 old;

	if (err)
		return err;

	/*
	 * The clock is read after the word, so a kicker that is preempted here
	 * cannot undo a newer kick or repeat a lapse.
	 */
	old = load_acquire(&dog->q->slots->when);
	do {
		now = monotonic_now();
		deadline = time_add(now, load(&dog->timeout_ns));
	} while (!compare_swap(&dog->q->slots->when, &old, deadline));
	return kicked(dog->q, old, deadline, now);
}

int kt4_watchdog_kick_until(struct kt4_watchdog *dog, int64_t deadline_ns)
{
	int64_t deadline = MAX(deadline_ns, 1);
	int err = queue_error(dog->q);

	if (err)
		return err;
	return kicked(dog->q, exchange(&dog->q->slots->when, deadline), deadline, monotonic_now());
}

int kt4_watchdog_set_timeout(struct kt4_watchdog *dog, int64_t timeout_ns)
{
	int err = queue_error(dog->q);

	if (err)
		return err;
	if (timeout_ns < 1)
		return -EINVAL;
	store(&dog->timeout_ns, timeout_ns);
	return 0;
}

int kt4_watchdog_lapsed(const struct kt4_watchdog *dog)
{
	return queue_error(dog->q) ?: when_is_due(dog->q, load_acquire(&dog->q->slots->when));
}

int kt4_watchdog_stop(struct kt4_watchdog *dog)
{
	int err = queue_error(dog->q);

	if (!err)
		store_seq_cst(&dog->q->slots->when, KTIMER4_IDLE);
	return err;
}

void kt4_watchdog_close(struct kt4_watchdog *dog)
{
	if (dog)
		kt4_close(dog->q);
	free(dog);
}
