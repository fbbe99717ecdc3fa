// SPDX-License-Identifier: GPL-2.0-only
/* Every kind of watcher gets its event on time, however many stale keys lie ahead of it. */
#include <fcntl.h>
#include <sys/param.h>

#include "counted.h"
#include "ring.h"
#include "ways.h"

/*
 * A herd takes about a millisecond to work through. If it goes stale early,
 * that is done ahead of time, and the true timers may touch it. If it goes
 * stale at the last moment, the gap leaves time for that.
 */
#define HERD_OF(...)	{ .size = 4000, .lead = 2 * SEC, __VA_ARGS__ }
#define EARLY		.notice = SEC, .gap = 1
#define SUDDEN		.notice = 30 * MSEC, .gap = 10 * MSEC

static const struct scene_plan plans[] = {
	HERD_OF(EARLY),
	HERD_OF(EARLY, .stopped = true, .between = true),
	HERD_OF(SUDDEN, .between = true),
	HERD_OF(SUDDEN, .stopped = true),
};

static void open_scene(struct scene *scene, const struct queue_ops *ops, struct scene_plan plan)
{
	plan.lead = allowed(plan.lead);
	plan.notice = allowed(plan.notice);
	plan.gap = allowed(plan.gap);
	scene_open(scene, ops, &plan);
}

WAY_FIXTURE(stale);

TEST_F(stale, true_timers_are_on_time)
{
	const struct way *way = variant->way;
	struct scene scene;
	const char *fault;

	if (!way_is_available(variant->way))
		SKIP(return, "the kernel has no aio");
	/* The watchers inherit this, and so wait for no kernel worker. */
	set_fifo(1);
	for (size_t i = 0; i < ARRAY_SIZE(plans); i++) {
		for (int rival_first = 0; rival_first <= !!way->rival; rival_first++) {
			open_scene(&scene, variant->ops, plans[i]);
			ASSERT_TRUE(way_watch(way, &scene, rival_first));
			fault = way_fault(way, variant->ops, &scene);
			ASSERT_EQ(NULL, fault) TH_LOG("%s: %s", scene_name(&scene), fault);
			if (way->comes_late)
				continue;
			EXPECT_LT(MAX(scene.lateness[AHEAD], scene.lateness[BEHIND]),
				  allowed(ON_TIME + way->delay))
				TH_LOG("%s", scene_name(&scene));
		}
	}
}

DEVICE_FIXTURE(readers);

static int call_record_next(struct call *call)
{
	int ret = call_next(call);

	if (ret == 1)
		scene_record(call->arg, &call->event);
	return ret;
}

/* Keep the readers off the CPU while the herd's keys come due, and signal one of them. */
static void signal_a_woken_reader(struct __test_metadata *_metadata, struct scene *scene,
				  int leaver)
{
	const int64_t held = allowed(ON_TIME);
	struct call readers[2];

	set_fifo(1);
	for (int i = 0; i < 2; i++) {
		readers[i] = (struct call){ .fn = call_record_next, .q = &scene->q, .arg = scene };
		ASSERT_TRUE(call_blocks(&readers[i]));
	}
	set_fifo(2);
	ASSERT_TRUE(scene_play(scene));
	sleep_until(scene->due[HERD] - held);
	work_until(scene->due[HERD] + held);
	ASSERT_EQ(0, pthread_kill(readers[leaver].thread, SIGUSR1));

	sleep_until(scene->due[BEHIND] + SEC);
	EXPECT_EQ(1, scene->events[BEHIND]) TH_LOG("%s", scene_name(scene));
	EXPECT_LT(scene->lateness[BEHIND], held + allowed(ON_TIME)) TH_LOG("%s", scene_name(scene));
	ASSERT_EQ(0, queue_shutdown(&scene->q));
	for (int i = 0; i < 2; i++)
		call_finish(&readers[i]);
}

TEST_F(readers, one_that_leaves_by_signal_passes_its_wake_up_on)
{
	static const struct scene_plan lone[] = { HERD_OF(EARLY), HERD_OF(SUDDEN) };
	struct scene scene;

	count_signal(SIGUSR1, 0);
	for (size_t i = 0; i < ARRAY_SIZE(lone); i++) {
		for (int leaver = 0; leaver < 2; leaver++) {
			open_scene(&scene, variant->ops, lone[i]);
			signal_a_woken_reader(_metadata, &scene, leaver);
			scene_close(&scene);
		}
	}
}

static long times_blocked(const struct call *call)
{
	return atol(read_line("voluntary_ctxt_switches:", "/proc/%d/status", call->tid));
}

TEST_F(readers, one_event_wakes_two_of_a_pool_at_most)
{
	enum { POOL = 32 };
	int64_t deadline = kt4_deadline(SEC);
	int woken = 0, served = 0;
	struct call pool[POOL];
	long blocked[POOL];

	armed_timer(&self->q, 0, deadline);
	for (int i = 0; i < POOL; i++) {
		pool[i] = (struct call){ .fn = call_next, .q = &self->q };
		ASSERT_TRUE(call_blocks(&pool[i]));
	}
	for (int i = 0; i < POOL; i++)
		blocked[i] = times_blocked(&pool[i]);
	ASSERT_LT(kt4_now(), deadline);

	sleep_until(deadline + SEC);
	for (int i = 0; i < POOL; i++) {
		served += pool[i].done && pool[i].result == 1;
		woken += pool[i].done || times_blocked(&pool[i]) != blocked[i];
	}
	EXPECT_EQ(1, served);
	EXPECT_LE(woken, 2);
	ASSERT_EQ(0, queue_shutdown(&self->q));
	for (int i = 0; i < POOL; i++)
		call_finish(&pool[i]);
}

/* After 128 wake-ups that bring nothing, io_uring would hand the read to a worker thread. */
TEST(a_plain_queue_wakes_nobody_for_an_extended_timer)
{
	struct ktimer4_event event;
	int64_t deadline = 0;
	struct ring ring;
	struct queue q;
	kt4_id id;

	ASSERT_EQ(0, queue_open(&q, &plain_ops, NULL));
	id = new_timer(&q, 0);
	count_signal(SIGIO, 0);
	ASSERT_EQ(0, fcntl(q.fd, F_SETOWN, getpid()));
	ASSERT_EQ(0, fcntl(q.fd, F_SETFL, O_ASYNC));
	ring_open(&ring);
	ring_submit_read(&ring, q.fd, &event, sizeof(event));

	for (int i = 0; i < 500; i++) {
		deadline = kt4_deadline(30 * MSEC);
		ASSERT_EQ(i > 0, queue_reset(&q, id, deadline));
		sleep_for(20 * MSEC);
	}
	EXPECT_EQ(0, signals_seen(SIGIO));
	EXPECT_STREQ("1", read_line("Threads:\t", "/proc/self/status"));
	ASSERT_EQ((int)sizeof(event), ring_complete(&ring));
	ASSERT_ON_TIME(kt4_now(), deadline);
	EXPECT_EQ(1, signals_seen(SIGIO));
	ring_close(&ring);
	queue_close(&q);
}

TEST_HARNESS_MAIN
