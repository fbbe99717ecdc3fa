// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "queue.h"
#include "raw.h"
#include "tree.h"
#include "util.h"

void raw_map(struct raw_queue *raw, int fd)
{
	const size_t page = getpagesize();
	struct ktimer4_info info = {};
	size_t board, nodes;
	char *memory;

	if (device_ioctl(fd, KTIMER4_IOC_INFO, &info))
		err(1, "INFO");
	board = roundup(info.max_timers * sizeof(*raw->slots), page);
	nodes = board + roundup(kt4_board_size(info.max_timers), page);

	*raw = (struct raw_queue){ .fd = fd, .size = board };
	if (info.flags & KTIMER4_TREE) {
		raw->nodes_size = kt4_nodes_size(info.max_timers, info.flags & KTIMER4_ONE_THREAD);
		raw->size = nodes + roundup(raw->nodes_size, page);
	}
	memory = mmap(NULL, raw->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		err(1, "mapping a queue");
	raw->slots = (void *)memory;
	if (info.flags & KTIMER4_TREE) {
		raw->board = (void *)(memory + board);
		raw->nodes = (void *)(memory + nodes);
	}
}

void raw_open(struct raw_queue *raw, uint32_t max_timers, uint32_t slots)
{
	raw_open_with(raw, 0, max_timers, slots);
}

void raw_open_with(struct raw_queue *raw, uint32_t flags, uint32_t max_timers, uint32_t slots)
{
	struct ktimer4_setup setup = { .flags = KTIMER4_MAPPED | flags, .max_timers = max_timers };
	int fd = device_open(0);

	if (fd < 0 || device_ioctl(fd, KTIMER4_IOC_SETUP, &setup))
		err(1, "opening a mapped queue");
	raw_map(raw, fd);
	if (slots && device_ioctl_value(fd, KTIMER4_IOC_GROW, slots) < (int)slots)
		err(1, "growing a mapped queue");
}

void raw_close(struct raw_queue *raw)
{
	munmap(raw->slots, raw->size);
	close(raw->fd);
}
