// SPDX-License-Identifier: GPL-2.0-only
/*
 * An isolated CPU that armed nothing does no timer work. This needs four CPUs,
 * two of them named in isolcpus= or nohz_full=. The evidence is the kernel's
 * own trace of the hrtimers and work items that each CPU ran.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "jumps.h"

#define TRACING	"/sys/kernel/tracing"
#define CPUS	4
#define BACKLOG	5000

static void trace(const char *enable)
{
	if (write_file(enable, TRACING "/events/timer/hrtimer_expire_entry/enable") ||
	    write_file(enable, TRACING "/events/workqueue/workqueue_execute_start/enable"))
		errx(1, "cannot switch tracing");
}

/* Take the CPU's trace so far, and count the functions of ours in it. */
static int timer_work_on(int cpu, bool show)
{
	char path[64], line[256];
	int count = 0;
	FILE *file;

	snprintf(path, sizeof(path), TRACING "/per_cpu/cpu%d/trace", cpu);
	file = fopen(path, "re");
	if (!file)
		err(1, "%s", path);
	while (fgets(line, sizeof(line), file)) {
		if (strstr(line, "[ktimer4]") && count++ < 5 && show)
			printf("# %s", line);
	}
	fclose(file);
	/* Opening it for writing empties it. */
	file = fopen(path, "we");
	if (!file || fclose(file))
		err(1, "%s", path);
	return count;
}

/* Two CPUs out of four that are not neighbours, so the list has no ranges. */
static bool is_isolated(int cpu)
{
	const char *cmdline = read_line("", "/proc/cmdline");
	const char *list = strstr(cmdline, "isolcpus=") ?: strstr(cmdline, "nohz_full=");

	return list && memchr(list, '0' + cpu, strcspn(list, " "));
}

FIXTURE(isolation) {
	struct queue q;
	int isolated[CPUS], housekeeping[CPUS];
};

FIXTURE_VARIANT(isolation) {
	const struct queue_ops *ops;
};

QUEUE_VARIANT(isolation, plain);
QUEUE_VARIANT(isolation, mapped);
QUEUE_VARIANT(isolation, callback);

FIXTURE_SETUP(isolation)
{
	int isolated = 0, housekeeping = 0;

	for (int cpu = 0; cpu < CPUS; cpu++) {
		if (is_isolated(cpu))
			self->isolated[isolated++] = cpu;
		else
			self->housekeeping[housekeeping++] = cpu;
	}
	ASSERT_EQ(CPUS, nr_cpus());
	ASSERT_EQ(2, isolated);

	pin_to_cpu(self->housekeeping[1]);
	ASSERT_EQ(0, queue_open(&self->q, variant->ops, NULL));
	if (!queue_has_callbacks(&self->q))
		watch_passively(self->q.fd);
	trace("1");
	for (int i = 0; i < 2; i++)
		timer_work_on(self->isolated[i], false);
}

FIXTURE_TEARDOWN(isolation)
{
	queue_close(&self->q);
	trace("0");
	set_cpu_online(self->housekeeping[1], true);
}

#define EXPECT_UNDISTURBED()						\
do {									\
	EXPECT_EQ(0, timer_work_on(self->isolated[0], true));		\
	EXPECT_EQ(0, timer_work_on(self->isolated[1], true));		\
} while (0)

/* Make the timers due together, wherever they are, and take their events. */
static void expire(struct __test_metadata *_metadata, struct queue *q, const kt4_id *ids, int count)
{
	static int64_t lead = 50 * MSEC;
	int64_t deadline = kt4_deadline(lead);
	struct kt4_event event;

	for (int i = 0; i < count; i++)
		ASSERT_EQ(1, queue_reset(q, ids[i], deadline));
	/* Timers that were overdue when armed made no backlog. */
	if (kt4_now() > deadline)
		lead = 2 * (kt4_now() - deadline + lead);
	for (int i = 0; i < count; i++)
		ASSERT_EQ(1, queue_next(q, &event, deadline + PATIENCE));
}

static void rearm(struct queue *q, const kt4_id *ids, int count)
{
	for (int i = 0; i < count; i++)
		queue_reset(q, ids[i], kt4_deadline(HOUR));
}

TEST_F(isolation, backlog_is_stolen_elsewhere)
{
	/* A queue's backlog is its owner's to run, and nothing is stolen on PREEMPT_RT. */
	bool steals = variant->ops == &callback_ops &&
		      !strstr(read_line("", "/proc/version"), "PREEMPT_RT");
	kt4_id *ids = armed_timers(&self->q, BACKLOG, kt4_deadline(HOUR), 0);
	int64_t stolen = counter("stolen"), until = kt4_deadline(PATIENCE);

	do {
		ASSERT_LT(kt4_now(), until);
		rearm(&self->q, ids, BACKLOG);
		expire(_metadata, &self->q, ids, BACKLOG);
	} while (steals && counter("stolen") == stolen);
	EXPECT_UNDISTURBED();
	free(ids);
}

TEST_F(isolation, stopping_and_hastening_from_it)
{
	const int count = 1000, kept = 100;
	kt4_id *ids = armed_timers(&self->q, count, kt4_deadline(HOUR), 0);
	int64_t adjusts = counter("forced_adjusts");

	pin_to_cpu(self->isolated[0]);
	for (int i = kept; i < count; i++)
		ASSERT_EQ(1, queue_stop(&self->q, ids[i]));
	/* The kernel does not see a mapped queue's stops. */
	if (variant->ops != &mapped_ops)
		EXPECT_TRUE(eventually(counter("forced_adjusts") > adjusts));
	expire(_metadata, &self->q, ids, kept);
	EXPECT_UNDISTURBED();
	free(ids);
}

TEST_F(isolation, another_cpu_goes_offline)
{
	kt4_id *ids = armed_timers(&self->q, BACKLOG, kt4_deadline(HOUR), 0);
	int home = self->housekeeping[1];

	pin_to_cpu(self->housekeeping[0]);
	ASSERT_EQ(0, set_cpu_online(home, false));
	EXPECT_EQ(self->housekeeping[0], cpu_counter(home, "tick_cpu"));
	/* A backlog, with no CPU left to help but the isolated ones. */
	expire(_metadata, &self->q, ids + 1, BACKLOG - 1);
	pin_to_cpu(self->isolated[0]);
	expire(_metadata, &self->q, ids, 1);
	EXPECT_UNDISTURBED();
	free(ids);
}

/* The wall clock needs an hrtimer, which would join the CPU that starts it. */
TEST_F(isolation, hastening_on_the_wall_clock)
{
	kt4_id id;

	if (queue_has_callbacks(&self->q))
		SKIP(return, "the kernel API has one clock");
	REOPEN(.flags = KT4_REALTIME);
	watch_passively(self->q.fd);
	id = armed_timer(&self->q, 0, clock_now(CLOCK_REALTIME) + HOUR);
	pin_to_cpu(self->isolated[0]);
	ASSERT_EQ(1, queue_reset(&self->q, id, clock_now(CLOCK_REALTIME) + 100 * MSEC));
	ASSERT_EQ(1, queue_next(&self->q, &(struct kt4_event){}, KT4_NEVER));
	EXPECT_UNDISTURBED();
}

/* The other cases would pass on an empty trace; this one would not. */
TEST_F(isolation, its_own_timers_run_on_it)
{
	int64_t until = kt4_deadline(PATIENCE);

	pin_to_cpu(self->isolated[0]);
	do {
		kt4_id id = armed_timer(&self->q, 0, kt4_deadline(HOUR));

		ASSERT_LT(kt4_now(), until);
		expire(_metadata, &self->q, &id, 1);
	} while (!timer_work_on(self->isolated[0], false));
	EXPECT_EQ(0, timer_work_on(self->isolated[1], true));
}

TEST_HARNESS_MAIN
