// SPDX-License-Identifier: GPL-2.0-only
/*
 * How a plain queue's timers wait and fire: in a 4-ary heap, under the queue's lock.
 *
 * A stop leaves a zombie, for the slot's next arming to revive. Any arming sifts at
 * once, which costs little beside its system call, so zombies are the only stale keys.
 * The engine's adjust drops them, in the calls that the program makes anyway.
 */

#include "engine/adjust.h"
#include "queue/plain_heap.h"
#include "queue/waiters.h"
#include "trace.h"

/* Steps in a round, so that none takes much over 10 us. */
#define EXPIRIES_PER_ROUND	24
#define ADJUSTS_PER_ROUND	64
#define SKIPS_PER_EXPIRY	16

/* How many zombies an event that is ready may wait for. */
#define STALE_STEPS		16

/* How long one visit may adjust. */
#define SLICE_NS		(60 * NSEC_PER_USEC)

/* A slot's position from here up is one in the ready array. */
#define POS_READY		((u32)BIT(31))

static struct kt4_slot *slot_of(const struct kt4_cell *cell)
{
	return container_of(cell->pos, struct kt4_slot, pos);
}

static bool slot_heaped(const struct kt4_slot *slot)
{
	return slot->pos && slot->pos < POS_READY;
}

static void slot_leave_heap(struct kt4_base *base, struct kt4_slot *slot)
{
	if (slot->when == KTIMER4_IDLE)
		atomic_dec(&base->zombies);
	kt4_heap_remove(&base->heap, slot->pos);
	slot->pos = 0;
}

/* Put @slot in the heap, or move it there. */
static void slot_place(struct kt4_base *base, struct kt4_slot *slot, s64 key)
{
	s64 old;

	if (!slot->pos)
		return kt4_heap_push(&base->heap, &slot->pos, key);
	old = kt4_heap_at(&base->heap, slot->pos)->key;
	if (old == key)
		return;
	kt4_heap_update(&base->heap, slot->pos, key);
	trace_ktimer4_rekey(base, slot, old, key);
	this_cpu_inc(base->stats->rekeyed);
}

static void slot_fire(struct kt4_queue *q, struct kt4_slot *slot)
{
	trace_ktimer4_fire(slot, q->base.cpu, slot->when);
	this_cpu_inc(q->base.stats->fired);
	WRITE_ONCE(slot->when, KTIMER4_FIRED | slot->when);
	q->fired++;
	q->plain.latest = max(q->plain.latest, q->base.now);
}

/* Give @slot the deadline @when, or with 0 stop it. Returns whether it was pending. */
bool kt4_slot_set(struct kt4_queue *q, struct kt4_slot *slot, s64 when)
{
	bool pending = slot->when != KTIMER4_IDLE;
	struct kt4_base *base = &q->base;

	if (slot->pos >= POS_READY) {
		q->ready.events[slot->pos - POS_READY].when = 0;
		slot->pos = 0;
	} else if (slot->pos && pending != !!when) {
		atomic_add(when ? -1 : 1, &base->zombies);
	}
	WRITE_ONCE(slot->when, when);
	if (!when)
		return pending;

	trace_ktimer4_arm(slot, when, slot->period);
	if (when <= base->now) {
		/* Otherwise arming in the past again and again would starve the rest. */
		s64 key = min(kt4_key_for(when, q->slack), base->now);

		if (!slot->pos || kt4_heap_at(&base->heap, slot->pos)->key != key)
			slot_place(base, slot, base->now);
		slot_fire(q, slot);
	} else if (when != KT4_NEVER) {
		slot_place(base, slot, kt4_key_for(when, q->slack));
	} else if (slot->pos) {
		slot_leave_heap(base, slot);
	}
	if (!RB_EMPTY_ROOT(&q->waiters))
		kt4_waiters_wake(q, slot->number, kt4_queue_wake_time(q, when));
	return pending;
}

static void ready_add(struct kt4_queue *q, struct kt4_slot *slot)
{
	slot->pos = POS_READY + q->ready.count;
	kt4_ready_add(&q->ready, slot->number, slot->when);
}

static unsigned int plain_prune(struct kt4_queue *q)
{
	const struct ktimer4_candidate *event = q->ready.events, *end = event + q->ready.count;

	for (q->ready.count = 0; event < end; event++) {
		if (event->when)
			ready_add(q, kt4_plain_slot(q, event->slot));
	}
	return q->ready.count;
}

static s64 plain_due(const struct kt4_queue *q)
{
	return kt4_heap_min(&q->base.heap);
}

static bool can_expire(const struct kt4_queue *q, unsigned int wanted)
{
	return plain_due(q) <= q->base.now && q->ready.count < wanted;
}

/* Move the first slot to the ready array, or drop it if it is a zombie. Returns which. */
static __always_inline bool expire_first(struct kt4_queue *q)
{
	struct kt4_slot *slot = slot_of(q->base.heap.root);

	if (unlikely(slot->when == KTIMER4_IDLE)) {
		slot_leave_heap(&q->base, slot);
		return false;
	}
	if (likely(!kt4_when_fired(slot->when))) {
		kt4_count_lateness(&q->base, plain_due(q));
		slot_fire(q, slot);
	}
	kt4_heap_pop(&q->base.heap);
	ready_add(q, slot);
	return true;
}

/* Move timers that are due to the ready array, as far as one round goes. */
void kt4_plain_promote(struct kt4_queue *q)
{
	unsigned int steps = EXPIRIES_PER_ROUND;

	if (kt4_ready_full(&q->ready))
		plain_prune(q);
	while (steps-- && can_expire(q, KTIMER4_FETCH_MAX))
		expire_first(q);
}

/* A slot that is due fires out of turn. It stays in the heap, which keeps its event in order. */
static s64 plain_await(struct kt4_queue *q, u32 number)
{
	struct kt4_slot *slot = kt4_plain_slot(q, number);
	s64 time = kt4_queue_wake_time(q, slot->when);

	if (!time && !kt4_when_fired(slot->when)) {
		if (kt4_heap_at(&q->base.heap, slot->pos)->key > q->base.now)
			slot_place(&q->base, slot, q->base.now);
		slot_fire(q, slot);
		kt4_waiters_wake(q, number, 0);
	}
	return time;
}

static bool plain_tick_suffices(const struct kt4_queue *q)
{
	return q->base.heap.len <= 1 && !kt4_ready_full(&q->ready);
}

static bool plain_tick(struct kt4_queue *q)
{
	if (can_expire(q, KTIMER4_FETCH_MAX) && expire_first(q))
		return true;
	/* Otherwise a run of zombies would cost an interrupt for each. */
	return !plain_tick_suffices(q) &&
	       (plain_due(q) <= q->base.now || kt4_head_is_stale(&q->base));
}

/* Keep the first key true, so that the tick wakes the queue only for an event. */
static int drop_first_zombies(struct kt4_visit *visit)
{
	struct kt4_base *base = &visit->q->base;
	int err = 0;

	while (!err && kt4_base_zombies(base) && kt4_head_is_stale(base)) {
		kt4_clean_head(base, EXPIRIES_PER_ROUND);
		if (kt4_head_is_stale(base))
			err = kt4_visit_yield(visit);
	}
	return err;
}

/* Expire until @wanted events are ready. Once there is one, give up at a run of zombies. */
static int expire(struct kt4_visit *visit, unsigned int wanted)
{
	unsigned int steps = 0, stale_steps = STALE_STEPS;
	struct kt4_queue *q = visit->q;
	int err = 0;

	plain_prune(q);
	while (!err && can_expire(q, wanted)) {
		if (++steps % (EXPIRIES_PER_ROUND + 1) == 0)
			err = kt4_visit_yield(visit);
		else if (!expire_first(q) && q->ready.count && !--stale_steps)
			break;
	}
	return err ?: drop_first_zombies(visit);
}

/* Adjust for one slice if one is due, or until a timer is. */
static int adjust_slice(struct kt4_visit *visit)
{
	struct kt4_base *base = &visit->q->base;
	s64 end = base->now + SLICE_NS;
	int err;

	if (kt4_slice_due(base) > base->now)
		return 0;
	do {
		kt4_adjust_steps(base, ADJUSTS_PER_ROUND);
		err = kt4_visit_yield(visit);
	} while (!err && base->adjust.pos && base->now < min(end, plain_due(visit->q)));
	kt4_adjust_pause(base);
	return err;
}

static int plain_find_events(struct kt4_visit *visit, struct kt4_errand errand)
{
	struct kt4_queue *q = visit->q;
	int err = expire(visit, errand.wanted);

	if (err || q->ready.count || kt4_queue_chores_due(q) > q->base.now)
		return err;
	kt4_adjust_sample(&q->base);
	return adjust_slice(visit) ?: expire(visit, errand.wanted);
}

/* End a visit that has changed timers. The change stands even if tidying is cut short. */
void kt4_plain_finish(struct kt4_visit *visit)
	__releases(&visit->q->base.lock)
{
	struct kt4_queue *q = visit->q;
	int err = q->shutdown ? -ESHUTDOWN : 0;

	if (!err && kt4_base_zombies(&q->base)) {
		err = drop_first_zombies(visit);
		if (!err)
			kt4_adjust_check(&q->base);
	}
	if (!err && q->base.adjust.pos)
		err = adjust_slice(visit) ?: drop_first_zombies(visit);
	if (!err && q->fired != visit->fired)
		kt4_plain_promote(q);
	kt4_visit_end(visit);
}

static int plain_provide(struct kt4_queue *q, u32 slots, struct vm_area_struct *unused)
{
	const size_t cell_size = sizeof(struct kt4_cell);

	return kt4_table_provide(&q->plain.slots, q->nr_slots / KT4_SLOTS_PER_PAGE * PAGE_SIZE,
				 DIV_ROUND_UP(slots, KT4_SLOTS_PER_PAGE) * PAGE_SIZE, NULL) ?:
	       kt4_table_provide(&q->plain.chunks, q->nr_slots * cell_size,
				 (KT4_ROOT + slots) * cell_size, NULL);
}

static void plain_grow(struct kt4_queue *q, u32 slots)
{
	kt4_heap_set_chunks(&q->base.heap, (struct kt4_cell **)q->plain.chunks.pages);
}

static void chunks_moved(struct kt4_table *chunks)
{
	struct kt4_queue *q = container_of(chunks, struct kt4_queue, plain.chunks);

	if (q->nr_slots)
		plain_grow(q, q->nr_slots);
}

static void plain_free(struct kt4_queue *q)
{
	kt4_table_free(&q->plain.slots);
	kt4_table_free(&q->plain.chunks);
}

static bool plain_describe(const struct kt4_queue *q, u32 number, struct ktimer4_timer *timer)
{
	const struct kt4_slot *slot = kt4_plain_slot(q, number);

	timer->id = READ_ONCE(slot->id);
	timer->cookie = READ_ONCE(slot->cookie);
	timer->deadline_ns = slot->when & ~KTIMER4_FIRED;
	return READ_ONCE(slot->live);
}

/*
 * The wall clock may step back. A timer that has fired is then early, or has a key in
 * the future. Arm it again if so, and return whether it was.
 */
static bool wall_check_slot(struct kt4_queue *q, struct kt4_slot *slot)
{
	s64 deadline = slot->when & ~KTIMER4_FIRED, key = deadline;

	if (!kt4_when_fired(slot->when))
		return false;
	if (slot_heaped(slot))
		key = max(key, kt4_heap_at(&q->base.heap, slot->pos)->key);
	if (key <= q->base.now)
		return false;
	kt4_slot_set(q, slot, deadline);
	return true;
}

/* If the clock has stepped back, check every slot. Any visitor carries on with that. */
static int wall_check(struct kt4_visit *visit)
{
	struct kt4_queue *q = visit->q;
	int err = 0;

	if (q->base.now < q->plain.latest) {
		q->plain.unchecked = q->nr_slots;
		q->base.adjust.next_sample = 0;
		q->base.adjust.next_slice = 0;
	}
	q->plain.latest = q->base.now;
	while (!err && q->plain.unchecked) {
		int budget = EXPIRIES_PER_ROUND * SKIPS_PER_EXPIRY;

		for (; budget > 0 && q->plain.unchecked; budget--) {
			if (wall_check_slot(q, kt4_plain_slot(q, --q->plain.unchecked)))
				budget -= SKIPS_PER_EXPIRY;
		}
		err = kt4_visit_yield(visit);
	}
	return err;
}

static int wall_find_events(struct kt4_visit *visit, struct kt4_errand errand)
{
	return wall_check(visit) ?: plain_find_events(visit, errand);
}

static s64 wall_await(struct kt4_queue *q, u32 number)
{
	wall_check_slot(q, kt4_plain_slot(q, number));
	return plain_await(q, number);
}

static const struct kt4_kind plain_kind = {
	.provide = plain_provide,
	.grow = plain_grow,
	.free = plain_free,
	.prune = plain_prune,
	.find_events = plain_find_events,
	.await = plain_await,
	.tick = plain_tick,
	.tick_suffices = plain_tick_suffices,
	.describe = plain_describe,
};

static const struct kt4_kind wall_kind = {
	.provide = plain_provide,
	.grow = plain_grow,
	.free = plain_free,
	.prune = plain_prune,
	.find_events = wall_find_events,
	.await = wall_await,
	.tick = plain_tick,
	.tick_suffices = plain_tick_suffices,
	.describe = plain_describe,
};

/* The queue, which has no timers, has been given a clock. */
void kt4_plain_follow_clock(struct kt4_queue *q)
{
	if (q->clock == CLOCK_REALTIME)
		q->kind = &wall_kind;
}

static s64 slot_staleness(const struct kt4_cell *cell)
{
	return slot_of(cell)->when == KTIMER4_IDLE ? KT4_NEVER : 0;
}

static void slot_reconcile(struct kt4_base *base, const struct kt4_cell *cell)
{
	if (slot_staleness(cell))
		slot_leave_heap(base, slot_of(cell));
}

static const char *slot_fault(const struct kt4_base *base, const struct kt4_cell *cell)
{
	const struct kt4_queue *q = container_of(base, struct kt4_queue, base);
	const struct kt4_slot *slot = slot_of(cell);

	if (kt4_when_armed(slot->when) && cell->key > base->now &&
	    cell->key != kt4_key_for(slot->when, q->slack))
		return "a plain key is not its deadline";
	return slot_heaped(slot) ? NULL : "a slot is in the heap and ready";
}

static const struct kt4_items slot_items = {
	.staleness = slot_staleness,
	.reconcile = slot_reconcile,
	.fault = slot_fault,
};

/* Every queue starts out plain. */
void kt4_plain_init(struct kt4_queue *q)
{
	q->kind = &plain_kind;
	q->base.items = &slot_items;
	q->plain.slots.lock = &q->base.lock;
	q->plain.chunks.lock = &q->base.lock;
	q->plain.chunks.moved = chunks_moved;
}
