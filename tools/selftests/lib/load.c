// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "load.h"

#define BATCH 256

void *shared_alloc(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

void *touched_alloc(size_t size)
{
	char *memory = zalloc(size, 1);

	for (size_t i = 0; i < size; i += getpagesize())
		((volatile char *)memory)[i] = 1;
	return memory;
}

void arm_crowd(struct queue *q, size_t count, int64_t first, int64_t step, int64_t period)
{
	struct kt4_arm arms[BATCH];

	for (size_t done = 0; done < count;) {
		int n, ret;

		for (n = 0; n < BATCH && done < count; n++, done++)
			arms[n] = (struct kt4_arm){ .cookie = done, .period_ns = period,
						    .deadline_ns = first + (int64_t)done * step };
		ret = q->ops->create_batch(q, arms, n);
		if (ret)
			errx(1, "arming a batch: %s", kt4_strerror(ret));
	}
}

int64_t crowd_deadline(const struct queue_ops *ops, size_t count)
{
	/* A stall during the trial must not make the test wait for minutes. */
	const int64_t longest = PATIENCE / 2;
	int64_t start, needed;
	struct queue q;

	if (queue_open(&q, ops, NULL))
		errx(1, "cannot open a queue");
	start = kt4_now();
	arm_crowd(&q, count / 32, start + HOUR, 0, 0);
	needed = (kt4_now() - start) * 40 + 10 * MSEC;
	queue_close(&q);
	return kt4_deadline(needed < longest ? needed : longest);
}

/* Returns how many events it stored, at least 1 unless it fails. */
static int take_events(struct queue *q, struct kt4_event *events)
{
	struct iovec buffer = { events, BATCH * sizeof(*events) };
	int n = 0;

	_Static_assert(sizeof(*events) == sizeof(struct ktimer4_event), "read() fills these");
	if (q->ops == &plain_ops)
		n = preadv2(q->fd, &buffer, 1, -1, RWF_NOWAIT) / (int)sizeof(*events);
	else
		while (n < BATCH && queue_next(q, &events[n], 0) == 1)
			n++;
	return n ?: queue_next(q, events, kt4_deadline(PATIENCE));
}

const char *collect_crowd(struct queue *q, size_t count, int64_t first, int64_t step)
{
	bool *seen = zalloc(count, sizeof(*seen));
	struct kt4_event events[BATCH];
	const char *fault = NULL;

	for (size_t done = 0; done < count && !fault;) {
		int n = take_events(q, events);
		int64_t now = kt4_now();

		if (n < 1)
			fault = "a timer was lost";
		for (struct kt4_event *e = events; !fault && e < events + n; e++, done++) {
			if (e->cookie >= count || seen[e->cookie])
				fault = "an event came twice, or from nowhere";
			else if (e->deadline_ns != first + (int64_t)e->cookie * step ||
				 e->count != 1)
				fault = "an event has the wrong deadline or count";
			else if (now < e->deadline_ns)
				fault = "an event came early";
			else
				seen[e->cookie] = true;
		}
	}
	free(seen);
	return fault ?: queue_next(q, events, 0) ? "an event is left over" : NULL;
}

void watch_widely(const struct queue *q, int sets[WATCHING_SETS])
{
	struct epoll_event watch = { .events = EPOLLIN | EPOLLET };

	for (int set = 0; set < WATCHING_SETS; set++)
		sets[set] = epoll_create1(0);
	for (int copy = 0; copy < 100; copy++) {
		int fd = dup(q->fd);

		for (int set = 0; set < WATCHING_SETS; set++)
			if (epoll_ctl(sets[set], EPOLL_CTL_ADD, fd, &watch))
				err(1, "watching a queue");
	}
}

void cgroup_create(const char *limit)
{
	cgroup_remove();
	if (write_file("+memory", CGROUPS "/cgroup.subtree_control") || mkdir(CGROUP, 0755) ||
	    write_file(limit, CGROUP "/memory.max"))
		errx(1, "cannot make " CGROUP);
}

void cgroup_enter(void)
{
	if (write_file("0", CGROUP "/cgroup.procs"))
		errx(1, "cannot enter " CGROUP);
}

void cgroup_remove(void)
{
	if (access(CGROUP, F_OK))
		return;
	if (write_file("0", CGROUPS "/cgroup.procs") || !eventually(!rmdir(CGROUP)))
		errx(1, "cannot remove " CGROUP);
}

void cgroup_limit(int64_t bytes)
{
	char limit[32];

	snprintf(limit, sizeof(limit), "%lld", (long long)bytes);
	if (write_file(limit, CGROUP "/memory.max"))
		errx(1, "cannot limit " CGROUP);
}

int64_t cgroup_usage(void)
{
	return atoll(read_line("", CGROUP "/memory.current"));
}

int64_t free_memory(void)
{
	FILE *zones = fopen("/proc/zoneinfo", "re");
	long long pages, sum = 0;
	char line[256];

	if (!zones)
		err(1, "/proc/zoneinfo");
	while (fgets(line, sizeof(line), zones))
		if (sscanf(line, " pages free %lld", &pages) == 1 ||
		    sscanf(line, " count: %lld", &pages) == 1)
			sum += pages;
	fclose(zones);
	return sum * getpagesize();
}

bool unload_ktimer4(void)
{
	return eventually(!syscall(SYS_delete_module, "ktimer4", O_NONBLOCK) ||
			  !system("rmmod $(ls /sys/module/ktimer4/holders) ktimer4 2>/dev/null"));
}

int load_ktimer4(const char *params)
{
	int fd = or_errno(open("/modules/ktimer4.ko", O_RDONLY | O_CLOEXEC));
	int ret;

	if (fd < 0)
		return fd;
	ret = or_errno(syscall(SYS_finit_module, fd, params, 0));
	close(fd);
	return ret;
}

void expect_oom_reports(bool expected)
{
	if (system(expected ? "dmesg -n 4" : "dmesg -n 8"))
		errx(1, "cannot set the console's log level");
}
