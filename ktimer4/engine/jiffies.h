/* SPDX-License-Identifier: GPL-2.0-only */
/* Jiffies as times, which is far cheaper than reading the clock. */
#ifndef KT4_JIFFIES_H
#define KT4_JIFFIES_H

#include <linux/jiffies.h>

#include "engine/time.h"

/* How long after a jiffy begins it may still be the current one. */
#define KT4_JIFFY_SPAN	(2 * (s64)TICK_NSEC)

s64 kt4_jiffies_check(void);

static inline s64 kt4_jiffies_offset(void)
{
	if (__ktimer4_jiffies_checked())
		return READ_ONCE(__ktimer4_jiffies.offset);
	return kt4_jiffies_check();
}

/* A time that has not come yet, unless jiffies have stalled. */
static inline s64 kt4_jiffies_soon(s64 offset)
{
	return jiffies * TICK_NSEC + offset + KT4_JIFFY_SPAN;
}

#endif /* KT4_JIFFIES_H */
