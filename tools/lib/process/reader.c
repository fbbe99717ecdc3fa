// SPDX-License-Identifier: MIT
/*
 * Fetching events. A blocked reader polls the queue's descriptor as an event loop
 * would, so a new first deadline reaches it without waking it. Only on PREEMPT_RT
 * does it keep the time itself too.
 *
 * Two ordinary readers have such a seat, and the rest stand in line on futexes. One that
 * leaves with an event is usually back soon, so its seat is kept free while the other
 * is taken. The first two in line look a while after each deadline, in case those
 * ahead of them are held up.
 */

#include <sched.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "jump.h"
#include "process.h"

#define SEATS		2
#define BACKSTOPS	2
/* Long enough that they cost little, however often timers fire. */
#define BACKSTOP_NS	500000000

/* When the program should next fetch. */
static int64_t next_time(const struct process *p)
{
	int64_t due = kt4_schedule_due(&p->schedule), sweep = kt4_schedule_sweep_due(&p->schedule);

	return MIN(MIN(due, sweep), p->ready.count ? p->ready_due : KT4_NEVER);
}

int64_t kt4__readers_due(const struct process *p)
{
	return next_time(p);
}

/* A manual clock may never get any further than the deadline. */
static int64_t backstop_time(const struct process *p, int64_t now)
{
	int64_t time = next_time(p);

	return p->q->manual_clock ? time : time_add(MAX(time, now), BACKSTOP_NS);
}

static bool is_polled(const struct process *p)
{
	return load_seq_cst(&p->watched) || load(&p->seated);
}

/*
 * Set the descriptor, if anybody may be polling it. While events wait, an alarm that is
 * early enough stays, so a round of a loop sets it once: when it has taken them all.
 * The loop may then sleep until the next edge, so with @new_edge it is set in any case.
 */
static int set_descriptor(struct process *p, int64_t now, bool new_edge)
{
	int64_t time;
	int err;

	if (!is_polled(p))
		return 0;
	time = next_time(p);
	if (!new_edge && (p->ready.count || time <= now) && p->alarm.time <= MAX(time, now))
		return 0;
	time = time <= now ? 0 : p->q->manual_clock ? KT4_NEVER : time;
	if (time && time == p->alarm.time && !load(&p->alarm.doubted))
		return 0;
	err = kt4__alarm_set(&p->alarm, time);
	/* The timerfd's own lock orders this, if we have undone the ringing of a shutdown. */
	return queue_error(p->q) ? kt4__alarm_ring(&p->alarm) : err;
}

static int tell(struct process *p, int64_t now, bool new_edge)
{
	unsigned int place = 0;
	int err;

	for (struct sleeper *reader = NULL; (reader = next_on(p, STANDING, reader));) {
		if ((!place && !p->seated) || backstop_time(p, now) < reader->wake_at)
			kt4__sleeper_wake(reader);
		if (++place == BACKSTOPS)
			break;
	}
	if (p->preempt_rt) {
		for (struct sleeper *reader = NULL; (reader = next_on(p, SEATED, reader));) {
			if (next_time(p) < reader->wake_at)
				kt4__sleeper_wake(reader);
		}
	}
	err = set_descriptor(p, now, new_edge);
	/* Have the program's next call for events come here, and learn of it. */
	if (err && p->schedule.tree.nr_slots)
		store(&p->q->board->call, 0);
	return err;
}

int kt4__readers_tell(struct process *p, int64_t now)
{
	return tell(p, now, false);
}

/* Run the schedule for a @reader, or with NULL for a call that does not block. */
static int visit(struct process *p, int64_t due_by, struct sleeper *reader, int64_t *now)
{
	struct kt4_errand errand = { .due_by = due_by, .wanted = KTIMER4_FETCH_MAX };

	kt4_schedule_prune(&p->schedule);
	p->ready_due = 0;
	while (kt4_schedule_work(&p->schedule, &errand, *now)) {
		bool may_sleep = reader && !p->ready.count;

		/* This hands the lock to its most urgent waiter, if it has any. */
		if (reader || !p->lockless) {
			unlock(&p->lock);
			if (may_sleep)
				kt4__sleeper_hold_signals(reader);
			lock(&p->lock);
		}
		*now = queue_clock(p->q);
	}
	kt4_schedule_publish(&p->schedule, *now);

	/* A loop that came unasked takes these events at once, and need not be woken for them. */
	if (due_by != KT4_NEVER && p->ready.count)
		p->ready_due = time_add(p->ready.events->when & ~KTIMER4_FIRED, p->schedule.slack);
	return p->ready.count;
}

int kt4__process_fetch_due(struct kt4_queue *q, int64_t due_by)
{
	struct process *p = q->process;
	int count, err;
	int64_t now;

	schedule_lock(p);
	now = queue_clock_watch(q);
	count = visit(p, due_by, NULL, &now);
	/* The descriptor may have rung before the clock went back. */
	if (!count && !queue_trusts_board(q))
		alarm_doubt(&p->alarm);
	err = tell(p, now, !count);
	schedule_unlock(p);
	return queue_error(q) ?: count ?: err;
}

/* If this fails the descriptor is left readable, and the next fetch gives the error. */
void kt4__process_drained(struct kt4_queue *q)
{
	struct process *p = q->process;

	/* Whoever begins to poll prunes first. */
	if (!is_polled(p))
		return;
	schedule_lock(p);
	kt4_schedule_prune(&p->schedule);
	tell(p, queue_clock(q), true);
	schedule_unlock(p);
}

struct reader {
	struct sleeper sleeper;
	struct pollfd descriptor;
};

static void take_seat(struct reader *reader)
{
	struct sleeper *sleeper = &reader->sleeper;
	struct process *p = sleeper->p;

	link_remove(&sleeper->link);
	link_add(&sleeper->link, &p->blocked[SEATED]);
	store(&p->seated, p->seated + 1);
	sleeper->polled = &reader->descriptor;
}

/* Such a thread must not stand behind readers that may get no CPU, so it always has a seat. */
static bool thread_is_real_time(void)
{
	long policy = syscall(SYS_sched_getscheduler, 0) & ~SCHED_RESET_ON_FORK;

	return policy > SCHED_OTHER && policy != SCHED_BATCH && policy != SCHED_IDLE;
}

static bool is_backstop(const struct sleeper *reader)
{
	unsigned int place = 0;

	for (struct sleeper *other = NULL; (other = next_on(reader->p, STANDING, other));) {
		if (other == reader || ++place == BACKSTOPS)
			break;
	}
	return place < BACKSTOPS;
}

static int check_events(struct sleeper *reader, int64_t *now)
{
	struct process *p = reader->p;
	int ret;

	/* As if woken, so that nobody tries to while it is at work. */
	reader->wake_at = 0;
	ret = visit(p, KT4_NEVER, reader, now);
	/* The caller has memory to give back, and then comes again. */
	if (p->schedule.census.asking)
		reader->until = *now;
	if (ret || reader->until <= *now)
		return ret;

	if (!reader->polled && (p->seated < SEATS || thread_is_real_time()))
		take_seat((struct reader *)reader);
	else if (reader->polled && reader->polled->revents)
		alarm_doubt(&p->alarm);
	ret = tell(p, *now, true);
	reader->wake_at = reader->until;
	if (reader->polled && p->preempt_rt)
		reader->wake_at = MIN(reader->until, next_time(p));
	else if (!reader->polled && is_backstop(reader))
		reader->wake_at = MIN(reader->until, backstop_time(p, *now));
	return ret;
}

static void reader_left(struct sleeper *reader, int64_t now)
{
	struct process *p = reader->p;

	if (reader->polled)
		store(&p->seated, p->seated - 1);
	tell(p, now, !p->ready.count);
}

int kt4__process_fetch(struct kt4_queue *q, int64_t until)
{
	struct reader reader;

	if (until <= 0)
		return kt4__process_fetch_due(q, KT4_NEVER);
	reader = (struct reader){
		.sleeper = {
			.p = q->process,
			.until = until,
			.check = check_events,
			.left = reader_left,
			.needs_no_bell = until == KT4_NEVER && !q->process->preempt_rt,
		},
		.descriptor = { .fd = q->fd, .events = POLLIN },
	};
	return kt4__sleeper_block(&reader.sleeper, STANDING);
}
