/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_OVERFLOW_H
#define KT4_OVERFLOW_H

#include <linux/ktimer4.h>

void kt4_overflow_add(struct ktimer4 **root, struct ktimer4 *timer);
void kt4_overflow_remove(struct ktimer4 **root, struct ktimer4 *timer);
struct ktimer4 *kt4_overflow_next(struct ktimer4 *root, const struct ktimer4 *timer);

#endif /* KT4_OVERFLOW_H */
