// SPDX-License-Identifier: GPL-2.0-only
/* What the library adds to a mapped queue. */
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "disturb.h"
#include "harness.h"

LIBRARY_FIXTURE(library);

QUEUE_FIXTURE(module);
QUEUE_VARIANT(module, mapped);

TEST(deadline_saturates)
{
	int64_t before = kt4_now();

	EXPECT_GE(kt4_deadline(SEC), before + SEC);
	EXPECT_GE(kt4_deadline(INT64_MIN), before);
	EXPECT_LE(kt4_deadline(INT64_MIN), kt4_now());
	EXPECT_EQ(KT4_NEVER, kt4_deadline(INT64_MAX));
	EXPECT_EQ(KT4_NEVER, kt4_deadline(INT64_MAX - before + 1));
}

TEST(unknown_options_are_refused)
{
	struct kt4_queue *q;

	for (size_t i = 0; i < ARRAY_SIZE(((struct kt4_options *)0)->reserved); i++) {
		struct kt4_options options = {};

		options.reserved[i] = 1;
		ASSERT_EQ(-EINVAL, kt4_open(&q, &options));
	}
	for (uint64_t flag = KT4_REALTIME << 1; flag; flag <<= 1)
		ASSERT_EQ(-EINVAL, kt4_open(&q, &(struct kt4_options){ .flags = flag }));
}

TEST(missing_device_says_what_to_do)
{
	struct kt4_queue *q;

	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	ASSERT_EQ(0, mount(NULL, "/dev", NULL, MS_PRIVATE, NULL));
	ASSERT_EQ(0, mount("empty", "/dev", "tmpfs", 0, NULL));
	ASSERT_EQ(-ENODEV, kt4_open(&q, NULL));
	ASSERT_NE(NULL, strstr(kt4_strerror(-ENODEV), "modprobe ktimer4"));
}

TEST(lack_of_permission_says_what_to_do)
{
	struct kt4_queue *q;
	struct stat device;

	ASSERT_EQ(0, stat(KTIMER4_DEVICE, &device));
	ASSERT_EQ(0, device.st_mode & 0007);
	ASSERT_EQ(0, setgid(65534));
	ASSERT_EQ(0, setuid(65534));
	ASSERT_EQ(-EACCES, kt4_open(&q, NULL));
	ASSERT_NE(NULL, strstr(kt4_strerror(-EACCES), KTIMER4_DEVICE));
	ASSERT_NE(NULL, strstr(kt4_strerror(-EACCES), "group"));
}

/* Allow one more descriptor at a time. A failure that leaked one would use that up. */
TEST_F(library, open_reports_a_lack_of_descriptors)
{
	struct rlimit limit;
	rlim_t first_free;
	int ret;

	queue_close(&self->q);
	first_free = dup(0);
	close(first_free);
	ASSERT_EQ(0, getrlimit(RLIMIT_NOFILE, &limit));
	for (limit.rlim_cur = first_free;; limit.rlim_cur++) {
		struct queue q;

		ASSERT_LE(limit.rlim_cur, first_free + 3);
		ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &limit));
		ret = queue_open(&q, variant->ops, NULL);
		if (!ret)
			break;
		ASSERT_EQ(-EMFILE, ret);
	}
	ASSERT_GT(limit.rlim_cur, first_free);
}

TEST(each_error_of_the_library_has_advice)
{
	static const int errors[] = { LIBRARY_ERRORS };

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		EXPECT_STRNE(strerror(errors[i]), kt4_strerror(-errors[i]));
}

TEST(every_error_has_a_message)
{
	static const int odd[] = { 0, 1, -4095, INT32_MIN, INT32_MAX };

	for (int error = -EHWPOISON; error < 0; error++)
		ASSERT_NE('\0', *kt4_strerror(error));
	for (size_t i = 0; i < ARRAY_SIZE(odd); i++)
		ASSERT_NE('\0', *kt4_strerror(odd[i]));
}

TEST_F(library, batch_reports_each_result)
{
	struct kt4_arm arms[] = {
		{ .cookie = 10, .deadline_ns = 1 },
		{ .deadline_ns = 2 },
		{ .id = UINT64_MAX, .deadline_ns = 1 },
		{ .cookie = 13, .deadline_ns = 1, .period_ns = -1 },
		{ .cookie = 14, .deadline_ns = 3, .period_ns = 1000 * HOUR },
		{ .cookie = 15, .deadline_ns = 1 },
	};
	static const int results[] = { 0, 1, -ENOENT, -EINVAL, 0, -ENOSPC };
	struct kt4_event event;

	REOPEN(.max_timers = 3);
	arms[1].id = armed_timer(&self->q, 11, kt4_deadline(HOUR));
	ASSERT_EQ(0, kt4_arm_batch(LIB, arms, 0));
	ASSERT_EQ(-ENOENT, kt4_arm_batch(LIB, arms, ARRAY_SIZE(arms)));
	for (size_t i = 0; i < ARRAY_SIZE(arms); i++) {
		ASSERT_EQ(results[i], arms[i].result)
			TH_LOG("in arm %zu", i);
		if (results[i] < 0)
			continue;
		ASSERT_EQ(1, queue_wait(&self->q, arms[i].id, &event, 0));
		ASSERT_EQ(10 + i, event.cookie);
		ASSERT_EQ(arms[i].deadline_ns, event.deadline_ns);
		ASSERT_EQ(arms[i].period_ns > 0, queue_stop(&self->q, arms[i].id));
	}
	ASSERT_QUIET(&self->q, 0);
}

TEST_F(library, batch_may_exceed_the_devices_limit)
{
	enum { COUNT = 2 * KTIMER4_BATCH_MAX + 1 };
	struct kt4_arm *arms = zalloc(COUNT, sizeof(*arms));
	struct kt4_event event;

	for (int i = 0; i < COUNT; i++)
		arms[i] = (struct kt4_arm){ .cookie = i, .deadline_ns = 1 + i };
	ASSERT_EQ(0, kt4_arm_batch(LIB, arms, COUNT));
	for (int i = 0; i < COUNT; i++) {
		ASSERT_EQ(1, queue_next(&self->q, &event, 0));
		ASSERT_LT(event.cookie, COUNT);
		ASSERT_EQ(arms[event.cookie].id, event.id);
		arms[event.cookie].id = 0;
	}
	ASSERT_QUIET(&self->q, 0);
	free(arms);
}

TEST_F(library, timers_armed_in_a_burst_come_in_order)
{
	enum { COUNT = 5000, STRIDE = 2003 };
	kt4_id *ids = armed_timers(&self->q, COUNT, kt4_deadline(HOUR), 0);
	int64_t lead = 10 * MSEC, start;
	struct kt4_event event;

	do {
		lead *= 2;
		start = kt4_deadline(lead);
		for (int i = COUNT - 1; i >= 0; i--)
			ASSERT_EQ(1, kt4_reset(LIB, ids[i], start + i * STRIDE % COUNT * USEC));
	} while (kt4_now() >= start);

	for (int i = 0; i < COUNT; i++) {
		ASSERT_EQ(1, kt4_next(LIB, &event, kt4_deadline(PATIENCE)));
		ASSERT_EQ(start + i * USEC, event.deadline_ns);
	}
	ASSERT_GE(kt4_now(), event.deadline_ns);
	free(ids);
}

/* Nobody reads the queue, so nothing but the call itself can notice the deadline. */
TEST_F(library, wait_that_does_not_block_sees_a_due_timer)
{
	enum { COUNT = 100 };
	int64_t deadline = kt4_deadline(5 * MSEC);
	kt4_id *ids = armed_timers(&self->q, COUNT, deadline, 0);
	struct kt4_event event;

	sleep_until(deadline);
	for (int i = 0; i < COUNT; i++) {
		ASSERT_EQ(1, kt4_wait(LIB, ids[i], &event, 0));
		ASSERT_EQ(deadline, event.deadline_ns);
	}
	ASSERT_QUIET(&self->q, MSEC);
	free(ids);
}

TEST_F(library, stalled_reader_does_not_hold_up_another)
{
	struct call first = { .fn = call_next, .q = &self->q }, second = first;

	ASSERT_TRUE(call_blocks(&first));
	ASSERT_TRUE(call_blocks(&second));
	stall(&first);
	armed_timer(&self->q, 0, kt4_deadline(MSEC));
	EXPECT_TRUE(eventually(second.done));
	resume();
	ASSERT_EQ(-EINTR, call_finish(&first));
	ASSERT_EQ(1, call_finish(&second));
}

#define PLAYERS 4

static _Atomic kt4_id spare;

/* Swap a new timer for the spare one, which another thread is likely to have made. */
static int replace_spare(struct call *call)
{
	int ret = 0;

	for (int i = 0; ret >= 0 && i < 20000; i++) {
		kt4_id id;

		ret = queue_create(call->q, 0, &id) ?:
		      queue_delete(call->q, atomic_exchange(&spare, id));
	}
	return ret;
}

TEST_F(library, threads_can_use_every_slot_and_no_more)
{
	struct call players[PLAYERS];
	kt4_id id;

	REOPEN(.max_timers = PLAYERS + 1);
	spare = new_timer(&self->q, 0);
	for (int i = 0; i < PLAYERS; i++) {
		players[i] = (struct call){ .fn = replace_spare, .q = &self->q };
		call_start(&players[i]);
	}
	for (int i = 0; i < PLAYERS; i++)
		EXPECT_EQ(0, call_finish(&players[i]));
	for (int i = 0; i < PLAYERS; i++)
		ASSERT_EQ(0, kt4_create(LIB, 0, &id));
	ASSERT_EQ(-ENOSPC, kt4_create(LIB, 0, &id));
}

/*
 * Reaching the last generation would take years, so write it into the slot's
 * tag, which holds the id above its low 8 bits on a queue this small.
 */
TEST_F(module, ids_do_not_wrap)
{
	enum { ROUNDS = 8 };
	kt4_id ids[ROUNDS], slot, id;
	struct raw_queue raw;

	REOPEN(.max_timers = 2);
	raw_map(&raw, self->q.fd);
	slot = new_timer(&self->q, 0) & 0xff;
	id = (UINT64_MAX - 2) << 8;
	raw.slots[slot].tag = id | (raw.slots[slot].tag & 0xff);
	id |= slot;

	for (int i = 0; i < ROUNDS; i++) {
		ids[i] = id;
		ASSERT_EQ(0, queue_reset(&self->q, id, 1 + i));
		for (int older = 0; older < i; older++)
			ASSERT_EQ(-ENOENT, queue_stop(&self->q, ids[older]));
		ASSERT_FIRES(&self->q, id, 1 + i);
		ASSERT_EQ(0, queue_delete(&self->q, id));
		id = new_timer(&self->q, 0);
	}

	/* The slot served its last generation and was retired. */
	ASSERT_EQ(UINT64_MAX << 8 | slot, ids[2]);
	ASSERT_NE(slot, id & 0xff);
	ASSERT_EQ(-ENOSPC, queue_create(&self->q, 0, &id));
}

TEST_HARNESS_MAIN
