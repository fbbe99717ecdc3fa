// SPDX-License-Identifier: GPL-2.0-only
/* Every possible CPU's ticks: making them, moving them on hotplug, and ending them. */

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>

#include "engine/run.h"
#include "tick/cpus.h"
#include "tick/isolation.h"
#include "tick/tick.h"

static enum cpuhp_state hotplug_state;

/* Call @fn on each tick of each possible CPU. */
static void for_all_ticks(void (*fn)(struct kt4_tick *tick))
{
	unsigned int cpu, class;

	for_each_possible_cpu(cpu) {
		for (class = 0; class < KT4_CLASSES; class++)
			fn(&per_cpu_ptr(kt4_cpus, cpu)->ticks[class]);
	}
}

static void move_ticks_of(unsigned int cpu, int home)
{
	unsigned int class;

	for (class = 0; class < KT4_CLASSES; class++)
		kt4_tick_move(&per_cpu_ptr(kt4_cpus, cpu)->ticks[class], home);
}

static int stand_in_for(unsigned int cpu)
{
	int other = kt4_next_housekeeper(cpu);

	return other >= 0 ? other : cpumask_any_but(cpu_online_mask, cpu);
}

static int cpu_comes_online(unsigned int cpu)
{
	move_ticks_of(cpu, cpu);
	return 0;
}

/* Runs while @cpu still takes IPIs, so none is ever sent to a dead home. */
static int cpu_goes_offline(unsigned int cpu)
{
	int home = stand_in_for(cpu), owner;

	for_each_possible_cpu(owner) {
		if (READ_ONCE(per_cpu_ptr(kt4_cpus, owner)->ticks[0].cpu) == cpu)
			move_ticks_of(owner, home);
	}
	return 0;
}

static void tick_destroy(struct kt4_tick *tick)
{
	kt4_runner_destroy(&tick->base);
}

/* Returns the hotplug state, or an error. */
static int __init ticks_init(void)
{
	unsigned int cpu, class;
	int err;

	for_each_possible_cpu(cpu) {
		for (class = 0; class < KT4_CLASSES; class++) {
			err = kt4_tick_init(&per_cpu_ptr(kt4_cpus, cpu)->ticks[class], cpu, class,
					    cpu_online(cpu) ? cpu : stand_in_for(cpu));
			if (err)
				return err;
		}
	}
	return cpuhp_setup_state_nocalls_cpuslocked(CPUHP_AP_ONLINE_DYN, "ktimer4:online",
						    cpu_comes_online, cpu_goes_offline);
}

static void cpus_free(void)
{
	for_all_ticks(tick_destroy);
	free_percpu(kt4_cpus);
}

int __init kt4_cpus_init(void)
{
	int ret = kt4_urgent_thread_start();

	if (ret)
		return ret;
	ret = -ENOMEM;
	kt4_cpus = alloc_percpu(struct kt4_cpu);
	if (!kt4_cpus)
		goto stop_thread;

	cpus_read_lock();
	ret = ticks_init();
	cpus_read_unlock();
	if (ret < 0)
		goto free_cpus;
	hotplug_state = ret;
	return 0;

free_cpus:
	cpus_free();
stop_thread:
	kt4_urgent_thread_stop();
	return ret;
}

void kt4_cpus_exit(void)
{
	unsigned int cpu;

	cpus_read_lock();
	cpuhp_remove_state_nocalls_cpuslocked(hotplug_state);
	for_each_possible_cpu(cpu)
		move_ticks_of(cpu, -1);
	cpus_read_unlock();
	for_all_ticks(kt4_tick_cancel);

	/* An IPI that was already sent must arrive, and its handler return. */
	kick_all_cpus_sync();
	synchronize_rcu();
	kt4_urgent_thread_stop();
	cpus_free();
}
