// SPDX-License-Identifier: GPL-2.0-only
/* Queues on the fake clock, driven as a program would drive them. */

#include <linux/slab.h>

#include "fake.h"
#include "queue/life.h"
#include "queue/mapped.h"
#include "queue/plain.h"
#include "queue/read.h"
#include "queue/wait.h"

static int poller_wake(struct wait_queue_entry *entry, unsigned int mode, int flags, void *key)
{
	struct fake_queue *fq = container_of(entry, struct fake_queue, poller);

	fq->woken = true;
	fq->wake_ups++;
	return 0;
}

static void queue_free(void *data)
{
	struct fake_queue *fq = data;

	list_del(&fq->link);
	remove_wait_queue(&fq->q->pollers, &fq->poller);
	kt4_queue_destroy(fq->q);
	kvfree(fq->ids);
	kvfree(fq->last);
}

/* @flags and @slack are as for SETUP. The queue starts out watched. */
struct fake_queue *fake_queue(struct kunit *test, unsigned int count, u32 flags, s64 slack)
{
	struct fake_queue *fq = kunit_kzalloc(test, sizeof(*fq), GFP_KERNEL);
	struct fake *fake = test->priv;
	unsigned int i;

	KUNIT_ASSERT_NOT_NULL(test, fq);
	fq->q = kt4_queue_create(&fake_platform, fake->stats, GLOBAL_ROOT_UID, 0);
	KUNIT_ASSERT_NOT_NULL(test, fq->q);
	fq->fake = fake;
	fq->watched = true;
	fq->ids = kvcalloc(count, sizeof(*fq->ids), GFP_KERNEL);
	fq->last = kvcalloc(count, sizeof(*fq->last), GFP_KERNEL);
	list_add_tail(&fq->link, &fake->queues);
	init_waitqueue_func_entry(&fq->poller, poller_wake);
	add_wait_queue(&fq->q->pollers, &fq->poller);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, queue_free, fq), 0);
	KUNIT_ASSERT_TRUE(test, fq->ids && fq->last);

	KUNIT_ASSERT_EQ(test, kt4_queue_setup(fq->q, flags, count, slack, 0), 0);
	if (flags)
		KUNIT_ASSERT_EQ(test, kt4_queue_grow(fq->q, count, NULL), count);
	for (i = 0; !flags && i < count; i++) {
		struct ktimer4_request request = { .cookie = i };

		KUNIT_ASSERT_EQ(test, kt4_plain_call(fq->q, kt4_plain_create, &request), 0);
		fq->ids[i] = request.id;
	}
	return fq;
}

int fake_queue_sync(struct fake_queue *fq, u32 number)
{
	fq->syncs++;
	return kt4_mapped_sync(fq->q, &number, 1);
}

/* Lower the keys above slot @number. Returns whether the alarm is early enough. */
static bool climb(struct fake_queue *fq, u32 number, s64 when)
{
	const struct kt4_tree *tree = &fq->q->mapped.schedule.tree;
	long pos = tree->first_leaf + number / KTIMER4_LEAF_SLOTS;

	fake_words(fq, number)->key = ++fq->stamp;
	for (; pos >= tree->board->top; pos = kt4_node_parent(pos)) {
		u64 *node = kt4_tree_node(tree, pos, tree->solo);

		if (*node < kt4_key_of(when) && tree->solo)
			node[1] = fq->stamp;
		*node = max(*node, kt4_key_of(when));
	}
	return when >= tree->board->alarm;
}

bool fake_queue_reset(struct fake_queue *fq, u32 number, s64 when)
{
	struct ktimer4_request request = { .id = fq->ids[number], .time_ns = when };
	bool pending;

	if (!kt4_queue_mapped(fq->q))
		return kt4_plain_call(fq->q, kt4_plain_arm, &request);
	when = max(when, 1LL);
	pending = xchg(&fake_words(fq, number)->when, when);
	if (fq->q->flags & KTIMER4_TREE ? !climb(fq, number, when) :
					  when < fake_words(fq, number)->key)
		fake_queue_sync(fq, number);
	return pending;
}

bool fake_queue_stop(struct fake_queue *fq, u32 number)
{
	struct ktimer4_request request = { .id = fq->ids[number] };

	if (!kt4_queue_mapped(fq->q))
		return kt4_plain_call(fq->q, kt4_plain_stop, &request);
	return xchg(&fake_words(fq, number)->when, KTIMER4_IDLE);
}

static bool claim_event(struct fake_queue *fq, struct ktimer4_event *event)
{
	struct kvec buffer = { event, sizeof(*event) };
	struct ktimer4_candidate candidate;
	struct iov_iter to;

	if (!kt4_queue_mapped(fq->q)) {
		iov_iter_kvec(&to, ITER_DEST, &buffer, 1, sizeof(*event));
		return kt4_plain_read(fq->q, &to, KT4_NONBLOCK, false) > 0;
	}
	if (kt4_mapped_fetch(fq->q, &candidate, (struct kt4_errand){ KT4_NEVER, 1 }, 0) != 1)
		return false;
	event->cookie = candidate.slot;
	event->deadline_ns = xchg(&fake_words(fq, candidate.slot)->when, 0) & ~KTIMER4_FIRED;
	return true;
}

/* Claim an event without blocking. Returns its timer's number, or -1. */
int fake_queue_next(struct fake_queue *fq)
{
	struct ktimer4_event event;

	if (!claim_event(fq, &event))
		return -1;
	fake_record(fq->fake, &fq->last[event.cookie]);
	fq->last[event.cookie].expiry.deadline = event.deadline_ns;
	return event.cookie;
}

/* What an owner with an edge-triggered epoll set does. */
void fake_queue_serve(struct fake_queue *fq)
{
	while (fq->watched && fq->woken) {
		s64 start = fq->fake->now;
		__poll_t events;

		fq->woken = false;
		events = kt4_queue_poll(fq->q);
		fq->longest_visit = max(fq->longest_visit, fq->fake->now - start);
		while (events && fake_queue_next(fq) >= 0)
			cond_resched();
	}
}

/* How many of the keys up to @horizon are stale: a plain queue's zombies, or a tree's leaves. */
unsigned int fake_queue_stale(const struct fake_queue *fq, s64 horizon)
{
	const struct kt4_tree *tree = &fq->q->mapped.schedule.tree;
	unsigned int stale = 0;
	u32 leaf, i;

	if (!kt4_queue_mapped(fq->q))
		return kt4_base_zombies(&fq->q->base);
	for (leaf = 0; leaf < kt4_leaves_for(tree->nr_slots); leaf++) {
		s64 time = kt4_time_of(*kt4_tree_node(tree, tree->first_leaf + leaf, tree->solo));
		bool is_true = false;

		for (i = 0; i < KTIMER4_LEAF_SLOTS; i++)
			is_true |= fake_words(fq, leaf * KTIMER4_LEAF_SLOTS + i)->when == time;
		stale += time <= horizon && !is_true;
	}
	return stale;
}
