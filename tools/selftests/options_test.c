// SPDX-License-Identifier: GPL-2.0-only
/* What a mapped queue may ask for at SETUP, and the calls that go with it, without the library. */
#include <fcntl.h>

#include "atomic.h"
#include "harness.h"

#define SLOTS	8192

static int sync_slot(const struct raw_queue *raw, uint32_t slot, int64_t deadline)
{
	exchange(&raw->slots[slot].when, deadline);
	return device_ioctl_value(raw->fd, KTIMER4_IOC_SYNC, slot);
}

TEST_SIGNAL(spare_words_without_slots_raise_sigbus, SIGBUS)
{
	struct raw_queue raw;

	raw_open_with(&raw, RAW_TREE, KTIMER4_DEFAULT_TIMERS, 1);
	exchange(&raw.board->spare[KTIMER4_DEFAULT_TIMERS - 1], 1);
}

TEST_SIGNAL(nodes_without_slots_raise_sigbus, SIGBUS)
{
	struct raw_queue raw;

	raw_open_with(&raw, RAW_TREE, KTIMER4_DEFAULT_TIMERS, 1);
	exchange(&raw.nodes[raw.nodes_size / sizeof(*raw.nodes) - 1], 1);
}

TEST(a_tree_maps_only_with_its_slots_and_board)
{
	struct raw_queue raw;

	raw_open_with(&raw, RAW_TREE, SLOTS, SLOTS);
	const size_t sizes[] = {
		raw.size - getpagesize(), raw.size + getpagesize(), SLOTS * sizeof(*raw.slots),
	};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		ASSERT_EQ(MAP_FAILED, mmap(NULL, sizes[i], PROT_READ, MAP_SHARED, raw.fd, 0));
		ASSERT_EQ(EINVAL, errno);
	}
	raw_close(&raw);
}

/* The library does the climbing, and we make the calls. */
QUEUE_FIXTURE(tree);
QUEUE_VARIANT(tree, mapped);
QUEUE_VARIANT(tree, mapped_solo);

static int fetch_due_by(int fd, int64_t time, uint32_t flags)
{
	struct ktimer4_fetch fetch = { 0, time, KTIMER4_FETCH_MAX, KTIMER4_DUE_BY | flags };

	return device_ioctl(fd, KTIMER4_IOC_FETCH, &fetch);
}

TEST_F(tree, fetch_due_by_never_waits_and_is_never_early)
{
	const int64_t times[] = { INT64_MIN, -1, 0, 1, kt4_deadline(2 * HOUR), KTIMER4_NEVER };

	EXPECT_EQ(0, fetch_due_by(self->q.fd, KTIMER4_NEVER, 0));
	armed_timer(&self->q, 0, kt4_deadline(HOUR));
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		EXPECT_EQ(0, fetch_due_by(self->q.fd, times[i], 0));
		EXPECT_EQ(0, fetch_due_by(self->q.fd, times[i], KTIMER4_BLOCK));
	}
}

TEST_F(tree, board_shows_what_was_fetched)
{
	const int64_t first = kt4_now();
	kt4_id *ids = armed_timers(&self->q, 3, first, 1);
	struct raw_queue raw;

	raw_map(&raw, self->q.fd);
	ASSERT_EQ(3, fetch_due_by(self->q.fd, KTIMER4_NEVER, 0));
	ASSERT_EQ(3, raw.board->batch & KTIMER4_BATCH_COUNT);
	EXPECT_GE(raw.board->floor, first + 2);
	for (int i = 0; i < 3; i++) {
		const struct ktimer4_candidate *found = &raw.board->ready[i];

		EXPECT_EQ(KTIMER4_FIRED | (first + i), found->when);
		EXPECT_EQ(i, raw.slots[found->slot].data);
		ASSERT_FIRES(&self->q, ids[i], first + i);
	}
	free(ids);
}

TEST_F(tree, disown_takes_0_and_a_one_thread_queue)
{
	kt4_id id = armed_timer(&self->q, 0, 1);

	EXPECT_EQ(-EINVAL, device_ioctl_value(self->q.fd, KTIMER4_IOC_DISOWN, 1));
	EXPECT_EQ(-EINVAL, device_ioctl_value(self->q.fd, KTIMER4_IOC_DISOWN, -1UL));
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(queue_is_solo(&self->q) ? 0 : -EINVAL,
			  device_ioctl_value(self->q.fd, KTIMER4_IOC_DISOWN, 0));
	}
	ASSERT_FIRES(&self->q, id, 1);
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
		EXPECT_EQ(-EPERM, device_ioctl_value(raw.fd, KTIMER4_IOC_DISOWN, 0));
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

static int slots_with_keys(const struct raw_queue *raw, int count)
{
	int found = 0;

	while (count--)
		found += load(&raw->slots[count].key) != KTIMER4_NEVER;
	return found;
}

TEST(a_poller_that_cannot_take_events_mends_no_keys)
{
	enum { COUNT = 400 };
	struct raw_queue raw;
	struct pollfd hangup_only = {};
	int64_t deadline;
	pid_t child;
	int stale;

	/* Fill the queue with stale keys. After a stall they were not stale yet, so try again. */
	for (int64_t lead = 20 * MSEC;; lead *= 2) {
		raw_open_with(&raw, KTIMER4_OWNED, COUNT, COUNT);
		watch_passively(raw.fd);
		deadline = kt4_deadline(lead);
		for (int i = 0; i < COUNT; i++)
			ASSERT_EQ(0, sync_slot(&raw, i, deadline));
		for (int i = 0; i < COUNT; i++)
			exchange(&raw.slots[i].when, KTIMER4_IDLE);
		if (kt4_now() < deadline)
			break;
		raw_close(&raw);
	}
	/* The tick mends a few, and leaves the rest to a visit. */
	ASSERT_TRUE(eventually(slots_with_keys(&raw, COUNT) < COUNT));
	/* This waits for the tick to finish. */
	ASSERT_EQ(0, fdinfo(raw.fd, "armed"));
	stale = slots_with_keys(&raw, COUNT);
	ASSERT_GT(stale, 0);

	hangup_only.fd = raw.fd;
	EXPECT_EQ(0, poll(&hangup_only, 1, 0));
	child = fork();
	if (!child)
		_exit(poll_until(raw.fd, 0) != POLLIN);
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(stale, slots_with_keys(&raw, COUNT));

	EXPECT_EQ(0, poll_until(raw.fd, 0));
	EXPECT_EQ(0, slots_with_keys(&raw, COUNT));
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
	struct raw_queue shared, large, grown, dated, good;

	raw_open(&shared, 1, 0);
	raw_open_with(&large, KTIMER4_OWNED, 2, 0);
	raw_open_with(&grown, KTIMER4_OWNED, 1, 1);
	raw_open_with(&dated, KTIMER4_OWNED | KTIMER4_REALTIME, 1, 0);
	raw_open_with(&good, KTIMER4_OWNED, 1, 0);
	EXPECT_EQ(-EOPNOTSUPP, watchdog(device_open(0), SIGUSR1, 0));
	EXPECT_EQ(-EINVAL, watchdog(shared.fd, SIGUSR1, 0));
	EXPECT_EQ(-EINVAL, watchdog(large.fd, SIGUSR1, 0));
	EXPECT_EQ(-EINVAL, watchdog(dated.fd, SIGUSR1, 0));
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
