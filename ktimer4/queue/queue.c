// SPDX-License-Identifier: GPL-2.0-only
/*
 * What plain and mapped queues share: slots, the ready list, and waiting.
 *
 * An event is not a record in a buffer but a slot whose timer is still fired.
 * The ready list only says where to look, and is pruned by its readers. So
 * nothing overflows, and a stop takes an event back without touching the list.
 */

#include <linux/fs.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "api/api.h"
#include "queue/queue.h"
#include "queue/quota.h"

#define WAIT_STATE	(TASK_INTERRUPTIBLE | TASK_FREEZABLE)

/* Entries of the ready list that one hold of its lock may drop. */
#define READY_STEPS	KTIMER4_FETCH_MAX

static struct kt4_slot *slot_of(struct ktimer4_node *node)
{
	return container_of(node, struct kt4_slot, node);
}

/* Call this after changing what @slot's waiters test. */
void kt4_queue_wake_slot(struct kt4_queue *q, struct kt4_slot *slot)
{
	/* Pairs with prepare_to_wait() in kt4_queue_wait_slot(). */
	smp_mb();
	if (atomic_read(&q->slot_waiters))
		wake_up_var(slot);
}

static __always_inline void notify(struct kt4_queue *q)
{
	/* The callers have a barrier. */
	if (waitqueue_active(&q->readers))
		wake_up_poll(&q->readers, EPOLLIN | EPOLLRDNORM);
	kill_fasync(&q->fasync, SIGIO, POLL_IN);
}

static void notify_if_owed(struct kt4_queue *q)
{
	if (atomic_xchg(&q->owed, 0))
		notify(q);
}

static void notifier_deliver(struct kt4_sink *sink, const struct kt4_batch *batch)
{
	notify_if_owed(container_of(sink, struct kt4_queue, notifier_sink));
}

/*
 * The owner decides what a notification costs: it can have any number of epoll
 * sets watch the queue, or signal a whole process group. The timers behind must
 * not wait for that once for each batch. So after a slow one, the rest are
 * merged and left to a timer that joins the end of @base's line.
 */
static noinline void notify_in_backlog(struct kt4_queue *q, struct kt4_base *base)
{
	unsigned long preemptions = kt4_preemptions();
	s64 start, end;

	atomic_set(&q->owed, 1);
	/* Pairs with the exchange by a notifier that has just ceased to be pending. */
	smp_mb();
	if (kt4_timer_pending(&q->notifier))
		return;

	start = ktime_get();
	notify_if_owed(q);
	end = ktime_get();
	if (end - start > KT4_BUDGET_NS && kt4_preemptions() == preemptions)
		kt4_timer_reset(&q->notifier, end, 0, base, KT4_NOT_NOW);
}

static void queue_deliver(struct kt4_sink *sink, const struct kt4_batch *batch)
{
	struct kt4_queue *q = container_of(sink, struct kt4_queue, sink);
	unsigned int i, count = batch->count;
	unsigned long flags;

	spin_lock_irqsave(&q->ready_lock, flags);
	for (i = 0; i < count; i++) {
		struct list_head *entry = &slot_of(batch->nodes[i])->ready;

		if (entry->prev)
			list_del(entry);
		list_add_tail(entry, &q->ready);
	}
	WRITE_ONCE(q->fired, q->fired + count);
	spin_unlock_irqrestore(&q->ready_lock, flags);

	/* Pairs with those who join a wait queue and then look at the list or a slot. */
	smp_mb();
	if (atomic_read(&q->slot_waiters)) {
		for (i = 0; i < count; i++)
			wake_up_var(slot_of(batch->nodes[i]));
	}
	if (batch->backlog)
		notify_in_backlog(q, batch->backlog);
	else
		notify(q);
}

/* @offset is the queue's clock minus CLOCK_MONOTONIC. */
struct kt4_queue *kt4_queue_create(kuid_t uid, s64 offset)
{
	struct kt4_queue *q = kzalloc(sizeof(*q), GFP_KERNEL_ACCOUNT);
	static atomic64_t serial;

	if (!q)
		return NULL;
	q->notifier_sink = (struct kt4_sink){ .deliver = notifier_deliver, .direct = true };
	if (kt4_api_init(&q->notifier, &q->notifier_sink, GFP_KERNEL)) {
		kfree(q);
		return NULL;
	}
	q->sink.deliver = queue_deliver;
	q->sink.offset = offset;
	q->serial = atomic64_inc_return(&serial);
	q->uid = uid;
	q->max_timers = min(KTIMER4_DEFAULT_TIMERS, kt4_quota_per_queue());
	mutex_init(&q->mutex);
	kt4_table_init(&q->slots, sizeof(struct kt4_slot), q->max_timers);
	spin_lock_init(&q->ready_lock);
	INIT_LIST_HEAD(&q->ready);
	init_waitqueue_head(&q->readers);
	init_waitqueue_head(&q->others);
	return q;
}

int kt4_queue_lock(struct kt4_queue *q)
{
	/* Its holder may be stuck in a page fault. */
	if (mutex_lock_killable(&q->mutex))
		return -EINTR;
	if (q->shutdown) {
		mutex_unlock(&q->mutex);
		return -ESHUTDOWN;
	}
	return 0;
}

int kt4_queue_setup(struct kt4_queue *q, bool mapped, u32 max_timers, s64 slack)
{
	int err;

	if (max_timers > kt4_quota_per_queue())
		return -E2BIG;
	err = kt4_queue_lock(q);
	if (err)
		return err;
	if (q->set_up || q->nr_slots) {
		mutex_unlock(&q->mutex);
		return -EBUSY;
	}

	q->set_up = true;
	WRITE_ONCE(q->sink.slack, slack);
	if (max_timers)
		WRITE_ONCE(q->max_timers, max_timers);

	/* A first timer that failed may have left pages behind. */
	kt4_table_destroy(&q->slots);
	kt4_table_init(&q->slots, mapped ? offsetofend(struct kt4_slot, shared) :
					   sizeof(struct kt4_slot), q->max_timers);
	kt4_table_init(&q->words, sizeof(struct ktimer4_slot), q->max_timers);
	/* Pairs with the acquire in kt4_queue_mapped(). */
	smp_store_release(&q->mapped, mapped);
	mutex_unlock(&q->mutex);
	return 0;
}

/* Add between one and @count slots: as many as fit a page and the limits. */
int kt4_queue_grow(struct kt4_queue *q, u32 count)
{
	struct ktimer4_slot *words = NULL;
	u32 first = q->nr_slots, i;
	int granted;
	void *next;

	lockdep_assert_held(&q->mutex);
	if (first == q->max_timers)
		return -ENOSPC;
	granted = kt4_quota_charge(q->uid, min3(count, q->max_timers - first,
						q->slots.per_page - first % q->slots.per_page));
	if (granted < 0)
		return granted;

	count = granted;
	next = kt4_table_alloc(&q->slots, first, &count);
	if (next && q->mapped)
		words = kt4_table_alloc(&q->words, first, &count);
	if (!next || (q->mapped && !words) || kt4_pool_reserve(count, GFP_KERNEL))
		count = 0;
	kt4_quota_uncharge(q->uid, granted - count);

	for (i = 0; i < count; i++, next += q->slots.size) {
		struct kt4_slot *slot = next;

		slot->node.number = first + i;
		if (words)
			kt4_shared_init(&slot->shared, &q->sink, &words[i]);
		else
			kt4_timer_init(&slot->core, &q->sink);
	}
	/* Pairs with the acquire in kt4_queue_slots(). */
	smp_store_release(&q->nr_slots, first + count);
	return count ? 0 : -ENOMEM;
}

/* Newest first, since those tend to be near the tail of a heap. */
static void queue_discard(struct kt4_queue *q)
{
	u32 number = q->nr_slots;

	kt4_api_delete_sync(&q->notifier);
	while (number--) {
		struct kt4_slot *slot = kt4_table_get(&q->slots, number);

		kt4_node_delete(&slot->node, kt4_local_base());
		kt4_node_flush(&slot->node);
		kt4_pool_unreserve(1);
		cond_resched();
	}
}

int kt4_queue_shutdown(struct kt4_queue *q)
{
	int err = kt4_queue_lock(q);

	if (err)
		return err;
	WRITE_ONCE(q->shutdown, true);
	mutex_unlock(&q->mutex);

	wake_up_all(&q->readers);
	wake_up_all(&q->others);
	queue_discard(q);
	return 0;
}

void kt4_queue_destroy(struct kt4_queue *q)
{
	if (!q->shutdown)
		queue_discard(q);
	kt4_table_destroy(&q->words);
	kt4_table_destroy(&q->slots);
	kt4_quota_uncharge(q->uid, q->nr_slots);
	mutex_destroy(&q->mutex);
	kfree(q);
}

u32 kt4_queue_count_armed(struct kt4_queue *q)
{
	u32 number, end = READ_ONCE(q->shutdown) ? 0 : kt4_queue_slots(q), armed = 0;

	for (number = 0; number < end; number++) {
		struct kt4_slot *slot = kt4_table_get(&q->slots, number);

		armed += !!(kt4_node_peek(&slot->node) & ~KTIMER4_FIRED);
		cond_resched();
	}
	return armed;
}

/* kt4_node_fired(), for loops that know the kind of queue. */
static __always_inline bool slot_fired(const struct kt4_slot *slot, bool mapped)
{
	if (mapped)
		return READ_ONCE(slot->shared.words->when) > KTIMER4_DEAD;
	return kt4_node_state(&slot->node) & KT4_FIRED;
}

/* Drop claimed slots from the head of the ready list, and gather fired ones behind. */
static __always_inline unsigned int ready_scan(struct kt4_queue *q, struct kt4_slot **slots,
					       unsigned int max, bool mapped)
{
	unsigned int count = 0, steps = READY_STEPS;
	struct kt4_slot *slot;

	list_for_each_entry(slot, &q->ready, ready) {
		if (slot_fired(slot, mapped) || !steps--)
			break;
		slot->ready.prev = NULL;
	}
	/* Unlink them all in one step. */
	slot->ready.prev = &q->ready;
	WRITE_ONCE(q->ready.next, &slot->ready);

	list_for_each_entry_from(slot, &q->ready, ready) {
		if (slot_fired(slot, mapped))
			slots[count++] = slot;
		if (!--max)
			break;
	}
	return count;
}

/* Find some of the oldest fired slots, @max at most. They stay listed. */
unsigned int kt4_queue_ready(struct kt4_queue *q, struct kt4_slot **slots, unsigned int max)
{
	unsigned int count;

	while (!list_empty(&q->ready)) {
		spin_lock_irq(&q->ready_lock);
		count = q->mapped ? ready_scan(q, slots, max, true) :
				    ready_scan(q, slots, max, false);
		spin_unlock_irq(&q->ready_lock);
		if (count || fatal_signal_pending(current))
			return count;
		cond_resched();
	}
	return 0;
}

/* Whether an event is waiting, for poll(). */
bool kt4_queue_readable(struct kt4_queue *q)
{
	struct kt4_slot *slot;

	/* A dying task stops looking, and must not hide events in an epoll set that it shares. */
	return kt4_queue_ready(q, &slot, 1) || fatal_signal_pending(current);
}

static int queue_may_wait(s64 until)
{
	if (until == KT4_NONBLOCK)
		return -EAGAIN;
	return until ? 0 : -ETIME;
}

/* At a timeout, let the caller look once more: the event may have come first. */
static int queue_block(struct kt4_queue *q, s64 *until)
{
	if (READ_ONCE(q->shutdown))
		return -ESHUTDOWN;
	if (signal_pending(current))
		return -ERESTARTNOHAND;
	if (!kt4_schedule_until(*until == KT4_NEVER ? KT4_NEVER :
				kt4_sink_to_host(&q->sink, *until)))
		*until = 0;
	return READ_ONCE(q->shutdown) ? -ESHUTDOWN : 0;
}

/*
 * Wait for an event, until *@until on the queue's clock. Returns 0 when the
 * caller should look again, -ETIME when it should give up, or an error.
 */
int kt4_queue_wait_any(struct kt4_queue *q, s64 *until)
{
	int err = queue_may_wait(*until);
	DEFINE_WAIT(wait);

	if (err)
		return err;
	prepare_to_wait(&q->readers, &wait, WAIT_STATE);
	if (list_empty(&q->ready) || signal_pending(current))
		err = queue_block(q, until);
	finish_wait(&q->readers, &wait);
	return err;
}

static bool slot_changed(struct kt4_queue *q, struct kt4_slot *slot, u64 id)
{
	if (kt4_node_state(&slot->node) & KT4_SHARED)
		return kt4_node_peek(&slot->node) & KTIMER4_FIRED;
	return kt4_node_fired(&slot->node) || READ_ONCE(slot->id) != id;
}

/* The same, until @slot fires or is deleted. */
int kt4_queue_wait_slot(struct kt4_queue *q, struct kt4_slot *slot, u64 id, s64 *until)
{
	DECLARE_WAITQUEUE(shutdown, current);
	int err = queue_may_wait(*until);
	struct wait_bit_queue_entry wait;

	if (err)
		return err;
	init_wait_var_entry(&wait, slot, 0);
	add_wait_queue(&q->others, &shutdown);
	atomic_inc(&q->slot_waiters);

	prepare_to_wait(__var_waitqueue(slot), &wait.wq_entry, WAIT_STATE);
	if (!slot_changed(q, slot, id) || signal_pending(current))
		err = queue_block(q, until);
	finish_wait(__var_waitqueue(slot), &wait.wq_entry);

	atomic_dec(&q->slot_waiters);
	remove_wait_queue(&q->others, &shutdown);
	return err;
}

int kt4_queue_sleep(struct kt4_queue *q, s64 deadline)
{
	DECLARE_WAITQUEUE(shutdown, current);
	int err;

	add_wait_queue(&q->others, &shutdown);
	err = kt4_sleep_until(kt4_sink_to_host(&q->sink, max(deadline, 0LL)), WAIT_STATE,
			      &q->shutdown);
	remove_wait_queue(&q->others, &shutdown);

	if (err == -ECANCELED)
		return -ESHUTDOWN;
	return err == -ERESTARTSYS ? -ERESTARTNOHAND : err;
}
