/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_WATCHDOG_H
#define KT4_WATCHDOG_H

#include "queue/queue.h"

int kt4_watchdog_add(struct kt4_queue *q, int signo, pid_t tid);

#endif /* KT4_WATCHDOG_H */
