// SPDX-License-Identifier: GPL-2.0-only
/* The five tracepoints and the values of their fields, read from a tracefs instance. */
#include <inttypes.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "harness.h"

#define TRACEFS		"/sys/kernel/tracing"
#define INSTANCE	TRACEFS "/instances/ktimer4"
#define ADDRESS_SIZE	32

/* How many records match; @timer, unless NULL, gets the last one's "timer" field. */
__attribute__((format(printf, 3, 4)))
static int records(char *timer, const char *event, const char *format, ...)
{
	FILE *trace = fopen(INSTANCE "/trace", "re");
	char line[512], name[32], fields[128];
	va_list args;
	int count = 0;

	if (!trace)
		return -errno;
	snprintf(name, sizeof(name), ": ktimer4_%s: ", event);
	va_start(args, format);
	vsnprintf(fields, sizeof(fields), format, args);
	va_end(args);

	while (fgets(line, sizeof(line), trace)) {
		const char *record = strstr(line, name);

		if (!record || !strstr(record, fields))
			continue;
		count++;
		if (timer && sscanf(record, ": %*s timer=%31s", timer) != 1)
			timer[0] = '\0';
	}
	fclose(trace);
	return count;
}

static int arms(char *timer, int64_t deadline, int64_t period)
{
	return records(timer, "arm", " deadline=%" PRId64 " period=%" PRId64 "\n",
		       deadline, period);
}

FIXTURE(trace) {
	struct queue q;
	int cpu;
	bool tracing;
};

FIXTURE_SETUP(trace)
{
	if (access(TRACEFS "/instances", F_OK))
		SKIP(return, "this kernel has no tracefs");

	/* Not CPU 0 if there is another, so that an unfilled field cannot pass. */
	self->cpu = nr_cpus() - 1;
	pin_to_cpu(self->cpu);
	ASSERT_TRUE(heaps_drain());
	ASSERT_EQ(0, queue_open(&self->q, &plain_ops, NULL));

	ASSERT_EQ(0, mkdir(INSTANCE, 0700));
	self->tracing = true;
	/* Until the kernel has entropy, every hashed pointer prints alike.  5.10 always hashes. */
	if (!access(INSTANCE "/options/hash-ptr", F_OK))
		ASSERT_EQ(0, write_file("0", INSTANCE "/options/hash-ptr"));
	ASSERT_EQ(0, write_file("1", INSTANCE "/events/ktimer4/enable"));
}

FIXTURE_TEARDOWN(trace)
{
	queue_close(&self->q);
	if (self->tracing)
		EXPECT_EQ(0, rmdir(INSTANCE));
}

TEST_F(trace, follows_timers_through_their_lives)
{
	int64_t far = kt4_deadline(HOUR), soon = kt4_deadline(10 * MSEC);
	char ticker[ADDRESS_SIZE], shot[ADDRESS_SIZE];
	kt4_id ticker_id = new_timer(&self->q, 0), shot_id;

	ASSERT_EQ(0, queue_reset_periodic(&self->q, ticker_id, far, 7 * SEC));
	ASSERT_EQ(1, arms(ticker, far, 7 * SEC));

	ASSERT_EQ(1, queue_reset(&self->q, ticker_id, far - SEC));
	EXPECT_EQ(1, records(NULL, "rekey", "timer=%s cpu=%d from=%" PRId64 " to=%" PRId64 "\n",
			     ticker, self->cpu, far, far - SEC));

	shot_id = armed_timer(&self->q, 0, soon);
	ASSERT_FIRES(&self->q, shot_id, soon);
	ASSERT_EQ(1, arms(shot, soon, 0));
	EXPECT_STRNE(ticker, shot);
	EXPECT_EQ(1, records(NULL, "fire", "timer=%s cpu=%d deadline=%" PRId64 "\n",
			     shot, self->cpu, soon));
	EXPECT_EQ(1, records(NULL, "fire", "timer="));

	EXPECT_EQ(0, records(NULL, "stop", "timer="));
	ASSERT_EQ(1, queue_stop(&self->q, ticker_id));
	EXPECT_EQ(1, records(NULL, "stop", "timer=%s\n", ticker));
}

/* The kernel sees only the armings that need a call, and no period or stop. */
TEST_F(trace, follows_a_mapped_timer_from_its_sync)
{
	int64_t soon = kt4_deadline(10 * MSEC);
	char timer[ADDRESS_SIZE];
	struct queue q;
	kt4_id id;

	ASSERT_EQ(0, queue_open(&q, &mapped_ops, NULL));
	id = armed_timer(&q, 0, soon);
	ASSERT_FIRES(&q, id, soon);
	ASSERT_EQ(1, arms(timer, soon, 0));
	EXPECT_EQ(1, records(NULL, "fire", "timer=%s cpu=%d deadline=%" PRId64 "\n",
			     timer, self->cpu, soon));
	EXPECT_EQ(1, records(NULL, "fire", "timer="));
	queue_close(&q);
}

TEST_F(trace, reports_an_adjust)
{
	kt4_id *ids = armed_timers(&self->q, 100, kt4_deadline(HOUR), SEC);

	/* Clear of the head and the tail, where zombies are dropped without an adjust. */
	for (int i = 30; i < 55; i++)
		ASSERT_EQ(1, queue_stop(&self->q, ids[i]));
	EXPECT_EQ(0, records(NULL, "adjust", "cpu="));
	ASSERT_EQ(1, queue_stop(&self->q, ids[55]));
	EXPECT_EQ(1, records(NULL, "adjust", "cpu=%d len=100 zombies=26 forced=1\n", self->cpu));
	free(ids);
}

TEST_HARNESS_MAIN
