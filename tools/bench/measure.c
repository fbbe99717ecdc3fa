// SPDX-License-Identifier: GPL-2.0-only
/* Clocks, CPUs, memory and counters. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench.h"

uint64_t random_state = 1;

static int64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SEC + time.tv_nsec;
}

int64_t now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

int64_t cpu_time(void)
{
	return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void sleep_until(int64_t deadline)
{
	struct timespec time = to_timespec(deadline);

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR)
		;
}

/* Let the kernel finish what it has put off, such as freeing after RCU. */
void settle(void)
{
	sleep_until(now() + 50 * MS + cell.timers * US);
}

/* Counts from the last CPU allowed, as the first tends to have the housekeeping. */
void pin(unsigned int nth_cpu)
{
	static cpu_set_t allowed;
	cpu_set_t one;

	if (!CPU_COUNT(&allowed))
		SYS(sched_getaffinity(0, sizeof(allowed), &allowed));
	for (int cpu = CPU_SETSIZE - 1; cpu >= 0; cpu--) {
		if (!CPU_ISSET(cpu, &allowed) || nth_cpu--)
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		SYS(sched_setaffinity(0, sizeof(one), &one));
		return;
	}
	give_up("needs a second CPU");
}

static void *map(size_t bytes, int flags)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	if (memory == MAP_FAILED)
		call_failed("mmap", errno);
	return memory;
}

/* Zeroed memory for a subject, which pays for each page as it touches it. */
void *reserve(size_t count, size_t size)
{
	return map(count * size, 0);
}

/* Zeroed memory for the benchmark itself, paid for now. */
void *resident(size_t count, size_t size)
{
	return map(count * size, MAP_POPULATE);
}

/* The sum of what @format finds on the lines of a file, or -1 if it is unreadable. */
static int64_t sum_lines(const char *path, const char *format)
{
	FILE *file = fopen(path, "r");
	long long sum = 0, value;
	char line[256];

	if (!file)
		return -1;
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, format, &value) == 1)
			sum += value;
	fclose(file);
	return sum;
}

/* Of the whole machine. MemFree would miss the pages on the per-CPU lists. */
int64_t free_bytes(void)
{
	/* Reading this folds each CPU's share into the totals. */
	if (sum_lines("/proc/sys/vm/stat_refresh", "%lld") < 0)
		return -1;
	return (sum_lines("/proc/zoneinfo", " pages free %lld") +
		sum_lines("/proc/zoneinfo", " count: %lld")) * getpagesize();
}

static int64_t read_counter(int fd)
{
	int64_t count;

	SYS(read(fd, &count, sizeof(count)));
	return count;
}

/* Returns -1, with @work not done, where the tracepoint is out of reach. */
int64_t count_syscalls(void (*work)(void))
{
	int64_t id = sum_lines("/sys/kernel/tracing/events/raw_syscalls/sys_enter/id", "%lld");
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attr),
		.config = id,
	};
	int fd = id < 0 ? -1 : syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	int64_t before, count;

	if (fd < 0)
		return -1;
	before = read_counter(fd);
	work();
	/* The second read counts itself, which also shows that the counter works. */
	count = read_counter(fd) - before - 1;
	if (count < 0)
		fail("the system call counter is stuck");
	close(fd);
	settle();
	return count;
}

/* One of the module's counters, summed over the CPUs. */
int64_t module_counter(const char *name)
{
	char pattern[128];
	int64_t sum = 0;
	glob_t found;

	snprintf(pattern, sizeof(pattern), "/sys/kernel/ktimer4/cpu*/%s", name);
	if (glob(pattern, 0, NULL, &found))
		fail("cannot read %s", pattern);
	for (size_t i = 0; i < found.gl_pathc; i++)
		sum += sum_lines(found.gl_pathv[i], "%lld");
	globfree(&found);
	return sum;
}
