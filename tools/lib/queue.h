/* SPDX-License-Identifier: MIT */
/*
 * A queue is an array of slots that the library shares with a back end, by the
 * protocol of Documentation/mapping.rst. Each timer is a slot, of which the back
 * end knows `when` and `key`. The library keeps the cookie in `data`, and in
 * `tag` the upper bits of the id with the flags below.
 *
 * The tag is also the slot's lock. A thread that changes `when` holds it, or
 * else swaps `when` and the tag as a pair, expecting a tag with no flags. Where
 * the CPU has no such swap, or it fails, the thread takes the lock. Nobody locks
 * a slot that is on a free list.
 */
#ifndef KT4_QUEUE_H
#define KT4_QUEUE_H

#include <errno.h>
#include <stdalign.h>

#include "backend.h"
#include "clock.h"
#include "lock.h"

/* In a tag, beside the lock's bits. */
#define TAG_FREE	KTIMER4_TAG_FREE	/* the timer has been deleted */
#define TAG_PERIODIC	0x08ULL			/* extra.period is in force */
#define TAG_ONCE	0x10ULL			/* deleted when its event is taken */
#define TAG_WAITED	0x20ULL			/* extra.waiters is not 0 */
#define TAG_CHAN	KTIMER4_TAG_CHAN	/* only its waiters see it */
#define TAG_HELD	0x80ULL			/* extra.held stands in for `when` */
#define TAG_FLAGS	KTIMER4_TAG_FLAGS

/* What few timers need, so that the others never touch its memory. */
struct extra {
	int64_t period;
	__u64 held;		/* the fired word of an event that waits for a handler to return */
	uint32_t waiters;
};

/* Memory that a forked child sees as zeroes. */
struct unforked {
	uint32_t limit;			/* slots that exist; 0 after shutdown */
	uint32_t lockless_limit;	/* the same, or 0 if every call must lock */
	bool open;
	bool shutdown;

	alignas(64) __u64 dispatch_lock;
	struct dispatcher *dispatchers;	/* dispatch_lock */
	uint32_t handlers_returned;	/* a futex for kt4_delete_sync(); dispatch_lock */

	alignas(64) struct extra extras[];	/* each under its tag */
};

#define FREE_LISTS	8

/* A stack of free slots: the top one's number + 1, below a count of pushes. */
struct free_list {
	alignas(64) __u64 stack;
};

struct kt4_queue {
	struct ktimer4_slot *slots;
	struct ktimer4_marks *marks;	/* NULL in a watchdog */
	struct unforked *own;
	uint64_t number_mask;		/* the bits of an id that number its slot */
	const struct backend *backend;
	struct process *process;	/* the state of the in-process back end */
	__aligned_u64 manual_clock;	/* 0 if the clock is real */
	uint64_t first_generation;
	uint32_t max_timers;
	int fd;
	__u64 grow_lock;		/* also orders growth against shutdown */

	struct free_list free_lists[FREE_LISTS];

	/* For kt4_next(); see claim.c. */
	alignas(64) __u64 cursor;	/* a value of batch, plus CURSOR_LEFT */
	__u64 batch;			/* a count above CURSOR_LEFT, and BATCH_CHANGING */
	struct ktimer4_candidate candidates[KTIMER4_FETCH_MAX];	/* oldest last */
};

#pragma GCC visibility push(hidden)
/* kt4_open(), with the further arguments of kt4__module_open(). */
int kt4__open(struct kt4_queue **result, const struct kt4_options *options, const int *via,
	      const struct ktimer4_watchdog *watchdog);
#pragma GCC visibility pop

/* Why calls on @q fail, or 0. */
static inline int queue_error(const struct kt4_queue *q)
{
	if (!q->own->open)
		return -ECHILD;
	return load(&q->own->shutdown) ? -ESHUTDOWN : 0;
}

static inline int64_t queue_clock(const struct kt4_queue *q)
{
	return (int64_t)load_acquire(&q->manual_clock) ?: monotonic_now();
}

/* These two pair with queue_set_limit(). */
static inline uint32_t queue_limit(const struct kt4_queue *q)
{
	return load_seq_cst(&q->own->limit);
}

static inline bool slot_is_lockless(const struct kt4_queue *q, uint32_t number)
{
	return number < load_seq_cst(&q->own->lockless_limit);
}

/* Under grow_lock. ThreadSanitizer is told only of the order that locks make. */
static inline void queue_set_limit(struct kt4_queue *q, uint32_t limit)
{
	store_seq_cst(&q->own->lockless_limit, tsan_present() ? 0 : limit);
	store_seq_cst(&q->own->limit, limit);
}

static inline uint32_t id_number(const struct kt4_queue *q, kt4_id id)
{
	return id & q->number_mask;
}

/* The id of the timer that has @tag, in slot @number. */
static inline kt4_id tag_id(__u64 tag, uint32_t number)
{
	return (tag & ~TAG_FLAGS) | number;
}

/* Lock @id's slot and return 0 with its tag, or return why not. */
static inline int slot_lock(const struct kt4_queue *q, kt4_id id, __u64 *tag)
{
	uint32_t number = id_number(q, id);

	if (number >= queue_limit(q))
		return queue_error(q) ?: -ENOENT;
	if (!word_lock_if(&q->slots[number].tag, ~TAG_FLAGS | TAG_FREE, id ^ number, tag))
		return -ENOENT;
	return 0;
}

/* The word of a locked slot, as it would be if no event were held back. */
static inline __u64 slot_when(const struct kt4_queue *q, uint32_t number, __u64 tag)
{
	return tag & TAG_HELD ? q->own->extras[number].held : load_acquire(&q->slots[number].when);
}

/* Whether a slot's word stands for an event, which the back end may not have noticed yet. */
static inline bool when_is_due(const struct kt4_queue *q, __u64 when)
{
	return when > KTIMER4_DEAD ||
	       (when != KTIMER4_IDLE && when < KT4_NEVER && (int64_t)when <= queue_clock(q));
}

#endif /* KT4_QUEUE_H */
