// SPDX-License-Identifier: MIT
/* An in-process queue's life, and changes to its slots. */

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "process.h"

/* The module's default limit. */
#define MAX_TIMERS	(1U << 24)

static int publish(struct process *p, int64_t now)
{
	/* Or an event that has been claimed would keep the descriptor readable. */
	kt4_schedule_prune(&p->schedule);
	kt4_schedule_publish(&p->schedule, now);
	return kt4__readers_tell(p, now);
}

static int process_sync(struct kt4_queue *q, uint32_t number)
{
	struct process *p = q->process;
	int64_t now;
	int err;

	schedule_lock(p);
	now = queue_clock(q);
	err = kt4__waiters_tell(p, number, now);
	err = publish(p, now) ?: err;
	schedule_unlock(p);
	return queue_error(q) ?: err;
}

static int process_grow(struct kt4_queue *q, uint32_t slots)
{
	struct process *p = q->process;
	int err = kt4__memory_provide(q, slots);

	if (err)
		return err;
	lock(&p->lock);
	kt4_schedule_grow(&p->schedule, slots);
	publish(p, queue_clock(q));
	unlock(&p->lock);
	return slots;
}

static int start_watching(struct process *p)
{
	struct kt4_queue *q = p->q;
	int err;

	if (p->lockless && load(&q->own->owner) && !queue_is_mine(q)) {
		/* Only the owner can tell when the queue is due, so have it fetch. */
		err = p->schedule.tree.nr_slots ? kt4__alarm_set(&p->alarm, 0) : 0;
		store_seq_cst(&p->watched, !err);
		if (p->schedule.tree.nr_slots)
			store(&q->board->call, 0);
		return err;
	}

	store(&p->watched, true);
	/* Either we see an event claimed, or its taker sees that we are watching. */
	kt4_barrier();
	kt4_schedule_prune(&p->schedule);
	err = kt4__readers_tell(p, queue_clock(q));
	store(&p->watched, !err);
	return err;
}

static int process_watched(const struct kt4_queue *q)
{
	struct process *p = q->process;
	int err;

	if (load_acquire(&p->handed_out))
		return 0;
	/* This keeps a solo queue from changing hands. */
	lock(&p->q->grow_lock);
	lock(&p->lock);
	err = p->watched ? 0 : start_watching(p);
	store_release(&p->handed_out, !err);
	unlock(&p->lock);
	unlock(&p->q->grow_lock);
	return err;
}

/* A reader in a seat is not marked as woken, so on a manual clock its events must tell. */
static int process_blocked(struct kt4_queue *q)
{
	struct process *p = q->process;
	int count = 0, lists = NR_LISTS;

	lock(&p->lock);
	if (q->manual_clock && kt4__readers_due(p) <= (int64_t)q->manual_clock)
		lists = SEATED;
	for (int i = 0; i < lists; i++) {
		for (struct sleeper *sleeper = NULL; (sleeper = next_on(p, i, sleeper));)
			count += sleeper->wake_at != 0;
	}
	unlock(&p->lock);
	return count;
}

/* This may not lock, so it has the program fetch, which sets the descriptor again. */
static void process_clock_jumped(struct kt4_queue *q)
{
	struct process *p = q->process;

	alarm_doubt(&p->bells.first.alarm);
	alarm_doubt(&p->alarm);
	/* A queue with no slots has no time to ring at, and would never be asked to fetch. */
	if (load_acquire(&p->watched) && queue_limit(q)) {
		kt4__alarm_ring(&p->alarm);
		/* Another thread may have set it just before that. */
		alarm_doubt(&p->alarm);
	}
}

static int process_shutdown(struct kt4_queue *q)
{
	struct process *p = q->process;
	int err = -ESHUTDOWN;

	lock(&p->lock);
	if (!p->shutdown) {
		p->shutdown = true;
		err = kt4__sleepers_wake(p, KT4_NEVER);
		err = kt4__alarm_ring(&p->alarm) ?: err;
	}
	unlock(&p->lock);
	return err;
}

static void process_close(struct kt4_queue *q, bool forked)
{
	struct process *p = q->process;

	if (!forked)
		munmap(q->slots, mapping_size(q));
	kt4__alarm_close(&p->alarm);
	kt4__alarm_close(&p->bells.first.alarm);
	free(p);
}

static const struct backend process_backend = {
	.kind = KT4_BACKEND_PROCESS,
	.grow = process_grow,
	.trim = kt4__memory_trim,
	.sync = process_sync,
	.fetch = kt4__process_fetch,
	.fetch_due = kt4__process_fetch_due,
	.drained = kt4__process_drained,
	.watched = process_watched,
	.wait = kt4__process_wait,
	.wait_fd = kt4__process_wait_fd,
	.sleep = kt4__process_sleep,
	.blocked = process_blocked,
	.clock_jumped = process_clock_jumped,
	.shutdown = process_shutdown,
	.close = process_close,
};

static bool kernel_is_preempt_rt(void)
{
	struct utsname kernel;

	return !uname(&kernel) && strstr(kernel.version, "PREEMPT_RT");
}

static int open_alarms(struct process *p, clockid_t clock)
{
	int err = kt4__alarm_open(&p->alarm, clock);

	if (err)
		return err;
	p->bells.clock = clock;
	/* A sandbox that will not let it be set is better found now than by the first timer. */
	err = kt4__alarm_set(&p->alarm, KT4_NEVER) ?: kt4__alarm_open(&p->bells.first.alarm, clock);
	if (err)
		kt4__alarm_close(&p->alarm);
	return err;
}

int kt4__process_open(struct kt4_queue *q, const struct kt4_options *options)
{
	bool manual = options->flags & KT4_MANUAL_CLOCK;
	struct process *p;
	int err;

	q->max_timers = options->max_timers ?: KTIMER4_DEFAULT_TIMERS;
	if (q->max_timers > MAX_TIMERS)
		return -E2BIG;
	p = calloc(1, sizeof(*p));
	if (!p)
		return -ENOMEM;
	err = kt4__memory_map(q);
	if (err)
		goto free_process;
	err = open_alarms(p, q->clock);
	if (err)
		goto unmap;

	p->q = q;
	p->lockless = q->solo && !manual;
	p->preempt_rt = !manual && kernel_is_preempt_rt();
	for (int i = 0; i < NR_LISTS; i++)
		p->blocked[i] = (struct link){ &p->blocked[i], &p->blocked[i] };
	p->schedule.tree = q->tree;
	kt4_schedule_init(&p->schedule, q->max_timers, options->slack_ns, q->solo, &p->ready);
	p->schedule.never_sweeps = manual;
	p->schedule.census.page_slots = manual ? 0 : getpagesize() / sizeof(*q->slots);

	q->backend = &process_backend;
	q->process = p;
	q->fd = p->alarm.fd;
	q->manual_clock = manual ? NSEC_PER_SEC : 0;
	return 0;

unmap:
	munmap(q->slots, mapping_size(q));
free_process:
	free(p);
	return err;
}
