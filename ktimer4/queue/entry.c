// SPDX-License-Identifier: GPL-2.0-only
/*
 * A queue's one entry in the per-CPU heaps: the link between the two levels.
 *
 * When the entry expires, the tick examines the queue's first timer. If that
 * fires, or if the tick cannot tell what comes next, it calls the queue's
 * watchers and leaves the entry unarmed until one of them visits. So a
 * queue costs others one interrupt for each visit, or for each time that its owner
 * moves its first timer, however many timers it has.
 *
 * The entry rests while nobody relies on it: a program that is not watching finds
 * its events when it next visits, and a lone reader wakes itself.
 */

#include <linux/fs.h>
#include <linux/poll.h>

#include "engine/timer.h"
#include "engine/verify.h"
#include "queue/clock.h"
#include "queue/entry.h"
#include "queue/waiters.h"
#include "tick/isolation.h"

/* How long chores wait for an event to be claimed. */
#define CLAIM_NS	NSEC_PER_MSEC

/* After this many lowerings, an entry that is this far off is armed early. */
#define LOWERINGS	16
#define FAR_NS		NSEC_PER_SEC

enum entry_event {
	TICK_CALLS,		/* a timer has fired, or the tick has too much to do */
	TICK_REMINDS,		/* an event is unclaimed, or a plain queue has chores */
	TICK_PASSES,		/* it has only mended a stale key */
	WATCHER_ANSWERS,	/* one has come for events, or has just begun to watch */
	VISIT_LEAVES_DUE,	/* a visit ends, and due timers are left */
	VISIT_FIRES,		/* it has fired timers, and none is left */
	VISIT_PASSES,		/* it has fired none, and none is due */
	VISIT_IS_ALONE,		/* it leaves no watcher that needs waking */
	ENTRY_EVENTS
};

#define ARMED		KT4_ENTRY_ARMED
#define CALLING		KT4_ENTRY_CALLING
#define RESTING		KT4_ENTRY_RESTING
#define POLL		KT4_TELL_POLLERS
#define ALL		(KT4_TELL_POLLERS | KT4_TELL_ASYNC)

/* For each event, from ARMED, CALLING and RESTING: the next state, and who is told. */
static const struct transition {
	u8 state;
	u8 tell;
} transitions[ENTRY_EVENTS][KT4_ENTRY_STATES] = {
	[TICK_CALLS]		= { { CALLING, ALL },	{ CALLING, ALL },	{ CALLING, ALL } },
	[TICK_REMINDS]		= { { ARMED, POLL },	{ CALLING, POLL },	{ ARMED, POLL } },
	[TICK_PASSES]		= { { ARMED },		{ CALLING },		{ ARMED } },
	[WATCHER_ANSWERS]	= { { RESTING },	{ RESTING },		{ RESTING } },
	[VISIT_LEAVES_DUE]	= { { CALLING, ALL },	{ CALLING },		{ CALLING, ALL } },
	[VISIT_FIRES]		= { { ARMED, ALL },	{ ARMED },		{ ARMED, ALL } },
	[VISIT_PASSES]		= { { ARMED },		{ ARMED },		{ ARMED } },
	[VISIT_IS_ALONE]	= { { RESTING },	{ RESTING },		{ RESTING } },
};

/* Returns who must be told. */
static unsigned int entry_move(struct kt4_queue *q, enum entry_event event)
{
	const struct transition *transition = &transitions[event][q->state];

	q->state = transition->state;
	return transition->tell;
}

/* The visitor may claim only some of the events, so the watchers must hear of the rest. */
void kt4_entry_answer(struct kt4_queue *q)
{
	entry_move(q, WATCHER_ANSWERS);
}

static struct kt4_base *machine_local(const struct kt4_queue *q)
{
	return kt4_local_base(KT4_WAKEUPS);
}

const struct kt4_platform kt4_machine = {
	.now = ktime_get,
	.local = machine_local,
};

/* Keep the counters of the queue's home in step with a plain queue's heap. */
static inline void show_counts(struct kt4_queue *q, u32 len, u32 zombies)
{
	if (len != q->shown_len)
		atomic_long_add((long)len - q->shown_len, &q->home->runner.queued);
	if (zombies != q->shown_zombies)
		atomic_long_add((long)zombies - q->shown_zombies, &q->home->runner.queued_zombies);
	q->shown_len = len;
	q->shown_zombies = zombies;
}

/* Make the calling CPU the queue's home. Returns whether that changed it. */
static bool move_home(struct kt4_queue *q)
{
	struct kt4_base *local = q->platform->local(q);

	if (local == q->home)
		return false;
	/* An isolated CPU takes no interrupts for timers that a housekeeping CPU has. */
	if (q->had_timers && kt4_cpu_isolated(local->cpu) && !kt4_cpu_isolated(q->home->cpu))
		return false;
	show_counts(q, 0, 0);
	q->home = local;
	q->base.cpu = local->cpu;
	return true;
}

static void entry_route(struct kt4_queue *q, s64 now)
{
	s64 wake = q->base.wake;

	/* A step back must not put off a recheck. */
	if (q->recheck != KT4_NEVER)
		wake = min(wake, now + KT4_RECHECK_NS);
	kt4_timer_arm(&q->entry, kt4_relay_route(&q->relay, q->home->cpu, wake, now), 0, KT4_ALWAYS,
		      q->home);
}

static void entry_reroute(struct kt4_queue *q)
{
	entry_route(q, kt4_queue_now(q));
}

static void entry_arm(struct kt4_queue *q, s64 wake)
{
	q->base.wake = wake;
	if (unlikely(kt4_clock_jumps(q)))
		entry_route(q, q->base.now);
	else
		kt4_timer_arm(&q->entry, kt4_queue_machine_time(q, wake), 0, KT4_ALWAYS, q->home);
}

/*
 * When to check that a wake-up has had its effect. The reader that got it may be
 * kept from running, be killed, or never claim its event.
 */
static s64 recheck_time(struct kt4_queue *q)
{
	if (list_empty(&q->readers) || (!q->ready.count && q->state != CALLING))
		q->recheck = KT4_NEVER;
	else if (q->recheck == KT4_NEVER)
		q->recheck = q->base.now + KT4_RECHECK_NS;
	return q->recheck;
}

/*
 * A run of ever earlier deadlines would move the tick for each. So after a few, the
 * entry is armed for half way there, and is left to expire.
 */
static s64 entry_time(struct kt4_queue *q, s64 wake)
{
	s64 now = q->base.now;

	if (wake >= q->base.wake)
		return q->lowerings > LOWERINGS && q->base.wake > now ? q->base.wake : wake;
	if (wake - now > FAR_NS && ++q->lowerings > LOWERINGS)
		return now + (wake - now) / 2;
	return wake;
}

/* Arm the entry for @wake, or sooner for a recheck; every change to the queue ends here. */
static __always_inline void entry_set(struct kt4_queue *q, s64 wake, bool move_here)
{
	bool moved;

	wake = min(wake, recheck_time(q));
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		kt4_readers_retime(q, wake);
	moved = move_here && wake != KT4_NEVER && move_home(q);
	if (q->state == RESTING)
		wake = moved ? KT4_NEVER : q->base.wake;
	else
		wake = entry_time(q, wake);
	if (moved || wake != q->base.wake)
		entry_arm(q, wake);
	q->had_timers = q->base.heap.len || kt4_queue_due(q) != KT4_NEVER;
	show_counts(q, q->base.heap.len, kt4_base_zombies(&q->base));
	kt4_verify_debug(&q->base);
}

/* Whether a watcher relies on the entry to wake it at @wake. */
static bool watched(struct kt4_queue *q, s64 wake)
{
	/* Whoever starts to watch after this visits first. */
	if (waitqueue_active(&q->pollers) || READ_ONCE(q->fasync))
		return true;
	return !list_empty(&q->readers) && !kt4_lone_reader_wakes(q, wake);
}

/*
 * End a visit. The entry joins this CPU if the visit made it earlier, or was reading.
 * Returns who must be told.
 */
unsigned int kt4_entry_update(const struct kt4_visit *visit)
{
	struct kt4_queue *q = visit->q;
	enum entry_event event = q->fired != visit->fired ? VISIT_FIRES : VISIT_PASSES;
	s64 due = kt4_queue_due(q), now = q->base.now, wake;
	unsigned int who;

	/* A visit that has an event does few chores, so give that time to go. */
	wake = max(kt4_queue_chores_due(q), q->ready.count ? now + CLAIM_NS : 0);
	wake = min(wake, due);
	if (!visit->polling && !watched(q, wake)) {
		who = entry_move(q, VISIT_IS_ALONE);
		entry_set(q, wake, visit->reading || !q->had_timers);
		return who;
	}
	if (due <= now && !q->kind->tick_suffices(q)) {
		event = VISIT_LEAVES_DUE;
		wake = KT4_NEVER;
	}
	who = entry_move(q, event);
	entry_set(q, wake, visit->reading || wake < q->base.wake);
	return who;
}

/*
 * Pollers are woken without a key, so that each calls ->poll, and so visits, in its
 * own time. EPOLLEXCLUSIVE ones are all woken too: the queue calls no more until
 * a visit, so one that never came would leave the others waiting.
 */
void kt4_queue_tell(struct kt4_queue *q, unsigned int who)
{
	/* A poller joins the wait queue before it takes the queue's lock. */
	if ((who & KT4_TELL_POLLERS) && waitqueue_active(&q->pollers))
		wake_up_all(&q->pollers);
	if (who & KT4_TELL_ASYNC)
		kill_fasync(&q->fasync, SIGIO, POLL_IN);
}

/* What the tick finds for a queue, which has @events unclaimed. Sets *@wake. */
static __always_inline enum entry_event entry_examine(struct kt4_queue *q, bool events, s64 *wake)
{
	s64 now = q->base.now, chores;

	*wake = KT4_NEVER;
	if (kt4_queue_due(q) <= now && q->kind->tick(q))
		return TICK_CALLS;
	chores = kt4_queue_chores_due(q);
	if (chores <= now && kt4_queue_mapped(q))
		return TICK_CALLS;

	/* A plain queue's signal means an event, so it gets none for chores and stays armed. */
	*wake = chores <= now ? kt4_queue_due(q) : min(chores, kt4_queue_due(q));
	if (chores <= now)
		kt4_readers_wake_one(q);
	/* A visit may have fired a timer, and been preempted before it told anyone. */
	return chores <= now || (events && q->state != CALLING) ? TICK_REMINDS : TICK_PASSES;
}

/* What the tick does for a queue. Returns who must be told. */
static __always_inline unsigned int entry_serve(struct kt4_queue *q)
{
	bool events = q->kind->prune(q), recheck = q->recheck <= q->base.now;
	enum entry_event event;
	unsigned int who;
	s64 wake;

	event = entry_examine(q, events, &wake);
	who = entry_move(q, event);
	if (event == TICK_CALLS || (recheck && (events || q->state == CALLING)))
		kt4_readers_wake_one(q);
	if (recheck)
		q->recheck = KT4_NEVER;
	entry_set(q, wake, false);
	return who;
}

/* For a poller that may not visit: do what the tick was spared. Returns who must be told. */
unsigned int kt4_entry_catch_up(struct kt4_queue *q)
{
	if (q->state != RESTING)
		return 0;
	q->base.now = kt4_queue_now(q);
	return entry_serve(q);
}

/* If the queue's clock @jumps, the tick's time says nothing of the queue's. */
static __always_inline void entry_run(struct ktimer4 *entry, const struct ktimer4_expiry *expiry,
				      bool jumps)
{
	struct kt4_queue *q = container_of(entry, struct kt4_queue, entry);
	struct kt4_base *base = &q->base;
	unsigned int who = 0;
	unsigned long flags;

	spin_lock_irqsave(&base->lock, flags);
	base->wake = KT4_NEVER;
	q->lowerings = 0;
	if (jumps) {
		base->now = kt4_queue_now(q);
		if (q->recheck != KT4_NEVER && q->recheck - base->now > KT4_RECHECK_NS)
			q->recheck = base->now;
	} else {
		base->now = max(base->now, expiry->deadline + expiry->delay + base->offset);
	}
	if (!q->shutdown)
		who = entry_serve(q);
	spin_unlock_irqrestore(&base->lock, flags);
	kt4_queue_tell(q, who);
}

static void entry_expired(struct ktimer4 *entry, const struct ktimer4_expiry *expiry)
{
	entry_run(entry, expiry, false);
}

static void entry_relayed(struct ktimer4 *entry, const struct ktimer4_expiry *expiry)
{
	entry_run(entry, expiry, true);
}

/* The queue now has a clock that jumps. Its entry has never been armed. */
void kt4_entry_follow_clock(struct kt4_queue *q)
{
	q->entry.fn = entry_relayed;
	kt4_relay_init(&q->relay, q, entry_reroute);
}

void kt4_entry_init(struct kt4_queue *q)
{
	static struct lock_class_key key;

	kt4_timer_init(&q->entry, entry_expired, KT4_INTERNAL | KT4_FOLLOWS);
	lockdep_init_map(&q->entry.map, "ktimer4 queue entry", &key, 0);
	q->home = q->platform->local(q);
	q->recheck = KT4_NEVER;
}

/* Call after setting q->shutdown. On return the tick has finished with the queue. */
void kt4_entry_delete(struct kt4_queue *q)
{
	spin_lock_irq(&q->base.lock);
	show_counts(q, 0, 0);
	spin_unlock_irq(&q->base.lock);

	kt4_relay_cancel(&q->relay);
	kt4_timer_delete(&q->entry, q->home);
	kt4_timer_wait_callback(&q->entry);
}
