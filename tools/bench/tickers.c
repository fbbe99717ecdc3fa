// SPDX-License-Identifier: GPL-2.0-only
/* Tickers that come due together. A peer with none re-arms one-shots from the handler. */
#include <sys/param.h>

#include "peer.h"

/* Equal deadlines would spare a heap its sifting. */
#define WIDTH		US
#define ROUNDS		3

static uint16_t *lead;		/* by which each timer is ahead of the round */
static uint8_t *beats;
static uint8_t rounds;		/* that are over */
static uint32_t remaining;
static int64_t period, due, finished;

static void on_beat(uint32_t timer)
{
	if (beats[timer]++ != rounds)
		fail("timer %u had two beats in a period", timer);
	if (remaining-- == cell.timers)
		peer_lateness(due - WIDTH);
}

static void on_one_shot(uint32_t timer)
{
	on_beat(timer);
	peer->move(timer, stamp(due + period - lead[timer]));
}

static void claim_round(void)
{
	/* Do not charge a peer for the rounding of its sleep. */
	if (peer->coarse)
		sleep_until(due + peer->clock_error);
	for (remaining = cell.timers; remaining;)
		peer->wait();
	peer_flush();
	finished = now();
	rounds++;
	due += period;
}

void run_tickers(void)
{
	int64_t free_before, before, claiming = 0, syscalls;

	peer_choose(cell.timers);
	lead = resident(cell.timers, sizeof(*lead));
	beats = resident(cell.timers, sizeof(*beats));
	expired = peer->repeat ? on_beat : on_one_shot;
	settle();
	free_before = free_bytes();
	peer->open(cell.timers);
	period = 200 * MS + cell.timers * 8 * US;
	due = roundup(now() + period, MS);
	for (uint32_t timer = 0; timer < cell.timers; timer++) {
		lead[timer] = draw(WIDTH);
		if (peer->repeat)
			peer->repeat(timer, stamp(due - lead[timer]), period);
		else
			peer->add(timer, stamp(due - lead[timer]));
	}
	peer_flush();
	claim_round();

	before = busy_time();
	for (unsigned int i = 0; i < ROUNDS; i++) {
		int64_t from = due + peer->clock_error;

		claim_round();
		claiming += finished - from;
	}
	if (before >= 0)
		report("tickers", "total", (double)(busy_time() - before) / ROUNDS / cell.timers);
	report("tickers", "cost", (double)claiming / ROUNDS / cell.timers);
	if (free_before >= 0)
		report("tickers", "bytes", (double)(free_before - free_bytes()) / cell.timers);
	syscalls = count_syscalls(claim_round);
	if (syscalls >= 0)
		report("tickers", "syscalls", (double)syscalls / cell.timers);
}
