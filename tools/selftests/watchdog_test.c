// SPDX-License-Identifier: GPL-2.0-only
/* The library's watchdog. Its signal stays blocked, so each case collects it by hand. */
#include <fcntl.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/mman.h>

#include "harness.h"

#define TIMEOUT	(20 * MSEC)
#define NOBODY	65534

static bool signalled_within(int64_t duration)
{
	struct timespec timeout = to_timespec(duration);
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	return sigtimedwait(&set, NULL, &timeout) == SIGUSR1;
}

FIXTURE(watchdog) {
	struct kt4_watchdog *dog;
};

FIXTURE_SETUP(watchdog)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	ASSERT_EQ(0, sigprocmask(SIG_BLOCK, &set, NULL));
	/* With the tick on this CPU, no signal is still on its way once a call returns. */
	pin_to_cpu(0);
	ASSERT_EQ(0, kt4_watchdog_open(&self->dog, TIMEOUT, SIGUSR1, 0));
}

FIXTURE_TEARDOWN(watchdog)
{
	kt4_watchdog_close(self->dog);
}

TEST_F(watchdog, signals_once_for_each_lapse)
{
	for (int i = 0; i < 2; i++) {
		int64_t kicked;

		ASSERT_FALSE(signalled_within(3 * TIMEOUT));
		kicked = kt4_now();
		ASSERT_EQ(0, kt4_watchdog_kick(self->dog));
		ASSERT_TRUE(signalled_within(PATIENCE));
		ASSERT_GE(kt4_now(), kicked + TIMEOUT);
	}
}

/* A signal is fair only if a stall really did keep two kicks a timeout apart. */
TEST_F(watchdog, kicks_hold_the_signal_off)
{
	int64_t previous = kt4_now(), longest = 0;

	for (int i = 0; i < 100; i++) {
		int64_t before = kt4_now(), gap;

		ASSERT_EQ(0, kt4_watchdog_kick(self->dog));
		gap = kt4_now() - previous;
		longest = gap > longest ? gap : longest;
		previous = before;
		if (signalled_within(MSEC) && kt4_now() - previous < TIMEOUT)
			ASSERT_GE(longest, TIMEOUT);
	}
	ASSERT_EQ(0, kt4_watchdog_kick(self->dog));
	ASSERT_TRUE(signalled_within(PATIENCE));
}

TEST_F(watchdog, stop_pauses_until_the_next_kick)
{
	int64_t kicked = kt4_now();

	ASSERT_EQ(0, kt4_watchdog_kick(self->dog));
	ASSERT_EQ(0, kt4_watchdog_stop(self->dog));
	if (kt4_now() - kicked >= TIMEOUT)
		signalled_within(TIMEOUT);
	ASSERT_FALSE(signalled_within(3 * TIMEOUT));
	ASSERT_EQ(0, kt4_watchdog_kick(self->dog));
	ASSERT_TRUE(signalled_within(PATIENCE));
}

TEST_F(watchdog, close_silences_it_though_a_child_holds_the_queue)
{
	pid_t child = fork();

	if (!child)
		_exit(pause());
	ASSERT_EQ(0, kt4_watchdog_kick(self->dog));
	kt4_watchdog_close(self->dog);
	self->dog = NULL;
	signalled_within(0);
	EXPECT_FALSE(signalled_within(3 * TIMEOUT));
	kill(child, SIGKILL);
	reap(child);
}

static int call_await_signal(struct call *call __attribute__((unused)))
{
	return signalled_within(PATIENCE);
}

TEST_F(watchdog, signals_the_chosen_thread_alone)
{
	struct call target = { .fn = call_await_signal };
	struct kt4_watchdog *dog;

	ASSERT_TRUE(call_blocks(&target));
	ASSERT_EQ(0, kt4_watchdog_open(&dog, TIMEOUT, SIGUSR1, target.tid));
	ASSERT_EQ(0, kt4_watchdog_kick(dog));
	ASSERT_FALSE(signalled_within(3 * TIMEOUT));
	ASSERT_TRUE(call_finish(&target));
	kt4_watchdog_close(dog);
}

TEST_F(watchdog, bad_arguments_are_refused)
{
	struct kt4_watchdog *dog;

	EXPECT_EQ(-EINVAL, kt4_watchdog_open(&dog, 0, SIGUSR1, 0));
	EXPECT_EQ(-EINVAL, kt4_watchdog_open(&dog, -1, SIGUSR1, 0));
	EXPECT_EQ(-EINVAL, kt4_watchdog_open(&dog, SEC, 0, 0));
	EXPECT_EQ(-EINVAL, kt4_watchdog_open(&dog, SEC, -1, 0));
	EXPECT_EQ(-EINVAL, kt4_watchdog_open(&dog, SEC, SIGRTMIN, 0));
	EXPECT_EQ(-ESRCH, kt4_watchdog_open(&dog, SEC, SIGUSR1, INT32_MAX));
}

TEST_F(watchdog, another_users_thread_is_refused)
{
	pid_t parent = getpid(), child = fork();

	if (!child) {
		struct kt4_watchdog *dog;

		/* A filesystem uid of 0 lets it open the device, but not signal root. */
		if (setresuid(NOBODY, NOBODY, 0) || setfsuid(0) < 0 || setfsuid(-1))
			_exit(0);
		_exit(-kt4_watchdog_open(&dog, HOUR, SIGUSR1, parent));
	}
	ASSERT_EQ(EPERM, reap(child));
}

TEST_F(watchdog, deadline_moves_both_ways)
{
	int64_t deadline;

	ASSERT_EQ(0, kt4_watchdog_kick_until(self->dog, kt4_deadline(HOUR)));
	ASSERT_FALSE(signalled_within(2 * TIMEOUT));
	deadline = kt4_deadline(2 * TIMEOUT);
	ASSERT_EQ(0, kt4_watchdog_kick_until(self->dog, deadline));
	ASSERT_TRUE(signalled_within(PATIENCE));
	ASSERT_GE(kt4_now(), deadline);

	ASSERT_EQ(0, kt4_watchdog_kick_until(self->dog, INT64_MIN));
	ASSERT_TRUE(signalled_within(PATIENCE));

	/* A kick goes back to the timeout, though that is earlier. */
	ASSERT_EQ(0, kt4_watchdog_kick_until(self->dog, KT4_NEVER));
	ASSERT_EQ(0, kt4_watchdog_kick(self->dog));
	ASSERT_TRUE(signalled_within(PATIENCE));
}

TEST_F(watchdog, new_timeout_holds_from_the_next_kick)
{
	ASSERT_EQ(-EINVAL, kt4_watchdog_set_timeout(self->dog, 0));
	ASSERT_EQ(0, kt4_watchdog_set_timeout(self->dog, HOUR));
	ASSERT_EQ(0, kt4_watchdog_kick(self->dog));
	ASSERT_EQ(0, kt4_watchdog_set_timeout(self->dog, MSEC));
	ASSERT_FALSE(signalled_within(2 * TIMEOUT));
	ASSERT_EQ(0, kt4_watchdog_kick(self->dog));
	ASSERT_TRUE(signalled_within(PATIENCE));
}

TEST_F(watchdog, lapse_shows_until_a_kick_or_a_stop)
{
	ASSERT_EQ(0, kt4_watchdog_set_timeout(self->dog, HOUR));
	ASSERT_EQ(0, kt4_watchdog_lapsed(self->dog));
	for (int stop = 0; stop < 2; stop++) {
		ASSERT_EQ(0, kt4_watchdog_kick_until(self->dog, kt4_deadline(MSEC)));
		ASSERT_TRUE(signalled_within(PATIENCE));
		ASSERT_EQ(1, kt4_watchdog_lapsed(self->dog));
		ASSERT_EQ(0, stop ? kt4_watchdog_stop(self->dog) : kt4_watchdog_kick(self->dog));
		ASSERT_EQ(0, kt4_watchdog_lapsed(self->dog));
	}
}

TEST_F(watchdog, signals_after_a_container_drops_its_rights)
{
	int fd = device_open(0), pipes[2];
	pid_t child;

	if (access("/proc/self/ns/user", F_OK))
		SKIP(return, "the kernel has no user namespaces");
	ASSERT_EQ(0, pipe(pipes));
	child = fork();
	if (!child) {
		struct kt4_watchdog *dog;
		char mapped;

		_exit(unshare(CLONE_NEWUSER) || raise(SIGSTOP) || read(pipes[0], &mapped, 1) != 1 ||
		      setuid(0) || kt4_watchdog_open_via(fd, &dog, TIMEOUT, SIGUSR1, 0) ||
		      setuid(1) || kt4_watchdog_kick(dog) || !signalled_within(PATIENCE));
	}
	ASSERT_EQ(child, waitpid(child, NULL, WUNTRACED));
	EXPECT_EQ(0, write_file("0 100000 2", "/proc/%d/uid_map", child));
	EXPECT_EQ(1, write(pipes[1], "", 1));
	kill(child, SIGCONT);
	ASSERT_EQ(0, reap(child));
}

/* Run a program that SIGUSR1 would end, and that exits at the end of @input. */
static void exec_cat(int input)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	dup2(input, STDIN_FILENO);
	execlp("cat", "cat", NULL);
	_exit(1);
}

static bool runs_cat(pid_t pid)
{
	return !strcmp(read_line("", "/proc/%d/comm", pid), "cat");
}

TEST_F(watchdog, program_after_exec_is_spared)
{
	/* If a stall lets the deadline pass before the exec, try again with more time. */
	for (int64_t lead = 10 * TIMEOUT;; lead *= 2) {
		int64_t deadline = kt4_deadline(lead);
		int pipes[2], status;
		pid_t child;
		bool in_time;

		ASSERT_EQ(0, pipe2(pipes, O_CLOEXEC));
		child = fork();
		if (!child) {
			struct kt4_watchdog *dog;
			char nothing;

			close(pipes[1]);
			if (kt4_watchdog_open(&dog, HOUR, SIGUSR1, 0) ||
			    kt4_watchdog_kick_until(dog, deadline))
				_exit(1);
			/* A worker keeps the descriptor open. */
			if (!fork())
				_exit(read(pipes[0], &nothing, 1));
			exec_cat(pipes[0]);
		}
		ASSERT_TRUE(eventually(runs_cat(child) || task_state(child) == 'Z'));
		in_time = kt4_now() < deadline;
		sleep_until(deadline + TIMEOUT);
		close(pipes[1]);
		status = reap(child);
		if (in_time) {
			ASSERT_EQ(0, status);
			break;
		}
	}
}

TEST_F(watchdog, other_process_is_signalled_until_it_execs)
{
	struct kt4_watchdog *dog;
	int pipes[2];
	pid_t child;

	ASSERT_EQ(0, pipe2(pipes, O_CLOEXEC));
	child = fork();
	if (!child) {
		if (signalled_within(PATIENCE))
			exec_cat(pipes[0]);
		_exit(1);
	}
	ASSERT_EQ(0, kt4_watchdog_open(&dog, MSEC, SIGUSR1, child));
	ASSERT_EQ(0, kt4_watchdog_kick(dog));
	ASSERT_TRUE(eventually(runs_cat(child)));

	ASSERT_EQ(0, kt4_watchdog_kick(dog));
	sleep_for(2 * TIMEOUT);
	close(pipes[1]);
	ASSERT_EQ(0, reap(child));
	kt4_watchdog_close(dog);
}

TEST_F(watchdog, other_process_is_spared_once_the_owner_may_not_signal_it)
{
	pid_t parent = getpid(), owner = fork();

	if (!owner) {
		struct kt4_watchdog *dog;

		if (kt4_watchdog_open(&dog, MSEC, SIGUSR1, parent) || kt4_watchdog_kick(dog) ||
		    raise(SIGSTOP) || setuid(NOBODY) || kt4_watchdog_kick(dog))
			_exit(1);
		if (!eventually(kt4_watchdog_lapsed(dog) == 1))
			_exit(1);
		sleep_for(2 * TIMEOUT);
		_exit(0);
	}
	ASSERT_EQ(owner, waitpid(owner, NULL, WUNTRACED));
	EXPECT_TRUE(signalled_within(PATIENCE));
	kill(owner, SIGCONT);
	ASSERT_EQ(0, reap(owner));
	ASSERT_FALSE(signalled_within(0));
}

TEST_F(watchdog, child_that_holds_the_descriptor_cannot_cause_a_signal)
{
	struct kt4_watchdog *dog;
	int fd = dup(0);
	pid_t child;

	/* The watchdog takes the lowest free descriptor. */
	close(fd);
	ASSERT_EQ(0, kt4_watchdog_open(&dog, HOUR, SIGUSR1, 0));
	ASSERT_EQ(1, fdinfo(fd, "max-timers"));
	ASSERT_EQ(0, kt4_watchdog_kick(dog));
	child = fork();
	if (!child) {
		EXPECT_EQ(-ECHILD, kt4_watchdog_kick_until(dog, 1));
		EXPECT_EQ(-ECHILD, kt4_watchdog_lapsed(dog));
		EXPECT_EQ(MAP_FAILED,
			  mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
		EXPECT_EQ(-EPERM, device_ioctl_value(fd, KTIMER4_IOC_SYNC, 0));
		EXPECT_EQ(-EPERM, device_ioctl_value(fd, KTIMER4_IOC_SHUTDOWN, 0));
		_exit(_metadata->exit_code);
	}
	ASSERT_EQ(0, reap(child));
	ASSERT_FALSE(signalled_within(TIMEOUT));
	ASSERT_EQ(0, kt4_watchdog_kick_until(dog, 1));
	ASSERT_TRUE(signalled_within(PATIENCE));
	kt4_watchdog_close(dog);
}

/* The status of a container's first process that hangs under a watchdog. */
static int hang_as_pid_1(int signo, bool handled)
{
	pid_t child = fork_tied();
	struct kt4_watchdog *dog;

	if (child)
		return reap(child);
	if (unshare(CLONE_NEWPID))
		_exit(1);
	child = fork_tied();
	if (child)
		_exit(reap(child));
	if (handled)
		count_signal(signo, 0);
	_exit(getpid() != 1 || kt4_watchdog_open(&dog, TIMEOUT, signo, 0) ||
	      kt4_watchdog_kick(dog) || !eventually(signals_seen(signo)));
}

TEST(containers_first_process_ends_unless_it_handles_the_signal)
{
	EXPECT_EQ(128 + SIGKILL, hang_as_pid_1(SIGABRT, false));
	EXPECT_EQ(128 + SIGKILL, hang_as_pid_1(SIGTERM, false));
	EXPECT_EQ(128 + SIGKILL, hang_as_pid_1(SIGKILL, false));
	EXPECT_EQ(0, hang_as_pid_1(SIGTERM, true));
}

TEST_F(watchdog, without_the_library_its_slot_fires_as_any_other)
{
	struct ktimer4_watchdog target = { .signo = SIGUSR1 };
	struct ktimer4_candidate found;
	struct ktimer4_fetch fetch = { .candidates = (uintptr_t)&found, .count = 1 };
	struct pollfd watch = { .events = POLLIN };
	struct raw_queue raw;

	raw_open_with(&raw, KTIMER4_OWNED, 1, 0);
	watch.fd = raw.fd;
	ASSERT_EQ(0, device_ioctl(raw.fd, KTIMER4_IOC_WATCHDOG, &target));
	ASSERT_EQ(1, device_ioctl_value(raw.fd, KTIMER4_IOC_GROW, 1));
	for (int i = 0; i < 2; i++) {
		int64_t deadline = kt4_deadline(TIMEOUT);

		ASSERT_EQ(KTIMER4_NEVER, raw.slots->key);
		raw.slots->when = deadline;
		ASSERT_EQ(0, device_ioctl_value(raw.fd, KTIMER4_IOC_SYNC, 0));
		ASSERT_EQ(1, poll(&watch, 1, PATIENCE / MSEC));
		ASSERT_TRUE(signalled_within(PATIENCE));
		ASSERT_EQ(1, device_ioctl(raw.fd, KTIMER4_IOC_FETCH, &fetch));
		ASSERT_EQ(KTIMER4_FIRED | deadline, found.when);
	}
}

static void kick_after_a_move(struct __test_metadata *_metadata, struct kt4_watchdog *dog,
			      int seconds)
{
	int64_t kicked;

	ASSERT_EQ(0, kt4_watchdog_kick_until(dog, kt4_deadline(HOUR)));
	if (!enter_time_namespace(seconds))
		SKIP(return, "the kernel has no time namespaces");
	/* Reading the new clock, on which the old deadline may have passed, is no lapse. */
	kt4_now();
	ASSERT_FALSE(signalled_within(50 * MSEC));
	kicked = kt4_now();
	ASSERT_EQ(0, kt4_watchdog_kick(dog));
	ASSERT_TRUE(signalled_within(PATIENCE));
	ASSERT_GE(kt4_now(), kicked + TIMEOUT);
}

TEST_F(watchdog, follows_into_a_time_namespace_that_is_behind)
{
	kick_after_a_move(_metadata, self->dog, -5);
}

TEST_F(watchdog, follows_into_a_time_namespace_that_is_ahead)
{
	kick_after_a_move(_metadata, self->dog, 86400);
}

TEST_HARNESS_MAIN
