// SPDX-License-Identifier: MIT
/* Looking at timers without changing them. */

#include "queue.h"

int kt4_query(struct kt4_queue *q, kt4_id id, struct kt4_timer *timer)
{
	uint32_t number = id_number(q, id);
	__u64 tag;
	int err;

	err = slot_lock(q, id, &tag);
	if (err)
		return err;
	*timer = (struct kt4_timer){
		.cookie = load(&q->slots[number].data),
		.deadline_ns = slot_when(q, number) & ~KTIMER4_FIRED,
		.period_ns = tag & TAG_PERIODIC ? q->board->spare[number] : 0,
		.id = id,
		.flags = (tag & TAG_CHAN ? KT4_TIMER_CHAN : 0) |
			 (tag & TAG_ONCE ? KT4_TIMER_AFTER : 0),
	};
	slot_unlock(q, number, tag);
	return timer->deadline_ns != 0;
}

int kt4_for_each(struct kt4_queue *q, kt4_visitor *visitor, void *arg)
{
	int err = queue_limit(q) ? queue_enter(q) : 0;

	if (err)
		return err;
	for (uint32_t number = 0; number < queue_limit(q); number++) {
		struct kt4_timer timer;
		int ret;

		if (kt4_query(q, tag_id(load(&q->slots[number].tag), number), &timer) < 0)
			continue;
		ret = visitor(arg, &timer);
		if (ret)
			return ret;
	}
	return queue_error(q);
}

struct tally {
	struct kt4_usage *usage;
	int64_t now;
};

static int count_timer(void *arg, const struct kt4_timer *timer)
{
	struct tally *tally = arg;

	tally->usage->timers++;
	if (timer->deadline_ns) {
		tally->usage->pending++;
		tally->usage->due += timer->deadline_ns <= tally->now;
	}
	return 0;
}

int kt4_counts(struct kt4_queue *q, struct kt4_usage *usage)
{
	struct tally tally = { usage, queue_clock(q) };
	int err;

	*usage = (struct kt4_usage){ .max_timers = q->max_timers };
	err = kt4_for_each(q, count_timer, &tally);
	usage->slots = queue_limit(q);
	return err;
}
