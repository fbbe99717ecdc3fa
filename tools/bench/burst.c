// SPDX-License-Identifier: GPL-2.0-only
/* Work that comes all at once: what it costs, and what it does to a neighbour. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "peer.h"

/* Ample time to create and arm one timer, for the slowest peer. */
#define ARM_ALLOWANCE	(15 * US)
/* Equal deadlines would spare a heap its sifting. */
#define BURST_WIDTH	US

static bool *seen;
static uint32_t remaining;
static int64_t due, finished;

static struct {
	pthread_t thread;
	int64_t from, worst;
	atomic_bool done;
} neighbour;

/* Its naps are short beside any stall that matters, and keep no rhythm. */
static void *nap(void *unused)
{
	for (int64_t deadline = neighbour.from; !neighbour.done;) {
		int64_t woke;

		sleep_until(deadline);
		woke = now();
		neighbour.worst = MAX(neighbour.worst, woke - deadline);
		deadline = woke + 10 * US + draw(20 * US);
	}
	return unused;
}

/* Start a real-time thread on this CPU. */
static void neighbour_start(int64_t from)
{
	struct sched_param param = { .sched_priority = 50 };
	pthread_attr_t attr;

	neighbour.from = from;
	pthread_attr_init(&attr);
	pthread_attr_setinheritsched(&attr, PTHREAD_EXPLICIT_SCHED);
	pthread_attr_setschedpolicy(&attr, SCHED_FIFO);
	pthread_attr_setschedparam(&attr, &param);
	errno = pthread_create(&neighbour.thread, &attr, nap, NULL);
	if (errno)
		call_failed("a SCHED_FIFO thread", errno);
}

static void neighbour_start_now(void)
{
	neighbour_start(now() + 10 * MS);
	sleep_until(neighbour.from + MS);
}

static void neighbour_report(const char *workload)
{
	neighbour.done = true;
	pthread_join(neighbour.thread, NULL);
	report(workload, "max", neighbour.worst);
}

static void on_expiry(uint32_t timer)
{
	if (seen[timer])
		fail("timer %u fired twice", timer);
	seen[timer] = true;
	if (remaining == cell.timers)
		peer_lateness(due - BURST_WIDTH);
	if (!--remaining)
		finished = now();
}

/* @again reuses the timers of the last burst, where the peer still has them. */
static void arm_burst(bool again)
{
	void (*arm)(uint32_t, union stamp) = again && peer->release ? peer->move : peer->add;

	seen = resident(cell.timers, sizeof(*seen));
	remaining = cell.timers;
	due = roundup(now() + 100 * MS + cell.timers * ARM_ALLOWANCE, MS);
	for (uint32_t timer = 0; timer < cell.timers; timer++)
		arm(timer, stamp(due - draw(BURST_WIDTH)));
	peer_flush();
	if (now() > due - 20 * MS)
		give_up("arming took too long");
}

/* Returns when the burst began, for this peer. */
static int64_t claim_burst(void)
{
	int64_t from = due + peer->clock_error;

	/* Do not charge a peer for the rounding of its sleep. */
	if (peer->coarse)
		sleep_until(from);
	while (remaining)
		peer->wait();
	return from;
}

void run_burst(void)
{
	peer_choose(cell.timers);
	expired = on_expiry;
	peer->open(cell.timers);
	if (wanted("expire")) {
		int64_t from;

		arm_burst(false);
		from = claim_burst();
		report("expire", "cost", (double)(finished - from) / cell.timers);
	}
	if (wanted("stall")) {
		arm_burst(wanted("expire"));
		neighbour_start(due - MS);
		claim_burst();
		neighbour_report("stall");
	}
}

static void arm_far_off(void)
{
	int64_t first = now() + HOUR;

	peer_choose(cell.timers + 1);
	peer->open(cell.timers + 1);
	for (uint32_t timer = 0; timer < cell.timers; timer++)
		peer->add(timer, stamp(first + draw(100000000) * US));
	settle();
}

/* Only a plain queue's stops are zombies to the kernel, and force an adjust. */
void run_stall_adjust(void)
{
	int64_t adjusts, len, patience;

	if (cell.timers < 1000)
		give_up("needs a thousand timers");
	arm_far_off();
	adjusts = module_counter("forced_adjusts");
	len = module_counter("len");
	neighbour_start_now();
	for (uint32_t timer = 0; timer < cell.timers; timer += 3)
		peer->stop(timer);

	/* The adjust is over when the heap has shrunk, and then stopped shrinking. */
	patience = now() + 20 * SEC;
	for (int64_t before = len, after;; before = after) {
		/* Each call on the queue does a slice of it. */
		for (unsigned int i = 0; i < 1000; i++)
			peer->visit(1);
		after = module_counter("len");
		if (after == before && after <= len - cell.timers / 4)
			break;
		if (now() > patience)
			fail("the stopped timers stayed in the heap");
	}
	neighbour_report("stall-adjust");
	if (module_counter("forced_adjusts") == adjusts)
		fail("no adjust was forced");
}

void run_stall_close(void)
{
	int64_t len;

	arm_far_off();
	len = module_counter("len");
	neighbour_start_now();
	peer->close();
	/* Long enough for what close leaves to RCU and to workers. */
	sleep_until(now() + 100 * MS);
	neighbour_report("stall-close");
	/* Only a plain queue's timers are counted there. */
	if (peer == &plain_peer && module_counter("len") > len - cell.timers / 2)
		fail("close left the timers in the heap");
}
