// SPDX-License-Identifier: GPL-2.0-only
/* A library call may be broken into, or frozen, between any two of its instructions. */
#include <semaphore.h>

#include "dice.h"
#include "harness.h"
#include "ring.h"
#include "step.h"

/* Enough for a tree of three levels */
#define TIMERS	1100

/* Every instruction of a short call, and a sample of a long one's */
static int next_step(int steps)
{
	return steps + 1 + steps / 128 * (kernel_is_instrumented() ? 41 : 7);
}

/*
 * An owner's poll fires timers, even in a signal handler. Before each call, timers A, B
 * and C are due in that order but have not fired, and D is idle. A and B are neighbours.
 */
QUEUE_FIXTURE(polled);
QUEUE_VARIANT(polled, mapped_solo);
QUEUE_VARIANT(polled, mapped);

enum { A, B, C, D, ROLES };

struct stage {
	struct kt4_queue *q;
	int fd;
	kt4_id ids[ROLES];
	int64_t first;		/* A's deadline; the others follow at steps of 2 */
	bool right;		/* the call returned what it should */
};

static void poll_once(void *arg)
{
	struct stage *s = arg;

	poll_until(s->fd, 0);
}

static void move_later(void *arg)
{
	struct stage *s = arg;

	s->right = kt4_reset(s->q, s->ids[A], s->first + 5) == 1;
}

static void move_far(void *arg)
{
	struct stage *s = arg;

	s->right = kt4_reset(s->q, s->ids[A], s->first + HOUR) == 1;
}

static void move_earlier(void *arg)
{
	struct stage *s = arg;

	s->right = kt4_reset(s->q, s->ids[C], s->first + 3) == 1;
}

static void arm_idle(void *arg)
{
	struct stage *s = arg;

	s->right = !kt4_reset(s->q, s->ids[D], s->first + 5);
}

static void make_periodic(void *arg)
{
	struct stage *s = arg;

	s->right = kt4_reset_periodic(s->q, s->ids[A], s->first + 5, HOUR) == 1;
}

static void stop(void *arg)
{
	struct stage *s = arg;

	s->right = kt4_stop(s->q, s->ids[A]) == 1;
}

static void replace(void *arg)
{
	struct stage *s = arg;

	s->right = kt4_delete(s->q, s->ids[A]) == 1 &&
		   !kt4_start(s->q, A, s->first + 5, &s->ids[A]);
}

static void stop_and_ask(void *arg)
{
	struct stage *s = arg;

	s->right = kt4_stop(s->q, s->ids[A]) == 1 && kt4_due(s->q) <= s->first + 2;
}

static void take(void *arg)
{
	struct stage *s = arg;
	struct kt4_event event;

	s->right = kt4_next(s->q, &event, 0) == 1 && event.id == s->ids[A];
}

/* @events has a role's letter for each that must follow, and its deadline's offset. */
static void poll_within(struct __test_metadata *_metadata, struct queue *q, void (*fn)(void *arg),
			const char *events)
{
	static const int slots[ROLES] = { 0, 1, TIMERS - 1, TIMERS / 2 };
	struct stage s = { .q = q->priv, .fd = q->fd };
	kt4_id *ids = zalloc(TIMERS, sizeof(*ids));
	bool interrupted = true;

	if (!can_step())
		SKIP(return, "a program cannot step itself here");
	for (int i = 0; i < TIMERS; i++)
		ids[i] = new_timer(q, 0);
	for (int role = 0; role < ROLES; role++) {
		s.ids[role] = ids[slots[role]];
		ASSERT_EQ(0, kt4_set_cookie(s.q, s.ids[role], role));
	}

	for (int steps = 0; interrupted; steps = next_step(steps)) {
		struct kt4_event event;
		char seen[16] = "";

		s.first = kt4_now();
		for (int role = A; role <= C; role++)
			ASSERT_LE(0, kt4_reset(s.q, s.ids[role], s.first + 2 * role));
		interrupted = interrupt_after(steps, fn, poll_once, &s);
		for (char *to = seen; to < seen + 12 && kt4_next(s.q, &event, 0) == 1;) {
			*to++ = 'A' + event.cookie;
			*to++ = '0' + event.deadline_ns - s.first;
		}
		ASSERT_TRUE(s.right) TH_LOG("with a poll after %d instructions", steps);
		ASSERT_STREQ(events, seen) TH_LOG("with a poll after %d instructions", steps);
		ASSERT_GT(kt4_due(s.q), s.first + SEC);
	}
	free(ids);
}

TEST_F(polled, while_a_timer_moves_later)
{
	poll_within(_metadata, &self->q, move_later, "B2C4A5");
}

TEST_F(polled, while_a_timer_moves_far_off)
{
	poll_within(_metadata, &self->q, move_far, "B2C4");
}

TEST_F(polled, while_a_timer_moves_earlier)
{
	poll_within(_metadata, &self->q, move_earlier, "A0B2C3");
}

TEST_F(polled, while_an_idle_timer_is_armed)
{
	poll_within(_metadata, &self->q, arm_idle, "A0B2C4D5");
}

TEST_F(polled, while_a_timer_becomes_a_ticker)
{
	poll_within(_metadata, &self->q, make_periodic, "B2C4A5");
}

TEST_F(polled, while_a_timer_is_stopped)
{
	poll_within(_metadata, &self->q, stop, "B2C4");
}

TEST_F(polled, while_a_slot_is_reused)
{
	poll_within(_metadata, &self->q, replace, "B2C4A5");
}

TEST_F(polled, while_the_first_deadline_is_sought)
{
	poll_within(_metadata, &self->q, stop_and_ask, "B2C4");
}

TEST_F(polled, while_an_event_is_taken)
{
	poll_within(_metadata, &self->q, take, "B2C4");
}

QUEUE_FIXTURE(solo);
SOLO_VARIANTS(solo);

/* Keep moving timers that are about to be due, until @end. Returns false on a wrong result. */
static bool chase(struct queue *q, const kt4_id *ids, int64_t *deadlines, int count, int64_t end)
{
	struct dice dice = dice_from(end);
	bool right = true;

	for (int64_t now = kt4_now(); now < end; now = kt4_now()) {
		for (int n = 0; n < 20; n++) {
			int i = roll(&dice, count);

			deadlines[i] = now + roll(&dice, 200 * USEC);
			right &= queue_reset(q, ids[i], deadlines[i]) == 1;
		}
	}
	return right;
}

/* A wake-up makes io_uring poll in the submitting thread, wherever that is. */
TEST_F(solo, io_uring_polls_while_the_owner_arms)
{
	enum { COUNT = 40 };
	kt4_id *ids = armed_timers(&self->q, COUNT, KT4_NEVER, 0);
	int64_t deadlines[COUNT];
	struct kt4_event event;
	struct ring ring;

	ring_open(&ring);
	for (int round = 0; round < 100; round++) {
		ring_submit_poll(&ring, self->q.fd);
		for (int i = 0; i < COUNT; i++) {
			deadlines[i] = kt4_deadline(500 * USEC);
			ASSERT_LE(0, kt4_reset(LIB, ids[i], deadlines[i]));
		}
		ASSERT_TRUE(chase(&self->q, ids, deadlines, COUNT, kt4_deadline(2 * MSEC)));
		ASSERT_TRUE(ring_complete(&ring) & POLLIN);
		for (int i = 0; i < COUNT; i++) {
			ASSERT_EQ(1, kt4_next(LIB, &event, kt4_deadline(PATIENCE)));
			ASSERT_EQ(deadlines[event.cookie], event.deadline_ns);
			ASSERT_GE(kt4_now(), event.deadline_ns);
			deadlines[event.cookie] = 0;
		}
		ASSERT_QUIET(&self->q, 0);
	}
	ring_close(&ring);
	free(ids);
}

/*
 * A thread is frozen as it arms a timer. We then arm the neighbouring slot for the same
 * time, so that whichever keys it has lowered cover ours, and must get our event.
 */
LIBRARY_FIXTURE(frozen);

struct freeze {
	struct call call;
	int steps;
	int64_t deadline;
	bool periodic, interrupted;
	sem_t stopped, thawed;
};

static void arm_slowly(void *arg)
{
	struct freeze *f = arg;
	struct kt4_queue *q = f->call.q->priv;

	f->call.result = f->periodic ? kt4_reset_periodic(q, f->call.id, f->deadline, HOUR) :
				       kt4_reset(q, f->call.id, f->deadline);
}

static void stand_still(void *arg)
{
	struct freeze *f = arg;

	f->interrupted = true;
	sem_post(&f->stopped);
	sem_wait(&f->thawed);
}

static int call_arm_and_freeze(struct call *call)
{
	struct freeze *f = call->arg;

	if (!interrupt_after(f->steps, arm_slowly, stand_still, f))
		sem_post(&f->stopped);
	return call->result;
}

/* With a blocked reader the arming must move the alarm. Without, a stale key has done that. */
static void freeze_everywhere(struct __test_metadata *_metadata, struct queue *q, bool periodic,
			      bool blocked_reader)
{
	kt4_id *ids = armed_timers(q, TIMERS, KT4_NEVER, 0);
	struct freeze f = { .periodic = periodic, .interrupted = true };
	struct call reader = { .fn = call_next, .q = q };

	if (!can_step())
		SKIP(return, "a program cannot step itself here");
	f.call = (struct call){ .fn = call_arm_and_freeze, .q = q, .id = ids[1], .arg = &f };
	sem_init(&f.stopped, 0, 0);
	sem_init(&f.thawed, 0, 0);
	for (; f.interrupted; f.steps = next_step(f.steps)) {
		if (blocked_reader) {
			ASSERT_TRUE(call_blocks(&reader));
		} else {
			ASSERT_LE(0, queue_reset(q, ids[TIMERS - 1], kt4_now()));
			ASSERT_EQ(1, queue_stop(q, ids[TIMERS - 1]));
		}
		f.deadline = kt4_now();
		f.interrupted = false;
		call_start(&f.call);
		sem_wait(&f.stopped);

		ASSERT_LE(0, queue_reset(q, ids[0], f.deadline));
		if (!blocked_reader)
			call_start(&reader);
		ASSERT_TRUE(eventually(reader.done)) TH_LOG("after %d instructions", f.steps);
		ASSERT_EQ(1, call_finish(&reader));

		sem_post(&f.thawed);
		ASSERT_LE(0, call_finish(&f.call));
		/* The frozen thread's timer comes too, before or after ours. */
		ASSERT_FIRES(q, ids[reader.event.id == ids[0]], f.deadline);
		ASSERT_QUIET(q, 0);
	}
	free(ids);
}

TEST_F(frozen, arming_harms_no_other)
{
	freeze_everywhere(_metadata, &self->q, false, false);
}

TEST_F(frozen, arming_of_a_ticker_harms_no_other)
{
	freeze_everywhere(_metadata, &self->q, true, false);
}

/* In the process, moving the alarm takes the lock that readers need. */
QUEUE_FIXTURE(module);
QUEUE_VARIANT(module, mapped);

TEST_F(module, frozen_arming_that_must_move_the_alarm_harms_no_other)
{
	freeze_everywhere(_metadata, &self->q, false, true);
}

TEST_HARNESS_MAIN
