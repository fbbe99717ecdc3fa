// SPDX-License-Identifier: GPL-2.0-only
/*
 * Getting rid of stale keys before they come due.
 *
 * An adjust is one pass over the heap, leaves first, that looks at each stale
 * entry. It runs from the tick in slices, and starts for one of two reasons:
 *
 * Forced: over a quarter of the entries are zombies. The pass covers the whole
 * heap. Zombies only cost depth, so it takes its time.
 *
 * Early: a sample shows that many of the keys about to come due are stale.
 * Left alone, each would cost an interrupt, or together they would hold up a
 * true expiry behind them. The pass covers only the near keys. Sampling is
 * also how changes to shared deadlines are noticed, as nothing counts those.
 */

#include "engine/adjust.h"
#include "engine/look.h"

#define SLICE_NS		(20 * NSEC_PER_USEC)
#define URGENT_PAUSE_NS		(20 * NSEC_PER_USEC)
#define FORCED_PAUSE_NS		(300 * NSEC_PER_USEC)
#define STEPS_PER_ROUND		16
#define ROUNDS_PER_SLICE	128

/* How long a stream of expiries may keep a slice waiting. */
#define STARVED_NS		(100 * NSEC_PER_USEC)

#define CLEAN_STEPS		4
#define SAMPLES			32

/* How far the deadline lies past the key, or KT4_NEVER if there is none. A hint. */
static s64 staleness(const struct kt4_entry *entry)
{
	struct ktimer4_node *node = entry->node;
	s64 when;

	if (!(kt4_node_state(node) & (KT4_SHARED | KT4_MODIFIED | KT4_ZOMBIE)))
		return 0;
	when = kt4_node_peek(node);
	if (when <= 0 || when == KT4_NEVER)
		return KT4_NEVER;
	when = kt4_sink_to_host(node->sink, when);
	return when > entry->key ? when - entry->key : 0;
}

static void refresh(struct kt4_base *base, const struct kt4_entry *entry)
{
	struct ktimer4_node *node = entry->node;

	spin_lock(&node->lock);
	kt4_look(base, node, KT4_NOT_NOW);
	spin_unlock(&node->lock);
}

static const struct kt4_entry *tail(const struct kt4_heap *heap)
{
	return kt4_heap_at(heap, kt4_heap_end(heap) - 1);
}

/*
 * Drop a few zombies from the tail, where that is free, and fix the head.
 * Stopped shared timers stay, since arming them again then needs no call.
 */
void kt4_clean_head(struct kt4_base *base)
{
	const struct kt4_heap *heap = &base->heap;
	int steps;

	lockdep_assert_held(&base->lock);
	for (steps = CLEAN_STEPS; steps && heap->len; steps--) {
		if (atomic_read(&base->zombies) && (kt4_node_state(tail(heap)->node) & KT4_ZOMBIE))
			refresh(base, tail(heap));
		else if (kt4_node_state(heap->root->node) & (KT4_MODIFIED | KT4_ZOMBIE))
			refresh(base, heap->root);
		else
			break;
	}
}

static void pass_start(struct kt4_base *base, s64 horizon)
{
	trace_ktimer4_adjust(base);
	base->adjust.horizon = horizon;
	base->adjust.pos = kt4_heap_walk_first(&base->heap, horizon);
}

static void pass_step(struct kt4_base *base)
{
	const struct kt4_heap *heap = &base->heap;
	struct kt4_adjust *adjust = &base->adjust;

	if (adjust->pos < kt4_heap_end(heap)) {
		const struct kt4_entry *entry = kt4_heap_at(heap, adjust->pos);
		s64 stale = staleness(entry);
		u32 len = heap->len;

		/* The tail will fill the hole, and may sink to where the pass has been. */
		if (stale == KT4_NEVER && staleness(tail(heap)))
			refresh(base, tail(heap));
		if (stale && heap->len == len)
			refresh(base, entry);
		if (heap->len != len)
			return;
	}

	adjust->pos = kt4_heap_walk_next(heap, adjust->pos, adjust->horizon);
	if (!adjust->pos) {
		adjust->urgent = false;
		WRITE_ONCE(adjust->forced, false);
	}
}

/* Force an adjust if the zombies call for one. */
void kt4_adjust_check(struct kt4_base *base)
{
	lockdep_assert_held(&base->lock);
	if (!kt4_too_many_zombies(base) || base->adjust.forced)
		return;

	base->stats.forced_adjusts++;
	WRITE_ONCE(base->adjust.forced, true);
	pass_start(base, KT4_NEVER);
	if (base->heap.len < KT4_SMALL_HEAP) {
		while (base->adjust.pos)
			pass_step(base);
	}
}

/* The same for a stop, which holds no base lock. */
void kt4_adjust_request(struct kt4_base *base)
{
	unsigned long flags;

	spin_lock_irqsave(&base->lock, flags);
	kt4_adjust_check(base);
	kt4_base_arm(base);
	spin_unlock_irqrestore(&base->lock, flags);
}

/* A random entry within @horizon, at most @depth levels down. */
static const struct kt4_entry *random_entry(const struct kt4_heap *heap, u32 random,
					    unsigned int depth, s64 horizon)
{
	const struct kt4_entry *entry = heap->root;
	u32 pos = KT4_ROOT;

	for (; depth; depth--, random /= 4) {
		pos = kt4_heap_first_child(pos) + random % 4;
		if (pos >= kt4_heap_end(heap) || kt4_heap_at(heap, pos)->key > horizon)
			break;
		entry = kt4_heap_at(heap, pos);
	}
	return entry;
}

/*
 * Half the samples go as deep as the horizon allows, where most entries are.
 * The others favour the top, where a herd sits even if it is outnumbered.
 *
 * A key counts as stale only if the timer has moved by more than the time left
 * on it. Otherwise busy timers with a short timeout would be re-keyed nonstop.
 */
static bool herd_ahead(struct kt4_base *base, s64 horizon)
{
	unsigned int levels = fls(base->heap.len) / 2 + 1;
	unsigned int i, stale = 0;

	if (kt4_heap_min(&base->heap) > horizon)
		return false;
	for (i = 0; i < SAMPLES; i++) {
		u32 random = prandom_u32_state(&base->adjust.random);
		unsigned int depth = i % 2 ? levels : 1 + i / 2 % levels;
		const struct kt4_entry *entry = random_entry(&base->heap, random, depth, horizon);

		stale += staleness(entry) > max(entry->key - base->now, 0LL);
	}
	return stale > SAMPLES / 4;
}

static void sample(struct kt4_base *base)
{
	s64 lookahead = kt4_lookahead(base);

	base->adjust.next_sample = base->now + kt4_sample_interval(base);
	if (base->adjust.urgent || !herd_ahead(base, base->now + lookahead))
		return;

	base->adjust.urgent = true;
	base->adjust.next_slice = base->now;
	if (!base->adjust.pos) {
		base->stats.early_adjusts++;
		pass_start(base, base->now + 2 * lookahead);
	}
}

static void slice(struct kt4_base *base, s64 end)
{
	struct kt4_adjust *adjust = &base->adjust;
	int rounds = ROUNDS_PER_SLICE, steps;

	end = min(end, base->now + SLICE_NS);
	do {
		for (steps = STEPS_PER_ROUND; steps && adjust->pos; steps--)
			pass_step(base);
		base->now = base->clock->now(base);
	} while (adjust->pos && --rounds && base->now < min(end, kt4_heap_min(&base->heap)));

	adjust->next_slice = base->now + (adjust->urgent ? URGENT_PAUSE_NS : FORCED_PAUSE_NS);
}

/* Whether a stream of expiries has kept a slice or a sample waiting too long. */
static bool starved(const struct kt4_base *base)
{
	if (base->adjust.pos && base->now - base->adjust.next_slice > STARVED_NS)
		return true;
	return kt4_sample_due(base) <= base->now - kt4_sample_interval(base);
}

/*
 * Housekeeping at the end of a run, until @end at the latest. If the run has
 * @fired something, a task is probably waiting for the CPU, so the work is
 * left for a tick of its own.
 */
void kt4_adjust_run(struct kt4_base *base, s64 end, bool fired)
{
	const struct kt4_heap *heap = &base->heap;
	int steps;

	lockdep_assert_held(&base->lock);
	kt4_adjust_check(base);
	if (fired && !starved(base))
		return;

	if (kt4_sample_due(base) <= base->now)
		sample(base);
	if (base->adjust.pos) {
		if (base->adjust.next_slice <= base->now)
			slice(base, end);
		return;
	}

	/* Spare the next tick from waking for a stale key. */
	for (steps = STEPS_PER_ROUND; steps && heap->len && staleness(heap->root); steps--)
		refresh(base, heap->root);
}
