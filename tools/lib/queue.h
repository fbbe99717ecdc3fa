/* SPDX-License-Identifier: MIT */
/*
 * A queue is a mapping that the library shares with a back end, by the protocol of
 * Documentation/mapping.rst. Each timer is a slot. The library keeps its cookie in
 * `data`, its period among the board's spare words, and in `tag` the upper bits of
 * its id with the flags below.
 *
 * A thread that changes `when` holds the slot's lock, or else swaps `when` and the tag
 * as a pair, expecting a tag with no flags. Where the CPU has no such swap, or it
 * fails, the thread takes the lock. That is the lock of the slot's stripe, which
 * keeps out other lockers, and then a flag in the tag, which keeps out the swaps.
 *
 * A one-thread queue is called solo here. It runs the same code, in which a
 * constant `solo` turns locks into nothing and atomics into plain accesses.
 */
#ifndef KT4_QUEUE_H
#define KT4_QUEUE_H

#include <errno.h>
#include <stdalign.h>
#include <unistd.h>

#include "backend.h"
#include "clock.h"
#include "lock.h"

#pragma GCC visibility push(hidden)
#include "tree.h"
#pragma GCC visibility pop

/* In a tag. */
#define TAG_LOCKED	0x01ULL
#define TAG_FROZEN	0x02ULL			/* a walk after shutdown has seen it */
#define TAG_FREE	KTIMER4_TAG_FREE	/* the timer has been deleted */
#define TAG_PERIODIC	0x08ULL			/* its period is in force */
#define TAG_ONCE	0x10ULL			/* deleted when its event is claimed */
#define TAG_WAITED	0x20ULL			/* a thread waits on it */
#define TAG_CHAN	KTIMER4_TAG_CHAN	/* only its waiters see it */
#define TAG_LATE	KTIMER4_TAG_LATE	/* armed for a time before the floor */
#define TAG_FLAGS	KTIMER4_TAG_FLAGS

#define STRIPES		128

/* What the slots whose numbers are equal modulo STRIPES share. */
struct stripe {
	struct lock lock;
	struct waiter *waiters;		/* under it */
};

/* Memory that a forked child sees as zeroes. */
struct unforked {
	uint32_t limit;			/* slots that exist; 0 after shutdown */
	uint32_t lockless_limit;	/* the same, or 0 if solo or if every call must lock */
	uint32_t trusted_limit[2];	/* those two, by solo, or 0 if the board is not trusted */
	void *owner;			/* of a solo queue; changes under grow_lock */
	bool open;
	bool shutdown;

	alignas(64) struct lock dispatch_lock;
	struct dispatcher *dispatchers;	/* dispatch_lock */
	struct unforked *next_spare;	/* while no queue has it; kt4__process_lock */
};

#define FREE_LISTS	8

/* A stack of free slots: the top one's number + 1, below a count of pushes. */
struct free_list {
	alignas(64) __u64 stack;
};

/* The commonest calls, in the form that suits the queue. */
struct timer_calls {
	int (*create)(struct kt4_queue *q, uint64_t cookie, kt4_id *id);
	int (*start)(struct kt4_queue *q, uint64_t cookie, int64_t deadline, kt4_id *id);
	int (*reset)(struct kt4_queue *q, kt4_id id, int64_t deadline);
	int (*stop)(struct kt4_queue *q, kt4_id id);
	int (*delete)(struct kt4_queue *q, kt4_id id);
};

struct kt4_queue {
	struct timer_calls calls;
	struct ktimer4_slot *slots;
	struct ktimer4_board *board;	/* NULL in a watchdog */
	__u64 *leaves;			/* the tree's lowest level */
	struct unforked *own;
	uint64_t number_mask;		/* the bits of an id that number its slot */
	__aligned_u64 slow_claims;	/* a tag with any of these bits is claimed under its lock */
	clockid_t clock;
	bool solo;

	/* If solo. */
	__u64 stamp;			/* of the last arming */
	const __u64 *first_word;	/* while this holds @first, no timer is earlier */
	__u64 first;

	const struct backend *backend;
	struct kt4_queue *next, **link;	/* among the process's queues */
	struct process *process;	/* the state of the in-process back end */
	__aligned_u64 manual_clock;	/* 0 if the clock is real */
	bool has_channels;		/* or has had */
	bool locks_pages;		/* that back end, as it grows */
	uint64_t first_generation;
	uint32_t max_timers;
	int fd;
	struct lock grow_lock;		/* also orders growth against shutdown */
	uint32_t reserved;		/* by kt4_reserve(); grow_lock */
	uint32_t gone;			/* slots below the limit that have no memory; likewise */
	struct trim *trim;		/* NULL until the first; likewise */
	uint32_t last_limit;		/* before shutdown */
	struct kt4_tree tree;		/* its shape follows growth only if solo */

	struct free_list free_lists[FREE_LISTS];

	alignas(64) __aligned_u64 cursor;	/* in the board's events; see claim.h */
	uint32_t rounds;			/* of a loop, roughly; see jump.c */

	alignas(64) struct stripe stripes[STRIPES];
};

#pragma GCC visibility push(hidden)
/* kt4_open(), with the further arguments of kt4__module_open(). */
int kt4__open(struct kt4_queue **result, const struct kt4_options *options, const int *via,
	      const struct ktimer4_watchdog *watchdog);
/* From now on a slot's tag may be 0, which an id with no generation would match. */
void kt4__check_ids(struct kt4_queue *q);
extern const struct timer_calls kt4__shared_calls, kt4__solo_calls;
/* Make the caller the owner of a solo queue. Returns 0, or -EPERM if another thread is. */
int kt4__take_over(struct kt4_queue *q);
/* In a forked child, drop what the parent's threads were waiting for. */
void kt4__forget_waits(void);
#pragma GCC visibility pop

static inline size_t whole_pages(size_t bytes)
{
	size_t page_mask = getpagesize() - 1;

	return (bytes + page_mask) & ~page_mask;
}

/* Why mmap() has failed. Any cause but a limit is a sandbox. */
static inline int mapping_error(void)
{
	return errno == ENOMEM || errno == EAGAIN || errno == ENFILE ? -errno : -ENOSYS;
}

/* The mapping has three parts: the slots, the board, and the tree's nodes. */
static inline size_t board_offset(const struct kt4_queue *q)
{
	return whole_pages(q->max_timers * sizeof(struct ktimer4_slot));
}

static inline size_t nodes_offset(const struct kt4_queue *q)
{
	return board_offset(q) + whole_pages(kt4_board_size(q->max_timers));
}

static inline size_t mapping_size(const struct kt4_queue *q)
{
	return nodes_offset(q) + whole_pages(kt4_nodes_size(q->max_timers, q->solo));
}

static inline void queue_lay_out(struct kt4_queue *q, char *mapping)
{
	q->slots = (void *)mapping;
	q->board = (void *)(mapping + board_offset(q));
	q->tree = (struct kt4_tree){
		.slots = q->slots,
		.nodes = mapping + nodes_offset(q),
		.board = q->board,
		.solo = q->solo,
		.first_leaf = kt4_first_leaf(q->max_timers),
	};
	q->leaves = kt4_tree_node(&q->tree, q->tree.first_leaf, q->solo);
}

/* Why calls on @q fail, or 0. */
static inline int queue_error(const struct kt4_queue *q)
{
	if (!q->own->open)
		return -ECHILD;
	return load(&q->own->shutdown) ? -ESHUTDOWN : 0;
}

/* Whether @q is solo, and this thread's. */
static inline bool queue_is_mine(const struct kt4_queue *q)
{
	return load(&q->own->owner) == __builtin_thread_pointer();
}

/* Why this thread's calls on @q's timers fail, or 0. It gets a solo queue that has no owner. */
static inline int queue_enter(struct kt4_queue *q)
{
	return queue_error(q) ?: q->solo && !queue_is_mine(q) ? kt4__take_over(q) : 0;
}

static inline int64_t queue_clock(const struct kt4_queue *q)
{
	return (int64_t)load_acquire(&q->manual_clock) ?: clock_read(q->clock);
}

/* Pairs with queue_set_limit(). */
static inline uint32_t queue_limit(const struct kt4_queue *q)
{
	return load_seq_cst(&q->own->limit);
}

/* Whether this thread may use slot @number without its lock. */
static __always_inline bool slot_is_lockless(const struct kt4_queue *q, uint32_t number, bool solo)
{
	const struct unforked *own = q->own;

	if (!solo)
		return number < glance(&own->lockless_limit);
	return glance(&own->owner) == __builtin_thread_pointer() && number < glance(&own->limit);
}

/*
 * What the board shows holds only while the clock does not go back. If it may, each
 * event, and each of the board's times, is checked against the clock.
 */
static inline bool queue_trusts_board(const struct kt4_queue *q)
{
	return load(&q->slow_claims) == TAG_FLAGS;
}

static inline void queue_distrust_board(struct kt4_queue *q)
{
	store(&q->slow_claims, ~0ULL);
	store(&q->own->trusted_limit[false], 0);
	store(&q->own->trusted_limit[true], 0);
}

/* Whether this thread may claim @q's events, and go by what a board shows. */
static inline bool board_is_trusted(const struct kt4_queue *q)
{
	const struct unforked *own = q->own;

	return glance(&own->trusted_limit[false]) ||
	       (glance(&own->owner) == __builtin_thread_pointer() &&
		glance(&own->trusted_limit[true]));
}

/* Under grow_lock. ThreadSanitizer is told only of the order that locks make. */
static inline void queue_set_limit(struct kt4_queue *q, uint32_t limit)
{
	store_seq_cst(&q->own->lockless_limit, q->solo || tsan_present() ? 0 : limit);
	store_seq_cst(&q->own->limit, limit);
	if (queue_trusts_board(q) && (q->solo || !tsan_present()))
		store_seq_cst(&q->own->trusted_limit[q->solo], limit);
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

/* Take one of @q's locks, unless it is solo. */
static inline void queue_lock(const struct kt4_queue *q, struct lock *which)
{
	if (!q->solo)
		lock(which);
}

static inline void queue_unlock(const struct kt4_queue *q, struct lock *which)
{
	if (!q->solo)
		unlock(which);
}

static inline struct stripe *slot_stripe(struct kt4_queue *q, uint32_t number)
{
	return &q->stripes[number % STRIPES];
}

/* Lock slot @number and store its tag in *@tag, unless the bits in @mask are not @wanted. */
static inline bool slot_lock_if(struct kt4_queue *q, uint32_t number, __u64 mask, __u64 wanted,
				__u64 *tag)
{
	__u64 *word = &q->slots[number].tag;

	if (q->solo) {
		*tag = load(word);
		return (*tag & mask) == wanted;
	}
	lock(&slot_stripe(q, number)->lock);
	for (__u64 seen = load(word); likely((seen & mask) == wanted);) {
		*tag = seen;
		if (likely(compare_swap(word, &seen, seen | TAG_LOCKED)))
			return true;
	}
	unlock(&slot_stripe(q, number)->lock);
	return false;
}

/* Lock @id's slot and return 0 with its tag, or return why not. */
static inline int slot_lock(struct kt4_queue *q, kt4_id id, __u64 *tag)
{
	const __u64 id_bits = ~TAG_FLAGS | TAG_FREE | TAG_FROZEN;
	uint32_t number = id_number(q, id);
	int err = q->solo && !queue_is_mine(q) ? queue_enter(q) : 0;

	if (likely(!err && number < queue_limit(q) && id != number &&
		   slot_lock_if(q, number, id_bits, id ^ number, tag)))
		return 0;
	return err ?: queue_error(q) ?: -ENOENT;
}

static inline void slot_unlock(struct kt4_queue *q, uint32_t number, __u64 tag)
{
	store_release(&q->slots[number].tag, tag);
	queue_unlock(q, &slot_stripe(q, number)->lock);
}

/* Tell the back end of an arming. One that got in before shutdown stands, for the walk. */
static inline int slot_sync(struct kt4_queue *q, uint32_t number)
{
	int err = q->backend->sync(q, number);

	return err && load(&q->own->shutdown) ? 0 : err;
}

/* Whether a locked slot is bound to a socket, so that the module may change it at any time. */
static inline bool slot_is_bound(const struct kt4_queue *q, uint32_t number, __u64 tag)
{
	return tag & TAG_CHAN && load(&q->slots[number].key);
}

/* Give a locked slot's word the value @when, and return the old one. */
static inline __u64 slot_exchange(const struct kt4_queue *q, uint32_t number, __u64 tag, __u64 when)
{
	__u64 *word = &q->slots[number].when, old;

	if (!q->solo || slot_is_bound(q, number, tag))
		return exchange(word, when);
	old = load(word);
	store(word, when);
	compiler_barrier();
	return old;
}

/* Without its lock, change a slot that holds *@old and @tag. Returns false if it does not. */
static __always_inline bool slot_swap(struct ktimer4_slot *slot, __u64 *old, __u64 tag, __u64 when,
				      __u64 new_tag, bool solo)
{
	if (!solo)
		return compare_swap_pair(slot, old, tag, when, new_tag);

	/* A visit that has fired *@old meanwhile has left an event that this takes back. */
	if (slot->tag != tag)
		return false;
	store(&slot->when, when);
	if (!__builtin_constant_p(new_tag == tag) || new_tag != tag)
		store(&slot->tag, new_tag);
	compiler_barrier();
	return true;
}

/* The word of a live, locked slot, as it would be if no event were held back (dispatch.c). */
static inline __u64 slot_when(const struct kt4_queue *q, uint32_t number)
{
	__u64 when = load_acquire(&q->slots[number].when);

	return when == KTIMER4_DEAD ? (__u64)load(&q->slots[number].key) : when;
}

/* Whether the clock has gone back to before the deadline of the fired word @when. */
static inline bool when_is_early(const struct kt4_queue *q, __u64 when)
{
	return unlikely(!queue_trusts_board(q)) &&
	       (int64_t)(when & ~KTIMER4_FIRED) > queue_clock(q);
}

/* Whether a slot's word stands for an event, which the back end may not have noticed yet. */
static inline bool when_is_due(const struct kt4_queue *q, __u64 when)
{
	if (kt4_when_fired(when))
		return !when_is_early(q, when);
	return kt4_when_armed(when) && (int64_t)when <= queue_clock(q);
}

#endif /* KT4_QUEUE_H */
