// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each base is run by one pinned hrtimer, its tick.
 *
 * hrtimer_start() moves a timer to the calling CPU, which might be isolated. So
 * a tick is only started on the CPU that hosts it, and others ask by IPI. The
 * host is the base's own CPU, or a housekeeping CPU while that is offline. The
 * heap itself never moves.
 *
 * After any tick its CPU rests, so that tasks run however many timers are due.
 * While a backlog lasts, a helper on another CPU takes turns with the tick.
 */

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/sched/isolation.h>

#include "tick/tick.h"

#define GAP_NS		(15 * NSEC_PER_USEC)
#define MAX_OVERHEAD_NS	(250 * NSEC_PER_USEC)
#define MAX_PAYBACK_NS	(5 * NSEC_PER_MSEC)

struct kt4_tick __percpu *kt4_ticks __read_mostly;
static enum cpuhp_state tick_hotplug_state;

static s64 tick_now(struct kt4_base *base)
{
	return ktime_get();
}

/* When to come for @wake: not in the past, and after the rest. */
static s64 tick_expiry(s64 wake, s64 rest_until)
{
	s64 now = ktime_get();

	return max(wake > now ? wake : now + GAP_NS, rest_until + 1);
}

/*
 * Start the timer for base->wake, unless it will come sooner anyway. A tick
 * that was @deferred goes ahead of those that have had their turn.
 */
static void tick_start(struct kt4_tick *tick, bool deferred)
{
	s64 wake, rest_until, expiry;
	unsigned long flags;

	raw_spin_lock_irqsave(&tick->lock, flags);
	wake = READ_ONCE(tick->base.wake);
	if (wake == KT4_NEVER || tick->cpu < 0)
		goto unlock;
	if (tick->cpu != smp_processor_id()) {
		/* If one is on its way already, it will see the new wake time. */
		smp_call_function_single_async(tick->cpu, &tick->csd);
		goto unlock;
	}

	rest_until = READ_ONCE(this_cpu_ptr(kt4_ticks)->rest_until);
	expiry = deferred ? rest_until : tick_expiry(wake, rest_until);
	if (expiry < READ_ONCE(tick->armed)) {
		WRITE_ONCE(tick->armed, expiry);
		hrtimer_start(&tick->timer, expiry, HRTIMER_MODE_ABS_PINNED);
	}
unlock:
	raw_spin_unlock_irqrestore(&tick->lock, flags);
}

static void tick_arm(struct kt4_base *base)
{
	tick_start(container_of(base, struct kt4_tick, base), false);
}

static void tick_ipi(void *tick)
{
	tick_start(tick, false);
}

static const struct kt4_clock tick_clock = {
	.now = tick_now,
	.arm = tick_arm,
};

/* The next online CPU after @cpu that is not isolated, or -1. */
static int next_housekeeper(int cpu)
{
	int next;

	for_each_cpu_wrap(next, cpu_online_mask, cpu) {
		if (next != cpu && housekeeping_cpu(next, HK_TYPE_DOMAIN) &&
		    housekeeping_cpu(next, HK_TYPE_TIMER))
			return next;
	}
	return -1;
}

static void tick_call_helper(struct kt4_tick *tick)
{
	int host = READ_ONCE(tick->cpu), cpu;

	/* There a runner can be preempted, and a helper would hold the tick up. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) || host < 0)
		return;
	cpu = next_housekeeper(host);
	if (cpu >= 0)
		schedule_work_on(cpu, &tick->helper);
}

static void tick_help(struct work_struct *work)
{
	struct kt4_tick *tick = container_of(work, struct kt4_tick, helper);
	struct kt4_base *base = &tick->base;
	unsigned int fired;

	spin_lock_irq(&base->lock);
	if (base->backlog && !base->running) {
		fired = kt4_base_run(base, ktime_get());
		base->stats.stolen += fired;
		kt4_base_arm(base);
		if (base->backlog)
			tick_call_helper(tick);
	}
	spin_unlock_irq(&base->lock);
}

/*
 * Other interrupts can use up a rest. So in a backlog, it is repeated once for a
 * task that waits for the CPU or is real-time. On PREEMPT_RT those preempt us.
 */
static bool tick_yields(struct kt4_tick *tick)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT) || likely(!tick->may_yield))
		return false;
	tick->may_yield = false;
	return need_resched() || current->prio < MAX_RT_PRIO;
}

static enum hrtimer_restart tick_fire(struct hrtimer *timer)
{
	struct kt4_tick *tick = container_of(timer, struct kt4_tick, timer);
	s64 *rest = &this_cpu_ptr(kt4_ticks)->rest_until;
	unsigned long flags, preemptions = kt4_preemptions();
	s64 now = ktime_get(), gap = GAP_NS, armed;
	struct kt4_base *base = &tick->base;

	armed = xchg(&tick->armed, KT4_NEVER);
	if (now >= READ_ONCE(*rest) && tick_yields(tick))
		WRITE_ONCE(*rest, now + GAP_NS);
	if (unlikely(now < READ_ONCE(*rest))) {
		tick_start(tick, true);
		return HRTIMER_NORESTART;
	}

	/* Back to back, lateness is the cost of an interrupt, which eats the gap. */
	if (armed < READ_ONCE(*rest) + GAP_NS)
		gap += clamp(now - armed, 0LL, (s64)MAX_OVERHEAD_NS);

	spin_lock_irqsave(&base->lock, flags);
	base->stats.ticks++;
	WRITE_ONCE(base->wake, KT4_NEVER);
	kt4_base_run(base, now);

	/* One wake-up or callback can overrun the budget, and tasks still get their share. */
	if (kt4_preemptions() == preemptions)
		gap += clamp((base->now - now - 2 * KT4_BUDGET_NS) / 4, 0LL, (s64)MAX_PAYBACK_NS);
	WRITE_ONCE(*rest, base->now + gap);
	tick->may_yield = base->backlog;
	kt4_base_arm(base);
	if (base->backlog && !base->running)
		tick_call_helper(tick);
	spin_unlock_irqrestore(&base->lock, flags);
	return HRTIMER_NORESTART;
}

static void tick_move(struct kt4_tick *tick, int cpu)
{
	raw_spin_lock_irq(&tick->lock);
	WRITE_ONCE(tick->cpu, cpu);
	WRITE_ONCE(tick->armed, KT4_NEVER);
	raw_spin_unlock_irq(&tick->lock);
	tick_start(tick, false);
}

static int stand_in_for(unsigned int cpu)
{
	int other = next_housekeeper(cpu);

	return other >= 0 ? other : cpumask_any_but(cpu_online_mask, cpu);
}

static int tick_cpu_online(unsigned int cpu)
{
	tick_move(per_cpu_ptr(kt4_ticks, cpu), cpu);
	return 0;
}

/* Runs while @cpu still takes IPIs, so none is ever sent to a dead host. */
static int tick_cpu_offline(unsigned int cpu)
{
	int host = stand_in_for(cpu), owner;

	for_each_possible_cpu(owner) {
		struct kt4_tick *tick = per_cpu_ptr(kt4_ticks, owner);

		if (READ_ONCE(tick->cpu) == cpu)
			tick_move(tick, host);
	}
	return 0;
}

static void ticks_free(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct kt4_base *base = &per_cpu_ptr(kt4_ticks, cpu)->base;

		if (base->heap.root)
			kt4_base_destroy(base);
	}
	free_percpu(kt4_ticks);
}

static int __init tick_setup(struct kt4_tick *tick, unsigned int cpu)
{
	raw_spin_lock_init(&tick->lock);
	tick->cpu = cpu_online(cpu) ? cpu : stand_in_for(cpu);
	tick->armed = KT4_NEVER;
	hrtimer_setup(&tick->timer, tick_fire, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED);
	INIT_CSD(&tick->csd, tick_ipi, tick);
	INIT_WORK(&tick->helper, tick_help);
	return kt4_base_init(&tick->base, cpu, &tick_clock);
}

int __init kt4_tick_init(void)
{
	int cpu, ret;

	kt4_ticks = alloc_percpu(struct kt4_tick);
	if (!kt4_ticks)
		return -ENOMEM;

	cpus_read_lock();
	for_each_possible_cpu(cpu) {
		ret = tick_setup(per_cpu_ptr(kt4_ticks, cpu), cpu);
		if (ret)
			goto unlock;
	}
	ret = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_AP_ONLINE_DYN, "ktimer4:online",
						   tick_cpu_online, tick_cpu_offline);
unlock:
	cpus_read_unlock();
	if (ret < 0) {
		ticks_free();
		return ret;
	}
	tick_hotplug_state = ret;
	return 0;
}

void kt4_tick_exit(void)
{
	int cpu;

	cpus_read_lock();
	cpuhp_remove_state_nocalls_cpuslocked(tick_hotplug_state);
	for_each_possible_cpu(cpu)
		tick_move(per_cpu_ptr(kt4_ticks, cpu), -1);
	cpus_read_unlock();

	for_each_possible_cpu(cpu) {
		hrtimer_cancel(&per_cpu_ptr(kt4_ticks, cpu)->timer);
		cancel_work_sync(&per_cpu_ptr(kt4_ticks, cpu)->helper);
	}

	/* An IPI that was already sent must arrive, and its handler return. */
	kick_all_cpus_sync();
	synchronize_rcu();
	ticks_free();
}
