// SPDX-License-Identifier: GPL-2.0-only
/* The descriptor: poll, epoll, O_NONBLOCK, O_ASYNC and shutdown. */
#include <fcntl.h>
#include <sys/epoll.h>

#include "harness.h"

DEVICE_FIXTURE(descriptor);
QUEUE_VARIANT(descriptor, mapped_solo);

/* What also holds without the module, whose descriptor may be readable with no event. */
DEVICE_FIXTURE(any);
QUEUE_VARIANT(any, process);
SOLO_VARIANTS(any);

/* The same, for cases with more threads. */
DEVICE_FIXTURE(shared);
QUEUE_VARIANT(shared, process);

static int watch(int fd, uint32_t events)
{
	struct epoll_event event = { .events = events };
	int epoll = epoll_create1(EPOLL_CLOEXEC);

	return epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event) ? -1 : epoll;
}

static int ready(int epoll, int64_t timeout)
{
	struct epoll_event event = {};

	return epoll_wait(epoll, &event, 1, timeout / MSEC) < 0 ? -errno : (int)event.events;
}

TEST_F(any, readable_while_events_remain)
{
	enum { COUNT = 2 * KTIMER4_FETCH_MAX + 1 };
	int epoll = watch(self->q.fd, EPOLLIN);
	struct kt4_event event;

	armed_timer(&self->q, 0, kt4_deadline(HOUR));
	ASSERT_EQ(0, poll_until(self->q.fd, 0));
	ASSERT_EQ(0, ready(epoll, 0));

	free(armed_timers(&self->q, COUNT, 1, 1));
	for (int i = 0; i < COUNT; i++) {
		ASSERT_EQ(POLLIN, poll_until(self->q.fd, 0));
		ASSERT_EQ(EPOLLIN, ready(epoll, 0));
		ASSERT_EQ(1, queue_next(&self->q, &event, 0));
	}
	if (queue_in_process(&self->q))
		ASSERT_QUIET(&self->q, 0);
	ASSERT_EQ(0, poll_until(self->q.fd, 0));
	ASSERT_EQ(0, ready(epoll, 0));
}

TEST_F(descriptor, not_readable_once_the_event_is_withdrawn)
{
	int epoll = watch(self->q.fd, EPOLLIN);
	kt4_id id = new_timer(&self->q, 0);
	struct kt4_event event;

	for (int way = 0; way < 4; way++) {
		ASSERT_LE(0, queue_reset(&self->q, id, 1));
		ASSERT_EQ(EPOLLIN, ready(epoll, 0));
		ASSERT_EQ(1, way == 0 ? queue_stop(&self->q, id) :
			     way == 1 ? queue_reset(&self->q, id, kt4_deadline(HOUR)) :
			     way == 2 ? queue_wait(&self->q, id, &event, 0) :
					queue_delete(&self->q, id));
		ASSERT_EQ(0, ready(epoll, 0));
		ASSERT_EQ(0, poll_until(self->q.fd, 0));
	}
}

TEST_F(descriptor, each_firing_is_an_edge)
{
	int epoll = watch(self->q.fd, EPOLLIN | EPOLLET);
	kt4_id id = new_timer(&self->q, 0);

	/* The event is never read, so the timer fires again while it is still listed. */
	for (int i = 0; i < 3; i++) {
		int64_t deadline = kt4_deadline(2 * MSEC);

		ASSERT_EQ(i > 0, queue_reset(&self->q, id, deadline));
		ASSERT_EQ(EPOLLIN, ready(epoll, PATIENCE));
		ASSERT_GE(kt4_now(), deadline);
	}
}

TEST_F(any, edge_comes_for_a_reader_that_takes_all_events)
{
	int epoll = watch(self->q.fd, EPOLLIN | EPOLLET);
	kt4_id id = new_timer(&self->q, 0);
	struct kt4_event event;

	for (int i = 0; i < 6; i++) {
		int64_t deadline = kt4_deadline(i % 3 * MSEC);
		int taken = 0;

		/* The first deadline leaves a stale key. */
		ASSERT_EQ(0, queue_reset(&self->q, id, deadline - MSEC / 2));
		ASSERT_EQ(1, queue_reset(&self->q, id, deadline));
		while (!taken) {
			ASSERT_EQ(EPOLLIN, ready(epoll, PATIENCE));
			while (queue_next(&self->q, &event, 0) == 1)
				taken++;
		}
		ASSERT_EQ(1, taken);
		ASSERT_GE(kt4_now(), deadline);
	}
}

/* The lead is steered until the second timer comes due just as the reader finds nothing. */
TEST_F(any, edge_comes_for_a_timer_due_during_the_last_read)
{
	int epoll = watch(self->q.fd, EPOLLIN | EPOLLET);
	kt4_id first = new_timer(&self->q, 0), second = new_timer(&self->q, 0);
	struct kt4_event event;
	int64_t lead = USEC;

	for (int i = 0; i < 500; i++) {
		int taken = 0, edges = 0;

		ASSERT_EQ(0, queue_reset(&self->q, first, 1));
		ASSERT_EQ(0, queue_reset(&self->q, second, kt4_deadline(lead)));
		for (; taken < 2; edges++) {
			ASSERT_EQ(EPOLLIN, ready(epoll, PATIENCE));
			while (queue_next(&self->q, &event, 0) == 1)
				taken++;
		}
		lead += edges == 1 ? lead / 16 + 1 : -lead / 16;
	}
}

static void add_status_flags(struct __test_metadata *_metadata, int fd, int flags)
{
	ASSERT_EQ(0, fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | flags));
}

TEST_F(descriptor, nonblock_gives_eagain)
{
	struct ktimer4_wait wait = { .until_ns = KTIMER4_NEVER };
	struct ktimer4_candidate candidate;
	struct ktimer4_fetch fetch = { (uintptr_t)&candidate, KTIMER4_NEVER, 1, 0 };
	struct ktimer4_event record;
	kt4_id id = armed_timer(&self->q, 0, kt4_deadline(HOUR));

	add_status_flags(_metadata, self->q.fd, O_NONBLOCK);
	if (variant->ops == &plain_ops) {
		wait.id = id;
		ASSERT_EQ(-EAGAIN, or_errno(read(self->q.fd, &record, sizeof(record))));
	} else {
		ASSERT_EQ(-EAGAIN, device_ioctl(self->q.fd, KTIMER4_IOC_FETCH, &fetch));
	}
	ASSERT_EQ(-EAGAIN, device_ioctl(self->q.fd, KTIMER4_IOC_WAIT, &wait));

	ASSERT_EQ(1, queue_reset(&self->q, id, 1));
	ASSERT_FIRES(&self->q, id, 1);
}

/* Event loops set O_NONBLOCK on whatever they are given. */
TEST_F(any, nonblock_spares_sleeps_and_timed_waits)
{
	int64_t deadline = kt4_deadline(5 * MSEC);
	struct kt4_event event;
	kt4_id id;

	add_status_flags(_metadata, self->q.fd, O_NONBLOCK);
	ASSERT_EQ(0, queue_sleep(&self->q, 5 * MSEC));
	ASSERT_GE(kt4_now(), deadline);

	id = armed_timer(&self->q, 0, kt4_deadline(5 * MSEC));
	ASSERT_EQ(1, queue_wait(&self->q, id, &event, KT4_NEVER));
	deadline = kt4_deadline(5 * MSEC);
	ASSERT_EQ(0, queue_reset(&self->q, id, deadline));
	ASSERT_FIRES(&self->q, id, deadline);
}

TEST_F(descriptor, async_signals_each_firing)
{
	struct f_owner_ex owner = { F_OWNER_TID, gettid() };
	struct timespec patience = to_timespec(PATIENCE), none = {};
	kt4_id id = new_timer(&self->q, 0);
	/* A mapped queue does not hear of a later deadline, and so waits to be read. */
	const bool reads = queue_is_library(&self->q);
	int fd = self->q.fd;
	siginfo_t info;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	ASSERT_EQ(0, sigprocmask(SIG_BLOCK, &set, NULL));
	ASSERT_EQ(0, fcntl(fd, F_SETOWN_EX, &owner));
	ASSERT_EQ(0, fcntl(fd, F_SETSIG, SIGUSR1));
	add_status_flags(_metadata, fd, O_ASYNC);

	for (int i = 0; i < 3; i++) {
		int64_t deadline = kt4_deadline(2 * MSEC);

		ASSERT_EQ(i > 0 && !reads, queue_reset(&self->q, id, deadline));
		ASSERT_EQ(SIGUSR1, sigtimedwait(&set, &info, &patience));
		ASSERT_GE(kt4_now(), deadline);
		ASSERT_EQ(POLL_IN, info.si_code);
		ASSERT_EQ(fd, info.si_fd);
		if (reads) {
			ASSERT_FIRES(&self->q, id, deadline);
			ASSERT_QUIET(&self->q, 0);
			/* A one-thread queue's timer fires in the read, which signals again. */
			if (queue_is_solo(&self->q))
				sigtimedwait(&set, &info, &none);
		}
	}

	ASSERT_EQ(0, fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_ASYNC));
	ASSERT_EQ(!reads, queue_reset(&self->q, id, 1));
	ASSERT_FIRES(&self->q, id, 1);
	ASSERT_EQ(-EAGAIN, or_errno(sigtimedwait(&set, &info, &none)));
}

static int call_poll(struct call *call)
{
	return poll_until(call->q->fd, KT4_NEVER);
}

TEST_F(shared, shutdown_releases_blocked_callers)
{
	struct call poller = { .fn = call_poll, .q = &self->q }, calls[] = {
		{ .fn = call_next, .q = &self->q },
		{ .fn = call_next, .q = &self->q },
		{ .fn = call_wait, .q = &self->q, .id = new_timer(&self->q, 0) },
		{ .fn = call_wait, .q = &self->q, .id = armed_timer(&self->q, 0, KT4_NEVER) },
		{ .fn = call_sleep, .q = &self->q },
	};

	ASSERT_TRUE(call_blocks(&poller));
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		ASSERT_TRUE(call_blocks(&calls[i]));
	ASSERT_EQ(0, queue_shutdown(&self->q));
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		ASSERT_EQ(-ESHUTDOWN, call_finish(&calls[i]));
	ASSERT_TRUE(call_finish(&poller) & (queue_in_process(&self->q) ? POLLIN : POLLHUP));
}

TEST_F(descriptor, shutdown_discards)
{
	int epoll = watch(self->q.fd, EPOLLIN);
	struct ktimer4_info info;

	armed_timer(&self->q, 0, 1);
	armed_timer(&self->q, 0, kt4_deadline(HOUR));
	ASSERT_EQ(0, fdinfo(self->q.fd, "shutdown"));
	ASSERT_EQ(0, queue_shutdown(&self->q));
	EXPECT_EQ(1, fdinfo(self->q.fd, "shutdown"));
	EXPECT_TRUE(ready(epoll, 0) & EPOLLHUP);
	EXPECT_TRUE(heaps_drain());
	EXPECT_EQ(0, device_ioctl(self->q.fd, KTIMER4_IOC_INFO, &info));
}

TEST_F(any, shutdown_refuses)
{
	kt4_id id = armed_timer(&self->q, 0, 1), unused;
	struct kt4_event event;

	ASSERT_EQ(0, queue_shutdown(&self->q));
	EXPECT_EQ(-ESHUTDOWN, queue_next(&self->q, &event, 0));
	EXPECT_EQ(-ESHUTDOWN, queue_wait(&self->q, id, &event, 0));
	EXPECT_EQ(-ESHUTDOWN, queue_sleep(&self->q, HOUR));
	EXPECT_EQ(-ESHUTDOWN, queue_after(&self->q, 0, 0));
	EXPECT_EQ(-ESHUTDOWN, queue_create(&self->q, 0, &unused));
	EXPECT_EQ(-ESHUTDOWN, queue_reset(&self->q, id, KT4_NEVER));
	EXPECT_EQ(-ESHUTDOWN, queue_reset_periodic(&self->q, id, 1, 1));
	EXPECT_EQ(-ESHUTDOWN, queue_stop(&self->q, id));
	EXPECT_EQ(-ESHUTDOWN, queue_delete(&self->q, id));
	EXPECT_EQ(-ESHUTDOWN, queue_shutdown(&self->q));
}

TEST_HARNESS_MAIN
