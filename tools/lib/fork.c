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
static struct unforked *spares;	/* a child may find the list cut short */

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

/* Mapping a page would be a third of the cost of a queue, so many share one, which is kept. */
static int add_spares(void)
{
	size_t size = getpagesize();
	struct unforked *page = mmap(NULL, size, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return mapping_error();
	madvise(page, size, MADV_WIPEONFORK);
	for (size_t i = 1; i < size / sizeof(*page); i++)
		page[i - 1].next_spare = &page[i];
	spares = page;
	return 0;
}

int kt4__unforked_get(struct kt4_queue *q)
{
	int err;

	/* This may be a child that ran no handler. */
	kt4__thread_id();
	lock(&kt4__process_lock);
	err = watch_error ?: spares ? 0 : add_spares();
	if (!err) {
		q->own = spares;
		spares = spares->next_spare;
		q->own->open = true;
		q->next = queues;
		q->link = &queues;
		if (q->next)
			q->next->link = &q->next;
		queues = q;
	}
	unlock(&kt4__process_lock);
	return err;
}

struct kt4_queue *kt4__first_queue(void)
{
	return queues;
}

void kt4__unforked_put(struct kt4_queue *q)
{
	lock(&kt4__process_lock);
	*q->link = q->next;
	if (q->next)
		q->next->link = q->link;
	*q->own = (struct unforked){ .next_spare = spares };
	spares = q->own;
	unlock(&kt4__process_lock);
}
