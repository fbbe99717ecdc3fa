// SPDX-License-Identifier: GPL-2.0-only
/* Listing and counting a queue's timers. This is no visit, and changes nothing. */

#include <linux/sched/signal.h>

#include "queue/inspect.h"

/*
 * Store the timers among the @max slots from number *@next on, and advance that.
 * Returns how many, -ENOENT after the last slot, or -ESHUTDOWN.
 */
int kt4_queue_list(struct kt4_queue *q, u32 *next, struct ktimer4_timer *to, unsigned int max)
{
	int ret = 0;

	spin_lock_irq(&q->base.lock);
	if (q->shutdown)
		ret = -ESHUTDOWN;
	else if (*next >= q->nr_slots)
		ret = -ENOENT;
	for (; ret >= 0 && max && *next < q->nr_slots; max--, ++*next)
		ret += q->kind->describe(q, array_index_nospec(*next, q->nr_slots), &to[ret]);
	spin_unlock_irq(&q->base.lock);
	cond_resched();
	return ret;
}

void kt4_queue_count(struct kt4_queue *q, struct kt4_counts *counts)
{
	struct ktimer4_timer some[KT4_LIST_MAX];
	u32 next = 0;
	int count;

	spin_lock_irq(&q->base.lock);
	*counts = (struct kt4_counts){
		.len = q->shown_len,
		.zombies = q->shown_zombies,
		.fired = q->fired,
	};
	spin_unlock_irq(&q->base.lock);

	while ((count = kt4_queue_list(q, &next, some, KT4_LIST_MAX)) >= 0 &&
	       !fatal_signal_pending(current)) {
		counts->timers += count;
		while (count--)
			counts->armed += !!some[count].deadline_ns;
	}
}
