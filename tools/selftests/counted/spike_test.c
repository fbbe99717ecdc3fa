// SPDX-License-Identifier: GPL-2.0-only
/* Memory follows the timers: what a spike took goes back, and a steady load keeps its own. */
#include <linux/ktimer4.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "counted.h"

#define SPIKE		200000
#define KEPT		(SPIKE / 10)
#define GIVEN_BACK_IN	(10 * SEC)

LIBRARY_FIXTURE(spike);
SOLO_VARIANTS(spike);

static uint32_t slots(struct kt4_queue *q)
{
	struct kt4_usage usage;

	return kt4_counts(q, &usage) ? UINT32_MAX : usage.slots;
}

static int64_t resident(void)
{
	return 1024 * atoll(read_line("Rss:", "/proc/self/smaps_rollup"));
}

/* Make @count timers that are far off, and delete all but each @survivor-th, out of order. */
static kt4_id *spike(struct __test_metadata *_metadata, struct kt4_queue *q, uint32_t count,
		     uint32_t survivor)
{
	kt4_id *ids = zalloc(count, sizeof(*ids));
	int64_t far = kt4_deadline(HOUR);

	for (uint32_t i = 0; i < count; i++)
		ASSERT_EQ(0, kt4_start(q, i, far, &ids[i]));
	for (uint32_t n = 0; n < count; n++) {
		uint32_t i = n * 7919ULL % count;

		if (!survivor || i % survivor)
			ASSERT_EQ(1, kt4_delete(q, ids[i]));
	}
	return ids;
}

static void block_for(struct __test_metadata *_metadata, struct kt4_queue *q, int64_t duration)
{
	int64_t until = kt4_deadline(duration);
	struct kt4_event event;

	ASSERT_EQ(0, kt4_next(q, &event, until));
	ASSERT_GE(kt4_now(), until);
}

static void no_event(void *_metadata_arg, const struct kt4_event *event)
{
	struct __test_metadata *_metadata = _metadata_arg;

	ASSERT_EQ(0, event->id);
}

TEST_F(spike, goes_back_under_a_blocked_reader)
{
	kt4_id *ids = spike(_metadata, LIB, SPIKE, 0);
	int64_t before = resident();

	ASSERT_GE(slots(LIB), SPIKE);
	block_for(_metadata, LIB, GIVEN_BACK_IN);
	EXPECT_GE(before - resident(), SPIKE * 36);
	EXPECT_LT(slots(LIB), 5000);
	free(ids);
}

TEST_F(spike, goes_back_in_a_loop_that_only_dispatches_when_told)
{
	struct pollfd polled = { .fd = kt4_fd(LIB), .events = POLLIN };
	int64_t end, longest = 0;

	free(spike(_metadata, LIB, SPIKE, 0));
	for (end = kt4_deadline(GIVEN_BACK_IN); kt4_now() < end;) {
		if (poll(&polled, 1, 1000)) {
			int64_t start = kt4_now();

			ASSERT_EQ(0, kt4_dispatch_at(LIB, no_event, _metadata, start));
			longest = kt4_now() - start > longest ? kt4_now() - start : longest;
		}
	}
	EXPECT_LT(slots(LIB), 5000);
	EXPECT_LT(longest, allowed(200 * USEC));
	EXPECT_EQ(0, poll(&polled, 1, 10000));
}

TEST_F(spike, goes_back_under_a_read_each_second)
{
	struct kt4_event event;

	free(spike(_metadata, LIB, SPIKE, 0));
	for (int i = 0; i < GIVEN_BACK_IN / SEC; i++) {
		sleep_for(SEC);
		ASSERT_EQ(0, kt4_next(LIB, &event, 0));
	}
	EXPECT_LT(slots(LIB), 5000);
}

TEST_F(spike, a_survivor_pins_one_page_and_still_fires)
{
	const uint32_t every = 2000, per_page = getpagesize() / sizeof(struct ktimer4_slot);
	kt4_id *ids = spike(_metadata, LIB, SPIKE, every), id;
	int64_t first;

	block_for(_metadata, LIB, GIVEN_BACK_IN);
	EXPECT_LE(slots(LIB), (SPIKE / every + 1) * per_page);

	/* The lowest free slots come first. */
	ASSERT_EQ(0, kt4_create(LIB, 0, &id));
	EXPECT_LT(id % KTIMER4_DEFAULT_TIMERS, per_page);

	first = kt4_deadline(SEC);
	for (uint32_t i = 0; i < SPIKE; i += every)
		ASSERT_EQ(1, kt4_reset_periodic(LIB, ids[i], first + i * USEC, HOUR));
	for (uint32_t i = 0; i < SPIKE; i += every)
		ASSERT_FIRES(&self->q, ids[i], first + i * USEC);
	free(ids);
}

TEST_F(spike, no_old_id_works_or_revives)
{
	kt4_id *old = spike(_metadata, LIB, SPIKE, 0), id;
	struct kt4_usage usage;
	struct kt4_timer timer;

	block_for(_metadata, LIB, GIVEN_BACK_IN);
	ASSERT_LT(slots(LIB), 5000);
	for (int round = 0; round < 2; round++) {
		for (uint32_t i = 0; i < SPIKE; i += 61) {
			ASSERT_EQ(-ENOENT, kt4_reset(LIB, old[i], 1));
			ASSERT_EQ(-ENOENT, kt4_stop(LIB, old[i]));
			ASSERT_EQ(-ENOENT, kt4_query(LIB, old[i], &timer));
			ASSERT_EQ(-ENOENT, kt4_delete(LIB, old[i]));
			/* A page that has gone reads as zeroes, which this would match. */
			ASSERT_EQ(-ENOENT, kt4_reset(LIB, i, KT4_NEVER));
			ASSERT_EQ(-ENOENT, kt4_stop(LIB, i));
			ASSERT_EQ(-ENOENT, kt4_delete(LIB, i));
		}
		for (uint32_t i = 0; !round && i < SPIKE; i++) {
			ASSERT_EQ(0, kt4_create(LIB, i, &id));
			ASSERT_EQ(0, kt4_reset_periodic(LIB, id, KT4_NEVER, i + 1));
		}
	}
	ASSERT_EQ(0, kt4_counts(LIB, &usage));
	EXPECT_EQ(SPIKE, usage.pending);
	EXPECT_LT(usage.slots, SPIKE + 4096);
	ASSERT_EQ(1, kt4_query(LIB, id, &timer));
	EXPECT_EQ(SPIKE, timer.period_ns);
	free(old);
}

static int count_timer(void *count, const struct kt4_timer *timer)
{
	*(uint32_t *)count += timer->id != 0;
	return 0;
}

TEST_F(spike, a_walk_after_shutdown_sees_only_survivors)
{
	uint32_t count = 0;

	free(spike(_metadata, LIB, SPIKE, SPIKE / 4));
	block_for(_metadata, LIB, GIVEN_BACK_IN);
	ASSERT_LT(slots(LIB), 5000);
	ASSERT_EQ(0, kt4_shutdown(LIB));
	ASSERT_EQ(0, kt4_for_each(LIB, count_timer, &count));
	EXPECT_EQ(4, count);
}

TEST_F(spike, what_was_reserved_stays)
{
	ASSERT_EQ(0, kt4_reserve(LIB, KEPT));
	free(spike(_metadata, LIB, SPIKE, 0));
	block_for(_metadata, LIB, GIVEN_BACK_IN);
	EXPECT_GE(slots(LIB), KEPT);
	EXPECT_LT(slots(LIB), KEPT + 1000);

	ASSERT_EQ(0, kt4_reserve(LIB, SPIKE));
	block_for(_metadata, LIB, GIVEN_BACK_IN);
	EXPECT_GE(slots(LIB), SPIKE);
}

TEST_F(spike, a_load_that_comes_each_second_keeps_its_pages)
{
	for (int i = 0; i < 12; i++) {
		free(spike(_metadata, LIB, KEPT, 0));
		block_for(_metadata, LIB, SEC);
		ASSERT_GE(slots(LIB), KEPT);
	}
}

static int delete_timer(void *q, const struct kt4_timer *timer)
{
	return kt4_delete(q, timer->id);
}

/* Each of these workers alone fits its user's limit. */
TEST(quota_goes_back_too)
{
	int64_t limit = module_param("max_user_timers");
	struct kt4_queue *q[4];
	int err = 0;

	set_module_param("max_user_timers", SPIKE * 3 / 2);
	for (size_t i = 0; !err && i < ARRAY_SIZE(q); i++) {
		struct kt4_event event;
		kt4_id id = 0;

		err = kt4_open(&q[i], NULL);
		for (int n = 0; !err && n < SPIKE; n++)
			err = kt4_create(q[i], 0, &id);
		if (!err)
			err = kt4_for_each(q[i], delete_timer, q[i]);
		if (!err)
			err = kt4_next(q[i], &event, kt4_deadline(GIVEN_BACK_IN));
	}
	set_module_param("max_user_timers", limit);
	EXPECT_EQ(0, err);
}

TEST(trim_refuses_what_is_not_slots_or_spare_words)
{
	const uint64_t page = getpagesize(), board = KTIMER4_DEFAULT_TIMERS * 32ULL;
	const struct ktimer4_trim bad[] = {
		{ .offset = 1, .length = page },
		{ .length = 1 },
		{ .length = page, .flags = 2 },
		{ .length = page, .pad = 1 },
		{ .length = board },
		{ .offset = board, .length = page },
		{ .offset = board + board / 4 + page, .length = page },
		{ .offset = -page, .length = 2 * page },
	};
	struct kt4_queue *q;

	ASSERT_EQ(0, kt4_open(&q, NULL));
	ASSERT_EQ(0, kt4_reserve(q, KEPT));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(-EINVAL, or_errno(ioctl(kt4_fd(q), KTIMER4_IOC_TRIM, &bad[i])));
	EXPECT_EQ(KEPT, fdinfo(kt4_fd(q), "slots"));
	kt4_close(q);
}

TEST_HARNESS_MAIN
