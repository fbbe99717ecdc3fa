// SPDX-License-Identifier: GPL-2.0-only
/*
 * Leave processes in the background that hold queues, each through two
 * descriptors, and print their pids, the owner's first.  The first queue is
 * descriptor 3.  Timer i has cookie i, and is armed and then, unless it is among
 * the first ARMED, stopped.  A raw queue is a mapped one without the library.
 *
 *   -d NS        the deadline; by default an hour from now
 *   -m TIMERS    each queue's max_timers
 *   -n NAME      the processes' name
 *   -o SECONDS   open the queues in a time namespace that is this far ahead
 *   -s SOCKETS   add to each mapped queue this many timers that are bound to sockets
 *   -p, -q       how many processes and queues
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "queue.h"
#include "raw.h"
#include "sockets.h"
#include "util.h"

#define USAGE "usage: queue_holder [OPTION...] plain|mapped|raw TIMERS ARMED"

static struct kt4_options options;
static int64_t deadline;
static int sockets;

static int open_queue(const struct queue_ops *ops, int timers, int armed)
{
	struct queue q;
	int error = queue_open(&q, ops, &options);

	if (error)
		errx(1, "%s", kt4_strerror(error));
	for (int i = 0; i < timers; i++) {
		kt4_id id = armed_timer(&q, i, deadline);

		if (i >= armed)
			queue_stop(&q, id);
	}
	for (int i = 0; i < sockets; i++)
		bound_timer(q.priv, local_socket(AF_INET, SOCK_DGRAM, -1), deadline);
	return q.fd;
}

static int open_raw_queue(int timers, int armed)
{
	struct raw_queue raw;

	raw_open(&raw, options.max_timers ?: KTIMER4_DEFAULT_TIMERS, timers);
	for (int i = 0; i < armed; i++) {
		raw.slots[i].data = i;
		raw.slots[i].when = deadline;
		if (device_ioctl_value(raw.fd, KTIMER4_IOC_SYNC, i))
			errx(1, "cannot arm slot %d", i);
	}
	return raw.fd;
}

static void hold_queue(const char *kind, int timers, int armed)
{
	const struct queue_ops *ops = strcmp(kind, "plain") ? &mapped_ops : &plain_ops;

	if (dup(strcmp(kind, "raw") ? open_queue(ops, timers, armed) :
				      open_raw_queue(timers, armed)) < 0)
		err(1, "dup");
}

/* A library queue ends with the process that opened it, so that must be the one to stay. */
static void go_into_background(void)
{
	int output[2];
	ssize_t size;
	char pids[256];
	pid_t child;

	if (pipe(output))
		err(1, "pipe");
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		dup2(output[1], STDOUT_FILENO);
		closefrom(3);
		return;
	}
	close(output[1]);
	size = read(output[0], pids, sizeof(pids));
	exit(size <= 0 || write(STDOUT_FILENO, pids, size) != size);
}

static _Noreturn void stay(void)
{
	for (;;)
		pause();
}

int main(int argc, char **argv)
{
	int processes = 1, queues = 1, offset = 0, option;

	while ((option = getopt(argc, argv, "d:m:n:o:p:q:s:")) != -1) {
		if (option == 'd')
			deadline = atoll(optarg);
		else if (option == 'm')
			options.max_timers = atoi(optarg);
		else if (option == 'n')
			prctl(PR_SET_NAME, optarg);
		else if (option == 'o')
			offset = atoi(optarg);
		else if (option == 'p')
			processes = atoi(optarg);
		else if (option == 'q')
			queues = atoi(optarg);
		else if (option == 's')
			sockets = atoi(optarg);
		else
			errx(2, USAGE);
	}
	if (argc - optind != 3)
		errx(2, USAGE);

	go_into_background();
	if (offset && !enter_time_namespace(offset))
		errx(1, "this kernel has no time namespaces");
	deadline = deadline ?: kt4_deadline(HOUR);
	while (queues--)
		hold_queue(argv[optind], atoi(argv[optind + 1]), atoi(argv[optind + 2]));

	printf("%d", getpid());
	while (--processes) {
		pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (!child)
			stay();
		printf(" %d", child);
	}
	putchar('\n');
	fflush(stdout);
	stay();
}
