// SPDX-License-Identifier: MIT
/*
 * The kernel wipes a queue's unforked memory in any child, even one of _Fork() or
 * clone(). But gVisor refuses to, and qemu-user agrees and does nothing, so a handler
 * for fork() wipes it too.
 */

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "fork.h"

struct lock kt4__process_lock;
static struct kt4_queue *queues;

static void before_fork(void)
{
	lock(&kt4__process_lock);
}

static void in_parent(void)
{
	unlock(&kt4__process_lock);
}

static void in_child(void)
{
	kt4__known_id = 0;
	kt4__process_lock = (struct lock){};
	kt4__forget_waits();
	for (struct kt4_queue *q = queues; q; q = q->next) {
		if (q->own->open)
			memset(q->own, 0, sizeof(*q->own));
	}
}

static int watch_error;

static __attribute__((constructor(101))) void watch_forks(void)
{
	watch_error = -pthread_atfork(before_fork, in_parent, in_child);
}

int kt4__unforked_map(struct kt4_queue *q)
{
	if (watch_error)
		return watch_error;
	q->own = mmap(NULL, sizeof(*q->own), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		      -1, 0);
	if (q->own == MAP_FAILED)
		return mapping_error();
	madvise(q->own, sizeof(*q->own), MADV_WIPEONFORK);
	q->own->open = true;

	/* This may be a child that ran no handler. */
	kt4__thread_id();
	lock(&kt4__process_lock);
	q->next = queues;
	q->link = &queues;
	if (q->next)
		q->next->link = &q->next;
	queues = q;
	unlock(&kt4__process_lock);
	return 0;
}

struct kt4_queue *kt4__first_queue(void)
{
	return queues;
}

void kt4__unforked_unmap(struct kt4_queue *q)
{
	lock(&kt4__process_lock);
	*q->link = q->next;
	if (q->next)
		q->next->link = q->link;
	unlock(&kt4__process_lock);
	munmap(q->own, sizeof(*q->own));
}
