// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whole programs in an event loop. Traffic arrives in bursts about a millisecond
 * apart, announced by a timerfd that stands for the sockets. The schedule is the
 * same for every peer, and each deadline counts from its burst's arrival.
 */
#include <sys/param.h>

#include "peer.h"

#define MAX_LAG			(250 * MS)
#define STAGGER			(30 * MS)
#define TIMEOUTS		3	/* the length of a job */

#define GATEWAY_TIMEOUT		(10 * SEC)
#define GATEWAY_PACKETS		20	/* for each connection in a timeout */
#define HEARTBEATS		3	/* likewise */
#define GATEWAY_RAMP		SEC	/* over which the connections open */
#define SILENT_PERCENT		1	/* in each timeout but the last */
#define HERD_SPACING		(20 * US)

#define WORKER_TIMEOUT		(5 * SEC)
#define WORKER_REPLY		(50 * MS)
#define CANCELLED_PERCENT	80

#define MIXED_REQUESTS		5	/* for each connection in a gateway's timeout */
#define MIXED_LENGTH		(2 * GATEWAY_TIMEOUT)
#define MIXED_SHORTEST		(100 * MS)
#define MIXED_LONGEST		(2 * SEC)
#define MIXED_REPLY		(5 * MS)
#define UNANSWERED_ONE_IN	100

static int64_t start, arrival, busy_before;
static int64_t *deadlines;	/* 0 once a timer is gone */
static bool *doomed;		/* left to expire */
static int64_t *samples;
static uint32_t doomed_count, expired_count;

static void on_expiry(uint32_t timer)
{
	int64_t late = peer_lateness(deadlines[timer]);

	if (!doomed[timer] || !deadlines[timer])
		fail("timer %u fired, and was not due", timer);
	samples[expired_count++] = late;
	deadlines[timer] = 0;
	peer_release(timer);
}

/* Where cells share a CPU, only a process's own time is its own. */
static int64_t spent(void)
{
	return cell.shares_cpu ? cpu_time() : busy_time();
}

static void job_open(uint32_t capacity)
{
	peer_choose(capacity);
	deadlines = resident(capacity, sizeof(*deadlines));
	doomed = resident(capacity, sizeof(*doomed));
	samples = resident(capacity, sizeof(*samples));
	expired = on_expiry;
	source_open();
	peer->open(capacity);
	/* In step, some neighbours would always ride on the others' wake-ups. */
	if (cell.shares_cpu)
		sleep_until(now() + cell.variant * STAGGER);
	busy_before = spent();
	start = now();
	arrival = start;
}

/* Serve expiries until @time, and then the traffic that arrives. */
static void burst_at(int64_t time, void (*traffic)(void))
{
	arrival = time;
	if (peer == &go_peer) {
		go_note_burst(time);
		traffic();
		return;
	}
	if (now() > time + MAX_LAG)
		give_up("cannot keep up with the traffic");
	source_await(time, traffic);
}

static void bursts(int64_t duration, void (*traffic)(void))
{
	while (arrival < start + duration)
		burst_at(arrival + MS / 2 + draw(MS), traffic);
}

/* How many of @count things, spread evenly over each @period, have come by now. */
static uint64_t so_far(uint64_t count, int64_t period)
{
	return count * ((arrival - start) / US) / (period / US);
}

static void add(uint32_t timer, int64_t deadline, union stamp when)
{
	deadlines[timer] = deadline;
	peer->add(timer, when);
}

static void doom(uint32_t timer)
{
	doomed[timer] = true;
	doomed_count++;
}

static void job_close(const char *workload, uint64_t units)
{
	if (peer == &go_peer)
		go_replay(units, doomed_count);
	if (busy_before >= 0)
		report(workload, "busy", (double)(spent() - busy_before) / units);
	if (peer != &none_peer && expired_count != doomed_count)
		fail("%u timers expired, not %u", expired_count, doomed_count);
	/* The neighbours would decide these. */
	if (cell.shares_cpu)
		return;
	report_lateness(workload, samples, expired_count);
	report(workload, "held", source_held);
}

static uint32_t *live;		/* the timers of the connections that still talk */
static uint32_t live_count;
static uint64_t packets;

/* Deliver packets until there have been @total: to anyone, or to each in turn. */
static void deliver(uint64_t total, bool in_turn)
{
	void (*move)(uint32_t, union stamp) = peer->move;
	int64_t deadline = arrival + GATEWAY_TIMEOUT;
	union stamp when = common_stamp(arrival, GATEWAY_TIMEOUT);

	for (; packets < total; packets++) {
		uint32_t timer = live[in_turn ? packets % live_count : draw(live_count)];

		deadlines[timer] = deadline;
		move(timer, when);
	}
}

static uint32_t opened;		/* connections so far, and so the next one's timer */

static uint32_t silent_each_timeout(void)
{
	return cell.timers * SILENT_PERCENT / 100;
}

static void connect_at(uint32_t *place, union stamp when)
{
	*place = opened;
	add(opened++, arrival + GATEWAY_TIMEOUT, when);
}

static void ramp_up(void)
{
	union stamp when = common_stamp(arrival, GATEWAY_TIMEOUT);

	while (live_count < MIN(cell.timers, 1 + so_far(cell.timers, GATEWAY_RAMP)))
		connect_at(&live[live_count++], when);
}

/* A new connection takes the place of each that falls silent. */
static void replace_silent(void)
{
	uint32_t each = silent_each_timeout();

	while (doomed_count < MIN(each * (TIMEOUTS - 1), so_far(each, GATEWAY_TIMEOUT))) {
		uint32_t *place = &live[draw(live_count)];

		doom(*place);
		connect_at(place, common_stamp(arrival, GATEWAY_TIMEOUT));
	}
}

static void heartbeats(void)
{
	deliver(so_far(cell.timers * HEARTBEATS, GATEWAY_TIMEOUT), true);
}

static void gateway_traffic(void)
{
	if (live_count < cell.timers)
		ramp_up();
	replace_silent();
	deliver(so_far(cell.timers * GATEWAY_PACKETS, GATEWAY_TIMEOUT), false);
}

static void heartbeat_traffic(void)
{
	if (live_count < cell.timers)
		ramp_up();
	replace_silent();
	heartbeats();
}

static void gateway(const char *workload, void (*traffic)(void))
{
	live = resident(cell.timers, sizeof(*live));
	job_open(cell.timers + silent_each_timeout() * (TIMEOUTS - 1));
	/* The last to fall silent needs a moment past its timeout. */
	bursts(TIMEOUTS * GATEWAY_TIMEOUT + MAX_LAG, traffic);
	job_close(workload, packets);
}

void run_gateway(void)
{
	gateway("gateway", gateway_traffic);
}

void run_gateway_heartbeat(void)
{
	gateway("gateway-heartbeat", heartbeat_traffic);
}

static int64_t herd_behind;	/* the next silent connection's deadline */

static void arm_herd(void)
{
	int64_t herd = start + GATEWAY_TIMEOUT;
	union stamp when = common_stamp(arrival, herd - arrival);

	herd_behind = herd + US;
	for (uint32_t timer = 0; timer < cell.timers; timer++) {
		if (timer % 100 >= 100 - SILENT_PERCENT) {
			add(timer, herd_behind, stamp(herd_behind));
			doom(timer);
			herd_behind += HERD_SPACING;
		} else {
			add(timer, herd, when);
			live[live_count++] = timer;
		}
	}
}

/* All connections share their first deadline, and the silent ones expire just behind it. */
void run_gateway_herd(void)
{
	live = resident(cell.timers, sizeof(*live));
	job_open(cell.timers);
	/* Traffic starts when even the slowest peer has armed them all. */
	start += MS + cell.timers * 15 * US;
	burst_at(arrival + MS, arm_herd);
	arrival = start;
	bursts(herd_behind + MAX_LAG - start, heartbeats);
	job_close("gateway-herd", packets);
}

static uint32_t sent, settled;	/* messages or requests */

static void worker_traffic(void)
{
	uint32_t total = cell.timers * TIMEOUTS;
	uint32_t in_flight = cell.timers * WORKER_REPLY / WORKER_TIMEOUT;
	uint64_t arrived = so_far(cell.timers, WORKER_TIMEOUT);
	union stamp when = common_stamp(arrival, WORKER_TIMEOUT);

	for (; sent < MIN(total, arrived); sent++)
		add(sent, arrival + WORKER_TIMEOUT, when);
	for (; settled < total && settled + in_flight < arrived; settled++) {
		if (draw(100) < CANCELLED_PERCENT)
			peer->remove(settled);
		else
			doom(settled);
	}
}

/* cell.timers messages arrive in each timeout. Most are soon answered. */
void run_worker(void)
{
	job_open(cell.timers * TIMEOUTS);
	bursts((TIMEOUTS + 1) * WORKER_TIMEOUT + MAX_LAG, worker_traffic);
	job_close("worker", sent);
}

static uint32_t requests;	/* in the whole job */
static uint32_t *timer_of;	/* each request */
/* The timers of answered requests are used again, the latest first, as memory would be. */
static uint32_t *spares, spare_count;

static void mixed_traffic(void)
{
	uint32_t rate = cell.timers * MIXED_REQUESTS;
	uint32_t in_flight = rate * MIXED_REPLY / GATEWAY_TIMEOUT;
	uint64_t arrived = so_far(rate, GATEWAY_TIMEOUT);

	if (live_count < cell.timers)
		ramp_up();
	deliver(MIN(requests, arrived), true);
	for (; sent < MIN(requests, arrived); sent++) {
		int64_t deadline = arrival + MIXED_SHORTEST + draw(MIXED_LONGEST - MIXED_SHORTEST);

		timer_of[sent] = spare_count ? spares[--spare_count] : opened++;
		add(timer_of[sent], deadline, stamp(deadline));
	}
	for (; settled < requests && settled + in_flight < arrived; settled++) {
		uint32_t timer = timer_of[settled];

		if (settled % UNANSWERED_ONE_IN) {
			peer->remove(timer);
			spares[spare_count++] = timer;
		} else {
			doom(timer);
		}
	}
}

/* Each request pushes back its connection's idle deadline, and has a timeout of its own. */
void run_mixed(void)
{
	requests = cell.timers * MIXED_REQUESTS * (MIXED_LENGTH / GATEWAY_TIMEOUT);
	live = resident(cell.timers, sizeof(*live));
	timer_of = resident(requests, sizeof(*timer_of));
	spares = resident(cell.timers, sizeof(*spares));
	job_open(2 * cell.timers + 1);
	bursts(MIXED_LENGTH + MIXED_LONGEST + MAX_LAG, mixed_traffic);
	job_close("mixed", requests);
}
