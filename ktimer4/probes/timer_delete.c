// SPDX-License-Identifier: GPL-2.0-only

#include <linux/timer.h>

static int __maybe_unused probe(struct timer_list *timer)
{
#ifdef HAVE
	return timer_delete(timer) + timer_delete_sync(timer);
#else
	return del_timer(timer) + del_timer_sync(timer);
#endif
}
