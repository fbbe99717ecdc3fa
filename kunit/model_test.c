// SPDX-License-Identifier: GPL-2.0-only
/* Seeded random operations on per-CPU heaps and on queues, against a plain list of deadlines. */

#include "fake.h"

#define STEPS	3000

enum kind { CALLBACK, LATCHED, PLAIN, MAPPED, TREE, SOLO, KINDS };

struct model_timer {
	enum kind kind;
	struct fake_timer *timer;	/* or else a queue's, by its index here */
	const struct fake_delivery *last;
	s64 when;			/* 0 if not pending */
	s64 period;
	bool fired;			/* and not yet claimed */
	unsigned int runs;
	s64 at;
};

struct model {
	struct kunit *test;
	struct fake *fake;
	struct rnd_state random;
	unsigned int count;
	struct model_timer *timers;
	struct fake_queue *queues[KINDS];
};

static u32 pick(struct model *m, u32 below)
{
	return prandom_u32_state(&m->random) % below;
}

/* Whether expiries reach the test by themselves. */
static bool is_watched(const struct model *m, const struct model_timer *t)
{
	return t->timer || m->queues[t->kind]->watched;
}

static void model_advance(struct model *m, s64 until)
{
	struct model_timer *t;

	/* A tick that has just run pauses for a nanosecond, which may delay the next. */
	fake_advance(m->fake, until + USEC);
	for (t = m->timers; t < m->timers + m->count; t++) {
		while (t->when && !t->fired && t->when <= until && is_watched(m, t)) {
			t->runs++;
			t->at = t->when;
			if (t->kind == LATCHED)
				t->fired = true;
			else
				t->when = t->period ? t->when + t->period : 0;
		}
		KUNIT_ASSERT_EQ(m->test, t->last->runs, t->runs);
		KUNIT_ASSERT_LE(m->test, (u64)(t->last->at - t->at), 1);
	}
}

/* Deadlines are even microseconds. Some are far off. */
static s64 grid(const struct model *m)
{
	return m->fake->now - m->fake->now % (2 * USEC);
}

static void model_reset(struct model *m, struct model_timer *t)
{
	s64 when = grid(m) + 2 * (1 + pick(m, pick(m, 2) ? 200 : 200000)) * USEC;
	s64 period = t->timer && !pick(m, 8) ? 2 * (50 + pick(m, 500)) * USEC : 0;
	bool pending;

	if (t->timer)
		pending = fake_reset_on(t->timer, m->fake->cpu, when, period);
	else
		pending = fake_queue_reset(m->queues[t->kind], t - m->timers, when);
	KUNIT_ASSERT_EQ(m->test, pending, !!t->when);
	t->when = when;
	t->period = period;
	t->fired = false;
}

static void model_stop(struct model *m, struct model_timer *t)
{
	KUNIT_ASSERT_EQ(m->test, t->timer ? fake_stop(t->timer) :
			fake_queue_stop(m->queues[t->kind], t - m->timers), !!t->when);
	t->when = 0;
	t->fired = false;
}

static void model_claim(struct model *m, struct model_timer *t)
{
	KUNIT_ASSERT_EQ(m->test, fake_claim(t->timer), t->fired);
	if (!t->fired)
		return;
	KUNIT_ASSERT_EQ(m->test, t->last->expiry.deadline, t->when);
	t->fired = false;
	if (!t->period)
		t->when = 0;
	while (t->when && t->when <= m->fake->now)
		t->when += t->period;
}

/* An owner that was away comes back, and must find exactly what is due, in order. */
static void model_catch_up(struct model *m, enum kind kind)
{
	struct model_timer *t;
	s64 previous = 0;
	int number;

	while ((number = fake_queue_next(m->queues[kind])) >= 0) {
		t = &m->timers[number];
		KUNIT_ASSERT_EQ(m->test, t->last->expiry.deadline, t->when);
		KUNIT_ASSERT_LE(m->test, t->when, m->fake->now);
		KUNIT_ASSERT_GE(m->test, t->when, previous);
		previous = t->when;
		t->when = 0;
		t->runs++;
		t->at = m->fake->now;
	}
	for (t = m->timers; t < m->timers + m->count; t++)
		KUNIT_ASSERT_FALSE(m->test, t->kind == kind && t->when && t->when <= m->fake->now);
}

static void model_read(struct model *m, struct model_timer *t)
{
	if (t->kind == LATCHED) {
		model_claim(m, t);
	} else if (!t->timer) {
		model_catch_up(m, t->kind);
		m->queues[t->kind]->watched = pick(m, 2);
	}
}

static void model_step(struct model *m, unsigned int step)
{
	struct model_timer *t = &m->timers[pick(m, m->count)];

	/* Phases of mostly arming and mostly stopping, so that adjusts happen. */
	unsigned int arming = step / 750 % 2 ? 1 : 7, choice = pick(m, 10);

	m->fake->cpu = pick(m, FAKE_BASES);
	if (choice < arming)
		model_reset(m, t);
	else if (choice < 8)
		model_stop(m, t);
	else if (choice == 8)
		model_read(m, t);
	else
		model_advance(m, grid(m) + 2 * (1 + pick(m, pick(m, 50) ? 100 : 10000)) * USEC);
}

static const unsigned int sizes[] = { 6, 30, 250, 2500 };

static void size_describe(const unsigned int *size, char *description)
{
	snprintf(description, KUNIT_PARAM_DESC_SIZE, "%u timers", *size);
}

KUNIT_ARRAY_PARAM(size, sizes, size_describe);

static void random_operations_match_the_model(struct kunit *test)
{
	struct model m = { test, test->priv, .count = *(const unsigned int *)test->param_value };
	unsigned int i;

	prandom_seed_state(&m.random, m.count);
	m.timers = kunit_kcalloc(test, m.count, sizeof(*m.timers), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, m.timers);
	m.queues[PLAIN] = fake_queue(test, m.count, 0, 0);
	m.queues[MAPPED] = fake_queue(test, m.count, KTIMER4_MAPPED, 0);
	m.queues[TREE] = fake_queue(test, m.count, FAKE_TREE, 0);
	m.queues[SOLO] = fake_queue(test, m.count, FAKE_SOLO, 0);
	for (i = 0; i < m.count; i++) {
		struct model_timer *t = &m.timers[i];

		t->kind = i % KINDS;
		if (t->kind < PLAIN)
			t->timer = fake_timers(test, 1, t->kind == LATCHED ? KT4_LATCHED : 0);
		t->last = t->timer ? &t->timer->last : &m.queues[t->kind]->last[i];
		model_reset(&m, t);
	}

	for (i = 0; i < STEPS; i++) {
		model_step(&m, i);
		FAKE_VERIFY(test);
		cond_resched();
	}
	model_advance(&m, grid(&m) + SEC);
	for (i = PLAIN; i < KINDS; i++)
		model_catch_up(&m, i);
	KUNIT_EXPECT_GT(test, m.fake->deliveries, m.count / 2);
}

static struct kunit_case model_cases[] = {
	KUNIT_CASE_PARAM_ATTR(random_operations_match_the_model, size_gen_params,
			      { .speed = KUNIT_SPEED_SLOW }),
	{}
};

static struct kunit_suite model_suite = {
	.name = "ktimer4_model",
	.init = fake_init,
	.test_cases = model_cases,
};

kunit_test_suite(model_suite);
