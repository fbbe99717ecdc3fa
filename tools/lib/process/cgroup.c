// SPDX-License-Identifier: MIT
/*
 * A full cgroup never refuses a process a page. Whether that comes by a fault, by mlock()
 * or by MADV_POPULATE_WRITE, the kernel kills to make room. So we read the cgroup's files
 * first. Whatever they leave in doubt counts as room.
 */

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "atomic.h"
#include "cgroup.h"

#define MOUNT		"/sys/fs/cgroup"
#define TEXT_SIZE	2048
#define UNLIMITED	(INT64_MAX / 8)

/* The process's queues grow by this much between two looks, so small ones never look. */
#define LOOK_EVERY	(256 << 10)
/* Enough for that, and for the program to handle the error. */
#define MARGIN		(3 * LOOK_EVERY)

/* A file that cannot be read is empty. This is no cancellation point. */
static void read_text(const char *dir, const char *name, char text[TEXT_SIZE])
{
	long fd = -1, length = 0;

	if (snprintf(text, TEXT_SIZE, "%s/%s", dir, name) < TEXT_SIZE)
		fd = syscall(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		length = syscall(SYS_read, fd, text, TEXT_SIZE - 1);
		syscall(SYS_close, fd);
	}
	text[MAX(length, 0)] = '\0';
}

/* The number that follows @key in @text, or @otherwise. */
static int64_t number_after(const char *text, const char *key, int64_t otherwise)
{
	char *start = strstr(text, key), *end;
	int64_t number;

	if (!start)
		return otherwise;
	start += strlen(key);
	number = strtoll(start, &end, 10);
	return end == start ? otherwise : MIN(number, UNLIMITED);
}

/* How far the number in the file @usage is below that in @limit. */
static int64_t headroom(const char *dir, const char *limit, const char *usage)
{
	char text[TEXT_SIZE];
	int64_t most;

	read_text(dir, limit, text);
	most = number_after(text, "", UNLIMITED);
	if (most == UNLIMITED)
		return most;
	read_text(dir, usage, text);
	return most - number_after(text, "", 0);
}

/* What the kernel would drop before it killed. */
static int64_t cached(const char *dir)
{
	char text[TEXT_SIZE];

	read_text(dir, "memory.stat", text);
	return number_after(text, "\ninactive_file ", UNLIMITED) +
	       number_after(text, "\nactive_file ", UNLIMITED) +
	       number_after(text, "\nslab_reclaimable ", UNLIMITED);
}

static int64_t swap_room(const char *dir)
{
	int64_t allowed = MAX(headroom(dir, "memory.swap.max", "memory.swap.current"), 0);
	struct sysinfo machine;

	return sysinfo(&machine) ? allowed :
				   MIN(allowed, (int64_t)machine.freeswap * machine.mem_unit);
}

/* Whether the process's cgroup, and each above it, can give @bytes. */
static bool can_give(int64_t bytes)
{
	char text[TEXT_SIZE], dir[sizeof(MOUNT) + TEXT_SIZE] = MOUNT, *path;

	read_text("/proc/self", "cgroup", text);
	path = strstr(text, "0::/");
	/* That is a cgroup outside our namespace. */
	if (!path || !strncmp(path, "0::/..", 6))
		return true;
	path += strlen("0::");
	strncat(dir, path, path[1] == '\n' ? 0 : strcspn(path, "\n"));

	for (; strlen(dir) >= strlen(MOUNT); *strrchr(dir, '/') = '\0') {
		int64_t lacking = bytes - headroom(dir, "memory.max", "memory.current");

		if (lacking > 0 && lacking > cached(dir) + swap_room(dir))
			return false;
	}
	return true;
}

bool kt4__cgroup_has_room(size_t bytes)
{
	static size_t since_look;
	bool room;

	if (add(&since_look, bytes) + bytes < LOOK_EVERY)
		return true;
	/* A page's entry in a page table is charged too. */
	room = can_give((int64_t)bytes + bytes / getpagesize() * sizeof(uint64_t) + MARGIN);
	store(&since_look, room ? 0 : LOOK_EVERY);
	return room;
}
