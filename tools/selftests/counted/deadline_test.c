// SPDX-License-Identifier: GPL-2.0-only
/* How soon the kernel enforces a deadline, and what one user's deadlines cost another. */
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/param.h>

#include "counted.h"
#include "sockets.h"

#define NOBODY		65534
#define PROBES		60
/* No multiple of a turn, so that the probes meet every part of one. */
#define PROBE_GAP	(3 * MSEC + 17 * USEC)

static int64_t receive_lateness(struct __test_metadata *_metadata, int fd, int64_t deadline)
{
	int64_t lateness;
	char byte;
	int ret = or_errno(recv(fd, &byte, 1, 0));

	lateness = kt4_now() - deadline;
	ASSERT_EQ(-ETIMEDOUT, ret);
	ASSERT_GE(lateness, 0);
	return lateness;
}

TEST(blocked_receive_returns_on_time)
{
	struct kt4_queue *q;
	int64_t worst = 0;

	ASSERT_EQ(0, kt4_open(&q, NULL));
	for (int i = 0; i < 10; i++) {
		struct pair pair = pair_open(AF_INET, SOCK_STREAM);
		int64_t deadline = kt4_deadline(10 * MSEC), lateness;

		ASSERT_EQ(1, kt4_reset(q, bound_timer(q, pair.ours, deadline - MSEC), deadline));
		lateness = receive_lateness(_metadata, pair.ours, deadline);
		worst = MAX(worst, lateness);
	}
	TH_LOG("%lld ns late at worst", (long long)worst);
	EXPECT_LT(worst, allowed(50 * USEC));
}

/* A socket that is connected to itself costs half as much to make as a pair. */
static int own_peer(size_t index)
{
	const struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(2000 + index % 30000),
		.sin_addr = { htonl(INADDR_LOOPBACK + 1 + index / 30000) },
	};
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	return bind(fd, &address, sizeof(address)) ?: connect(fd, &address, sizeof(address)) ?: fd;
}

/* Another user, whose TCP connections all time out together. It writes when to @report. */
static int run_crowd(size_t count, int queues, int report)
{
	int *fds = zalloc(count, sizeof(*fds));
	kt4_id *ids = zalloc(count, sizeof(*ids));
	struct kt4_queue *q[queues];
	int64_t due;
	char byte;

	allow_open_files(count + 100);
	become_user(NOBODY);
	for (int i = 0; i < queues; i++)
		if (kt4_open(&q[i], NULL))
			return 1;
	for (size_t i = 0; i < count; i++) {
		fds[i] = own_peer(i);
		if (fds[i] < 0)
			return 2;
		ids[i] = bound_timer(q[i % queues], fds[i], 0);
	}
	due = kt4_deadline(allowed(SEC));
	for (size_t i = 0; i < count; i++)
		kt4_reset(q[i % queues], ids[i], due);
	if (write(report, &due, sizeof(due)) < 0)
		return 3;
	sleep_until(due + allowed(5 * SEC));
	for (size_t i = 0; i < count; i++)
		if (or_errno(recv(fds[i], &byte, 1, MSG_DONTWAIT)) != -ETIMEDOUT)
			return 4;
	return 0;
}

TEST(others_are_on_time_beside_100000_sockets)
{
	int64_t due, time, late, sleeper = 0, socket = 0, watchdog = 0;
	struct pair pairs[PROBES];
	struct kt4_watchdog *dog;
	struct kt4_queue *q;
	kt4_id ids[PROBES];
	sigset_t signals;
	int pipes[2];
	pid_t crowd;

	ASSERT_EQ(0, pipe(pipes));
	crowd = fork_tied();
	if (!crowd)
		_exit(run_crowd(scaled(100000), 2, pipes[1]));
	close(pipes[1]);
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	ASSERT_EQ(0, sigprocmask(SIG_BLOCK, &signals, NULL));
	ASSERT_EQ(0, kt4_watchdog_open(&dog, HOUR, SIGUSR1, 0));
	ASSERT_EQ(0, kt4_open(&q, NULL));
	for (int i = 0; i < PROBES; i++) {
		pairs[i] = pair_open(AF_INET, SOCK_STREAM);
		ids[i] = bound_timer(q, pairs[i].ours, 0);
	}
	ASSERT_EQ((ssize_t)sizeof(due), read(pipes[0], &due, sizeof(due)));

	/* The first socket is due just behind the crowd. */
	time = due + USEC;
	for (int i = 0; i < PROBES; i++) {
		ASSERT_EQ(0, kt4_reset(q, ids[i], time));
		late = receive_lateness(_metadata, pairs[i].ours, time);
		socket = MAX(socket, late);

		time += PROBE_GAP;
		ASSERT_EQ(0, kt4_sleep(q, time - kt4_now()));
		late = kt4_now() - time;
		sleeper = MAX(sleeper, late);

		time += PROBE_GAP;
		ASSERT_EQ(0, kt4_watchdog_kick_until(dog, time));
		ASSERT_EQ(SIGUSR1, sigwaitinfo(&signals, NULL));
		late = kt4_now() - time;
		watchdog = MAX(watchdog, late);
		time += PROBE_GAP;
	}
	ASSERT_EQ(0, reap(crowd));
	TH_LOG("ns late at worst: sleep %lld, socket %lld, watchdog %lld", (long long)sleeper,
	       (long long)socket, (long long)watchdog);
	EXPECT_LT(sleeper, allowed(200 * USEC));
	EXPECT_LT(socket, allowed(MSEC));
	EXPECT_LT(watchdog, allowed(MSEC));
}

#define PROGRAM		"/tmp/slow_to_open"
#define TIMEOUT		(50 * MSEC)

/* A lease on the program's file holds up any exec of it, until this descriptor is closed. */
static int lease_program(struct __test_metadata *_metadata, const char *text)
{
	int fd;

	unlink(PROGRAM);
	fd = open(PROGRAM, O_WRONLY | O_CREAT, 0700);
	ASSERT_EQ((ssize_t)strlen(text), write(fd, text, strlen(text)));
	close(fd);
	signal(SIGIO, SIG_IGN);
	fd = open(PROGRAM, O_RDONLY);
	ASSERT_EQ(0, fcntl(fd, F_SETLEASE, F_WRLCK));
	return fd;
}

enum afterwards { STOP, KICK, HANG };

/* Under a watchdog, exec a program that takes @delay to open. Returns the status, and when. */
static int exec_slowly(struct __test_metadata *_metadata, const char *text, int64_t delay,
		       enum afterwards afterwards, int64_t *took)
{
	int lease = lease_program(_metadata, text), status;
	int64_t start = kt4_now();
	pid_t child = fork_tied();
	struct kt4_watchdog *dog;

	if (!child) {
		close(lease);
		if (kt4_watchdog_open(&dog, TIMEOUT, SIGALRM, 0) || kt4_watchdog_kick(dog))
			_exit(1);
		execl(PROGRAM, PROGRAM, NULL);
		if (afterwards == STOP)
			kt4_watchdog_stop(dog);
		else if (afterwards == KICK)
			kt4_watchdog_kick_until(dog, kt4_deadline(HOUR));
		sleep_for(2 * SEC);
		_exit(2);
	}
	while (kt4_now() < start + delay && task_state(child) != 'Z')
		sleep_for(MSEC);
	close(lease);
	status = reap(child);
	*took = kt4_now() - start;
	return status;
}

TEST(watchdog_spares_an_exec_that_is_slow_to_open_its_file)
{
	int64_t took;

	EXPECT_EQ(7, exec_slowly(_metadata, "#!/bin/sh\nexit 7\n", 300 * MSEC, HANG, &took));
}

TEST(watchdog_is_silent_if_kicked_or_stopped_after_a_failed_exec)
{
	int64_t took;

	EXPECT_EQ(2, exec_slowly(_metadata, "no program", 600 * MSEC, STOP, &took));
	EXPECT_EQ(2, exec_slowly(_metadata, "no program", 600 * MSEC, KICK, &took));
}

TEST(watchdog_signals_as_an_exec_fails)
{
	int64_t took;

	EXPECT_EQ(128 + SIGALRM, exec_slowly(_metadata, "no program", 600 * MSEC, HANG, &took));
	EXPECT_GE(took, 600 * MSEC);
	EXPECT_LT(took, 600 * MSEC + allowed(5 * MSEC));
}

TEST(watchdog_ends_an_exec_that_hangs)
{
	int64_t took;

	EXPECT_EQ(128 + SIGALRM, exec_slowly(_metadata, "no program", 10 * SEC, HANG, &took));
	EXPECT_GE(took, TIMEOUT + SEC);
	EXPECT_LT(took, TIMEOUT + SEC + allowed(5 * MSEC));
}

TEST_HARNESS_MAIN
