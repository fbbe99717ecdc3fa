// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tests of the kernel API that need real CPUs and a real clock, for kernels
 * without KUnit. Reading <debugfs>/ktimer4_cases/<group>/<case> runs that case
 * and yields "pass", "skip <reason>" or "fail <the first check that failed>".
 */

#include <linux/debugfs.h>
#include <linux/device.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/kthread.h>
#include <linux/module.h>

#include "cases.h"

struct device *case_device;

static DEFINE_MUTEX(case_mutex);	/* one case at a time */
static struct dentry *root;
static atomic_t failures;
static char first_failure[256];
static const char *skip_reason;

void fail(const char *format, ...)
{
	va_list args;

	if (atomic_fetch_inc(&failures))
		return;
	va_start(args, format);
	vsnprintf(first_failure, sizeof(first_failure), format, args);
	va_end(args);
}

void skip(const char *reason)
{
	skip_reason = reason;
}

void *case_alloc(size_t size)
{
	return devm_kzalloc(case_device, size, GFP_KERNEL | __GFP_NOFAIL);
}

void move_to(int cpu)
{
	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(cpu)), 0);
}

long read_number(const char *path)
{
	struct file *file = filp_open(path, O_RDONLY, 0);
	char text[24] = "";
	long value = -1;
	loff_t pos = 0;

	if (!CHECK(!IS_ERR(file)))
		return value;
	CHECK_GE(kernel_read(file, text, sizeof(text) - 1, &pos), 1);
	CHECK_EQ(kstrtol(text, 10, &value), 0);
	fput(file);
	return value;
}

long heap_stat(int cpu, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/kernel/ktimer4/cpu%d/%s", cpu, name);
	return read_number(path);
}

static int thread_main(void *arg)
{
	struct thread *thread = arg;

	thread->fn(thread->arg);
	complete(&thread->done);
	return 0;
}

struct thread *thread_start(int cpu, void (*fn)(void *arg), void *arg)
{
	struct thread *thread = case_alloc(sizeof(*thread));

	thread->fn = fn;
	thread->arg = arg;
	init_completion(&thread->done);
	thread->task = kthread_create(thread_main, thread, "ktimer4_case/%d", cpu);
	if (CHECK(!IS_ERR(thread->task))) {
		kthread_bind(thread->task, cpu);
		wake_up_process(get_task_struct(thread->task));
	}
	return thread;
}

void thread_join(struct thread *thread)
{
	if (IS_ERR(thread->task))
		return;
	wait_for_completion(&thread->done);
	/* Only now has it left the module's code. */
	kthread_stop(thread->task);
	put_task_struct(thread->task);
}

void check_expiry(const struct ktimer4_expiry *expiry)
{
	CHECK_GE(expiry->deadline, 1);
	CHECK_GE(expiry->delay, 0);
	CHECK_GE(ktime_get(), expiry->deadline + expiry->delay);
}

/* For a ticker whose @first tick is at least three periods old. */
void check_late_tick(const struct ktimer4_expiry *expiry, ktime_t first, ktime_t period)
{
	check_expiry(expiry);
	CHECK_EQ(expiry->deadline, first);
	CHECK_GE(expiry->missed, 3);
	CHECK_EQ(expiry->missed, expiry->delay / period);
}

void probe_record(struct ktimer4 *timer, const struct ktimer4_expiry *expiry)
{
	struct probe *probe = to_probe(timer);

	check_expiry(expiry);
	CHECK(irqs_disabled() || IS_ENABLED(CONFIG_PREEMPT_RT));
	probe->last = *expiry;
	/* Whoever sees the new count may read @last. */
	atomic_inc_return_release(&probe->runs);
}

struct probe_set {
	unsigned int count;
	struct probe probes[];
};

static void probes_release(void *arg)
{
	struct probe_set *set = arg;

	while (set->count)
		ktimer4_delete_sync(&set->probes[--set->count].timer);
	kvfree(set);
}

struct probe *probes_new(unsigned int count, ktimer4_fn fn, void *data)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_ZERO | __GFP_NOFAIL;
	struct probe_set *set = __vmalloc(struct_size(set, probes, count), gfp);

	for (; set->count < count; set->count++) {
		struct probe *probe = &set->probes[set->count];

		CHECK_EQ(ktimer4_init(&probe->timer, fn, GFP_KERNEL), 0);
		probe->data = data;
	}
	CHECK_EQ(devm_add_action(case_device, probes_release, set), 0);
	return set->probes;
}

int probes_runs(const struct probe *probes, unsigned int count)
{
	int runs = 0;

	while (count--)
		runs += atomic_read_acquire(&probes[count].runs);
	return runs;
}

void run_heap_for(ktime_t delay)
{
	struct probe *probe = probes_new(1, probe_record, NULL);

	ktimer4_reset(&probe->timer, ktimer4_deadline(delay));
	EVENTUALLY(probes_runs(probe, 1));
	ktimer4_delete_sync(&probe->timer);
}

void contest_enter(struct contest *contest)
{
	CHECK_EQ(atomic_inc_return(&contest->inside), 1);
}

void contest_leave(struct contest *contest)
{
	atomic_dec(&contest->inside);
	atomic_inc(&contest->runs);
}

/* A slow machine settles for fewer runs. */
static bool contest_goes_on(const struct contest *contest, ktime_t elapsed)
{
	return atomic_read(&contest->runs) < (elapsed < NSEC_PER_SEC ? 300 : 20) &&
	       CHECK(elapsed < PATIENCE);
}

static void contend(void *arg)
{
	ktime_t start = ktime_get();
	struct contest *contest = arg;

	for (int i = 0; contest_goes_on(contest, ktime_get() - start); i++) {
		/* Past and imminent deadlines take different paths. */
		ktime_t deadline = i % 2 ? 0 : ktimer4_deadline(20 * NSEC_PER_USEC);

		atomic_inc(&contest->arms);
		if (contest->reset(contest, deadline))
			atomic_inc(&contest->cancelled);
		spin_us(i % 64);
		/* Ever longer pauses, or resets might cancel every arming. */
		if (i % 16 == 0)
			usleep_range(100 + i, 200 + 2 * i);
	}
}

void contest_run(struct contest *contest)
{
	struct thread *threads[CPUS];

	for (int cpu = 0; cpu < CPUS; cpu++)
		threads[cpu] = thread_start(cpu, contend, contest);
	for (int cpu = 0; cpu < CPUS; cpu++)
		thread_join(threads[cpu]);
	EVENTUALLY(atomic_read(&contest->runs) + atomic_read(&contest->cancelled) ==
		   atomic_read(&contest->arms));
}

static void run_once(const struct test_case *test, enum kind kind)
{
	void *group = devres_open_group(case_device, NULL, GFP_KERNEL);

	if (!CHECK(group))
		return;
	move_to(0);
	if (test->run)
		test->run();
	else
		test->run_on(kind);
	devres_release_group(case_device, group);
}

static void run_case(const struct test_case *test)
{
	static const char *const labels[KINDS] = { " (hard)", " (softirq)", " (work)", " (chan)" };
	unsigned int kind;

	if (cpumask_next_zero(-1, cpu_online_mask) < test->cpus)
		return skip("needs CPUs 0 to 3");
	if (test->run)
		return run_once(test, KINDS);
	for_each_set_bit(kind, &test->kinds, KINDS) {
		run_once(test, kind);
		if (atomic_read(&failures)) {
			strlcat(first_failure, labels[kind], sizeof(first_failure));
			return;
		}
	}
}

/* Not a seq_file, whose lock would nest with that of the files that heap_stat() reads. */
static ssize_t case_read(struct file *file, char __user *buffer, size_t size, loff_t *pos)
{
	char verdict[sizeof(first_failure) + 8];

	if (*pos)
		return 0;
	mutex_lock(&case_mutex);
	atomic_set(&failures, 0);
	skip_reason = NULL;
	run_case(file->private_data);
	if (atomic_read(&failures))
		snprintf(verdict, sizeof(verdict), "fail %s\n", first_failure);
	else if (skip_reason)
		snprintf(verdict, sizeof(verdict), "skip %s\n", skip_reason);
	else
		strscpy(verdict, "pass\n", sizeof(verdict));
	mutex_unlock(&case_mutex);
	return simple_read_from_buffer(buffer, size, pos, verdict, strlen(verdict));
}

static const struct file_operations case_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.read = case_read,
};

static void __init add_group(const char *name, const struct test_case *test)
{
	struct dentry *dir = debugfs_create_dir(name, root);

	for (; test->name; test++)
		debugfs_create_file(test->name, 0400, dir, (void *)test, &case_fops);
}

static int __init cases_init(void)
{
	case_device = root_device_register(KBUILD_MODNAME);
	if (IS_ERR(case_device))
		return PTR_ERR(case_device);
	root = debugfs_create_dir(KBUILD_MODNAME, NULL);
	add_group("callback", callback_cases);
	add_group("chan", chan_cases);
	add_group("common", common_cases);
	add_group("counted", counted_cases);
	add_group("cpus", cpus_cases);
	add_group("deadlock", deadlock_cases);
	add_group("life", life_cases);
	add_group("misuse", misuse_cases);
	add_group("no_memory", no_memory_cases);
	add_group("softirq", softirq_cases);
	add_group("work", work_cases);
	return 0;
}
module_init(cases_init);

static void __exit cases_exit(void)
{
	debugfs_remove(root);
	root_device_unregister(case_device);
}
module_exit(cases_exit);

MODULE_DESCRIPTION("Tests of ktimer4's kernel API");
MODULE_LICENSE("GPL");
