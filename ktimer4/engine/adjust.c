// SPDX-License-Identifier: GPL-2.0-only
/*
 * Getting rid of stale keys before they come due, on either level.
 *
 * An adjust goes once over a heap, leaves first, and reconciles each stale
 * cell. Whoever runs the base does it in slices. It starts for one of two reasons:
 *
 * Forced: over a quarter of the cells are zombies. They only cost depth, so the
 * adjust takes its time.
 *
 * Early: a sample shows that many of the keys about to come due are stale. Left
 * alone, each would cost a wake-up, or together they would hold up a true expiry
 * behind them.
 *
 * A whole adjust goes through the array from its last cell to its first, as a heap
 * is built, so that few cells sift far. Where only the near keys are stale, an
 * early adjust walks just those, at about five times the cost for each.
 */

#include "engine/adjust.h"
#include "engine/state.h"

#define URGENT_PAUSE_NS		(20 * NSEC_PER_USEC)
#define FORCED_PAUSE_NS		(300 * NSEC_PER_USEC)
#define SAMPLES			32

/* How far the deadline lies past the key, or KT4_NEVER if there is none. A hint. */
static s64 staleness(const struct kt4_base *base, const struct kt4_cell *cell)
{
	s64 when;

	if (base->items)
		return base->items->staleness(cell);
	if (!(kt4_timer_state(kt4_timer_of(cell)) & KT4_STALE))
		return 0;
	when = kt4_timer_deadline(kt4_timer_of(cell));
	return when && when != KT4_NEVER ? max(when - cell->key, 1LL) : KT4_NEVER;
}

static void timer_reconcile(struct kt4_base *base, struct ktimer4 *timer)
{
	spin_lock(&timer->lock);
	kt4_timer_reconcile(base, timer);
	spin_unlock(&timer->lock);
}

/* Reconcile @cell if it is stale. Returns whether that took it out of the heap. */
static __always_inline bool reconcile(struct kt4_base *base, const struct kt4_cell *cell)
{
	u32 len = base->heap.len;

	if (base->items)
		base->items->reconcile(base, cell);
	else if (kt4_timer_state(kt4_timer_of(cell)) & KT4_STALE)
		timer_reconcile(base, kt4_timer_of(cell));
	return base->heap.len != len;
}

static noinline bool reconcile_at(struct kt4_base *base, u32 pos)
{
	return reconcile(base, kt4_heap_at(&base->heap, pos));
}

bool kt4_head_is_stale(const struct kt4_base *base)
{
	return base->heap.len && staleness(base, base->heap.root);
}

static bool tail_is_zombie(const struct kt4_base *base)
{
	const struct kt4_heap *heap = &base->heap;

	return kt4_base_zombies(base) && heap->len &&
	       staleness(base, kt4_heap_at(heap, kt4_heap_end(heap) - 1)) == KT4_NEVER;
}

/* In at most @steps, drop zombies from the tail, where that is free, and fix the head. */
void kt4_clean_head(struct kt4_base *base, unsigned int steps)
{
	lockdep_assert_held(&base->lock);
	while (steps--) {
		if (tail_is_zombie(base))
			reconcile_at(base, kt4_heap_end(&base->heap) - 1);
		else if (kt4_head_is_stale(base))
			reconcile_at(base, KT4_ROOT);
		else
			break;
	}
}

/* With a @horizon of KT4_NEVER, the adjust is a whole one. */
static void adjust_start(struct kt4_base *base, s64 horizon)
{
	trace_ktimer4_adjust(base);
	base->adjust.horizon = horizon;
	base->adjust.pos = horizon == KT4_NEVER ? kt4_heap_end(&base->heap) - 1 :
						  kt4_heap_walk_first(&base->heap, horizon);
}

/* These two return where to go on. The place of a dropped cell is examined again. */
static u32 whole_steps(struct kt4_base *base, u32 pos, unsigned int steps)
{
	const struct kt4_heap *heap = &base->heap;
	struct kt4_cell *cell;

	pos = min(pos, kt4_heap_end(heap) - 1);
	if (pos < KT4_ROOT)
		return 0;

	/* Stay within one chunk, and above the root. */
	cell = kt4_heap_at(heap, pos);
	steps = min3(steps, (u32)(pos % KT4_CHUNK_CELLS) + 1, pos - KT4_ROOT + 1);
	do {
		if (!reconcile(base, cell) || pos == kt4_heap_end(heap)) {
			pos--;
			cell--;
		}
	} while (--steps);
	return pos < KT4_ROOT ? 0 : pos;
}

static u32 near_steps(struct kt4_base *base, u32 pos, unsigned int steps)
{
	const struct kt4_heap *heap = &base->heap;

	while (pos && steps--) {
		if (pos >= kt4_heap_end(heap) || !reconcile_at(base, pos))
			pos = kt4_heap_walk_next(heap, pos, base->adjust.horizon);
	}
	return pos;
}

/* Go on with the adjust, for at most @steps cells. */
void kt4_adjust_steps(struct kt4_base *base, unsigned int steps)
{
	struct kt4_adjust *adjust = &base->adjust;

	lockdep_assert_held(&base->lock);
	if (adjust->horizon == KT4_NEVER)
		adjust->pos = whole_steps(base, adjust->pos, steps);
	else
		adjust->pos = near_steps(base, adjust->pos, steps);
	if (!adjust->pos) {
		adjust->urgent = false;
		WRITE_ONCE(adjust->forced, false);
	}
}

/* End a slice. */
void kt4_adjust_pause(struct kt4_base *base)
{
	struct kt4_adjust *adjust = &base->adjust;

	adjust->next_slice = base->now + (adjust->urgent ? URGENT_PAUSE_NS : FORCED_PAUSE_NS);
}

/* Force an adjust if the zombies call for one. */
void kt4_adjust_check(struct kt4_base *base)
{
	lockdep_assert_held(&base->lock);
	if (!kt4_too_many_zombies(base, kt4_base_zombies(base)) || base->adjust.forced)
		return;

	this_cpu_inc(base->stats->forced_adjusts);
	WRITE_ONCE(base->adjust.forced, true);
	base->adjust.to_gather = base->aside;
	adjust_start(base, KT4_NEVER);
	if (base->heap.len < KT4_SMALL_HEAP && !base->aside) {
		while (base->adjust.pos)
			kt4_adjust_steps(base, KT4_SMALL_HEAP);
	}
}

/*
 * A key is worth fixing only if its timer has moved by more than the time left on
 * it. Otherwise busy timers with a short timeout would be re-keyed nonstop.
 */
static bool worth_fixing(const struct kt4_base *base, const struct kt4_cell *cell)
{
	return staleness(base, cell) > max(cell->key - base->now, 0LL);
}

/* A random cell within @horizon, at most @depth levels down. */
static const struct kt4_cell *random_near_cell(struct kt4_base *base, unsigned int depth,
					       s64 horizon)
{
	u32 random = prandom_u32_state(&base->adjust.random), pos = KT4_ROOT;
	const struct kt4_heap *heap = &base->heap;
	const struct kt4_cell *cell = heap->root;

	for (; depth; depth--, random /= 4) {
		pos = kt4_heap_first_child(pos) + random % 4;
		if (pos >= kt4_heap_end(heap) || kt4_heap_at(heap, pos)->key > horizon)
			break;
		cell = kt4_heap_at(heap, pos);
	}
	return cell;
}

/*
 * Half the samples go as deep as the horizon allows, where most cells are.
 * The others favour the top, where a herd sits even if it is outnumbered.
 */
static bool near_keys_are_stale(struct kt4_base *base, s64 horizon)
{
	unsigned int levels = fls(base->heap.len) / 2 + 1;
	unsigned int i, stale = 0;

	if (kt4_heap_min(&base->heap) > horizon)
		return false;
	for (i = 0; i < SAMPLES; i++) {
		unsigned int depth = i % 2 ? levels : 1 + i / 2 % levels;

		stale += worth_fixing(base, random_near_cell(base, depth, horizon));
	}
	return stale > SAMPLES / 4;
}

static bool whole_heap_is_stale(struct kt4_base *base)
{
	unsigned int i, stale = 0;

	for (i = 0; i < SAMPLES; i++) {
		u32 index = reciprocal_scale(prandom_u32_state(&base->adjust.random),
					     base->heap.len);

		stale += worth_fixing(base, kt4_heap_at(&base->heap, KT4_ROOT + index));
	}
	return stale > SAMPLES / 4;
}

/* Take a sample if one is due, and start or hurry an adjust if it finds a herd ahead. */
void kt4_adjust_sample(struct kt4_base *base)
{
	s64 lookahead = kt4_lookahead(base);

	lockdep_assert_held(&base->lock);
	if (kt4_sample_due(base) > base->now)
		return;
	base->adjust.next_sample = base->now + kt4_sample_interval(base);
	if (base->adjust.urgent || !near_keys_are_stale(base, base->now + lookahead))
		return;

	base->adjust.urgent = true;
	base->adjust.next_slice = base->now;
	if (base->adjust.pos)
		return;
	this_cpu_inc(base->stats->early_adjusts);
	adjust_start(base, whole_heap_is_stale(base) ? KT4_NEVER : base->now + 2 * lookahead);
}
