// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ring.h"

static void *ring_map(const struct ring *ring, size_t size, off_t offset)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, offset);

	if (memory == MAP_FAILED)
		err(1, "mapping an io_uring");
	return memory;
}

static atomic_uint *ring_word(const struct ring *ring, unsigned int offset)
{
	return (atomic_uint *)(ring->queues + offset);
}

void ring_open(struct ring *ring)
{
	*ring = (struct ring){};
	ring->fd = syscall(SYS_io_uring_setup, 1, &ring->params);
	if (ring->fd < 0)
		err(1, "io_uring_setup");
	/* One mapping holds both queues. Its last part, the index of our request, stays 0. */
	ring->queues_size = ring->params.sq_off.array + sizeof(uint32_t);
	ring->queues = ring_map(ring, ring->queues_size, IORING_OFF_SQ_RING);
	ring->request = ring_map(ring, sizeof(*ring->request), IORING_OFF_SQES);
}

void ring_close(struct ring *ring)
{
	munmap(ring->request, sizeof(*ring->request));
	munmap(ring->queues, ring->queues_size);
	close(ring->fd);
}

void ring_submit(struct ring *ring, const struct io_uring_sqe *request)
{
	*ring->request = *request;
	++*ring_word(ring, ring->params.sq_off.tail);
	if (syscall(SYS_io_uring_enter, ring->fd, 1, 0, 0, NULL, 0) != 1)
		err(1, "submitting to an io_uring");
}

void ring_submit_poll(struct ring *ring, int fd)
{
	const struct io_uring_sqe request = {
		.opcode = IORING_OP_POLL_ADD,
		.fd = fd,
		.poll_events = POLLIN,
	};

	ring_submit(ring, &request);
}

void ring_submit_read(struct ring *ring, int fd, void *buffer, size_t size)
{
	const struct io_uring_sqe request = {
		.opcode = IORING_OP_READ,
		.fd = fd,
		.addr = (uintptr_t)buffer,
		.len = size,
	};

	ring_submit(ring, &request);
}

int ring_complete(struct ring *ring)
{
	const struct io_cqring_offsets *offsets = &ring->params.cq_off;
	const struct io_uring_cqe *results = (void *)(ring->queues + offsets->cqes);
	atomic_uint *head = ring_word(ring, offsets->head);
	int result;

	while (*head == *ring_word(ring, offsets->tail))
		if (syscall(SYS_io_uring_enter, ring->fd, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0) &&
		    errno != EINTR)
			err(1, "waiting for an io_uring");
	result = results[*head % ring->params.cq_entries].res;
	++*head;
	return result;
}
