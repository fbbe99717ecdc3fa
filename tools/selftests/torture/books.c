// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>

#include "books.h"

/* A deadline's low bits carry the serial of its change, and a flag. Periods preserve them. */
#define SERIAL_MASK	1023
#define TICKER		1024
#define GRAIN		2048

static int64_t period_of(const struct life *life)
{
	return (int64_t)GRAIN << life->id % 16;
}

static unsigned int tick_clock(struct books *books)
{
	return ++books->clock;
}

static bool arms(enum verb verb)
{
	return verb == RESET || verb == PERIODIC;
}

static bool deletes(enum verb verb)
{
	return verb == DELETE || verb == DELETE_SYNC;
}

static void book_outcome(struct life *life, atomic_ulong *outcomes)
{
	++*outcomes;
	require(--life->open >= 0, "timer %#" PRIx64 ": an arming had two outcomes", life->id);
}

static void book_death(struct books *books, struct life *life)
{
	require(!atomic_exchange(&life->died, tick_clock(books)),
		"timer %#" PRIx64 " was deleted twice", life->id);
}

struct life *new_life(struct books *books)
{
	unsigned int n = books->nr_lives;

	do {
		if (n == MAX_LIVES)
			return NULL;
	} while (!atomic_compare_exchange_weak(&books->nr_lives, &n, n + 1));
	return &books->lives[n];
}

void book_after(struct books *books, struct life *life, int64_t delay)
{
	life->not_before = kt4_deadline(delay);
	life->doomed = true;
	life->open++;
	books->totals.armings++;
}

struct change begin_change(struct life *life, enum verb verb, int64_t deadline)
{
	struct change change = { .life = life, .verb = verb, .stale = life->died };
	unsigned int finished = life->finished;

	change.serial = ++life->started;
	change.alone = change.serial == finished + 1;
	change.deadline = (deadline & -GRAIN) | (change.serial & SERIAL_MASK);
	if (verb == PERIODIC) {
		change.deadline |= TICKER;
		change.period = period_of(life);
	}
	if (deletes(verb))
		life->doomed = true;
	/* Its event may be read before the call returns. */
	life->open += arms(verb);
	return change;
}

void end_change(struct books *books, const struct change *change, int result)
{
	struct life *life = change->life;

	if (result == -ENOENT) {
		require(life->doomed, "live timer %#" PRIx64 " was not found", life->id);
		life->open -= arms(change->verb);
		books->totals.stale_ids++;
	} else {
		require(result == 0 || result == 1, "change %d gave %d", change->verb, result);
		require(!change->stale, "stale id %#" PRIx64 " was accepted", life->id);
		books->totals.armings += arms(change->verb);
		if (result)
			book_outcome(life, &books->totals.cancellations);
		if (deletes(change->verb))
			book_death(books, life);
		else if (change->alone)
			life->floor = (uint64_t)tick_clock(books) << 32 | change->serial;
	}
	if (change->verb == DELETE_SYNC) {
		life->freed = true;
		require(!life->handling, "timer %#" PRIx64 " was freed under its handler",
			life->id);
	}
	life->finished++;
}

/* The event must not stem from an arming that was overridden before the read began. */
static void check_serial(struct life *life, int64_t deadline, unsigned int began)
{
	uint64_t floor = life->floor;
	unsigned int oldest = floor;

	require(floor >> 32 > began ||
		((deadline - oldest) & SERIAL_MASK) <= life->started - oldest,
		"timer %#" PRIx64 " delivered arming %d, which change %u had overridden",
		life->id, (int)(deadline & SERIAL_MASK), oldest);
}

bool book_event(struct books *books, const struct kt4_event *event, unsigned int began)
{
	int64_t late = kt4_now() - event->deadline_ns;
	struct life *life;
	bool tick = false;

	require(event->cookie < books->nr_lives, "unknown cookie %#" PRIx64, event->cookie);
	life = &books->lives[event->cookie];
	require(late >= 0, "timer %#" PRIx64 " was %" PRId64 " ns early", event->id, -late);
	require(!life->died || life->died > began, "deleted timer %#" PRIx64 " fired", event->id);

	if (life->not_before) {
		require(event->deadline_ns >= life->not_before, "a delay was cut short");
		book_death(books, life);
		life->id = event->id;
	} else {
		require(event->id == life->id, "timer %#" PRIx64 " has the cookie of %#" PRIx64,
			event->id, life->id);
		check_serial(life, event->deadline_ns, began);
		tick = event->deadline_ns & TICKER;
	}

	require(event->count >= 1 &&
		event->count - 1 <= (uint64_t)(tick ? late / period_of(life) : 0),
		"a count of %" PRIu64 " after %" PRId64 " ns", event->count, late);
	if (tick)
		books->totals.ticks++;
	else
		book_outcome(life, &books->totals.deliveries);
	return tick;
}

long outstanding(const struct totals *totals)
{
	return totals->armings - totals->cancellations - totals->deliveries;
}
