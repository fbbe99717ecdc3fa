// SPDX-License-Identifier: GPL-2.0-only
/* One short function for each ioctl: copy in, check, act, copy out. */

#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "device/caller.h"
#include "device/ioctl.h"
#include "device/mmap.h"
#include "device/request.h"
#include "guard/socket.h"
#include "guard/watchdog.h"
#include "queue/inspect.h"
#include "queue/mapped.h"
#include "queue/quota.h"
#include "queue/read.h"
#include "queue/wait.h"

#define FEATURES	(KTIMER4_FEATURE_PLAIN | KTIMER4_FEATURE_MAPPED | KTIMER4_FEATURE_SLACK | \
			 KTIMER4_FEATURE_TREE | KTIMER4_FEATURE_OWNED | KTIMER4_FEATURE_TAGS | \
			 KTIMER4_FEATURE_OPEN | KTIMER4_FEATURE_LIST | KTIMER4_FEATURE_SOCKETS | \
			 KTIMER4_FEATURE_CLOCKS)
#define SETUP_FLAGS	(KTIMER4_MAPPED | KTIMER4_OWNED | KTIMER4_TAGS | KTIMER4_TREE | \
			 KTIMER4_ONE_THREAD | CLOCK_FLAGS)
#define CLOCK_FLAGS	(KTIMER4_BOOTTIME | KTIMER4_REALTIME)

static int ioctl_info(const struct kt4_queue *q, struct ktimer4_info __user *arg)
{
	const struct ktimer4_info info = {
		.features = FEATURES,
		.slack_ns = READ_ONCE(q->slack),
		.flags = kt4_queue_flags(q),
		.max_timers = READ_ONCE(q->max_timers),
		.slots = READ_ONCE(q->nr_slots),
		.limit = kt4_quota_per_queue(),
	};

	return copy_to_user(arg, &info, sizeof(info)) ? -EFAULT : 0;
}

/* Holding a descriptor stands in for the permission to open the device. */
static int ioctl_open(struct file *file, unsigned long value)
{
	struct file *new;
	int fd;

	if (value)
		return -EINVAL;
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;
	new = dentry_open(&file->f_path, file->f_flags & O_ACCMODE, current_cred());
	if (IS_ERR(new)) {
		put_unused_fd(fd);
		return PTR_ERR(new);
	}
	fd_install(fd, new);
	return fd;
}

static noinline int ioctl_list(struct kt4_queue *q, struct ktimer4_list __user *arg)
{
	struct ktimer4_timer some[KT4_LIST_MAX], __user *to;
	struct ktimer4_list list;
	int stored = 0, count;

	if (copy_from_user(&list, arg, sizeof(list)))
		return -EFAULT;
	if (!list.count)
		return -EINVAL;
	if (!kt4_queue_may_list(q))
		return -EPERM;

	to = u64_to_user_ptr(list.timers);
	do {
		count = kt4_queue_list(q, &list.next, some,
				       min_t(u32, list.count - stored, KT4_LIST_MAX));
		if (count == -ENOENT)
			break;
		if (count < 0)
			return count;
		if (fatal_signal_pending(current))
			return -EINTR;
		if (copy_to_user(to + stored, some, count * sizeof(*some)))
			return -EFAULT;
		stored += count;
	} while (stored < list.count);
	return put_user(list.next, &arg->next) ?: stored;
}

/* Whether @flags has all that each of its flags needs, and one clock at most. */
static bool setup_flags_valid(u32 flags)
{
	u32 needed = (flags & ~CLOCK_FLAGS ? KTIMER4_MAPPED : 0) |
		     (flags & KTIMER4_TREE ? KTIMER4_TAGS : 0) |
		     (flags & KTIMER4_ONE_THREAD ? KTIMER4_TREE : 0);

	return !(flags & ~SETUP_FLAGS) && (flags & needed) == needed &&
	       (flags & CLOCK_FLAGS) != CLOCK_FLAGS;
}

static int ioctl_setup(struct file *file, struct kt4_queue *q,
		       const struct ktimer4_setup __user *arg)
{
	struct ktimer4_setup setup;

	if (copy_from_user(&setup, arg, sizeof(setup)))
		return -EFAULT;
	if (!setup_flags_valid(setup.flags) || setup.slack_ns < 0 || setup.reserved[0] ||
	    setup.reserved[1])
		return -EINVAL;
	kt4_mmap_prepare(file, q);
	return kt4_queue_setup(q, setup.flags, setup.max_timers, setup.slack_ns,
			       kt4_caller_offset(kt4_clock_for(setup.flags)));
}

static int ioctl_sleep(struct kt4_queue *q, const struct ktimer4_sleep __user *arg)
{
	struct ktimer4_sleep sleep;

	if (copy_from_user(&sleep, arg, sizeof(sleep)))
		return -EFAULT;
	if (sleep.flags || sleep.pad)
		return -EINVAL;
	return kt4_wait_sleep(q, sleep.deadline_ns);
}

static s64 time_limit(const struct file *file, s64 until, u32 flags)
{
	if (until <= 0)
		return 0;
	if (!(flags & KTIMER4_BLOCK) && (file->f_flags & O_NONBLOCK))
		return KT4_NONBLOCK;
	return until;
}

static int ioctl_wait(struct file *file, struct ktimer4_wait __user *arg)
{
	struct kt4_queue *q = file->private_data;
	struct ktimer4_wait wait;
	s64 until;
	int ret;

	if (copy_from_user(&wait, arg, sizeof(wait)))
		return -EFAULT;
	if ((wait.flags & ~KTIMER4_BLOCK) || wait.pad)
		return -EINVAL;

	until = time_limit(file, wait.until_ns, wait.flags);
	if (kt4_queue_mapped(q))
		ret = kt4_mapped_wait(q, wait.id, until);
	else
		ret = kt4_plain_wait(q, wait.id, until, &arg->event);
	return ret == -ETIME ? 0 : ret;
}

static int array_get(struct ktimer4_array *array, const struct ktimer4_array __user *arg)
{
	if (copy_from_user(array, arg, sizeof(*array)))
		return -EFAULT;
	if (array->flags)
		return -EINVAL;
	return array->count > KTIMER4_BATCH_MAX ? -E2BIG : 0;
}

static int ioctl_batch(struct kt4_queue *q, const struct ktimer4_array __user *arg)
{
	struct ktimer4_array array;

	return array_get(&array, arg) ?:
	       kt4_request_batch(q, u64_to_user_ptr(array.items), array.count);
}

static int ioctl_grow(struct kt4_queue *q, unsigned long slots)
{
	if (slots > q->max_timers)
		return -ENOSPC;
	kt4_mapped_adopt(q);
	return kt4_mmap_grow(q, slots);
}

static int ioctl_trim(struct kt4_queue *q, const struct ktimer4_trim __user *arg)
{
	struct ktimer4_trim trim;

	if (copy_from_user(&trim, arg, sizeof(trim)))
		return -EFAULT;
	return (trim.flags & ~KTIMER4_REFILL) || trim.pad ? -EINVAL : kt4_mmap_trim(q, &trim);
}

static int ioctl_sync(struct kt4_queue *q, unsigned long value)
{
	u32 number = min_t(unsigned long, value, KT4_NO_SLOT);

	return kt4_mapped_sync(q, &number, 1);
}

static noinline int ioctl_sync_many(struct kt4_queue *q, const struct ktimer4_array __user *arg)
{
	u32 numbers[KT4_SYNC_MAX], done, count;
	struct ktimer4_array array;
	int err = array_get(&array, arg);

	for (done = 0; !err && done < array.count; done += count) {
		const u32 __user *from = u64_to_user_ptr(array.items);

		count = min_t(u32, array.count - done, KT4_SYNC_MAX);
		if (copy_from_user(numbers, from + done, count * sizeof(*numbers)))
			return -EFAULT;
		err = kt4_mapped_sync(q, numbers, count);
		cond_resched();
	}
	return err;
}

static noinline int ioctl_fetch(struct file *file, const struct ktimer4_fetch __user *arg)
{
	struct ktimer4_candidate found[KTIMER4_FETCH_MAX] __uninitialized;
	struct kt4_errand errand = { .due_by = KT4_NEVER };
	struct kt4_queue *q = file->private_data;
	struct ktimer4_fetch fetch;
	s64 until = 0;
	bool copy;
	int ret;

	if (copy_from_user(&fetch, arg, sizeof(fetch)))
		return -EFAULT;
	if ((fetch.flags & ~(KTIMER4_BLOCK | KTIMER4_DUE_BY)) || !fetch.count)
		return -EINVAL;

	errand.wanted = min_t(u32, fetch.count, KTIMER4_FETCH_MAX);
	if (fetch.flags & KTIMER4_DUE_BY)
		errand.due_by = fetch.until_ns;
	else
		until = time_limit(file, fetch.until_ns, fetch.flags);
	copy = fetch.candidates || !(q->flags & KTIMER4_TREE);

	ret = kt4_mapped_fetch(q, copy ? found : NULL, errand, until);
	if (ret < 0 || !copy)
		return ret == -ETIME ? 0 : ret;
	return copy_to_user(u64_to_user_ptr(fetch.candidates), found, ret * sizeof(*found)) ?
	       -EFAULT : ret;
}

static int ioctl_wait_fd(struct kt4_queue *q, const struct ktimer4_wait_fd __user *arg)
{
	struct ktimer4_wait_fd wait;
	struct file *file = NULL;
	__poll_t ready;
	int ret;

	if (copy_from_user(&wait, arg, sizeof(wait)))
		return -EFAULT;
	if (wait.flags || wait.events > U16_MAX)
		return -EINVAL;
	if (wait.fd >= 0)
		file = fget(wait.fd);
	if (wait.fd >= 0 && !file) {
		/* A timer that is due wins even over this. */
		ret = kt4_mapped_wait(q, wait.slot, 0);
		return ret == -ETIME ? POLLNVAL : min(ret, 0);
	}

	ret = kt4_mapped_wait_file(q, wait.slot, file,
				   demangle_poll(wait.events) | EPOLLERR | EPOLLHUP, &ready);
	if (file)
		fput(file);
	return ret ? min(ret, 0) : mangle_poll(ready);
}

static int ioctl_watchdog(struct kt4_queue *q, const struct ktimer4_watchdog __user *arg)
{
	struct ktimer4_watchdog dog;

	if (copy_from_user(&dog, arg, sizeof(dog)))
		return -EFAULT;
	return dog.reserved ? -EINVAL : kt4_watchdog_add(q, dog.signo, dog.tid);
}

static int ioctl_bind(struct kt4_queue *q, const struct ktimer4_bind __user *arg)
{
	struct ktimer4_bind bind;

	if (copy_from_user(&bind, arg, sizeof(bind)))
		return -EFAULT;
	return bind.reserved ? -EINVAL : kt4_socket_bind(q, bind.slot, bind.fd);
}

static int ioctl_bound(struct kt4_queue *q, struct ktimer4_bound __user *arg)
{
	struct ktimer4_bound bound;
	int ret;

	if (copy_from_user(&bound, arg, sizeof(bound)))
		return -EFAULT;
	if (!kt4_queue_may_list(q))
		return -EPERM;
	ret = bound.pad ? -EINVAL : kt4_socket_next(q, &bound);
	return ret > 0 && copy_to_user(arg, &bound, sizeof(bound)) ? -EFAULT : ret;
}

long kt4_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	struct kt4_queue *q = file->private_data;
	void __user *arg = (void __user *)value;
	bool mapped = kt4_queue_mapped(q);
	int err;

	/* These calls are not only for the owner. */
	switch (command) {
	case KTIMER4_IOC_INFO:
		return ioctl_info(q, arg);
	case KTIMER4_IOC_OPEN:
		return ioctl_open(file, value);
	case KTIMER4_IOC_LIST:
		return ioctl_list(q, arg);
	case KTIMER4_IOC_BOUND:
		return mapped ? ioctl_bound(q, arg) : -EOPNOTSUPP;
	}

	err = kt4_caller_admit(q);
	if (err)
		return err;
	switch (command) {
	case KTIMER4_IOC_SETUP:
		return ioctl_setup(file, q, arg);
	case KTIMER4_IOC_SLEEP:
		return ioctl_sleep(q, arg);
	case KTIMER4_IOC_WAIT:
		return ioctl_wait(file, arg);
	case KTIMER4_IOC_SHUTDOWN:
		return value ? -EINVAL : kt4_queue_shutdown(q);
	case KTIMER4_IOC_BLOCKED:
		return value ? -EINVAL : kt4_waiters_count(q);
	case KTIMER4_IOC_BATCH:
		return mapped ? -EOPNOTSUPP : ioctl_batch(q, arg);
	case KTIMER4_IOC_GROW:
		return mapped ? ioctl_grow(q, value) : -EOPNOTSUPP;
	case KTIMER4_IOC_TRIM:
		return mapped ? ioctl_trim(q, arg) : -EOPNOTSUPP;
	case KTIMER4_IOC_SYNC:
		return mapped ? ioctl_sync(q, value) : -EOPNOTSUPP;
	case KTIMER4_IOC_SYNC_MANY:
		return mapped ? ioctl_sync_many(q, arg) : -EOPNOTSUPP;
	case KTIMER4_IOC_FETCH:
		return mapped ? ioctl_fetch(file, arg) : -EOPNOTSUPP;
	case KTIMER4_IOC_WAIT_FD:
		return mapped ? ioctl_wait_fd(q, arg) : -EOPNOTSUPP;
	case KTIMER4_IOC_WATCHDOG:
		return mapped ? ioctl_watchdog(q, arg) : -EOPNOTSUPP;
	case KTIMER4_IOC_BIND:
		return mapped ? ioctl_bind(q, arg) : -EOPNOTSUPP;
	case KTIMER4_IOC_DISOWN:
		return !mapped ? -EOPNOTSUPP : value ? -EINVAL : kt4_mapped_disown(q);
	default:
		return kt4_request(q, command, arg);
	}
}
