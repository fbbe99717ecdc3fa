// SPDX-License-Identifier: GPL-2.0-only
/*
 * The timers of a plain queue, whose ids, cookies and periods the kernel keeps.
 *
 * They use the same words as a mapped queue, with the id in tag and the cookie in
 * data. A stop leaves a zombie, for the slot's next arming to revive. Any arming
 * sifts at once, which costs little beside its system call, so zombies are the only
 * stale keys.
 *
 * An id is a slot's number below a generation. Generations start at random, so
 * that another queue's id is unlikely to name a timer, and never wrap: a slot
 * that runs out of them is retired.
 */

#include <linux/random.h>

#include "queue/expire.h"
#include "queue/life.h"
#include "queue/plain.h"

/* What one generation adds to an id. */
static u64 id_step(const struct kt4_queue *q)
{
	return roundup_pow_of_two(q->max_timers);
}

/* With plain_lock just taken, check that plain calls are allowed, or else drop it. */
int kt4_plain_check(struct kt4_queue *q)
{
	int err = 0;

	if (READ_ONCE(q->shutdown))
		err = -ESHUTDOWN;
	else if (kt4_queue_mapped(q))
		err = -EOPNOTSUPP;
	if (err)
		mutex_unlock(&q->plain_lock);
	return err;
}

int kt4_plain_lock(struct kt4_queue *q)
{
	/* Its holder may be stuck in a page fault. */
	return mutex_lock_killable(&q->plain_lock) ? -EINTR : kt4_plain_check(q);
}

int kt4_plain_call(struct kt4_queue *q, kt4_plain_fn *fn, struct ktimer4_request *request)
{
	int ret = kt4_plain_lock(q);

	if (ret)
		return ret;
	ret = fn(q, request);
	mutex_unlock(&q->plain_lock);
	return ret;
}

/* A plain queue grows only under plain_lock, so that is enough to find a slot. */
struct kt4_slot *kt4_plain_find(const struct kt4_queue *q, u64 id)
{
	struct kt4_slot *slot = kt4_queue_find(q, id & (id_step(q) - 1));

	if (!slot || !kt4_plain_slot(q, slot->number)->live || kt4_queue_words(q, slot)->tag != id)
		return NULL;
	return slot;
}

static void free_list_push(struct kt4_queue *q, u32 number)
{
	kt4_plain_slot(q, number)->next_free = q->first_free;
	q->first_free = number + 1;
}

static int plain_grow(struct kt4_queue *q)
{
	u32 first = q->nr_slots, number;
	u64 generation;
	int end;

	if (first == q->max_timers)
		return -ENOSPC;
	end = kt4_queue_grow(q, min(q->max_timers, round_up(first + 1, KT4_SLOTS_PER_BLOCK)));
	if (end < 0)
		return end;

	generation = round_down(get_random_u64() / 4, id_step(q)) + id_step(q);
	for (number = end; number-- > first;) {
		WRITE_ONCE(kt4_slot_words(&q->base, number)->tag, generation | number);
		free_list_push(q, number);
	}
	return 0;
}

/* Make an unarmed timer, and put its id in @request. */
static int plain_create(struct kt4_queue *q, struct ktimer4_request *request, bool once)
{
	int err = q->first_free ? 0 : plain_grow(q);
	struct kt4_plain_slot *plain;
	struct ktimer4_slot *words;

	if (err)
		return err;
	words = kt4_slot_words(&q->base, q->first_free - 1);
	plain = kt4_plain_slot(q, q->first_free - 1);
	q->first_free = plain->next_free;
	WRITE_ONCE(words->data, request->cookie);
	WRITE_ONCE(plain->live, true);
	plain->once = once;
	request->id = words->tag;
	return 0;
}

/* In a visit, give @slot the deadline @when, or with 0 stop it. Returns whether it was pending. */
static bool slot_set(struct kt4_queue *q, struct kt4_slot *slot, s64 when)
{
	struct ktimer4_slot *words = kt4_queue_words(q, slot);
	bool pending = words->when != KTIMER4_IDLE;

	if (kt4_slot_heaped(slot) && pending != !!when)
		atomic_add(when ? -1 : 1, &q->base.zombies);
	WRITE_ONCE(words->when, when);
	if (when) {
		trace_ktimer4_arm(slot, when, kt4_plain_slot(q, slot->number)->period);
		kt4_queue_reconcile(q, slot, KT4_ARMED);
	}
	return pending;
}

/* In a visit, end the life of a timer that is stopped. */
static void slot_free(struct kt4_queue *q, const struct kt4_slot *slot)
{
	struct ktimer4_slot *words = kt4_queue_words(q, slot);

	WRITE_ONCE(kt4_plain_slot(q, slot->number)->live, false);
	WRITE_ONCE(words->tag, words->tag + id_step(q));
	if (words->tag >= id_step(q))
		free_list_push(q, slot->number);
	kt4_waiters_wake(q, slot->number, 0);
}

/* End a visit that has changed timers. The change stands even if tidying is cut short. */
void kt4_plain_finish(struct kt4_visit *visit)
	__releases(&visit->q->base.lock)
{
	if (!kt4_visit_tidy_plain(visit) && visit->q->fired != visit->fired)
		kt4_visit_promote(visit);
	kt4_visit_end(visit);
}

/* What a call does to the timer in @slot, during a visit. It returns the call's result. */
typedef bool timer_fn(struct kt4_queue *q, struct kt4_slot *slot, struct ktimer4_request *request);

static int visit_timer(struct kt4_queue *q, struct ktimer4_request *request, timer_fn *fn)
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
	kt4_plain_slot(q, slot->number)->period = request->period_ns;
	return slot_set(q, slot, max(when, 1LL));
}

int kt4_plain_arm(struct kt4_queue *q, struct ktimer4_request *request)
{
	return visit_timer(q, request, timer_arm);
}

static bool timer_stop(struct kt4_queue *q, struct kt4_slot *slot, struct ktimer4_request *request)
{
	bool pending = slot_set(q, slot, KTIMER4_IDLE);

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

static bool timer_query(struct kt4_queue *q, struct kt4_slot *slot, struct ktimer4_request *request)
{
	const struct ktimer4_slot *words = kt4_queue_words(q, slot);

	request->cookie = words->data;
	request->time_ns = words->when & ~KTIMER4_FIRED;
	request->period_ns = request->time_ns ? kt4_plain_slot(q, slot->number)->period : 0;
	return request->time_ns;
}

int kt4_plain_query(struct kt4_queue *q, struct ktimer4_request *request)
{
	return visit_timer(q, request, timer_query);
}

static void slot_expiry(const struct kt4_queue *q, const struct kt4_slot *slot, s64 now,
			struct ktimer4_expiry *expiry)
{
	kt4_expiry_fill(expiry, READ_ONCE(kt4_queue_words(q, slot)->when) & ~KTIMER4_FIRED,
			kt4_plain_slot(q, slot->number)->period, now);
}

/* Describe the event of a fired slot, as of @now. plain_lock keeps it still. */
void kt4_plain_describe(const struct kt4_queue *q, const struct kt4_slot *slot, s64 now,
			struct ktimer4_event *event)
{
	const struct ktimer4_slot *words = kt4_queue_words(q, slot);
	struct ktimer4_expiry expiry;

	slot_expiry(q, slot, now, &expiry);
	event->id = words->tag;
	event->cookie = words->data;
	event->deadline_ns = expiry.deadline;
	event->count = expiry.missed + 1;
}

/* In a visit, claim what kt4_plain_describe() saw at the same @now. */
void kt4_plain_claim(struct kt4_queue *q, struct kt4_slot *slot, s64 now)
{
	const struct kt4_plain_slot *plain = kt4_plain_slot(q, slot->number);
	struct ktimer4_expiry expiry;

	slot_expiry(q, slot, now, &expiry);
	kt4_ready_remove(q, slot);
	slot_set(q, slot, plain->once ? KTIMER4_IDLE : kt4_next_tick(&expiry, plain->period));
	if (plain->once)
		slot_free(q, slot);
}
