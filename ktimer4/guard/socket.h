/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_SOCKET_H
#define KT4_SOCKET_H

#include "queue/queue.h"

#ifdef CONFIG_NET
int kt4_socket_bind(struct kt4_queue *q, u32 number, int fd);
u32 kt4_socket_count(struct kt4_queue *q);
int kt4_socket_next(struct kt4_queue *q, struct ktimer4_bound *bound);
#else
static inline int kt4_socket_bind(struct kt4_queue *q, u32 number, int fd) { return -EOPNOTSUPP; }
static inline u32 kt4_socket_count(struct kt4_queue *q) { return 0; }
static inline int kt4_socket_next(struct kt4_queue *q, struct ktimer4_bound *bound) { return 0; }
#endif

#endif /* KT4_SOCKET_H */
