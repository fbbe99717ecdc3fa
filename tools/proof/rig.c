// SPDX-License-Identifier: GPL-2.0-only

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "check.h"
#include "rig.h"
#include "trap.h"

/* As if into the kernel, where no signal handler runs. */
static struct rig *enter(const struct kt4_queue *q)
{
	struct rig *rig = (struct rig *)q->backend;
	bool stepped = trap_set(false);

	pthread_mutex_lock(&rig->lock);
	rig->caller_stepped = stepped;
	return rig;
}

static void leave(struct rig *rig)
{
	bool stepped = rig->caller_stepped;

	pthread_mutex_unlock(&rig->lock);
	trap_set(stepped);
}

static void publish_and_leave(struct rig *rig)
{
	kt4_schedule_publish(&rig->schedule, queue_clock(rig->q));
	leave(rig);
}

void rig_advance(struct rig *rig, int64_t duration)
{
	add(&rig->q->manual_clock, duration);
}

unsigned int rig_visit(struct rig *rig, int64_t due_by, unsigned int wanted)
{
	struct kt4_errand errand = { .due_by = due_by, .wanted = wanted };
	unsigned int rounds = 1;

	enter(rig->q);
	kt4_schedule_prune(&rig->schedule);
	while (kt4_schedule_work(&rig->schedule, &errand, queue_clock(rig->q))) {
		/* Each round mends a key at least, and there are fewer keys than slots. */
		CHECK(++rounds < 100 + rig->schedule.tree.nr_slots);
		rig_advance(rig, rig->round_ns);
	}
	publish_and_leave(rig);
	return rounds;
}

void rig_tick(struct rig *rig)
{
	enter(rig->q);
	if (rig->schedule.tree.nr_slots) {
		unsigned int count = kt4_schedule_prune(&rig->schedule);

		if (kt4_schedule_step(&rig->schedule, queue_clock(rig->q)))
			CHECK(rig->ready.count == count &&
			      kt4_tree_first(&rig->schedule.tree) > queue_clock(rig->q));
		CHECK(rig->ready.count <= count + KTIMER4_LEAF_SLOTS);
	}
	publish_and_leave(rig);
}

int64_t rig_wake_time(const struct rig *rig)
{
	return rig->ready.count ? 0 : kt4_schedule_due(&rig->schedule);
}

/* The schedule reads whole groups. */
static int provide_nodes(void *arg, size_t from, size_t to)
{
	const struct kt4_queue *q = arg;

	to = roundup(to, KTIMER4_FANOUT * kt4_node_size(q->solo));
	ASAN_UNPOISON_MEMORY_REGION((char *)q->tree.nodes + from, to - from);
	return 0;
}

static int rig_grow(struct kt4_queue *q, uint32_t slots)
{
	struct rig *rig = enter(q);

	ASAN_UNPOISON_MEMORY_REGION(q->slots,
				    roundup(slots, KTIMER4_LEAF_SLOTS) * sizeof(*q->slots));
	ASAN_UNPOISON_MEMORY_REGION(q->board, kt4_board_size(slots));
	kt4_tree_provide(&rig->schedule.tree, slots, provide_nodes, q);
	kt4_schedule_grow(&rig->schedule, slots);
	publish_and_leave(rig);
	return slots;
}

static int rig_sync(struct kt4_queue *q, uint32_t number __attribute__((unused)))
{
	publish_and_leave(enter(q));
	return 0;
}

static int rig_fetch_due(struct kt4_queue *q, int64_t due_by)
{
	struct rig *rig = (struct rig *)q->backend;

	rig_visit(rig, due_by, KTIMER4_FETCH_MAX);
	return load(&rig->ready.count);
}

static int rig_fetch(struct kt4_queue *q, int64_t until)
{
	CHECK(until <= 0);
	return rig_fetch_due(q, KT4_NEVER);
}

void rig_attach(struct rig *rig, struct kt4_queue *q, int64_t slack)
{
	void *mapping = mmap(NULL, mapping_size(q), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(mapping != MAP_FAILED);
	ASAN_POISON_MEMORY_REGION(mapping, mapping_size(q));
	*rig = (struct rig){
		.backend = {
			.kind = KT4_BACKEND_PROCESS,
			.grow = rig_grow,
			.sync = rig_sync,
			.fetch = rig_fetch,
			.fetch_due = rig_fetch_due,
		},
		.q = q,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.round_ns = 7000,
		.real_backend = q->backend,
		.real_mapping = q->slots,
	};
	q->backend = &rig->backend;
	queue_lay_out(q, mapping);
	rig->schedule.tree = q->tree;
	kt4_schedule_init(&rig->schedule, q->max_timers, slack, q->solo, &rig->ready);
}

void rig_detach(struct rig *rig)
{
	struct kt4_queue *q = rig->q;

	ASAN_UNPOISON_MEMORY_REGION(q->slots, mapping_size(q));
	munmap(q->slots, mapping_size(q));
	queue_lay_out(q, rig->real_mapping);
	q->backend = rig->real_backend;
}

bool tree_covers(const struct kt4_queue *q, uint32_t number, int64_t time)
{
	long pos = q->tree.first_leaf + number / KTIMER4_LEAF_SLOTS;

	for (; pos >= load(&q->board->top); pos = kt4_node_parent(pos)) {
		if (kt4_time_of(load(kt4_tree_node(&q->tree, pos, q->solo))) > time)
			return false;
	}
	return load(&q->board->alarm) <= time;
}
