// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stale keys hide no event from any kind of watcher, and raise no false alarm.
 * counted/stale_test.c checks the times.
 */
#include "harness.h"
#include "ways.h"

WAY_FIXTURE(watchers);

static void watch(struct __test_metadata *_metadata, const struct queue_ops *ops,
		  const struct way *way, struct scene_plan *plan, bool rival_first)
{
	struct scene scene;
	const char *fault;

	/* A slow or stalled machine needs longer to set the scene. */
	for (plan->lead = 16 * MSEC;; plan->lead *= 2) {
		ASSERT_LT(plan->lead, PATIENCE);
		plan->notice = plan->lead;
		scene_open(&scene, ops, plan);
		if (way_watch(way, &scene, rival_first))
			break;
	}
	fault = way_fault(way, ops, &scene);
	ASSERT_EQ(NULL, fault) TH_LOG("%s: %s", scene_name(&scene), fault);
}

TEST_F(watchers, get_the_true_timers_and_no_others)
{
	struct scene_plan extended = { .size = 500, .between = true, .gap = MSEC };
	struct scene_plan stopped = { .size = 500, .stopped = true, .gap = MSEC };

	if (!way_is_available(variant->way))
		SKIP(return, "the kernel has no aio");
	for (int rival_first = 0; rival_first <= !!variant->way->rival; rival_first++) {
		watch(_metadata, variant->ops, variant->way, &extended, rival_first);
		watch(_metadata, variant->ops, variant->way, &stopped, rival_first);
	}
}

TEST_HARNESS_MAIN
