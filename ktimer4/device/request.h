/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_REQUEST_H
#define KT4_REQUEST_H

#include "queue/queue.h"

int kt4_request(struct kt4_queue *q, unsigned int command, struct ktimer4_request __user *arg);
int kt4_request_batch(struct kt4_queue *q, struct ktimer4_change __user *changes, u32 count);

#endif /* KT4_REQUEST_H */
