// SPDX-License-Identifier: GPL-2.0-only
/* Times the kernel API beside hrtimer and timer_list, in the calling task. */
#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/kernel_stat.h>
#include <linux/ktimer4.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/tick.h>
#include <linux/timer.h>
#include <linux/uaccess.h>

#include "../../../ktimer4/compat.h"
#include "command.h"

#define MAX_TIMERS	8000000
#define BLOCK		1024
#define FIRST_MS	100000
#define SPREAD_MS	100000
/* At least a jiffy, so that timer_list has a new deadline too. */
#define STEP_MS		10
#define PUSH_SECONDS	30
/* A prime above MAX_TIMERS: its multiples visit every timer once. */
#define STRIDE		2654435761ULL

struct bench {
	struct mutex lock;		/* guards all of this */
	enum bench_subject subject;
	void *timers;
	u32 count;			/* of those initialised */
	ktime_t epoch;
	unsigned long epoch_jiffies;
	u64 last_ms;			/* the latest deadline, from the epoch */
	struct rnd_state random;
	/* Loops replay a script, so that they hold nothing but the calls. */
	struct step {
		void *timer;
		u64 when;		/* in the subject's own unit */
	} script[BLOCK];
};

static const size_t timer_size[] = {
	[BENCH_KTIMER4] = sizeof(struct ktimer4),
	[BENCH_COARSE] = sizeof(struct ktimer4),
	[BENCH_HRTIMER] = sizeof(struct hrtimer),
	[BENCH_TIMER_LIST] = sizeof(struct timer_list),
	[BENCH_FLOOR] = sizeof(struct hrtimer),
};

/* Those of the last BENCH_EXPIRE. Any others show as not pending when they are stopped. */
static struct {
	u32 count, expected;
	ktime_t last, spacing;
} fired;

static void count_callback(void)
{
	if (++fired.count == fired.expected)
		fired.last = ktime_get();
}

static void ktimer4_fired(struct ktimer4 *timer, const struct ktimer4_expiry *expiry)
{
	count_callback();
}

static enum hrtimer_restart hrtimer_fired(struct hrtimer *timer)
{
	count_callback();
	return HRTIMER_NORESTART;
}

static enum hrtimer_restart floor_fired(struct hrtimer *timer)
{
	count_callback();
	hrtimer_add_expires(timer, fired.spacing);
	return fired.count < fired.expected ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

static void timer_list_fired(struct timer_list *timer)
{
	count_callback();
}

static void *timer_at(const struct bench *bench, u32 i)
{
	return bench->timers + i * timer_size[bench->subject];
}

static __always_inline bool is_ktimer4(enum bench_subject subject)
{
	return subject == BENCH_KTIMER4 || subject == BENCH_COARSE;
}

static __always_inline void init_one(enum bench_subject subject, void *timer)
{
	if (subject == BENCH_KTIMER4)
		ktimer4_setup(timer, ktimer4_fired, 0);
	else if (subject == BENCH_COARSE)
		ktimer4_setup(timer, ktimer4_fired, KTIMER4_SOFTIRQ | KTIMER4_COARSE);
	else if (subject == BENCH_HRTIMER)
		hrtimer_setup(timer, hrtimer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED);
	else if (subject == BENCH_FLOOR)
		hrtimer_setup(timer, floor_fired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED);
	else
		timer_setup((struct timer_list *)timer, timer_list_fired, TIMER_PINNED);
}

static __always_inline void start_one(enum bench_subject subject, const struct step *step)
{
	if (subject == BENCH_KTIMER4)
		ktimer4_reset(step->timer, step->when);
	else if (subject == BENCH_COARSE)
		ktimer4_reset(step->timer, ktimer4_at_jiffies(step->when));
	else if (subject == BENCH_HRTIMER)
		hrtimer_start(step->timer, step->when, HRTIMER_MODE_ABS_PINNED);
	else
		mod_timer(step->timer, step->when);
}

/* As each API's users write it, so the two that count nanoseconds read the clock. */
static __always_inline void push_one(enum bench_subject subject, void *timer)
{
	if (subject == BENCH_KTIMER4)
		ktimer4_reset(timer, ktimer4_deadline(PUSH_SECONDS * NSEC_PER_SEC));
	else if (subject == BENCH_COARSE)
		ktimer4_reset(timer, ktimer4_at_jiffies(jiffies + PUSH_SECONDS * HZ));
	else if (subject == BENCH_HRTIMER)
		hrtimer_start(timer, PUSH_SECONDS * NSEC_PER_SEC, HRTIMER_MODE_REL_PINNED);
	else
		mod_timer(timer, jiffies + PUSH_SECONDS * HZ);
}

static void expire_one(const struct bench *bench, void *timer, ktime_t deadline, ktime_t slack)
{
	if (is_ktimer4(bench->subject)) {
		ktimer4_set_slack(timer, slack);
		ktimer4_reset(timer, deadline);
	} else if (bench->subject != BENCH_TIMER_LIST) {
		hrtimer_start_range_ns(timer, deadline, slack, HRTIMER_MODE_ABS_PINNED);
	} else {
		/* The conversion rounds down, and the epoch's jiffy may be two behind. */
		mod_timer(timer,
			  bench->epoch_jiffies + nsecs_to_jiffies(deadline - bench->epoch) + 3);
	}
}

static __always_inline int stop_one(enum bench_subject subject, void *timer)
{
	if (is_ktimer4(subject))
		return ktimer4_stop(timer);
	if (subject == BENCH_HRTIMER)
		return hrtimer_try_to_cancel(timer);
	return timer_delete(timer);
}

static void end_one(enum bench_subject subject, void *timer)
{
	if (is_ktimer4(subject))
		ktimer4_delete_sync(timer);
	else if (subject != BENCH_TIMER_LIST)
		hrtimer_cancel(timer);
	else
		timer_delete_sync(timer);
}

static u32 draw(struct bench *bench, u32 below)
{
	return reciprocal_scale(prandom_u32_state(&bench->random), below);
}

static bool visits_each(enum bench_action action)
{
	return action != BENCH_EXTEND && action != BENCH_RESTART;
}

static void write_script(struct bench *bench, enum bench_action action, u32 done, u32 steps)
{
	for (u32 i = 0; i < steps; i++) {
		struct step *step = &bench->script[i];
		u32 timer = done + i;
		u64 ms = 0;

		if (action == BENCH_ARM) {
			ms = FIRST_MS + draw(bench, SPREAD_MS);
		} else if (visits_each(action)) {
			timer = timer * STRIDE % bench->count;
		} else {
			timer = draw(bench, bench->count);
			bench->last_ms += STEP_MS;
			ms = bench->last_ms;
		}
		step->timer = timer_at(bench, timer);
		if (bench->subject == BENCH_TIMER_LIST || bench->subject == BENCH_COARSE)
			step->when = bench->epoch_jiffies + ms * HZ / MSEC_PER_SEC;
		else
			step->when = ktime_add_ms(bench->epoch, ms);
	}
}

/* Inlined for each subject, since an indirect call could cost more than the work. */
static __always_inline u32 replay_as(enum bench_subject subject, enum bench_action action,
				     const struct step *step, const struct step *end)
{
	u32 pending = 0;

	if (action == BENCH_STOP) {
		for (; step < end; step++)
			pending += stop_one(subject, step->timer);
	} else if (action == BENCH_RESTART) {
		for (; step < end; step++) {
			pending += stop_one(subject, step->timer);
			start_one(subject, step);
		}
	} else if (action == BENCH_PUSH || action == BENCH_REPUSH) {
		for (; step < end; step++)
			push_one(subject, step->timer);
	} else {
		for (; step < end; step++)
			start_one(subject, step);
	}
	return pending;
}

static u32 replay(const struct bench *bench, enum bench_action action, u32 steps)
{
	const struct step *script = bench->script;

	if (bench->subject == BENCH_KTIMER4)
		return replay_as(BENCH_KTIMER4, action, script, script + steps);
	if (bench->subject == BENCH_COARSE)
		return replay_as(BENCH_COARSE, action, script, script + steps);
	if (bench->subject == BENCH_HRTIMER)
		return replay_as(BENCH_HRTIMER, action, script, script + steps);
	return replay_as(BENCH_TIMER_LIST, action, script, script + steps);
}

static int run(struct bench *bench, struct bench_command *command)
{
	enum bench_action action = command->action;
	u32 total = visits_each(action) ? bench->count : command->count;
	/*
	 * Keep the adjust that stops set off out of their own figure, and the jiffy
	 * from passing between two pushes. On UML, each change of the interrupt flag
	 * is a host system call that would swamp all else.
	 */
	bool mask = (action == BENCH_STOP || action == BENCH_REPUSH || IS_ENABLED(CONFIG_UML)) &&
		    !IS_ENABLED(CONFIG_PREEMPT_RT);

	if (!bench->count || bench->subject == BENCH_FLOOR)
		return -EINVAL;
	for (u32 done = 0, steps; done < total; done += steps) {
		ktime_t start, written;

		steps = min_t(u32, BLOCK, total - done);
		if (mask)
			local_irq_disable();
		start = ktime_get();
		write_script(bench, action, done, steps);
		if (action == BENCH_REPUSH)
			replay(bench, action, steps);
		written = ktime_get();
		command->pending += replay(bench, action, steps);
		command->ns += ktime_get() - written;
		command->script_ns += written - start;
		if (mask)
			local_irq_enable();
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

/* Inlined for each subject, so that none pays for the tests of those before it. */
static __always_inline void init_as(enum bench_subject subject, void *timer, u32 count)
{
	for (u32 i = 0; i < count; i++, timer += timer_size[subject]) {
		init_one(subject, timer);
		if (!(i % BLOCK))
			cond_resched();
	}
}

static int init(struct bench *bench, struct bench_command *command)
{
	ktime_t start;

	if (bench->timers || command->subject >= BENCH_SUBJECTS || command->count > MAX_TIMERS)
		return -EINVAL;
	bench->subject = command->subject;
	bench->timers = kvcalloc(command->count, timer_size[bench->subject], GFP_KERNEL);
	if (!bench->timers)
		return -ENOMEM;

	start = ktime_get();
	if (bench->subject == BENCH_KTIMER4)
		init_as(BENCH_KTIMER4, bench->timers, command->count);
	else if (bench->subject == BENCH_COARSE)
		init_as(BENCH_COARSE, bench->timers, command->count);
	else if (bench->subject == BENCH_HRTIMER)
		init_as(BENCH_HRTIMER, bench->timers, command->count);
	else if (bench->subject == BENCH_TIMER_LIST)
		init_as(BENCH_TIMER_LIST, bench->timers, command->count);
	else
		init_as(BENCH_FLOOR, bench->timers, command->count);
	bench->count = command->count;
	bench->epoch = ktime_get();
	bench->epoch_jiffies = jiffies;
	command->ns = bench->epoch - start;
	return 0;
}

static int expire(const struct bench *bench, const struct bench_command *command)
{
	u32 armed = bench->subject == BENCH_FLOOR ? min(bench->count, 1U) : bench->count;

	fired.count = 0;
	fired.expected = bench->count;
	fired.spacing = command->spacing_ns;
	for (u32 i = 0; i < armed; i++) {
		u32 turn = command->action == BENCH_SCATTER ? i * STRIDE % armed : i;

		expire_one(bench, timer_at(bench, i), command->ns + turn * command->spacing_ns,
			   command->slack_ns);
		cond_resched();
	}
	return 0;
}

static int read_fired(struct bench_command *command)
{
	command->count = READ_ONCE(fired.count);
	command->ns = READ_ONCE(fired.last);
	return 0;
}

/* Interrupts count as busy: always in 6.12, and in 7.3 with IRQ time accounting. */
static ssize_t bench_read(struct file *file, char __user *to, size_t size, loff_t *offset)
{
	u64 idle_us = get_cpu_idle_time_us(raw_smp_processor_id(), NULL);
	s64 busy = ktime_get() - idle_us * NSEC_PER_USEC;

	if (size != sizeof(busy))
		return -EINVAL;
	if (idle_us == U64_MAX)
		return -EOPNOTSUPP;
	return copy_to_user(to, &busy, size) ? -EFAULT : size;
}

static long bench_ioctl(struct file *file, unsigned int number, unsigned long arg)
{
	struct bench_command __user *user = (void __user *)arg;
	struct bench *bench = file->private_data;
	struct bench_command command;
	int err = -EINVAL;

	if (number != BENCH_IOC_RUN)
		return -ENOTTY;
	if (copy_from_user(&command, user, sizeof(command)))
		return -EFAULT;

	mutex_lock(&bench->lock);
	if (command.action == BENCH_INIT)
		err = init(bench, &command);
	else if (command.action == BENCH_EXPIRE || command.action == BENCH_SCATTER)
		err = expire(bench, &command);
	else if (command.action == BENCH_FIRED)
		err = read_fired(&command);
	else if (command.action < BENCH_EXPIRE)
		err = run(bench, &command);
	mutex_unlock(&bench->lock);

	if (!err && copy_to_user(user, &command, sizeof(command)))
		return -EFAULT;
	return err;
}

static int bench_open(struct inode *inode, struct file *file)
{
	struct bench *bench = kvzalloc(sizeof(*bench), GFP_KERNEL);

	if (!bench)
		return -ENOMEM;
	mutex_init(&bench->lock);
	prandom_seed_state(&bench->random, 1);
	bench->last_ms = FIRST_MS + SPREAD_MS;
	file->private_data = bench;
	return 0;
}

static int bench_release(struct inode *inode, struct file *file)
{
	struct bench *bench = file->private_data;

	for (u32 i = 0; i < bench->count; i++) {
		end_one(bench->subject, timer_at(bench, i));
		cond_resched();
	}
	kvfree(bench->timers);
	kvfree(bench);
	return 0;
}

static const struct file_operations bench_fops = {
	.owner = THIS_MODULE,
	.open = bench_open,
	.release = bench_release,
	.read = bench_read,
	.unlocked_ioctl = bench_ioctl,
};

static struct miscdevice bench_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = BENCH_DEVICE_NAME,
	.fops = &bench_fops,
	.mode = 0600,
};
module_misc_device(bench_device);

MODULE_DESCRIPTION("Benchmark of ktimer4, hrtimer and timer_list");
MODULE_LICENSE("GPL");
