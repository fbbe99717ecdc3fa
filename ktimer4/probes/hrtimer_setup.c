// SPDX-License-Identifier: GPL-2.0-only

#include <linux/hrtimer.h>

static void __maybe_unused probe(struct hrtimer *timer)
{
#ifdef HAVE
	hrtimer_setup(timer, NULL, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
#endif
}
