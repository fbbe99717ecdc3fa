// SPDX-License-Identifier: GPL-2.0-only
/* The calls that only a plain queue has. */
#include "harness.h"

QUEUE_FIXTURE(ioctls);
QUEUE_VARIANT(ioctls, plain);

static int batch(int fd, struct ktimer4_change *changes, size_t count)
{
	struct ktimer4_array array = { .items = (uintptr_t)changes, .count = count };

	return device_ioctl(fd, KTIMER4_IOC_BATCH, &array);
}

static int query(int fd, kt4_id id, struct ktimer4_request *request)
{
	*request = (struct ktimer4_request){ .id = id };
	return device_ioctl(fd, KTIMER4_IOC_QUERY, request);
}

TEST_F(ioctls, info_describes_the_queue)
{
	struct ktimer4_info info;

	ASSERT_EQ(0, device_ioctl(self->q.fd, KTIMER4_IOC_INFO, &info));
	EXPECT_EQ(KTIMER4_FEATURE_PLAIN | KTIMER4_FEATURE_MAPPED | KTIMER4_FEATURE_SLACK |
		  KTIMER4_FEATURE_TREE | KTIMER4_FEATURE_OWNED | KTIMER4_FEATURE_TAGS |
		  KTIMER4_FEATURE_OPEN | KTIMER4_FEATURE_LIST | KTIMER4_FEATURE_SOCKETS |
		  KTIMER4_FEATURE_CLOCKS, info.features);
	EXPECT_EQ(0, info.flags);
	EXPECT_EQ(0, info.slack_ns);
	EXPECT_EQ(0, info.slots);
	EXPECT_EQ(KTIMER4_DEFAULT_TIMERS, info.max_timers);
	EXPECT_EQ(module_param("max_timers"), info.limit);

	REOPEN(.max_timers = 5, .slack_ns = 7);
	new_timer(&self->q, 0);
	ASSERT_EQ(0, device_ioctl(self->q.fd, KTIMER4_IOC_INFO, &info));
	EXPECT_EQ(7, info.slack_ns);
	EXPECT_EQ(5, info.max_timers);
	EXPECT_GE(info.slots, 1);
}

TEST_F(ioctls, setup_comes_once_and_first)
{
	struct ktimer4_setup setup = { .flags = KTIMER4_MAPPED };

	ASSERT_EQ(0, queue_delete(&self->q, new_timer(&self->q, 0)));
	ASSERT_EQ(-EBUSY, device_ioctl(self->q.fd, KTIMER4_IOC_SETUP, &setup));
	REOPEN(.max_timers = 0);
	ASSERT_EQ(-EBUSY, device_ioctl(self->q.fd, KTIMER4_IOC_SETUP, &setup));
	new_timer(&self->q, 0);
}

TEST_F(ioctls, query_reports_without_changing)
{
	int64_t deadline = kt4_deadline(HOUR);
	kt4_id id = new_timer(&self->q, 42);
	struct ktimer4_request state;

	ASSERT_EQ(0, query(self->q.fd, id, &state));
	EXPECT_EQ(42, state.cookie);
	EXPECT_EQ(0, state.time_ns);

	ASSERT_EQ(0, queue_reset_periodic(&self->q, id, deadline, 5 * SEC));
	ASSERT_EQ(1, query(self->q.fd, id, &state));
	EXPECT_EQ(deadline, state.time_ns);
	EXPECT_EQ(5 * SEC, state.period_ns);

	ASSERT_EQ(1, queue_stop(&self->q, id));
	ASSERT_EQ(0, query(self->q.fd, id, &state));
	EXPECT_EQ(0, state.time_ns);
	EXPECT_EQ(0, state.period_ns);

	ASSERT_EQ(0, queue_reset(&self->q, id, 9));
	ASSERT_EQ(1, query(self->q.fd, id, &state));
	EXPECT_EQ(9, state.time_ns);
	EXPECT_EQ(0, state.period_ns);
	ASSERT_FIRES(&self->q, id, 9);
	ASSERT_EQ(0, query(self->q.fd, id, &state));

	ASSERT_EQ(0, queue_delete(&self->q, id));
	ASSERT_EQ(-ENOENT, query(self->q.fd, id, &state));
}

TEST_F(ioctls, relative_times_count_from_now_and_saturate)
{
	struct ktimer4_request state, request = {
		.id = new_timer(&self->q, 0), .time_ns = HOUR, .flags = KTIMER4_RELATIVE
	};
	int64_t earliest = kt4_deadline(HOUR);
	struct kt4_event event;

	ASSERT_EQ(0, device_ioctl(self->q.fd, KTIMER4_IOC_RESET, &request));
	ASSERT_EQ(1, query(self->q.fd, request.id, &state));
	ASSERT_GE(state.time_ns, earliest);
	ASSERT_LE(state.time_ns, kt4_deadline(HOUR));

	request.period_ns = HOUR;
	for (int i = 0; i < NR_HUGE; i++) {
		request.time_ns = huge_time(i);
		ASSERT_EQ(1, device_ioctl(self->q.fd, KTIMER4_IOC_PERIODIC, &request));
		ASSERT_EQ(1, query(self->q.fd, request.id, &state));
		ASSERT_GE(state.time_ns, INT64_MAX - SEC);
	}

	request.time_ns = INT64_MIN;
	ASSERT_EQ(1, device_ioctl(self->q.fd, KTIMER4_IOC_PERIODIC, &request));
	ASSERT_EQ(1, queue_next(&self->q, &event, 0));
}

TEST_F(ioctls, after_names_its_timer)
{
	struct ktimer4_request request = { .cookie = 3, .time_ns = HOUR };
	struct kt4_event event;

	ASSERT_EQ(0, device_ioctl(self->q.fd, KTIMER4_IOC_AFTER, &request));
	ASSERT_EQ(1, queue_delete(&self->q, request.id));

	request = (struct ktimer4_request){ .cookie = 4, .time_ns = MSEC };
	ASSERT_EQ(0, device_ioctl(self->q.fd, KTIMER4_IOC_AFTER, &request));
	ASSERT_EQ(1, queue_wait(&self->q, request.id, &event, KT4_NEVER));
	ASSERT_EQ(request.id, event.id);
	ASSERT_EQ(4, event.cookie);
	ASSERT_EQ(0, fdinfo(self->q.fd, "timers"));
}

TEST_F(ioctls, batch_goes_in_order_and_past_failures)
{
	kt4_id id = new_timer(&self->q, 42);
	int64_t later = kt4_deadline(HOUR);
	const struct ktimer4_change expected[] = {
		{ KTIMER4_IOC_RESET, 0, { .id = id, .time_ns = later } },
		{ KTIMER4_IOC_STOP, -ENOENT, { .id = ~id } },
		{ KTIMER4_IOC_PERIODIC, -EINVAL, { .id = id, .time_ns = 1 } },
		{ KTIMER4_IOC_STOP, -EINVAL, { .id = id, .pad = 1 } },
		{ KTIMER4_IOC_SHUTDOWN, -ENOTTY, {} },
		{ KTIMER4_IOC_BATCH, -ENOTTY, {} },
		{ KTIMER4_IOC_QUERY, 1, { .id = id } },
		{ KTIMER4_IOC_STOP, 1, { .id = id } },
		{ KTIMER4_IOC_DELETE, 0, { .id = id } },
		{ KTIMER4_IOC_RESET, -ENOENT, { .id = id } },
		{ KTIMER4_IOC_AFTER, 0, { .cookie = 7 } },
	};
	struct ktimer4_change changes[ARRAY_SIZE(expected)];
	struct kt4_event event;

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		changes[i] = expected[i];
		changes[i].result = 99;
	}
	ASSERT_EQ(0, batch(self->q.fd, changes, 0));
	ASSERT_EQ(ARRAY_SIZE(changes), batch(self->q.fd, changes, ARRAY_SIZE(changes)));
	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		EXPECT_EQ(expected[i].result, changes[i].result)
			TH_LOG("in change %zu", i);
	}
	EXPECT_EQ(42, changes[6].request.cookie);
	EXPECT_EQ(later, changes[6].request.time_ns);
	ASSERT_EQ(1, queue_next(&self->q, &event, 0));
	EXPECT_EQ(changes[10].request.id, event.id);
}

/* A change whose result cannot be stored must not be made. */
TEST_F(ioctls, batch_ends_at_memory_that_it_cannot_write)
{
	static const int prots[] = { PROT_NONE, PROT_READ };

	for (size_t i = 0; i < ARRAY_SIZE(prots); i++) {
		char *page = guarded_page(PROT_READ | PROT_WRITE);
		struct ktimer4_change *changes = (struct ktimer4_change *)page - 3;
		kt4_id *ids = armed_timers(&self->q, 5, KT4_NEVER, 0);

		for (int j = 0; j < 5; j++) {
			changes[j].command = KTIMER4_IOC_STOP;
			changes[j].request.id = ids[j];
		}
		ASSERT_EQ(0, mprotect(page, getpagesize(), prots[i]));
		ASSERT_EQ(3, batch(self->q.fd, changes, 5));
		for (int j = 0; j < 5; j++)
			ASSERT_EQ(j >= 3, queue_stop(&self->q, ids[j]));
		ASSERT_EQ(1, changes[2].result);
		free(ids);
	}
}

TEST_F(ioctls, read_returns_whole_records)
{
	enum { COUNT = 200 };
	struct ktimer4_event events[COUNT];
	const size_t size = sizeof(*events);

	free(armed_timers(&self->q, COUNT, 1, 1));
	ASSERT_EQ(2 * size, read(self->q.fd, events, 3 * size - 1));
	ASSERT_EQ((COUNT - 2) * size, read(self->q.fd, events + 2, (COUNT - 2) * size));
	for (int i = 0; i < COUNT; i++)
		ASSERT_EQ(i, events[i].cookie);
}

TEST_F(ioctls, read_keeps_what_it_could_not_copy)
{
	enum { COUNT = 6 };
	const size_t size = sizeof(struct ktimer4_event);
	char *buffer = guarded_page(PROT_NONE) - 2 * size - size / 2;
	struct ktimer4_event events[COUNT];
	unsigned int seen = 0;

	for (int i = 0; i < COUNT; i++)
		ASSERT_EQ(0, queue_after(&self->q, 0, i));
	ASSERT_EQ(2 * size, read(self->q.fd, buffer, COUNT * size));
	memcpy(events, buffer, 2 * size);
	ASSERT_EQ((COUNT - 2) * size, read(self->q.fd, events + 2, (COUNT - 2) * size));
	for (int i = 0; i < COUNT; i++)
		seen |= 1U << events[i].cookie;
	ASSERT_EQ((1U << COUNT) - 1, seen);
	ASSERT_QUIET(&self->q, 0);
}

TEST_F(ioctls, child_shares_the_queue)
{
	kt4_id id = new_timer(&self->q, 0);
	pid_t child = fork();

	if (!child)
		_exit(queue_reset(&self->q, id, 5));
	ASSERT_EQ(0, reap(child));
	ASSERT_FIRES(&self->q, id, 5);
}

TEST_HARNESS_MAIN
