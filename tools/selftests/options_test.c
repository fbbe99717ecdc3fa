// SPDX-License-Identifier: GPL-2.0-only
/* What a mapped queue may ask for at SETUP, and the calls that go with it, without the library. */
#include <fcntl.h>

#include "atomic.h"
#include "harness.h"

#define SLOTS	(2 * KTIMER4_MARKS_SLOTS)

static int sync_slot(const struct raw_queue *raw, uint32_t slot, int64_t deadline)
{
	exchange(&raw->slots[slot].when, deadline);
	return device_ioctl_value(raw->fd, KTIMER4_IOC_SYNC, slot);
}

/* Returns whether the mark is enough. */
static bool mark(const struct raw_queue *raw, uint32_t slot, int64_t deadline)
{
	struct ktimer4_marks *group = &raw->marks[slot / KTIMER4_MARKS_SLOTS];

	exchange(&raw->slots[slot].when, deadline);
	set_bits(&group->words[slot / 64 % 64], 1ULL << slot % 64);
	set_bits(&group->summary, 1ULL << slot / 64 % 64);
	return deadline >= load_seq_cst(&raw->marks[0].key);
}

TEST(a_marked_slot_fires_without_a_call)
{
	struct ktimer4_candidate candidate = {};
	struct ktimer4_fetch fetch = { (uintptr_t)&candidate, KTIMER4_NEVER, 1, 0 };
	struct raw_queue raw;
	int64_t deadline;

	raw_open_with(&raw, KTIMER4_MARKS, SLOTS, SLOTS);
	ASSERT_FALSE(mark(&raw, SLOTS - 1, kt4_deadline(HOUR)));

	/* A stall can let the offer run out; then try a longer one. */
	for (int64_t lead = 20 * MSEC;; lead *= 2) {
		ASSERT_LT(lead, PATIENCE);
		deadline = kt4_deadline(lead);
		for (int i = 0; i < 20; i++)
			ASSERT_EQ(0, sync_slot(&raw, i, deadline));
		for (int i = 0; i < 20; i++)
			exchange(&raw.slots[i].when, KTIMER4_IDLE);
		if (mark(&raw, SLOTS - 1, deadline))
			break;
	}
	ASSERT_EQ(1, device_ioctl(raw.fd, KTIMER4_IOC_FETCH, &fetch));
	EXPECT_GE(kt4_now(), deadline);
	EXPECT_EQ(SLOTS - 1, candidate.slot);
	EXPECT_EQ(0, load(&raw.marks[1].summary) | load(&raw.marks[1].words[63]));
	EXPECT_EQ(KTIMER4_NEVER, load(&raw.marks[0].key));
	raw_close(&raw);
}

TEST_SIGNAL(marks_without_slots_raise_sigbus, SIGBUS)
{
	struct raw_queue raw;

	raw_open_with(&raw, KTIMER4_MARKS, KTIMER4_DEFAULT_TIMERS, 1);
	set_bits(&raw.marks[KTIMER4_DEFAULT_TIMERS / KTIMER4_MARKS_SLOTS - 1].summary, 1);
}

TEST(another_process_may_only_look_at_an_owned_queue)
{
	struct ktimer4_timer timer = {};
	struct ktimer4_list list = { (uintptr_t)&timer, 1, 0 };
	struct raw_queue raw;
	pid_t child;

	raw_open_with(&raw, KTIMER4_OWNED, 4, 4);
	ASSERT_EQ(0, sync_slot(&raw, 3, 7));
	child = fork();
	if (!child) {
		EXPECT_EQ(-EPERM, device_ioctl_value(raw.fd, KTIMER4_IOC_SYNC, 0));
		EXPECT_EQ(-EPERM, device_ioctl_value(raw.fd, KTIMER4_IOC_SHUTDOWN, 0));
		EXPECT_EQ(MAP_FAILED, mmap(NULL, raw.size, PROT_READ, MAP_SHARED, raw.fd, 0));
		EXPECT_EQ(EPERM, errno);
		EXPECT_EQ(POLLIN, poll_until(raw.fd, 0));
		EXPECT_EQ(1, device_ioctl(raw.fd, KTIMER4_IOC_LIST, &list));
		EXPECT_EQ(3, timer.id);
		EXPECT_EQ(7, timer.deadline_ns);
		_exit(_metadata->exit_code);
	}
	ASSERT_EQ(0, reap(child));
	raw_close(&raw);
}

TEST(a_poller_that_cannot_take_events_runs_no_heap)
{
	struct raw_queue raw;
	struct pollfd hangup_only = {};
	int64_t deadline;
	pid_t child;

	/* Fill the heap with stale keys. After a stall they were not stale yet, so try again. */
	for (int64_t lead = 20 * MSEC;; lead *= 2) {
		raw_open_with(&raw, KTIMER4_OWNED, 100, 100);
		deadline = kt4_deadline(lead);
		for (int i = 0; i < 100; i++)
			ASSERT_EQ(0, sync_slot(&raw, i, deadline));
		for (int i = 0; i < 100; i++)
			exchange(&raw.slots[i].when, KTIMER4_IDLE);
		if (kt4_now() < deadline)
			break;
		raw_close(&raw);
	}
	while (fdinfo(raw.fd, "len") == 100)
		ASSERT_LT(kt4_now(), deadline + PATIENCE);

	hangup_only.fd = raw.fd;
	EXPECT_EQ(0, poll(&hangup_only, 1, 0));
	child = fork();
	if (!child)
		_exit(poll_until(raw.fd, 0) != POLLIN);
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(99, fdinfo(raw.fd, "len"));

	EXPECT_EQ(0, poll_until(raw.fd, 0));
	EXPECT_EQ(0, fdinfo(raw.fd, "len"));
	raw_close(&raw);
}

TEST(an_owned_queue_ends_with_the_last_piece_of_its_mapping)
{
	size_t page = getpagesize();
	struct raw_queue raw;
	int fresh;

	raw_open_with(&raw, KTIMER4_OWNED, SLOTS, SLOTS);
	ASSERT_EQ(0, munmap((char *)raw.slots + page, page));
	ASSERT_EQ(0, munmap((char *)raw.slots + 2 * page, raw.size - 2 * page));
	ASSERT_EQ(0, sync_slot(&raw, 0, kt4_deadline(HOUR)));
	ASSERT_EQ(0, munmap(raw.slots, page));
	EXPECT_EQ(POLLHUP, poll_until(raw.fd, 0));
	EXPECT_EQ(0, fdinfo(raw.fd, "slots"));

	fresh = device_ioctl_value(raw.fd, KTIMER4_IOC_OPEN, 0);
	ASSERT_LE(0, fresh);
	EXPECT_EQ(FD_CLOEXEC, fcntl(fresh, F_GETFD));
	EXPECT_EQ(0, poll_until(fresh, 0));
}

static int watchdog(int fd, int signo, uint64_t reserved)
{
	struct ktimer4_watchdog dog = { .signo = signo, .reserved = reserved };

	return device_ioctl(fd, KTIMER4_IOC_WATCHDOG, &dog);
}

TEST(a_watchdog_needs_a_fresh_owned_queue_of_one_slot)
{
	struct raw_queue shared, large, grown, good;

	raw_open(&shared, 1, 0);
	raw_open_with(&large, KTIMER4_OWNED, 2, 0);
	raw_open_with(&grown, KTIMER4_OWNED, 1, 1);
	raw_open_with(&good, KTIMER4_OWNED, 1, 0);
	EXPECT_EQ(-EOPNOTSUPP, watchdog(device_open(0), SIGUSR1, 0));
	EXPECT_EQ(-EINVAL, watchdog(shared.fd, SIGUSR1, 0));
	EXPECT_EQ(-EINVAL, watchdog(large.fd, SIGUSR1, 0));
	EXPECT_EQ(-EBUSY, watchdog(grown.fd, SIGUSR1, 0));

	EXPECT_EQ(-EINVAL, watchdog(good.fd, 0, 0));
	EXPECT_EQ(-EINVAL, watchdog(good.fd, SIGRTMIN, 0));
	EXPECT_EQ(-EINVAL, watchdog(good.fd, SIGUSR1, 1));
	EXPECT_EQ(-EFAULT, device_ioctl(good.fd, KTIMER4_IOC_WATCHDOG, NULL));
	EXPECT_EQ(0, watchdog(good.fd, SIGUSR1, 0));
	EXPECT_EQ(-EBUSY, watchdog(good.fd, SIGUSR1, 0));
}

DEVICE_FIXTURE(list);

TEST_F(list, goes_on_where_it_left_off)
{
	enum { COUNT = 100, GONE = 40 };
	int64_t first = kt4_deadline(HOUR);
	kt4_id *ids = armed_timers(&self->q, COUNT, first, 1);
	struct ktimer4_timer timers[7] = {};
	struct ktimer4_list list = { (uintptr_t)timers, 0, 0 };
	int count, seen = 0;

	ASSERT_EQ(1, queue_stop(&self->q, ids[0]));
	for (int i = 1; i <= GONE; i++)
		ASSERT_EQ(1, queue_delete(&self->q, ids[i]));
	ASSERT_EQ(-EINVAL, device_ioctl(self->q.fd, KTIMER4_IOC_LIST, &list));

	list.count = ARRAY_SIZE(timers);
	while ((count = device_ioctl(self->q.fd, KTIMER4_IOC_LIST, &list)) > 0) {
		for (const struct ktimer4_timer *t = timers; t < timers + count; t++, seen++) {
			ASSERT_LT(t->cookie, COUNT);
			ASSERT_EQ(ids[t->cookie], t->id);
			ASSERT_EQ(t->cookie ? first + (int64_t)t->cookie : 0, t->deadline_ns);
			ids[t->cookie] = 0;
		}
	}
	EXPECT_EQ(0, count);
	EXPECT_EQ(COUNT - GONE, seen);
	free(ids);
}

TEST_HARNESS_MAIN
