/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TORTURE_BINDINGS_H
#define TORTURE_BINDINGS_H

#include "books.h"

/* Race the expiry of bound sockets until @end. Those that time out count as deliveries. */
void torture_sockets(uint64_t seed, int64_t end, struct totals *totals);

#endif /* TORTURE_BINDINGS_H */
