// SPDX-License-Identifier: GPL-2.0-only
/* Queues whose clock only kt4_advance() moves. SEED= in the environment repeats a random run. */
#include <inttypes.h>

#include "dice.h"
#include "disturb.h"
#include "harness.h"

FIXTURE(manual) { struct queue q; };
FIXTURE_VARIANT(manual) { const struct queue_ops *ops; };
QUEUE_VARIANT(manual, process);

FIXTURE_SETUP(manual)
{
	REOPEN(.flags = KT4_MANUAL_CLOCK);
}

FIXTURE_TEARDOWN(manual)
{
	queue_close(&self->q);
}

TEST_F(manual, time_moves_only_in_advance)
{
	kt4_id id = armed_timer(&self->q, 0, kt4_deadline_in(LIB, MSEC));
	struct kt4_event event;

	ASSERT_EQ(0, poll_until(self->q.fd, kt4_deadline(5 * MSEC)));
	ASSERT_EQ(SEC, kt4_clock(LIB));
	ASSERT_EQ(-EINVAL, kt4_advance(LIB, -1));
	ASSERT_EQ(0, kt4_advance(LIB, MSEC - 1));
	ASSERT_EQ(0, poll_until(self->q.fd, 0));
	ASSERT_EQ(0, kt4_next(LIB, &event, kt4_clock(LIB)));

	ASSERT_EQ(0, kt4_advance(LIB, 1));
	ASSERT_EQ(POLLIN, poll_until(self->q.fd, 0));
	ASSERT_EQ(1, kt4_next(LIB, &event, 0));
	ASSERT_EQ(id, event.id);
	ASSERT_EQ(SEC + MSEC, event.deadline_ns);
}

TEST_F(manual, real_clock_cannot_be_advanced)
{
	int64_t before = kt4_now();

	REOPEN();
	ASSERT_EQ(-EOPNOTSUPP, kt4_advance(LIB, 1));
	ASSERT_GE(kt4_clock(LIB), before);
	ASSERT_GE(kt4_deadline_in(LIB, HOUR), before + HOUR);
}

struct retries {
	struct kt4_queue *q;
	int runs, on_time;
};

static void retry(void *arg, const struct kt4_event *event)
{
	struct retries *retries = arg;

	retries->runs++;
	retries->on_time += kt4_clock(retries->q) == (1 + retries->runs) * SEC;
	kt4_reset(retries->q, event->id, kt4_deadline_in(retries->q, SEC));
}

TEST_F(manual, advance_next_runs_a_chain_each_at_its_time)
{
	int64_t end = kt4_deadline_in(LIB, 10 * SEC);
	struct retries retries = { .q = LIB };

	armed_timer(&self->q, 0, kt4_deadline_in(LIB, SEC));
	while (kt4_advance_next(LIB, end) == 1)
		ASSERT_EQ(1, kt4_dispatch(LIB, retry, &retries, 0));
	ASSERT_EQ(10, retries.runs);
	ASSERT_EQ(10, retries.on_time);
	ASSERT_EQ(end, kt4_clock(LIB));
}

#define ASSERT_STEPS(result, limit, time)			\
do {								\
	ASSERT_EQ(result, kt4_advance_next(LIB, limit));	\
	ASSERT_EQ(time, kt4_clock(LIB));			\
} while (0)

TEST_F(manual, advance_next_stops_only_at_true_deadlines)
{
	kt4_id chan;

	ASSERT_STEPS(0, KT4_NEVER, SEC);
	ASSERT_EQ(1, kt4_stop(LIB, armed_timer(&self->q, 0, 2 * SEC)));
	ASSERT_EQ(1, kt4_reset(LIB, armed_timer(&self->q, 0, 3 * SEC), 5 * SEC));
	ASSERT_EQ(0, kt4_create_chan(LIB, 0, &chan));
	ASSERT_EQ(0, kt4_reset(LIB, chan, 6 * SEC));
	armed_timer(&self->q, 0, 7 * SEC);
	armed_timer(&self->q, 0, KT4_NEVER);

	ASSERT_STEPS(0, INT64_MIN, SEC);
	ASSERT_STEPS(0, 4 * SEC, 4 * SEC);
	ASSERT_STEPS(1, 5 * SEC, 5 * SEC);
	ASSERT_EQ(POLLIN, poll_until(self->q.fd, 0));
	/* Nobody takes the events. */
	ASSERT_STEPS(1, KT4_NEVER, 6 * SEC);
	ASSERT_STEPS(1, HOUR, 7 * SEC);
	ASSERT_STEPS(0, KT4_NEVER, 7 * SEC);
	ASSERT_STEPS(0, HOUR, HOUR);
	ASSERT_EQ(0, kt4_shutdown(LIB));
	ASSERT_STEPS(-ESHUTDOWN, 2 * HOUR, HOUR);
}

static uint32_t blocked(struct kt4_queue *q)
{
	struct kt4_usage usage;

	kt4_counts(q, &usage);
	return usage.blocked;
}

#define ATTEMPTS	60

/* Back off a second more each time, in each way that a thread can wait. */
static int back_off(struct call *call)
{
	struct kt4_queue *q = call->q->priv;
	int ret = 0;

	for (int i = 1; !ret && i <= ATTEMPTS; i++) {
		int64_t until = kt4_deadline_in(q, i * SEC);

		if (i % 4 == 0)
			ret = kt4_sleep(q, i * SEC);
		else if (i % 4 == 1)
			ret = kt4_next(q, &call->event, until);
		else if (i % 4 == 2)
			ret = kt4_wait(q, call->id, &call->event, until);
		else
			ret = kt4_after(q, i * SEC, 0) ?: kt4_next(q, &call->event, KT4_NEVER) - 1;
	}
	return ret;
}

/* A call that the last step has ended must not count, or the next step would come too soon. */
TEST_F(manual, a_thread_that_sleeps_can_be_stepped)
{
	struct call call = { .fn = back_off, .q = &self->q, .id = new_timer(&self->q, 0) };
	int64_t time = SEC;

	call_start(&call);
	for (int i = 1; i <= ATTEMPTS; i++) {
		ASSERT_TRUE(eventually(blocked(LIB) == 1));
		time += i * SEC;
		ASSERT_STEPS(1, KT4_NEVER, time);
	}
	ASSERT_EQ(0, call_finish(&call));
	ASSERT_EQ(0, blocked(LIB));
}

TEST_F(manual, clock_stops_short_of_never)
{
	kt4_id last = armed_timer(&self->q, 0, KT4_NEVER - 1);
	struct kt4_event event;

	armed_timer(&self->q, 0, KT4_NEVER);
	ASSERT_EQ(0, kt4_advance(LIB, INT64_MAX));
	ASSERT_EQ(KT4_NEVER - 1, kt4_clock(LIB));
	ASSERT_EQ(1, kt4_next(LIB, &event, 0));
	ASSERT_EQ(last, event.id);
	ASSERT_EQ(0, kt4_next(LIB, &event, 0));
}

TEST_F(manual, slack_puts_off_the_wake_up_and_not_the_event)
{
	struct kt4_event event;

	REOPEN(.flags = KT4_MANUAL_CLOCK, .slack_ns = SEC);
	ASSERT_EQ(0, kt4_after(LIB, 1, 0));
	ASSERT_EQ(0, kt4_advance(LIB, SEC));
	ASSERT_EQ(0, poll_until(self->q.fd, 0));
	ASSERT_EQ(0, kt4_advance(LIB, 1));
	ASSERT_EQ(POLLIN, poll_until(self->q.fd, 0));
	ASSERT_EQ(1, kt4_next(LIB, &event, 0));
	ASSERT_EQ(SEC + 1, event.deadline_ns);

	ASSERT_EQ(0, kt4_after(LIB, 2, 0));
	ASSERT_EQ(0, kt4_advance(LIB, 1));
	ASSERT_EQ(0, kt4_next(LIB, &event, 0));
	ASSERT_EQ(0, kt4_advance(LIB, 1));
	ASSERT_EQ(1, kt4_next(LIB, &event, 0));
}

static int call_next_until(struct call *call)
{
	return queue_next(call->q, &call->event, kt4_deadline_in(call->q->priv, call->duration));
}

static int call_wait_fd(struct call *call)
{
	return kt4_wait_fd(call->q->priv, call->id, -1, 0);
}

TEST_F(manual, each_wait_ends_when_the_clock_reaches_it)
{
	struct call calls[] = {
		{ .fn = call_sleep_for, .duration = 1 * USEC },
		{ .fn = call_next_until, .duration = 2 * USEC },
		{ .fn = call_next },
		{ .fn = call_wait },
		{ .fn = call_wait_fd },
	};
	static const int results[] = { 0, 0, 1, 1, 0 };

	armed_timer(&self->q, 0, kt4_deadline_in(LIB, 3 * USEC));
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		calls[i].q = &self->q;
		ASSERT_EQ(0, kt4_create_chan(LIB, 0, &calls[i].id));
		ASSERT_EQ(0, kt4_reset(LIB, calls[i].id, kt4_deadline_in(LIB, (i + 1) * USEC)));
		ASSERT_TRUE(call_blocks(&calls[i]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		ASSERT_EQ(0, kt4_advance(LIB, USEC - 1));
		sleep_for(2 * MSEC);
		for (size_t later = i; later < ARRAY_SIZE(calls); later++)
			ASSERT_FALSE(calls[later].done);
		ASSERT_EQ(0, kt4_advance(LIB, 1));
		ASSERT_EQ(results[i], call_finish(&calls[i]));
	}
}

TEST_F(manual, stalled_reader_does_not_hold_up_another)
{
	struct call first = { .fn = call_next, .q = &self->q }, second = first;

	ASSERT_TRUE(call_blocks(&first));
	ASSERT_TRUE(call_blocks(&second));
	stall(&first);
	ASSERT_EQ(0, kt4_after(LIB, 1, 0));
	ASSERT_EQ(0, kt4_advance(LIB, 1));
	EXPECT_TRUE(eventually(second.done));
	resume();
	ASSERT_EQ(-EINTR, call_finish(&first));
	ASSERT_EQ(1, call_finish(&second));
}

TEST_F(manual, interrupted_reader_leaves_the_descriptor_readable)
{
	struct call reader = { .fn = call_next, .q = &self->q };

	ASSERT_EQ(0, kt4_after(LIB, 1, 0));
	ASSERT_TRUE(call_blocks(&reader));
	stall(&reader);
	ASSERT_EQ(0, kt4_advance(LIB, 1));
	resume();
	ASSERT_EQ(-EINTR, call_finish(&reader));
	ASSERT_EQ(POLLIN, poll_until(self->q.fd, 0));
}

/* The model: the timers that readers can see, in a list that is sorted by deadline. */
#define TIMERS	600
#define STEPS	50000

struct model {
	struct __test_metadata *metadata;
	struct kt4_queue *q;
	struct dice dice;
	int64_t now;
	struct timer {
		kt4_id id;
		bool chan;
		int64_t deadline, period;
	} timers[TIMERS], *sorted[TIMERS];
	int count;
};

static void model_set(struct model *m, struct timer *timer, int64_t deadline, int64_t period)
{
	int kept = 0, i;

	for (i = 0; i < m->count; i++) {
		if (m->sorted[i] != timer)
			m->sorted[kept++] = m->sorted[i];
	}
	m->count = kept;
	timer->deadline = deadline;
	timer->period = period;
	if (!deadline || timer->chan)
		return;
	for (i = m->count++; i && m->sorted[i - 1]->deadline > deadline; i--)
		m->sorted[i] = m->sorted[i - 1];
	m->sorted[i] = timer;
}

static bool model_has_event(const struct model *m)
{
	return m->count && m->sorted[0]->deadline <= m->now;
}

static void model_take(struct model *m, struct timer *timer, const struct kt4_event *event)
{
	struct __test_metadata *_metadata = m->metadata;
	int64_t count = timer->period ? 1 + (m->now - timer->deadline) / timer->period : 1;

	ASSERT_EQ(timer->id, event->id);
	ASSERT_EQ(timer->deadline, event->deadline_ns);
	ASSERT_EQ(count, event->count);
	model_set(m, timer, timer->period ? timer->deadline + count * timer->period : 0,
		  timer->period);
}

/* Ties come in any order. */
static void take_first(void *model, const struct kt4_event *event)
{
	struct model *m = model;
	struct __test_metadata *_metadata = m->metadata;

	ASSERT_TRUE(model_has_event(m));
	ASSERT_EQ(m->sorted[0]->deadline, event->deadline_ns);
	ASSERT_LT(event->cookie, TIMERS);
	ASSERT_FALSE(m->timers[event->cookie].chan);
	model_take(m, &m->timers[event->cookie], event);
}

static int64_t some_delay(struct model *m)
{
	return 1 + roll(&m->dice, 1 << roll(&m->dice, 20));
}

static void create(struct model *m, struct timer *timer)
{
	struct __test_metadata *_metadata = m->metadata;

	timer->chan = !roll(&m->dice, 8);
	ASSERT_EQ(0, (timer->chan ? kt4_create_chan : kt4_create)(m->q, timer - m->timers,
								  &timer->id));
}

static void random_step(struct model *m)
{
	struct __test_metadata *_metadata = m->metadata;
	struct timer *timer = &m->timers[roll(&m->dice, TIMERS)];
	int64_t deadline = m->now + some_delay(m), period = some_delay(m);
	bool pending = timer->deadline, due = pending && timer->deadline <= m->now;
	bool readable = model_has_event(m);
	struct kt4_event event;
	struct kt4_timer state;

	switch (roll(&m->dice, 16)) {
	case 0 ... 5:
		ASSERT_EQ(pending, kt4_reset(m->q, timer->id, deadline));
		model_set(m, timer, deadline, 0);
		break;
	case 6:
		ASSERT_EQ(pending, kt4_reset_periodic(m->q, timer->id, deadline, period));
		model_set(m, timer, deadline, period);
		break;
	case 7:
		ASSERT_EQ(pending, kt4_stop(m->q, timer->id));
		model_set(m, timer, 0, 0);
		break;
	case 8:
		ASSERT_EQ(pending, kt4_delete(m->q, timer->id));
		ASSERT_EQ(-ENOENT, kt4_stop(m->q, timer->id));
		model_set(m, timer, 0, 0);
		create(m, timer);
		break;
	case 9:
		ASSERT_EQ(pending, kt4_query(m->q, timer->id, &state));
		ASSERT_EQ(timer->deadline, state.deadline_ns);
		ASSERT_EQ(timer->period, state.period_ns);
		break;
	case 10:
		ASSERT_EQ(due, kt4_wait(m->q, timer->id, &event, 0));
		if (due)
			model_take(m, timer, &event);
		break;
	case 11 ... 13:
		ASSERT_EQ(readable, kt4_next(m->q, &event, 0));
		if (readable)
			take_first(m, &event);
		break;
	case 14:
		if (readable)
			ASSERT_EQ(POLLIN, poll_until(kt4_fd(m->q), 0));
		if (!roll(&m->dice, 8))
			ASSERT_EQ(readable, kt4_dispatch(m->q, take_first, m, 0) > 0);
		break;
	default:
		period = some_delay(m) / 64;
		ASSERT_EQ(0, kt4_advance(m->q, period));
		m->now += period;
	}
}

TEST_F(manual, random_operations_agree_with_a_sorted_list)
{
	uint64_t seed = getenv("SEED") ? strtoull(getenv("SEED"), NULL, 0) : (uint64_t)kt4_now();
	struct model m = { .metadata = _metadata, .dice = dice_from(seed), .now = SEC };

	TH_LOG("seed %" PRIu64, seed);
	REOPEN(.flags = KT4_MANUAL_CLOCK, .max_timers = TIMERS);
	m.q = LIB;
	for (int i = 0; i < TIMERS; i++)
		create(&m, &m.timers[i]);
	for (int i = 0; i < STEPS; i++)
		random_step(&m);
}

TEST_F(manual, a_million_timers_come_in_order)
{
	enum { COUNT = KTIMER4_DEFAULT_TIMERS, STRIDE = 400009 };
	struct kt4_event event;
	kt4_id id;

	for (uint64_t i = 0; i < COUNT; i++)
		armed_timer(&self->q, i * STRIDE % COUNT, 2 * SEC + i * STRIDE % COUNT);
	ASSERT_EQ(-ENOSPC, kt4_create(LIB, 0, &id));
	ASSERT_EQ(0, kt4_advance(LIB, HOUR));
	for (uint64_t i = 0; i < COUNT; i++) {
		ASSERT_EQ(1, kt4_next(LIB, &event, 0));
		ASSERT_EQ(i, event.cookie);
	}
	ASSERT_EQ(0, kt4_next(LIB, &event, 0));
}

TEST_HARNESS_MAIN
