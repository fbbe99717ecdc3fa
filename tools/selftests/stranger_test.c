// SPDX-License-Identifier: GPL-2.0-only
/* What a process can do with the descriptor of another's queue, or one that it has only opened. */
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/prctl.h>

#include "harness.h"
#include "load.h"

#define NOBODY 65534

QUEUE_FIXTURE(stranger);
QUEUE_VARIANT(stranger, mapped);

static int list(int fd)
{
	struct ktimer4_timer timer;
	struct ktimer4_list list = { .timers = (uintptr_t)&timer, .count = 1 };

	return device_ioctl(fd, KTIMER4_IOC_LIST, &list);
}

/* What LIST gives to a child that runs as @uid. */
static int list_as(int fd, uid_t uid)
{
	pid_t child = fork_tied();

	if (!child)
		_exit(setgid(uid) || setuid(uid) ? EIO : list(fd));
	return (int8_t)reap(child);
}

TEST_F(stranger, a_worker_does_not_see_the_cookies_of_its_parent)
{
	new_timer(&self->q, 7);
	EXPECT_EQ(1, list_as(self->q.fd, 0));
	EXPECT_EQ(-EPERM, list_as(self->q.fd, NOBODY));

	/* Having been root, the parent may still hold secrets. */
	ASSERT_EQ(0, setgid(NOBODY));
	ASSERT_EQ(0, setuid(NOBODY));
	EXPECT_EQ(1, list(self->q.fd));
	EXPECT_EQ(-EPERM, list_as(self->q.fd, NOBODY));

	ASSERT_EQ(0, prctl(PR_SET_DUMPABLE, 1));
	EXPECT_EQ(1, list_as(self->q.fd, NOBODY));
}

static void ask_for_signals(struct __test_metadata *_metadata, int fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	int set = epoll_create1(0);

	ASSERT_EQ(0, epoll_ctl(set, EPOLL_CTL_ADD, fd, &event));
	ASSERT_EQ(1, epoll_wait(set, &event, 1, PATIENCE / MSEC));
	while (epoll_wait(set, &event, 1, 20))
		;
	count_signal(SIGIO, 0);
	ASSERT_EQ(0, fcntl(fd, F_SETOWN, getpid()));
	ASSERT_EQ(0, fcntl(fd, F_SETFL, O_ASYNC));
	EXPECT_EQ(1, signals_seen(SIGIO));
	/* A visit would have left timers due, and called all the watchers anew. */
	EXPECT_EQ(0, epoll_wait(set, &event, 1, 20));
}

TEST_F(stranger, asking_for_signals_is_no_visit)
{
	pid_t child;

	free(armed_timers(&self->q, 1000, kt4_deadline(10 * MSEC), 0));
	child = fork_tied();
	if (!child) {
		ask_for_signals(_metadata, self->q.fd);
		_exit(_metadata->exit_code);
	}
	ASSERT_EQ(0, reap(child));
}

/* All misc devices open under one mutex, so a cgroup's reclaim must not happen there. */
TEST(opening_the_device_allocates_nothing)
{
	enum { COUNT = 2000 };
	int64_t before, opened;
	int fds[COUNT];

	allow_open_files(2 * COUNT);
	cgroup_create("max");
	cgroup_enter();
	before = cgroup_usage();
	for (int i = 0; i < COUNT; i++)
		fds[i] = device_open(0);
	opened = cgroup_usage();
	for (int i = 0; i < COUNT; i++)
		EXPECT_EQ(0, list(fds[i]));
	/* What is left is the kernel's own file. */
	EXPECT_LT(2 * (opened - before), cgroup_usage() - opened);
	cgroup_remove();
}

TEST_HARNESS_MAIN
