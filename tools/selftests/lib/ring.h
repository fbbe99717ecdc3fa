/* SPDX-License-Identifier: GPL-2.0-only */
/* An io_uring for one request at a time. These end the process if they fail. */
#ifndef SELFTESTS_RING_H
#define SELFTESTS_RING_H

#include <stddef.h>

#include <linux/io_uring.h>

struct ring {
	int fd;
	struct io_uring_params params;
	char *queues;
	size_t queues_size;
	struct io_uring_sqe *request;
};

void ring_open(struct ring *ring);
void ring_close(struct ring *ring);

void ring_submit(struct ring *ring, const struct io_uring_sqe *request);
void ring_submit_poll(struct ring *ring, int fd);
void ring_submit_read(struct ring *ring, int fd, void *buffer, size_t size);
/* Wait for the request, through signals, and return its result. */
int ring_complete(struct ring *ring);

#endif /* SELFTESTS_RING_H */
