// SPDX-License-Identifier: GPL-2.0-only
/* What the calls on a queue without the module cost, and how long they keep each other waiting. */
#include <inttypes.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include "counted.h"
#include "lock.h"

#define HERD	100000

QUEUE_FIXTURE(process);
QUEUE_VARIANT(process, process);

static int64_t cpu_time(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SEC + time.tv_nsec;
}

/* Leave the keys of @count timers at @instant, @instant + @step and so on, and no timer there. */
static void make_stale(struct __test_metadata *_metadata, struct queue *q, const kt4_id *ids,
		       size_t count, int64_t instant, int64_t step)
{
	for (size_t i = 0; i < count; i++)
		ASSERT_LE(0, queue_reset(q, ids[i], instant + i * step));
	for (size_t i = 0; i < count; i++)
		ASSERT_EQ(1, queue_reset(q, ids[i], instant + HOUR));
}

TEST_F(process, an_event_does_not_wait_for_the_stale_keys_behind_it)
{
	size_t count = scaled(1000000);
	kt4_id *ids = armed_timers(&self->q, count, KT4_NEVER, 0);
	int64_t deadline = kt4_deadline(allowed(SEC)), start;
	kt4_id id = armed_timer(&self->q, 0, deadline);
	struct kt4_event event;

	make_stale(_metadata, &self->q, ids, count, deadline + 1, 1);
	sleep_until(deadline + SEC);
	start = kt4_now();
	ASSERT_EQ(1, kt4_next(LIB, &event, 0));
	ASSERT_ON_TIME(kt4_now(), start);
	ASSERT_EQ(id, event.id);
	free(ids);
}

static int call_peek(struct call *call)
{
	sleep_until(call->duration);
	return queue_next(call->q, &call->event, 0);
}

static int call_compute(struct call *call)
{
	set_fifo(1);
	sleep_until(call->duration);
	work_until(call->duration + allowed(5 * MSEC));
	return 0;
}

/* A task of middle priority preempts the reader, most likely while that holds the lock. */
TEST_F(process, arming_waits_neither_for_a_reader_nor_for_what_preempts_it)
{
	size_t count = scaled(HERD);
	kt4_id *ids = armed_timers(&self->q, count, KT4_NEVER, 0), id = new_timer(&self->q, 0);
	int64_t worst = 0;

	for (int i = 0; i < 5; i++) {
		int64_t instant = kt4_deadline(allowed(SEC)), start;
		struct call reader = { .fn = call_peek, .q = &self->q, .duration = instant };
		struct call other = { .fn = call_compute, .duration = instant + (150 + i) * USEC };

		make_stale(_metadata, &self->q, ids, count, instant, 0);
		ASSERT_TRUE(call_blocks(&reader));
		ASSERT_TRUE(call_blocks(&other));
		set_fifo(2);
		sleep_until(other.duration + MSEC);
		ASSERT_FALSE(reader.done);
		start = kt4_now();
		ASSERT_EQ(0, kt4_reset(LIB, id, 1));
		worst = MAX(worst, kt4_now() - start);

		ASSERT_EQ(0, sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){}));
		ASSERT_EQ(1, call_finish(&reader));
		call_finish(&other);
	}
	TH_LOG("%" PRId64 " ns at worst", worst);
	EXPECT_LT(worst, allowed(ON_TIME));
	free(ids);
}

TEST_F(process, a_handler_interrupts_a_reader_that_is_at_work)
{
	kt4_id *ids = armed_timers(&self->q, HERD, KT4_NEVER, 0);

	count_signal(SIGUSR1, 0);
	for (int i = 0; i < 20; i++) {
		struct call reader = { .fn = call_next, .q = &self->q };
		int64_t instant = kt4_deadline(allowed(SEC)), idle;
		clockid_t clock;

		make_stale(_metadata, &self->q, ids, HERD, instant, 0);
		ASSERT_TRUE(call_blocks(&reader));
		ASSERT_EQ(0, pthread_getcpuclockid(reader.thread, &clock));
		idle = cpu_time(clock);
		set_fifo(1);
		sleep_until(instant - 20 * MSEC);
		while (cpu_time(clock) - idle <= i * 13 * USEC) {
			ASSERT_LT(kt4_now(), instant + allowed(10 * MSEC));
			sleep_for(allowed(25 * USEC));
		}
		ASSERT_EQ(0, pthread_kill(reader.thread, SIGUSR1));
		ASSERT_EQ(0, sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){}));
		ASSERT_TRUE(eventually(reader.done));
		ASSERT_EQ(-EINTR, call_finish(&reader));

		/* A key that was left would cover the next herd, and be mended too soon. */
		ASSERT_EQ(0, kt4_next(LIB, &reader.event, instant + MSEC));
	}
	free(ids);
}

static atomic_int events;

static int call_read_on(struct call *call)
{
	int ret;

	while ((ret = call_next(call)) == 1)
		events++;
	return ret;
}

TEST_F(process, an_event_wakes_few_of_a_thousand_readers)
{
	const int count = scaled(1000);
	struct call *readers = zalloc(count, sizeof(*readers));
	int64_t start, cost;

	for (int i = 0; i < count; i++) {
		readers[i] = (struct call){ .fn = call_read_on, .q = &self->q };
		ASSERT_TRUE(call_blocks(&readers[i]));
	}
	start = cpu_time(CLOCK_PROCESS_CPUTIME_ID) - cpu_time(CLOCK_THREAD_CPUTIME_ID);
	ASSERT_EQ(0, kt4_reset_periodic(LIB, new_timer(&self->q, 0), kt4_now(), 10 * MSEC));
	sleep_for(2 * SEC + 5 * MSEC);
	cost = cpu_time(CLOCK_PROCESS_CPUTIME_ID) - cpu_time(CLOCK_THREAD_CPUTIME_ID) - start;
	ASSERT_GE(events, 200);
	TH_LOG("%" PRId64 " instructions an event", cost / events);
	/* A lone reader takes about 12,500, and each that is woken in vain 3,000 or more. */
	EXPECT_LT(cost / events, allowed(17000));

	ASSERT_EQ(0, kt4_shutdown(LIB));
	for (int i = 0; i < count; i++)
		ASSERT_EQ(-ESHUTDOWN, call_finish(&readers[i]));
	free(readers);
}

TEST_F(process, time_limits_have_no_slack)
{
	int64_t deadline = kt4_deadline(10 * SEC);
	struct kt4_event event;
	kt4_id id;

	ASSERT_EQ(0, kt4_next(LIB, &event, deadline));
	ASSERT_ON_TIME(kt4_now(), deadline);

	deadline = kt4_deadline(10 * SEC);
	ASSERT_EQ(0, kt4_create_chan(LIB, 0, &id));
	ASSERT_EQ(0, kt4_reset(LIB, id, deadline));
	ASSERT_EQ(0, kt4_wait_fd(LIB, id, -1, 0));
	ASSERT_ON_TIME(kt4_now(), deadline);
}

/* The Makefile has the linker put these in the library's way. */
static atomic_int settings;
static uint32_t forgotten_id;

typeof(timerfd_settime) __real_timerfd_settime, __wrap_timerfd_settime;
typeof(kt4__thread_id) __real_kt4__thread_id, __wrap_kt4__thread_id;

int __wrap_timerfd_settime(int fd, int flags, const struct itimerspec *new, struct itimerspec *old)
{
	settings++;
	return __real_timerfd_settime(fd, flags, new, old);
}

/* Within lock.c the calls are not wrapped, so only a lock learns the id again. */
uint32_t __wrap_kt4__thread_id(void)
{
	return forgotten_id ?: __real_kt4__thread_id();
}

/* Some architectures, arm64 among them, have only the newer call. */
#ifndef SYS_poll
#define SYS_poll SYS_ppoll
#endif

#define ALLOW(name)						\
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1),	\
	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* Beside timerfd_settime(), allow only what the loop itself needs. */
static bool forbid_other_calls(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		ALLOW(timerfd_settime), ALLOW(poll), ALLOW(clock_gettime), ALLOW(exit_group),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog filter = { ARRAY_SIZE(code), code };

	return !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static void arm_again(void *q, const struct kt4_event *event)
{
	kt4_reset(q, event->id, event->deadline_ns + 10 * MSEC);
}

#define ROUNDS 50

/* Returns how often it set the timerfd, or 255 if it failed. */
static int run_loop(uint64_t flags, int64_t slack, bool polls)
{
	struct kt4_options options = { .flags = flags | KT4_IN_PROCESS, .slack_ns = slack };
	struct pollfd polled = { .fd = -1, .events = POLLIN };
	struct kt4_queue *q;
	kt4_id id;

	if (kt4_open(&q, &options) || kt4_start(q, 0, kt4_deadline(10 * MSEC), &id))
		return 255;
	if (polls)
		polled.fd = kt4_fd(q);
	if (!forbid_other_calls())
		return 255;
	settings = 0;
	/* The next lock would have to ask for the thread's id, which is forbidden. */
	if (flags & KT4_ONE_THREAD)
		forgotten_id = exchange(&kt4__known_id, 0);
	for (int i = 0; i < ROUNDS; i++) {
		/* With slack, the timer rides on a wake-up that the loop has anyway. */
		bool woken = polls && !slack;
		int timeout = woken ? -1 : (kt4_due(q) - kt4_now()) / MSEC + 1;

		if (poll(&polled, 1, timeout) != woken ||
		    kt4_dispatch_at(q, arm_again, q, kt4_now()) != 1)
			return 255;
	}
	return settings;
}

TEST(a_round_of_a_loop_takes_one_system_call_at_most)
{
	for (int i = 0; i < 8; i++) {
		bool solo = i & 1, slack = i & 2, polls = i & 4;
		pid_t child = fork_tied();

		if (!child)
			_exit(run_loop(solo ? KT4_ONE_THREAD : 0, slack ? SEC : 0, polls));
		EXPECT_EQ(polls ? ROUNDS : 0, reap(child))
			TH_LOG("one thread %d, slack %d, polls %d", solo, slack, polls);
	}
}

TEST_HARNESS_MAIN
