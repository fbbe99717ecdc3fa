// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threads arm neighbouring slots, while another visits, takes events and grows the queue.
 * Each checks what protocol.pml does: that an arming which has returned is covered.
 */

#include <kselftest_harness.h>

#include "check.h"
#include "rig.h"

#define ARMERS		3
#define TIMERS		24
#define MAX_TIMERS	9000
#define EPISODE_NS	20000000

static struct rig rig;
static kt4_id ids[TIMERS];
static bool ending;

struct armer {
	pthread_t thread;
	struct dice dice;
	unsigned int number;	/* it has each timer whose index leaves this remainder */
	long owed;		/* events: its armings, less those that it took back */
};

static void check_covered(kt4_id id, int64_t deadline, bool between_visits)
{
	struct kt4_queue *q = rig.q;
	uint32_t number = id_number(q, id);

	if (between_visits) {
		pthread_mutex_lock(&rig.lock);
		CHECK(!kt4_when_armed(load(&q->slots[number].when)) ||
		      tree_covers(q, number, kt4_later(deadline, q->board->floor)));
		pthread_mutex_unlock(&rig.lock);
	} else {
		CHECK(kt4_due(q) <= kt4_later(deadline, kt4_clock(q)) ||
		      load_seq_cst(&q->slots[number].when) == KTIMER4_IDLE);
	}
}

static void *arm(void *arg)
{
	struct armer *self = arg;

	while (!load(&ending)) {
		kt4_id id = ids[roll(&self->dice, TIMERS / ARMERS) * ARMERS + self->number];
		int64_t deadline = kt4_clock(rig.q) + roll(&self->dice, 64) - 2;

		self->owed += 1 - kt4_reset(rig.q, id, deadline);
		check_covered(id, deadline, one_in(&self->dice, 8));
		/* Few timers are armed at once, so that most armings climb. */
		if (!one_in(&self->dice, 16))
			self->owed -= kt4_stop(rig.q, id);
	}
	return NULL;
}

static long take_events(void)
{
	struct kt4_event event;
	long taken = 0;

	while (taken < TIMERS && kt4_next(rig.q, &event, 0) == 1) {
		CHECK(event.deadline_ns <= kt4_clock(rig.q));
		taken++;
	}
	return taken;
}

static long episode(struct dice *dice)
{
	struct kt4_options options = { .flags = KT4_MANUAL_CLOCK, .max_timers = MAX_TIMERS };
	int64_t end = kt4_deadline(EPISODE_NS);
	struct armer armers[ARMERS];
	long owed = 0, taken = 0;
	struct kt4_queue *q;

	CHECK(!kt4_open(&q, &options));
	rig_attach(&rig, q, 0);
	rig.round_ns = 1;
	rig.schedule.never_sweeps = true;
	for (int i = 0; i < TIMERS; i++)
		CHECK(!kt4_create(q, i, &ids[i]));
	store(&ending, false);
	for (int i = 0; i < ARMERS; i++) {
		armers[i] = (struct armer){ .dice = dice_from(roll64(dice)), .number = i };
		CHECK(!pthread_create(&armers[i].thread, NULL, arm, &armers[i]));
	}

	while (kt4_now() < end) {
		rig_advance(&rig, roll(dice, 8));
		if (one_in(dice, 2))
			rig_tick(&rig);
		taken += take_events();
		if (one_in(dice, 1000))
			CHECK(!kt4_reserve(q, kt4_earlier(queue_limit(q) * 4, MAX_TIMERS)));
	}

	store(&ending, true);
	for (int i = 0; i < ARMERS; i++) {
		CHECK(!pthread_join(armers[i].thread, NULL));
		owed += armers[i].owed;
	}
	rig_advance(&rig, 100);
	taken += take_events();
	CHECK(taken == owed && !(q->board->climbs & KTIMER4_CLIMBING));
	rig_detach(&rig);
	kt4_close(q);
	return taken;
}

TEST(each_arming_is_covered_and_gives_one_event_unless_taken_back)
{
	struct dice dice = seeded_dice();
	long events = 0;

	for (int i = 0; i < 75; i++)
		events += episode(&dice);
	TH_LOG("%ld events", events);
	EXPECT_GT(events, 0);
}

TEST_HARNESS_MAIN
