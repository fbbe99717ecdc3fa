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

/* The tree is no help here: it leaves out channels, and shows nothing beyond a due timer. */
static int64_t first_deadline_after(struct process *p, int64_t now)
{
	int64_t first = KT4_NEVER;

	for (uint32_t number = 0; number < p->schedule.tree.nr_slots; number++) {
		int64_t when = load(&p->q->slots[number].when);

		if (when > now)
			first = MIN(first, when);
	}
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
	int err = 0;

	lock(&p->lock);
	now = q->manual_clock;
	first = first_deadline_after(p, now);
	time = MIN(first, limit);
	if (time > now && time != KT4_NEVER)
		err = move_to(p, time);
	unlock(&p->lock);
	return err ?: first == time && first != KT4_NEVER;
}
