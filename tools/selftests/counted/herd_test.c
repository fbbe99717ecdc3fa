// SPDX-License-Identifier: GPL-2.0-only
/* Stale keys and adjusts must not hold up a timer that is really due. */
#include <inttypes.h>

#include "counted.h"

#define HERD	100000
#define CROWD	1000000

DEVICE_FIXTURE(herd);
QUEUE_VARIANT(herd, process);
SOLO_VARIANTS(herd);

enum fate { EXTENDED, STOPPED };

/*
 * Arm a herd for @instant, and extend or stop all of it as late as leaves
 * 500 ms to go. Either costs less than arming, but an adjust may take half the CPU.
 */
static void make_stale(struct __test_metadata *_metadata, struct queue *q, kt4_id *ids,
		       size_t count, int64_t instant, enum fate fate)
{
	int64_t start = kt4_now();
	struct kt4_event event;

	for (size_t i = 0; i < count; i++)
		ASSERT_LE(0, queue_reset(q, ids[i], instant));
	ASSERT_EQ(0, queue_next(q, &event, instant - 500 * MSEC - 2 * (kt4_now() - start)));
	for (size_t i = 0; i < count; i++)
		ASSERT_EQ(1, fate == STOPPED ? queue_stop(q, ids[i]) :
					       queue_reset(q, ids[i], instant + 30 * SEC));
	ASSERT_LE(kt4_now(), instant - 500 * MSEC);
}

static kt4_id *new_timers(struct queue *q, size_t count)
{
	kt4_id *ids = zalloc(count, sizeof(*ids));

	for (size_t i = 0; i < count; i++)
		ids[i] = new_timer(q, i);
	return ids;
}

static void expire_behind_herds(struct __test_metadata *_metadata, struct queue *q)
{
	size_t count = scaled(HERD);
	kt4_id *ids = new_timers(q, count), id = new_timer(q, 0);

	for (enum fate fate = EXTENDED; fate <= STOPPED; fate++) {
		int64_t deadline = kt4_deadline(3 * SEC), lateness;

		ASSERT_EQ(0, queue_reset(q, id, deadline));
		make_stale(_metadata, q, ids, count, deadline - 1, fate);
		lateness = lateness_of(_metadata, q, id, deadline);
		TH_LOG("%" PRId64 " ns late behind the %s herd", lateness,
		       fate == STOPPED ? "stopped" : "extended");
		EXPECT_LT(lateness, allowed(100 * USEC));
	}
	free(ids);
}

TEST_F(herd, alone)
{
	expire_behind_herds(_metadata, &self->q);
}

TEST_F(herd, among_a_million_later_timers)
{
	REOPEN(.max_timers = CROWD + HERD + 1);
	free(armed_timers(&self->q, scaled(CROWD), kt4_deadline(HOUR), USEC));
	expire_behind_herds(_metadata, &self->q);
}

/* Expire @id until @end, at intervals that drift across the adjust's pace. Returns how often. */
static int expire_until(struct __test_metadata *_metadata, struct queue *q, kt4_id id, int64_t end)
{
	int64_t worst = 0;
	int samples;

	/* In so many samples, some kernel worker would hold the CPU. */
	set_fifo(1);
	for (samples = 0; kt4_now() < end; samples++) {
		int64_t delay = allowed(100 * USEC) + samples * 7919 % (900 * USEC);
		int64_t deadline = kt4_deadline(delay), lateness;

		ASSERT_EQ(0, queue_reset(q, id, deadline));
		lateness = lateness_of(_metadata, q, id, deadline);
		worst = lateness > worst ? lateness : worst;
	}
	TH_LOG("%" PRId64 " ns late at worst in %d expiries", worst, samples);
	EXPECT_LT(worst, allowed(200 * USEC));
	return samples;
}

TEST_F(herd, lone_expiries_while_stale_keys_are_mended)
{
	size_t count = scaled(HERD);
	kt4_id *ids = new_timers(&self->q, count), id = new_timer(&self->q, 0);
	int64_t instant = kt4_deadline(3 * SEC), rekeyed = counter("rekeyed");

	make_stale(_metadata, &self->q, ids, count, instant, EXTENDED);
	expire_until(_metadata, &self->q, id, instant + 10 * MSEC);
	/* A plain queue re-keys a timer as it is extended; the others have no counters. */
	if (variant->ops == &plain_ops)
		ASSERT_GE(counter("rekeyed"), rekeyed + (int64_t)count);
	free(ids);
}

/* The kernel does not see a mapped queue's stops. */
QUEUE_FIXTURE(zombies);
QUEUE_VARIANT(zombies, plain);
QUEUE_VARIANT(zombies, callback);

TEST_F(zombies, lone_expiries_during_a_forced_adjust)
{
	int64_t adjusts = counter("forced_adjusts");
	kt4_id *ids, id = new_timer(&self->q, 0);
	size_t count = scaled(HERD);
	int expiries;

	ids = armed_timers(&self->q, count, kt4_deadline(HOUR), USEC);
	for (size_t i = 0; i < count / 4 + 1; i++)
		ASSERT_EQ(1, queue_stop(&self->q, ids[i * 3 + 1]));
	ASSERT_GT(counter("zombies"), count / 8);

	expiries = expire_until(_metadata, &self->q, id, kt4_deadline(500 * MSEC));
	ASSERT_EQ(adjusts + 1, counter("forced_adjusts"));
	/* Each push and each pop can carry one zombie to where the pass has been. */
	ASSERT_LE(counter("zombies"), 2 * expiries);
	free(ids);
}

TEST_HARNESS_MAIN
