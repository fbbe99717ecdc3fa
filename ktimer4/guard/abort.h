/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_ABORT_H
#define KT4_ABORT_H

#include <linux/net.h>

typedef void kt4_abort_fn(struct socket *sock);

kt4_abort_fn *kt4_abort_for(struct socket *sock);

#endif /* KT4_ABORT_H */
