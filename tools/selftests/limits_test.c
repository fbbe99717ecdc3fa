// SPDX-License-Identifier: GPL-2.0-only
/* The limits on a queue, a user and a cgroup. */
#include <sys/fsuid.h>
#include <sys/stat.h>

#include "harness.h"
#include "load.h"

#define QUOTA 4096

enum { ROOT = 0, USER = 1000, OTHER_USER };

FIXTURE(limits) {
	int64_t max_timers, max_user_timers;
};

FIXTURE_VARIANT(limits) {
	const struct queue_ops *ops;
};

QUEUE_VARIANT(limits, plain);
QUEUE_VARIANT(limits, mapped);

FIXTURE_SETUP(limits)
{
	self->max_timers = module_param("max_timers");
	self->max_user_timers = module_param("max_user_timers");
}

/* In the parent, so that it runs however the case ends. */
FIXTURE_TEARDOWN_PARENT(limits)
{
	set_module_param("max_timers", self->max_timers);
	set_module_param("max_user_timers", self->max_user_timers);
	cgroup_remove();
	expect_oom_reports(false);
}

/* Files are still opened as root, since the device is root's alone. */
static bool become(uid_t uid)
{
	if (seteuid(ROOT) || setresuid(uid, uid, ROOT))
		return false;
	setfsuid(ROOT);
	return true;
}

/* Create timers, counting them in @made, until that fails. */
static int fill(struct queue *q, volatile int *made)
{
	kt4_id id;
	int ret;

	for (*made = 0; !(ret = queue_create(q, 0, &id)); ++*made)
		;
	return ret;
}

#define ASSERT_HOLDS(q, count, error)		\
do {						\
	int __made;				\
						\
	ASSERT_EQ(error, fill(q, &__made));	\
	ASSERT_EQ(count, __made);		\
} while (0)

TEST(the_device_is_for_root_alone)
{
	struct stat st;

	ASSERT_EQ(0, stat(KTIMER4_DEVICE, &st));
	EXPECT_EQ(0, st.st_uid);
	EXPECT_EQ(0600, st.st_mode & 0777);
}

TEST_F(limits, a_queue_may_ask_for_ten_million_timers)
{
	struct kt4_options options = { .max_timers = 10000000 };
	struct queue q;

	ASSERT_EQ(0, queue_open(&q, variant->ops, &options));
	EXPECT_EQ(10000000, fdinfo(q.fd, "max-timers"));
	queue_close(&q);
}

TEST_F(limits, a_full_queue_refuses_and_goes_on_working)
{
	struct kt4_options options = { .max_timers = 1001 };
	int64_t deadline;
	struct queue q;
	kt4_id id;

	ASSERT_EQ(0, queue_open(&q, variant->ops, &options));
	id = new_timer(&q, 0);
	ASSERT_HOLDS(&q, 1000, -ENOSPC);
	ASSERT_EQ(-ENOSPC, queue_after(&q, 0, 0));

	deadline = kt4_deadline(MSEC);
	ASSERT_EQ(0, queue_reset(&q, id, deadline));
	ASSERT_FIRES(&q, id, deadline);
	ASSERT_EQ(0, queue_sleep(&q, MSEC));
	ASSERT_EQ(0, queue_delete(&q, id));
	ASSERT_HOLDS(&q, 1, -ENOSPC);
	queue_close(&q);
}

TEST_F(limits, the_module_caps_each_queue)
{
	struct kt4_options options = { .max_timers = 501 };
	struct queue q;

	set_module_param("max_timers", 500);
	ASSERT_EQ(-E2BIG, queue_open(&q, variant->ops, &options));
	options.max_timers = UINT32_MAX;
	ASSERT_EQ(-E2BIG, queue_open(&q, variant->ops, &options));
	options.max_timers = 500;
	ASSERT_EQ(0, queue_open(&q, variant->ops, &options));
	ASSERT_HOLDS(&q, 500, -ENOSPC);
	queue_close(&q);

	ASSERT_EQ(0, queue_open(&q, variant->ops, NULL));
	ASSERT_HOLDS(&q, 500, -ENOSPC);
	queue_close(&q);
}

TEST_F(limits, a_quota_spans_queues_and_close_gives_it_back)
{
	const struct queue_ops *other_kind = variant->ops == &plain_ops ? &mapped_ops : &plain_ops;
	struct kt4_options quarter = { .max_timers = QUOTA / 4 };
	struct queue first, second;

	set_module_param("max_user_timers", QUOTA);
	ASSERT_TRUE(become(USER));
	ASSERT_EQ(0, queue_open(&first, other_kind, &quarter));
	ASSERT_EQ(0, queue_open(&second, variant->ops, NULL));
	ASSERT_HOLDS(&first, QUOTA / 4, -ENOSPC);
	ASSERT_HOLDS(&second, QUOTA * 3 / 4, -EDQUOT);
	ASSERT_EQ(-EDQUOT, queue_after(&second, 0, 0));

	queue_close(&first);
	ASSERT_HOLDS(&second, QUOTA / 4, -EDQUOT);
	queue_close(&second);
	ASSERT_EQ(0, queue_open(&first, variant->ops, NULL));
	ASSERT_HOLDS(&first, QUOTA, -EDQUOT);
	queue_close(&first);
}

TEST_F(limits, each_user_has_a_quota_of_their_own)
{
	static const uid_t users[] = { USER, OTHER_USER, ROOT };
	struct queue queues[ARRAY_SIZE(users)];

	set_module_param("max_user_timers", QUOTA);
	for (size_t i = 0; i < ARRAY_SIZE(users); i++) {
		ASSERT_TRUE(become(users[i]));
		ASSERT_EQ(0, queue_open(&queues[i], variant->ops, NULL));
		ASSERT_HOLDS(&queues[i], QUOTA, -EDQUOT);
	}

	/* The refund goes to the opener, whoever closes. */
	ASSERT_TRUE(become(OTHER_USER));
	queue_close(&queues[0]);
	ASSERT_HOLDS(&queues[1], 0, -EDQUOT);
	ASSERT_TRUE(become(USER));
	ASSERT_EQ(0, queue_open(&queues[0], variant->ops, NULL));
	ASSERT_HOLDS(&queues[0], QUOTA, -EDQUOT);
	for (size_t i = 0; i < ARRAY_SIZE(users); i++)
		queue_close(&queues[i]);
}

TEST_F(limits, lowering_the_quota_spares_existing_timers)
{
	int64_t due = kt4_deadline(50 * MSEC);
	struct queue q;
	int made;

	ASSERT_EQ(0, queue_open(&q, variant->ops, NULL));
	arm_crowd(&q, QUOTA, due, 0, 0);
	set_module_param("max_user_timers", 1);
	ASSERT_EQ(-EDQUOT, fill(&q, &made));
	ASSERT_EQ(NULL, collect_crowd(&q, QUOTA, due, 0));
	queue_close(&q);
}

/* A timer is a slot's worth of words, with a heap entry and its position or else a period. */
static int least_bytes(const struct queue_ops *ops)
{
	return sizeof(struct ktimer4_slot) + (ops == &plain_ops ? 24 : 8);
}

TEST_F(limits, timers_are_charged_to_the_cgroup_until_close)
{
	const int64_t count = 65536, least = count * least_bytes(variant->ops);
	struct queue q;
	int64_t before;

	cgroup_create("max");
	cgroup_enter();
	before = cgroup_usage();
	ASSERT_EQ(0, queue_open(&q, variant->ops, NULL));
	arm_crowd(&q, count, KT4_NEVER, 0, 0);
	EXPECT_GE(cgroup_usage(), before + least - MIB / 4);
	queue_close(&q);
	EXPECT_TRUE(eventually(cgroup_usage() <= before + 3 * MIB / 2));
	cgroup_remove();
}

/* A cgroup at its limit gets ENOMEM, or loses the process to the OOM killer. */
TEST_F(limits, only_the_cgroup_suffers_at_its_memory_limit)
{
	int64_t due = kt4_deadline(50 * MSEC);
	int *made = shared_alloc(sizeof(*made));
	struct queue q;
	pid_t child;
	int status;

	ASSERT_EQ(0, queue_open(&q, variant->ops, NULL));
	arm_crowd(&q, QUOTA, due, 0, 0);
	cgroup_create("8M");
	expect_oom_reports(true);
	child = fork();
	if (!child) {
		cgroup_enter();
		_exit(queue_open(&q, variant->ops, NULL) ? 0 : -fill(&q, made));
	}
	status = reap(child);
	TH_LOG("%d timers in 8 MiB, then status %d", *made, status);
	if (status != ENOMEM) {
		ASSERT_EQ(128 + SIGKILL, status);
		ASSERT_STREQ("1", read_line("oom_kill ", CGROUP "/memory.events"));
	}
	EXPECT_GT(*made, 8 * MIB / 1024);
	EXPECT_LT(*made, 8 * MIB / least_bytes(variant->ops));
	EXPECT_TRUE(eventually(cgroup_usage() <= 3 * MIB / 2));

	ASSERT_EQ(NULL, collect_crowd(&q, QUOTA, due, 0));
	arm_crowd(&q, QUOTA, due, 0, 0);
	ASSERT_EQ(NULL, collect_crowd(&q, QUOTA, due, 0));
	queue_close(&q);
}

TEST_HARNESS_MAIN
