// SPDX-License-Identifier: GPL-2.0-only
/*
 * Deadlines that the kernel enforces. A guard stands over one slot of a mapped queue,
 * and acts when the slot comes due, with no help from the program. The queue's
 * schedule does not see that slot.
 *
 * The slot's key tells the program by when we will look at its word. The program
 * stores a deadline, loads the key, and calls SYNC only if the key is later. We store
 * the key and then load the word, so one of us sees the other. To act, we first take
 * the deadline out of the word with a compare-and-swap, which settles a race with a stop.
 *
 * A queue keeps its guards in order of their keys, and has one timer in a per-CPU heap
 * for the first. That timer deals with one guard. More than that, or an action that
 * sleeps, is left to a worker, in which the queues of a CPU take turns. So however many
 * of a queue's guards come due together, others wait for one turn.
 *
 * The queue's lock guards all that does not say otherwise.
 */

#include <linux/slab.h>

#include "compat.h"
#include "engine/timer.h"
#include "guard/guard.h"
#include "queue/clock.h"
#include "queue/entry.h"
#include "queue/life.h"
#include "queue/quota.h"
#include "queue/waiters.h"
#include "tick/isolation.h"

/* A worker starts on no further guard after this long. */
#define TURN_NS		(50 * NSEC_PER_USEC)

/* An action can sleep for as long as its user likes, so no user may have all the workers. */
#define WORKERS_PER_USER	16
#define CROWDED_NS		NSEC_PER_MSEC

/* The user's quota is charged for this many guards at a time, as it is for slots. */
#define QUOTA_STEP	16

struct kt4_guards {
	struct kt4_guard_hooks hooks;
	struct kt4_queue *q;		/* constant */
	struct kt4_table by_slot;	/* of pointers; grows under setup_lock */
	struct timerqueue_head by_key;
	u32 count;			/* until shutdown, under setup_lock too */
	u32 charged;			/* to the user's quota; under setup_lock alone */

	struct ktimer4 timer;
	enum kt4_class class;		/* the timer's; constant */
	struct kt4_base *home;		/* the timer's base */
	s64 wake;			/* what it is armed for, on CLOCK_MONOTONIC */
	s64 not_before;			/* the queue's next turn, likewise */
	bool running;			/* the timer or worker is, and then arms the timer */
	struct work_struct work;
	struct list_head working;	/* in at_work */
	struct kt4_relay relay;		/* the timer's */
};

static struct workqueue_struct *workers;

/* The queues whose turn it is. */
static LIST_HEAD(at_work);
static DEFINE_SPINLOCK(at_work_lock);

/* When this CPU's tasks will have had as much time as the turns that it has run. */
static DEFINE_PER_CPU(s64, even_at);

static struct kt4_guards *guards_of(const struct kt4_queue *q)
{
	return container_of(q->guards, struct kt4_guards, hooks);
}

static struct ktimer4_slot *slot_of(const struct kt4_guard *guard)
{
	return kt4_tree_slot(&guard->q->mapped.schedule.tree, guard->number);
}

static struct kt4_guard **place_of(const struct kt4_guards *set, u32 number)
{
	return kt4_table_item(&set->by_slot, struct kt4_guard *, number);
}

/* Under the queue's lock: the guard of slot @number, or NULL. */
struct kt4_guard *kt4_guard_find(const struct kt4_queue *q, u32 number)
{
	size_t page = number / (PAGE_SIZE / sizeof(struct kt4_guard *));

	if (!q->guards || number >= q->max_timers || !kt4_table_page(&guards_of(q)->by_slot, page))
		return NULL;
	return *place_of(guards_of(q), array_index_nospec(number, q->max_timers));
}

/* The guard with the first key, if that is @time or earlier. */
static struct kt4_guard *first_by(struct kt4_guards *set, s64 time)
{
	struct timerqueue_node *node = timerqueue_getnext(&set->by_key);

	return node && node->expires <= time ? container_of(node, struct kt4_guard, node) : NULL;
}

static s64 deadline_of(const struct kt4_guard *guard)
{
	u64 when = READ_ONCE(slot_of(guard)->when);

	return kt4_when_armed(when) ? when : KT4_NEVER;
}

/* Give @guard the key @key, unless its word no longer holds @deadline and needs an earlier one. */
static void set_key(struct kt4_guards *set, struct kt4_guard *guard, s64 deadline, s64 key)
{
	s64 seen;

	/* Pairs with the program's exchange of when and load of key. */
	smp_store_mb(slot_of(guard)->key, key);
	seen = deadline_of(guard);
	if (seen != deadline && seen < key) {
		key = seen;
		WRITE_ONCE(slot_of(guard)->key, key);
	}
	if (key == guard->node.expires)
		return;
	timerqueue_del(&set->by_key, &guard->node);
	guard->node.expires = key;
	timerqueue_add(&set->by_key, &guard->node);
}

/* An isolated CPU takes no interrupts for deadlines that another CPU has. */
static struct kt4_base *next_home(const struct kt4_guards *set, bool armed)
{
	return armed && kt4_cpu_isolated(raw_smp_processor_id()) ? set->home :
								   kt4_local_base(set->class);
}

/* The CLOCK_MONOTONIC time for which to arm the timer, so that it comes by @key. */
static s64 timer_time(struct kt4_guards *set, s64 key)
{
	if (!kt4_clock_jumps(set->q))
		return kt4_queue_machine_time(set->q, key);
	if (set->relay.expiry == KT4_NEVER)
		set->home = next_home(set, set->wake != KT4_NEVER);
	return kt4_relay_route(&set->relay, set->home->cpu, key, kt4_queue_now(set->q));
}

/* Make sure that the timer comes in time for the first key. One that is early is left to ring. */
static void guards_arm(struct kt4_guards *set)
{
	const struct kt4_guard *first = first_by(set, KT4_NEVER);
	s64 wake;

	if (!first || set->running)
		return;
	wake = max(timer_time(set, first->node.expires), set->not_before);
	if (wake >= set->wake)
		return;
	set->home = next_home(set, set->wake != KT4_NEVER || set->relay.expiry != KT4_NEVER);
	set->wake = wake;
	kt4_timer_arm(&set->timer, wake, 0, KT4_ALWAYS, set->home);
}

static void guard_look(struct kt4_guards *set, struct kt4_guard *guard)
{
	s64 deadline = deadline_of(guard);

	set_key(set, guard, deadline, deadline);
	guards_arm(set);
}

/* Put the event of a slot that has fired where the program's readers and pollers find it. */
static unsigned int post_event(struct kt4_queue *q, u32 number, u64 when)
{
	/* Only a queue of one slot gets here, so this event takes the place of any other. */
	q->ready.count = 0;
	kt4_ready_add(&q->ready, number, when);
	kt4_readers_wake_one(q);
	q->base.now = kt4_queue_now(q);
	return kt4_entry_update(&(struct kt4_visit){ .q = q, .fired = q->fired - 1 });
}

/* Take @deadline out of the guard's slot. Returns false if the program got there first. */
bool kt4_guard_claim(struct kt4_guard *guard, s64 deadline)
{
	u64 when = guard->action->leaves_event ? KTIMER4_FIRED | deadline : KTIMER4_IDLE;
	struct kt4_queue *q = guard->q;
	unsigned int who = 0;
	unsigned long flags;
	bool taken;

	spin_lock_irqsave(&q->base.lock, flags);
	taken = !q->shutdown && kt4_guard_find(q, guard->number) == guard;
	taken = taken && kt4_try_swap(&slot_of(guard)->when, deadline, when);
	if (taken) {
		trace_ktimer4_fire(slot_of(guard), q->base.cpu, deadline);
		this_cpu_inc(q->base.stats->fired);
		q->fired++;
		if (when)
			who = post_event(q, guard->number, when);
	}
	spin_unlock_irqrestore(&q->base.lock, flags);
	kt4_queue_tell(q, who);
	return taken;
}

static void guard_release(struct kref *ref)
{
	struct kt4_guard *guard = container_of(ref, struct kt4_guard, ref);

	guard->action->free(guard);
}

/* Enforce the first key if it is due, or mend it. Returns whether a worker should go on. */
static bool guards_step(struct kt4_guards *set, s64 now, bool may_sleep)
{
	struct kt4_guard *guard, *held = NULL;
	struct kt4_queue *q = set->q;
	s64 deadline, retry = 0;
	unsigned long flags;
	bool more;

	spin_lock_irqsave(&q->base.lock, flags);
	guard = q->shutdown ? NULL : first_by(set, now);
	deadline = guard ? deadline_of(guard) : KT4_NEVER;
	if (deadline <= now && (may_sleep || !guard->action->sleeps)) {
		held = guard;
		kref_get(&held->ref);
		spin_unlock_irqrestore(&q->base.lock, flags);
		retry = guard->action->enforce(guard, deadline, now);
		spin_lock_irqsave(&q->base.lock, flags);
		if (q->shutdown || kt4_guard_find(q, guard->number) != guard)
			guard = NULL;
		else if (!retry)
			deadline = deadline_of(guard);
	}
	if (guard)
		set_key(set, guard, deadline, retry ?: deadline);
	guard = q->shutdown ? NULL : first_by(set, now);
	more = guard && guard->action->sleeps;
	spin_unlock_irqrestore(&q->base.lock, flags);

	/* In the tick this is never the last reference: see guards_shutdown(). */
	if (held)
		kref_put(&held->ref, guard_release);
	return more;
}

/* The timer or the worker has finished, and the queue's next turn comes at @not_before. */
static void guards_rest(struct kt4_guards *set, s64 not_before)
{
	struct kt4_queue *q = set->q;
	unsigned long flags;

	spin_lock_irqsave(&q->base.lock, flags);
	set->running = false;
	set->not_before = not_before;
	if (!q->shutdown)
		guards_arm(set);
	spin_unlock_irqrestore(&q->base.lock, flags);
}

/*
 * Charge this CPU for a turn from @start to @end, and return when the queue may have
 * its next. That is after those that are waiting, so turns take half of a CPU in all.
 * A turn that seems very long has slept or been preempted.
 */
static s64 charge_turn(s64 start, s64 end)
{
	s64 charge = min_t(s64, end - start, 2 * TURN_NS), *even = get_cpu_ptr(&even_at), next;

	next = max(*even, end - charge) + 2 * charge;
	*even = next;
	put_cpu_ptr(&even_at);
	return next;
}

/* Returns false if the queue's user has too many workers already. */
static bool turn_begin(struct kt4_guards *set)
{
	const struct kt4_guards *other;
	unsigned int count = 0;

	spin_lock(&at_work_lock);
	list_for_each_entry(other, &at_work, working)
		count += uid_eq(other->q->uid, set->q->uid);
	if (count < WORKERS_PER_USER)
		list_add(&set->working, &at_work);
	spin_unlock(&at_work_lock);
	return count < WORKERS_PER_USER;
}

static void turn_end(struct kt4_guards *set)
{
	spin_lock(&at_work_lock);
	list_del(&set->working);
	spin_unlock(&at_work_lock);
}

static void guards_work(struct work_struct *work)
{
	struct kt4_guards *set = container_of(work, struct kt4_guards, work);
	s64 start = ktime_get(), end;
	bool more;

	if (!turn_begin(set))
		return guards_rest(set, charge_turn(start, ktime_get()) + CROWDED_NS);
	do {
		more = guards_step(set, kt4_queue_now(set->q), true);
		end = ktime_get();
	} while (more && end - start < TURN_NS);
	turn_end(set);
	guards_rest(set, charge_turn(start, end));
}

static void guards_expired(struct ktimer4 *timer, const struct ktimer4_expiry *expiry)
{
	struct kt4_guards *set = container_of(timer, struct kt4_guards, timer);
	struct kt4_queue *q = set->q;
	unsigned long flags;
	bool running;

	spin_lock_irqsave(&q->base.lock, flags);
	/* A sync may have armed the timer again on its way here. */
	running = set->running;
	set->running = true;
	set->wake = KT4_NEVER;
	spin_unlock_irqrestore(&q->base.lock, flags);

	if (running)
		return;
	if (guards_step(set, kt4_queue_now(q), false))
		queue_work(workers, &set->work);
	else
		guards_rest(set, expiry->deadline + expiry->delay + 1);
}

static bool guards_sync(struct kt4_queue *q, u32 number)
{
	struct kt4_guard *guard = kt4_guard_find(q, number);

	if (guard)
		guard_look(guards_of(q), guard);
	return guard;
}

static void guards_retime(struct kt4_queue *q)
{
	guards_arm(guards_of(q));
}

static void guard_unlink(struct kt4_guards *set, struct kt4_guard *guard)
{
	*place_of(set, guard->number) = NULL;
	timerqueue_del(&set->by_key, &guard->node);
	WRITE_ONCE(set->count, set->count - 1);
}

/* Make sure that the user's quota covers one more guard, which counts as @each timers. */
static int quota_cover(struct kt4_guards *set, u32 each)
{
	u32 needed = (READ_ONCE(set->count) + 1) * each;
	int granted;

	if (needed <= set->charged)
		return 0;
	granted = kt4_quota_charge(set->q->uid, QUOTA_STEP * each);
	if (granted < 0)
		return granted;
	set->charged += granted;
	return needed <= set->charged ? 0 : -EDQUOT;
}

static void quota_return(struct kt4_guards *set, u32 timers)
{
	kt4_quota_uncharge(set->q->uid, timers);
	set->charged -= timers;
}

/*
 * This does not wait for the worker, which may need a socket's lock. The holder of that
 * may be waiting in a page fault for our caller, munmap().
 */
static void guards_shutdown(struct kt4_queue *q)
{
	struct kt4_guards *set = guards_of(q);
	struct kt4_guard *guard;

	kt4_relay_cancel(&set->relay);
	kt4_timer_delete(&set->timer, set->home);
	kt4_timer_wait_callback(&set->timer);

	spin_lock_irq(&q->base.lock);
	while ((guard = first_by(set, KT4_NEVER))) {
		guard_unlink(set, guard);
		spin_unlock_irq(&q->base.lock);
		kref_put(&guard->ref, guard_release);
		cond_resched();
		spin_lock_irq(&q->base.lock);
	}
	spin_unlock_irq(&q->base.lock);

	mutex_lock(&q->setup_lock);
	quota_return(set, set->charged);
	mutex_unlock(&q->setup_lock);
}

static int guards_create(struct kt4_queue *q, enum kt4_class class)
{
	struct kt4_guards *set = kzalloc(sizeof(*set), KT4_QUEUE_GFP);
	static struct lock_class_key key;
	int err;

	if (!set)
		return -ENOMEM;
	set->hooks = (struct kt4_guard_hooks){ guards_sync, guards_retime, guards_shutdown };
	set->q = q;
	set->by_slot.lock = &q->base.lock;
	timerqueue_init_head(&set->by_key);
	kt4_timer_init(&set->timer, guards_expired, KT4_INTERNAL | KT4_FOLLOWS);
	lockdep_init_map(&set->timer.map, "ktimer4 guards", &key, 0);
	set->class = class;
	set->home = kt4_local_base(class);
	set->wake = KT4_NEVER;
	INIT_WORK(&set->work, guards_work);
	kt4_relay_init(&set->relay, q, guards_retime);

	spin_lock_irq(&q->base.lock);
	err = q->shutdown ? -ESHUTDOWN : 0;
	if (!err)
		q->guards = &set->hooks;
	spin_unlock_irq(&q->base.lock);
	if (err)
		kfree(set);
	return err;
}

/* Put @guard, or with NULL nothing, in the place of any guard with @action on slot @number. */
static int guard_replace(struct kt4_queue *q, u32 number, const struct kt4_action *action,
			 struct kt4_guard *guard)
{
	struct kt4_guard *old;
	int err;

	spin_lock_irq(&q->base.lock);
	old = kt4_guard_find(q, number);
	err = q->shutdown ? -ESHUTDOWN : old && old->action != action ? -EINVAL : 0;
	if (err)
		old = NULL;
	if (old) {
		guard_unlink(guards_of(q), old);
		WRITE_ONCE(slot_of(old)->key, KT4_NEVER);
	}
	if (guard && !err) {
		*place_of(guards_of(q), number) = guard;
		timerqueue_add(&guards_of(q)->by_key, &guard->node);
		guards_of(q)->count++;
		/* A watchdog comes before its slot. */
		if (number < q->nr_slots)
			guard_look(guards_of(q), guard);
	}
	spin_unlock_irq(&q->base.lock);
	if (old)
		kref_put(&old->ref, guard_release);
	return err;
}

/*
 * Under the queue's setup_lock, put @guard over its slot, in the place of one of its kind.
 * The queue's first guard chooses the @class of the timer. On failure @guard is freed.
 */
int kt4_guard_add(struct kt4_guard *guard, enum kt4_class class)
{
	size_t from = guard->number * sizeof(guard);
	struct kt4_queue *q = guard->q;
	int err = READ_ONCE(q->shutdown) ? -ESHUTDOWN : q->guards ? 0 : guards_create(q, class);

	lockdep_assert_held(&q->setup_lock);
	kref_init(&guard->ref);
	timerqueue_init(&guard->node);
	guard->node.expires = KT4_NEVER;
	err = err ?: quota_cover(guards_of(q), guard->action->quota) ?:
	      kt4_table_provide(&guards_of(q)->by_slot, from, from + sizeof(guard), NULL) ?:
	      guard_replace(q, guard->number, guard->action, guard);
	if (err)
		guard->action->free(guard);
	return err;
}

/*
 * Under the queue's setup_lock, take any guard with @action off slot @number. It can
 * then take no deadline, but may still act on one that it has taken.
 */
int kt4_guard_remove(struct kt4_queue *q, u32 number, const struct kt4_action *action)
{
	int err = guard_replace(q, number, action, NULL);
	struct kt4_guards *set = guards_of(q);

	if (err || !q->guards)
		return err;
	if (set->charged > (READ_ONCE(set->count) + 2 * QUOTA_STEP) * action->quota)
		quota_return(set, QUOTA_STEP * action->quota);
	return 0;
}

/* How many of the queue's guards have @action. */
u32 kt4_guards_count(struct kt4_queue *q, const struct kt4_action *action)
{
	const struct kt4_guard *first;
	u32 count;

	spin_lock_irq(&q->base.lock);
	first = q->guards ? first_by(guards_of(q), KT4_NEVER) : NULL;
	count = first && first->action == action ? guards_of(q)->count : 0;
	spin_unlock_irq(&q->base.lock);
	return count;
}

/* Call just before kt4_queue_destroy(). */
void kt4_guards_free(struct kt4_queue *q)
{
	if (!q->guards)
		return;
	kt4_queue_shutdown(q);
	cancel_work_sync(&guards_of(q)->work);
	kt4_table_free(&guards_of(q)->by_slot);
	kfree(guards_of(q));
	q->guards = NULL;
}

int __init kt4_guards_init(void)
{
	/* An action may sleep for as long as its program likes, and then takes up a place. */
	workers = alloc_workqueue("ktimer4_guards", WQ_HIGHPRI | WQ_PERCPU, WQ_MAX_ACTIVE);
	return workers ? 0 : -ENOMEM;
}

void kt4_guards_exit(void)
{
	destroy_workqueue(workers);
}
