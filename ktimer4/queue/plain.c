// SPDX-License-Identifier: GPL-2.0-only
/*
 * The timers of a plain queue, whose ids, cookies and periods the kernel keeps.
 *
 * An id is a slot's number below a generation. Generations start at random, so
 * that another queue's id is unlikely to name a timer, and never wrap: a slot
 * that runs out of them is retired.
 */

#include <linux/random.h>

#include "queue/life.h"
#include "queue/plain.h"
#include "queue/waiters.h"
#include "trace.h"

static void free_list_push(struct kt4_queue *q, struct kt4_slot *slot)
{
	slot->next_free = q->plain.first_free;
	q->plain.first_free = slot->number + 1;
}

static int plain_grow(struct kt4_queue *q)
{
	u32 first = q->nr_slots, number, step;
	u64 generation;
	int end;

	if (first == q->max_timers)
		return -ENOSPC;
	end = kt4_queue_grow(q, min(q->max_timers, roundup(first + 1, KT4_SLOTS_PER_PAGE)), NULL);
	if (end < 0)
		return end;

	step = roundup_pow_of_two(q->max_timers);
	q->plain.id_step = step;
	generation = round_down(get_random_u64() / 4, step) + step;
	for (number = end; number-- > first;) {
		struct kt4_slot *slot = kt4_plain_slot(q, number);

		slot->number = number;
		WRITE_ONCE(slot->id, generation | number);
		free_list_push(q, slot);
	}
	return 0;
}

/* Make an unarmed timer, and put its id in @request. */
static int plain_create(struct kt4_queue *q, struct ktimer4_request *request, bool once)
{
	int err = q->plain.first_free ? 0 : plain_grow(q);
	struct kt4_slot *slot;

	if (err)
		return err;
	slot = kt4_plain_slot(q, q->plain.first_free - 1);
	q->plain.first_free = slot->next_free;
	WRITE_ONCE(slot->cookie, request->cookie);
	WRITE_ONCE(slot->live, true);
	slot->once = once;
	request->id = slot->id;
	return 0;
}

/* In a visit, end the life of a timer that is stopped. */
static void slot_free(struct kt4_queue *q, struct kt4_slot *slot)
{
	WRITE_ONCE(slot->live, false);
	WRITE_ONCE(slot->id, slot->id + q->plain.id_step);
	if (slot->id >= q->plain.id_step)
		free_list_push(q, slot);
	kt4_waiters_wake(q, slot->number, 0);
}

/* What a call does to the timer in @slot, during a visit. It returns the call's result. */
typedef bool timer_fn(struct kt4_queue *q, struct kt4_slot *slot, struct ktimer4_request *request);

static __always_inline int visit_timer(struct kt4_queue *q, struct ktimer4_request *request,
				       timer_fn *fn)
{
	struct kt4_slot *slot = kt4_plain_find(q, request->id);
	struct kt4_visit visit;
	int ret;

	if (!slot)
		return -ENOENT;
	ret = kt4_visit_begin(&visit, q, false) ?: fn(q, slot, request);
	kt4_plain_finish(&visit);
	return ret;
}

int kt4_plain_create(struct kt4_queue *q, struct ktimer4_request *request)
{
	return plain_create(q, request, false);
}

int kt4_plain_after(struct kt4_queue *q, struct ktimer4_request *request)
{
	struct ktimer4_request arm = { .time_ns = request->time_ns, .flags = KTIMER4_RELATIVE };
	int err = plain_create(q, request, true);

	arm.id = request->id;
	return err ?: kt4_plain_arm(q, &arm);
}

static bool timer_arm(struct kt4_queue *q, struct kt4_slot *slot, struct ktimer4_request *request)
{
	s64 when = request->time_ns;

	if (request->flags & KTIMER4_RELATIVE)
		when = kt4_add_sat(q->base.now, max(when, 0LL));
	slot->period = request->period_ns;
	return kt4_slot_set(q, slot, max(when, 1LL));
}

int kt4_plain_arm(struct kt4_queue *q, struct ktimer4_request *request)
{
	return visit_timer(q, request, timer_arm);
}

static bool timer_stop(struct kt4_queue *q, struct kt4_slot *slot, struct ktimer4_request *request)
{
	bool pending = kt4_slot_set(q, slot, KTIMER4_IDLE);

	if (pending)
		trace_ktimer4_stop(slot);
	return pending;
}

int kt4_plain_stop(struct kt4_queue *q, struct ktimer4_request *request)
{
	return visit_timer(q, request, timer_stop);
}

static bool timer_end(struct kt4_queue *q, struct kt4_slot *slot, struct ktimer4_request *request)
{
	bool pending = timer_stop(q, slot, request);

	slot_free(q, slot);
	return pending;
}

int kt4_plain_delete(struct kt4_queue *q, struct ktimer4_request *request)
{
	return visit_timer(q, request, timer_end);
}

/* Firing changes nothing that this reports, so it needs no visit. */
int kt4_plain_query(struct kt4_queue *q, struct ktimer4_request *request)
{
	const struct kt4_slot *slot = kt4_plain_find(q, request->id);

	if (!slot)
		return -ENOENT;
	request->cookie = slot->cookie;
	request->time_ns = READ_ONCE(slot->when) & ~KTIMER4_FIRED;
	request->period_ns = request->time_ns ? slot->period : 0;
	return !!request->time_ns;
}

/* Describe the event of a fired slot, as of @now. plain_lock keeps its deadline still. */
void kt4_plain_describe(const struct kt4_slot *slot, s64 now, struct ktimer4_event *event)
{
	struct ktimer4_expiry expiry;

	kt4_expiry_fill(&expiry, READ_ONCE(slot->when) & ~KTIMER4_FIRED, slot->period, now);
	event->id = slot->id;
	event->cookie = slot->cookie;
	event->deadline_ns = expiry.deadline;
	event->count = expiry.missed + 1;
}

/* In a visit, claim what kt4_plain_describe() saw at the same @now. */
void kt4_plain_claim(struct kt4_queue *q, struct kt4_slot *slot, s64 now)
{
	struct ktimer4_expiry expiry;

	kt4_expiry_fill(&expiry, slot->when & ~KTIMER4_FIRED, slot->period, now);
	kt4_slot_set(q, slot, slot->once ? KTIMER4_IDLE : kt4_next_beat(&expiry, slot->period));
	if (slot->once)
		slot_free(q, slot);
}
