// SPDX-License-Identifier: MIT
/*
 * Watch Go's algorithm in a plain queue's 4-ary heap. A stop only marks its timer
 * as a zombie. Once over a quarter of the heap is zombies, an adjust removes them,
 * a slice in each of the calls that follow.
 */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/ktimer4.h>
#include <stdio.h>
#include <sys/ioctl.h>

#define TIMERS		10000
#define HOUR_NS		3600000000000LL

static int queue;
static __u64 ids[TIMERS];
static long forced_before;

/* What @format finds on a line of the file. */
static long read_number(const char *path, const char *format)
{
	FILE *file = fopen(path, "r");
	long number = -1;
	char line[256];

	if (!file)
		err(1, "%s", path);
	while (fgets(line, sizeof(line), file) && sscanf(line, format, &number) != 1)
		;
	fclose(file);
	return number;
}

static long count_forced(void)
{
	glob_t files;
	long sum = 0;

	if (glob("/sys/kernel/ktimer4/cpu*/forced_adjusts", 0, NULL, &files))
		errx(1, "cannot find the module's counters");
	for (size_t i = 0; i < files.gl_pathc; i++)
		sum += read_number(files.gl_pathv[i], "%ld");
	globfree(&files);
	return sum;
}

static void show(const char *after)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", queue);
	printf("%-19s %7ld %7ld %14ld\n", after, read_number(path, "ktimer4-len: %ld"),
	       read_number(path, "ktimer4-zombies: %ld"), count_forced() - forced_before);
}

static void stop(int count)
{
	static int stopped;

	while (count--) {
		struct ktimer4_request request = { .id = ids[stopped++] };

		if (ioctl(queue, KTIMER4_IOC_STOP, &request) < 0)
			err(1, "stop");
	}
}

int main(void)
{
	struct ktimer4_request later = { .time_ns = HOUR_NS, .flags = KTIMER4_RELATIVE };

	forced_before = count_forced();
	queue = open(KTIMER4_DEVICE, O_RDWR | O_CLOEXEC);
	if (queue < 0)
		err(1, KTIMER4_DEVICE);
	for (int i = 0; i < TIMERS; i++) {
		/* The latest are stopped first, as a zombie at the root would go at once. */
		struct ktimer4_request request = { .time_ns = HOUR_NS - i * 100000000LL };

		if (ioctl(queue, KTIMER4_IOC_AFTER, &request) < 0)
			err(1, "after");
		ids[i] = request.id;
	}

	printf("%-19s %7s %7s %14s\n", "after", "in heap", "zombies", "forced adjusts");
	show("arming 10,000");
	stop(2500);
	show("stopping 2,500");
	stop(1);
	show("stopping one more");
	later.id = ids[TIMERS / 2];
	for (int i = 0; i < TIMERS; i++)
		if (ioctl(queue, KTIMER4_IOC_RESET, &later) < 0)
			err(1, "reset");
	show("further calls");
	return 0;
}
