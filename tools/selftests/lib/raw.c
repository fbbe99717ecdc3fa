// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "queue.h"
#include "raw.h"
#include "util.h"

void raw_map(struct raw_queue *raw, int fd)
{
	size_t slots_size, marks_size = 0;
	struct ktimer4_info info = {};
	char *memory;

	if (device_ioctl(fd, KTIMER4_IOC_INFO, &info))
		err(1, "INFO");
	slots_size = roundup(info.max_timers * sizeof(*raw->slots), getpagesize());
	if (info.flags & KTIMER4_MARKS)
		marks_size = howmany(info.max_timers, KTIMER4_MARKS_SLOTS) * sizeof(*raw->marks);

	raw->fd = fd;
	raw->size = roundup(slots_size + marks_size, getpagesize());
	memory = mmap(NULL, raw->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		err(1, "mapping a queue");
	raw->slots = (void *)memory;
	raw->marks = marks_size ? (void *)(memory + slots_size) : NULL;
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
