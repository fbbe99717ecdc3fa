// SPDX-License-Identifier: MIT
/* The back end that is a mapped queue of /dev/ktimer4. */

#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>

#include "queue.h"
#include "reserve.h"

#define FEATURES	(KTIMER4_FEATURE_TREE | KTIMER4_FEATURE_OWNED | KTIMER4_FEATURE_TAGS | \
			 KTIMER4_FEATURE_CLOCKS)

/* The module gives a queue's own process none of these errors, so they are a sandbox's. */
static int call_error(void)
{
	return errno == EPERM || errno == EACCES || errno == ENOTTY ? -ENOSYS : -errno;
}

static int call(const struct kt4_queue *q, unsigned long command, uintptr_t arg)
{
	int ret = ioctl(q->fd, command, arg);

	return ret < 0 ? call_error() : ret;
}

/*
 * ioctl() is no cancellation point, so allow cancellation at any instruction
 * around it. None of the calls that block claims an event, so none is lost. This
 * needs a frame of its own, as the callers' clean-ups cover only their calls.
 */
static noinline int call_cancellably(const struct kt4_queue *q, unsigned long command, void *arg)
{
	int type, ret;

	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
	ret = call(q, command, (uintptr_t)arg);
	pthread_setcanceltype(type, NULL);
	return ret;
}

static int call_until(const struct kt4_queue *q, unsigned long command, void *arg, int64_t until)
{
	return until > 0 ? call_cancellably(q, command, arg) : call(q, command, (uintptr_t)arg);
}

/*
 * Where the CPU cannot mark a page as dirty, as on older arm64, the first write to it
 * faults. Get that over with for bytes @from to @to of @base, so that no arming has to.
 */
static int touch(void *base, size_t from, size_t to)
{
	for (; from < to; from = whole_pages(from + 1))
		add((volatile __u64 *)((char *)base + from), 0);
	return 0;
}

/* The caller writes to each new slot itself. */
static int module_grow(struct kt4_queue *q, uint32_t slots)
{
	struct kt4_tree old = { .first_leaf = q->tree.first_leaf, .solo = q->solo };
	uint32_t first = queue_limit(q);
	int end = call(q, KTIMER4_IOC_GROW, slots);

	if (end < 0 || !q->board)
		return end;
	if (first)
		kt4_tree_resize(&old, first);
	kt4_tree_provide(&old, end, touch, q->tree.nodes);
	touch(q->board, kt4_board_size(first), kt4_board_size(end));
	return end;
}

static int module_trim(struct kt4_queue *q, size_t offset, size_t length, bool refill)
{
	struct ktimer4_trim trim = { offset, length, .flags = refill ? KTIMER4_REFILL : 0 };
	int err = call(q, KTIMER4_IOC_TRIM, (uintptr_t)&trim);

	return err || !refill ? err : touch(q->slots, offset, offset + length);
}

static int module_sync(struct kt4_queue *q, uint32_t number)
{
	return call(q, KTIMER4_IOC_SYNC, number);
}

static int module_fetch(struct kt4_queue *q, int64_t until)
{
	struct ktimer4_fetch fetch = {
		.until_ns = until,
		.count = KTIMER4_FETCH_MAX,
		.flags = KTIMER4_BLOCK,
	};

	return call_until(q, KTIMER4_IOC_FETCH, &fetch, until);
}

static int module_fetch_due(struct kt4_queue *q, int64_t due_by)
{
	struct ktimer4_fetch fetch = {
		.until_ns = due_by,
		.count = KTIMER4_FETCH_MAX,
		.flags = KTIMER4_DUE_BY,
	};

	return call(q, KTIMER4_IOC_FETCH, (uintptr_t)&fetch);
}

static int module_disown(struct kt4_queue *q)
{
	return call(q, KTIMER4_IOC_DISOWN, 0);
}

static int module_wait(struct kt4_queue *q, uint32_t number, int64_t until)
{
	struct ktimer4_wait wait = { .id = number, .until_ns = until, .flags = KTIMER4_BLOCK };

	return call_until(q, KTIMER4_IOC_WAIT, &wait, until);
}

static int module_wait_fd(struct kt4_queue *q, uint32_t number, int fd, short events)
{
	struct ktimer4_wait_fd wait = { .slot = number, .fd = fd, .events = (uint16_t)events };

	return call_cancellably(q, KTIMER4_IOC_WAIT_FD, &wait);
}

static int module_bind(struct kt4_queue *q, uint32_t number, int fd)
{
	struct ktimer4_bind bind = { .slot = number, .fd = fd };

	return call(q, KTIMER4_IOC_BIND, (uintptr_t)&bind);
}

static int module_sleep(struct kt4_queue *q, int64_t deadline)
{
	struct ktimer4_sleep sleep = { .deadline_ns = deadline };

	return call_cancellably(q, KTIMER4_IOC_SLEEP, &sleep);
}

static int module_blocked(struct kt4_queue *q)
{
	return call(q, KTIMER4_IOC_BLOCKED, 0);
}

/* The module takes up the caller's time namespace in any call, and this one does no more. */
static void module_clock_jumped(struct kt4_queue *q)
{
	module_blocked(q);
}

static int module_shutdown(struct kt4_queue *q)
{
	return call(q, KTIMER4_IOC_SHUTDOWN, 0);
}

static void module_close(struct kt4_queue *q, bool forked)
{
	if (!forked)
		munmap(q->slots, q->board ? mapping_size(q) : board_offset(q));
	close(q->fd);
}

static const struct backend module_backend = {
	.kind = KT4_BACKEND_MODULE,
	.grow = module_grow,
	.trim = module_trim,
	.sync = module_sync,
	.fetch = module_fetch,
	.fetch_due = module_fetch_due,
	.disown = module_disown,
	.wait = module_wait,
	.wait_fd = module_wait_fd,
	.bind = module_bind,
	.sleep = module_sleep,
	.blocked = module_blocked,
	.clock_jumped = module_clock_jumped,
	.shutdown = module_shutdown,
	.close = module_close,
};

static int open_device(void)
{
	int fd = open(KTIMER4_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	/* Keep -ENOENT for timers. A device cgroup refuses with EPERM. */
	if (errno == ENOENT || errno == ENXIO)
		return -ENODEV;
	return errno == EPERM ? -EACCES : -errno;
}

static int open_via(int via)
{
	int fd = ioctl(via, KTIMER4_IOC_OPEN, 0);

	if (fd >= 0)
		return fd;
	/* Other files refuse a command that they do not know with either. */
	return errno == ENOTTY || errno == EINVAL ? -ENODEV : call_error();
}

static int set_up(struct kt4_queue *q, const struct kt4_options *options,
		  const struct ktimer4_watchdog *watchdog)
{
	struct ktimer4_setup setup = {
		.flags = KTIMER4_MAPPED | KTIMER4_OWNED | KTIMER4_TAGS,
		.max_timers = options->max_timers,
		.slack_ns = options->slack_ns,
	};
	struct ktimer4_info info = {};
	int err;

	err = call(q, KTIMER4_IOC_INFO, (uintptr_t)&info);
	if (err)
		return err;
	if ((info.features & FEATURES) != FEATURES)
		return -EPROTO;

	if (q->clock != CLOCK_MONOTONIC)
		setup.flags |= q->clock == CLOCK_REALTIME ? KTIMER4_REALTIME : KTIMER4_BOOTTIME;
	if (!watchdog)
		setup.flags |= KTIMER4_TREE | (q->solo ? KTIMER4_ONE_THREAD : 0);
	err = call(q, KTIMER4_IOC_SETUP, (uintptr_t)&setup);
	if (!err && watchdog && ioctl(q->fd, KTIMER4_IOC_WATCHDOG, watchdog))
		err = -errno;
	q->max_timers = options->max_timers ?: info.max_timers;
	return err;
}

static int map(struct kt4_queue *q, bool has_tree)
{
	size_t size = has_tree ? mapping_size(q) : board_offset(q);
	void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, q->fd, 0);

	if (mapping == MAP_FAILED && errno == EAGAIN)
		mapping = map_unlocked(q->fd, size);
	if (mapping == MAP_FAILED)
		return mapping_error();
	if (has_tree)
		queue_lay_out(q, mapping);
	else
		q->slots = mapping;
	return 0;
}

int kt4__module_open(struct kt4_queue *q, const struct kt4_options *options, const int *via,
		     const struct ktimer4_watchdog *watchdog)
{
	int err;

	q->fd = via ? open_via(*via) : open_device();
	if (q->fd < 0)
		return q->fd;
	q->backend = &module_backend;
	err = set_up(q, options, watchdog) ?: map(q, !watchdog);
	if (err)
		close(q->fd);
	return err;
}
