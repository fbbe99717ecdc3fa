// SPDX-License-Identifier: GPL-2.0-only
/* Library queues in a process that drops its rights, forks or execs. */
#include <fcntl.h>

#include "harness.h"

#define NOBODY 65534

QUEUE_FIXTURE(daemon);
QUEUE_VARIANT(daemon, mapped);

static bool fires(struct kt4_queue *q)
{
	struct kt4_event event;

	return !kt4_after(q, MSEC, 7) && kt4_next(q, &event, kt4_deadline(PATIENCE)) == 1 &&
	       event.cookie == 7;
}

static void be_a_worker(struct __test_metadata *_metadata, int fd)
{
	struct kt4_watchdog *dog;
	struct kt4_queue *q;

	EXPECT_EQ(-ENODEV, kt4_open(&q, NULL));
	ASSERT_EQ(0, kt4_open_via(fd, &q, NULL));
	EXPECT_EQ(KT4_BACKEND_MODULE, kt4_backend(q));
	EXPECT_TRUE(fcntl(kt4_fd(q), F_GETFD) & FD_CLOEXEC);
	EXPECT_TRUE(fires(q));

	count_signal(SIGUSR1, 0);
	ASSERT_EQ(0, kt4_watchdog_open_via(fd, &dog, MSEC, SIGUSR1, 0));
	EXPECT_EQ(0, kt4_watchdog_kick(dog));
	EXPECT_TRUE(eventually(signals_seen(SIGUSR1)));
}

TEST_F(daemon, workers_open_queues_after_chroot_setuid_and_fork)
{
	ASSERT_EQ(0, chroot("/tmp"));
	ASSERT_EQ(0, setuid(NOBODY));
	for (int i = 0; i < 2; i++) {
		pid_t worker = fork();

		if (!worker) {
			be_a_worker(_metadata, self->q.fd);
			_exit(_metadata->exit_code);
		}
		ASSERT_EQ(0, reap(worker));
	}
	ASSERT_QUIET(&self->q, 0);
	ASSERT_TRUE(fires(LIB));
}

TEST_F(daemon, worker_is_held_to_its_own_users_limit)
{
	enum { LIMIT = 4096 };
	int64_t limit = module_param("max_user_timers");
	pid_t worker;

	set_module_param("max_user_timers", LIMIT);
	worker = fork();
	if (!worker) {
		struct kt4_queue *q;
		int ret = or_errno(setuid(NOBODY)) ?: kt4_open_via(self->q.fd, &q, NULL);
		kt4_id id;

		for (int i = 0; !ret && i <= LIMIT; i++)
			ret = kt4_create(q, 0, &id);
		/* The parent's user has room, while ours is full. */
		if (ret == -EDQUOT)
			raise(SIGSTOP);
		_exit(-ret);
	}
	EXPECT_EQ(worker, waitpid(worker, NULL, WUNTRACED));
	EXPECT_TRUE(fires(LIB));
	set_module_param("max_user_timers", limit);
	kill(worker, SIGCONT);
	ASSERT_EQ(EDQUOT, reap(worker));
}

TEST_F(daemon, other_descriptors_open_no_queue_of_the_module)
{
	const struct kt4_options fallback = { .flags = KT4_FALLBACK };
	struct kt4_queue *q, *sibling;
	struct kt4_watchdog *dog;

	ASSERT_EQ(-EBADF, kt4_open_via(-1, &q, &fallback));
	ASSERT_EQ(0, kt4_open_via(open("/dev/null", O_RDONLY), &q, &fallback));
	ASSERT_EQ(KT4_BACKEND_PROCESS, kt4_backend(q));
	ASSERT_EQ(-ENODEV, kt4_open_via(kt4_fd(q), &sibling, NULL));
	ASSERT_EQ(-ENODEV, kt4_watchdog_open_via(kt4_fd(q), &dog, SEC, SIGUSR1, 0));
	ASSERT_EQ(0, kt4_open_via(kt4_fd(q), &sibling, &fallback));
	ASSERT_TRUE(fires(sibling));
}

TEST_F(daemon, fallback_uses_the_module_while_it_can)
{
	REOPEN(.flags = KT4_FALLBACK);
	ASSERT_EQ(KT4_BACKEND_MODULE, kt4_backend(LIB));

	ASSERT_EQ(0, chroot("/tmp"));
	REOPEN(.flags = KT4_FALLBACK);
	ASSERT_EQ(KT4_BACKEND_PROCESS, kt4_backend(LIB));
	ASSERT_TRUE(fires(LIB));
}

/* The owner leaves a child with the descriptor, which waits for the hang-up and reports it. */
static void outlive_owner(struct __test_metadata *_metadata, bool by_exec)
{
	int pipes[2], verdict = 0;
	pid_t owner;

	ASSERT_EQ(0, pipe2(pipes, O_CLOEXEC));
	owner = fork();
	if (!owner) {
		struct queue q;

		ASSERT_EQ(0, queue_open(&q, &mapped_ops, NULL));
		armed_timers(&q, scaled(100000), kt4_deadline(HOUR), 1);
		if (!fork()) {
			verdict = poll_until(q.fd, kt4_deadline(PATIENCE)) & POLLHUP &&
				  eventually(!fdinfo(q.fd, "armed")) && heaps_drain();
			_exit(write(pipes[1], &verdict, sizeof(verdict)) < 0);
		}
		if (by_exec)
			execlp("sleep", "sleep", "3600", NULL);
		_exit(0);
	}
	close(pipes[1]);
	EXPECT_EQ(sizeof(verdict), read(pipes[0], &verdict, sizeof(verdict)));
	kill(owner, SIGKILL);
	reap(owner);
	ASSERT_TRUE(verdict);
}

TEST(queue_ends_when_its_process_exits)
{
	outlive_owner(_metadata, false);
}

TEST(queue_ends_when_its_process_execs)
{
	outlive_owner(_metadata, true);
}

TEST_HARNESS_MAIN
