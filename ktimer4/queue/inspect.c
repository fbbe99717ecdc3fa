// SPDX-License-Identifier: GPL-2.0-only
/* Listing and counting a queue's timers. This is no visit, and changes nothing. */

#include <linux/sched/signal.h>

#include "queue/inspect.h"
#include "queue/plain.h"

/* Fill in @timer, and return whether the slot holds one. */
static bool describe(const struct kt4_queue *q, u32 number, struct ktimer4_timer *timer)
{
	const struct ktimer4_slot *words = kt4_slot_words(&q->base, number);
	u64 tag = READ_ONCE(words->tag);

	timer->cookie = READ_ONCE(words->data);
	timer->deadline_ns = READ_ONCE(words->when) & ~KTIMER4_FIRED;
	if (q->base.contents == KT4_PLAIN_SLOTS) {
		timer->id = tag;
		return READ_ONCE(kt4_plain_slot(q, number)->live);
	}
	if (kt4_queue_flags(q) & KTIMER4_TAGS) {
		timer->id = (tag & ~KTIMER4_TAG_FLAGS) | number;
		return tag > KTIMER4_TAG_FLAGS && !(tag & KTIMER4_TAG_FREE);
	}
	timer->id = number;
	return timer->deadline_ns;
}

/*
 * Store the timers among the @max slots from number *@next on, and advance that.
 * Returns how many, -ENOENT after the last slot, or -ESHUTDOWN.
 */
int kt4_queue_list(struct kt4_queue *q, u32 *next, struct ktimer4_timer *to, unsigned int max)
{
	const struct kt4_slot *slot;
	int ret = 0;

	spin_lock_irq(&q->base.lock);
	if (q->shutdown)
		ret = -ESHUTDOWN;
	else if (*next >= q->nr_slots)
		ret = -ENOENT;
	for (; ret >= 0 && max && (slot = kt4_queue_find(q, *next)); max--, ++*next)
		ret += describe(q, slot->number, &to[ret]);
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
