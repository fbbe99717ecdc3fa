// SPDX-License-Identifier: GPL-2.0-only
/* What a queue without the module keeps for itself: its descriptor, blocked threads and memory. */
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "disturb.h"
#include "harness.h"
#include "sandbox.h"

/* Unlike the other fixtures, these do not ask for the descriptor. */
#define PROCESS_FIXTURE(name)							\
	FIXTURE(name) { struct kt4_queue *q; };					\
	FIXTURE_VARIANT(name) { uint64_t flags; };				\
	FIXTURE_SETUP(name) { self->q = open_queue(_metadata, variant->flags, 0); }	\
	FIXTURE_TEARDOWN(name) { kt4_close(self->q); }				\
	FIXTURE_DATA(name)

static struct kt4_queue *open_queue(struct __test_metadata *_metadata, uint64_t flags,
				    int64_t slack)
{
	struct kt4_options options = { .flags = flags | KT4_IN_PROCESS, .slack_ns = slack };
	struct kt4_queue *q;

	ASSERT_EQ(0, kt4_open(&q, &options));
	return q;
}

#define REOPEN_WITH(more_flags, slack)						\
do {										\
	kt4_close(self->q);							\
	self->q = open_queue(_metadata, variant->flags | (more_flags), slack);	\
} while (0)

static void ignore(void *arg __attribute__((unused)),
		   const struct kt4_event *event __attribute__((unused)))
{
}

static bool readable(struct kt4_queue *q)
{
	return poll_until(kt4_fd(q), 0) == POLLIN;
}

PROCESS_FIXTURE(descriptor);
FIXTURE_VARIANT_ADD(descriptor, process) {};
FIXTURE_VARIANT_ADD(descriptor, process_solo) { KT4_ONE_THREAD };

TEST_F(descriptor, a_poll_loop_has_no_empty_round)
{
	enum { COUNT = 50 };
	int64_t first = kt4_deadline(MSEC);
	struct kt4_event event;
	kt4_id id;

	for (int i = 0; i < 2 * COUNT; i++)
		ASSERT_EQ(0, kt4_start(self->q, i, first + i * MSEC, &id));
	for (int taken = 0, more; taken < 2 * COUNT; taken += more) {
		ASSERT_EQ(POLLIN, poll_until(kt4_fd(self->q), kt4_deadline(PATIENCE)));
		more = taken < COUNT ? kt4_next(self->q, &event, 0) :
				       kt4_dispatch_at(self->q, ignore, NULL, kt4_now());
		ASSERT_GT(more, 0);
	}
	ASSERT_FALSE(readable(self->q));
}

TEST_F(descriptor, is_true_when_first_asked_for)
{
	struct kt4_event event;

	ASSERT_EQ(0, kt4_after(self->q, 0, 0));
	ASSERT_TRUE(readable(self->q));

	REOPEN_WITH(0, 0);
	ASSERT_EQ(0, kt4_after(self->q, MSEC, 0));
	ASSERT_EQ(0, kt4_after(self->q, HOUR, 0));
	ASSERT_EQ(1, kt4_next(self->q, &event, KT4_NEVER));
	ASSERT_FALSE(readable(self->q));

	REOPEN_WITH(0, 0);
	ASSERT_EQ(0, kt4_shutdown(self->q));
	ASSERT_TRUE(readable(self->q));
}

static int call_fd(struct call *call)
{
	return kt4_fd(call->arg);
}

TEST_F(descriptor, another_thread_may_be_the_first_to_ask_for_it)
{
	struct call asker = { .fn = call_fd, .arg = self->q };
	int fd, handled = 0;

	ASSERT_EQ(0, kt4_after(self->q, 20 * MSEC, 0));
	call_start(&asker);
	fd = call_finish(&asker);
	for (int rounds = 0; !handled; rounds++) {
		ASSERT_LT(rounds, 2);
		ASSERT_EQ(POLLIN, poll_until(fd, kt4_deadline(PATIENCE)));
		handled = kt4_dispatch_at(self->q, ignore, NULL, kt4_now());
	}
	ASSERT_EQ(1, handled);
	ASSERT_FALSE(readable(self->q));
}

TEST_F(descriptor, is_not_readable_for_an_event_that_was_claimed_before_anyone_asked)
{
	struct call asker = { .fn = call_fd, .arg = self->q };
	struct kt4_event event;

	ASSERT_EQ(0, kt4_after(self->q, 0, 0));
	ASSERT_EQ(1, kt4_next(self->q, &event, 0));
	call_start(&asker);
	ASSERT_LE(0, call_finish(&asker));
	ASSERT_EQ(0, kt4_after(self->q, HOUR, 0));
	ASSERT_EQ(0, kt4_next(self->q, &event, 0));
	ASSERT_FALSE(readable(self->q));
}

TEST_F(descriptor, slack_is_a_range)
{
	struct kt4_event event;

	REOPEN_WITH(KT4_MANUAL_CLOCK, SEC);
	ASSERT_EQ(0, kt4_after(self->q, 1, 0));
	ASSERT_EQ(0, kt4_advance(self->q, SEC));
	ASSERT_FALSE(readable(self->q));
	ASSERT_EQ(0, kt4_advance(self->q, 1));
	ASSERT_TRUE(readable(self->q));
	ASSERT_EQ(1, kt4_next(self->q, &event, 0));
	ASSERT_FALSE(readable(self->q));

	/* A timer that was served within its slack causes no wake-up afterwards. */
	ASSERT_EQ(0, kt4_after(self->q, 1, 0));
	ASSERT_EQ(0, kt4_advance(self->q, 1));
	ASSERT_EQ(1, kt4_dispatch_at(self->q, ignore, NULL, kt4_clock(self->q)));
	ASSERT_EQ(0, kt4_advance(self->q, HOUR));
	ASSERT_FALSE(readable(self->q));
}

/* The second timer comes due after the loop has read the clock, and before it dispatches. */
TEST_F(descriptor, gives_an_edge_for_what_a_loop_has_left)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	int epoll = epoll_create1(0);

	REOPEN_WITH(KT4_MANUAL_CLOCK, 0);
	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, kt4_fd(self->q), &event));
	ASSERT_EQ(0, kt4_after(self->q, 1, 0));
	ASSERT_EQ(0, kt4_after(self->q, 2, 0));
	ASSERT_EQ(0, kt4_advance(self->q, 2));
	for (int64_t now = SEC + 1; now <= SEC + 2; now++) {
		ASSERT_EQ(1, epoll_wait(epoll, &event, 1, 0));
		ASSERT_EQ(1, kt4_dispatch_at(self->q, ignore, NULL, now));
		ASSERT_EQ(0, kt4_dispatch_at(self->q, ignore, NULL, now));
	}
	ASSERT_EQ(0, epoll_wait(epoll, &event, 1, 0));
}

static int call_shutdown(struct call *call)
{
	return kt4_shutdown(call->arg);
}

TEST_F(descriptor, stays_readable_after_a_shutdown_that_races_with_arming)
{
	for (int i = 0; i < 100; i++) {
		struct call closer = { .fn = call_shutdown };
		struct kt4_event event;

		REOPEN_WITH(0, 0);
		closer.arg = self->q;
		ASSERT_EQ(0, kt4_after(self->q, HOUR, 0));
		ASSERT_FALSE(readable(self->q));
		call_start(&closer);
		while (!kt4_after(self->q, 0, 0) && kt4_next(self->q, &event, 0) == 1)
			;
		ASSERT_EQ(0, call_finish(&closer));
		ASSERT_TRUE(readable(self->q));
	}
}

PROCESS_FIXTURE(threads);
FIXTURE_VARIANT_ADD(threads, process) {};

static int call_read(struct call *call)
{
	return kt4_next(call->arg, &call->event, KT4_NEVER);
}

static void start_readers(struct __test_metadata *_metadata, struct kt4_queue *q,
			  struct call *readers, int count)
{
	for (int i = 0; i < count; i++) {
		readers[i] = (struct call){ .fn = call_read, .arg = q };
		ASSERT_TRUE(call_blocks(&readers[i]));
	}
}

static int count_done(const struct call *calls, int count)
{
	int done = 0;

	while (count--)
		done += calls[count].done;
	return done;
}

TEST_F(threads, each_reader_in_line_gets_its_turn)
{
	enum { COUNT = 10 };
	struct call readers[COUNT];

	for (int manual = 0; manual < 2; manual++) {
		REOPEN_WITH(manual ? KT4_MANUAL_CLOCK : 0, 0);
		start_readers(_metadata, self->q, readers, COUNT);
		for (int i = 1; i <= COUNT; i++) {
			ASSERT_EQ(0, kt4_after(self->q, MSEC, 0));
			ASSERT_EQ(manual ? 0 : -EOPNOTSUPP, kt4_advance(self->q, MSEC));
			ASSERT_TRUE(eventually(count_done(readers, COUNT) == i));
		}
		for (int i = 0; i < COUNT; i++)
			ASSERT_EQ(1, call_finish(&readers[i]));
	}
}

TEST_F(threads, a_reader_in_line_steps_in_for_a_stalled_one)
{
	struct call readers[3];

	start_readers(_metadata, self->q, readers, 3);
	stall(&readers[0]);
	for (int i = 1; i <= 2; i++) {
		ASSERT_EQ(0, kt4_after(self->q, MSEC, 0));
		EXPECT_TRUE(eventually(count_done(readers, 3) == i));
	}
	resume();
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(i ? 1 : -EINTR, call_finish(&readers[i]));
}

TEST_F(threads, a_blocking_call_leaves_the_signal_mask_as_it_was)
{
	struct kt4_event event;
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR1);
	ASSERT_EQ(0, pthread_sigmask(SIG_SETMASK, &mask, NULL));
	ASSERT_EQ(0, raise(SIGUSR1));
	ASSERT_EQ(0, kt4_next(self->q, &event, kt4_deadline(2 * MSEC)));
	ASSERT_EQ(0, pthread_sigmask(SIG_SETMASK, NULL, &mask));
	for (int signo = 1; signo < 32; signo++)
		ASSERT_EQ(signo == SIGUSR1, sigismember(&mask, signo));
}

/* These change the process's limits, which the tools that check memory need for themselves. */
PROCESS_FIXTURE(limited);
FIXTURE_VARIANT_ADD(limited, shared) {};

static int call_wait_fd(struct call *call)
{
	return kt4_wait_fd(call->arg, call->id, call->duration, POLLIN);
}

/* Each thread waits on a descriptor of its own, until a deadline that it gets meanwhile. */
static void time_out(struct __test_metadata *_metadata, struct kt4_queue *q, int count, bool full)
{
	struct call *waiters = zalloc(count, sizeof(*waiters));
	int64_t first;

	for (int i = 0; i < count; i++) {
		waiters[i] = (struct call){ .fn = call_wait_fd, .arg = q };
		waiters[i].duration = eventfd(0, 0);
		ASSERT_GE(waiters[i].duration, 0);
		ASSERT_EQ(0, kt4_create_chan(q, 0, &waiters[i].id));
	}
	while (full && dup(0) >= 0)
		;
	for (int i = 0; i < count; i++)
		call_start(&waiters[i]);
	for (int i = 0; !full && i < count; i++)
		ASSERT_TRUE(call_is_blocked(&waiters[i]));
	for (int i = 0; !full && i < 100; i++)
		ASSERT_GE(dup(0), 0);

	first = kt4_deadline(50 * MSEC);
	for (int i = 0; i < count; i++)
		ASSERT_EQ(0, kt4_reset(q, waiters[i].id, first + i * 100 * USEC));
	for (int i = 0; i < count; i++) {
		ASSERT_EQ(0, call_finish(&waiters[i]));
		ASSERT_GE(waiters[i].returned_at, first + i * 100 * USEC);
	}
	free(waiters);
}

static void limit(struct __test_metadata *_metadata, int resource, rlim_t value)
{
	struct rlimit limits;

	ASSERT_EQ(0, getrlimit(resource, &limits));
	limits.rlim_cur = value;
	ASSERT_EQ(0, setrlimit(resource, &limits));
}

static void use_small_stacks(void)
{
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 << 10);
	pthread_setattr_default_np(&attr);
}

TEST_F(limited, a_crowd_of_waiters_leaves_descriptors_to_the_program)
{
	use_small_stacks();
	limit(_metadata, RLIMIT_NOFILE, 1024);
	time_out(_metadata, self->q, scaled(800), false);
}

TEST_F(limited, waiters_time_out_with_no_descriptor_to_spare)
{
	limit(_metadata, RLIMIT_NOFILE, 64);
	time_out(_metadata, self->q, 8, true);
}

/* Private, writable memory, which is what counts if overcommit is off. */
static long data_bytes(void)
{
	return atol(read_line("VmData:", "/proc/self/status")) << 10;
}

TEST_F(limited, memory_is_committed_as_the_queue_grows)
{
	long before = data_bytes();
	struct kt4_queue *q = open_queue(_metadata, 0, 0);
	struct kt4_event event;
	int count = 0, err;
	kt4_id id;

	/* The slots alone would take 32 MB. */
	ASSERT_EQ(0, kt4_start(q, 0, 1, &id));
	ASSERT_LT(data_bytes() - before, 1 << 20);

	limit(_metadata, RLIMIT_DATA, data_bytes() + (1 << 20));
	while (!(err = kt4_start(q, 0, 1, &id)))
		count++;
	ASSERT_EQ(-ENOMEM, err);
	ASSERT_GT(count, 10000);

	limit(_metadata, RLIMIT_DATA, data_bytes() + (1 << 20));
	ASSERT_EQ(0, kt4_start(q, 0, 1, &id));
	for (count += 2; count; count--)
		ASSERT_EQ(1, kt4_next(q, &event, 0));
	ASSERT_EQ(0, kt4_next(q, &event, 0));
	kt4_close(q);
}

PROCESS_FIXTURE(refused);
FIXTURE_VARIANT_ADD(refused, shared) {};
FIXTURE_VARIANT_ADD(refused, solo) { KT4_ONE_THREAD };

#define REFUSE(number) SANDBOX(refuse_call(number, EPERM))

TEST_F(refused, settime_gives_errors_and_loses_no_timer)
{
	struct kt4_event event;
	struct kt4_queue *q;
	kt4_id id;

	ASSERT_EQ(0, kt4_create(self->q, 0, &id));
	ASSERT_FALSE(readable(self->q));
	REFUSE(SYS_timerfd_settime);
	ASSERT_EQ(-ENOSYS, kt4_open(&q, &(struct kt4_options){ .flags = KT4_IN_PROCESS }));
	ASSERT_EQ(-ENOSYS, kt4_reset(self->q, id, kt4_deadline(HOUR)));
	ASSERT_EQ(-ENOSYS, kt4_next(self->q, &event, 0));
	ASSERT_EQ(-ENOSYS, kt4_next(self->q, &event, KT4_NEVER));
	ASSERT_NE(NULL, strstr(kt4_strerror(-ENOSYS), "timerfd"));

	ASSERT_EQ(1, kt4_query(self->q, id, &(struct kt4_timer){}));
	kt4_reset(self->q, id, 1);
	ASSERT_EQ(1, kt4_next(self->q, &event, 0));
}

TEST_F(refused, settime_is_reported_when_the_descriptor_is_first_asked_for)
{
	ASSERT_EQ(0, kt4_after(self->q, HOUR, 0));
	REFUSE(SYS_timerfd_settime);
	ASSERT_EQ(-ENOSYS, kt4_fd(self->q));
	ASSERT_EQ(-ENOSYS, kt4_fd(self->q));
}

/* A ticker is armed again within the call that takes its event, which must succeed. */
TEST_F(refused, settime_leaves_a_loop_awake_to_learn_of_it)
{
	struct kt4_event event;
	kt4_id id;

	ASSERT_EQ(0, kt4_create(self->q, 0, &id));
	ASSERT_EQ(0, kt4_reset_periodic(self->q, id, kt4_now(), HOUR));
	ASSERT_TRUE(readable(self->q));
	REFUSE(SYS_timerfd_settime);
	ASSERT_EQ(1, kt4_next(self->q, &event, 0));
	ASSERT_TRUE(readable(self->q));
	ASSERT_EQ(-ENOSYS, kt4_next(self->q, &event, 0));
}

TEST_F(refused, settime_still_lets_a_waiter_time_out)
{
	int64_t deadline = kt4_deadline(20 * MSEC);
	kt4_id id;

	ASSERT_EQ(0, kt4_create_chan(self->q, 0, &id));
	REFUSE(SYS_timerfd_settime);
	ASSERT_EQ(0, kt4_reset(self->q, id, deadline));
	ASSERT_EQ(0, kt4_wait_fd(self->q, id, -1, 0));
	ASSERT_GE(kt4_now(), deadline);
}

TEST_F(refused, ppoll_and_mprotect_give_errors)
{
	struct kt4_event event;
	kt4_id id;

	REFUSE(SYS_ppoll);
	ASSERT_EQ(0, kt4_start(self->q, 0, kt4_deadline(HOUR), &id));
	ASSERT_EQ(-ENOSYS, kt4_next(self->q, &event, KT4_NEVER));
	REFUSE(SYS_mprotect);
	ASSERT_EQ(-ENOSYS, kt4_reserve(self->q, 1000));
	ASSERT_EQ(1, kt4_stop(self->q, id));
}

TEST_F(refused, the_optional_calls_change_nothing)
{
	enum { COUNT = 100000 };
	struct kt4_event event;
	long faults = 0;
	kt4_id id;

	REFUSE(SYS_ioctl);
	REFUSE(SYS_madvise);
	REFUSE(SYS_rt_sigprocmask);
	ASSERT_FALSE(readable(self->q));
	ASSERT_EQ(0, kt4_after(self->q, 0, 0));
	ASSERT_TRUE(readable(self->q));
	ASSERT_EQ(1, kt4_next(self->q, &event, 0));
	ASSERT_FALSE(readable(self->q));
	ASSERT_EQ(0, kt4_after(self->q, MSEC, 0));
	ASSERT_EQ(1, kt4_next(self->q, &event, KT4_NEVER));

	ASSERT_EQ(0, kt4_reserve(self->q, COUNT));
	for (int i = 0; i < COUNT; i++) {
		/* The first few bring in the program's own code. */
		if (i == 100)
			faults = page_faults();
		ASSERT_EQ(0, kt4_create(self->q, 0, &id));
		ASSERT_EQ(0, kt4_reset_periodic(self->q, id, 1000 * HOUR + kt4_now(), SEC));
	}
	ASSERT_EQ(faults, page_faults());
}

TEST_HARNESS_MAIN
