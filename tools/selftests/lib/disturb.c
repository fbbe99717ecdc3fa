// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "disturb.h"
#include "util.h"

#define ROOT	"/sys/fs/cgroup"
#define GROUP	ROOT "/ktimer4-frozen"

enum outcome { DONE, FAILED, UNSUPPORTED };

struct freezer {
	const char *control, *freeze, *thaw;
	const char *status, *prefix, *frozen;
};

static const struct freezer cgroup1 = {
	"freezer.state", "FROZEN", "THAWED", "freezer.state", "", "FROZEN"
};

static const struct freezer cgroup2 = {
	"cgroup.freeze", "1", "0", "cgroup.events", "frozen ", "1"
};

static bool is_frozen(const struct freezer *freezer)
{
	return !strcmp(read_line(freezer->prefix, GROUP "/%s", freezer->status), freezer->frozen);
}

static enum outcome freeze_and_thaw(const struct freezer *freezer, pid_t pid)
{
	char text[16];
	bool ok;

	snprintf(text, sizeof(text), "%d", pid);
	ok = !mkdir(GROUP, 0755) && !write_file(text, GROUP "/cgroup.procs") &&
	     !write_file(freezer->freeze, GROUP "/%s", freezer->control) &&
	     eventually(is_frozen(freezer));
	ok &= !write_file(freezer->thaw, GROUP "/%s", freezer->control);
	ok &= !write_file(text, ROOT "/cgroup.procs") && !rmdir(GROUP);
	return ok ? DONE : FAILED;
}

static enum outcome from_outside(pid_t pid, pid_t tid, enum disturbance how)
{
	bool stopped;

	switch (how) {
	case STOP_AND_CONTINUE:
		kill(pid, SIGSTOP);
		stopped = eventually(task_state(tid) == 'T' || !task_state(tid));
		kill(pid, SIGCONT);
		return stopped ? DONE : FAILED;
	case FREEZER:
		if (unshare(CLONE_NEWNS) || mount("freezer", ROOT, "cgroup", 0, "freezer"))
			return UNSUPPORTED;
		return freeze_and_thaw(&cgroup1, pid);
	default:
		return freeze_and_thaw(&cgroup2, pid);
	}
}

bool disturb(struct call *call, enum disturbance how)
{
	int outcome, before = signals_seen(SIGUSR1);
	pid_t child;

	if (how == HANDLER) {
		count_signal(SIGUSR1, 0);
		pthread_kill(call->thread, SIGUSR1);
		return eventually(signals_seen(SIGUSR1) > before || call->done);
	}

	child = fork();
	if (!child)
		_exit(from_outside(getppid(), call->tid, how));
	outcome = reap(child);
	if (outcome != DONE && outcome != UNSUPPORTED)
		errx(1, "could not stop or freeze the call");
	return outcome == DONE;
}

static sem_t stalled, resumed;

static void stay_in_handler(int signo __attribute__((unused)))
{
	sem_post(&stalled);
	sem_wait(&resumed);
}

void stall(struct call *call)
{
	sem_init(&stalled, 0, 0);
	sem_init(&resumed, 0, 0);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = stay_in_handler }, NULL);
	pthread_kill(call->thread, SIGUSR2);
	sem_wait(&stalled);
}

void resume(void)
{
	sem_post(&resumed);
}
