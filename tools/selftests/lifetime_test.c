// SPDX-License-Identifier: GPL-2.0-only
/* What keeps a queue and the module alive: fork, exec, close and mappings. */
#include <fcntl.h>
#include <sys/syscall.h>

#include "harness.h"

DEVICE_FIXTURE(lifetime);

TEST_F(lifetime, close_in_a_child_spares_the_parent)
{
	kt4_id id = armed_timer(&self->q, 0, 1);
	pid_t child = fork();

	if (!child) {
		queue_close(&self->q);
		_exit(0);
	}
	ASSERT_EQ(0, reap(child));
	ASSERT_FIRES(&self->q, id, 1);
	ASSERT_EQ(0, queue_reset(&self->q, id, 2));
	ASSERT_FIRES(&self->q, id, 2);
}

TEST_F(lifetime, close_empties_the_heaps)
{
	ASSERT_TRUE(heaps_drain());
	free(armed_timers(&self->q, 100, kt4_deadline(HOUR), 1));
	if (variant->ops == &plain_ops)
		ASSERT_EQ(100, counter("len"));
	queue_close(&self->q);
	ASSERT_TRUE(heaps_drain());
	ASSERT_EQ(0, counter("zombies"));
}

static int module_users(void)
{
	return atoi(read_line("", "/sys/module/ktimer4/refcnt"));
}

static int rmmod(void)
{
	return or_errno(syscall(SYS_delete_module, "ktimer4", O_NONBLOCK));
}

/* Another module may be using ours, so the count shows that the queue is a reason too. */
TEST_F(lifetime, rmmod_is_refused_while_open)
{
	int users = module_users();

	ASSERT_GT(users, 0);
	ASSERT_EQ(-EWOULDBLOCK, rmmod());
	queue_close(&self->q);
	ASSERT_TRUE(eventually(module_users() < users));
}

TEST(mapping_outlives_close_and_pins_the_module)
{
	int users = module_users();
	struct raw_queue raw;

	raw_open(&raw, 1, 1);
	raw.slots[0].data = 42;
	raw.slots[0].when = kt4_deadline(5 * MSEC);
	ASSERT_EQ(0, device_ioctl_value(raw.fd, KTIMER4_IOC_SYNC, 0));
	ASSERT_EQ(0, close(raw.fd));
	sleep_for(20 * MSEC);

	ASSERT_EQ(42, raw.slots[0].data);
	raw.slots[0].when = KTIMER4_IDLE;
	ASSERT_GT(module_users(), users);
	ASSERT_EQ(-EWOULDBLOCK, rmmod());
	ASSERT_EQ(0, munmap(raw.slots, raw.size));
	ASSERT_TRUE(eventually(module_users() <= users));
}

QUEUE_FIXTURE(library);
QUEUE_VARIANT(library, mapped);

static bool device_is_mapped(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	bool found = false;
	char line[256];

	while (fgets(line, sizeof(line), maps))
		found |= !!strstr(line, KTIMER4_DEVICE);
	fclose(maps);
	return found;
}

TEST_F(library, child_gets_echild_and_no_mapping)
{
	struct kt4_queue *q = self->q.priv;
	kt4_id id = armed_timer(&self->q, 0, 1);
	struct kt4_arm arm = { .id = id };
	struct kt4_event event;
	pid_t child;

	ASSERT_TRUE(device_is_mapped());
	child = fork();
	if (!child) {
		EXPECT_FALSE(device_is_mapped());
		EXPECT_EQ(-ECHILD, kt4_fd(q));
		EXPECT_EQ(-ECHILD, kt4_sleep(q, HOUR));
		EXPECT_EQ(-ECHILD, kt4_after(q, 0, 0));
		EXPECT_EQ(-ECHILD, kt4_reset(q, id, 2));
		EXPECT_EQ(-ECHILD, kt4_reset_periodic(q, id, 2, 1));
		EXPECT_EQ(-ECHILD, kt4_arm_batch(q, &arm, 1));
		EXPECT_EQ(-ECHILD, kt4_stop(q, id));
		EXPECT_EQ(-ECHILD, kt4_delete(q, id));
		EXPECT_EQ(-ECHILD, kt4_next(q, &event, 0));
		EXPECT_EQ(-ECHILD, kt4_wait(q, id, &event, 0));
		EXPECT_EQ(-ECHILD, kt4_create(q, 0, &id));
		EXPECT_EQ(-ECHILD, kt4_shutdown(q));
		kt4_close(q);

		/* It can have a queue of its own. */
		EXPECT_EQ(0, kt4_open(&q, NULL));
		EXPECT_EQ(0, kt4_after(q, 0, 0));
		EXPECT_EQ(1, kt4_next(q, &event, 0));
		_exit(_metadata->exit_code);
	}
	ASSERT_EQ(0, reap(child));
	ASSERT_FIRES(&self->q, id, 1);
	ASSERT_QUIET(&self->q, 0);
}

TEST_F(library, descriptor_closes_on_exec)
{
	char command[96];
	int kept = dup(self->q.fd);

	snprintf(command, sizeof(command), "test -e /proc/self/fd/%d -a ! -e /proc/self/fd/%d",
		 kept, self->q.fd);
	ASSERT_EQ(0, system(command));
}

TEST_F(library, close_shuts_down_for_other_holders)
{
	int copy = dup(self->q.fd);

	armed_timer(&self->q, 0, kt4_deadline(HOUR));
	queue_close(&self->q);
	ASSERT_TRUE(poll_until(copy, 0) & POLLHUP);
	ASSERT_TRUE(heaps_drain());
	ASSERT_FALSE(device_is_mapped());
}

TEST_HARNESS_MAIN
