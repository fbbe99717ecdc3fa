/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_PLAIN_H
#define KT4_PLAIN_H

#include <linux/uio.h>

#include "queue/queue.h"

int kt4_plain_request(struct kt4_queue *q, unsigned int command, struct ktimer4_request *request);
int kt4_plain_ioctl(struct kt4_queue *q, unsigned int command, struct ktimer4_request __user *arg);
int kt4_plain_batch(struct kt4_queue *q, struct ktimer4_change __user *changes, u32 count);
int kt4_plain_wait(struct kt4_queue *q, u64 id, s64 until, struct ktimer4_event __user *to);
ssize_t kt4_plain_read(struct kt4_queue *q, struct iov_iter *to, s64 until);

#endif /* KT4_PLAIN_H */
