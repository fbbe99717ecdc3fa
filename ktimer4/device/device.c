// SPDX-License-Identifier: GPL-2.0-only
/* /dev/ktimer4: each open file is a queue. */

#include <linux/cred.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/seq_file.h>

#include "device/caller.h"
#include "device/device.h"
#include "device/ioctl.h"
#include "device/mmap.h"
#include "guard/guard.h"
#include "guard/socket.h"
#include "queue/entry.h"
#include "queue/inspect.h"
#include "queue/read.h"
#include "queue/wait.h"

/* In place of a file's queue, if it is never to have one. */
#define NO_QUEUE	ERR_PTR(-ENOMEM)

static noinline struct kt4_queue *queue_create(struct file *file)
{
	struct kt4_queue *q = kt4_queue_create(&kt4_machine, &kt4_cpus->stats, file->f_cred->uid,
					       file->f_pos);

	if (q && cmpxchg(&file->private_data, NULL, q))
		kt4_queue_destroy(q);
	return READ_ONCE(file->private_data);
}

/*
 * The file's queue, or NULL if there is no memory for one. The first call makes it,
 * since opening holds a mutex that all misc devices share, and a cgroup that is short
 * of memory can keep an allocation waiting for seconds.
 */
static struct kt4_queue *queue_of(struct file *file)
{
	struct kt4_queue *q = READ_ONCE(file->private_data) ?: queue_create(file);

	return q == NO_QUEUE ? NULL : q;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	return queue_of(file) ? kt4_ioctl(file, command, value) : -ENOMEM;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	return queue_of(file) ? kt4_mmap(file, vma) : -ENOMEM;
}

static ssize_t device_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	bool nowait = iocb->ki_flags & IOCB_NOWAIT;
	bool block = !nowait && !(iocb->ki_filp->f_flags & O_NONBLOCK);
	struct kt4_queue *q = queue_of(iocb->ki_filp);

	return q ? kt4_plain_read(q, to, block ? KT4_NEVER : KT4_NONBLOCK, nowait) : -ENOMEM;
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct kt4_queue *q = queue_of(file);

	/* A poller that has joined no wait queue would miss the events of a later queue. */
	if (!q && cmpxchg(&file->private_data, NULL, NO_QUEUE))
		q = queue_of(file);
	if (!q)
		return EPOLLERR;
	poll_wait(file, &q->pollers, table);

	/* Only a task that wants the events and may claim them should do the queue's work. */
	if (!(poll_requested_events(table) & (EPOLLIN | EPOLLRDNORM)) || !kt4_caller_owns(q))
		return kt4_queue_peek(q);
	return kt4_queue_poll(q);
}

static int device_fasync(int fd, struct file *file, int on)
{
	struct kt4_queue *q = queue_of(file);
	int ret = q ? fasync_helper(fd, file, on, &q->fasync) : -ENOMEM;

	if (!on || ret <= 0)
		return ret;
	if (kt4_caller_owns(q))
		kt4_queue_greet(q);
	else if (kt4_queue_peek(q) & EPOLLIN)
		kt4_queue_tell(q, KT4_TELL_ASYNC);
	return ret;
}

static void device_show_fdinfo(struct seq_file *m, struct file *file)
{
	static const char * const clock_names[] = {
		[CLOCK_MONOTONIC] = "monotonic",
		[CLOCK_BOOTTIME] = "boottime",
		[CLOCK_REALTIME] = "realtime",
	};
	struct kt4_queue *q = queue_of(file);
	struct kt4_counts counts;

	if (!q)
		return;
	kt4_queue_count(q, &counts);
	seq_printf(m, "ktimer4-id:\t%llu\n", q->serial);
	seq_printf(m, "ktimer4-kind:\t%s\n", kt4_queue_mapped(q) ? "mapped" : "plain");
	seq_printf(m, "ktimer4-max-timers:\t%u\n", READ_ONCE(q->max_timers));
	seq_printf(m, "ktimer4-slack-ns:\t%lld\n", READ_ONCE(q->slack));
	seq_printf(m, "ktimer4-clock:\t%s\n", clock_names[READ_ONCE(q->clock)]);
	seq_printf(m, "ktimer4-now-ns:\t%lld\n", kt4_queue_now(q));
	seq_printf(m, "ktimer4-slots:\t%u\n", READ_ONCE(q->charged));
	if (kt4_queue_knows_timers(q))
		seq_printf(m, "ktimer4-timers:\t%u\n", counts.timers);
	seq_printf(m, "ktimer4-armed:\t%u\n", counts.armed);
	seq_printf(m, "ktimer4-sockets:\t%u\n", kt4_socket_count(q));
	seq_printf(m, "ktimer4-len:\t%u\n", counts.len);
	seq_printf(m, "ktimer4-zombies:\t%u\n", counts.zombies);
	seq_printf(m, "ktimer4-fired:\t%lu\n", counts.fired);
	seq_printf(m, "ktimer4-shutdown:\t%d\n", READ_ONCE(q->shutdown));
}

static int device_open(struct inode *inode, struct file *file)
{
	file->private_data = NULL;
	/* A stream has no position, so that keeps the opener's clock for the queue. */
	file->f_pos = kt4_caller_offset(CLOCK_MONOTONIC);
	file->f_mode |= FMODE_NOWAIT;
	return stream_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	struct kt4_queue *q = file->private_data;

	if (!IS_ERR_OR_NULL(q)) {
		kt4_guards_free(q);
		kt4_queue_destroy(q);
	}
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
