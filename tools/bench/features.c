// SPDX-License-Identifier: GPL-2.0-only
/*
 * The library's other calls, on a queue that holds many timers. The subject "stock" does the
 * same with what Linux offers, and has no other timers to slow it.
 *
 *	wait-fd		kt4_wait_fd() on a ready descriptor	poll() with a timeout
 *	wait-fd-wake	how late it returns at its deadline	ppoll()
 *	sleep		how late kt4_sleep() returns		clock_nanosleep()
 *	wait		how late kt4_wait() returns		read() of a timerfd
 *	query		kt4_query()				timerfd_gettime()
 *	idle		kt4_next() with nothing due		poll() of a timerfd
 *	due		move the first timer, and kt4_due()	timerfd_settime()
 *	kick		kt4_watchdog_kick()			timer_settime()
 *	open		open and close an empty queue		a timerfd
 *	open-armed	the same, with one armed timer		an armed timerfd
 */
#include <errno.h>
#include <ktimer4.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "bench.h"

#define CALLS	2000
#define WAKES	200
#define QUEUES	200

enum { ANY_THREAD, ONE_THREAD, INPROC, INPROC_ONE_THREAD, STOCK };

const char *const feature_subjects[] = {
	"ktimer4", "ktimer4-loop", "ktimer4-inproc", "ktimer4-inproc-loop", "stock", NULL
};

static const uint64_t queue_flags[] = {
	[ONE_THREAD] = KT4_ONE_THREAD,
	[INPROC] = KT4_IN_PROCESS,
	[INPROC_ONE_THREAD] = KT4_IN_PROCESS | KT4_ONE_THREAD,
};

/* A queue with its channel timer, or a timerfd. */
struct holder {
	struct kt4_queue *queue;
	kt4_id timer;
	int fd;
};

static struct holder one;
static int ready_fd, quiet_fd;
static kt4_id first;		/* the queue's earliest timer that is no channel */
static int64_t first_due;

static void holder_open(struct holder *holder)
{
	if (cell.variant == STOCK)
		holder->fd = SYS(timerfd_create(CLOCK_MONOTONIC, 0));
	else
		NEG(kt4_open(&holder->queue,
			     &(struct kt4_options){ .flags = queue_flags[cell.variant] }));
}

static void holder_set(const struct holder *holder, int64_t deadline)
{
	struct itimerspec spec = { .it_value = to_timespec(deadline) };

	if (cell.variant == STOCK)
		SYS(timerfd_settime(holder->fd, TFD_TIMER_ABSTIME, &spec, NULL));
	else
		NEG(kt4_reset(holder->queue, holder->timer, deadline));
}

static void holder_open_armed(struct holder *holder)
{
	holder_open(holder);
	if (cell.variant != STOCK)
		NEG(kt4_create(holder->queue, 0, &holder->timer));
	holder_set(holder, now() + HOUR);
}

static void holder_close(const struct holder *holder)
{
	if (cell.variant == STOCK)
		close(holder->fd);
	else
		kt4_close(holder->queue);
}

static void wait_fd(void)
{
	if (kt4_wait_fd(one.queue, one.timer, ready_fd, POLLIN) != POLLIN)
		fail("the descriptor was not ready");
}

static void stock_wait_fd(void)
{
	if (poll(&(struct pollfd){ ready_fd, POLLIN, 0 }, 1, HOUR / MS) != 1)
		fail("the descriptor was not ready");
}

static void query(void)
{
	struct kt4_timer state;

	NEG(kt4_query(one.queue, one.timer, &state));
}

static void stock_query(void)
{
	struct itimerspec state;

	SYS(timerfd_gettime(one.fd, &state));
}

static void idle(void)
{
	struct kt4_event event;

	if (kt4_next(one.queue, &event, 0))
		fail("a timer was due");
}

static void stock_idle(void)
{
	if (poll(&(struct pollfd){ one.fd, POLLIN, 0 }, 1, 0))
		fail("the timerfd was due");
}

static void due(void)
{
	kt4_reset(one.queue, first, ++first_due);
	if (kt4_due(one.queue) > first_due)
		fail("the loop would oversleep");
}

static void stock_due(void)
{
	holder_set(&one, ++first_due);
}

static void wait_fd_until(int64_t deadline)
{
	holder_set(&one, deadline);
	NEG(kt4_wait_fd(one.queue, one.timer, quiet_fd, POLLIN));
}

/* The kernel gives this call a slack of 0.1% of its timeout, whatever the thread asks for. */
static void stock_wait_fd_until(int64_t deadline)
{
	struct timespec left = to_timespec(deadline - now());

	SYS(ppoll(&(struct pollfd){ quiet_fd, POLLIN, 0 }, 1, &left, NULL));
}

static void queue_sleep_until(int64_t deadline)
{
	NEG(kt4_sleep(one.queue, deadline - now()));
}

static void wait_until(int64_t deadline)
{
	struct kt4_event event;

	holder_set(&one, deadline);
	NEG(kt4_wait(one.queue, one.timer, &event, KT4_NEVER));
}

static void stock_wait_until(int64_t deadline)
{
	uint64_t count;

	holder_set(&one, deadline);
	SYS(read(one.fd, &count, sizeof(count)));
}

static void time_calls(const char *workload, void (*ours)(void), void (*stock)(void))
{
	void (*call)(void) = cell.variant == STOCK ? stock : ours;
	int64_t start;

	if (!wanted(workload))
		return;
	call();
	start = now();
	for (int i = 0; i < CALLS; i++)
		call();
	report(workload, "cost", (double)(now() - start) / CALLS);
}

static void time_wakes(const char *workload, void (*ours)(int64_t), void (*stock)(int64_t))
{
	int64_t lateness[WAKES];

	if (!wanted(workload))
		return;
	for (int i = 0; i < WAKES; i++) {
		int64_t deadline = now() + MS;

		(cell.variant == STOCK ? stock : ours)(deadline);
		lateness[i] = now() - deadline;
		if (lateness[i] < 0)
			fail("a call returned %lld ns early", (long long)-lateness[i]);
	}
	report_lateness(workload, lateness, WAKES);
}

void run_calls(void)
{
	int64_t far = now() + HOUR;
	kt4_id other;

	ready_fd = SYS(eventfd(1, 0));
	quiet_fd = SYS(eventfd(0, 0));
	first_due = far - SEC;
	holder_open(&one);
	if (cell.variant != STOCK) {
		NEG(kt4_create_chan(one.queue, 0, &one.timer));
		NEG(kt4_start(one.queue, 0, first_due, &first));
		for (uint32_t i = 1; i < cell.timers; i++)
			NEG(kt4_start(one.queue, i, far + draw(100000000) * US, &other));
	}
	holder_set(&one, far);
	time_calls("wait-fd", wait_fd, stock_wait_fd);
	time_calls("query", query, stock_query);
	time_calls("idle", idle, stock_idle);
	time_calls("due", due, stock_due);
	time_wakes("wait-fd-wake", wait_fd_until, stock_wait_fd_until);
	time_wakes("sleep", queue_sleep_until, sleep_until);
	time_wakes("wait", wait_until, stock_wait_until);
}

static struct kt4_watchdog *dog;
static timer_t stock_dog;

static void kick(void)
{
	NEG(kt4_watchdog_kick(dog));
}

static void stock_kick(void)
{
	SYS(timer_settime(stock_dog, 0, &(struct itimerspec){ .it_value = { HOUR / SEC } }, NULL));
}

void run_kick(void)
{
	if (cell.variant == STOCK)
		SYS(timer_create(CLOCK_MONOTONIC, NULL, &stock_dog));
	else
		NEG(kt4_watchdog_open(&dog, HOUR, SIGALRM, 0));
	time_calls("kick", kick, stock_kick);
}

static void time_lives(const char *workload, void (*begin)(struct holder *holder))
{
	struct holder *holders = resident(QUEUES, sizeof(*holders));
	int64_t start, free_before;

	if (!wanted(workload))
		return;
	/* A process pays for some things only with its first queue. */
	begin(&one);
	holder_close(&one);
	start = now();
	for (int i = 0; i < QUEUES; i++) {
		begin(&one);
		holder_close(&one);
	}
	report(workload, "cost", (double)(now() - start) / QUEUES);

	settle();
	free_before = free_bytes();
	for (int i = 0; i < QUEUES; i++)
		begin(&holders[i]);
	settle();
	/* A timerfd is so small that these fit in memory that the allocator already holds. */
	if (free_before >= 0 && cell.variant != STOCK)
		report(workload, "bytes", (double)(free_before - free_bytes()) / QUEUES);
}

void run_open(void)
{
	time_lives("open", holder_open);
}

void run_open_armed(void)
{
	time_lives("open-armed", holder_open_armed);
}
