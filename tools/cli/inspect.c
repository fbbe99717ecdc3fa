// SPDX-License-Identifier: MIT
/*
 * The list command, given a process: every timer of its queues.  The kernel
 * lists a queue only through a descriptor, so this borrows the process's,
 * which takes the same right as attaching a debugger.
 */
#include <errno.h>
#include <inttypes.h>
#include <linux/ktimer4.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "census.h"
#include "duration.h"
#include "inspect.h"
#include "output.h"

#define BATCH 1024

static _Noreturn void cannot_inspect(pid_t pid, int error)
{
	/* A thread's id gives one of the last two, depending on the kernel. */
	if (error == ESRCH || error == EINVAL || error == ENOENT)
		fail(STATUS_ERROR, "there is no process %d", pid);
	if (error == EPERM)
		fail(STATUS_DENIED, "you may not inspect process %d; run as root", pid);
	errno = error;
	fail(STATUS_ERROR, "cannot inspect process %d: %m", pid);
}

/* @socket is the inode of the one that the timer is bound to, or 0. */
static void print_line(const struct queue *queue, const struct ktimer4_timer *timer,
		       uint64_t socket)
{
	int64_t left_ns = timer->deadline_ns - queue->now_ns;

	printf("%7" PRIu64 " 0x%016llx 0x%016llx ", queue->id, timer->id, timer->cookie);
	if (!timer->deadline_ns)
		printf("not armed");
	else if (timer->deadline_ns == KTIMER4_NEVER)
		printf("never");
	else if (left_ns > 0)
		printf("in %s", rounded(left_ns));
	else
		printf("%s ago", rounded(-left_ns));
	if (socket)
		printf(", bound to socket:[%" PRIu64 "]", socket);
	putchar('\n');
}

/* Ids and cookies are strings, since many readers of JSON keep only 53 bits of a number. */
static void print_json(const struct queue *queue, const struct ktimer4_timer *timer,
		       uint64_t socket)
{
	printf("{\"queue\":%" PRIu64 ",\"id\":\"0x%llx\",\"cookie\":\"0x%llx\",",
	       queue->id, timer->id, timer->cookie);
	if (socket)
		printf("\"socket\":%" PRIu64 ",", socket);
	if (timer->deadline_ns)
		printf("\"deadline_ns\":%lld,\"left_ns\":%lld}\n",
		       timer->deadline_ns, timer->deadline_ns - queue->now_ns);
	else
		puts("\"deadline_ns\":null,\"left_ns\":null}");
}

static int by_id(const void *a, const void *b)
{
	const struct ktimer4_bound *x = a, *y = b;

	return compare(x->id, y->id);
}

/* Returns how many of @queue's bindings it has stored, by rising id. */
static size_t read_bindings(int fd, const struct queue *queue, struct ktimer4_bound *to)
{
	struct ktimer4_bound bound = {};
	size_t count = 0;

	while (count < queue->sockets && ioctl(fd, KTIMER4_IOC_BOUND, &bound) > 0)
		to[count++] = bound;
	qsort(to, count, sizeof(*to), by_id);
	return count;
}

/* @printed counts the timers of all queues. */
static void print_timers(int fd, uint64_t id, uint64_t *printed)
{
	struct ktimer4_timer timers[BATCH];
	struct ktimer4_list list = { .timers = (uintptr_t)timers, .count = BATCH };
	struct ktimer4_bound *bindings;
	struct queue queue;
	size_t sockets;
	int count;

	/* Since the census, the process may have put the number to another use. */
	if (!read_own_queue(fd, &queue) || queue.id != id)
		return;
	bindings = resize(NULL, queue.sockets + 1, sizeof(*bindings));
	sockets = read_bindings(fd, &queue, bindings);
	while ((count = ioctl(fd, KTIMER4_IOC_LIST, &list)) > 0) {
		if (!*printed && !cli.json)
			printf("%7s %-18s %-18s %s\n", "QUEUE", "ID", "COOKIE", "DUE");
		for (int i = 0; i < count; i++) {
			const struct ktimer4_bound key = { .id = timers[i].id };
			const struct ktimer4_bound *bound = bsearch(&key, bindings, sockets,
								    sizeof(key), by_id);

			(cli.json ? print_json : print_line)(&queue, &timers[i],
							     bound ? bound->inode : 0);
		}
		*printed += count;
		flush_report();
	}
	/* The process may only hold the descriptor of a queue that is another user's. */
	if (count < 0 && errno != ESHUTDOWN && errno != EPERM)
		fail(STATUS_ERROR, "cannot list queue %" PRIu64 ": %m", id);
	free(bindings);
}

void inspect_process(pid_t pid)
{
	int process = syscall(SYS_pidfd_open, pid, 0);
	struct census census;
	uint64_t printed = 0;

	if (process < 0)
		cannot_inspect(pid, errno);
	census = take_census_of(pid);
	if (!census.complete)
		cannot_inspect(pid, EPERM);

	for (size_t i = 0; i < census.count; i++) {
		const struct queue *queue = &census.queues[i];
		int fd = syscall(SYS_pidfd_getfd, process, queue->holders[0].fd, 0);

		if (fd >= 0) {
			print_timers(fd, queue->id, &printed);
			close(fd);
		} else if (errno != EBADF) {
			cannot_inspect(pid, errno);
		}
	}
	if (!printed && !cli.json)
		printf("Process %d has no timers.\n", pid);
	free_census(&census);
	close(process);
}
