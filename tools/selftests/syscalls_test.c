// SPDX-License-Identifier: GPL-2.0-only
/* The library's fast paths make no system call. A seccomp listener does the counting. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include "harness.h"
#include "sockets.h"

#define TIMERS 1000

static atomic_int listener = -1;
static atomic_long syscalls, waits_begun;

/* This thread is older than the filter, and so is not subject to it. */
static int count_syscalls(struct call *call __attribute__((unused)))
{
	if (!eventually(listener >= 0))
		return -ETIMEDOUT;
	for (;;) {
		struct seccomp_notif_resp response = { .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };
		struct seccomp_notif request = {};

		if (device_ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request))
			continue;
		syscalls++;
		waits_begun += (uint32_t)request.data.args[1] == KTIMER4_IOC_WAIT_FD;
		response.id = request.id;
		device_ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
	}
}

/* System calls that this thread has made since it last asked */
static long syscalls_made(void)
{
	return atomic_exchange(&syscalls, 0);
}

static bool clock_is_a_syscall(void)
{
	syscalls_made();
	kt4_now();
	return syscalls_made();
}

FIXTURE(syscalls) {
	struct queue queue;
	struct kt4_queue *q;
	kt4_id *ids;
	int64_t deadline;
	struct call counter;
};

FIXTURE_VARIANT(syscalls) {
	const struct queue_ops *ops;
};

QUEUE_VARIANT(syscalls, mapped);
QUEUE_VARIANT(syscalls, mapped_solo);

FIXTURE_SETUP(syscalls)
{
	struct sock_filter notify = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
	struct sock_fprog filter = { .len = 1, .filter = &notify };

	ASSERT_EQ(0, queue_open(&self->queue, variant->ops, NULL));
	self->q = self->queue.priv;
	/* So far off that the kernel has no reason to look at the slots meanwhile */
	self->deadline = kt4_deadline(1000 * HOUR);
	self->ids = armed_timers(&self->queue, TIMERS, self->deadline, 0);

	/* Each call is a round trip between the two threads, which is quicker on one CPU. */
	pin_to_cpu(0);
	self->counter.fn = count_syscalls;
	call_start(&self->counter);
	listener = or_errno(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
				    SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter));
	if (listener == -EINVAL)
		SKIP(return, "the kernel has no seccomp filters");
	ASSERT_GE((int)listener, 0);
}

FIXTURE_TEARDOWN(syscalls)
{
	queue_close(&self->queue);
	free(self->ids);
}

TEST_F(syscalls, counter_sees_each_call)
{
	getppid();
	ASSERT_EQ(1, syscalls_made());

	/* The kernel must hear of a deadline that is ahead of all others. */
	for (int i = 0; i < 10; i++)
		ASSERT_EQ(1, kt4_reset(self->q, self->ids[i], self->deadline - 1 - i));
	ASSERT_EQ(10, syscalls_made());
}

TEST_F(syscalls, none_to_move_a_channel_timer_that_nobody_waits_on)
{
	kt4_id id;

	ASSERT_EQ(0, kt4_create_chan(self->q, 0, &id));
	syscalls_made();
	for (int i = 0; i < TIMERS; i++)
		ASSERT_EQ(i > 0, kt4_reset(self->q, id, i % 2 ? self->deadline - i : i));
	ASSERT_EQ(1, kt4_delete(self->q, id));
	ASSERT_EQ(0, syscalls_made());
}

static int call_wait_fd(struct call *call)
{
	return kt4_wait_fd(call->q->priv, call->id, -1, 0);
}

TEST_F(syscalls, none_to_extend_a_channel_timer_under_its_waiter)
{
	struct call waiter = { .fn = call_wait_fd, .q = &self->queue };

	/* The waiter is a second thread. */
	queue_close(&self->queue);
	ASSERT_EQ(0, queue_open(&self->queue, &mapped_ops, NULL));
	self->q = self->queue.priv;
	ASSERT_EQ(0, kt4_create_chan(self->q, 0, &waiter.id));
	ASSERT_EQ(0, kt4_reset(self->q, waiter.id, self->deadline));
	call_start(&waiter);
	ASSERT_TRUE(eventually(waits_begun));
	syscalls_made();
	for (int i = 1; i <= TIMERS; i++)
		ASSERT_EQ(1, kt4_reset(self->q, waiter.id, self->deadline + i));
	ASSERT_EQ(0, syscalls_made());
	ASSERT_EQ(1, kt4_reset(self->q, waiter.id, 1));
	ASSERT_EQ(0, call_finish(&waiter));
}

TEST_F(syscalls, none_in_a_million_extensions)
{
	int pending = 0;

	for (int i = 1; i <= 1000000; i++)
		pending += kt4_reset(self->q, self->ids[i % TIMERS], self->deadline + i) == 1;
	ASSERT_EQ(0, syscalls_made());
	ASSERT_EQ(1000000, pending);
}

static long calls_to_move_earlier(struct __test_metadata *_metadata, struct kt4_queue *q,
				  const kt4_id *ids, int64_t from)
{
	syscalls_made();
	for (int i = 1; i <= 100 * TIMERS; i++)
		ASSERT_EQ(1, kt4_reset(q, ids[i % TIMERS], from - i * MSEC));
	return syscalls_made();
}

TEST_F(syscalls, none_to_move_deadlines_earlier_behind_another)
{
	armed_timer(&self->queue, 0, self->deadline - HOUR);
	ASSERT_EQ(0, calls_to_move_earlier(_metadata, self->q, self->ids, self->deadline));
}

/* After a run of these, the kernel sets the alarm early. */
TEST_F(syscalls, few_to_move_each_deadline_ahead_of_all_others)
{
	ASSERT_LE(calls_to_move_earlier(_metadata, self->q, self->ids, self->deadline), 20);
}

TEST_F(syscalls, none_in_a_round_of_a_loop_with_nothing_due)
{
	int64_t now = kt4_now();

	syscalls_made();
	for (int i = 0; i < TIMERS; i++) {
		ASSERT_EQ(1, kt4_reset(self->q, self->ids[i], self->deadline + i));
		ASSERT_EQ(self->deadline, kt4_due(self->q));
		ASSERT_EQ(0, kt4_dispatch_at(self->q, NULL, NULL, now));
	}
	ASSERT_EQ(0, syscalls_made());
}

TEST_F(syscalls, none_to_start_reserved_timers)
{
	kt4_id id;

	ASSERT_EQ(0, kt4_reserve(self->q, 20 * TIMERS));
	syscalls_made();
	for (int i = 0; i < 19 * TIMERS; i++)
		ASSERT_EQ(0, kt4_start(self->q, i, self->deadline + i, &id));
	ASSERT_EQ(0, syscalls_made());
}

TEST_F(syscalls, none_to_take_events_that_a_poll_has_fired)
{
	struct kt4_event event;

	for (int i = 0; i < 10; i++)
		ASSERT_EQ(1, kt4_reset(self->q, self->ids[i], 1));
	ASSERT_EQ(POLLIN, poll_until(self->queue.fd, 0));
	syscalls_made();
	ASSERT_EQ(1, kt4_next(self->q, &event, 0));
	ASSERT_EQ(0, syscalls_made());
}

TEST_F(syscalls, under_one_in_a_thousand_to_create_and_arm)
{
	enum { COUNT = 100000 };
	kt4_id id;

	for (int i = 0; i < COUNT; i++) {
		ASSERT_EQ(0, kt4_create(self->q, i, &id));
		ASSERT_EQ(0, kt4_reset(self->q, id, self->deadline + i));
	}
	ASSERT_LT(syscalls_made(), COUNT / 1000);
}

TEST_F(syscalls, none_to_stop_and_rearm)
{
	for (int i = 0; i < TIMERS; i++)
		ASSERT_EQ(1, kt4_stop(self->q, self->ids[i]));
	ASSERT_EQ(0, syscalls_made());
	for (int i = 0; i < TIMERS; i++)
		ASSERT_EQ(0, kt4_reset(self->q, self->ids[i], self->deadline + i));
	ASSERT_EQ(0, syscalls_made());
	ASSERT_EQ(TIMERS, fdinfo(self->queue.fd, "armed"));
}

TEST_F(syscalls, none_to_reuse_a_slot)
{
	for (int i = 0; i < 10 * TIMERS; i++) {
		kt4_id *id = &self->ids[i % TIMERS];

		ASSERT_EQ(1, kt4_delete(self->q, *id));
		ASSERT_EQ(0, kt4_create(self->q, i, id));
		ASSERT_EQ(0, kt4_reset(self->q, *id, self->deadline + i));
	}
	ASSERT_EQ(0, syscalls_made());
}

static void count_event(void *events, const struct kt4_event *event)
{
	*(int *)events += event->count;
}

TEST_F(syscalls, few_to_take_ticks_that_come_together)
{
	int events = 0;

	if (clock_is_a_syscall())
		SKIP(return, "reading the clock is a system call here");
	for (int i = 0; i < TIMERS; i++)
		ASSERT_EQ(1, kt4_reset_periodic(self->q, self->ids[i], 1, self->deadline));
	syscalls_made();
	while (events < TIMERS)
		ASSERT_GT(kt4_dispatch(self->q, count_event, &events, 0), 0);
	ASSERT_LE(syscalls_made(), TIMERS / KTIMER4_FETCH_MAX + 1);
}

TEST_F(syscalls, none_to_arm_a_far_batch_and_few_for_a_near_one)
{
	struct kt4_arm *arms = zalloc(TIMERS, sizeof(*arms));

	for (int i = 0; i < TIMERS; i++)
		arms[i] = (struct kt4_arm){ .id = self->ids[i], .deadline_ns = self->deadline + 1 };
	syscalls_made();
	ASSERT_EQ(0, kt4_arm_batch(self->q, arms, TIMERS));
	ASSERT_EQ(0, syscalls_made());

	for (int i = 0; i < TIMERS; i++)
		arms[i].deadline_ns = 1;
	ASSERT_EQ(0, kt4_arm_batch(self->q, arms, TIMERS));
	ASSERT_LE(syscalls_made(), TIMERS / 100);
	free(arms);
}

TEST_F(syscalls, none_to_put_off_stop_or_restart_a_sockets_deadline)
{
	kt4_id id = bound_timer(self->q, local_socket(AF_INET, SOCK_DGRAM, -1), self->deadline);

	syscalls_made();
	for (int i = 0; i < 1000; i++) {
		ASSERT_EQ(i > 0 ? 0 : 1, kt4_reset(self->q, id, self->deadline + 2 * i));
		ASSERT_EQ(1, kt4_reset(self->q, id, self->deadline + 2 * i + 1));
		ASSERT_EQ(1, kt4_stop(self->q, id));
	}
	ASSERT_EQ(0, syscalls_made());
}

TEST_F(syscalls, none_to_kick_a_watchdog)
{
	struct kt4_watchdog *dog;

	if (clock_is_a_syscall())
		SKIP(return, "reading the clock is a system call here");
	ASSERT_EQ(0, kt4_watchdog_open(&dog, HOUR, SIGUSR1, 0));
	ASSERT_EQ(0, kt4_watchdog_kick(dog));
	syscalls_made();
	for (int i = 0; i < 10000; i++)
		ASSERT_EQ(0, kt4_watchdog_kick(dog));
	ASSERT_EQ(0, syscalls_made());
	kt4_watchdog_close(dog);
}

TEST_HARNESS_MAIN
