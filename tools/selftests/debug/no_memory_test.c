// SPDX-License-Identifier: GPL-2.0-only
/*
 * Make each allocation of each call fail in turn, through /proc/self/fail-nth.
 * That fails copies to and from the program too, which give EFAULT. kmemleak
 * looks for leaks as the guest shuts down.
 */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>

#include "harness.h"
#include "load.h"

/* Enough to outgrow the first pages of slots and the heaps' spare room */
#define CROWD	1000

#define DEBUGFS	"/sys/kernel/debug/"

static void set_knob(const char *injector, const char *name, const char *value)
{
	if (write_file(value, DEBUGFS "%s/%s", injector, name))
		errx(1, "cannot set %s/%s", injector, name);
}

/* A call survives a failure in kmemleak's own records, and so would hide its later sites. */
static void choose_caches(void)
{
	glob_t found;

	if (glob("/sys/kernel/slab/*/failslab", 0, NULL, &found))
		errx(1, "cannot list the slab caches");
	for (char **path = found.gl_pathv; *path; path++)
		if (!strstr(*path, "kmemleak") && write_file("1", "%s", *path))
			errx(1, "cannot set %s", *path);
	globfree(&found);
	set_knob("failslab", "cache-filter", "Y");
}

/* Let every kind of allocation fail, quietly; and all of them in a task marked make-it-fail. */
static void set_up_injection(void)
{
	static const char *const allocators[] = { "failslab", "fail_page_alloc" };

	for (size_t i = 0; i < ARRAY_SIZE(allocators); i++) {
		set_knob(allocators[i], "verbose", "0");
		set_knob(allocators[i], "ignore-gfp-wait", "N");
		set_knob(allocators[i], "task-filter", "Y");
		set_knob(allocators[i], "times", "-1");
		set_knob(allocators[i], "probability", "100");
	}
	set_knob("fail_page_alloc", "ignore-gfp-highmem", "N");
	set_knob("fail_page_alloc", "min-order", "0");
	set_knob("fail_usercopy", "verbose", "0");
	choose_caches();
}

/* These files stay open, so that using them allocates nothing. */
static int open_control(const char *name)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/self/%s", name);
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void write_control(int fd, int value)
{
	char text[16];

	if (pwrite(fd, text, sprintf(text, "%d", value), 0) < 0)
		err(1, "controlling fault injection");
}

/* One call under test, with its arguments and what became of it */
struct trial {
	int (*call)(struct trial *t);
	const struct queue_ops *ops;
	struct queue *q;
	struct raw_queue raw;
	uint64_t number;
	kt4_id id;

	int sites_left;		/* by how many the call fell short of the fault; 0 if it was hit */
	int refusals;		/* calls that gave ENOMEM */
};

/* Make the call with its @nth site failing. Only that may make it fail, and only cleanly. */
static bool attempt(struct trial *t, int nth)
{
	static int fd;
	char left[16] = {};
	int ret;

	fd = fd ?: open_control("fail-nth");
	write_control(fd, nth);
	ret = t->call(t);
	/* The copies in this read and write are sites too. */
	t->sites_left = pread(fd, left, sizeof(left) - 1, 0) < 0 ? 1 : atoi(left);
	while (pwrite(fd, "0", 1, 0) < 0 && errno == EFAULT)
		;
	if (ret < 0 && (t->sites_left || (ret != -ENOMEM && ret != -EFAULT)))
		errx(1, "with site %d failing, the call gave %d", nth, ret);
	t->refusals += ret == -ENOMEM;
	return ret >= 0;
}

/* For a call that leaves nothing behind: fail each of its sites. */
static void fail_each_site(struct trial *t)
{
	int nth = 0;

	do {
		attempt(t, ++nth);
	} while (!t->sites_left);
}

/*
 * For a call that must succeed once: fail later and later sites until it does.
 * A failed call may keep memory, which moves its other sites up, so each place
 * is tried twice.
 */
static void fail_until_it_works(struct trial *t)
{
	for (int tries = 2; !attempt(t, tries / 2); tries++)
		;
}

/* Timers that were armed before the faults must be pending after them, and able to fire. */
FIXTURE(no_memory) {
	struct queue q;
	kt4_id *kept;
};

FIXTURE_VARIANT(no_memory) {
	const struct queue_ops *ops;
};

QUEUE_VARIANT(no_memory, plain);
QUEUE_VARIANT(no_memory, mapped);

#define KEPT 16

FIXTURE_SETUP(no_memory)
{
	ASSERT_EQ(0, queue_open(&self->q, variant->ops, NULL));
	self->kept = armed_timers(&self->q, KEPT, kt4_deadline(HOUR), 0);
}

FIXTURE_TEARDOWN(no_memory)
{
	for (int i = 0; i < KEPT; i++) {
		struct kt4_event event;

		EXPECT_EQ(1, queue_reset(&self->q, self->kept[i], kt4_deadline(MSEC)));
		EXPECT_EQ(1, queue_wait(&self->q, self->kept[i], &event, kt4_deadline(PATIENCE)));
	}
	free(self->kept);
	queue_close(&self->q);
	EXPECT_TRUE(heaps_drain());
}

/* Through the library this is open, SETUP, mmap and the first GROW. */
static int open_and_create(struct trial *t)
{
	struct kt4_options options = { .max_timers = 100000 };
	struct queue q;
	int ret = queue_open(&q, t->ops, &options);

	if (ret)
		return ret;
	ret = queue_create(&q, 0, &t->id);
	queue_close(&q);
	return ret;
}

TEST_F(no_memory, opening_a_queue)
{
	struct trial t = { .call = open_and_create, .ops = variant->ops };
	int64_t limit = module_param("max_user_timers");
	struct queue q;
	int made;

	fail_each_site(&t);
	TH_LOG("%d refusals", t.refusals);
	EXPECT_GE(t.refusals, 3);

	/* No failure has kept any of the user's quota. */
	set_module_param("max_user_timers", 4096);
	EXPECT_EQ(0, queue_open(&q, variant->ops, NULL));
	for (made = 0; !queue_create(&q, 0, &t.id); made++)
		;
	set_module_param("max_user_timers", limit);
	EXPECT_EQ(4096, made + fdinfo(self->q.fd, "slots"));
	queue_close(&q);
}

static int after(struct trial *t)
{
	return queue_after(t->q, 0, t->number);
}

TEST_F(no_memory, after)
{
	struct trial t = { .call = after, .q = &self->q };
	bool *seen = zalloc(CROWD, sizeof(*seen));
	struct kt4_event event;

	for (t.number = 0; t.number < CROWD; t.number++)
		fail_until_it_works(&t);
	TH_LOG("%d refusals", t.refusals);
	EXPECT_GT(t.refusals, 0);
	for (int i = 0; i < CROWD; i++) {
		ASSERT_EQ(1, queue_next(&self->q, &event, kt4_deadline(PATIENCE)));
		ASSERT_LT(event.cookie, CROWD);
		ASSERT_FALSE(seen[event.cookie]);
		seen[event.cookie] = true;
	}
	ASSERT_QUIET(&self->q, MSEC);
	free(seen);
}

static int toggle_async(struct trial *t)
{
	int flags = fcntl(t->q->fd, F_GETFL);
	int ret = or_errno(fcntl(t->q->fd, F_SETFL, flags | O_ASYNC));

	if (!(fcntl(t->q->fd, F_GETFL) & O_ASYNC) != !!ret)
		errx(1, "O_ASYNC disagrees with F_SETFL's result, %d", ret);
	return ret;
}

TEST_F(no_memory, asking_for_signals)
{
	struct trial t = { .call = toggle_async, .q = &self->q };

	count_signal(SIGIO, SA_RESTART);
	ASSERT_EQ(0, fcntl(self->q.fd, F_SETOWN, getpid()));
	fail_until_it_works(&t);
	EXPECT_GT(t.refusals, 0);
	ASSERT_EQ(0, queue_after(&self->q, MSEC, 0));
	EXPECT_TRUE(eventually(signals_seen(SIGIO)));
	ASSERT_EQ(0, fcntl(self->q.fd, F_SETOWN, 0));
}

static int nap(struct trial *t)
{
	int64_t deadline = kt4_deadline(MSEC);
	int ret = queue_sleep(t->q, MSEC);

	if (!ret && kt4_now() < deadline)
		errx(1, "a sleep ended early");
	return ret;
}

/* Each new timer takes some of the heaps' room, until a sleep finds none. */
TEST_F(no_memory, sleeping)
{
	struct trial t = { .call = nap, .q = &self->q };

	pin_to_cpu(0);
	for (int i = 0; i < CROWD * 2 / 3; i++) {
		new_timer(&self->q, 0);
		fail_each_site(&t);
	}
	EXPECT_EQ(0, t.refusals);
}

static int map_and_touch(struct trial *t)
{
	struct ktimer4_slot *slots = mmap(NULL, t->raw.size, PROT_READ | PROT_WRITE, MAP_SHARED,
					  t->raw.fd, 0);

	if (slots == MAP_FAILED)
		return -errno;
	if (slots[0].key != KTIMER4_NEVER || slots[CROWD - 1].key != KTIMER4_NEVER)
		errx(1, "a new mapping shows other slots");
	return or_errno(munmap(slots, t->raw.size));
}

static int grow(struct trial *t)
{
	int slots = device_ioctl_value(t->raw.fd, KTIMER4_IOC_GROW, t->number);

	/* Running out on the way is reported as fewer slots. */
	return slots >= 0 && (uint64_t)slots < t->number ? -ENOMEM : slots;
}

TEST(growing_and_mapping)
{
	struct ktimer4_wait wait = { .until_ns = KTIMER4_NEVER };
	struct trial t = { .call = grow, .number = CROWD };

	raw_open(&t.raw, CROWD, 0);
	fail_until_it_works(&t);
	TH_LOG("%d refusals", t.refusals);
	EXPECT_GT(t.refusals, 0);
	ASSERT_EQ(CROWD, fdinfo(t.raw.fd, "slots"));

	t.call = map_and_touch;
	t.refusals = 0;
	fail_each_site(&t);
	EXPECT_GT(t.refusals, 0);

	for (wait.id = 0; wait.id < CROWD; wait.id++) {
		ASSERT_EQ(KTIMER4_NEVER, t.raw.slots[wait.id].key);
		t.raw.slots[wait.id].when = kt4_now();
		ASSERT_EQ(0, device_ioctl_value(t.raw.fd, KTIMER4_IOC_SYNC, wait.id));
		ASSERT_EQ(1, device_ioctl(t.raw.fd, KTIMER4_IOC_WAIT, &wait));
	}
	raw_close(&t.raw);
}

TIMER_FIXTURE(timers);

static int create(struct trial *t)
{
	return queue_create(t->q, t->number, &t->id);
}

/* Arm every timer on this CPU, in three ways, and see each fire. Returns what went wrong. */
static const char *exercise(struct queue *q, const kt4_id *ids)
{
	int64_t far = kt4_deadline(HOUR), near;
	struct kt4_event event;

	for (int i = 0; i < CROWD; i++)
		if (i % 2 ? queue_reset(q, ids[i], far) : queue_reset_periodic(q, ids[i], far, 1))
			return "arming failed";
	near = kt4_deadline(20 * MSEC);
	for (int i = 0; i < CROWD; i++)
		if (queue_reset(q, ids[i], near) != 1)
			return "moving a deadline failed";
	for (int i = 0; i < CROWD; i++)
		if (queue_wait(q, ids[i], &event, kt4_deadline(PATIENCE)) != 1 ||
		    event.cookie != (uint64_t)i || event.deadline_ns != near || kt4_now() < near)
			return "a timer did not fire as it should";
	return NULL;
}

TEST_F(timers, creation_fails_cleanly)
{
	struct trial t = { .call = create, .q = &self->q };
	bool device = variant->ops == &plain_ops || variant->ops == &mapped_ops;
	kt4_id ids[CROWD];
	const char *fault;

	for (t.number = 0; t.number < CROWD; t.number++) {
		fail_until_it_works(&t);
		ids[t.number] = t.id;
	}
	TH_LOG("%d refusals", t.refusals);
	/* The kernel API allocates nothing, but the bridge's own allocation is two a timer. */
	EXPECT_TRUE(device ? t.refusals > 0 : t.refusals == 2 * CROWD);
	EXPECT_TRUE(variant->ops != &plain_ops || fdinfo(self->q.fd, "timers") == CROWD);
	fault = exercise(&self->q, ids);
	ASSERT_EQ(NULL, fault) TH_LOG("%s", fault);
}

TEST_F(timers, arming_needs_no_memory_on_any_cpu)
{
	int control = open_control("make-it-fail");
	kt4_id ids[CROWD];

	pin_to_cpu(0);
	for (int i = 0; i < CROWD; i++)
		ids[i] = new_timer(&self->q, i);
	/* A page fault that cannot allocate would be retried for ever. */
	ASSERT_EQ(0, mlockall(MCL_CURRENT));

	for (int cpu = nr_cpus(); cpu--;) {
		const char *fault;
		int opened;

		pin_to_cpu(cpu);
		write_control(control, 1);
		opened = device_open(0);
		fault = exercise(&self->q, ids);
		write_control(control, 0);
		ASSERT_EQ(-ENOMEM, opened);
		ASSERT_EQ(NULL, fault) TH_LOG("on CPU %d: %s", cpu, fault);
	}
}

FIXTURE(module) {};

FIXTURE_SETUP(module)
{
	ASSERT_TRUE(unload_ktimer4());
}

/* In the parent, so that later tests have the module however this one ends. */
FIXTURE_TEARDOWN_PARENT(module)
{
	EXPECT_EQ(0, load_ktimer4(""));
}

static int load(struct trial *t)
{
	(void)t;
	return load_ktimer4("");
}

/* This gets as far as the parameters, and so passes only the loader's own sites. */
static int load_with_bad_parameter(struct trial *t)
{
	(void)t;
	return load_ktimer4("max_timers=none") == -EINVAL ? 0 : -EPROTO;
}

/* Loads are slow, so take every third site, from @skip past the loader's own. */
static void fail_loads(struct __test_metadata *_metadata, int skip)
{
	struct trial t = { .call = load_with_bad_parameter };
	const int plenty = 1000000;
	int first, nth;

	ASSERT_TRUE(attempt(&t, plenty));
	first = plenty - t.sites_left + skip;
	t.call = load;
	for (nth = first; nth == first || !t.sites_left; nth += 3) {
		bool loaded = attempt(&t, nth);

		ASSERT_TRUE(!loaded || unload_ktimer4());
		ASSERT_EQ(-1, access(KTIMER4_DEVICE, F_OK));
		ASSERT_EQ(-1, access("/sys/kernel/ktimer4", F_OK));
	}
	TH_LOG("sites %d to %d, %d refusals", first, nth, t.refusals);
	EXPECT_GT(t.refusals, 0);
}

/*
 * The loader warns if it gets no slab memory for a tracepoint, and how many
 * pages it takes varies from load to load. Counting the two kinds apart keeps
 * the faults out of there. The sites that are skipped make the loader's files.
 */
TEST_F(module, loading_without_slab_memory)
{
	set_knob("fail_page_alloc", "min-order", "99");
	set_knob("failslab", "ignore-gfp-wait", "N");
	fail_loads(_metadata, 12);
}

TEST_F(module, loading_without_pages)
{
	set_knob("fail_page_alloc", "min-order", "0");
	set_knob("failslab", "ignore-gfp-wait", "Y");
	fail_loads(_metadata, 0);
}

int main(int argc, char **argv)
{
	set_up_injection();
	return test_harness_run(argc, argv);
}
