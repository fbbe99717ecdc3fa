// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each per-CPU base is run by one pinned hrtimer, its tick.
 *
 * Unless a callback overruns the budget, the ticks take at most half of a CPU. Each
 * runs for one budget, and then pauses until the CPU's tasks have had as much time as
 * its ticks have taken. While a backlog lasts, a helper on another CPU uses the pauses.
 *
 * hrtimer_start() moves a timer to the calling CPU, which might be isolated. So
 * a tick is only started on its home CPU, and others ask by IPI. That is the
 * base's own CPU, or a housekeeping CPU while that is offline. The heap itself
 * never moves.
 */

#include <linux/sched.h>
#include <uapi/linux/sched/types.h>

#include "engine/run.h"
#include "engine/timer.h"
#include "tick/isolation.h"
#include "tick/tick.h"

/* Covers the way into and out of the interrupt, which a tick cannot measure. */
#define MIN_PAUSE_NS	(10 * NSEC_PER_USEC)

struct kt4_cpu __percpu *kt4_cpus __read_mostly;
static struct kthread_worker *urgent_thread;

/* On PREEMPT_RT, the first two run in the softirq thread as well. */
static const enum hrtimer_mode tick_modes[KT4_CLASSES] = {
	[KT4_WAKEUPS]	= HRTIMER_MODE_ABS_PINNED,
	[KT4_HARD]	= HRTIMER_MODE_ABS_PINNED,
	[KT4_SOFT]	= HRTIMER_MODE_ABS_PINNED_SOFT,
	[KT4_URGENT]	= HRTIMER_MODE_ABS_PINNED_HARD,
};

/* Start the timer for base->wake, unless it will come sooner anyway. */
static void tick_start(struct kt4_tick *tick)
{
	unsigned long flags;
	s64 expiry;

	raw_spin_lock_irqsave(&tick->lock, flags);
	expiry = max(READ_ONCE(tick->base.wake), tick->not_before);
	if (expiry >= tick->armed || tick->cpu < 0)
		goto unlock;
	if (tick->cpu == smp_processor_id()) {
		tick->armed = expiry;
		hrtimer_start(&tick->timer, expiry, tick_modes[tick->class]);
	} else {
		/* If one is on its way already, it will see the new wake time. */
		smp_call_function_single_async(tick->cpu, &tick->csd);
	}
unlock:
	raw_spin_unlock_irqrestore(&tick->lock, flags);
}

static void tick_arm(struct kt4_base *base)
{
	tick_start(container_of(base, struct kt4_tick, base));
}

static void tick_ipi(void *tick)
{
	tick_start(tick);
}

static const struct kt4_clock tick_clock = {
	.now = ktime_get,
	.arm = tick_arm,
};

/* Call after each run, under the base's lock. */
static void tick_check_backlog(struct kt4_tick *tick)
{
	const struct ktimer4 *first;
	int home, cpu;

	if (!tick->base.runner.backlog || tick->base.runner.active)
		return;
	tick->budget_hits++;
	first = kt4_store_first(&tick->base, tick->base.now);
	home = READ_ONCE(tick->cpu);

	/* On PREEMPT_RT a helper could be preempted, and would hold up the whole heap. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) || home < 0 || !first || (first->flags & KTIMER4_PINNED))
		return;
	cpu = kt4_next_housekeeper(home);
	if (cpu >= 0)
		schedule_work_on(cpu, &tick->helper);
}

static void tick_help(struct work_struct *work)
{
	struct kt4_tick *tick = container_of(work, struct kt4_tick, helper);
	struct kt4_base *base = &tick->base;
	unsigned long flags;

	local_bh_disable();
	flags = kt4_run_lock(base);
	if (base->runner.backlog && !base->runner.active) {
		unsigned int fired = kt4_run(base, ktime_get(), KT4_BY_HELPER);

		tick->stolen += fired;
		kt4_base_arm(base);
		tick_check_backlog(tick);
	}
	kt4_run_unlock(base, flags);
	local_bh_enable();
}

/*
 * Charge this CPU for a run from @start to @end, and return when the tick may run
 * again. Time beyond the budget is not charged: it is as likely that the virtual
 * CPU was stalled, or the run preempted, as that a callback took so long.
 */
static s64 tick_pause(s64 start, s64 end)
{
	s64 *even_at = &this_cpu_ptr(kt4_cpus)->even_at;
	s64 charge = clamp_t(s64, end - start, 0, KT4_BUDGET_NS);

	*even_at = max(*even_at, end - charge) + 2 * charge;
	return max(*even_at, end + MIN_PAUSE_NS);
}

/* Run the base. Returns whether the timer has been given a new expiry on this CPU. */
static __always_inline bool tick_run(struct kt4_tick *tick, bool in_timer)
{
	struct kt4_base *base = &tick->base;
	unsigned long flags = kt4_run_lock(base), irq_flags;
	s64 start = ktime_get();
	bool restart;

	tick->runs++;
	kt4_run(base, start, KT4_BY_TICK);
	/* A helper that is running the base asks for the next run when it ends. */
	WRITE_ONCE(base->wake, base->runner.active ? KT4_NEVER : kt4_base_due(base));

	raw_spin_lock_irqsave(&tick->lock, irq_flags);
	tick->not_before = tick_pause(start, max(start, base->now));
	tick->armed = KT4_NEVER;
	restart = in_timer && base->wake != KT4_NEVER && tick->cpu == smp_processor_id() &&
		  !hrtimer_is_queued(&tick->timer);
	if (restart) {
		tick->armed = max(base->wake, tick->not_before);
		hrtimer_set_expires(&tick->timer, tick->armed);
	}
	raw_spin_unlock_irqrestore(&tick->lock, irq_flags);

	if (!restart && base->wake != KT4_NEVER)
		tick_start(tick);
	tick_check_backlog(tick);
	kt4_run_unlock(base, flags);
	return restart;
}

static enum hrtimer_restart tick_fire(struct hrtimer *timer)
{
	struct kt4_tick *tick = container_of(timer, struct kt4_tick, timer);

	if (tick->class != KT4_URGENT)
		return tick_run(tick, true) ? HRTIMER_RESTART : HRTIMER_NORESTART;
	kthread_queue_work(urgent_thread, &tick->urgent);
	return HRTIMER_NORESTART;
}

static void tick_run_urgent(struct kthread_work *work)
{
	tick_run(container_of(work, struct kt4_tick, urgent), false);
}

/* Set up the zeroed tick of @cpu, to run on @home. */
int kt4_tick_init(struct kt4_tick *tick, unsigned int cpu, enum kt4_class class, int home)
{
	raw_spin_lock_init(&tick->lock);
	tick->class = class;
	tick->cpu = home;
	tick->armed = KT4_NEVER;
	tick->base.runner.irqs_on = class == KT4_SOFT;
	hrtimer_setup(&tick->timer, tick_fire, CLOCK_MONOTONIC, tick_modes[class]);
	INIT_CSD(&tick->csd, tick_ipi, tick);
	INIT_WORK(&tick->helper, tick_help);
	kthread_init_work(&tick->urgent, tick_run_urgent);
	return kt4_runner_init(&tick->base, cpu, &kt4_cpus->stats, &tick_clock);
}

/* Run @tick on @home from now on, or with -1 never start it again. */
void kt4_tick_move(struct kt4_tick *tick, int home)
{
	raw_spin_lock_irq(&tick->lock);
	WRITE_ONCE(tick->cpu, home);
	tick->armed = KT4_NEVER;
	raw_spin_unlock_irq(&tick->lock);
	tick_start(tick);
}

/* Wait for a tick that has no home. */
void kt4_tick_cancel(struct kt4_tick *tick)
{
	hrtimer_cancel(&tick->timer);
	kthread_cancel_work_sync(&tick->urgent);
	cancel_work_sync(&tick->helper);
}

/* The thread has the highest priority, since it must outrank a task that hangs. */
int kt4_urgent_thread_start(void)
{
	const struct sched_attr highest = {
		.sched_policy = SCHED_FIFO,
		.sched_priority = MAX_RT_PRIO - 1,
	};
	int err;

	urgent_thread = kthread_run_worker(0, "ktimer4");
	if (IS_ERR(urgent_thread))
		return PTR_ERR(urgent_thread);
	err = sched_setattr_nocheck(urgent_thread->task, &highest);
	if (err)
		kthread_destroy_worker(urgent_thread);
	return err;
}

void kt4_urgent_thread_stop(void)
{
	kthread_destroy_worker(urgent_thread);
}
