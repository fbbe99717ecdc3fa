// SPDX-License-Identifier: GPL-2.0-only
/* The library on hosts that refuse system calls, or are strict about memory. */
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "harness.h"
#include "load.h"
#include "sandbox.h"

#define NOBODY 65534

#ifdef SYS_mmap2
#define SYS_MMAP SYS_mmap2
#else
#define SYS_MMAP SYS_mmap
#endif

static bool fires(struct kt4_queue *q)
{
	struct kt4_event event;

	return !kt4_after(q, MSEC, 7) && kt4_next(q, &event, kt4_deadline(PATIENCE)) == 1 &&
	       event.cookie == 7;
}

/* The module gives @error, and a program that asks for the fallback runs all the same. */
static void assert_falls_back(struct __test_metadata *_metadata, int error)
{
	struct kt4_queue *q;

	ASSERT_EQ(error, kt4_open(&q, NULL));
	ASSERT_EQ(0, kt4_open(&q, &(struct kt4_options){ .flags = KT4_FALLBACK }));
	EXPECT_EQ(KT4_BACKEND_PROCESS, kt4_backend(q));
	EXPECT_TRUE(fires(q));
	kt4_close(q);
}

TEST(falls_back_for_a_user_without_access)
{
	ASSERT_EQ(0, setgid(NOBODY));
	ASSERT_EQ(0, setuid(NOBODY));
	assert_falls_back(_metadata, -EACCES);
}

/* INFO then shows no features. */
TEST(falls_back_from_a_module_that_is_too_old)
{
	SANDBOX(refuse_call_with(SYS_ioctl, 1, KTIMER4_IOC_INFO, 0));
	assert_falls_back(_metadata, -EPROTO);
}

TEST(falls_back_where_ioctl_is_refused)
{
	SANDBOX(refuse_call(SYS_ioctl, EPERM));
	assert_falls_back(_metadata, -ENOSYS);
	ASSERT_NE(NULL, strstr(kt4_strerror(-ENOSYS), "ioctl"));
}

TEST(falls_back_where_shared_mappings_are_refused)
{
	SANDBOX(refuse_call_with(SYS_MMAP, 3, MAP_SHARED, EACCES));
	assert_falls_back(_metadata, -ENOSYS);
	ASSERT_NE(NULL, strstr(kt4_strerror(-ENOSYS), "mmap"));
}

QUEUE_FIXTURE(module);
QUEUE_VARIANT(module, mapped);

static int arm_in_a_sandbox(struct call *call)
{
	if (!refuse_call(SYS_ioctl, EPERM))
		return 0;
	return queue_reset(call->q, call->id, kt4_deadline(10 * MSEC));
}

/* The second timer lies under the keys that the first has lowered in vain. */
TEST_F(module, an_arming_that_is_refused_does_not_hide_the_next)
{
	struct call refused = { .fn = arm_in_a_sandbox, .q = &self->q };
	struct call reader = { .fn = call_next, .q = &self->q };
	kt4_id second = new_timer(&self->q, 0);

	refused.id = new_timer(&self->q, 0);
	ASSERT_TRUE(call_blocks(&reader));
	call_start(&refused);
	SANDBOX(call_finish(&refused));
	ASSERT_EQ(-ENOSYS, refused.result);
	ASSERT_EQ(1, kt4_stop(LIB, refused.id));

	ASSERT_EQ(0, kt4_reset(LIB, second, kt4_deadline(20 * MSEC)));
	ASSERT_TRUE(eventually(reader.done));
	ASSERT_EQ(1, call_finish(&reader));
	ASSERT_EQ(second, reader.event.id);
}

TEST_F(module, each_call_names_a_sandbox_that_refuses_it)
{
	struct kt4_event event;
	struct kt4_queue *q;
	kt4_id id;

	ASSERT_EQ(0, kt4_create_chan(LIB, 0, &id));
	SANDBOX(refuse_call(SYS_ioctl, EPERM));
	EXPECT_EQ(-ENOSYS, kt4_open_via(self->q.fd, &q, NULL));
	EXPECT_EQ(-ENOSYS, kt4_reserve(LIB, 10000));
	EXPECT_EQ(-ENOSYS, kt4_after(LIB, SEC, 0));
	EXPECT_EQ(-ENOSYS, kt4_next(LIB, &event, KT4_NEVER));
	EXPECT_EQ(-ENOSYS, kt4_wait(LIB, id, &event, KT4_NEVER));
	EXPECT_EQ(-ENOSYS, kt4_wait_fd(LIB, id, -1, 0));
	EXPECT_EQ(-ENOSYS, kt4_sleep(LIB, SEC));
	EXPECT_EQ(-ENOSYS, kt4_shutdown(LIB));
}

QUEUE_FIXTURE(in_process);
QUEUE_VARIANT(in_process, process);

TEST_F(in_process, a_sleep_that_is_refused_does_not_spin)
{
	SANDBOX(refuse_call_with(SYS_futex, 1, FUTEX_WAIT_BITSET_PRIVATE, EPERM));
	ASSERT_EQ(-ENOSYS, kt4_sleep(LIB, HOUR));
	ASSERT_NE(NULL, strstr(kt4_strerror(-ENOSYS), "futex"));
}

LIBRARY_FIXTURE(sandbox);

static void assert_child_is_kept_out(struct __test_metadata *_metadata, struct queue *q)
{
	kt4_id id = armed_timer(q, 0, 1);
	pid_t child = fork_tied();

	if (!child) {
		const struct queue_ops *ops = q->ops;

		EXPECT_EQ(-ECHILD, queue_stop(q, id));
		EXPECT_EQ(-ECHILD, queue_create(q, 0, &id));
		queue_close(q);
		ASSERT_EQ(0, queue_open(q, ops, NULL));
		EXPECT_TRUE(fires(q->priv));
		_exit(_metadata->exit_code);
	}
	ASSERT_EQ(0, reap(child));
	ASSERT_FIRES(q, id, 1);
}

TEST_F(sandbox, a_child_is_kept_out_where_wiping_is_refused)
{
	SANDBOX(refuse_call_with(SYS_madvise, 2, MADV_WIPEONFORK, EINVAL));
	REOPEN();
	assert_child_is_kept_out(_metadata, &self->q);
}

TEST_F(sandbox, a_child_is_kept_out_where_advice_is_ignored)
{
	SANDBOX(refuse_call(SYS_madvise, 0));
	REOPEN();
	assert_child_is_kept_out(_metadata, &self->q);
}

struct contest {
	atomic_int pending;	/* armings of the idle timer, less stops of the armed one */
	int refused;		/* a system call, or -1 for the futex that inherits priority */
};

static int contend(struct call *call)
{
	struct contest *contest = call->arg;

	if (contest->refused < 0 ? !refuse_call_with(SYS_futex, 1, FUTEX_LOCK_PI_PRIVATE, ENOSYS) :
				   !refuse_call(contest->refused, EPERM))
		return 0;
	for (int i = 0; i < 20000; i++) {
		contest->pending += !queue_reset_periodic(call->q, call->id, KT4_NEVER, SEC);
		contest->pending -= queue_stop(call->q, call->id);
	}
	return 1;
}

static void assert_locks_work_without(struct __test_metadata *_metadata, struct queue *q, int call)
{
	struct contest contest = { .refused = call };
	struct call thread = { .fn = contend, .q = q, .id = new_timer(q, 0), .arg = &contest };
	struct call threads[] = { thread, thread, thread };
	int ran = 0;

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		call_start(&threads[i]);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ran += call_finish(&threads[i]);
	SANDBOX(ran);
	ASSERT_EQ(0, (int)contest.pending);
}

TEST_F(sandbox, locks_work_without_inheritance)
{
	assert_locks_work_without(_metadata, &self->q, -1);
}

TEST_F(sandbox, locks_work_without_thread_ids)
{
	assert_locks_work_without(_metadata, &self->q, SYS_gettid);
}

FIXTURE(strict) {};
FIXTURE_VARIANT(strict) { const struct queue_ops *ops; };
QUEUE_VARIANT(strict, mapped);
QUEUE_VARIANT(strict, process);

FIXTURE_SETUP(strict) {}

FIXTURE_TEARDOWN_PARENT(strict)
{
	write_file("0", "/proc/sys/vm/overcommit_memory");
	rmdir(CGROUP "/inner");
	cgroup_remove();
	expect_oom_reports(false);
}

static int64_t committed(void)
{
	return atoll(read_line("Committed_AS:", "/proc/meminfo")) * 1024;
}

TEST_F(strict, small_queues_commit_little_memory)
{
	struct queue queues[64];
	int64_t before;

	ASSERT_EQ(0, write_file("2", "/proc/sys/vm/overcommit_memory"));
	before = committed();
	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		ASSERT_EQ(0, queue_open(&queues[i], variant->ops, NULL));
		ASSERT_TRUE(fires(queues[i].priv));
	}
	EXPECT_LT(committed() - before, 8 * MIB);
}

static int64_t locked(void)
{
	return atoll(read_line("VmLck:", "/proc/self/status")) * 1024;
}

static void lock_future_memory(struct __test_metadata *_metadata, rlim_t limit)
{
	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ limit, limit }));
	become_user(NOBODY);
	ASSERT_EQ(0, mlockall(MCL_FUTURE));
}

TEST_F(strict, after_mlockall_a_queue_locks_only_what_it_uses)
{
	/* The whole of the first would be over the limit, and that of the second under it. */
	static const uint32_t sizes[] = { 0, 100000 };

	lock_future_memory(_metadata, 8 * MIB);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		const struct kt4_options options = { .max_timers = sizes[i] };
		int64_t before = locked();
		struct queue q;
		long faults;

		ASSERT_EQ(0, queue_open(&q, variant->ops, &options));
		ASSERT_TRUE(fires(q.priv));
		EXPECT_LT(locked() - before, MIB / 4);

		ASSERT_EQ(0, kt4_reserve(q.priv, 50000));
		/* The module's pages cannot be swapped out in any case. */
		if (variant->ops == &process_ops)
			EXPECT_GT(locked() - before, 50000 * 32);
		faults = page_faults();
		for (int n = 0; n < 50000; n++)
			ASSERT_EQ(0, queue_after(&q, HOUR, 0));
		EXPECT_LT(page_faults() - faults, 5);
		queue_close(&q);
	}
}

TEST(growth_beyond_what_may_be_locked_names_the_cause)
{
	struct kt4_queue *q;

	lock_future_memory(_metadata, 2 * MIB);
	ASSERT_EQ(0, kt4_open(&q, &(struct kt4_options){ .flags = KT4_IN_PROCESS }));
	ASSERT_TRUE(fires(q));
	ASSERT_EQ(-EAGAIN, kt4_reserve(q, 1000000));
	ASSERT_NE(NULL, strstr(kt4_strerror(-EAGAIN), "mlockall"));
	ASSERT_TRUE(fires(q));
}

TEST_F(strict, tickers_that_were_created_can_be_armed_in_a_full_cgroup)
{
	const int count = scaled(450000);
	struct kt4_event event;
	long faults = 0;
	struct queue q;
	kt4_id *ids;

	cgroup_create("32M");
	cgroup_enter();
	ids = touched_alloc(count * sizeof(*ids));
	ASSERT_EQ(0, queue_open(&q, variant->ops, NULL));
	for (int i = 0; i < count; i++)
		ASSERT_EQ(0, queue_create(&q, i, &ids[i]));

	for (int i = 0; i < count; i++) {
		/* The first few bring in the program's own code. */
		if (i == 100)
			faults = page_faults();
		ASSERT_EQ(0, queue_reset_periodic(&q, ids[i], kt4_deadline(HOUR) - i * USEC, SEC));
		ASSERT_EQ(0, queue_wait(&q, ids[i], &event, 0));
	}
	EXPECT_EQ(faults, page_faults());
}

/* Returns 0 if growth is refused only once most of CGROUP's 16 MB is used, and loses nothing. */
static int fill_cgroup(const struct queue_ops *ops, const char *procs)
{
	struct kt4_event event;
	int count = 0, err;
	struct queue q;
	kt4_id id;

	pin_to_cpu(0);
	if (write_file("0", "%s", procs) || queue_open(&q, ops, NULL))
		return 1;
	while (!(err = kt4_start(q.priv, 0, 1, &id)))
		count++;
	if (err != -ENOMEM || count < 300000)
		return 2;
	if (kt4_reserve(q.priv, 1000000) != -ENOMEM)
		return 3;
	while (kt4_next(q.priv, &event, 0) == 1)
		count--;
	return count ? 4 : 0;
}

/* The limit is on the process's own cgroup, and then on the one above it. */
TEST_F(strict, growth_in_a_full_cgroup_fails_and_kills_nobody)
{
	expect_oom_reports(true);
	for (int nested = 0; nested < 2; nested++) {
		pid_t child;

		cgroup_create("16M");
		ASSERT_EQ(0, mkdir(CGROUP "/inner", 0755));
		child = fork_tied();
		if (!child)
			_exit(fill_cgroup(variant->ops, nested ? CGROUP "/inner/cgroup.procs" :
								 CGROUP "/cgroup.procs"));
		ASSERT_EQ(0, reap(child));
		ASSERT_STREQ("0", read_line("oom ", CGROUP "/memory.events"));
		ASSERT_TRUE(eventually(!rmdir(CGROUP "/inner")));
	}
}

/* Pages that the program has given up stand in for cached files, as a guest has no disk. */
TEST_F(strict, a_cgroup_that_can_reclaim_is_not_full)
{
	const size_t size = 28 * MIB;
	struct queue q;
	char *cache;

	cgroup_create("32M");
	cgroup_enter();
	cache = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_POPULATE,
		     -1, 0);
	ASSERT_EQ(0, madvise(cache, size, MADV_FREE));
	ASSERT_EQ(0, queue_open(&q, variant->ops, NULL));
	ASSERT_EQ(0, kt4_reserve(q.priv, 400000));
}

TEST_HARNESS_MAIN
