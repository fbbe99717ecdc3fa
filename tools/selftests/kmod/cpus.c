// SPDX-License-Identifier: GPL-2.0-only
/* Which CPU holds a timer, and which runs it. */

#include <linux/cpu.h>

#include "any.h"

static void timers_join_the_arming_cpu(void)
{
	const int each = 1000;
	struct probe *probes = probes_new(CPUS * each, probe_record, NULL);

	for (int i = 0; i < CPUS * each; i++) {
		move_to(i / each);
		ktimer4_reset(&probes[i].timer, ktimer4_deadline(HOUR));
	}
	for (int cpu = 0; cpu < CPUS; cpu++)
		CHECK_EQ(heap_stat(cpu, "len"), each);

	for (int i = 0; i < CPUS * each; i++)
		CHECK(ktimer4_reset(&probes[i].timer, 0));
	EVENTUALLY(probes_runs(probes, CPUS * each) == CPUS * each);
}

#define HOME	1
#define BACKLOG	2000

struct runners {
	atomic_t inside, by_tick, by_helper;
};

static void note_runner(struct ktimer4 *timer, const struct ktimer4_expiry *expiry)
{
	struct runners *runners = to_probe(timer)->data;

	/* A heap has one runner at a time. */
	CHECK_EQ(atomic_inc_return(&runners->inside), 1);
	/* The tick is an interrupt, and a helper is a task. */
	CHECK_EQ(smp_processor_id() == HOME, !in_task());
	atomic_inc(in_task() ? &runners->by_helper : &runners->by_tick);
	spin_us(20);
	atomic_dec(&runners->inside);
	probe_record(timer, expiry);
}

static bool backlog_was_shared(struct runners *runners)
{
	struct probe *probes = probes_new(BACKLOG, note_runner, runners);
	ktime_t deadline = ktimer4_deadline(20 * MS);

	for (int i = 0; i < BACKLOG; i++)
		ktimer4_reset(&probes[i].timer, deadline);
	/* Keep this CPU busy. */
	while (probes_runs(probes, BACKLOG) < BACKLOG && CHECK(ktime_get() < deadline + PATIENCE))
		cond_resched();
	run_heap_for(MS);
	for (int i = 0; i < BACKLOG; i++)
		CHECK_EQ(probes_runs(&probes[i], 1), 1);
	return atomic_read(&runners->by_helper);
}

static bool tick_ran_a_lone_timer(struct runners *runners)
{
	struct probe *probe = probes_new(1, note_runner, runners);

	atomic_set(&runners->by_tick, 0);
	ktimer4_reset(&probe->timer, ktimer4_deadline(5 * MS));
	EVENTUALLY(probes_runs(probe, 1));
	return atomic_read(&runners->by_tick);
}

static void backlog_is_shared(void)
{
	struct runners *runners = case_alloc(sizeof(*runners));
	long stolen = heap_stat(HOME, "stolen");

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return skip("no stealing on PREEMPT_RT, where a helper can be preempted");

	move_to(HOME);
	/* The host may keep the helper's CPU from running for a whole backlog. */
	EVENTUALLY(backlog_was_shared(runners));
	EVENTUALLY(heap_stat(HOME, "stolen") - stolen >= atomic_read(&runners->by_helper));
	CHECK_EQ(heap_stat(HOME, "tick_cpu"), HOME);
	EVENTUALLY(tick_ran_a_lone_timer(runners));
}

static struct any *pinned_new(enum kind kind, unsigned int count, any_fn *fn)
{
	return anys_new(kind, KTIMER4_PINNED, count, fn, NULL);
}

/* Returns the CPU of the callback's run number @runs, once that has finished. */
static int ran_on(struct any *t, int runs)
{
	EVENTUALLY(any_runs(t) == runs);
	synchronize_rcu();
	return t->cpu;
}

/* Each of these takes another path when the timer stays where it is. */
static void pinned_follows_the_armer(enum kind kind)
{
	struct any *t = pinned_new(kind, 1, NULL);
	ktime_t deadline = ktimer4_deadline(HOUR);

	ktimer4_reset(&t->timer, deadline);
	for (int i = 1; i <= 2 * CPUS; i++) {
		move_to(i % CPUS);
		CHECK(i <= CPUS ? ktimer4_reset(&t->timer, deadline + i) :
				  ktimer4_extend(&t->timer, deadline + i));
		CHECK_EQ(heap_stat(i % CPUS, "len"), 1);
		CHECK_EQ(heap_stat((i - 1) % CPUS, "len"), 0);
	}
	move_to(1);
	CHECK(ktimer4_reduce(&t->timer, ktimer4_deadline(MS)));
	move_to(0);
	CHECK_EQ(ran_on(t, 1), 1);

	ktimer4_reset(&t->timer, deadline);
	ktimer4_stop(&t->timer);
	move_to(2);
	ktimer4_reset(&t->timer, ktimer4_deadline(MS));
	CHECK_EQ(ran_on(t, 2), 2);

	/* A reduce that changes nothing is no arming. */
	ktimer4_reset(&t->timer, deadline);
	move_to(3);
	CHECK(ktimer4_reduce(&t->timer, deadline + 1));
	CHECK_EQ(heap_stat(2, "len"), 1);
}

static void take_a_while(struct any *t)
{
	spin_us(20);
}

/* Every other timer is pinned, so that a helper which takes the others meets them. */
static bool others_were_stolen(enum kind kind)
{
	struct any *pinned = pinned_new(kind, BACKLOG / 2, take_a_while);
	struct any *loose = anys_new(kind, 0, BACKLOG / 2, take_a_while, NULL);
	ktime_t deadline = ktimer4_deadline(20 * MS);
	bool stolen = false;

	for (int i = 0; i < BACKLOG / 2; i++) {
		ktimer4_reset(&pinned[i].timer, deadline + 2 * i);
		ktimer4_reset(&loose[i].timer, deadline + 2 * i + 1);
	}
	for (int i = 0; i < BACKLOG / 2; i++) {
		if (!EVENTUALLY(any_runs(&pinned[i]) && any_runs(&loose[i])))
			return true;
		CHECK_EQ(pinned[i].cpu, HOME);
		stolen |= loose[i].cpu != HOME;
	}
	return stolen;
}

static void pinned_is_never_stolen(enum kind kind)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return skip("no stealing on PREEMPT_RT, where a helper can be preempted");
	move_to(HOME);
	EVENTUALLY(others_were_stolen(kind));
}

static void pinned_outlives_its_cpu(enum kind kind)
{
	struct any *t = pinned_new(kind, 1, NULL);
	int runs;

	if (!cpu_is_hotpluggable(HOME))
		return skip("needs CPU hotplug");
	move_to(HOME);
	ktimer4_reset_periodic(&t->timer, 0, 2 * MS);
	move_to(0);
	EVENTUALLY(any_runs(t));
	CHECK_EQ(READ_ONCE(t->cpu), HOME);

	CHECK_EQ(remove_cpu(HOME), 0);
	runs = any_runs(t);
	EVENTUALLY(any_runs(t) > runs + 1);
	CHECK(READ_ONCE(t->cpu) != HOME);

	CHECK_EQ(add_cpu(HOME), 0);
	EVENTUALLY(READ_ONCE(t->cpu) == HOME);
}

const struct test_case cpus_cases[] = {
	CASE(timers_join_the_arming_cpu),
	CASE(backlog_is_shared),
	KINDS_CASE(pinned_follows_the_armer, BIT(HARD) | BIT(SOFT)),
	KINDS_CASE(pinned_is_never_stolen, BIT(HARD) | BIT(SOFT)),
	KINDS_CASE(pinned_outlives_its_cpu, BIT(HARD) | BIT(SOFT)),
	{}
};
