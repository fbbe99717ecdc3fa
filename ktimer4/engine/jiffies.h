/* SPDX-License-Identifier: GPL-2.0-only */
/* Jiffies as times, which is far cheaper than reading the clock. */
#ifndef KT4_JIFFIES_H
#define KT4_JIFFIES_H

#include <linux/jiffies.h>

#include "engine/time.h"

/* Jiffy j begins at j * TICK_NSEC + @offset, as was last checked during jiffy @checked. */
struct kt4_jiffies {
	unsigned long checked;
	s64 offset;
};

extern struct kt4_jiffies kt4_jiffies;

/* How long after a jiffy begins it may still be the current one. */
#define KT4_JIFFY_SPAN	(2 * (s64)TICK_NSEC)

s64 kt4_jiffies_check(void);

static inline bool kt4_jiffies_checked(void)
{
	unsigned long now = jiffies;

	/* Pairs with the release in kt4_jiffies_check(). */
	return likely(smp_load_acquire(&kt4_jiffies.checked) == now);
}

static inline s64 kt4_jiffies_offset(void)
{
	return kt4_jiffies_checked() ? READ_ONCE(kt4_jiffies.offset) : kt4_jiffies_check();
}

/* A time that has not come yet, unless jiffies have stalled. */
static inline s64 kt4_jiffies_soon(s64 offset)
{
	return jiffies * TICK_NSEC + offset + KT4_JIFFY_SPAN;
}

#endif /* KT4_JIFFIES_H */
