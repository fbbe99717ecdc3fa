// SPDX-License-Identifier: MIT
/*
 * Running handlers. A thread that is working through a batch is a dispatcher.
 * It is on its queue's list, and shows the id of each timer from before it claims
 * the event until the handler has returned. This is kept out of the slot, so that
 * a handler can arm, delete and reuse its timer as cheaply as any other.
 *
 * A dispatcher that has the queue to itself takes no lock between events. Any
 * thread that cares what it runs first makes it careful:
 *
 *	dispatcher			another thread, under dispatch_lock
 *	store running			store careful
 *	full barrier			full barrier
 *	load careful			load running
 *
 * So either the other thread sees the id, or the dispatcher takes the lock
 * before it claims that event.
 *
 * If a timer fires while its handler is running, the dispatcher that finds it
 * holds the event back: it makes the word dead, so that the back end stops offering
 * it but still releases its waiters, and keeps the fired word in the slot's key. The
 * handler's thread puts it back. If that thread was only about to claim the same
 * event, it claims it all the same.
 */

#include <pthread.h>
#include <sys/param.h>

#include "claim.h"
#include "fork.h"
#include "jump.h"
#include "timer.h"

/* Other threads touch it only under dispatch_lock. */
struct dispatcher {
	struct kt4_queue *q;
	struct dispatcher *next, **link;
	__aligned_u64 running;	/* a timer, or 0 */
	kt4_id held;		/* a timer whose event waits for us to move on, or 0 */
	struct wait *waits;	/* so do these */
	struct dispatcher *outer;	/* whose handler called us */
	uint32_t thread;
	bool careful;		/* take the lock before each event */
};

/*
 * A kt4_delete_sync() that waits for a handler. The gate is a lock that starts out as
 * held by the handler's thread, so waiting for it lends that thread our priority.
 */
struct wait {
	struct lock gate;
	uint32_t thread;
	struct wait *next_for_handler;	/* dispatch_lock */
	struct wait *next_in_process;	/* kt4__process_lock */
};

static struct wait *all_waits;

/* The dispatcher whose handler this thread is in. It is only ever compared. */
static __thread struct dispatcher *innermost __fast_tls;

/*
 * Under dispatch_lock. Returns the dispatcher that is running @id, which is now
 * careful. One that has yet to put back another timer's event is on its way to
 * the lock, and has not begun.
 */
static struct dispatcher *find_running(const struct kt4_queue *q, kt4_id id)
{
	for (struct dispatcher *d = q->own->dispatchers; d; d = d->next) {
		if (!load(&d->careful))
			store_seq_cst(&d->careful, true);
		if (load_seq_cst(&d->running) == id && (!d->held || d->held == id))
			return d;
	}
	return NULL;
}

/* Returns false if the slot's word is no longer @when. */
static bool hold_event(struct kt4_queue *q, kt4_id id, __u64 when)
{
	uint32_t number = id_number(q, id);
	bool held;
	__u64 tag;

	if (slot_lock(q, id, &tag))
		return false;
	held = compare_swap(&q->slots[number].when, &when, KTIMER4_DEAD);
	if (held)
		store(&q->slots[number].key, when);
	slot_unlock(q, number, tag);
	return held;
}

/* Does nothing if the timer has been changed since, or its event has been claimed. */
static void put_event_back(struct kt4_queue *q, kt4_id id)
{
	uint32_t number = id_number(q, id);
	__u64 tag;

	if (slot_lock(q, id, &tag))
		return;
	if (load(&q->slots[number].when) == KTIMER4_DEAD)
		kt4__arm_unlock(q, number, tag, slot_when(q, number) & ~KTIMER4_FIRED);
	else
		slot_unlock(q, number, tag);
}

/* Drop dispatch_lock, and release what has waited for @self to move on to what it now runs. */
static void unlock_and_release(struct dispatcher *self)
{
	kt4_id held = self->held == load(&self->running) ? 0 : self->held;

	if (held)
		self->held = 0;
	/* Each takes dispatch_lock before it goes. */
	for (; unlikely(self->waits); self->waits = self->waits->next_for_handler)
		unlock(&self->waits->gate);
	queue_unlock(self->q, &self->q->own->dispatch_lock);

	if (held)
		put_event_back(self->q, held);
}

static noinline bool begin_carefully(struct dispatcher *self, kt4_id id, __u64 when)
{
	struct kt4_queue *q = self->q;
	struct dispatcher *other;

	queue_lock(q, &q->own->dispatch_lock);
	store(&self->running, 0);
	other = find_running(q, id);
	if (!other)
		store(&self->running, id);
	else if (hold_event(q, id, when))
		other->held = id;
	store(&self->careful, q->own->dispatchers->next || self->held == id || tsan_present());
	unlock_and_release(self);
	return !other;
}

/* Move on to @id, whose word was @when. Returns false if another thread is running it. */
static __always_inline bool begin(struct dispatcher *self, kt4_id id, __u64 when, bool solo)
{
	if (likely(!load(&self->careful))) {
		if (solo) {
			store(&self->running, id);
			return true;
		}
		store_seq_cst(&self->running, id);
		if (likely(!load_seq_cst(&self->careful)))
			return true;
	}
	return begin_carefully(self, id, when);
}

static void join(struct dispatcher *self)
{
	struct unforked *own = self->q->own;

	queue_lock(self->q, &own->dispatch_lock);
	self->next = own->dispatchers;
	self->link = &own->dispatchers;
	if (self->next)
		self->next->link = &self->next;
	own->dispatchers = self;
	/* ThreadSanitizer is told only of the order that locks make. */
	self->careful = self->next || tsan_present();
	queue_unlock(self->q, &own->dispatch_lock);
	innermost = self;
}

/* Also runs if a handler is cancelled, ends its thread or throws an exception. */
static void leave(void *dispatcher)
{
	struct dispatcher *self = dispatcher;

	innermost = self->outer;
	/* In a child that the handler forked, the other dispatchers' stacks are gone. */
	if (!self->q->own->open)
		return;

	queue_lock(self->q, &self->q->own->dispatch_lock);
	store(&self->running, 0);
	*self->link = self->next;
	if (self->next)
		self->next->link = self->link;
	unlock_and_release(self);
}

/* A call's handler, and the candidates that it is to be run on. */
struct round {
	kt4_handler *handler;
	void *arg;
	__u64 latest;		/* the word of the last deadline to handle, once fired */
	bool left_some;		/* since they were later */
	__u64 batch;
	unsigned int count;
	struct ktimer4_candidate found[KTIMER4_FETCH_MAX];
};

static __always_inline int run_handlers(struct dispatcher *self, struct round *round, bool solo)
{
	const struct ktimer4_candidate *found = round->found, *end = found + round->count;
	struct kt4_queue *q = self->q;
	struct kt4_event event;
	int handled = 0;

	/* A handler may shut the queue down, or fork. */
	for (; found < end && found->slot < queue_limit(q); found++) {
		uint32_t number = found->slot;
		__u64 tag = load_acquire(&q->slots[number].tag);

		/* A slot that has fired again for the same time has a new place among ties. */
		if (solo) {
			if (slot_when(q, number) != found->when)
				continue;
			if (unlikely(load(&q->board->batch) != round->batch))
				break;
		}
		if (unlikely(found->when > round->latest)) {
			round->left_some |= load(&q->slots[number].when) == found->when;
		} else if (likely(begin(self, tag_id(tag, number), found->when, solo) &&
				  claim(q, number, tag, found->when, &event, solo))) {
			round->handler(round->arg, &event);
			handled++;
		}
	}
	return handled;
}

/* Returns how many of the candidates still had an event for us. */
static int run_round(struct kt4_queue *q, struct round *round)
{
	struct dispatcher self = { .q = q, .outer = innermost, .thread = thread_id() };
	int handled;

	join(&self);
	pthread_cleanup_push(leave, &self);
	handled = q->solo ? run_handlers(&self, round, true) : run_handlers(&self, round, false);
	pthread_cleanup_pop(true);
	if (!round->left_some && queue_limit(q))
		cursor_move(q, round->batch, round->batch);
	return handled;
}

/* Whether a fetch at @now, or with KT4_NEVER at this moment, may add to @round's candidates. */
static bool fetch_would_add(const struct kt4_queue *q, const struct round *round, int64_t now)
{
	if (round->count == KTIMER4_FETCH_MAX)
		return false;
	if (now == KT4_NEVER)
		return !round->count || load(&q->board->due) <= queue_clock(q);
	/* A visit that has put the time off since we copied them has begun a new batch. */
	return queue_limit(q) &&
	       (load_acquire(&q->board->call) <= now || load(&q->board->batch) != round->batch);
}

/* Handle deadlines up to @now, or with KT4_NEVER wait for any up to @until. */
static int dispatch(struct kt4_queue *q, kt4_handler *handler, void *arg, int64_t now,
		    int64_t until)
{
	int ret = events_enter(q, until > 0);
	struct round round;

	round.handler = handler;
	round.arg = arg;
	round.latest = KTIMER4_FIRED | now;
	round.left_some = false;
	while (ret > 0) {
		round.count = kt4__candidates(q, round.found, &round.batch);
		if (fetch_would_add(q, &round, now)) {
			ret = kt4__fetch(q, now, until);
			if (ret <= 0)
				return ret;
			round.count = kt4__candidates(q, round.found, &round.batch);
		} else if (!round.count) {
			return 0;
		}
		ret = round.count ? run_round(q, &round) : 0;
		if (ret || round.left_some)
			return ret;
		ret = queue_error(q) ?: 1;
	}
	return ret;
}

int kt4_dispatch(struct kt4_queue *q, kt4_handler *handler, void *arg, int64_t until_ns)
{
	return dispatch(q, handler, arg, KT4_NEVER, until_ns);
}

static noinline int dispatch_at_slow(struct kt4_queue *q, kt4_handler *handler, void *arg,
				     int64_t now)
{
	if (!queue_trusts_board(q))
		kt4__begin_round(q);
	return dispatch(q, handler, arg, MAX(now, 0), 0);
}

int kt4_dispatch_at(struct kt4_queue *q, kt4_handler *handler, void *arg, int64_t now_ns)
{
	const struct ktimer4_board *board = q->board;

	if (unlikely(!board_is_trusted(q)))
		return dispatch_at_slow(q, handler, arg, now_ns);
	if (likely(now_ns < load_acquire(&board->call) && load(&board->batch) == load(&q->cursor)))
		return 0;
	return dispatch(q, handler, arg, MAX(now_ns, 0), 0);
}

void kt4__forget_waits(void)
{
	all_waits = NULL;
}

/* Under kt4__process_lock: the thread whose handler @thread waits for, or 0. */
static uint32_t awaited_by(uint32_t thread)
{
	for (const struct wait *wait = all_waits; wait; wait = wait->next_in_process) {
		uint32_t owner = kt4__lock_owner(&wait->gate);

		if (wait->thread == thread)
			return owner == thread ? 0 : owner;
	}
	return 0;
}

/*
 * Returns false if @wait would close a cycle. No wait begins meanwhile, and none in a
 * chain that leads back to us can end, so the answer is exact.
 */
static bool begin_wait(struct wait *wait)
{
	uint32_t thread = kt4__lock_owner(&wait->gate);

	lock(&kt4__process_lock);
	while (thread && thread != wait->thread)
		thread = awaited_by(thread);
	if (!thread) {
		wait->next_in_process = all_waits;
		all_waits = wait;
	}
	unlock(&kt4__process_lock);
	return !thread;
}

static void end_wait(const struct wait *wait)
{
	struct wait **link = &all_waits;

	lock(&kt4__process_lock);
	while (*link != wait)
		link = &(*link)->next_in_process;
	*link = wait->next_in_process;
	unlock(&kt4__process_lock);
}

/* Drop dispatch_lock until @d has moved on. Returns 0 or -EDEADLK. */
static int wait_for_dispatcher(struct kt4_queue *q, struct dispatcher *d)
{
	struct wait wait = { { d->thread }, thread_id(), d->waits, NULL };

	if (!begin_wait(&wait))
		return -EDEADLK;
	d->waits = &wait;
	unlock(&q->own->dispatch_lock);
	lock(&wait.gate);
	end_wait(&wait);
	lock(&q->own->dispatch_lock);
	return 0;
}

/* A handler may delete its own timer, and need not wait for itself. */
static int wait_for_handler(struct kt4_queue *q, kt4_id id)
{
	struct dispatcher *d;
	int err = 0;

	/* Only the owner runs a solo queue's handlers, so there this never comes to a wait. */
	if (q->solo && !queue_is_mine(q))
		return load(&q->own->owner) ? -EPERM : 0;
	queue_lock(q, &q->own->dispatch_lock);
	while (!err && (d = find_running(q, id)) && d != innermost)
		err = wait_for_dispatcher(q, d);
	queue_unlock(q, &q->own->dispatch_lock);
	return err;
}

int kt4_delete_sync(struct kt4_queue *q, kt4_id id)
{
	int ret = kt4_delete(q, id);

	return !id || ret == -ECHILD ? ret : wait_for_handler(q, id) ?: ret;
}
