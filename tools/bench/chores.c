// SPDX-License-Identifier: GPL-2.0-only
/*
 * The chores that calls leave: what they cost, and how long they hold up the event loop.
 * Deadlines are near enough to wait for, and none is let come due. Each timer is moved
 * exactly once, which is the worst case: in a server, many extensions share one sweep.
 */
#include "peer.h"

/* A loop stops this far short of the first true deadline. */
#define MARGIN		(20 * MS)

static struct step {
	uint32_t timer;
	union stamp when;
} *script;

static void on_expiry(uint32_t timer)
{
	fail("timer %u fired, and was not due", timer);
}

static void nothing(void)
{
}

static void open_loop(void)
{
	peer_choose(cell.timers + 1);
	script = resident(cell.timers, sizeof(*script));
	expired = on_expiry;
	source_open();
	peer->open(cell.timers + 1);
}

/* Give each timer a random deadline in the @width after @from. */
static void write_random(int64_t from, int64_t width)
{
	for (uint32_t i = 0; i < cell.timers; i++)
		script[i] = (struct step){ i, stamp(from + draw(width / US) * US) };
}

/* Give each timer, in scattered order, a deadline @step beyond the last one's. */
static void write_steps(int64_t from, int64_t step)
{
	for (uint32_t i = 0; i < cell.timers; i++)
		script[i] = (struct step){ scattered(i), stamp(from + i * step) };
}

static void replay(void (*call)(uint32_t timer, union stamp when))
{
	for (const struct step *step = script, *end = step + cell.timers; step < end; step++)
		call(step->timer, step->when);
}

static void churn(uint32_t unused, union stamp when)
{
	(void)unused;
	peer->add(cell.timers, when);
	if (peer->stop)
		peer->stop(cell.timers);
	peer->remove(cell.timers);
}

/* All that the CPU does from the first call to @until, less what it does when idle. */
static void measure(const char *workload, void (*call)(uint32_t timer, union stamp when),
		    int64_t until, double background)
{
	int64_t start = now(), before = busy_time();

	replay(call);
	source_await(until, nothing);
	report(workload, "cost",
	       (busy_time() - before - background * (until - start)) / cell.timers);
}

void run_totals(void)
{
	/* Ample for a call on each timer, and for what those put off. */
	int64_t span = 200 * MS + cell.timers * 10 * US, first;
	double background;

	open_loop();
	settle();
	background = (double)busy_for(span) / span;
	source_await(now(), nothing);

	first = now() + 8 * span;
	write_random(first, span);
	measure("arm-total", peer->add, first - 4 * span, background);
	if (!wanted("churn-total") && !wanted("extend-total") && !wanted("earlier-total"))
		return;

	write_steps(first + span, US);
	measure("churn-total", churn, first - span, background);

	/* Every key goes stale, for the sake of one extension each. */
	write_steps(first + HOUR, MS);
	measure("extend-total", peer->move, first + span + MARGIN, background);

	first = now() + span;
	write_steps(first + cell.timers * US, -US);
	measure("earlier-total", peer->move, first - MARGIN, background);
}

/* The source is always readable, so it waits for as long as a round of the loop takes. */
static void spin_until(int64_t time)
{
	while (now() < time)
		source_await(1, nothing);
}

/* The loop runs with every timer newly armed, and then finds every key stale. */
void run_hold_up(void)
{
	int64_t span = 20 * MS + cell.timers * US, first;

	open_loop();
	settle();
	source_await(now(), nothing);
	first = now() + 4 * span;
	write_random(first, span / 4);
	replay(peer->add);
	source_held = 0;
	spin_until(first - span);
	write_steps(first + HOUR, MS);
	replay(peer->move);
	spin_until(first + span / 2);
	report("hold-up", "held", source_held);
}
