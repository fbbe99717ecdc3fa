// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "leak.h"
#include "load.h"

#define BYSTANDERS	4
#define LEAKER		1000

static pid_t start_bystander(uid_t uid, size_t size)
{
	atomic_bool *ready = shared_alloc(sizeof(*ready));
	pid_t child = fork_tied();

	if (!child) {
		become_user(uid);
		touched_alloc(size);
		*ready = true;
		for (;;)
			pause();
	}
	if (!eventually(*ready))
		errx(1, "a bystander did not start");
	return child;
}

/* Fill one queue after another, and return the error that ends it. */
static int leak(const struct queue_ops *ops, volatile long *timers)
{
	struct queue q;
	kt4_id id;
	int ret;

	do {
		ret = queue_open(&q, ops, NULL);
		while (!ret && !(ret = queue_create(&q, 0, &id)))
			++*timers;
	} while (ret == -ENOSPC);
	return ret;
}

struct leak leak_timers(const struct queue_ops *ops, size_t unit)
{
	static const int sizes[BYSTANDERS] = { 4, 8, 12, 20 };
	long *timers = shared_alloc(sizeof(*timers));
	pid_t bystanders[BYSTANDERS], leaker;
	struct leak result = {};

	for (int i = 0; i < BYSTANDERS; i++)
		bystanders[i] = start_bystander(LEAKER + 1 + i, sizes[i] * unit);
	leaker = fork_tied();
	if (!leaker) {
		become_user(LEAKER);
		_exit(-leak(ops, timers));
	}
	/* If a bystander is the first to go, stop before the OOM killer gets to the test. */
	waitid(P_ALL, 0, &(siginfo_t){}, WEXITED | WNOWAIT);
	kill(leaker, SIGKILL);
	result.status = reap(leaker);
	result.timers = *timers;

	for (int i = 0; i < BYSTANDERS; i++) {
		kill(bystanders[i], SIGTERM);
		result.bystanders_killed += reap(bystanders[i]) != 128 + SIGTERM;
	}
	return result;
}
