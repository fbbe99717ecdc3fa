/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_READ_H
#define KT4_READ_H

#include <linux/uio.h>

#include "queue/queue.h"

int kt4_plain_wait(struct kt4_queue *q, u64 id, s64 until, struct ktimer4_event __user *to);
ssize_t kt4_plain_read(struct kt4_queue *q, struct iov_iter *to, s64 until, bool nowait);

#endif /* KT4_READ_H */
