// SPDX-License-Identifier: GPL-2.0-only

#include <linux/cache.h>
#include <linux/export.h>

#include "engine/jiffies.h"

struct __ktimer4_jiffies __ktimer4_jiffies ____cacheline_aligned;
EXPORT_SYMBOL_GPL(__ktimer4_jiffies);

/*
 * A module is not told when a jiffy begins, only that the current one has. So the
 * offset is the least that has been seen. It is raised only if jiffies have fallen
 * behind the clock, as they do when a periodic tick is lost. Any caller's sample is
 * a valid one, so callers may race.
 */
s64 kt4_jiffies_check(void)
{
	s64 offset = READ_ONCE(__ktimer4_jiffies.offset), sample;
	unsigned long now;

	do {
		now = jiffies;
		sample = ktime_get() - now * TICK_NSEC;
	} while (time_after(jiffies, now));

	if (sample < offset || sample - offset >= KT4_JIFFY_SPAN) {
		offset = sample;
		WRITE_ONCE(__ktimer4_jiffies.offset, offset);
	}
	/* Pairs with the acquire in __ktimer4_jiffies_checked(). */
	smp_store_release(&__ktimer4_jiffies.checked, now);
	return offset;
}
