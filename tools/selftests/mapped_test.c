// SPDX-License-Identifier: GPL-2.0-only
/* The mapped protocol as the uapi header tells it, without the library. */
#include "atomic.h"
#include "dice.h"
#include "harness.h"

#define MAX_TIMERS	100000
#define SLOTS		200

FIXTURE(protocol) {
	struct raw_queue raw;
	struct ktimer4_slot *slots;
	int fd;
};

FIXTURE_SETUP(protocol)
{
	raw_open(&self->raw, MAX_TIMERS, SLOTS);
	self->slots = self->raw.slots;
	self->fd = self->raw.fd;
}

FIXTURE_TEARDOWN(protocol)
{
	raw_close(&self->raw);
}

/* Returns 1 if it had to tell the kernel, 0 if not, or a negative errno. */
static int arm(struct raw_queue *raw, uint32_t slot, int64_t deadline)
{
	exchange(&raw->slots[slot].when, deadline);
	if (deadline >= __atomic_load_n(&raw->slots[slot].key, __ATOMIC_SEQ_CST))
		return 0;
	return device_ioctl_value(raw->fd, KTIMER4_IOC_SYNC, slot) ?: 1;
}

static int fetch(int fd, struct ktimer4_candidate *candidates, uint32_t count, int64_t until)
{
	struct ktimer4_fetch request = { (uintptr_t)candidates, until, count, 0 };

	return device_ioctl(fd, KTIMER4_IOC_FETCH, &request);
}

static int wait_slot(int fd, uint32_t slot, int64_t until)
{
	struct ktimer4_wait wait = { .id = slot, .until_ns = until };

	return device_ioctl(fd, KTIMER4_IOC_WAIT, &wait);
}

TEST_F(protocol, grow_adds_idle_slots)
{
	int slots = device_ioctl_value(self->fd, KTIMER4_IOC_GROW, 5000);
	struct ktimer4_info info;

	ASSERT_GE(slots, 5000);
	for (int i = 0; i < slots; i++) {
		ASSERT_EQ(KTIMER4_IDLE, self->slots[i].when);
		ASSERT_EQ(KTIMER4_NEVER, self->slots[i].key);
		ASSERT_EQ(0, self->slots[i].tag | self->slots[i].data);
	}
	ASSERT_EQ(slots, device_ioctl_value(self->fd, KTIMER4_IOC_GROW, 1));
	ASSERT_EQ(0, device_ioctl(self->fd, KTIMER4_IOC_INFO, &info));
	ASSERT_EQ(slots, info.slots);
	ASSERT_EQ(KTIMER4_MAPPED, info.flags);
	ASSERT_EQ(0, device_ioctl_value(self->fd, KTIMER4_IOC_SYNC, slots - 1));
	ASSERT_EQ(-ENOENT, device_ioctl_value(self->fd, KTIMER4_IOC_SYNC, slots));
}

TEST_F_SIGNAL(protocol, page_without_slots_raises_sigbus, SIGBUS)
{
	exchange(&self->slots[MAX_TIMERS - 1].when, 1);
}

TEST_F(protocol, only_the_whole_shared_range_maps)
{
	const size_t size = self->raw.size, page = getpagesize();
	const struct { size_t size; int flags; off_t offset; } bad[] = {
		{ size - page, MAP_SHARED, 0 },
		{ size + page, MAP_SHARED, 0 },
		{ size, MAP_SHARED, page },
		{ size, MAP_PRIVATE, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		ASSERT_EQ(MAP_FAILED, mmap(NULL, bad[i].size, PROT_READ | PROT_WRITE, bad[i].flags,
					   self->fd, bad[i].offset));
		ASSERT_EQ(EINVAL, errno);
	}
}

TEST_F(protocol, timers_fire_while_the_mapping_is_inaccessible)
{
	struct ktimer4_candidate candidate;
	int64_t deadline = kt4_deadline(2 * MSEC);

	ASSERT_EQ(1, arm(&self->raw, 0, deadline));
	ASSERT_EQ(0, mprotect(self->slots, getpagesize(), PROT_NONE));
	ASSERT_EQ(1, fetch(self->fd, &candidate, 1, KTIMER4_NEVER));
	ASSERT_EQ(0, mprotect(self->slots, getpagesize(), PROT_READ));
	ASSERT_EQ(KTIMER4_FIRED | deadline, load(&self->slots[0].when));
}

TEST_F(protocol, key_decides_who_must_sync)
{
	int64_t deadline = kt4_deadline(HOUR);

	ASSERT_EQ(1, arm(&self->raw, 3, deadline));
	ASSERT_EQ(deadline, load(&self->slots[3].key));
	ASSERT_EQ(0, arm(&self->raw, 3, deadline + 1));
	ASSERT_EQ(1, arm(&self->raw, 3, deadline - 1));
	ASSERT_EQ(deadline - 1, load(&self->slots[3].key));
	ASSERT_EQ(0, arm(&self->raw, 4, KTIMER4_NEVER));
}

TEST_F(protocol, kernel_follows_the_word_unasked)
{
	struct ktimer4_candidate candidate;
	int64_t deadline;

	/* After a stall the timers may have fired before they were changed, so try again. */
	for (int64_t lead = 10 * MSEC;; lead *= 2) {
		watch_passively(self->fd);
		deadline = kt4_deadline(lead);
		ASSERT_EQ(1, arm(&self->raw, 0, deadline));
		ASSERT_EQ(1, arm(&self->raw, 1, deadline));
		ASSERT_LE(0, arm(&self->raw, 0, deadline + HOUR));
		exchange(&self->slots[1].when, KTIMER4_IDLE);
		if (kt4_now() < deadline)
			break;
		raw_close(&self->raw);
		raw_open(&self->raw, MAX_TIMERS, SLOTS);
		self->slots = self->raw.slots;
		self->fd = self->raw.fd;
	}

	/* The tick examines one of the two, and leaves the other to a visit. */
	ASSERT_TRUE(eventually(load(&self->slots[0].key) == deadline + HOUR ||
			       load(&self->slots[1].key) == KTIMER4_NEVER));
	ASSERT_EQ(0, fetch(self->fd, &candidate, 1, deadline + MSEC));
	ASSERT_EQ(deadline + HOUR, load(&self->slots[0].key));
	ASSERT_EQ(KTIMER4_NEVER, load(&self->slots[1].key));
}

TEST_F(protocol, slot_is_a_candidate_until_claimed)
{
	struct ktimer4_candidate candidate;
	int64_t deadline = kt4_deadline(2 * MSEC);

	self->slots[7].tag = 11;
	self->slots[7].data = 12;
	ASSERT_EQ(1, arm(&self->raw, 7, deadline));
	for (int i = 0; i < 2; i++) {
		memset(&candidate, 0xff, sizeof(candidate));
		ASSERT_EQ(1, fetch(self->fd, &candidate, 1, i ? 0 : KTIMER4_NEVER));
		ASSERT_GE(kt4_now(), deadline);
		ASSERT_EQ(7, candidate.slot);
		ASSERT_EQ(KTIMER4_FIRED | deadline, candidate.when);
		ASSERT_EQ(0, candidate.pad);
		ASSERT_EQ(1, wait_slot(self->fd, 7, 0));
	}
	ASSERT_EQ(KTIMER4_NEVER, load(&self->slots[7].key));
	ASSERT_EQ(11, self->slots[7].tag);
	ASSERT_EQ(12, self->slots[7].data);

	ASSERT_EQ(candidate.when, exchange(&self->slots[7].when, KTIMER4_IDLE));
	ASSERT_EQ(0, fetch(self->fd, &candidate, 1, 0));
	ASSERT_EQ(0, wait_slot(self->fd, 7, 0));
}

TEST_F(protocol, fetch_gives_the_oldest_first)
{
	struct ktimer4_candidate candidates[SLOTS];

	for (int i = 0; i < SLOTS; i++)
		ASSERT_EQ(1, arm(&self->raw, i, 1));
	/* A later deadline sends a slot to the back. */
	ASSERT_LE(0, arm(&self->raw, 0, 2));

	ASSERT_EQ(3, fetch(self->fd, candidates, 3, 0));
	ASSERT_EQ(KTIMER4_FETCH_MAX, fetch(self->fd, candidates, SLOTS, 0));
	for (int i = 0; i < KTIMER4_FETCH_MAX; i++)
		ASSERT_EQ(i + 1, candidates[i].slot);

	for (int i = 1; i < SLOTS; i++)
		exchange(&self->slots[i].when, KTIMER4_IDLE);
	ASSERT_EQ(1, fetch(self->fd, candidates, SLOTS, 0));
	ASSERT_EQ(0, candidates[0].slot);
}

TEST_F(protocol, sync_many_stops_at_a_missing_slot)
{
	uint32_t numbers[] = { 5, 2, 5, MAX_TIMERS, 9 };
	struct ktimer4_candidate candidates[4];
	struct ktimer4_array array = { .items = (uintptr_t)numbers, .count = 5 };

	self->slots[2].when = 1;
	self->slots[5].when = 1;
	self->slots[9].when = 1;
	ASSERT_EQ(-ENOENT, device_ioctl(self->fd, KTIMER4_IOC_SYNC_MANY, &array));
	ASSERT_EQ(KTIMER4_FIRED | 1, load(&self->slots[2].when));
	ASSERT_EQ(KTIMER4_FIRED | 1, load(&self->slots[5].when));
	ASSERT_EQ(1, load(&self->slots[9].when));

	numbers[3] = 0;
	ASSERT_EQ(0, device_ioctl(self->fd, KTIMER4_IOC_SYNC_MANY, &array));
	ASSERT_EQ(KTIMER4_FIRED | 1, load(&self->slots[9].when));
	ASSERT_EQ(3, fetch(self->fd, candidates, ARRAY_SIZE(candidates), 0));
	ASSERT_EQ(3, fdinfo(self->fd, "fired"));
}

static int call_wait_slot(struct call *call)
{
	return wait_slot(*(int *)call->arg, call->id, KTIMER4_NEVER);
}

TEST_F(protocol, dead_releases_waiters_without_an_event)
{
	struct call waiter = { .fn = call_wait_slot, .arg = &self->fd, .id = 4 };
	struct ktimer4_candidate candidate;

	ASSERT_EQ(1, arm(&self->raw, 4, kt4_deadline(HOUR)));
	ASSERT_TRUE(call_blocks(&waiter));
	exchange(&self->slots[4].when, KTIMER4_DEAD);
	ASSERT_EQ(0, device_ioctl_value(self->fd, KTIMER4_IOC_SYNC, 4));
	ASSERT_EQ(1, call_finish(&waiter));
	ASSERT_EQ(0, fetch(self->fd, &candidate, 1, 0));
	ASSERT_EQ(0, poll_until(self->fd, 0));
}

/* The first touch of the page faults inside the call. */
TEST_F(protocol, buffer_may_lie_in_the_mapping)
{
	struct ktimer4_candidate *candidate = (void *)&self->slots[4000].key;

	ASSERT_LE(4001, device_ioctl_value(self->fd, KTIMER4_IOC_GROW, 4001));
	ASSERT_EQ(1, arm(&self->raw, 6, 1));
	ASSERT_EQ(1, fetch(self->fd, candidate, 1, 0));
	ASSERT_EQ(6, candidate->slot);
}

/* Claim the next event, which must not be early. Returns its slot, or -1 if none comes. */
static int take(struct raw_queue *raw, int64_t until, int64_t *deadline)
{
	struct ktimer4_candidate found;

	while (fetch(raw->fd, &found, 1, until) == 1) {
		*deadline = found.when & ~KTIMER4_FIRED;
		if (*deadline > kt4_now())
			return -1;
		if (compare_swap(&raw->slots[found.slot].when, &found.when, KTIMER4_IDLE))
			return found.slot;
	}
	return -1;
}

/* The queue grows from one group of leaves to a tree that is large enough to be swept. */
TEST_F(protocol, random_changes_leave_the_right_events_in_order)
{
	enum { MOST = 6400 };
	static int64_t deadlines[MOST];
	struct dice dice = dice_from(1);

	for (int slots = SLOTS; slots <= MOST; slots *= 2) {
		const int64_t start = kt4_deadline(20 * MSEC), end = start + 10 * MSEC;
		int64_t deadline, previous = 0;
		bool ahead;
		int slot;

		ASSERT_LE(slots, device_ioctl_value(self->fd, KTIMER4_IOC_GROW, slots));
		for (int step = 0; step < 1000; step++) {
			/* Neighbours share a leaf, and the same slots come up again. */
			slot = roll(&dice, 10) * (slots / 10) + roll(&dice, 20);
			deadlines[slot] = !roll(&dice, 4) ? 0 : !roll(&dice, 4) ? start + HOUR :
					  start + roll(&dice, end - start);
			exchange(&self->slots[slot].when, KTIMER4_IDLE);
			if (deadlines[slot])
				ASSERT_LE(0, arm(&self->raw, slot, deadlines[slot]));
		}
		ahead = kt4_now() < start;

		while ((slot = take(&self->raw, end, &deadline)) >= 0) {
			ASSERT_EQ(deadlines[slot], deadline);
			if (ahead)
				ASSERT_GE(deadline, previous);
			previous = deadline;
			deadlines[slot] = 0;
		}
		for (slot = 0; slot < slots; slot++)
			ASSERT_TRUE(!deadlines[slot] || deadlines[slot] > end);
	}
}

struct race {
	struct raw_queue *raw;
	atomic_int taken;
};

/* Take events until that of the last slot. */
static int take_all(struct call *call)
{
	struct race *race = call->arg;
	int64_t deadline;
	int slot;

	while ((slot = take(race->raw, KTIMER4_NEVER, &deadline)) >= 0 && slot != SLOTS - 1)
		race->taken++;
	return slot;
}

TEST_F(protocol, arming_races_with_visits_and_loses_nothing)
{
	struct race race = { .raw = &self->raw };
	struct call reader = { .fn = take_all, .arg = &race };
	struct dice dice = dice_from(1);
	int owed = 0;

	call_start(&reader);
	for (int round = 0; round < 50; round++) {
		for (int step = 0; step < 100; step++) {
			int64_t deadline = kt4_now() + roll(&dice, 400 * USEC) - 50 * USEC;
			uint32_t slot = roll(&dice, 8) * 7;

			owed -= exchange(&self->slots[slot].when, KTIMER4_IDLE) != KTIMER4_IDLE;
			if (roll(&dice, 4))
				owed += arm(&self->raw, slot, deadline) >= 0;
		}
		ASSERT_TRUE(eventually(race.taken == owed));
	}
	ASSERT_EQ(1, arm(&self->raw, SLOTS - 1, 1));
	ASSERT_EQ(SLOTS - 1, call_finish(&reader));
}

TEST_F(protocol, wait_fires_a_slot_out_of_turn_and_hides_no_other)
{
	int64_t deadline = kt4_deadline(2 * MSEC), taken;

	for (int i = 0; i < 3; i++)
		ASSERT_EQ(1, arm(&self->raw, i, deadline + i));
	ASSERT_EQ(1, wait_slot(self->fd, 1, KTIMER4_NEVER));
	ASSERT_EQ(KTIMER4_FIRED | (deadline + 1), exchange(&self->slots[1].when, KTIMER4_IDLE));
	ASSERT_LE(0, arm(&self->raw, 1, deadline + 3));

	ASSERT_EQ(0, take(&self->raw, KTIMER4_NEVER, &taken));
	ASSERT_EQ(2, take(&self->raw, KTIMER4_NEVER, &taken));
	ASSERT_EQ(1, take(&self->raw, KTIMER4_NEVER, &taken));
	ASSERT_EQ(deadline + 3, taken);
	ASSERT_EQ(-1, take(&self->raw, 0, &taken));
}

TEST_F(protocol, arming_in_the_past_starves_nobody)
{
	int64_t deadline = kt4_deadline(MSEC), taken;
	int slot, turns = 0;

	ASSERT_EQ(1, arm(&self->raw, SLOTS - 1, deadline));
	for (slot = 0; slot < SLOTS - 1; slot++)
		ASSERT_EQ(1, arm(&self->raw, slot, 1));
	while ((slot = take(&self->raw, 0, &taken)) != SLOTS - 1) {
		ASSERT_LE(0, slot);
		ASSERT_LE(0, arm(&self->raw, slot, 1));
		turns += kt4_now() >= deadline;
		ASSERT_LE(turns, 2 * SLOTS);
	}
}

TEST_F(protocol, only_a_tree_has_a_board_to_fetch_to)
{
	ASSERT_EQ(1, arm(&self->raw, 0, 1));
	ASSERT_EQ(-EFAULT, fetch(self->fd, NULL, 1, 0));
	ASSERT_EQ(-EINVAL, device_ioctl_value(self->fd, KTIMER4_IOC_DISOWN, 0));
}

TEST_HARNESS_MAIN
