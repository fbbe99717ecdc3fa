// SPDX-License-Identifier: GPL-2.0-only
/* /dev/ktimer4: each open file is a queue. */

#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/seq_file.h>
#include <linux/time_namespace.h>
#include <linux/uaccess.h>

#include "device/device.h"
#include "queue/mapped.h"
#include "queue/plain.h"
#include "queue/quota.h"

static int ioctl_info(struct kt4_queue *q, struct ktimer4_info __user *arg)
{
	struct ktimer4_info info = {
		.features = KTIMER4_FEATURE_PLAIN | KTIMER4_FEATURE_MAPPED | KTIMER4_FEATURE_SLACK,
		.slack_ns = READ_ONCE(q->sink.slack),
		.flags = kt4_queue_mapped(q) ? KTIMER4_MAPPED : 0,
		.max_timers = READ_ONCE(q->max_timers),
		.slots = kt4_queue_slots(q),
		.limit = kt4_quota_per_queue(),
	};

	return copy_to_user(arg, &info, sizeof(info)) ? -EFAULT : 0;
}

static int ioctl_setup(struct kt4_queue *q, const struct ktimer4_setup __user *arg)
{
	struct ktimer4_setup setup;

	if (copy_from_user(&setup, arg, sizeof(setup)))
		return -EFAULT;
	if ((setup.flags & ~KTIMER4_MAPPED) || setup.slack_ns < 0 ||
	    setup.reserved[0] || setup.reserved[1])
		return -EINVAL;
	return kt4_queue_setup(q, setup.flags & KTIMER4_MAPPED, setup.max_timers, setup.slack_ns);
}

static int ioctl_sleep(struct kt4_queue *q, const struct ktimer4_sleep __user *arg)
{
	struct ktimer4_sleep sleep;

	if (copy_from_user(&sleep, arg, sizeof(sleep)))
		return -EFAULT;
	if (sleep.flags || sleep.pad)
		return -EINVAL;
	return kt4_queue_sleep(q, sleep.deadline_ns);
}

static s64 wait_until(const struct file *file, s64 until, u32 flags)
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

	until = wait_until(file, wait.until_ns, wait.flags);
	if (kt4_queue_mapped(q))
		ret = kt4_mapped_wait(q, wait.id, until);
	else
		ret = kt4_plain_wait(q, wait.id, until, &arg->event);
	return ret == -ETIME ? 0 : ret;
}

static int ioctl_fetch(struct file *file, const struct ktimer4_fetch __user *arg)
{
	struct ktimer4_fetch fetch;
	int ret;

	if (copy_from_user(&fetch, arg, sizeof(fetch)))
		return -EFAULT;
	if ((fetch.flags & ~KTIMER4_BLOCK) || !fetch.count)
		return -EINVAL;

	ret = kt4_mapped_fetch(file->private_data, u64_to_user_ptr(fetch.candidates), fetch.count,
			       wait_until(file, fetch.until_ns, fetch.flags));
	return ret == -ETIME ? 0 : ret;
}

static int ioctl_array(struct kt4_queue *q, unsigned int command,
		       const struct ktimer4_array __user *arg)
{
	struct ktimer4_array array;

	if (copy_from_user(&array, arg, sizeof(array)))
		return -EFAULT;
	if (array.flags)
		return -EINVAL;
	if (array.count > KTIMER4_BATCH_MAX)
		return -E2BIG;
	if (command == KTIMER4_IOC_BATCH)
		return kt4_plain_batch(q, u64_to_user_ptr(array.items), array.count);
	return kt4_mapped_sync_many(q, u64_to_user_ptr(array.items), array.count);
}

static noinline long ioctl_dispatch(struct file *file, unsigned int command, unsigned long value)
{
	struct kt4_queue *q = file->private_data;
	void __user *arg = (void __user *)value;
	bool mapped = kt4_queue_mapped(q);

	if (unlikely(READ_ONCE(q->shutdown)) && command != KTIMER4_IOC_INFO)
		return -ESHUTDOWN;

	switch (command) {
	case KTIMER4_IOC_INFO:
		return ioctl_info(q, arg);
	case KTIMER4_IOC_SETUP:
		return ioctl_setup(q, arg);
	case KTIMER4_IOC_SLEEP:
		return ioctl_sleep(q, arg);
	case KTIMER4_IOC_WAIT:
		return ioctl_wait(file, arg);
	case KTIMER4_IOC_SHUTDOWN:
		return value ? -EINVAL : kt4_queue_shutdown(q);
	case KTIMER4_IOC_CREATE:
	case KTIMER4_IOC_AFTER:
	case KTIMER4_IOC_RESET:
	case KTIMER4_IOC_PERIODIC:
	case KTIMER4_IOC_STOP:
	case KTIMER4_IOC_DELETE:
	case KTIMER4_IOC_QUERY:
		return mapped ? -EOPNOTSUPP : kt4_plain_ioctl(q, command, arg);
	case KTIMER4_IOC_BATCH:
		return mapped ? -EOPNOTSUPP : ioctl_array(q, command, arg);
	case KTIMER4_IOC_GROW:
		return mapped ? kt4_mapped_grow(q, value) : -EOPNOTSUPP;
	case KTIMER4_IOC_SYNC:
		return -EOPNOTSUPP;
	case KTIMER4_IOC_SYNC_MANY:
		return mapped ? ioctl_array(q, command, arg) : -EOPNOTSUPP;
	case KTIMER4_IOC_FETCH:
		return mapped ? ioctl_fetch(file, arg) : -EOPNOTSUPP;
	default:
		return -ENOTTY;
	}
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	struct kt4_queue *q = file->private_data;

	/* The hottest call needs no stack frame here. */
	if (command == KTIMER4_IOC_SYNC && kt4_queue_mapped(q) && !READ_ONCE(q->shutdown))
		return kt4_mapped_sync(q, value);
	return ioctl_dispatch(file, command, value);
}

static ssize_t device_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	bool nonblock = (iocb->ki_flags & IOCB_NOWAIT) || (iocb->ki_filp->f_flags & O_NONBLOCK);

	return kt4_plain_read(iocb->ki_filp->private_data, to, nonblock ? KT4_NONBLOCK : KT4_NEVER);
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct kt4_queue *q = file->private_data;

	poll_wait(file, &q->readers, table);
	/* Pairs with the barrier in queue_deliver(). */
	smp_mb();
	if (READ_ONCE(q->shutdown))
		return EPOLLHUP;
	return kt4_queue_readable(q) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct kt4_queue *q = file->private_data;

	if (READ_ONCE(q->shutdown))
		return -ESHUTDOWN;
	return kt4_queue_mapped(q) ? kt4_mapped_mmap(q, vma) : -EOPNOTSUPP;
}

static int device_fasync(int fd, struct file *file, int on)
{
	struct kt4_queue *q = file->private_data;

	return fasync_helper(fd, file, on, &q->fasync);
}

static void device_show_fdinfo(struct seq_file *m, struct file *file)
{
	struct kt4_queue *q = file->private_data;
	bool mapped = kt4_queue_mapped(q), shutdown = READ_ONCE(q->shutdown);

	seq_printf(m, "ktimer4-id:\t%llu\n", q->serial);
	seq_printf(m, "ktimer4-kind:\t%s\n", mapped ? "mapped" : "plain");
	seq_printf(m, "ktimer4-max-timers:\t%u\n", READ_ONCE(q->max_timers));
	seq_printf(m, "ktimer4-slack-ns:\t%lld\n", READ_ONCE(q->sink.slack));
	seq_printf(m, "ktimer4-slots:\t%u\n", kt4_queue_slots(q));
	if (!mapped)
		seq_printf(m, "ktimer4-timers:\t%u\n", shutdown ? 0 : READ_ONCE(q->nr_timers));
	seq_printf(m, "ktimer4-armed:\t%u\n", kt4_queue_count_armed(q));
	seq_printf(m, "ktimer4-fired:\t%lu\n", READ_ONCE(q->fired));
	seq_printf(m, "ktimer4-shutdown:\t%d\n", shutdown);
}

static int device_open(struct inode *inode, struct file *file)
{
	struct timespec64 offset = {};

	timens_add_monotonic(&offset);
	file->private_data = kt4_queue_create(file->f_cred->uid, timespec64_to_ns(&offset));
	if (!file->private_data)
		return -ENOMEM;
	file->f_mode |= FMODE_NOWAIT;
	return stream_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	kt4_queue_destroy(file->private_data);
	return 0;
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.read_iter = device_read_iter,
	.poll = device_poll,
	.mmap = device_mmap,
	.fasync = device_fasync,
	.show_fdinfo = device_show_fdinfo,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "ktimer4",
	.fops = &device_fops,
	.mode = 0600,
};

int __init kt4_device_init(void)
{
	return misc_register(&device);
}

void kt4_device_exit(void)
{
	misc_deregister(&device);
}
