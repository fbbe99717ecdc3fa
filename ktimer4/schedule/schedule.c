// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A stale key fires nothing, but it costs a wake-up, and a herd of them holds up a
 * true expiry behind it. So two things are done ahead of time. After the alarm has
 * rung, the first key is mended until it is true. And a large queue is swept: each
 * key that will soon be due is mended, in slices, on visits that find no event.
 */

#include "schedule.h"

/* The work of one round, in scans of a leaf: about 7 us. */
#define ROUND_COST		64

/* How many stale keys an event that is ready may wait for. */
#define STALE_STEPS		4

/* All the keys of a smaller queue are mended in less time than a wake-up takes twice. */
#define SWEEP_SLOTS		2048
/* A sweep looks this far ahead for each slot, which is a hundred times what it needs. */
#define AHEAD_NS		1024
#define SLICE_NS		40000
#define PAUSE_NS		20000
/* How long a census waits for a visit that finds no event. */
#define CENSUS_WAIT_NS		10000000

/* After this many lowerings in a row, an alarm that is this far off is set early. */
#define LOWERINGS		16
#define FAR_NS			1000000

/* @s must be zeroed. The caller supplies the tree's arrays and board before it grows. */
void kt4_schedule_init(struct kt4_schedule *s, __u32 max_timers, __s64 slack, bool solo,
		       struct kt4_ready *ready)
{
	s->tree.first_leaf = kt4_first_leaf(max_timers);
	s->tree.solo = solo;
	s->tree.floor = 1;
	s->ready = ready;
	s->chan_tag = KTIMER4_TAG_CHAN;
	s->slack = slack;
	s->alarm = KTIMER4_NEVER;
}

/*
 * An arming may rely on a key or an alarm that a visit has yet to publish. So from now
 * until then, the board tells a program that takes no lock not to sleep.
 */
static void show_visit(const struct kt4_schedule *s)
{
	kt4_store(&s->tree.board->due, 1);
	kt4_store(&s->tree.board->call, 1);
	/* Whoever sees our next stores sees these. */
	kt4_order_stores();
}

/* Take in idle slots, whose nodes have been provided, for a total of @slots. Then publish. */
void kt4_schedule_grow(struct kt4_schedule *s, __u32 slots)
{
	show_visit(s);
	kt4_store(&s->tree.board->floor, s->tree.floor);
	kt4_tree_grow(&s->tree, slots);
}

/* Keep in the ready array only the events that are still unclaimed. Returns how many. */
unsigned int kt4_schedule_prune(struct kt4_schedule *s)
{
	const struct ktimer4_candidate *event = s->ready->events, *end = event + s->ready->count;

	s->ready->count = 0;
	for (; event < end; event++) {
		const struct ktimer4_slot *slot = kt4_tree_slot(&s->tree, event->slot);

		if (kt4_load(&slot->when) == event->when && !(kt4_load(&slot->tag) & s->chan_tag))
			kt4_ready_add(s->ready, event->slot, event->when);
	}
	return s->ready->count;
}

static void set_floor(struct kt4_schedule *s, __s64 time)
{
	s->tree.floor = time;
	kt4_store(&s->tree.board->floor, time);
}

static __s64 ahead(const struct kt4_schedule *s)
{
	return (__s64)s->tree.nr_slots * AHEAD_NS;
}

/* When a sweep should start or go on, if no visit has done it by then. */
static __s64 sweep_start(const struct kt4_schedule *s)
{
	__s64 first = kt4_tree_first(&s->tree);

	if (s->sweep_pos)
		return s->next_slice;
	if (s->tree.nr_slots < SWEEP_SLOTS || s->never_sweeps || first == KTIMER4_NEVER)
		return KTIMER4_NEVER;
	return kt4_later(kt4_later(first, s->swept) - ahead(s) / 8, 1);
}

/* When the program must be woken for a sweep or a census, as of the last publishing. */
__s64 kt4_schedule_sweep_due(const struct kt4_schedule *s)
{
	return kt4_earlier(kt4_after_by(sweep_start(s), s->sweep_pos ? 0 : s->slack),
			   kt4_census_due(&s->census));
}

/* Whether a visit that has nothing else to do should sweep. */
static bool sweep_is_near(const struct kt4_schedule *s, __s64 now)
{
	__s64 start = sweep_start(s);

	return s->sweep_pos || (start != KTIMER4_NEVER && start - ahead(s) / 16 <= now);
}

static void sweep_begin(struct kt4_schedule *s, __s64 horizon)
{
	s->swept = kt4_earlier(horizon, KTIMER4_NEVER - 1);
	s->sweep_pos = s->tree.first_leaf + 1;
}

static void sweep_round(struct kt4_schedule *s, __s64 now)
{
	__u32 pos;

	if (!s->sweep_pos)
		sweep_begin(s, kt4_after_by(now, ahead(s)));
	pos = kt4_tree_sweep(&s->tree, s->sweep_pos - 1, s->swept, ROUND_COST);
	s->sweep_pos = pos < s->tree.ends[0] ? pos + 1 : 0;
	s->next_slice = kt4_after_by(now, PAUSE_NS);
	s->rung = true;
}

/* The clock has stepped back to @now. */
void kt4_schedule_step_back(struct kt4_schedule *s, __s64 now)
{
	/* Late slots may count as due at an old floor, so their keys must be found again. */
	__s64 horizon = s->sweep_pos ? kt4_later(s->swept, s->tree.floor) : s->tree.floor;

	show_visit(s);
	/* An event that is unclaimed would now be early. */
	for (unsigned int i = 0; i < s->ready->count; i++) {
		const struct ktimer4_candidate *event = &s->ready->events[i];

		if ((__s64)(event->when & ~KTIMER4_FIRED) > now)
			kt4_tree_recall(&s->tree, event->slot, event->when);
	}
	kt4_schedule_prune(s);
	s->news = true;

	s->swept = 0;
	s->next_slice = now;
	if (!s->tree.own_leaves)
		sweep_begin(s, horizon);
	set_floor(s, now);
}

/* Set the alarm for the first key, whether that is earlier or later. */
static void alarm_reset(struct kt4_schedule *s)
{
	struct kt4_tree *tree = &s->tree;
	__s64 first = kt4_tree_first(tree);

	if (first > s->alarm && !tree->solo) {
		/* Either a climb sees the new alarm, or we see its key. */
		kt4_store(&tree->board->alarm, first);
		kt4_barrier();
		kt4_tree_look(tree);
		first = kt4_earlier(first, kt4_tree_first(tree));
	}
	s->alarm = first;
	s->lowerings = 0;
	kt4_store(&tree->board->alarm, first);
}

/* Mend the first key until it is true, for @steps at most. Returns whether it is. */
static bool mend_first(struct kt4_tree *tree, unsigned int steps)
{
	while (steps--) {
		if (kt4_tree_first(tree) == KTIMER4_NEVER || kt4_tree_mend_first(tree, 1) >= 0)
			return true;
	}
	return false;
}

/* The first deadline itself, however long that takes to find. Then publish. */
__s64 kt4_schedule_find_first(struct kt4_schedule *s)
{
	if (!s->tree.nr_slots)
		return KTIMER4_NEVER;
	show_visit(s);
	kt4_tree_look(&s->tree);
	mend_first(&s->tree, ~0U);
	return kt4_tree_first(&s->tree);
}

/* Fire what is due by @limit, for one round. Returns whether it is worth going on. */
static bool expire_round(struct kt4_schedule *s, struct kt4_errand *errand, __s64 limit, int budget)
{
	unsigned int before = s->ready->count;
	bool more;

	for (;;) {
		more = s->tree.first.key >= kt4_key_of(limit) && s->ready->count < errand->wanted &&
		       errand->stale_steps < STALE_STEPS;
		if (!more || budget <= 0)
			break;
		if (!kt4_tree_fire(&s->tree, limit, s->ready, errand->wanted, &budget))
			errand->stale_steps += !!s->ready->count;
	}
	if (s->ready->count != before) {
		s->news = true;
		set_floor(s, limit);
	}
	return more;
}

/**
 * kt4_schedule_work() - do one bounded round of a visit
 * @s: the schedule
 * @errand: what the visit has come for
 * @now: the time, read afresh for each round
 *
 * Timers that fire are added to the end of the ready array.
 *
 * Return: whether the visit should let others in and then go on.
 */
bool kt4_schedule_work(struct kt4_schedule *s, struct kt4_errand *errand, __s64 now)
{
	struct kt4_tree *tree = &s->tree;

	if (!tree->nr_slots)
		return false;
	show_visit(s);
	if (kt4_schedule_check_clock(s, now))
		return true;
	/* Another visit's events may have been claimed while we let others in. */
	if (!s->ready->count)
		errand->stale_steps = 0;
	kt4_tree_look(tree);
	if (expire_round(s, errand, kt4_later(kt4_earlier(errand->due_by, now), tree->floor),
			 ROUND_COST))
		return true;

	if (s->ready->count) {
		if (unlikely(kt4_census_due(&s->census) <= now - CENSUS_WAIT_NS))
			kt4_census_round(&s->census, tree, now);
		/* A program whose visits all find events must sweep too. */
		if (!errand->slice_end && sweep_start(s) <= now - ahead(s) / 16)
			sweep_round(s, now);
		return false;
	}
	if (unlikely(s->census.pages_left || kt4_census_due(&s->census) <= now)) {
		errand->slice_end = errand->slice_end ?: kt4_after_by(now, SLICE_NS);
		if (kt4_census_round(&s->census, tree, now) && now < errand->slice_end)
			return true;
	}
	if (sweep_is_near(s, now)) {
		errand->slice_end = errand->slice_end ?: kt4_after_by(now, SLICE_NS);
		if (now < errand->slice_end) {
			sweep_round(s, now);
			return true;
		}
		s->next_slice = kt4_after_by(now, PAUSE_NS);
	} else if (s->rung || s->alarm <= now) {
		if (kt4_tree_first(tree) > s->swept)
			mend_first(tree, ROUND_COST / 4);
		alarm_reset(s);
		s->rung = false;
	}
	return false;
}

/**
 * kt4_schedule_step() - do the least that may spare the program a visit
 * @s: the schedule of a queue that has slots, and is not for one thread
 * @now: the time
 *
 * This is for an interrupt. It fires at most one leaf's timers.
 *
 * Return: whether nothing has fired and the first key is true and lies ahead. The
 * caller may then publish, and wait for that key.
 */
bool kt4_schedule_step(struct kt4_schedule *s, __s64 now)
{
	struct kt4_errand errand = { .wanted = KTIMER4_FETCH_MAX };
	unsigned int count = s->ready->count;

	show_visit(s);
	if (kt4_schedule_check_clock(s, now))
		return false;
	kt4_tree_look(&s->tree);
	return !expire_round(s, &errand, now, 1) && s->ready->count == count &&
	       mend_first(&s->tree, 1) && kt4_tree_first(&s->tree) > now;
}

static void publish_ready(struct kt4_schedule *s)
{
	const struct ktimer4_candidate *event = s->ready->events, *end = event + s->ready->count;
	struct ktimer4_board *board = s->tree.board;

	/* A reader that finds the same batch before and after has read no mixture. */
	s->batch = (s->batch | KTIMER4_BATCH_COUNT) + 1;
	kt4_store(&board->batch, s->batch);
	kt4_order_stores();
	for (struct ktimer4_candidate *to = board->ready; event < end; event++, to++) {
		kt4_store(&to->when, event->when);
		kt4_store(&to->slot, event->slot);
	}
	kt4_order_stores();
	s->batch += s->ready->count;
	kt4_store(&board->batch, s->batch);
	s->news = false;
}

/* Show the program its events, and set the alarm. This is also all that a sync needs. */
void kt4_schedule_publish(struct kt4_schedule *s, __s64 now)
{
	struct ktimer4_board *board = s->tree.board;
	__s64 first;

	if (!s->tree.nr_slots)
		return;
	show_visit(s);
	kt4_schedule_check_clock(s, now);
	kt4_census_update(&s->census, &s->tree, now);
	if (s->news)
		publish_ready(s);

	/* An alarm that is early is left to ring, or each timeout would cost a sync. */
	kt4_tree_look(&s->tree);
	first = kt4_tree_first(&s->tree);
	if (s->alarm <= now) {
		s->rung = true;
		alarm_reset(s);
	} else if (first < s->alarm) {
		/* Likewise, a run of ever earlier deadlines would cost a sync for each. */
		if (++s->lowerings > LOWERINGS && first - now > FAR_NS)
			first = now + (first - now) / 2;
		s->alarm = first;
	}
	kt4_store(&board->alarm, s->alarm);

	/* A key at the floor may stand for any earlier deadline. */
	first = s->alarm > s->tree.floor ? s->alarm : 1;
	/* Whoever sees these times also sees the events that came before them. */
	kt4_order_stores();
	kt4_store(&board->due, first);
	first = kt4_earlier(first, kt4_earlier(sweep_start(s), kt4_census_due(&s->census)));
	kt4_store(&board->call, s->census.asking ? 1 : first);
}
