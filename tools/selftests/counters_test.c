// SPDX-License-Identifier: GPL-2.0-only
/* The counters in sysfs and fdinfo. Nothing else may be using the module. */
#include "harness.h"
#include "heaps.h"

DEVICE_FIXTURE(counters);

TEST_F(counters, fdinfo_shows_the_setup)
{
	ASSERT_STREQ(variant->ops == &plain_ops ? "plain" : "mapped",
		     read_line("ktimer4-kind:\t", "/proc/self/fdinfo/%d", self->q.fd));
	EXPECT_EQ(KTIMER4_DEFAULT_TIMERS, fdinfo(self->q.fd, "max-timers"));
	EXPECT_EQ(0, fdinfo(self->q.fd, "slack-ns"));
	EXPECT_EQ(0, fdinfo(self->q.fd, "slots"));

	REOPEN(.max_timers = 77, .slack_ns = 5 * SEC);
	EXPECT_EQ(77, fdinfo(self->q.fd, "max-timers"));
	EXPECT_EQ(5 * SEC, fdinfo(self->q.fd, "slack-ns"));
}

TEST_F(counters, fdinfo_follows_the_timers)
{
	kt4_id *ids = armed_timers(&self->q, 10, kt4_deadline(HOUR), 0);
	int fd = self->q.fd;

	EXPECT_EQ(10, fdinfo(fd, "armed"));
	EXPECT_EQ(0, fdinfo(fd, "fired"));
	EXPECT_GE(fdinfo(fd, "slots"), 10);
	EXPECT_LT(fdinfo(fd, "slots"), KTIMER4_DEFAULT_TIMERS / 100);

	ASSERT_EQ(1, queue_stop(&self->q, ids[0]));
	ASSERT_EQ(1, queue_delete(&self->q, ids[1]));
	ASSERT_EQ(1, queue_reset(&self->q, ids[2], 1));
	EXPECT_EQ(8, fdinfo(fd, "armed"));
	ASSERT_FIRES(&self->q, ids[2], 1);
	EXPECT_EQ(7, fdinfo(fd, "armed"));
	EXPECT_EQ(1, fdinfo(fd, "fired"));
	if (variant->ops == &plain_ops)
		EXPECT_EQ(9, fdinfo(fd, "timers"));
	free(ids);
}

static int64_t lateness_samples(struct __test_metadata *_metadata, int cpu)
{
	char *text = (char *)read_line("", "/sys/kernel/ktimer4/cpu%d/lateness", cpu);
	int64_t sum = 0;

	for (int bucket = 0; bucket < 20; bucket++) {
		ASSERT_NE('\0', *text);
		sum += strtoll(text, &text, 10);
	}
	ASSERT_STREQ("", text);
	return sum;
}

TEST_F(counters, sysfs_counts_expiries)
{
	enum { COUNT = 30 };
	int cpu = nr_cpus() - 1, in_heap = variant->ops == &plain_ops ? COUNT : 0;
	int64_t fired, ticks, samples, deadline;
	struct kt4_event event;
	kt4_id *ids;

	ASSERT_TRUE(heaps_drain());
	pin_to_cpu(cpu);
	watch_passively(self->q.fd);
	ids = armed_timers(&self->q, COUNT, kt4_deadline(HOUR), 0);
	EXPECT_EQ(in_heap, cpu_counter(cpu, "len"));
	EXPECT_EQ(in_heap, fdinfo(self->q.fd, "len"));
	EXPECT_EQ(cpu, cpu_counter(cpu, "tick_cpu"));
	EXPECT_GE(heap_bytes(), 16 * in_heap);

	/* A stall may make a deadline past, and such a timer fires without a tick. */
	for (int64_t lead = 5 * MSEC;; lead *= 2) {
		bool in_time;

		fired = cpu_counter(cpu, "fired");
		ticks = cpu_counter(cpu, "ticks");
		samples = lateness_samples(_metadata, cpu);
		deadline = kt4_deadline(lead);
		for (int i = 0; i < COUNT; i++)
			ASSERT_LE(0, queue_reset(&self->q, ids[i], deadline));
		in_time = kt4_now() < deadline;
		ASSERT_TRUE(eventually(!in_time || cpu_counter(cpu, "fired") > fired));
		for (int i = 0; i < COUNT; i++)
			ASSERT_EQ(1, queue_next(&self->q, &event, KT4_NEVER));
		if (in_time)
			break;
	}
	EXPECT_EQ(fired + COUNT, cpu_counter(cpu, "fired"));
	EXPECT_EQ(samples + COUNT, lateness_samples(_metadata, cpu));
	EXPECT_GT(cpu_counter(cpu, "ticks"), ticks);
	EXPECT_EQ(0, cpu_counter(cpu, "len"));
	free(ids);
}

TEST_F(counters, a_queue_that_nobody_polls_takes_no_tick)
{
	kt4_id id = new_timer(&self->q, 0);
	int64_t ticks = counter("ticks"), deadline = kt4_deadline(2 * MSEC);
	struct kt4_event event;
	pid_t child;

	ASSERT_EQ(0, queue_reset(&self->q, id, deadline));
	ASSERT_EQ(1, queue_next(&self->q, &event, KT4_NEVER));
	ASSERT_GE(kt4_now(), deadline);

	/* A process that may not visit the queue still sees the event. */
	ASSERT_EQ(0, queue_reset(&self->q, id, kt4_deadline(2 * MSEC)));
	sleep_for(5 * MSEC);
	child = fork();
	if (!child)
		_exit(poll_until(self->q.fd, 0) != POLLIN);
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(ticks, counter("ticks"));
}

/* A mapped queue's timers are in no heap. */
QUEUE_FIXTURE(heap);
QUEUE_VARIANT(heap, plain);

TEST_F(heap, sysfs_counts_a_rekey)
{
	kt4_id id = new_timer(&self->q, 0);
	int64_t before = counter("rekeyed"), lead = 5 * MSEC, deadline;

	ASSERT_TRUE(heaps_drain());
	do {
		lead *= 2;
		deadline = kt4_deadline(lead);
		ASSERT_LE(0, queue_reset(&self->q, id, deadline));
		ASSERT_EQ(1, queue_reset(&self->q, id, deadline + HOUR));
	} while (kt4_now() >= deadline);
	ASSERT_TRUE(eventually(counter("rekeyed") > before));
	ASSERT_EQ(1, counter("len"));
	ASSERT_QUIET(&self->q, 0);
}

TEST_F(heap, a_queue_counts_on_the_cpu_that_reads_it)
{
	enum { COUNT = 2000 };
	int cpus = nr_cpus();

	if (cpus < 2)
		SKIP(return, "needs several CPUs");
	ASSERT_TRUE(heaps_drain());
	free(armed_timers(&self->q, COUNT, kt4_deadline(HOUR), 0));
	for (int cpu = 0; cpu < cpus; cpu++) {
		pin_to_cpu(cpu);
		ASSERT_QUIET(&self->q, 0);
		EXPECT_EQ(COUNT, cpu_counter(cpu, "len"));
		EXPECT_EQ(COUNT, counter("len"));
	}
}

TEST_F(heap, zombies_over_a_quarter_force_an_adjust)
{
	enum { COUNT = 1000 };
	int64_t adjusts;
	kt4_id *ids;

	ASSERT_TRUE(heaps_drain());
	pin_to_cpu(0);
	ids = armed_timers(&self->q, COUNT, kt4_deadline(1000 * HOUR), 1);
	adjusts = cpu_counter(0, "forced_adjusts");

	/* Spare the head and the tail, whose zombies any tick may drop. */
	for (int i = 0; i < COUNT / 4; i++)
		ASSERT_EQ(1, queue_stop(&self->q, ids[COUNT / 2 + i]));
	sleep_for(10 * MSEC);
	ASSERT_EQ(COUNT / 4, cpu_counter(0, "zombies"));
	ASSERT_EQ(COUNT / 4, fdinfo(self->q.fd, "zombies"));
	ASSERT_EQ(adjusts, cpu_counter(0, "forced_adjusts"));

	ASSERT_EQ(1, queue_stop(&self->q, ids[COUNT / 2 - 1]));
	ASSERT_TRUE(eventually(lend_a_slice(&self->q, ids[0]) && cpu_counter(0, "zombies") == 0));
	ASSERT_EQ(adjusts + 1, cpu_counter(0, "forced_adjusts"));
	ASSERT_EQ(COUNT - COUNT / 4 - 1, cpu_counter(0, "len"));
	free(ids);
}

TEST_HARNESS_MAIN
