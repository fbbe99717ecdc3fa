// SPDX-License-Identifier: MIT
/*
 * Blocking. A signal handler that ran between two sleeps would go unnoticed, so a
 * call that polls holds signals back from its first sleep on, and lets them in only
 * within ppoll(). A futex has no such mask, so a call that sleeps on one does little else.
 */

#include <pthread.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "process.h"

/* How often a sleeper looks for itself if it can get no bell. */
#define NAP_NS	5000000

int kt4__sleeper_wake(struct sleeper *sleeper)
{
	struct bell *bell = sleeper->bell;

	if (!sleeper->wake_at)
		return 0;
	sleeper->wake_at = 0;
	if (sleeper->in_poll)
		return bell && bell->alarm.time ? kt4__alarm_set(&bell->alarm, 0) : 0;
	store(&sleeper->woken, true);
	kt4__futex_wake(&sleeper->woken);
	return 0;
}

int kt4__sleepers_wake(struct process *p, int64_t now)
{
	int err = 0;

	for (int i = 0; i < NR_LISTS; i++) {
		for (struct sleeper *sleeper = NULL; (sleeper = next_on(p, i, sleeper));) {
			if (sleeper->wake_at <= now)
				err = kt4__sleeper_wake(sleeper) ?: err;
		}
	}
	return err;
}

void kt4__sleeper_hold_signals(struct sleeper *sleeper)
{
	/* If the thread raised one of these while it was blocked, the process would die. */
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS };
	sigset_t held;

	if (sleeper->holds_signals)
		return;
	sigfillset(&held);
	for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
		sigdelset(&held, faults[i]);
	sleeper->holds_signals = !pthread_sigmask(SIG_BLOCK, &held, &sleeper->mask);
}

static void release_signals(struct sleeper *sleeper)
{
	if (sleeper->holds_signals)
		pthread_sigmask(SIG_SETMASK, &sleeper->mask, NULL);
	sleeper->holds_signals = false;
}

/* ThreadSanitizer loses track of a thread that is cancelled in the C library's ppoll(). */
static int poll_for(const struct sleeper *sleeper, struct pollfd *fds, long count, int64_t duration)
{
	struct syscall_time limit = to_syscall_time(duration);

	if (syscall(SYS_ppoll, fds, count, duration == KT4_NEVER ? NULL : &limit,
		    sleeper->holds_signals ? &sleeper->mask : NULL, (size_t)_NSIG / 8) >= 0)
		return 0;
	return errno == EINTR || errno == ENOMEM ? -errno : -ENOSYS;
}

static bool wants_bell(const struct sleeper *sleeper)
{
	return sleeper->polled ? !sleeper->needs_no_bell : sleeper->in_poll;
}

static int sleep_in_poll(struct sleeper *sleeper, int64_t until, int64_t now)
{
	struct pollfd fds[] = { { .fd = -1 }, { .events = POLLIN } };
	/* Even on PREEMPT_RT, the interrupt itself ends a real-time thread's timeout. */
	int64_t duration = sleeper->p->preempt_rt && until != KT4_NEVER ? until - now : KT4_NEVER;
	int err;

	if (sleeper->polled)
		fds[0] = *sleeper->polled;
	if (sleeper->bell)
		fds[1].fd = sleeper->bell->alarm.fd;
	else if (wants_bell(sleeper))
		duration = MIN(until - now, NAP_NS);
	err = poll_for(sleeper, fds, sleeper->bell ? 2 : 1, duration);
	if (sleeper->polled)
		sleeper->polled->revents = fds[0].revents;
	sleeper->bell_rang = fds[1].revents;
	return err;
}

/* A frame of its own, as the caller's clean-up covers only its calls. */
static noinline int sleep_cancellably(struct sleeper *sleeper, int64_t until, int64_t now)
{
	int type, err = 0;

	if (sleeper->in_poll) {
		kt4__sleeper_hold_signals(sleeper);
	} else if (sleeper->holds_signals) {
		err = poll_for(sleeper, NULL, 0, 0);
		release_signals(sleeper);
	}
	if (err)
		return err;

	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
	err = sleeper->in_poll ? sleep_in_poll(sleeper, until, now) :
				 kt4__futex_wait(&sleeper->woken, false, until);
	pthread_setcanceltype(type, NULL);
	return err;
}

static void lock_after_sleep(struct sleeper *sleeper)
{
	lock(&sleeper->p->lock);
	if (!sleeper->bell)
		return;
	/* If the clock has gone back, it is still rung, unless someone has set it since. */
	if (sleeper->bell_rang)
		alarm_doubt(&sleeper->bell->alarm);
	kt4__bell_leave(&sleeper->p->bells, sleeper->bell);
	sleeper->bell_rang = false;
	sleeper->bell = NULL;
}

static void leave_unlock(struct sleeper *sleeper, int64_t now)
{
	link_remove(&sleeper->link);
	if (sleeper->left)
		sleeper->left(sleeper, now);
	unlock(&sleeper->p->lock);
	release_signals(sleeper);
}

static void on_cancel(void *arg)
{
	struct sleeper *sleeper = arg;

	lock_after_sleep(sleeper);
	leave_unlock(sleeper, queue_clock(sleeper->p->q));
}

/* Drop the lock until @sleeper is woken, or a real clock reaches its time. */
static int doze(struct sleeper *sleeper, int64_t now)
{
	struct process *p = sleeper->p;
	int64_t until = p->q->manual_clock ? KT4_NEVER : sleeper->wake_at;
	int err;

	/* A futex's time limit is on the monotonic clock. */
	sleeper->in_poll = sleeper->polled ||
			   (until != KT4_NEVER && p->q->clock != CLOCK_MONOTONIC);
	if (wants_bell(sleeper))
		sleeper->bell = kt4__bell_join(&p->bells, until, now);
	store(&sleeper->woken, false);
	unlock(&p->lock);

	pthread_cleanup_push(on_cancel, sleeper);
	err = sleep_cancellably(sleeper, until, now);
	pthread_cleanup_pop(false);
	lock_after_sleep(sleeper);
	return err;
}

int kt4__sleeper_block(struct sleeper *sleeper, unsigned int list)
{
	struct process *p = sleeper->p;
	int64_t now;
	int ret = 0;

	if (sleeper->until > 0)
		pthread_testcancel();
	lock(&p->lock);
	link_add(&sleeper->link, &p->blocked[list]);
	for (;;) {
		now = queue_clock(p->q);
		sleeper->wake_at = sleeper->until;
		if (!ret && !p->shutdown && sleeper->check)
			ret = sleeper->check(sleeper, &now);
		/* After the check, which may drop the lock. */
		if (p->shutdown)
			ret = -ESHUTDOWN;
		if (ret || sleeper->until <= now)
			break;
		if (sleeper->wake_at > now)
			ret = doze(sleeper, now);
	}
	leave_unlock(sleeper, now);
	return ret;
}
