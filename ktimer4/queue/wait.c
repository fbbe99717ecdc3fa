// SPDX-License-Identifier: GPL-2.0-only
/* The ways of waiting on a queue: for any event, for one slot, for a time, and in poll. */

#include <linux/sched/signal.h>

#include "api/sleep.h"
#include "queue/clock.h"
#include "queue/entry.h"
#include "queue/wait.h"

/* Why a call with the time limit @until may not block, or 0. */
static int may_not_block(s64 until)
{
	if (until == KT4_NONBLOCK)
		return -EAGAIN;
	if (!until)
		return -ETIME;
	return signal_pending(current) ? -ERESTARTNOHAND : 0;
}

/* At a timeout *@until becomes 0, so that the caller looks once more before it gives up. */
static void block(const struct kt4_queue *q, const struct kt4_waiter *waiter, s64 *until)
{
	kt4_clock_sleep(q, min(waiter->time, *until), waiter->woken);
	if (*until != KT4_NEVER && kt4_queue_now(q) >= *until)
		*until = 0;
}

/*
 * Begin @visit, and wait until the ready array holds an event, and up to errand.wanted
 * if they are due. Even on failure the caller must end the visit.
 */
int kt4_wait_any(struct kt4_visit *visit, struct kt4_queue *q, struct kt4_errand errand, s64 *until)
	__acquires(&q->base.lock)
{
	int woken, err = kt4_visit_begin(visit, q, true);
	struct kt4_waiter reader = { .task = current, .woken = &woken };

	while (!err) {
		kt4_entry_answer(q);
		err = q->kind->find_events(visit, errand);
		if (err || q->ready.count)
			break;
		err = may_not_block(*until);
		if (err)
			break;

		woken = 0;
		kt4_reader_add(q, &reader);
		kt4_visit_end(visit);
		block(q, &reader, until);
		err = kt4_visit_begin(visit, q, true);
		kt4_reader_remove(q, &reader);
	}
	return err;
}

/*
 * In a visit: returns true if slot @number is fired, dead or due. Otherwise @waiter
 * is linked to it, unless that is NULL, and the caller must block or cancel after the visit.
 */
bool kt4_wait_slot_prepare(struct kt4_queue *q, u32 number, struct kt4_waiter *waiter, int *woken)
{
	s64 time = q->kind->await(q, number);

	if (!time || !waiter)
		return !time;
	WRITE_ONCE(*woken, 0);
	*waiter = (struct kt4_waiter){
		.task = current,
		.woken = woken,
		.time = time,
		.number = number,
	};
	kt4_waiter_add(q, waiter);
	return false;
}

void kt4_wait_slot_cancel(struct kt4_queue *q, struct kt4_waiter *waiter)
{
	spin_lock_irq(&q->base.lock);
	kt4_waiter_remove(q, waiter);
	spin_unlock_irq(&q->base.lock);
}

/* Returns 0 when the caller should look at the slot again, or why it should give up. */
int kt4_wait_slot_block(struct kt4_queue *q, struct kt4_waiter *waiter, s64 *until)
{
	int err = may_not_block(*until);

	if (!err)
		block(q, waiter, until);
	kt4_wait_slot_cancel(q, waiter);
	cond_resched();
	return err;
}

/* The sleeper is among the waiters only so that shutdown finds it. */
int kt4_wait_sleep(struct kt4_queue *q, s64 deadline)
{
	int woken = 0, err = 0;
	struct kt4_waiter sleeper = {
		.task = current,
		.woken = &woken,
		.time = deadline,
		.number = KT4_NO_SLOT,
	};

	spin_lock_irq(&q->base.lock);
	if (q->shutdown)
		woken = 1;
	else
		kt4_waiter_add(q, &sleeper);
	spin_unlock_irq(&q->base.lock);

	while (!err && kt4_queue_now(q) < deadline) {
		err = READ_ONCE(woken) ? -ESHUTDOWN : may_not_block(KT4_NEVER);
		if (err)
			break;
		if (kt4_clock_jumps(q))
			kt4_clock_sleep(q, deadline, &woken);
		else
			kt4_nap(kt4_queue_machine_time(q, deadline),
				TASK_INTERRUPTIBLE | TASK_FREEZABLE, &woken);
	}
	kt4_wait_slot_cancel(q, &sleeper);
	return err;
}

/* A visit for a new watcher that will only wait for signals, and has been told nothing yet. */
void kt4_queue_greet(struct kt4_queue *q)
{
	struct kt4_visit visit;

	if (!kt4_visit_begin(&visit, q, false))
		kt4_entry_answer(q);
	kt4_visit_end(&visit);
}

/* What poll() reports. This is a visit. */
__poll_t kt4_queue_poll(struct kt4_queue *q)
{
	/* A program that can see the ready array needs no further call for a full one. */
	const struct kt4_errand errand = {
		.due_by = KT4_NEVER,
		.wanted = kt4_queue_flags(q) & KTIMER4_TREE ? KTIMER4_FETCH_MAX : 1,
	};
	struct kt4_visit visit;
	bool readable;
	int err;

	err = kt4_visit_begin(&visit, q, true) ?: q->kind->find_events(&visit, errand);
	/* A dying task stops looking, and must not hide events in an epoll set that it shares. */
	readable = err || q->ready.count;
	if (!readable)
		kt4_entry_answer(q);
	/* Before Linux 5.17, io_uring joins the wait queue again only after it has polled. */
	visit.polling = true;
	/* It claims no event, so a blocked reader must get any that it has fired. */
	if (q->fired != visit.fired)
		kt4_readers_wake_one(q);
	kt4_visit_end(&visit);

	if (err == -ESHUTDOWN)
		return EPOLLHUP;
	return readable ? EPOLLIN | EPOLLRDNORM : 0;
}

/* The same without running the queue: one that needs a visit counts as readable. */
__poll_t kt4_queue_peek(struct kt4_queue *q)
{
	unsigned int who = 0;
	__poll_t events = 0;

	spin_lock_irq(&q->base.lock);
	if (q->shutdown) {
		events = EPOLLHUP;
	} else {
		who = kt4_entry_catch_up(q);
		if (q->kind->prune(q) || q->state == KT4_ENTRY_CALLING)
			events = EPOLLIN | EPOLLRDNORM;
	}
	spin_unlock_irq(&q->base.lock);
	kt4_queue_tell(q, who);
	return events;
}
