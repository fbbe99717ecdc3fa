// SPDX-License-Identifier: GPL-2.0-only
/* The cost of single operations among many armed timers, none of which comes due. */
#include <sys/param.h>

#include "peer.h"

#define FAR		(24 * HOUR)
#define SPREAD_MS	100000
/* No two deadlines of a loop tie, even in a peer that counts milliseconds. */
#define STEP		MS
#define WAKES		200
/* The timers that check_calls() uses, some of which a small cell lacks. */
#define CHECKED		3
/* A linear peer gets as many operations as make about this many list steps. */
#define LINEAR_STEPS	10000000
#define LINEAR_MIN_OPS	16

/* Loops replay a script, so that they hold nothing but the calls. */
static struct step {
	uint32_t timer;
	union stamp when;
} *script;
static uint32_t steps;

static int64_t first, last;	/* bounds on the armed deadlines */
static int64_t arming;		/* how long it took to arm them all */
static int64_t due, lateness;
static bool awaited;

static void replay(void (*call)(uint32_t timer, union stamp when))
{
	for (const struct step *step = script, *end = step + steps; step < end; step++)
		call(step->timer, step->when);
	peer_flush();
}

static void replay_adds(void)
{
	replay(peer->add);
}

static void replay_moves(void)
{
	replay(peer->move);
}

static void replay_churn(void)
{
	const struct peer calls = *peer;

	for (const struct step *step = script, *end = step + steps; step < end; step++) {
		calls.add(step->timer, step->when);
		if (calls.stop)
			calls.stop(step->timer);
		calls.remove(step->timer);
	}
	peer_flush();
}

static void set_steps(void)
{
	steps = cell.ops;
	if (peer->linear)
		steps = MIN(steps, MAX(LINEAR_STEPS / cell.timers, LINEAR_MIN_OPS));
}

/* A deadline past all the others. */
static union stamp latest(void)
{
	return peer->common ? peer->common(2 * FAR) : stamp(last += STEP);
}

static void write_arm(void)
{
	first = now() + FAR;
	last = first + SPREAD_MS * MS;
	steps = cell.timers;
	for (uint32_t i = 0; i < steps; i++)
		script[i] = (struct step){ i, stamp(first + draw(SPREAD_MS * 1000) * US) };
}

static void write_extend(void)
{
	set_steps();
	for (uint32_t i = 0; i < steps; i++)
		script[i] = (struct step){ draw(cell.timers), latest() };
}

static void write_earlier(void)
{
	set_steps();
	for (uint32_t i = 0; i < steps; i++)
		script[i] = (struct step){ draw(cell.timers), stamp(first -= STEP) };
	if (first < now() + FAR / 2)
		give_up("too many operations: the deadlines would come due");
}

static void write_churn(void)
{
	set_steps();
	for (uint32_t i = 0; i < steps; i++)
		script[i] = (struct step){ cell.timers, latest() };
}

static void measure(const char *workload, void (*write)(void), void (*work)(void))
{
	int64_t syscalls;

	if (!wanted(workload))
		return;
	for (unsigned int trial = 0; trial < cell.trials; trial++) {
		int64_t start;

		write();
		start = now();
		peer_run(work);
		report(workload, "cost", (double)(now() - start) / steps);
	}
	/* In a run of its own, since counting makes system calls dearer. */
	write();
	syscalls = peer->linear ? -1 : count_syscalls(work);
	if (syscalls >= 0)
		report(workload, "syscalls", (double)syscalls / steps);
}

static void on_expiry(uint32_t timer)
{
	lateness = peer_lateness(due);
	if (timer || !awaited)
		fail("timer %u fired, and was not due", timer);
	awaited = false;
}

/* Timer 0 is the only one that ever fires. */
static void await(bool among_all)
{
	awaited = true;
	peer_flush();
	if (peer->wait_for && !among_all)
		peer->wait_for(0);
	while (awaited)
		peer->wait();
}

static void choose(void)
{
	peer_choose(cell.timers + CHECKED);
	expired = on_expiry;
	script = resident(MAX(cell.timers, cell.ops), sizeof(*script));
}

static void arm_all(void)
{
	int64_t start;

	peer->open(cell.timers + CHECKED);
	write_arm();
	start = now();
	peer_run(replay_adds);
	arming = now() - start;
	report("arm", "cost", (double)arming / steps);
}

static void populate(void)
{
	int64_t free_before = -1;

	choose();
	if (wanted("memory")) {
		settle();
		free_before = free_bytes();
	}
	arm_all();
	if (free_before >= 0) {
		settle();
		report("memory", "bytes", (double)(free_before - free_bytes()) / cell.timers);
	}
}

static void measure_wake(void)
{
	int64_t samples[WAKES];

	peer->remove(0);
	peer_flush();
	for (unsigned int i = 0; i < WAKES; i++) {
		due = now() + MS;
		peer->add(0, stamp(due));
		await(false);
		samples[i] = lateness;
		peer_release(0);
	}
	peer->add(0, stamp(first));
	peer_flush();
	report_lateness("wake", samples, WAKES);
}

/*
 * Make the timers like those of a server that has run for a while: each has been extended,
 * by the common timeout if the peer has one, and has then outlived its old deadline.
 */
static void age(void)
{
	/* No peer takes this long to move each timer twice. */
	int64_t soon = now() + 50 * MS + 8 * arming;

	for (uint32_t timer = 0; timer < cell.timers; timer++)
		peer->move(timer, stamp(soon));
	for (uint32_t timer = 1; timer < cell.timers; timer++)
		peer->move(timer, latest());
	due = soon + MS;
	peer->move(0, stamp(due));
	await(true);
	peer_release(0);
	peer->add(0, latest());
	peer_flush();
}

/*
 * The loops ignore results, as libev has none. So show that their calls work:
 * of timers moved close, those then extended or removed must not fire.
 */
static void check_calls(void)
{
	int64_t soon = now() + 50 * MS + (peer->linear ? cell.timers * US : 0);

	due = soon + MS;
	for (uint32_t timer = cell.timers; timer < CHECKED; timer++)
		peer->add(timer, stamp(last));
	peer_flush();
	for (uint32_t timer = 0; timer < CHECKED; timer++)
		peer->move(timer, stamp(timer ? soon : due));
	peer->move(1, stamp(last));
	peer_flush();
	peer->remove(2);
	await(true);
}

void run_operations(void)
{
	populate();
	if (wanted("wake"))
		measure_wake();
	if (wanted("churn")) {
		/* The first round makes the one extra timer that the others reuse. */
		write_churn();
		steps = 1;
		replay_churn();
	}
	measure("churn", write_churn, replay_churn);
	measure("earlier", write_earlier, replay_moves);
	if (wanted("extend") && !peer->linear)
		age();
	measure("extend", write_extend, replay_moves);
	check_calls();
}

/* Counting needs a run of its own, and so a queue of its own. */
void run_arm_calls(void)
{
	int64_t syscalls;

	choose();
	peer->open(cell.timers + CHECKED);
	write_arm();
	syscalls = count_syscalls(replay_adds);
	if (syscalls >= 0)
		report("arm-calls", "syscalls", (double)syscalls / steps);
}

void run_extend_fresh(void)
{
	choose();
	arm_all();
	measure("extend-fresh", write_extend, replay_moves);
	check_calls();
}

void run_scale(void)
{
	scale_processes(&(struct scaling){ "scale", populate, write_extend, replay_moves });
}
