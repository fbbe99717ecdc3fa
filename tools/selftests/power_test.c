// SPDX-License-Identifier: GPL-2.0-only
/* Timers of every kind outlive CPU hotplug and system suspend. */
#include "harness.h"
#include "jumps.h"

#define HOME		2

enum role { LIVE, LATER, EARLIER, STOPPED, FAR, FARTHER, ROLES };

/* Each timer has a waiter, without which a channel timer would be in no heap. */
struct herd {
	struct queue queues[NR_BACKENDS];
	struct call waiters[NR_BACKENDS][ROLES];
	int64_t deadlines[ROLES];
	int64_t first_key;
	/* A waiter has a timer of its own, so these rely on a queue's entry alone. */
	struct queue polled[2];
};

/* Returns how many of the role's timers were pending. */
static int herd_reset(struct herd *herd, enum role role, int64_t deadline)
{
	int pending = 0;

	herd->deadlines[role] = deadline;
	for (int i = 0; i < NR_BACKENDS; i++)
		pending += queue_reset(&herd->queues[i], herd->waiters[i][role].id, deadline);
	return pending;
}

static void herd_open(struct __test_metadata *_metadata, struct herd *herd)
{
	pin_to_cpu(0);
	ASSERT_EQ(0, queue_open(&herd->polled[0], &plain_ops, NULL));
	ASSERT_EQ(0, queue_open(&herd->polled[1], &mapped_ops, NULL));
	watch_passively(herd->polled[0].fd);
	watch_passively(herd->polled[1].fd);
	for (int i = 0; i < NR_BACKENDS; i++) {
		struct queue *q = &herd->queues[i];

		ASSERT_EQ(0, queue_open(q, all_backends[i], NULL));
		for (int role = 0; role < ROLES; role++) {
			struct call *call = &herd->waiters[i][role];

			*call = (struct call){ .fn = call_wait, .q = q, .id = new_timer(q, role) };
			ASSERT_TRUE(call_blocks(call));
		}
	}
}

/* Fill HOME's heap, to be due in about @lead. Returns false if that took longer. */
static bool herd_arm(struct __test_metadata *_metadata, struct herd *herd, int64_t lead)
{
	int pending = 0;

	pin_to_cpu(HOME);
	for (int role = 0; role < ROLES; role++)
		ASSERT_EQ(0, herd_reset(herd, role, kt4_deadline(HOUR)));
	/* A mapped queue's timers are in no heap. */
	ASSERT_EQ((NR_BACKENDS - 1) * ROLES, cpu_counter(HOME, "len"));

	herd->first_key = kt4_deadline(lead);
	herd_reset(herd, STOPPED, herd->first_key);
	herd_reset(herd, LATER, herd->first_key + 10 * MSEC);
	herd_reset(herd, LIVE, herd->first_key + 20 * MSEC);
	herd_reset(herd, EARLIER, herd->first_key + 40 * MSEC);
	pending += herd_reset(herd, EARLIER, herd->first_key + 30 * MSEC);
	pending += herd_reset(herd, LATER, herd->first_key + 50 * MSEC);
	for (int i = 0; i < NR_BACKENDS; i++)
		pending += queue_stop(&herd->queues[i], herd->waiters[i][STOPPED].id);
	for (size_t i = 0; i < ARRAY_SIZE(herd->polled); i++)
		armed_timer(&herd->polled[i], 0, herd->first_key);
	pin_to_cpu(0);

	if (kt4_now() >= herd->first_key)
		return false;
	EXPECT_EQ(3 * NR_BACKENDS, pending);
	return true;
}

/* The role's timers fire once, at their last deadline. */
static void herd_fires(struct __test_metadata *_metadata, struct herd *herd, enum role role)
{
	for (int i = 0; i < NR_BACKENDS; i++) {
		struct call *call = &herd->waiters[i][role];
		struct kt4_event event;

		ASSERT_TRUE(eventually(call->done))
			TH_LOG("backend %d lost timer %d", i, role);
		EXPECT_EQ(1, call->result);
		EXPECT_EQ(herd->deadlines[role], call->event.deadline_ns);
		EXPECT_GE(call->returned_at, herd->deadlines[role]);
		EXPECT_EQ(0, queue_wait(call->q, call->id, &event, 0));
		EXPECT_EQ(0, queue_stop(call->q, call->id));
	}
}

static void herd_check(struct __test_metadata *_metadata, struct herd *herd)
{
	for (size_t i = 0; i < ARRAY_SIZE(herd->polled); i++)
		EXPECT_TRUE(eventually(fdinfo(herd->polled[i].fd, "fired") == 1));
	herd_fires(_metadata, herd, LIVE);
	herd_fires(_metadata, herd, LATER);
	herd_fires(_metadata, herd, EARLIER);
	for (int i = 0; i < NR_BACKENDS; i++)
		EXPECT_FALSE(herd->waiters[i][STOPPED].done);
}

/* From CPU 0, so that HOME's tick has to be moved from afar. */
static void herd_hasten(struct __test_metadata *_metadata, struct herd *herd, enum role role)
{
	EXPECT_EQ(NR_BACKENDS, herd_reset(herd, role, kt4_deadline(10 * MSEC)));
	herd_fires(_metadata, herd, role);
}

static void herd_close(struct herd *herd)
{
	for (size_t i = 0; i < ARRAY_SIZE(herd->polled); i++)
		queue_close(&herd->polled[i]);
	for (int i = 0; i < NR_BACKENDS; i++) {
		for (int role = 0; role < ROLES; role++) {
			queue_delete(&herd->queues[i], herd->waiters[i][role].id);
			call_finish(&herd->waiters[i][role]);
		}
		queue_close(&herd->queues[i]);
	}
}

FIXTURE(power) {
	struct herd herd;
};

FIXTURE_SETUP(power)
{
	if (nr_cpus() <= HOME)
		SKIP(return, "needs %d CPUs", HOME + 1);
}

FIXTURE_TEARDOWN(power)
{
	set_cpu_online(HOME, true);
}

/* Try @run with ever more time, until the timers were still ahead when it mattered. */
static void with_herd(struct __test_metadata *_metadata, struct herd *herd, int64_t lead,
		      bool (*run)(struct __test_metadata *_metadata, struct herd *herd))
{
	bool in_time = false;

	for (; !in_time; lead *= 2) {
		ASSERT_LT(lead, PATIENCE);
		ASSERT_TRUE(heaps_drain());
		herd_open(_metadata, herd);
		in_time = herd_arm(_metadata, herd, lead) && run(_metadata, herd);
		herd_close(herd);
	}
}

static bool expire_offline(struct __test_metadata *_metadata, struct herd *herd)
{
	bool in_time;

	ASSERT_EQ(0, set_cpu_online(HOME, false));
	in_time = kt4_now() < herd->first_key;
	herd_check(_metadata, herd);
	herd_hasten(_metadata, herd, FAR);
	EXPECT_NE(HOME, cpu_counter(HOME, "tick_cpu"));

	ASSERT_EQ(0, set_cpu_online(HOME, true));
	herd_hasten(_metadata, herd, FARTHER);
	EXPECT_EQ(HOME, cpu_counter(HOME, "tick_cpu"));
	return in_time;
}

TEST_F(power, expiry_while_cpu_is_offline)
{
	with_herd(_metadata, &self->herd, 400 * MSEC, expire_offline);
}

static bool expire_back_online(struct __test_metadata *_metadata, struct herd *herd)
{
	bool in_time;

	ASSERT_EQ(0, set_cpu_online(HOME, false));
	ASSERT_EQ(0, set_cpu_online(HOME, true));
	in_time = kt4_now() < herd->first_key;
	herd_check(_metadata, herd);
	return in_time;
}

TEST_F(power, expiry_after_cpu_is_back)
{
	with_herd(_metadata, &self->herd, 600 * MSEC, expire_back_online);
}

static bool expire_across_suspend(struct __test_metadata *_metadata, struct herd *herd)
{
	static int seconds = 2;
	int ret = suspend_for(seconds);

	if (ret == -EBUSY) {
		seconds *= 2;
		return false;
	}
	ASSERT_EQ(0, ret);
	herd_check(_metadata, herd);
	herd_hasten(_metadata, herd, FAR);
	EXPECT_EQ(HOME, cpu_counter(HOME, "tick_cpu"));
	return true;
}

TEST_F(power, suspend)
{
	if (!can_suspend())
		SKIP(return, "needs suspend, and a clock that can end it");
	TH_LOG("sleep state: %s", read_line("", "/sys/power/mem_sleep"));
	with_herd(_metadata, &self->herd, SEC, expire_across_suspend);
}

TEST_HARNESS_MAIN
