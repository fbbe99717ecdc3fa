// SPDX-License-Identifier: GPL-2.0-only
/* What the schedule does beside firing timers in order: it sweeps, and it survives garbage. */

#include <kselftest_harness.h>

#include "check.h"
#include "rig.h"

#define SLOTS		20000
#define MS		1000000LL

FIXTURE(schedule) {
	struct dice dice;
};

FIXTURE_VARIANT(schedule) {
	uint64_t flags;
};

FIXTURE_VARIANT_ADD(schedule, any_thread) { 0 };
FIXTURE_VARIANT_ADD(schedule, one_thread) { KT4_ONE_THREAD };

FIXTURE_SETUP(schedule)
{
	self->dice = seeded_dice();
}

FIXTURE_TEARDOWN(schedule)
{
}

static struct kt4_queue *open_on(struct rig *rig, uint64_t flags, uint32_t max_timers)
{
	struct kt4_options options = {
		.flags = KT4_MANUAL_CLOCK | flags,
		.max_timers = max_timers,
	};
	struct kt4_queue *q;

	CHECK(!kt4_open(&q, &options));
	rig_attach(rig, q, 0);
	return q;
}

static void close_on(struct rig *rig)
{
	rig_detach(rig);
	kt4_close(rig->q);
}

TEST_F(schedule, sweeps_stale_keys_away_before_they_hold_up_an_event)
{
	static kt4_id ids[SLOTS];
	struct rig rig;
	struct kt4_queue *q = open_on(&rig, variant->flags, SLOTS);
	int64_t herd = kt4_clock(q) + 100 * MS, live = herd + MS, wake;
	uint32_t kept = roll(&self->dice, SLOTS);
	struct kt4_event event;

	for (uint32_t i = 0; i < SLOTS; i++)
		ASSERT_EQ(0, kt4_start(q, i, herd + roll(&self->dice, MS), &ids[i]));
	for (uint32_t i = 0; i < SLOTS; i++)
		ASSERT_EQ(1, kt4_reset(q, ids[i], i == kept ? live : live + 1000 * MS));

	/* Each slice is short, and all are over before the first stale key is due. */
	while ((wake = kt4_schedule_sweep_due(&rig.schedule)) < live) {
		rig_advance(&rig, kt4_later(wake - kt4_clock(q), 0));
		ASSERT_LE(rig_visit(&rig, KT4_NEVER, 1), 8);
		ASSERT_LT(kt4_clock(q), herd);
	}
	ASSERT_EQ(live, kt4_tree_first(&rig.schedule.tree));
	rig_advance(&rig, live - kt4_clock(q));
	ASSERT_EQ(1, rig_visit(&rig, KT4_NEVER, 1));
	ASSERT_EQ(1, kt4_next(q, &event, 0));
	ASSERT_EQ(kept, event.cookie);
	close_on(&rig);
}

/* A word that is likely to mean something: a time near @now, as a key or not, or an extreme. */
static __u64 garbage(struct dice *dice, int64_t now)
{
	__u64 base[] = { 0, now, now, KTIMER4_FIRED, KTIMER4_FIRED | now, roll64(dice) };
	__u64 word = base[roll(dice, ARRAY_SIZE(base))] + roll(dice, 5) - 2;

	return one_in(dice, 2) ? word : -word;
}

struct scribbler {
	struct dice *dice;
	struct kt4_queue *q;
	uint32_t odds;		/* for each word */
};

static void scribble(const struct scribbler *s, void *start, size_t bytes)
{
	__u64 *words = start;

	for (size_t i = roll(s->dice, s->odds); i < bytes / sizeof(*words);
	     i += 1 + roll(s->dice, s->odds))
		words[i] = garbage(s->dice, kt4_clock(s->q));
}

/* To the end of the last group, whose spare nodes the program can write too. */
static int scribble_on_nodes(void *arg, size_t from, size_t to)
{
	const struct scribbler *s = arg;
	size_t group = KTIMER4_FANOUT * kt4_node_size(s->q->solo);

	scribble(s, (char *)s->q->tree.nodes + from, (to - from + group - 1) / group * group);
	return 0;
}

static void scribble_on_mapping(struct scribbler *s, uint32_t slots)
{
	const struct kt4_tree empty = { .first_leaf = s->q->tree.first_leaf, .solo = s->q->solo };

	if (one_in(s->dice, 2))
		kt4_tree_provide(&empty, slots, scribble_on_nodes, s);
	if (one_in(s->dice, 2))
		scribble(s, s->q->board, sizeof(*s->q->board));
	if (one_in(s->dice, 2))
		scribble(s, s->q->slots,
			 kt4_leaves_for(slots) * KTIMER4_LEAF_SLOTS * sizeof(*s->q->slots));
}

/* rig_visit() checks that each visit ends, and AddressSanitizer that it stays in bounds. */
static unsigned int visit_garbage(struct rig *rig, struct dice *dice)
{
	struct scribbler scribbler = { dice, rig->q, 1U << roll(dice, 8) };
	uint32_t slots = rig->schedule.tree.nr_slots;

	scribble_on_mapping(&scribbler, slots);
	rig_advance(rig, (int)roll(dice, 6) - 2);
	if (one_in(dice, 8) && slots < rig->q->max_timers)
		rig->backend.grow(rig->q, slots + 1 + roll(dice, rig->q->max_timers - slots));
	else if (!rig->q->solo && one_in(dice, 4))
		rig_tick(rig);
	else
		rig_visit(rig, one_in(dice, 4) ? (int64_t)garbage(dice, 0) : KT4_NEVER,
			  1 + roll(dice, KTIMER4_FETCH_MAX));

	CHECK(rig->ready.count <= KTIMER4_FETCH_MAX);
	for (unsigned int i = 0; i < rig->ready.count; i++) {
		struct ktimer4_candidate *event = &rig->ready.events[i];

		CHECK(event->slot < rig->schedule.tree.nr_slots);
		if (!one_in(dice, 100))
			rig->q->slots[event->slot].when = KTIMER4_IDLE;
	}
	return rig->ready.count;
}

TEST_F_TIMEOUT(schedule, visits_end_and_stay_in_bounds_whatever_the_mapping_holds, 300)
{
	unsigned long fired = 0;

	for (int i = 0; i < 100; i++) {
		uint32_t max_timers = 1 + roll(&self->dice, 8U << roll(&self->dice, 12));
		struct rig rig;

		open_on(&rig, variant->flags, max_timers);
		rig.backend.grow(rig.q, 1 + roll(&self->dice, max_timers));
		for (int visits = 0; visits < 60; visits++)
			fired += visit_garbage(&rig, &self->dice);
		close_on(&rig);
	}
	EXPECT_GT(fired, 0);
}

TEST_HARNESS_MAIN
