// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "load.h"
#include "team.h"
#include "util.h"

struct member {
	struct team *team;
	uint64_t seed;
	pthread_t thread;
	pid_t pid;
};

static void mask_signal(int how)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	pthread_sigmask(how, &set, NULL);
}

/* Pass a one-thread queue from the thread that made its timers to its worker, and back. */
static void hand_over(struct team *team)
{
	int ret = queue_is_solo(&team->q) ? kt4_disown(team->q.priv) : 0;

	require(!ret || team->shutting_down, "disowning gave %d", ret);
}

static void *run_member(void *arg)
{
	struct member *member = arg;

	mask_signal(SIG_UNBLOCK);
	work(member->team, member->seed);
	hand_over(member->team);
	return NULL;
}

static void run_workers(struct team *team, struct dice *dice)
{
	struct member members[MAX_WORKERS], *last = members + team->plan.workers;

	for (struct member *m = members; m < last; m++) {
		*m = (struct member){ .team = team, .seed = roll64(dice) };
		if (!team->plan.processes) {
			require(!pthread_create(&m->thread, NULL, run_member, m), "no thread");
			continue;
		}
		m->pid = fork();
		if (!m->pid) {
			run_member(m);
			_exit(0);
		}
	}
	if (team->plan.ending == SHUT_DOWN) {
		sleep_until(team->round->end);
		team->shutting_down = true;
		require(!queue_shutdown(&team->q), "shutdown failed");
	}
	for (struct member *m = members; m < last; m++) {
		if (team->plan.processes)
			require(!reap(m->pid), "a worker process failed");
		else
			pthread_join(m->thread, NULL);
	}
}

static void drain_chan(struct team *team, struct life *life)
{
	struct kt4_event event;
	int ret = queue_wait(&team->q, life->id, &event, kt4_deadline(PATIENCE));

	require(ret == 1, "channel timer %#" PRIx64 " was lost (%d)", life->id, ret);
	if (book_event(&team->books, &event, team->books.clock))
		change_timer(team, life, STOP, 0);
}

/*
 * Cancelling would hide a lost timer, so wait for each, and for one more tick of
 * each ticker. No signal interrupts the wait, which would hide a lost wake-up.
 */
static void drain(struct team *team, bool by_poll)
{
	struct books *books = &team->books;
	struct kt4_event event;

	for (struct life *life = books->lives; life < books->lives + books->nr_lives; life++) {
		if (life->chan && life->open)
			drain_chan(team, life);
	}
	for (bool unowned = queue_is_solo(&team->q); outstanding(&books->totals) > 0;
	     unowned = false) {
		int64_t until = kt4_deadline(PATIENCE);
		int ret;

		if (by_poll)
			poll_until(team->q.fd, until);
		ret = queue_next(&team->q, &event, by_poll ? 0 : until);
		/* Only these descriptors may be readable with no event. */
		if (!ret && (queue_in_process(&team->q) || unowned) && kt4_now() < until)
			continue;
		require(ret == 1 && kt4_now() < until,
			"%ld timers or their wake-ups were lost (the last read gave %d)",
			outstanding(&books->totals), ret);
		if (book_event(books, &event, books->clock))
			change_timer(team, &books->lives[event.cookie], STOP, 0);
	}
	require(!queue_next(&team->q, &event, 0), "an event is left that no arming accounts for");
	require(!timers_armed(&team->q), "a timer is armed that no arming accounts for");
	for (struct life *life = books->lives; life < books->lives + books->nr_lives; life++)
		require(!life->open, "timer %#" PRIx64 " is off by %d", life->id, life->open);
}

static void add_totals(struct totals *sum, const struct totals *part)
{
	sum->armings += part->armings;
	sum->cancellations += part->cancellations;
	sum->deliveries += part->deliveries;
	sum->ticks += part->ticks;
	sum->stale_ids += part->stale_ids;
}

static void signal_on_expiry(int fd)
{
	if (fcntl(fd, F_SETOWN, getpid()) || fcntl(fd, F_SETSIG, SIGUSR1) ||
	    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_ASYNC))
		err(1, "O_ASYNC");
}

void run_team(const struct plan *plan, uint64_t seed, struct round *round, struct totals *totals)
{
	struct team *team = shared_alloc(sizeof(*team));
	struct dice dice = dice_from(seed);
	struct kt4_options options = { .slack_ns = roll(&dice, 4) ? 0 : roll(&dice, MSEC) };
	int ret = queue_open(&team->q, plan->ops, &options);

	require(!ret, "opening a queue: %s", kt4_strerror(ret));
	mask_signal(SIG_BLOCK);
	if (!roll(&dice, 4) && !queue_in_process(&team->q))
		signal_on_expiry(team->q.fd);
	team->plan = *plan;
	team->round = round;
	team->population = MAX_POPULATION >> roll(&dice, 4) >> (kernel_is_instrumented() ? 2 : 0);
	for (unsigned int place = 0; place < team->population; place++)
		create_timer(team, place);

	hand_over(team);
	round->ready++;
	run_workers(team, &dice);
	if (plan->ending == DRAIN) {
		drain(team, roll(&dice, 2));
		add_totals(totals, &team->books.totals);
	}
	queue_close(&team->q);
}
