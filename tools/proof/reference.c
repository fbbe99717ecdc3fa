// SPDX-License-Identifier: GPL-2.0-only

#include <sys/param.h>

#include "check.h"
#include "reference.h"

void reference_arm(struct reference *ref, struct timer *t, int64_t deadline, int64_t period)
{
	t->deadline = MAX(deadline, 1);
	t->period = period;
	t->turn_by = MAX(t->deadline, ref->after.floor);
	/* A visit in the midst of the call may have seen the deadline alone. */
	t->turn_from = ref->before.now == ref->after.now ? MAX(t->deadline, ref->before.floor) :
							   t->deadline;
	t->follows_floor = ref->solo && t->turn_by != t->deadline;
	t->arming = ref->solo ? ++ref->armings : 0;
}

void reference_step_back(struct reference *ref)
{
	struct timer *t;

	for_each_timer(t, ref) {
		if (t->turn_by == t->deadline)
			continue;
		t->turn_from = t->deadline;
		t->turn_by = t->deadline;
		t->follows_floor = true;
		t->arming = 0;
	}
}

int64_t reference_turn_by(const struct reference *ref, const struct timer *t)
{
	return MAX(t->turn_by, t->follows_floor ? ref->after.floor : 0);
}

int64_t reference_first_turn(const struct reference *ref)
{
	int64_t first = KT4_NEVER;
	const struct timer *t;

	for_each_timer(t, ref) {
		if (timer_is_queued(t))
			first = MIN(first, reference_turn_by(ref, t));
	}
	return first;
}

void reference_check_order(const struct reference *ref, const struct timer *t, int64_t limit)
{
	const struct timer *other;

	CHECK(timer_is_queued(t) && t->deadline <= limit);
	for_each_timer(other, ref) {
		if (other == t || !timer_is_queued(other) || other->deadline > limit)
			continue;
		CHECK(reference_turn_by(ref, other) >= t->turn_from);
		if (other->arming && other->arming < t->arming) {
			CHECK(reference_turn_by(ref, other) > t->turn_from);
			CHECK(other->deadline != t->deadline || t->turn_from != t->turn_by);
		}
	}
}

void reference_take(struct reference *ref, struct timer *t, const struct kt4_event *event)
{
	int64_t last_tick = t->deadline + (int64_t)(event->count - 1) * t->period;

	CHECK(event->id == t->id && event->cookie == (uint64_t)(t - ref->timers));
	CHECK(t->deadline && event->deadline_ns == t->deadline);
	CHECK(last_tick <= ref->after.now);
	if (t->period) {
		CHECK(last_tick + t->period > ref->before.now);
		reference_arm(ref, t, last_tick + t->period, t->period);
	} else {
		CHECK(event->count == 1);
		t->deadline = 0;
	}
}

void reference_check_due(const struct reference *ref, int64_t due)
{
	int64_t first = KT4_NEVER;
	const struct timer *t;

	for_each_timer(t, ref) {
		if (timer_is_queued(t))
			first = MIN(first, t->deadline);
	}
	CHECK(due > 0 && due <= reference_first_turn(ref));
	CHECK(!ref->solo || due >= first || (due == 1 && first <= ref->after.floor));
}
