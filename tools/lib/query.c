// SPDX-License-Identifier: MIT
/* Looking at timers without changing them. */

#include <sys/param.h>

#include "queue.h"

static void describe_timer(const struct kt4_queue *q, uint32_t number, __u64 tag,
			   struct kt4_timer *timer)
{
	*timer = (struct kt4_timer){
		.cookie = load(&q->slots[number].data),
		.deadline_ns = slot_when(q, number) & ~KTIMER4_FIRED,
		.period_ns = tag & TAG_PERIODIC ? q->board->spare[number] : 0,
		.id = tag_id(tag, number),
		.flags = (tag & TAG_CHAN ? KT4_TIMER_CHAN : 0) |
			 (tag & TAG_ONCE ? KT4_TIMER_AFTER : 0),
	};
}

int kt4_query(struct kt4_queue *q, kt4_id id, struct kt4_timer *timer)
{
	__u64 tag;
	int err = slot_lock(q, id, &tag);

	if (err)
		return err;
	describe_timer(q, id_number(q, id), tag, timer);
	slot_unlock(q, id_number(q, id), tag);
	return timer->deadline_ns != 0;
}

/* These two return whether slot @number has a timer. */
static bool look_at_slot(struct kt4_queue *q, uint32_t number, struct kt4_timer *timer)
{
	__u64 tag = load(&q->slots[number].tag);

	return !(tag & TAG_FREE) && kt4_query(q, tag_id(tag, number), timer) >= 0;
}

/*
 * A call that began before shutdown may still be on its way to the slot. If it gets
 * there first we see what it did, and otherwise the flag makes it fail. A solo queue's
 * owner would not notice a flag, and need not be the thread that walks.
 */
static bool freeze_slot(struct kt4_queue *q, uint32_t number, struct kt4_timer *timer)
{
	__u64 tag;

	/* Its page has been given back, and none comes back after shutdown. */
	if (!load(&q->slots[number].tag))
		return false;
	slot_lock_if(q, number, 0, 0, &tag);
	if (!(tag & TAG_FREE))
		describe_timer(q, number, tag, timer);
	if (!q->solo)
		slot_unlock(q, number, tag | TAG_FROZEN);
	return !(tag & TAG_FREE);
}

static uint32_t last_limit(struct kt4_queue *q)
{
	uint32_t limit;

	/* This also waits for kt4_shutdown() to turn new calls away. */
	lock(&q->grow_lock);
	limit = q->last_limit;
	unlock(&q->grow_lock);
	return limit;
}

int kt4_for_each(struct kt4_queue *q, kt4_visitor *visitor, void *arg)
{
	int ret = queue_limit(q) ? queue_enter(q) : queue_error(q);
	bool ended = ret == -ESHUTDOWN;
	uint32_t left = ended ? last_limit(q) : 0;

	if (ret && !ended)
		return ret;
	for (uint32_t number = 0; number < (ended ? left : queue_limit(q)); number++) {
		struct kt4_timer timer;

		if (!(ended ? freeze_slot : look_at_slot)(q, number, &timer))
			continue;
		ret = visitor(arg, &timer);
		if (ret)
			return ret;
	}
	return ended ? 0 : queue_error(q);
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
	int err, blocked = queue_error(q) ? 0 : q->backend->blocked(q);

	*usage = (struct kt4_usage){ .max_timers = q->max_timers, .blocked = MAX(blocked, 0) };
	err = kt4_for_each(q, count_timer, &tally);
	usage->slots = queue_error(q) == -ESHUTDOWN ? last_limit(q) : queue_limit(q);
	usage->slots -= load(&q->gone);
	return err;
}
