// SPDX-License-Identifier: MIT
/* The mapping. It is only address space until growth asks for a part of it. */

#include <sys/param.h>

#include "cgroup.h"
#include "process.h"
#include "reserve.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE	23
#endif

static bool is_locked(void *page)
{
	/* Locked pages refuse this advice. So may a sandbox, but the sure way costs more. */
	if (!madvise(page, 1, MADV_DONTNEED))
		return false;
	/* Valgrind reports an msync() of a page that cannot be read. */
	mprotect(page, 1, PROT_READ);
	return msync(page, 1, MS_ASYNC | MS_INVALIDATE) && errno == EBUSY;
}

int kt4__memory_map(struct kt4_queue *q)
{
	void *mapping = mmap(NULL, mapping_size(q), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	/* After mlockall(), lock only the pages that get used. */
	if (mapping == MAP_FAILED && errno == EAGAIN) {
		q->locks_pages = true;
		mapping = reserve_unlocked(mapping_size(q));
	} else if (mapping != MAP_FAILED && is_locked(mapping)) {
		q->locks_pages = !munlock(mapping, mapping_size(q));
	}
	if (mapping == MAP_FAILED)
		return mapping_error();
	/* These only save memory and faults, so the queue works where they are refused. */
	madvise(mapping, mapping_size(q), MADV_NOHUGEPAGE);
	madvise(mapping, mapping_size(q), MADV_DONTFORK);
	queue_lay_out(q, mapping);
	return 0;
}

/* Make these bytes of @part writable without a fault. Their first page may be in use. */
static int provide(const struct kt4_queue *q, void *part, size_t from, size_t to)
{
	size_t page = getpagesize();
	char *start = (char *)part + from / page * page, *end = (char *)part + whole_pages(to);

	if (from == to)
		return 0;
	if (mprotect(start, end - start, PROT_READ | PROT_WRITE))
		return errno == ENOMEM || errno == EAGAIN ? -ENOMEM : -ENOSYS;
	if (q->locks_pages)
		return mlock(start, end - start) ? -EAGAIN : 0;
	if (!madvise(start, end - start, MADV_POPULATE_WRITE))
		return 0;
	if (errno == ENOMEM)
		return -ENOMEM;

	/* Before Linux 5.14. */
	for (; start < end; start += page)
		add((volatile __u64 *)start, 0);
	return 0;
}

static int provide_nodes(void *queue, size_t from, size_t to)
{
	const struct kt4_queue *q = queue;

	return provide(q, q->tree.nodes, from, to);
}

int kt4__memory_provide(struct kt4_queue *q, uint32_t slots)
{
	const struct kt4_tree *tree = &q->process->schedule.tree;
	size_t had = tree->nr_slots;

	/* Each slot has about an equal share of the mapping. */
	if (!kt4__cgroup_has_room((uint64_t)mapping_size(q) * (slots - had) / q->max_timers))
		return -ENOMEM;
	return provide(q, q->slots, had * sizeof(*q->slots), slots * sizeof(*q->slots)) ?:
	       provide(q, q->board, had ? kt4_board_size(had) : 0, kt4_board_size(slots)) ?:
	       kt4_tree_provide(tree, slots, provide_nodes, q);
}

int kt4__memory_trim(struct kt4_queue *q, size_t offset, size_t length, bool refill)
{
	char *mapping = (char *)q->slots;

	if (refill)
		return kt4__cgroup_has_room(length) ? provide(q, mapping, offset, offset + length) :
						      -ENOMEM;
	if (q->locks_pages)
		munlock(mapping + offset, length);
	if (madvise(mapping + offset, length, MADV_DONTNEED))
		return -errno;

	/* The next census would take all of these faults in one round. They cost no memory. */
	for (size_t at = offset; at < MIN(offset + length, board_offset(q)); at += getpagesize())
		load((volatile char *)mapping + at);
	return 0;
}
