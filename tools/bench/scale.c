// SPDX-License-Identifier: GPL-2.0-only
/*
 * Throughput on one CPU and on two. Workers that share nothing are processes,
 * because User-Mode Linux runs only one thread of a process at a time. On a shared
 * host one pair of trials says little, so the report gives the median of many.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

static struct {
	pthread_barrier_t barrier;
	atomic_uint arrivals;
	int64_t start[2], end[2];
} *shared;

/* Waking from the barrier takes too long to start a trial with. */
static void start_together(unsigned int trial)
{
	shared->arrivals++;
	while (shared->arrivals < 2 * (trial + 1))
		;
}

static void timed(unsigned int worker, void (*trial)(void))
{
	shared->start[worker] = now();
	trial();
	shared->end[worker] = now();
}

static void prepare(const struct scaling *scaling)
{
	if (scaling->prepare)
		scaling->prepare();
}

static void work(unsigned int worker, const struct scaling *scaling)
{
	pin(worker);
	scaling->set_up();
	for (unsigned int i = 0; i < cell.trials; i++) {
		double alone = 0, together;

		/* The workers take turns alone, while the other sleeps. */
		for (unsigned int turn = 0; turn < 2; turn++) {
			pthread_barrier_wait(&shared->barrier);
			if (turn == worker) {
				prepare(scaling);
				timed(worker, scaling->trial);
			}
			pthread_barrier_wait(&shared->barrier);
			alone += (shared->end[turn] - shared->start[turn]) / 2.0;
		}
		prepare(scaling);
		start_together(i);
		timed(worker, scaling->trial);
		pthread_barrier_wait(&shared->barrier);
		together = MAX(shared->end[0], shared->end[1]) -
			   MIN(shared->start[0], shared->start[1]);
		if (worker == 0) {
			report(scaling->workload, "one", 1e3 * cell.ops / alone);
			report(scaling->workload, "two", 2e3 * cell.ops / together);
		}
	}
}

static void share(void)
{
	pthread_barrierattr_t attr;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	if (shared == MAP_FAILED)
		call_failed("mmap", errno);
	pthread_barrierattr_init(&attr);
	pthread_barrierattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&shared->barrier, &attr, 2);
	/* Without a second CPU, give up before there are workers. */
	pin(1);
}

static void *second_thread(void *scaling)
{
	work(1, scaling);
	return NULL;
}

void scale_threads(const struct scaling *scaling)
{
	pthread_t thread;

	share();
	NEG(-pthread_create(&thread, NULL, second_thread, (void *)scaling));
	work(0, scaling);
	pthread_join(thread, NULL);
}

void scale_processes(const struct scaling *scaling)
{
	int status;

	share();
	for (unsigned int worker = 0; worker < 2; worker++) {
		if (SYS(fork()))
			continue;
		/* A worker that ends early must not leave the other at the barrier. */
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		work(worker, scaling);
		fflush(stdout);
		pthread_barrier_wait(&shared->barrier);
		exit(EXIT_SUCCESS);
	}
	SYS(wait(&status));
	if (status)
		fail("a worker failed");
}
