// SPDX-License-Identifier: GPL-2.0-only
/* The counters in /sys/kernel/ktimer4. Reading them takes no lock. */

#include <linux/kobject.h>
#include <linux/sysfs.h>

#include "heap/pool.h"
#include "sysfs.h"
#include "tick/tick.h"

/* The kernel's own type, whose release may safely come after the module has gone. */
static struct kobject *top_dir;
static DEFINE_PER_CPU(struct kobject *, cpu_dirs);

static const struct kt4_cpu *cpu_of(const struct kobject *dir)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		if (per_cpu(cpu_dirs, cpu) == dir)
			break;
	}
	return per_cpu_ptr(kt4_cpus, cpu);
}

/* The sum of @value over the first @classes of the CPU's ticks. */
#define CPU_ATTR(name, classes, value)							\
static ssize_t name##_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)	\
{											\
	const struct kt4_cpu *cpu = cpu_of(kobj);					\
	const struct kt4_tick *tick;							\
	unsigned long sum = 0;								\
											\
	for (tick = cpu->ticks; tick < cpu->ticks + (classes); tick++)			\
		sum += data_race(value); /* a moment old will do */			\
	return sysfs_emit(buf, "%lu\n", sum);						\
}											\
static struct kobj_attribute name##_attr = __ATTR_RO(name)

/* Users' timers: a queue counts with its own heap, in place of its entry. */
static long users_len(const struct kt4_base *base)
{
	/* The two counts do not change as one. */
	long own = data_race((long)kt4_base_len(base) - base->runner.internal);

	return max(own, 0L) + atomic_long_read(&base->runner.queued);
}

static long users_zombies(const struct kt4_base *base)
{
	return kt4_base_zombies(base) + atomic_long_read(&base->runner.queued_zombies);
}

CPU_ATTR(len, KT4_CLASSES, users_len(&tick->base));
CPU_ATTR(zombies, KT4_CLASSES, users_zombies(&tick->base));
CPU_ATTR(ticks, KT4_CLASSES, tick->runs);
CPU_ATTR(budget_hits, KT4_CLASSES, tick->budget_hits);
CPU_ATTR(stolen, KT4_CLASSES, tick->stolen);
CPU_ATTR(tick_cpu, 1, tick->cpu);
CPU_ATTR(fired, 1, cpu->stats.fired);
CPU_ATTR(rekeyed, 1, cpu->stats.rekeyed);
CPU_ATTR(forced_adjusts, 1, cpu->stats.forced_adjusts);
CPU_ATTR(early_adjusts, 1, cpu->stats.early_adjusts);

static ssize_t lateness_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	const unsigned long *counts = cpu_of(kobj)->stats.lateness;
	int i, len = 0;

	for (i = 0; i < KT4_LATENESS_BUCKETS; i++) {
		/* As above. */
		len += sysfs_emit_at(buf, len, "%lu%c", data_race(counts[i]),
				     i < KT4_LATENESS_BUCKETS - 1 ? ' ' : '\n');
	}
	return len;
}

static struct kobj_attribute lateness_attr = __ATTR_RO(lateness);

static struct attribute *cpu_attrs[] = {
	&len_attr.attr,
	&zombies_attr.attr,
	&fired_attr.attr,
	&rekeyed_attr.attr,
	&forced_adjusts_attr.attr,
	&early_adjusts_attr.attr,
	&ticks_attr.attr,
	&budget_hits_attr.attr,
	&stolen_attr.attr,
	&tick_cpu_attr.attr,
	&lateness_attr.attr,
	NULL
};

static const struct attribute_group cpu_group = {
	.attrs = cpu_attrs,
};

static ssize_t heap_bytes_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%lu\n", kt4_pool_bytes());
}

static struct kobj_attribute heap_bytes_attr = __ATTR_RO(heap_bytes);

static int __init cpu_dir_add(unsigned int cpu)
{
	struct kobject *dir;
	char name[16];

	snprintf(name, sizeof(name), "cpu%u", cpu);
	dir = kobject_create_and_add(name, top_dir);
	per_cpu(cpu_dirs, cpu) = dir;
	return dir ? sysfs_create_group(dir, &cpu_group) : -ENOMEM;
}

int __init kt4_sysfs_init(void)
{
	int cpu, err;

	top_dir = kobject_create_and_add("ktimer4", kernel_kobj);
	if (!top_dir)
		return -ENOMEM;
	err = sysfs_create_file(top_dir, &heap_bytes_attr.attr);
	for_each_possible_cpu(cpu)
		err = err ?: cpu_dir_add(cpu);
	if (err)
		kt4_sysfs_exit();
	return err;
}

/* The files must go now, even if the last reference goes later. */
static void dir_remove(struct kobject *dir)
{
	kobject_del(dir);
	kobject_put(dir);
}

void kt4_sysfs_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		dir_remove(per_cpu(cpu_dirs, cpu));
	dir_remove(top_dir);
}
