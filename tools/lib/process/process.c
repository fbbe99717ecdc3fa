// SPDX-License-Identifier: MIT
/*
 * The back end that runs in this process. It has no thread: the schedule runs in
 * whichever thread fetches, and each blocked thread keeps its own time. Of those
 * that are blocked in a fetch, the first wakes for the next timer, and wakes the
 * second as it leaves. The others look a little later, in case it has stalled.
 */

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include "alarm.h"
#include "queue.h"

#pragma GCC visibility push(hidden)
#include "schedule.h"
#pragma GCC visibility pop

/* The module's default limit. */
#define MAX_TIMERS	(1U << 24)
#define WAITER_LISTS	64
/* Long enough that spare readers cost little, however often timers fire. */
#define BACKSTOP_NS	10000000

/* A thread in a call that may block. */
struct sleeper {
	TAILQ_ENTRY(sleeper) link;
	struct sleepers *list;
	struct kt4_queue *q;
	/* Returns the call's result, or else 0 and may lower wake_at. NULL in sleep. */
	int (*check)(struct sleeper *sleeper, int64_t now);
	int64_t wake_at;	/* 0 once it has been woken */
	uint32_t woken;		/* the futex that it sleeps on, unless it polls */

	int64_t due_by;				/* in fetch */
	uint32_t number;			/* in wait and wait_fd */
	struct pollfd *polled;			/* in wait_fd */
	int timerfd;				/* to end its poll, or -1 */
};

TAILQ_HEAD(sleepers, sleeper);

/* The lock guards all of it, each sleeper, and changes to the queue's manual clock. */
struct process {
	pthread_mutex_t lock;
	bool shutdown;
	struct kt4_schedule schedule;
	struct kt4_ready ready;
	struct alarm alarm;
	struct sleepers readers;		/* in fetch */
	struct sleepers idlers;			/* in sleep */
	struct sleepers waiters[WAITER_LISTS];	/* by slot number */
};

static void wake(struct sleeper *sleeper)
{
	if (!sleeper->wake_at)
		return;
	sleeper->wake_at = 0;
	if (sleeper->timerfd >= 0) {
		kt4__timerfd_set(sleeper->timerfd, 1);
	} else {
		store(&sleeper->woken, true);
		kt4__futex_wake(&sleeper->woken);
	}
}

static void wake_list(struct sleepers *list, int64_t now)
{
	struct sleeper *sleeper;

	TAILQ_FOREACH(sleeper, list, link) {
		if (sleeper->wake_at <= now)
			wake(sleeper);
	}
}

/* Wake all who meant to wake by @now. */
static void wake_all(struct process *p, int64_t now)
{
	wake_list(&p->readers, now);
	wake_list(&p->idlers, now);
	for (int i = 0; i < WAITER_LISTS; i++)
		wake_list(&p->waiters[i], now);
}

static int64_t next_time(const struct process *p)
{
	return p->ready.count ? 0 : MIN(kt4_schedule_due(&p->schedule),
					kt4_schedule_sweep_due(&p->schedule));
}

/* When @reader should look at the schedule. A manual clock may never reach a backstop. */
static int64_t reader_time(const struct sleeper *reader, int64_t now)
{
	int64_t next = next_time(reader->q->process);

	if (reader == TAILQ_FIRST(reader->list) || reader->q->manual_clock)
		return next;
	return time_add(MAX(next, now), BACKSTOP_NS);
}

/* Tell the descriptor and the readers of the schedule's next time, and unlock. */
static void publish_unlock(struct kt4_queue *q, int64_t now)
{
	struct process *p = q->process;
	int64_t next = p->shutdown ? 0 : next_time(p);
	struct sleeper *reader;

	if (next <= now)
		kt4__alarm_ring(&p->alarm);
	else
		kt4__alarm_set(&p->alarm, q->manual_clock ? KT4_NEVER : next, now);
	TAILQ_FOREACH(reader, &p->readers, link) {
		if (reader_time(reader, now) < reader->wake_at)
			wake(reader);
	}
	pthread_mutex_unlock(&p->lock);
}

/* Returns when the slot's waiters should wake. */
static int64_t sync_slot(struct process *p, uint32_t number, int64_t now)
{
	__u64 when = load_seq_cst(&kt4_tree_slot(&p->schedule.tree, number)->when);
	int64_t time = when == KTIMER4_IDLE ? KT4_NEVER : (int64_t)when <= now ? 0 : (int64_t)when;
	struct sleeper *waiter;

	TAILQ_FOREACH(waiter, &p->waiters[number % WAITER_LISTS], link) {
		if (waiter->number == number && time < waiter->wake_at)
			wake(waiter);
	}
	return time;
}

static int process_sync(struct kt4_queue *q, uint32_t number)
{
	struct process *p = q->process;
	int64_t now;

	pthread_mutex_lock(&p->lock);
	now = queue_clock(q);
	sync_slot(p, number, now);
	kt4_schedule_publish(&p->schedule, now);
	publish_unlock(q, now);
	return queue_error(q);
}

static int process_grow(struct kt4_queue *q, uint32_t slots)
{
	struct process *p = q->process;
	int64_t now;

	pthread_mutex_lock(&p->lock);
	now = queue_clock(q);
	kt4_schedule_grow(&p->schedule, slots);
	kt4_schedule_publish(&p->schedule, now);
	publish_unlock(q, now);
	return slots;
}

static void process_drained(struct kt4_queue *q)
{
	pthread_mutex_lock(&q->process->lock);
	kt4_schedule_prune(&q->process->schedule);
	publish_unlock(q, queue_clock(q));
}

/* A timeout of ppoll() would have slack, and would not run while the process is stopped. */
static int poll_with_timer(struct sleeper *sleeper)
{
	struct pollfd fds[] = { *sleeper->polled, { .fd = sleeper->timerfd, .events = POLLIN } };

	/* ThreadSanitizer loses track of a thread that is cancelled in the C library's ppoll(). */
	if (syscall(SYS_ppoll, fds, 2, NULL, NULL, 0) < 0)
		return -errno;
	sleeper->polled->revents = fds[0].revents;
	return 0;
}

/* A frame of its own, as the caller's clean-up covers only its calls. */
static noinline int sleep_cancellably(struct sleeper *sleeper, int64_t until)
{
	int type, err;

	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
	err = sleeper->polled ? poll_with_timer(sleeper) :
				kt4__futex_wait(&sleeper->woken, false, until);
	pthread_setcanceltype(type, NULL);
	return err;
}

/*
 * Under the lock, which it drops. @now is when the sleeper last checked. A fetch that
 * found nothing then leaves the descriptor unreadable, so that the next event is an edge.
 */
static void leave_unlock(struct sleeper *sleeper, int64_t now)
{
	int cancel_state;

	TAILQ_REMOVE(sleeper->list, sleeper, link);
	publish_unlock(sleeper->q, now);
	if (sleeper->timerfd >= 0) {
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
		close(sleeper->timerfd);
		pthread_setcancelstate(cancel_state, NULL);
	}
}

static void on_cancel(void *arg)
{
	struct sleeper *sleeper = arg;

	pthread_mutex_lock(&sleeper->q->process->lock);
	leave_unlock(sleeper, queue_clock(sleeper->q));
}

/* Drop the lock until @sleeper is woken, or a real clock reaches its time. */
static int doze(struct sleeper *sleeper, int64_t now)
{
	struct kt4_queue *q = sleeper->q;
	int64_t until = q->manual_clock ? KT4_NEVER : sleeper->wake_at;
	int err;

	if (sleeper->polled) {
		if (sleeper->timerfd < 0)
			sleeper->timerfd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
		if (sleeper->timerfd < 0)
			return -errno;
		kt4__timerfd_set(sleeper->timerfd, until);
	}
	store(&sleeper->woken, false);
	publish_unlock(q, now);

	pthread_cleanup_push(on_cancel, sleeper);
	err = sleep_cancellably(sleeper, until);
	pthread_cleanup_pop(false);
	pthread_mutex_lock(&q->process->lock);
	return err;
}

/* Returns what @sleeper's check does, 0 at @until, or an error. */
static int block(struct kt4_queue *q, struct sleeper *sleeper, int64_t until)
{
	struct process *p = q->process;
	int64_t now;
	int ret;

	if (until > 0)
		pthread_testcancel();
	sleeper->q = q;
	sleeper->timerfd = -1;
	pthread_mutex_lock(&p->lock);
	TAILQ_INSERT_TAIL(sleeper->list, sleeper, link);
	now = queue_clock(q);
	do {
		sleeper->wake_at = until;
		ret = p->shutdown ? -ESHUTDOWN : sleeper->check ? sleeper->check(sleeper, now) : 0;
		if (ret || until <= now)
			break;
		ret = doze(sleeper, now);
		now = queue_clock(q);
	} while (!ret);
	leave_unlock(sleeper, now);
	return ret;
}

static int check_fired(struct sleeper *reader, int64_t now)
{
	struct kt4_errand errand = { .due_by = reader->due_by, .wanted = KTIMER4_FETCH_MAX };
	struct process *p = reader->q->process;

	kt4_schedule_prune(&p->schedule);
	while (kt4_schedule_work(&p->schedule, &errand, now))
		now = queue_clock(reader->q);
	kt4_schedule_publish(&p->schedule, now);
	reader->wake_at = MIN(reader->wake_at, reader_time(reader, now));
	return p->ready.count;
}

static int fetch(struct kt4_queue *q, int64_t due_by, int64_t until)
{
	struct sleeper reader = {
		.list = &q->process->readers,
		.check = check_fired,
		.due_by = due_by,
	};

	return block(q, &reader, until);
}

static int process_fetch(struct kt4_queue *q, int64_t until)
{
	return fetch(q, KT4_NEVER, until);
}

static int process_fetch_due(struct kt4_queue *q, int64_t due_by)
{
	return fetch(q, due_by, 0);
}

/* What a waiter's check can find. */
enum { SLOT_DUE = 1, FD_READY };

static int check_slot(struct sleeper *waiter, int64_t now)
{
	int64_t until = waiter->wake_at, time;

	/* As if woken, so that the sync passes over us. */
	waiter->wake_at = 0;
	time = sync_slot(waiter->q->process, waiter->number, now);
	waiter->wake_at = MIN(until, time);
	if (!time)
		return SLOT_DUE;
	return waiter->polled && waiter->polled->revents ? FD_READY : 0;
}

static int wait_for_slot(struct kt4_queue *q, uint32_t number, struct pollfd *polled, int64_t until)
{
	struct sleeper waiter = {
		.list = &q->process->waiters[number % WAITER_LISTS],
		.check = check_slot,
		.number = number,
		.polled = polled,
	};

	return block(q, &waiter, until);
}

static int process_wait(struct kt4_queue *q, uint32_t number, int64_t until)
{
	return wait_for_slot(q, number, NULL, until);
}

static int process_wait_fd(struct kt4_queue *q, uint32_t number, int fd, short events)
{
	struct pollfd polled = { .fd = fd, .events = events };
	int ret;

	if (poll(&polled, 1, 0) < 0)
		return -errno;
	ret = wait_for_slot(q, number, &polled, KT4_NEVER);
	return ret == FD_READY ? (uint16_t)polled.revents : MIN(ret, 0);
}

static int process_sleep(struct kt4_queue *q, int64_t deadline)
{
	struct sleeper idler = { .list = &q->process->idlers };

	return block(q, &idler, deadline);
}

int kt4__process_advance(struct kt4_queue *q, int64_t duration)
{
	struct process *p = q->process;
	int64_t now;

	pthread_mutex_lock(&p->lock);
	now = MIN(time_add(q->manual_clock, duration), KT4_NEVER - 1);
	store_release(&q->manual_clock, now);
	wake_all(p, now);
	publish_unlock(q, now);
	return 0;
}

static int process_shutdown(struct kt4_queue *q)
{
	struct process *p = q->process;
	int err;

	pthread_mutex_lock(&p->lock);
	err = p->shutdown ? -ESHUTDOWN : 0;
	p->shutdown = true;
	wake_all(p, KT4_NEVER);
	publish_unlock(q, 0);
	return err;
}

static void process_close(struct kt4_queue *q, bool forked)
{
	if (!forked)
		munmap(q->slots, mapping_size(q));
	kt4__alarm_close(&q->process->alarm);
	free(q->process);
}

static const struct backend process_backend = {
	.kind = KT4_BACKEND_PROCESS,
	.grow = process_grow,
	.sync = process_sync,
	.fetch = process_fetch,
	.fetch_due = process_fetch_due,
	.drained = process_drained,
	.wait = process_wait,
	.wait_fd = process_wait_fd,
	.sleep = process_sleep,
	.shutdown = process_shutdown,
	.close = process_close,
};

static int map(struct kt4_queue *q)
{
	void *mapping = mmap(NULL, mapping_size(q), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (mapping == MAP_FAILED)
		return -errno;
	/* Without huge pages there is nothing to turn off, so that may fail. */
	madvise(mapping, mapping_size(q), MADV_NOHUGEPAGE);
	if (madvise(mapping, mapping_size(q), MADV_DONTFORK)) {
		munmap(mapping, mapping_size(q));
		return -ENOMEM;
	}
	queue_lay_out(q, mapping);
	return 0;
}

int kt4__process_open(struct kt4_queue *q, const struct kt4_options *options)
{
	struct process *p;
	int err;

	q->max_timers = options->max_timers ?: KTIMER4_DEFAULT_TIMERS;
	if (q->max_timers > MAX_TIMERS)
		return -E2BIG;
	p = calloc(1, sizeof(*p));
	if (!p)
		return -ENOMEM;
	err = map(q);
	if (err)
		goto free_process;
	err = kt4__alarm_open(&p->alarm);
	if (err)
		goto unmap;

	pthread_mutex_init(&p->lock, NULL);
	TAILQ_INIT(&p->readers);
	TAILQ_INIT(&p->idlers);
	for (int i = 0; i < WAITER_LISTS; i++)
		TAILQ_INIT(&p->waiters[i]);

	q->backend = &process_backend;
	q->process = p;
	p->schedule.tree = q->tree;
	kt4_schedule_init(&p->schedule, q->max_timers, options->slack_ns, q->solo, &p->ready);
	p->schedule.never_sweeps = options->flags & KT4_MANUAL_CLOCK;
	q->fd = p->alarm.fd;
	if (options->flags & KT4_MANUAL_CLOCK)
		q->manual_clock = NSEC_PER_SEC;
	return 0;

unmap:
	munmap(q->slots, mapping_size(q));
free_process:
	free(p);
	return err;
}
