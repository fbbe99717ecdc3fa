// SPDX-License-Identifier: GPL-2.0-only
/* Channel timers, and sleep. */

#include <linux/poison.h>
#include <linux/sched/signal.h>

#include "cases.h"

struct waiter {
	struct ktimer4_chan *chan;
	struct thread *thread;
	struct task_struct *task;
	struct ktimer4_expiry expiry;
	int result;
};

static void waiter_main(void *arg)
{
	struct waiter *waiter = arg;

	WRITE_ONCE(waiter->task, get_task_struct(current));
	waiter->result = ktimer4_chan_wait(waiter->chan, &waiter->expiry, KTIME_MAX, TASK_IDLE);
}

static bool waiter_asleep(const struct waiter *waiter)
{
	struct task_struct *task = READ_ONCE(waiter->task);

	return task && task_state_to_char(task) == 'I';
}

static void waiter_start(struct waiter *waiter, struct ktimer4_chan *chan, int cpu)
{
	*waiter = (struct waiter){ .chan = chan };
	waiter->thread = thread_start(cpu, waiter_main, waiter);
	EVENTUALLY(waiter_asleep(waiter));
}

static int waiter_end(struct waiter *waiter)
{
	thread_join(waiter->thread);
	if (waiter->task)
		put_task_struct(waiter->task);
	return waiter->result;
}

static long all_heaps(const char *name)
{
	long sum = 0;

	for (int cpu = 0; cpu < CPUS; cpu++)
		sum += heap_stat(cpu, name);
	return sum;
}

/* A timer that loses its last waiter may linger as a zombie. */
static long live_entries(void)
{
	return all_heaps("len") - all_heaps("zombies");
}

static void heaped_only_while_waited_on(void)
{
	struct ktimer4_expiry expiry;
	struct ktimer4_chan chan;
	struct waiter waiter;

	CHECK_EQ(ktimer4_chan_init_after(&chan, HOUR, GFP_KERNEL), 0);
	CHECK_EQ(all_heaps("len"), 0);

	CHECK_EQ(ktimer4_chan_wait(&chan, &expiry, ktimer4_deadline(2 * MS), TASK_IDLE), 0);
	EVENTUALLY(live_entries() == 0);

	waiter_start(&waiter, &chan, 1);
	EVENTUALLY(live_entries() == 1);
	/* A second waiter that gives up must leave it there for the first. */
	CHECK_EQ(ktimer4_chan_wait(&chan, &expiry, ktimer4_deadline(2 * MS), TASK_IDLE), 0);
	EVENTUALLY(live_entries() == 1);

	CHECK_EQ(ktimer4_chan_reset_periodic(&chan, ktimer4_deadline(MS), HOUR), 1);
	CHECK_EQ(waiter_end(&waiter), 1);
	EVENTUALLY(live_entries() == 0);
	CHECK(ktimer4_chan_delete_sync(&chan));
	CHECK_EQ(all_heaps("len"), 0);
}

static void overdue_fires_on_the_spot(void)
{
	ktime_t first = ktimer4_deadline(MS);
	long ticks = all_heaps("ticks");
	struct ktimer4_expiry expiry;
	struct ktimer4_chan chan;

	CHECK_EQ(ktimer4_chan_init(&chan, GFP_KERNEL), 0);
	CHECK_EQ(ktimer4_chan_reset_periodic(&chan, first, MS), 0);
	msleep(30);
	/* Each heap may have had one tick left over from the last case. */
	CHECK_GE(ticks + CPUS, all_heaps("ticks"));
	if (CHECK(ktimer4_chan_take(&chan, &expiry)))
		check_late_tick(&expiry, first, MS);

	first = ktimer4_deadline(MS);
	CHECK(ktimer4_chan_reset(&chan, first));
	usleep_range(2000, 3000);
	CHECK_EQ(ktimer4_chan_wait(&chan, &expiry, 0, TASK_IDLE), 1);
	CHECK_EQ(expiry.deadline, first);
	CHECK_EQ(expiry.missed, 0);
	CHECK(!ktimer4_chan_take(&chan, &expiry));
	CHECK(!ktimer4_chan_delete_sync(&chan));
}

struct receiver {
	struct ktimer4_chan chan;
	atomic64_t deadline;	/* of the last expiry taken */
	atomic_t taken;
};

static void receive(void *arg)
{
	struct receiver *receiver = arg;
	struct ktimer4_expiry expiry;

	while (ktimer4_chan_wait(&receiver->chan, &expiry, KTIME_MAX, TASK_IDLE) == 1) {
		check_expiry(&expiry);
		atomic64_set(&receiver->deadline, expiry.deadline);
		atomic_inc_return_release(&receiver->taken);
	}
}

/* Cancel at about the moment of expiry, while a task on another CPU waits. */
static void no_stale_value(void)
{
	struct receiver *receiver = case_alloc(sizeof(*receiver));
	struct ktimer4_chan *chan = &receiver->chan;
	struct ktimer4_expiry expiry;
	struct thread *thread;
	int delivered = 0;

	CHECK_EQ(ktimer4_chan_init(chan, GFP_KERNEL), 0);
	thread = thread_start(1, receive, receiver);
	for (int i = 0; i < 400; i++) {
		ktime_t deadline = ktimer4_deadline(50 * NSEC_PER_USEC);
		bool pending;

		ktimer4_chan_reset(chan, deadline);
		spin_us(i);
		pending = i % 2 ? ktimer4_chan_stop(chan) : ktimer4_chan_reset(chan, KTIME_MAX);
		CHECK(!ktimer4_chan_take(chan, &expiry));
		if (pending)
			continue;
		delivered++;
		if (!EVENTUALLY(atomic_read_acquire(&receiver->taken) >= delivered))
			break;
		CHECK_EQ(atomic64_read(&receiver->deadline), deadline);
	}
	ktimer4_chan_delete_sync(chan);
	thread_join(thread);
	CHECK_EQ(atomic_read(&receiver->taken), delivered);
}

static void delete_releases_waiters(void)
{
	struct ktimer4_chan *chan = kmalloc(sizeof(*chan), GFP_KERNEL | __GFP_NOFAIL);
	struct waiter waiters[CPUS];

	CHECK_EQ(ktimer4_chan_init_after(chan, HOUR, GFP_KERNEL), 0);
	for (int cpu = 0; cpu < CPUS; cpu++)
		waiter_start(&waiters[cpu], chan, cpu);

	CHECK(ktimer4_chan_delete_sync(chan));
	memset(chan, POISON_FREE, sizeof(*chan));
	for (int cpu = 0; cpu < CPUS; cpu++)
		CHECK_EQ(waiter_end(&waiters[cpu]), -ENOENT);
	CHECK(!memchr_inv(chan, POISON_FREE, sizeof(*chan)));
	kfree(chan);
}

static void sleep_with_signal_pending(void *unused)
{
	ktime_t start = ktime_get();

	allow_signal(SIGUSR1);
	send_sig(SIGUSR1, current, 1);
	CHECK_EQ(ktimer4_sleep_until(start + HOUR, TASK_INTERRUPTIBLE), -ERESTARTSYS);
	CHECK_EQ(ktimer4_sleep_until(start + 5 * MS, TASK_KILLABLE), 0);
	CHECK_GE(ktime_get(), start + 5 * MS);

	start = ktime_get();
	ktimer4_sleep(5 * MS);
	CHECK_GE(ktime_get(), start + 5 * MS);
	ktimer4_sleep(0);
	ktimer4_sleep(S64_MIN);
	flush_signals(current);
}

static void sleep_heeds_only_chosen_signals(void)
{
	thread_join(thread_start(1, sleep_with_signal_pending, NULL));
	CHECK_EQ(all_heaps("len"), 0);
}

const struct test_case chan_cases[] = {
	CASE(heaped_only_while_waited_on),
	CASE(overdue_fires_on_the_spot),
	CASE(no_stale_value),
	CASE(delete_releases_waiters),
	CASE(sleep_heeds_only_chosen_signals),
	{}
};
