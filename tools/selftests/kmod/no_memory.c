// SPDX-License-Identifier: GPL-2.0-only
/*
 * Timers while every allocation that cannot wait fails, in any task or interrupt. The
 * kernel API makes no others. debug/kapi_test.sh prepares the kernel for that.
 */

#include <linux/umh.h>

#include "any.h"

#define COUNT	3000
#define STRIDE	7919

static void fail_allocations(bool failing)
{
	char script[] = "cd /sys/kernel/debug; echo $0 >failslab/$1; echo $0 >fail_page_alloc/$1";
	char *argv[6] = { "/bin/sh", "-c", script, failing ? "100" : "0", "probability" };
	void *memory;

	CHECK_EQ(call_usermodehelper(argv[0], argv, NULL, UMH_WAIT_PROC), 0);
	memory = kmalloc(PAGE_SIZE, GFP_ATOMIC | __GFP_NOWARN);
	CHECK_EQ(!memory, failing);
	kfree(memory);
}

static long heap_size(void)
{
	return read_number("/sys/kernel/ktimer4/heap_bytes");
}

static void arm_scattered(struct any *timers, ktime_t first)
{
	for (int i = 0; i < COUNT; i++)
		any_reset(&timers[i], first + i * STRIDE % COUNT);
}

static int total_runs(const struct any *timers)
{
	int runs = 0;

	for (int i = 0; i < COUNT; i++)
		runs += any_runs(&timers[i]);
	return runs;
}

static void setup_needs_none(enum kind kind)
{
	struct any t = { .kind = kind };
	struct ktimer4_expiry expiry;

	fail_allocations(true);
	any_setup(&t, 0);
	CHECK_EQ(any_init(&t, GFP_NOWAIT), 0);
	any_reset(&t, ktimer4_deadline(MS));
	if (kind == CHAN)
		CHECK_EQ(ktimer4_chan_wait(&t.chan, &expiry, KTIME_MAX, TASK_IDLE), 1);
	else
		EVENTUALLY(any_runs(&t));
	CHECK(!any_delete_sync(&t));
	ktimer4_sleep(MS);
	fail_allocations(false);
}

static void check_order(struct any *t)
{
	ktime_t *previous = t->data;

	CHECK_GE(t->last.deadline, *previous);
	*previous = t->last.deadline;
}

static void all_fire_once_and_in_order(enum kind kind)
{
	ktime_t *previous = case_alloc(sizeof(*previous)), first;
	struct any *timers = anys_new(kind, 0, COUNT, kind == WORK ? NULL : check_order, previous);
	long bytes = heap_size();
	ktime_t start = ktime_get();

	fail_allocations(true);
	arm_scattered(timers, ktimer4_deadline(HOUR));
	CHECK_EQ(heap_stat(0, "len"), COUNT);
	CHECK_LE(heap_size(), bytes);

	/* Far enough ahead that none passes while they are moved and stopped. */
	first = ktimer4_deadline(NSEC_PER_SEC + 2 * (ktime_get() - start));
	arm_scattered(timers, first);
	for (int i = 0; i < COUNT; i += 3) {
		CHECK(ANY(&timers[i], stop));
		CHECK(ANY(&timers[i + 1], extend, first + COUNT + i));
	}
	EVENTUALLY(total_runs(timers) >= COUNT / 3 * 2);
	fail_allocations(false);
	for (int i = 0; i < COUNT; i++)
		CHECK_EQ(any_runs(&timers[i]), i % 3 != 0);
}

static void zombies_go_when_memory_comes(void)
{
	struct any *timers = anys_new(HARD, 0, COUNT, NULL, NULL);

	fail_allocations(true);
	arm_scattered(timers, ktimer4_deadline(HOUR));
	for (int i = 0; i < COUNT / 2; i++)
		CHECK(ANY(&timers[i], stop));
	run_heap_for(50 * MS);
	fail_allocations(false);

	EVENTUALLY(heap_stat(0, "zombies") <= heap_stat(0, "len") / 4);
	for (int i = 0; i < COUNT; i++)
		CHECK_EQ(any_reset(&timers[i], 0), i >= COUNT / 2);
	EVENTUALLY(total_runs(timers) == COUNT);
}

const struct test_case no_memory_cases[] = {
	ONE_CPU_KINDS_CASE(setup_needs_none, ALL_KINDS),
	ONE_CPU_KINDS_CASE(all_fire_once_and_in_order, WITH_CALLBACK),
	ONE_CPU_CASE(zombies_go_when_memory_comes),
	{}
};
