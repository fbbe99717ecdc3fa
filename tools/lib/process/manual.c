// SPDX-License-Identifier: MIT
/* Moving a manual clock. */

#include <sys/param.h>

#include "process.h"

/* Locked: move the clock to @time, which is not behind it. */
static int move_to(struct process *p, int64_t time)
{
	int64_t now = MIN(time, KT4_NEVER - 1);
	int err;

	store_release(&p->q->manual_clock, now);
	err = kt4__sleepers_wake(p, now);
	return kt4__readers_tell(p, now) ?: err;
}

int kt4__process_advance(struct kt4_queue *q, int64_t duration)
{
	struct process *p = q->process;
	int err;

	lock(&p->lock);
	err = move_to(p, time_add(q->manual_clock, duration));
	unlock(&p->lock);
	return err;
}

static int64_t first_timer_after(struct process *p, int64_t now)
{
	const struct kt4_queue *q = p->q;
	int64_t first;

	/* The tree leaves out channels, and shows nothing beyond a timer that is due. */
	if (!load(&q->has_channels) && (!q->solo || queue_is_mine(q))) {
		first = kt4_schedule_find_first(&p->schedule);
		kt4_schedule_publish(&p->schedule, now);
		if (first > now)
			return first;
	}
	first = KT4_NEVER;
	for (uint32_t number = 0; number < p->schedule.tree.nr_slots; number++) {
		int64_t when = load(&q->slots[number].when);

		if (when > now)
			first = MIN(first, when);
	}
	return first;
}

static int64_t first_deadline_after(struct process *p, int64_t now)
{
	int64_t first = first_timer_after(p, now);

	for (int i = 0; i < NR_LISTS; i++) {
		for (struct sleeper *sleeper = NULL; (sleeper = next_on(p, i, sleeper));) {
			if (sleeper->until > now)
				first = MIN(first, sleeper->until);
		}
	}
	return first;
}

int kt4__process_advance_next(struct kt4_queue *q, int64_t limit)
{
	struct process *p = q->process;
	int64_t now, first, time;
	int err;

	lock(&p->lock);
	now = q->manual_clock;
	first = first_deadline_after(p, now);
	time = MIN(first, limit);
	if (time > now && time != KT4_NEVER)
		err = move_to(p, time);
	else
		err = kt4__readers_tell(p, now);
	unlock(&p->lock);
	return err ?: first == time && first != KT4_NEVER;
}
