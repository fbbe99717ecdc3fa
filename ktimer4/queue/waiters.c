// SPDX-License-Identifier: GPL-2.0-only
/*
 * The threads that are blocked on a queue, all under its lock.
 *
 * Readers wait for any event, and one expiry wakes one of them. Waiters wait for
 * one slot and wake themselves at its deadline, so they need waking only when
 * that moves earlier.
 */

#include <linux/sched.h>

#include "api/sleep.h"
#include "queue/waiters.h"

static void wake(const struct kt4_waiter *waiter)
{
	WRITE_ONCE(*waiter->woken, 1);
	wake_up_process(waiter->task);
}

static void set_linked(struct kt4_queue *q, struct kt4_waiter *waiter, bool linked)
{
	waiter->linked = linked;
	q->blocked += linked ? 1 : -1;
}

static struct kt4_waiter *first_reader(struct kt4_queue *q)
{
	return list_first_entry_or_null(&q->readers, struct kt4_waiter, link);
}

/* By priority, and among equals the newest first, since its cache is the warmest. */
void kt4_reader_add(struct kt4_queue *q, struct kt4_waiter *reader)
{
	struct kt4_waiter *next;

	list_for_each_entry(next, &q->readers, link) {
		if (READ_ONCE(next->task->normal_prio) >= min(current->normal_prio, MAX_RT_PRIO))
			break;
	}
	list_add_tail(&reader->link, &next->link);
	set_linked(q, reader, true);
	reader->realtime = kt4_wakes_itself();
	reader->time = KT4_NEVER;
}

void kt4_reader_remove(struct kt4_queue *q, struct kt4_waiter *reader)
{
	if (!reader->linked)
		return;
	list_del(&reader->link);
	set_linked(q, reader, false);
}

void kt4_readers_wake_one(struct kt4_queue *q)
{
	struct kt4_waiter *reader = first_reader(q);

	if (!reader)
		return;
	kt4_reader_remove(q, reader);
	wake(reader);
}

/*
 * The queue next needs a visit at @time. If its first reader cannot rely on the
 * tick, see that it wakes itself by then. The caller may be that reader.
 */
void kt4_readers_retime(struct kt4_queue *q, s64 time)
{
	struct kt4_waiter *reader = first_reader(q);

	if (!reader || !reader->realtime || reader->time <= time)
		return;
	if (reader->task == current && in_task())
		reader->time = time;
	else
		kt4_readers_wake_one(q);
}

/*
 * Whether the queue has just one reader, and that wakes itself by @time, which is
 * sooner than the tick could wake it. The caller may be that reader, about to block.
 */
bool kt4_lone_reader_wakes(struct kt4_queue *q, s64 time)
{
	struct kt4_waiter *reader = first_reader(q);

	if (!list_is_singular(&q->readers) || q->ready.count)
		return false;
	if (reader->task == current && in_task())
		reader->time = time;
	return reader->time <= time;
}

static struct kt4_waiter *waiter_of(struct rb_node *node)
{
	return rb_entry_safe(node, struct kt4_waiter, node);
}

/* By slot, and then latest first, so that waking visits only those that it wakes. */
static bool goes_before(const struct kt4_waiter *a, const struct kt4_waiter *b)
{
	return a->number != b->number ? a->number < b->number : a->time > b->time;
}

void kt4_waiter_add(struct kt4_queue *q, struct kt4_waiter *waiter)
{
	struct rb_node **link = &q->waiters.rb_node, *parent = NULL;

	while (*link) {
		parent = *link;
		if (goes_before(waiter, waiter_of(parent)))
			link = &parent->rb_left;
		else
			link = &parent->rb_right;
	}
	rb_link_node(&waiter->node, parent, link);
	rb_insert_color(&waiter->node, &q->waiters);
	set_linked(q, waiter, true);
}

void kt4_waiter_remove(struct kt4_queue *q, struct kt4_waiter *waiter)
{
	if (!waiter->linked)
		return;
	rb_erase(&waiter->node, &q->waiters);
	set_linked(q, waiter, false);
}

/* The first waiter whose slot number is not below @number. */
static struct kt4_waiter *waiter_from(const struct kt4_queue *q, u32 number)
{
	struct rb_node *node = q->waiters.rb_node, *found = NULL;

	while (node) {
		if (waiter_of(node)->number < number) {
			node = node->rb_right;
		} else {
			found = node;
			node = node->rb_left;
		}
	}
	return waiter_of(found);
}

/* Wake those waiters on slot @number that would not wake themselves by @time. */
void kt4_waiters_wake(struct kt4_queue *q, u32 number, s64 time)
{
	struct kt4_waiter *waiter;

	while ((waiter = waiter_from(q, number)) && waiter->number == number &&
	       waiter->time > time) {
		kt4_waiter_remove(q, waiter);
		wake(waiter);
	}
}

/* How many threads of either kind have yet to be woken. */
int kt4_waiters_count(struct kt4_queue *q)
{
	int count;

	spin_lock_irq(&q->base.lock);
	count = q->blocked;
	spin_unlock_irq(&q->base.lock);
	return count;
}

/* Wake one thread of either kind. Returns false if there is none. */
bool kt4_wake_anyone(struct kt4_queue *q)
{
	struct kt4_waiter *waiter = waiter_of(q->waiters.rb_node);

	if (waiter) {
		kt4_waiter_remove(q, waiter);
		wake(waiter);
	} else if (first_reader(q)) {
		kt4_readers_wake_one(q);
	} else {
		return false;
	}
	return true;
}
