// SPDX-License-Identifier: GPL-2.0-only
/*
 * How a mapped queue's timers wait and fire: the schedule, with the lock, clock,
 * memory and counters that it lacks.
 *
 * The mapping has three parts: the slots, the board and the tree's nodes. Without
 * KTIMER4_TREE the program gets only the first.
 */

#include <linux/pid.h>

#include "queue/keyed.h"
#include "queue/mapped_tree.h"
#include "queue/visit.h"
#include "queue/waiters.h"
#include "trace.h"

/* A leaf's slots, and a group's nodes, are reached through a pointer to the first. */
static_assert(PAGE_SIZE % (KTIMER4_LEAF_SLOTS * sizeof(struct ktimer4_slot)) == 0);
static_assert(PAGE_SIZE % (KTIMER4_FANOUT * sizeof(struct kt4_bound)) == 0);

/* Count the events that have entered the ready array, from @first on. */
static void count_fired(struct kt4_queue *q, unsigned int first)
{
	const struct kt4_schedule *s = &q->mapped.schedule;
	/* A timer that was armed in the past is late only from then on. */
	s64 since = min(s->alarm, q->base.now);
	unsigned int i;

	for (i = first; i < q->ready.count; i++) {
		s64 deadline = q->ready.events[i].when & ~KTIMER4_FIRED;

		if (trace_ktimer4_fire_enabled())
			trace_ktimer4_fire(kt4_tree_slot(&s->tree, q->ready.events[i].slot),
					   q->base.cpu, deadline);
		kt4_count_lateness(&q->base, max(deadline, since));
	}
	this_cpu_add(q->base.stats->fired, i - first);
	q->fired += i - first;
}

static unsigned int mapped_prune(struct kt4_queue *q)
{
	return kt4_schedule_prune(&q->mapped.schedule);
}

static int mapped_find_events(struct kt4_visit *visit, struct kt4_errand errand)
{
	struct kt4_queue *q = visit->q;
	struct kt4_schedule *s = &q->mapped.schedule;
	unsigned int count;
	bool more;
	int err;

	kt4_schedule_prune(s);
	do {
		if (unlikely(!kt4_mapped_may_run(q)))
			return -EPERM;
		count = q->ready.count;
		more = kt4_schedule_work(s, &errand, q->base.now);
		count_fired(q, count);
		err = more ? kt4_visit_yield(visit) : 0;
		if (err)
			return err;
	} while (more);
	kt4_schedule_publish(s, q->base.now);
	/* The program must get to see the board, so the queue is readable and does not block. */
	return s->census.asking && !q->ready.count ? -ETIME : 0;
}

/* Take note of slot @number, and wake its waiters if need be. Returns when they should wake. */
s64 kt4_mapped_sync_slot(struct kt4_queue *q, u32 number)
{
	struct kt4_schedule *s = &q->mapped.schedule;
	bool guarded = q->guards && q->guards->sync(q, number);
	s64 time;

	if (s->tree.own_leaves && !guarded) {
		kt4_schedule_check_clock(s, q->base.now);
		time = kt4_queue_wake_time(q, kt4_keyed_sync(s, number, q->base.now));
	} else {
		time = kt4_queue_wake_time(q, READ_ONCE(kt4_tree_slot(&s->tree, number)->when));
	}
	if (!RB_EMPTY_ROOT(&q->waiters))
		kt4_waiters_wake(q, number, time);
	return time;
}

static s64 mapped_await(struct kt4_queue *q, u32 number)
{
	s64 time = kt4_mapped_sync_slot(q, number);

	if (q->mapped.schedule.tree.own_leaves)
		kt4_schedule_publish(&q->mapped.schedule, q->base.now);
	return time;
}

static bool mapped_tick_suffices(const struct kt4_queue *q)
{
	return q->nr_slots <= 1 && !q->mapped.schedule.tree.solo && !kt4_ready_full(&q->ready);
}

/* If the owner must come, the board's times stay in the past, so that it does. */
static bool mapped_tick(struct kt4_queue *q)
{
	struct kt4_schedule *s = &q->mapped.schedule;
	unsigned int count = q->ready.count;
	bool quiet;

	if (s->tree.solo)
		return true;
	quiet = kt4_schedule_step(s, q->base.now);
	count_fired(q, count);
	if (q->ready.count != count || !(quiet || mapped_tick_suffices(q)))
		return true;
	kt4_schedule_publish(s, q->base.now);
	return s->census.asking;
}

struct nodes_request {
	struct kt4_table *nodes;
	struct vm_area_struct *vma;
};

static int provide_nodes(void *arg, size_t from, size_t to)
{
	const struct nodes_request *request = arg;

	return kt4_table_provide(request->nodes, from, to, request->vma);
}

static int mapped_provide(struct kt4_queue *q, u32 slots, struct vm_area_struct *vma)
{
	struct kt4_tree *tree = &q->mapped.schedule.tree;
	struct nodes_request request = { &tree->nodes, tree->own_leaves ? NULL : vma };
	u32 number = q->nr_slots, spares = tree->own_leaves ? 0 : slots;
	int err;

	err = kt4_table_provide(&tree->slots, number * sizeof(struct ktimer4_slot),
				slots * sizeof(struct ktimer4_slot), vma) ?:
	      kt4_table_provide(&q->mapped.board, kt4_board_size(number), kt4_board_size(spares),
				request.vma) ?:
	      kt4_tree_provide(tree, slots, provide_nodes, &request);
	for (; !err && tree->own_leaves && number < slots; number++) {
		WRITE_ONCE(kt4_tree_slot(tree, number)->when, KTIMER4_IDLE);
		WRITE_ONCE(kt4_tree_slot(tree, number)->key, KT4_NEVER);
	}
	return err;
}

static void mapped_grow(struct kt4_queue *q, u32 slots)
{
	struct kt4_schedule *s = &q->mapped.schedule;

	s->tree.board = q->mapped.board.pages[0];
	kt4_schedule_grow(s, slots);
	kt4_schedule_publish(s, q->base.now);
}

static void mapped_free(struct kt4_queue *q)
{
	kt4_table_free(&q->mapped.schedule.tree.slots);
	kt4_table_free(&q->mapped.schedule.tree.nodes);
	kt4_table_free(&q->mapped.board);
	put_pid(xchg(&q->mapped.thread, NULL));
}

static bool mapped_describe(const struct kt4_queue *q, u32 number, struct ktimer4_timer *timer)
{
	const struct ktimer4_slot *slot = kt4_tree_slot(&q->mapped.schedule.tree, number);
	u64 tag = READ_ONCE(slot->tag);

	timer->cookie = READ_ONCE(slot->data);
	timer->deadline_ns = READ_ONCE(slot->when) & ~KTIMER4_FIRED;
	if (kt4_queue_flags(q) & KTIMER4_TAGS) {
		timer->id = (tag & ~KTIMER4_TAG_FLAGS) | number;
		return tag > KTIMER4_TAG_FLAGS && !(tag & KTIMER4_TAG_FREE);
	}
	timer->id = number;
	return timer->deadline_ns;
}

static const struct kt4_kind mapped_kind = {
	.provide = mapped_provide,
	.grow = mapped_grow,
	.free = mapped_free,
	.prune = mapped_prune,
	.find_events = mapped_find_events,
	.await = mapped_await,
	.tick = mapped_tick,
	.tick_suffices = mapped_tick_suffices,
	.describe = mapped_describe,
};

/* Under the lock, make a queue that has no slots a mapped one, as SETUP's @flags ask. */
void kt4_mapped_init(struct kt4_queue *q, u32 flags)
{
	struct kt4_schedule *s = &q->mapped.schedule;
	struct kt4_table *board = &q->mapped.board;

	kt4_schedule_init(s, q->max_timers, q->slack, flags & KTIMER4_ONE_THREAD, &q->ready);
	if (!(flags & KTIMER4_TAGS))
		s->chan_tag = 0;
	if (flags & KTIMER4_TREE)
		s->census.page_slots = PAGE_SIZE / sizeof(struct ktimer4_slot);
	else
		s->tree.own_leaves = kt4_keyed_leaf;
	s->tree.slots.lock = &q->base.lock;
	s->tree.nodes.lock = &q->base.lock;
	board->lock = &q->base.lock;
	board->pgoff = PFN_UP(q->max_timers * sizeof(struct ktimer4_slot));
	s->tree.nodes.pgoff = board->pgoff + PFN_UP(kt4_board_size(q->max_timers));
	q->kind = &mapped_kind;
}

/* The length of the queue's mapping. */
unsigned long kt4_mapped_pages(const struct kt4_queue *q)
{
	const struct kt4_tree *tree = &q->mapped.schedule.tree;

	if (tree->own_leaves)
		return q->mapped.board.pgoff;
	return tree->nodes.pgoff + PFN_UP(kt4_nodes_size(q->max_timers, tree->solo));
}

/* Under setup_lock: the page at @pgoff in the mapping, or NULL if no slot needs it yet. */
void *kt4_mapped_page(const struct kt4_queue *q, pgoff_t pgoff)
{
	const struct kt4_tree *tree = &q->mapped.schedule.tree;
	const struct kt4_table *table = pgoff < q->mapped.board.pgoff ? &tree->slots :
					pgoff < tree->nodes.pgoff ? &q->mapped.board : &tree->nodes;

	if (!q->nr_slots || pgoff >= kt4_mapped_pages(q))
		return NULL;
	return kt4_table_page(table, pgoff - table->pgoff);
}
