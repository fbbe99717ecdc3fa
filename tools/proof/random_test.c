// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random calls on a queue with a manual clock, each checked against the reference.
 * A case is many episodes, each with a new queue and habits of its own.
 */

#include <kselftest_harness.h>
#include <poll.h>
#include <sys/param.h>

#include "check.h"
#include "reference.h"
#include "rig.h"
#include "trap.h"

#define PICK(...)	({ const int64_t from[] = { __VA_ARGS__ };		\
			   from[roll(&dice, ARRAY_SIZE(from))]; })

static struct dice dice;
static struct kt4_queue *q;
static struct reference ref;
static struct rig rig;

static struct {
	bool rigged;
	int64_t grain;		/* most times are multiples of it, which makes ties */
	uint32_t span;		/* of deadlines, in grains */
	int64_t slack;
	uint32_t past_odds, growth_odds, take_odds;
	uint32_t interrupt_odds;	/* for each instruction, or 0 */
} habits;

static struct {
	unsigned long events, late_events, spared_wake_ups, steps, interrupts;
	unsigned int heights;	/* a bit for each */
} seen;

static struct moment this_moment(void)
{
	return (struct moment){ kt4_clock(q), queue_limit(q) ? q->board->floor : 1 };
}

static void call_begins(void)
{
	ref.before = this_moment();
	trap_set(habits.interrupt_odds);
}

static int64_t call_ends(int64_t result)
{
	trap_set(false);
	ref.after = this_moment();
	CHECK(ref.before.floor <= ref.after.floor && ref.after.floor <= ref.after.now);
	return result;
}

#define CALL(call)	(call_begins(), call_ends(call))

static struct timer *any_timer(void)
{
	return &ref.timers[roll(&dice, ref.size)];
}

static int64_t any_deadline(void)
{
	int64_t now = kt4_clock(q), offset = roll(&dice, habits.span) * habits.grain;

	if (one_in(&dice, 100))
		return PICK(INT64_MIN, -1, 0, 1, KT4_NEVER - 1, KT4_NEVER);
	now -= now % habits.grain;
	return one_in(&dice, habits.past_odds) ? now - offset : now + offset;
}

/* Idle timers, which spread the others over a tall tree. */
static void grow(void)
{
	uint32_t room = q->max_timers - ref.size, slots = queue_limit(q);
	uint32_t count = PICK(10, 100, 1000, 9000);
	struct kt4_tree shape = q->tree;
	kt4_id id;

	if (slots) {
		kt4_tree_resize(&shape, slots);
		seen.heights |= 1U << shape.height;
	}
	if (habits.interrupt_odds)
		count = MIN(count, 100);
	if (slots + count > room)
		return;
	if (one_in(&dice, 2))
		CHECK(!kt4_reserve(q, slots + count));
	while (count--)
		CHECK(!kt4_create(q, ~0ULL, &id));
}

static void make(struct timer *t)
{
	uint64_t cookie = t - ref.timers;
	int64_t deadline = any_deadline();

	*t = (struct timer){ .chan = one_in(&dice, 8) };
	if (t->chan) {
		CHECK(!CALL(kt4_create_chan(q, cookie, &t->id)));
	} else if (one_in(&dice, 4)) {
		CHECK(!CALL(kt4_create(q, cookie, &t->id)));
	} else {
		CHECK(!CALL(kt4_start(q, cookie, deadline, &t->id)));
		reference_arm(&ref, t, deadline, 0);
	}
}

static void reset(struct timer *t, int64_t deadline, int64_t period)
{
	int pending = period ? CALL(kt4_reset_periodic(q, t->id, deadline, period)) :
			       CALL(kt4_reset(q, t->id, deadline));

	CHECK(pending == !!t->deadline);
	reference_arm(&ref, t, deadline, period);
}

static void stop(struct timer *t)
{
	CHECK(CALL(kt4_stop(q, t->id)) == !!t->deadline);
	t->deadline = 0;
}

/* A call with the old id must leave the slot's next timer alone. */
static void delete(struct timer *t)
{
	int64_t deadline = t->deadline ?: any_deadline();
	kt4_id old = t->id;

	CHECK(CALL(kt4_delete(q, old)) == !!t->deadline);
	*t = (struct timer){ 0 };
	if (one_in(&dice, 2)) {
		make(t);
		CHECK(CALL(kt4_reset(q, old, 1)) == -ENOENT);
		reset(t, deadline, 0);
	}
}

static void wait_for(struct timer *t)
{
	struct kt4_event event;
	int ret = CALL(kt4_wait(q, t->id, &event, 0));

	if (ret == 1)
		reference_take(&ref, t, &event);
	else
		CHECK(!ret && (!t->deadline || t->deadline > ref.before.now));
}

static void change(struct timer *t)
{
	uint32_t choice = roll(&dice, 16);

	if (!t->id)
		make(t);
	else if (choice < 6)
		reset(t, any_deadline(), 0);
	else if (choice < 10)
		reset(t, time_add(t->deadline ?: any_deadline(), PICK(0, 1, 9) * habits.grain), 0);
	else if (choice < 11)
		reset(t, any_deadline(), (1 + roll(&dice, habits.span)) * habits.grain);
	else if (choice < 13)
		stop(t);
	else if (choice < 15)
		delete(t);
	else
		wait_for(t);
}

/* Give many timers one deadline, or stop them, which leaves a herd of ties or stale keys. */
static void change_many(void)
{
	int64_t deadline = one_in(&dice, 2) ? any_deadline() : 0;
	struct timer *t;

	for_each_timer(t, &ref) {
		if (!t->id || one_in(&dice, 8))
			continue;
		if (deadline)
			reset(t, deadline, 0);
		else
			stop(t);
	}
}

static void take(const struct kt4_event *event, int64_t limit)
{
	struct timer *t = &ref.timers[event->cookie];

	CHECK(event->cookie < ref.size);
	CHECK(event->deadline_ns <= ref.after.floor);
	reference_check_order(&ref, t, limit);
	seen.events++;
	seen.late_events += t->turn_by != t->deadline;
	reference_take(&ref, t, event);
}

static int next(void)
{
	struct kt4_event event;
	int ret = CALL(kt4_next(q, &event, 0));

	if (ret == 1)
		take(&event, KT4_NEVER);
	else
		CHECK(!ret && reference_first_turn(&ref) > ref.before.now);
	return ret;
}

struct dispatch {
	int64_t limit;
	int handled;
};

static void handle(void *arg, const struct kt4_event *event)
{
	struct dispatch *dispatch = arg;

	call_ends(0);
	take(event, dispatch->limit);
	dispatch->handled++;
	if (one_in(&dice, 4))
		change(one_in(&dice, 2) ? any_timer() : &ref.timers[event->cookie]);
	call_begins();
}

static void dispatch(void)
{
	int64_t now = kt4_clock(q), limit = now + PICK(0, 0, 1, -1, -4) * habits.grain;
	struct dispatch dispatch = { one_in(&dice, 3) ? KT4_NEVER : MAX(limit, 1), 0 };
	int ret = dispatch.limit == KT4_NEVER ? CALL(kt4_dispatch(q, handle, &dispatch, 0)) :
						CALL(kt4_dispatch_at(q, handle, &dispatch, limit));

	CHECK(ret == dispatch.handled && ret <= KTIMER4_FETCH_MAX);
	CHECK(ret || reference_first_turn(&ref) > MIN(dispatch.limit, now));
}

/* Once a loop has taken all that is due, it may sleep. */
static void drain(void)
{
	int64_t due;

	for (unsigned int i = 0; i < 2 * ref.size; i++) {
		if (next())
			continue;
		due = ref.before.now;
		CHECK(kt4_due(q) > due);
		return;
	}
}

static void take_some(void)
{
	if (one_in(&dice, 8))
		drain();
	else if (one_in(&dice, 2))
		dispatch();
	else
		next();
}

static void advance(void)
{
	int64_t duration = PICK(0, 1, 1, 1, 2, habits.span / 4) * habits.grain + one_in(&dice, 8);

	if (habits.rigged)
		rig_advance(&rig, duration);
	else
		CHECK(!kt4_advance(q, duration));
}

/* Step back once or twice, with late timers unfired. Then wake up whenever the sweep asks. */
static void step_back(void)
{
	struct timer *t;

	for_each_timer(t, &ref) {
		if (t->id && t->deadline <= kt4_clock(q))
			stop(t);
	}
	for (int i = 0; i < 20; i++) {
		t = any_timer();
		if (t->id)
			reset(t, kt4_clock(q) - i * habits.grain, 0);
	}
	for (int steps = PICK(1, 2); steps; steps--) {
		rig_advance(&rig, -MIN(PICK(1, 10, 30) * habits.grain, kt4_clock(q) / 2));
		rig.backend.sync(q, 0);
	}
	if (q->board->floor < ref.after.floor)
		reference_step_back(&ref);
	while (rig.schedule.sweep_pos) {
		rig_advance(&rig, MAX(kt4_schedule_sweep_due(&rig.schedule) - kt4_clock(q), 0));
		rig_visit(&rig, KT4_NEVER, KTIMER4_FETCH_MAX);
		rig_advance(&rig, rig.round_ns);
	}
}

/* What the module does without being called: a poll, or a tick. */
static void visit(void)
{
	if (q->solo || one_in(&dice, 2))
		rig_visit(&rig, KT4_NEVER, PICK(1, KTIMER4_FETCH_MAX));
	else
		rig_tick(&rig);
}

static bool is_woken(void)
{
	struct pollfd polled = { .events = POLLIN };

	if (habits.rigged)
		return rig_wake_time(&rig) <= kt4_clock(q);
	polled.fd = kt4_fd(q);
	return poll(&polled, 1, 0) == 1;
}

/* No wake-up can be missed, now or later. */
static void check_wake_up(void)
{
	int64_t first = reference_first_turn(&ref);
	const struct timer *t;

	if (first <= ref.after.now && !is_woken()) {
		CHECK(first > ref.after.now - habits.slack);
		seen.spared_wake_ups++;
	}
	for_each_timer(t, &ref) {
		uint32_t number = id_number(q, t->id);

		if (timer_is_queued(t) && !kt4_when_fired(q->slots[number].when))
			CHECK(tree_covers(q, number, reference_turn_by(&ref, t)));
	}
}

static void any_step(void)
{
	if (one_in(&dice, habits.growth_odds))
		grow();
	else if (one_in(&dice, 8))
		advance();
	else if (one_in(&dice, habits.take_odds))
		take_some();
	else if (one_in(&dice, 5))
		reference_check_due(&ref, CALL(kt4_due(q)));
	else if (one_in(&dice, 200))
		change_many();
	else if (habits.rigged && one_in(&dice, 16))
		visit();
	else if (habits.rigged && !habits.interrupt_odds && queue_limit(q) && one_in(&dice, 200))
		step_back();
	else
		change(any_timer());

	ref.after = this_moment();
	if (one_in(&dice, 4) || habits.interrupt_odds)
		check_wake_up();
}

static void episode(bool solo, bool interrupted, int steps)
{
	struct kt4_options options = {
		.flags = KT4_MANUAL_CLOCK | (solo ? KT4_ONE_THREAD : 0),
		.max_timers = PICK(1001, 12000, 70000),
	};
	struct timer *t;

	ref = (struct reference){ .solo = solo };
	ref.size = interrupted ? PICK(2, 4, 8) : PICK(3, 20, 100, REFERENCE_TIMERS);
	habits.grain = PICK(1, 1000, 100000);
	habits.span = interrupted ? PICK(4, 20) : PICK(4, 40, 1000);
	habits.slack = PICK(0, 3) * habits.grain;
	habits.past_odds = PICK(0, 3, 20);
	habits.growth_odds = PICK(0, 20, 200);
	habits.take_odds = PICK(3, 10, 100);
	habits.interrupt_odds = interrupted ? PICK(20, 20, 60, 300) : 0;
	options.slack_ns = habits.slack;
	CHECK(!kt4_open(&q, &options));
	if (habits.rigged)
		rig_attach(&rig, q, habits.slack);

	while (steps--)
		any_step();
	for_each_timer(t, &ref) {
		if (t->id)
			stop(t);
	}
	CHECK(!next());

	if (habits.rigged)
		rig_detach(&rig);
	kt4_close(q);
}

FIXTURE(queue) { };

FIXTURE_VARIANT(queue) {
	bool solo, rigged;
};

FIXTURE_VARIANT_ADD(queue, any_thread) { .solo = false };
FIXTURE_VARIANT_ADD(queue, one_thread) { .solo = true };
FIXTURE_VARIANT_ADD(queue, any_thread_on_the_rig) { .rigged = true };
FIXTURE_VARIANT_ADD(queue, one_thread_on_the_rig) { .solo = true, .rigged = true };

FIXTURE_SETUP(queue)
{
	dice = seeded_dice();
	habits.rigged = variant->rigged;
}

FIXTURE_TEARDOWN(queue)
{
}

TEST_F_TIMEOUT(queue, follows_the_reference, 300)
{
	for (int i = 0; i < 120; i++)
		episode(variant->solo, false, 1500);
	TH_LOG("%lu events, %lu of them armed in the past", seen.events, seen.late_events);
	EXPECT_EQ(0x1e, seen.heights & 0x1e);
	EXPECT_GT(seen.late_events, 0);
	EXPECT_GT(seen.spared_wake_ups, 0);
}

/* A sanitizer's instructions would only thin out the library's. */
#ifndef __SANITIZE_ADDRESS__
/* A poll in the owner's signal handler. It always takes time, so that the reference can tell. */
static bool interrupt(void)
{
	seen.steps++;
	if (!one_in(&dice, habits.interrupt_odds))
		return true;
	rig_advance(&rig, one_in(&dice, 4) ? habits.grain : 1);
	/* As if the alarm had rung, which makes the visit mend keys. */
	rig.schedule.rung |= one_in(&dice, 2);
	rig_visit(&rig, KT4_NEVER, KTIMER4_FETCH_MAX);
	seen.interrupts++;
	return one_in(&dice, 4);
}

FIXTURE(owner) { };

FIXTURE_SETUP(owner)
{
	dice = seeded_dice();
	habits.rigged = true;
}

FIXTURE_TEARDOWN(owner)
{
}

TEST_F_TIMEOUT(owner, follows_the_reference_while_visits_interrupt_it, 300)
{
	if (!trap_install(interrupt))
		SKIP(return, "this CPU cannot step itself");
	/* A step takes some microseconds. */
	while (seen.steps < 400000)
		episode(true, true, 200);
	TH_LOG("%lu visits broke in", seen.interrupts);
	EXPECT_GT(seen.interrupts, 0);
}
#endif

TEST_HARNESS_MAIN
