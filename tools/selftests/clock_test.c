// SPDX-License-Identifier: GPL-2.0-only
/* Queues on the boot-time and wall clocks, through real suspends and steps of the guest. */
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "harness.h"
#include "jumps.h"

#define DAY	(24 * HOUR)
#define HERD	300

#define CLOCK_FIXTURE(name)								\
	FIXTURE(name) { struct queue q; clockid_t clock; int64_t stepped; };		\
	FIXTURE_VARIANT(name) { const struct queue_ops *ops; uint64_t flags; };		\
	FIXTURE_SETUP(name)								\
	{										\
		if (!in_guest())							\
			SKIP(return, "sets the clock, so needs a guest");		\
		self->clock = variant->flags & KT4_REALTIME ? CLOCK_REALTIME : CLOCK_BOOTTIME; \
		REOPEN(.flags = variant->flags);					\
	}										\
	FIXTURE_TEARDOWN(name)								\
	{										\
		queue_close(&self->q);							\
		if (self->stepped)							\
			step_clock(-self->stepped);					\
	}										\
	FIXTURE_DATA(name)

#define VARIANT(name, suffix, backend, with) \
	FIXTURE_VARIANT_ADD(name, backend##suffix) { .ops = &backend##_ops, .flags = (with) }

#define VARIANTS(name, suffix, with)			\
	VARIANT(name, suffix, plain, with);		\
	VARIANT(name, suffix, mapped, with);		\
	VARIANT(name, suffix, process, with)

CLOCK_FIXTURE(either);
VARIANTS(either, _boottime, KT4_BOOTTIME);
VARIANTS(either, _realtime, KT4_REALTIME);

CLOCK_FIXTURE(wall);
VARIANTS(wall, _any, KT4_REALTIME);
VARIANT(wall, _solo, mapped, KT4_REALTIME | KT4_ONE_THREAD);
VARIANT(wall, _solo, process, KT4_REALTIME | KT4_ONE_THREAD);

CLOCK_FIXTURE(threads);
VARIANTS(threads, _any, KT4_REALTIME);

CLOCK_FIXTURE(loop);
VARIANT(loop, _any, mapped, KT4_REALTIME);
VARIANT(loop, _any, process, KT4_REALTIME);
VARIANT(loop, _solo, mapped, KT4_REALTIME | KT4_ONE_THREAD);
VARIANT(loop, _solo, process, KT4_REALTIME | KT4_ONE_THREAD);

#define NOW		clock_now(self->clock)
#define STEP(step)	(self->stepped += (step), step_clock(step))

/* The next event comes through poll(), is @timer's for @deadline, and is not early. */
#define ASSERT_COMES(timer, deadline)							\
do {											\
	int64_t __until = kt4_deadline(PATIENCE);					\
	struct kt4_event __event;							\
											\
	do {										\
		ASSERT_EQ(POLLIN, poll_until(self->q.fd, __until));			\
	} while (!queue_next(&self->q, &__event, 0));					\
	ASSERT_GE(NOW, __event.deadline_ns);						\
	ASSERT_EQ(timer, __event.id);							\
	ASSERT_EQ(deadline, __event.deadline_ns);					\
} while (0)

/* There is no event, and once a call has said so the descriptor is silent. */
#define ASSERT_SILENT()									\
do {											\
	struct kt4_event __event;							\
											\
	ASSERT_EQ(0, queue_next(&self->q, &__event, 0));				\
	ASSERT_EQ(0, poll_until(self->q.fd, kt4_deadline(20 * MSEC)));			\
	ASSERT_EQ(0, queue_next(&self->q, &__event, NOW + 10 * MSEC));			\
} while (0)

/* Unlike poll(), this does not look at the queue until the queue has woken it. */
static int watch(int fd)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(EPOLL_CLOEXEC);

	return epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event) ?: epoll;
}

static int sleep_on_clock(struct call *call)
{
	struct ktimer4_sleep sleep = {
		.deadline_ns = clock_now(*(clockid_t *)call->arg) + call->duration,
	};

	if (queue_is_library(call->q))
		return call_sleep_for(call);
	return device_ioctl(call->q->fd, KTIMER4_IOC_SLEEP, &sleep);
}

static int wait_with_limit(struct call *call)
{
	return queue_wait(call->q, call->id, &call->event,
			  clock_now(*(clockid_t *)call->arg) + call->duration);
}

TEST(two_clocks_are_refused)
{
	const uint64_t pairs[] = { KT4_BOOTTIME | KT4_REALTIME, KT4_BOOTTIME | KT4_MANUAL_CLOCK,
				   KT4_REALTIME | KT4_MANUAL_CLOCK };
	struct ktimer4_setup setup = { .flags = KTIMER4_BOOTTIME | KTIMER4_REALTIME };
	struct ktimer4_info info;
	int fd = device_open(0);
	struct kt4_queue *q;

	for (size_t i = 0; i < 2 * ARRAY_SIZE(pairs); i++) {
		struct kt4_options options = { .flags = pairs[i / 2] | i % 2 * KT4_IN_PROCESS };

		EXPECT_EQ(-EINVAL, kt4_open(&q, &options));
	}
	EXPECT_EQ(-EINVAL, device_ioctl(fd, KTIMER4_IOC_SETUP, &setup));
	setup.flags = KTIMER4_REALTIME | KTIMER4_OWNED;
	EXPECT_EQ(-EINVAL, device_ioctl(fd, KTIMER4_IOC_SETUP, &setup));
	setup.flags = KTIMER4_REALTIME;
	EXPECT_EQ(0, device_ioctl(fd, KTIMER4_IOC_SETUP, &setup));
	EXPECT_EQ(0, device_ioctl(fd, KTIMER4_IOC_INFO, &info));
	EXPECT_EQ(KTIMER4_REALTIME, info.flags);
	EXPECT_NE(0, info.features & KTIMER4_FEATURE_CLOCKS);
	close(fd);
}

TEST(a_blocked_call_keeps_its_clock)
{
	struct ktimer4_setup setup = { .flags = KTIMER4_REALTIME };
	struct queue q;
	struct call sleeper = { .fn = call_sleep, .q = &q };

	ASSERT_EQ(0, queue_open(&q, &plain_ops, NULL));
	call_start(&sleeper);
	ASSERT_TRUE(eventually(device_ioctl_value(q.fd, KTIMER4_IOC_BLOCKED, 0) == 1));
	EXPECT_EQ(-EINVAL, device_ioctl_value(q.fd, KTIMER4_IOC_BLOCKED, 1));
	EXPECT_EQ(-EBUSY, device_ioctl(q.fd, KTIMER4_IOC_SETUP, &setup));
	ASSERT_EQ(0, queue_shutdown(&q));
	EXPECT_EQ(-ESHUTDOWN, call_finish(&sleeper));
	queue_close(&q);
}

TEST_F(either, every_call_uses_the_clock)
{
	struct call sleeper = { .q = &self->q, .duration = 20 * MSEC, .arg = &self->clock };
	struct kt4_event event;
	int64_t start;
	kt4_id id;

	/* Or the boot-time clock might pass for the monotonic one. */
	enter_time_namespace(1000);
	REOPEN(.flags = variant->flags);
	start = NOW;
	if (queue_is_library(&self->q)) {
		ASSERT_GE(kt4_clock(LIB), start);
		ASSERT_LE(kt4_deadline_in(LIB, HOUR), clock_now(self->clock) + HOUR + PATIENCE);
		ASSERT_EQ(-EOPNOTSUPP, kt4_advance_next(LIB, KT4_NEVER));
	}
	id = armed_timer(&self->q, 0, start + 20 * MSEC);
	ASSERT_COMES(id, start + 20 * MSEC);

	start = NOW;
	ASSERT_EQ(0, queue_after(&self->q, 20 * MSEC, 7));
	ASSERT_EQ(1, queue_next(&self->q, &event, KT4_NEVER));
	ASSERT_GE(event.deadline_ns, start + 20 * MSEC);
	ASSERT_GE(NOW, event.deadline_ns);

	start = NOW;
	ASSERT_EQ(0, queue_reset(&self->q, id, start + HOUR));
	ASSERT_EQ(0, queue_next(&self->q, &event, start + 20 * MSEC));
	ASSERT_GE(NOW, start + 20 * MSEC);
	ASSERT_EQ(0, queue_wait(&self->q, id, &event, start + 40 * MSEC));
	ASSERT_GE(NOW, start + 40 * MSEC);
	ASSERT_EQ(1, queue_reset(&self->q, id, start + 60 * MSEC));
	ASSERT_EQ(1, queue_wait(&self->q, id, &event, KT4_NEVER));
	ASSERT_GE(NOW, start + 60 * MSEC);

	start = NOW;
	ASSERT_EQ(0, sleep_on_clock(&sleeper));
	ASSERT_GE(NOW, start + 20 * MSEC);

	ASSERT_EQ(0, queue_reset(&self->q, id, INT64_MIN));
	ASSERT_COMES(id, 1);
	for (int i = 0; i < NR_HUGE; i++)
		armed_timer(&self->q, 0, huge_time(i));
	ASSERT_SILENT();
}

TEST_F(either, a_timer_that_keeps_moving_later_comes_once)
{
	int64_t deadline = NOW + 5 * MSEC;
	kt4_id id = armed_timer(&self->q, 0, deadline);

	for (int i = 0; i < 10; i++) {
		deadline = NOW + 5 * MSEC;
		ASSERT_EQ(1, queue_reset(&self->q, id, deadline));
		sleep_for(2 * MSEC);
	}
	ASSERT_COMES(id, deadline);
	ASSERT_SILENT();
}

#define KEEP_ALIVE	(3 * SEC)

/* One of each way to wait, for KEEP_ALIVE on a queue's clock. */
struct keep_alives {
	struct queue polled, read;
	struct call calls[4];
	clockid_t clock;
	int epoll;
};

static int (*const waits[])(struct call *) = {
	call_next, call_wait, sleep_on_clock, wait_with_limit,
};

static void keep_alives_start(struct __test_metadata *_metadata, struct keep_alives *k,
			      const struct queue_ops *ops, uint64_t flags, int64_t duration)
{
	const struct kt4_options options = { .flags = flags };
	int64_t deadline;

	k->clock = flags & KT4_REALTIME ? CLOCK_REALTIME : CLOCK_BOOTTIME;
	ASSERT_EQ(0, queue_open(&k->polled, ops, &options));
	ASSERT_EQ(0, queue_open(&k->read, ops, &options));
	deadline = clock_now(k->clock) + duration;
	armed_timer(&k->polled, 0, deadline);
	armed_timer(&k->read, 0, deadline);
	k->epoll = watch(k->polled.fd);
	for (int i = 0; i < 4; i++) {
		k->calls[i] = (struct call){ .fn = waits[i], .q = i ? &k->polled : &k->read,
					     .duration = duration, .arg = &k->clock };
		if (i % 2)
			k->calls[i].id = armed_timer(&k->polled, 0, i == 1 ? deadline : KT4_NEVER);
		call_blocks(&k->calls[i]);
	}
}

static bool keep_alives_are_over(struct keep_alives *k)
{
	struct epoll_event event;

	for (int i = 0; i < 4; i++) {
		if (!k->calls[i].done)
			return false;
	}
	return epoll_wait(k->epoll, &event, 1, 0) == 1;
}

static void keep_alives_end(struct __test_metadata *_metadata, struct keep_alives *k)
{
	ASSERT_TRUE(eventually(keep_alives_are_over(k)));
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(i < 2, call_finish(&k->calls[i]));
	close(k->epoll);
	queue_close(&k->polled);
	queue_close(&k->read);
}

/*
 * The keep-alives must end before a monotonic timer that was due a second before them. A
 * stall of the guest may spoil that, but without the clocks it could never hold.
 */
TEST(a_suspend_counts)
{
	const struct queue_ops *const backends[] = { &plain_ops, &mapped_ops, &process_ops };
	struct keep_alives all[2 * ARRAY_SIZE(backends)];
	bool in_time = false;

	if (!can_suspend())
		SKIP(return, "needs suspend, and a clock that can end it");
	if (!strstr(read_line("", "/sys/power/mem_sleep"), "[deep]"))
		SKIP(return, "suspend-to-idle leaves a guest's monotonic clock running");
	set_other_cpus_online(false);
	for (int scale = 1; !in_time; scale *= 2) {
		int64_t witness = kt4_deadline(scale * KEEP_ALIVE - SEC), resumed;
		int ret;

		ASSERT_LE(scale, 8);
		for (size_t i = 0; i < ARRAY_SIZE(all); i++)
			keep_alives_start(_metadata, &all[i], backends[i / 2],
					  i % 2 ? KT4_REALTIME : KT4_BOOTTIME, scale * KEEP_ALIVE);
		ret = suspend_for(5 * scale);
		resumed = kt4_now();
		ASSERT_TRUE(!ret || ret == -EBUSY);
		for (size_t i = 0; i < ARRAY_SIZE(all); i++)
			keep_alives_end(_metadata, &all[i]);
		in_time = !ret && kt4_now() < witness;
		TH_LOG("all ended %lld ms after the resume",
		       (long long)((kt4_now() - resumed) / MSEC));
	}
	set_other_cpus_online(true);
}

TEST_F(threads, a_step_forward_ends_every_wait_that_it_passes)
{
	struct keep_alives k;

	keep_alives_start(_metadata, &k, variant->ops, variant->flags, DAY);
	STEP(DAY - HOUR);
	sleep_for(20 * MSEC);
	for (int i = 0; i < 4; i++)
		ASSERT_FALSE(k.calls[i].done);
	STEP(HOUR);
	keep_alives_end(_metadata, &k);
}

static int64_t cpu_time(void)
{
	return clock_now(CLOCK_PROCESS_CPUTIME_ID);
}

TEST_F(threads, a_step_back_lengthens_every_wait)
{
	struct epoll_event event;
	struct keep_alives k;
	int64_t start, used;

	/* Start again, with more time, if the first were over before the step. */
	for (int64_t duration = 200 * MSEC;; duration *= 2) {
		start = NOW;
		keep_alives_start(_metadata, &k, variant->ops, variant->flags, duration);
		STEP(-DAY);
		if (NOW + DAY < start + duration) {
			used = cpu_time();
			sleep_for(2 * duration);
			EXPECT_LT(cpu_time() - used, duration);
			break;
		}
		STEP(DAY);
		keep_alives_end(_metadata, &k);
	}
	for (int i = 0; i < 4; i++)
		ASSERT_FALSE(k.calls[i].done);
	ASSERT_EQ(0, epoll_wait(k.epoll, &event, 1, 0));
	STEP(DAY);
	keep_alives_end(_metadata, &k);
}

TEST_F(wall, a_step_forward_keeps_the_order)
{
	int64_t first = NOW + HOUR;
	kt4_id *ids = armed_timers(&self->q, HERD, first + (HERD - 1) * SEC, -SEC);

	armed_timer(&self->q, 0, first + 2 * DAY);
	STEP(DAY);
	for (int i = 0; i < HERD; i++)
		ASSERT_COMES(ids[HERD - 1 - i], first + i * SEC);
	ASSERT_SILENT();
	free(ids);
}

/* Some of these have fired, and are in the ready array or on the board. */
TEST_F(wall, events_that_were_not_taken_wait_again)
{
	int64_t first = NOW + HOUR;
	kt4_id *ids = armed_timers(&self->q, HERD, first, SEC);
	struct kt4_event event;

	STEP(DAY);
	ASSERT_COMES(ids[0], first);
	ASSERT_EQ(POLLIN, poll_until(self->q.fd, 0));
	STEP(-DAY);
	ASSERT_EQ(0, queue_wait(&self->q, ids[1], &event, 0));
	ASSERT_EQ(0, queue_wait(&self->q, ids[2], &event, NOW + 10 * MSEC));
	ASSERT_SILENT();
	ASSERT_EQ(HERD - 1, timers_armed(&self->q));

	STEP(DAY);
	for (int i = 1; i < HERD; i++)
		ASSERT_COMES(ids[i], first + i * SEC);
	ASSERT_SILENT();
	free(ids);
}

TEST_F(wall, an_alarm_that_has_rung_is_set_again)
{
	int64_t deadline = NOW + HOUR;
	kt4_id id = armed_timer(&self->q, 0, deadline);

	STEP(DAY);
	sleep_for(20 * MSEC);
	STEP(-DAY);
	ASSERT_SILENT();
	STEP(DAY);
	ASSERT_COMES(id, deadline);
}

TEST_F(wall, a_timer_from_after_a_step_back_is_on_time)
{
	kt4_id id = armed_timer(&self->q, 0, 1);
	int epoll = watch(self->q.fd);
	struct epoll_event event;
	int64_t deadline;

	armed_timer(&self->q, 0, NOW + HOUR);
	ASSERT_COMES(id, 1);
	ASSERT_SILENT();
	ASSERT_EQ(0, epoll_wait(epoll, &event, 1, 0));
	STEP(-DAY);
	deadline = NOW + 30 * MSEC;
	ASSERT_EQ(0, queue_reset(&self->q, id, deadline));
	ASSERT_EQ(1, epoll_wait(epoll, &event, 1, PATIENCE / MSEC));
	ASSERT_COMES(id, deadline);
	close(epoll);
}

/* They count as due at the time of their arming, which the step puts in the future. */
TEST_F(wall, timers_that_are_still_past_stay_due)
{
	struct kt4_event event;

	armed_timer(&self->q, 0, NOW);
	ASSERT_EQ(1, queue_next(&self->q, &event, KT4_NEVER));
	free(armed_timers(&self->q, HERD, NOW - 2 * DAY, 1));
	STEP(-DAY);
	for (int i = 0; i < HERD; i++)
		ASSERT_EQ(1, queue_next(&self->q, &event, 0));
	ASSERT_SILENT();
}

TEST_F(wall, a_ticker_neither_repeats_nor_floods)
{
	kt4_id id = new_timer(&self->q, 0);
	int64_t first = NOW + HOUR / 2;
	struct kt4_event event;

	ASSERT_EQ(0, queue_reset_periodic(&self->q, id, first, HOUR));
	STEP(DAY);
	ASSERT_EQ(1, queue_next(&self->q, &event, KT4_NEVER));
	ASSERT_EQ(first, event.deadline_ns);
	ASSERT_EQ(24, event.count);
	ASSERT_SILENT();

	/* The next tick fires, but is not taken. */
	STEP(HOUR);
	ASSERT_EQ(POLLIN, poll_until(self->q.fd, kt4_deadline(PATIENCE)));
	STEP(-3 * HOUR);
	for (int i = 0; i < 3; i++) {
		ASSERT_SILENT();
		STEP(HOUR);
	}
	ASSERT_EQ(1, queue_next(&self->q, &event, KT4_NEVER));
	ASSERT_EQ(first + DAY, event.deadline_ns);
	ASSERT_EQ(1, event.count);
	ASSERT_SILENT();
}

static void count_event(void *count, const struct kt4_event *event)
{
	*(int *)count += event->count;
}

static void step_back(void *stepped, const struct kt4_event *event)
{
	*(int64_t *)stepped -= event->count * DAY;
	step_clock(-event->count * DAY);
}

TEST_F(loop, a_step_back_in_a_handler_stops_the_batch)
{
	free(armed_timers(&self->q, 10, NOW + HOUR, 1));
	STEP(DAY);
	ASSERT_EQ(1, kt4_dispatch(LIB, step_back, &self->stepped, KT4_NEVER));
	ASSERT_SILENT();
	ASSERT_EQ(9, timers_armed(&self->q));
}

/* This loop reads the clock itself, and calls nothing else. */
TEST_F(loop, due_and_dispatch_at_follow_steps)
{
	int64_t first = NOW + HOUR, deadline;
	int count = 0;

	armed_timer(&self->q, 0, first);
	armed_timer(&self->q, 0, first + 2 * DAY);
	ASSERT_EQ(0, kt4_dispatch_at(LIB, count_event, &count, NOW));
	ASSERT_EQ(first, kt4_due(LIB));

	/* The descriptor rings, and must fall silent again. */
	STEP(DAY);
	ASSERT_EQ(POLLIN, poll_until(self->q.fd, kt4_deadline(PATIENCE)));
	ASSERT_LE(kt4_due(LIB), first);
	STEP(-DAY);
	ASSERT_EQ(0, kt4_dispatch_at(LIB, count_event, &count, NOW + DAY));
	ASSERT_EQ(0, kt4_dispatch_at(LIB, count_event, &count, NOW));
	ASSERT_EQ(0, poll_until(self->q.fd, kt4_deadline(20 * MSEC)));
	ASSERT_EQ(first, kt4_due(LIB));

	STEP(DAY);
	ASSERT_EQ(1, kt4_dispatch_at(LIB, count_event, &count, NOW));
	STEP(-DAY);
	deadline = NOW + 20 * MSEC;
	armed_timer(&self->q, 0, deadline);
	ASSERT_LE(kt4_due(LIB), deadline);
	sleep_for(20 * MSEC);
	ASSERT_EQ(1, kt4_dispatch_at(LIB, count_event, &count, NOW));
	ASSERT_EQ(2, count);
}

/* Returns the rounds that a loop runs with no event before it can sleep, or -1 if it spins on. */
static int rounds_until_silent(struct kt4_queue *q)
{
	int count = 0;

	for (int rounds = 0; rounds <= 1024 && !count; rounds++) {
		if (!poll_until(kt4_fd(q), 0))
			return rounds;
		if (kt4_dispatch_at(q, count_event, &count, kt4_clock(q)))
			break;
	}
	return -1;
}

TEST_F(loop, dispatch_at_gets_over_a_step_that_it_never_saw)
{
	int64_t deadline = NOW + HOUR;
	kt4_id id = armed_timer(&self->q, 0, deadline);

	for (int i = 0; i < 3; i++) {
		STEP(DAY);
		sleep_for(20 * MSEC);
		/* This sets the alarm by a reading of the clock that the program does not see. */
		if (i == 2)
			armed_timer(&self->q, 0, deadline - 1);
		STEP(-DAY);
		ASSERT_LE(0, rounds_until_silent(LIB));
	}
	ASSERT_EQ(1, kt4_reset(LIB, id, deadline - 2));
	STEP(DAY);
	ASSERT_COMES(id, deadline - 2);
}

TEST_F(loop, a_step_does_not_stir_a_queue_that_has_had_no_timer)
{
	STEP(DAY);
	ASSERT_GT(kt4_clock(LIB), DAY);
	ASSERT_EQ(0, rounds_until_silent(LIB));
}

TEST_F(loop, a_channel_follows_steps)
{
	int64_t deadline = NOW + 20 * MSEC;
	kt4_id id;

	ASSERT_EQ(0, kt4_create_chan(LIB, 0, &id));
	ASSERT_EQ(0, kt4_reset(LIB, id, deadline));
	ASSERT_EQ(0, kt4_wait_fd(LIB, id, -1, 0));
	ASSERT_GE(NOW, deadline);
	STEP(-DAY);
	ASSERT_EQ(POLLOUT, kt4_wait_fd(LIB, id, STDOUT_FILENO, POLLOUT));
	STEP(DAY);
	ASSERT_EQ(0, kt4_wait_fd(LIB, id, STDOUT_FILENO, POLLOUT));
}

TEST_F(loop, a_socket_times_out_by_the_wall_clock)
{
	struct pollfd polled = { .events = POLLIN };
	int pair[2];
	kt4_id id;
	char byte;

	if (variant->ops != &mapped_ops)
		SKIP(return, "needs the module");
	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	polled.fd = pair[0];
	ASSERT_EQ(0, kt4_create_chan(LIB, 0, &id));
	ASSERT_EQ(0, kt4_bind_socket(LIB, id, pair[0]));
	ASSERT_EQ(0, kt4_reset(LIB, id, NOW + HOUR));
	STEP(-DAY);
	ASSERT_EQ(0, poll(&polled, 1, 20));
	STEP(DAY);
	ASSERT_EQ(0, poll(&polled, 1, 20));
	STEP(HOUR);
	ASSERT_EQ(1, poll(&polled, 1, PATIENCE / MSEC));
	ASSERT_EQ(-ETIMEDOUT, or_errno(read(pair[0], &byte, 1)));
}

TEST(a_fetch_undoes_an_early_firing)
{
	struct ktimer4_candidate found;
	struct ktimer4_fetch fetch = { (uintptr_t)&found, 0, 1, 0 };
	int64_t deadline = clock_now(CLOCK_REALTIME) + HOUR;
	struct raw_queue raw;

	if (!in_guest())
		SKIP(return, "sets the clock, so needs a guest");
	raw_open_with(&raw, KTIMER4_REALTIME, 1000, 1000);
	raw.slots[999].when = deadline;
	ASSERT_EQ(0, device_ioctl_value(raw.fd, KTIMER4_IOC_SYNC, 999));
	for (int i = 0; i < 2; i++) {
		step_clock(DAY);
		EXPECT_EQ(1, device_ioctl(raw.fd, KTIMER4_IOC_FETCH, &fetch));
		EXPECT_EQ(KTIMER4_FIRED | deadline, raw.slots[999].when);
		step_clock(-DAY);
		EXPECT_EQ(0, device_ioctl(raw.fd, KTIMER4_IOC_FETCH, &fetch));
		EXPECT_EQ(deadline, raw.slots[999].when);
	}
	raw_close(&raw);
}

TEST_HARNESS_MAIN
