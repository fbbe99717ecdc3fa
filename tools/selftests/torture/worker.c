// SPDX-License-Identifier: GPL-2.0-only
/* The random things that a worker does to its team's queue. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include "team.h"
#include "util.h"

#define HOT_TIMERS	4
#define PARKED		64
#define BATCH		64
#define MIN_STEPS	200
/* In a library queue, some places hold channel timers, among them one of the hot ones. */
#define CHAN_SPACING	16
#define CHAN_PLACE	(HOT_TIMERS - 1)

struct worker {
	struct team *team;
	struct books *books;
	struct queue *q;
	struct dice dice;
	unsigned int began;		/* the books' clock before kt4_dispatch() */
	struct life *parked[PARKED];	/* armed far off by us, so ours to bring back */
};

/* Pass on a call's result, unless a planned shutdown ends this worker. */
static int unless_shut_down(struct team *team, int result)
{
	if (result == -ESHUTDOWN && team->shutting_down)
		pthread_exit(NULL);
	return result;
}

void create_timer(struct team *team, unsigned int place)
{
	struct life *life = new_life(&team->books);
	unsigned int cookie;
	kt4_id id;
	int ret;

	if (!life)
		return;
	cookie = life - team->books.lives;
	life->chan = queue_is_library(&team->q) && place % CHAN_SPACING == CHAN_PLACE;
	ret = life->chan ? kt4_create_chan(team->q.priv, cookie, &id) :
			   queue_create(&team->q, cookie, &id);
	require(!unless_shut_down(team, ret), "create gave %d", ret);
	life->id = id;
	team->living[place] = cookie;
}

void change_timer(struct team *team, struct life *life, enum verb verb, int64_t deadline)
{
	struct change c = begin_change(life, verb, deadline);
	struct queue *q = &team->q;
	int ret = verb == RESET ? queue_reset(q, life->id, c.deadline) :
		  verb == PERIODIC ? queue_reset_periodic(q, life->id, c.deadline, c.period) :
		  verb == STOP ? queue_stop(q, life->id) :
		  verb == DELETE ? queue_delete(q, life->id) : kt4_delete_sync(q->priv, life->id);

	end_change(&team->books, &c, unless_shut_down(team, ret));
}

/* Up to 130 ms, with every order of magnitude as likely */
static int64_t some_delay(struct worker *w)
{
	return roll(&w->dice, 1024 << roll(&w->dice, 18));
}

static int64_t some_deadline(struct worker *w)
{
	int64_t delay = some_delay(w);

	return kt4_now() + (roll(&w->dice, 8) ? delay : -delay);
}

static int64_t some_timeout(struct worker *w)
{
	return roll(&w->dice, 8) ? 0 : kt4_deadline(roll(&w->dice, 2 * MSEC));
}

/* Half of all calls go to a few timers, so that they collide. */
static unsigned int some_place(struct worker *w)
{
	return roll(&w->dice, roll(&w->dice, 2) ? HOT_TIMERS : w->team->population);
}

static struct life *life_at(struct worker *w, unsigned int place)
{
	return &w->books->lives[w->team->living[place % w->team->population]];
}

static struct life *some_life(struct worker *w)
{
	return life_at(w, some_place(w));
}

static void do_reset(struct worker *w)
{
	struct life *life = some_life(w);

	change_timer(w->team, life, roll(&w->dice, 8) ? RESET : PERIODIC, some_deadline(w));
}

static void do_stop(struct worker *w)
{
	change_timer(w->team, some_life(w), STOP, 0);
}

static enum verb some_delete(struct worker *w)
{
	return queue_is_library(w->q) && roll(&w->dice, 2) ? DELETE_SYNC : DELETE;
}

static void do_replace(struct worker *w)
{
	unsigned int place = some_place(w);

	if (w->books->nr_lives == MAX_LIVES)
		return;
	change_timer(w->team, life_at(w, place), some_delete(w), 0);
	create_timer(w->team, place);
}

static void do_stale(struct worker *w)
{
	unsigned int nr_lives = w->books->nr_lives;
	unsigned int age = roll(&w->dice, roll(&w->dice, 2) ? 16 : nr_lives);
	struct life *life = &w->books->lives[nr_lives - 1 - age];
	enum verb verb = roll(&w->dice, DELETE + 1);

	if (life->died && life->id)
		change_timer(w->team, life, verb == DELETE ? some_delete(w) : verb, kt4_now());
}

static void unpark(struct worker *w, struct life **life)
{
	if (*life)
		change_timer(w->team, *life, RESET, some_deadline(w));
	*life = NULL;
}

static void do_park(struct worker *w)
{
	struct life **life = &w->parked[roll(&w->dice, PARKED)];

	unpark(w, life);
	*life = some_life(w);
	change_timer(w->team, *life, RESET, kt4_deadline(HOUR));
}

static void do_after(struct worker *w)
{
	struct life *life = new_life(w->books);
	int64_t delay = some_delay(w);
	int ret;

	if (!life)
		return;
	book_after(w->books, life, delay);
	ret = unless_shut_down(w->team, queue_after(w->q, delay, life - w->books->lives));
	require(!ret, "after gave %d", ret);
}

static void book_blocking_call(struct worker *w, int ret, const struct kt4_event *event,
			       int64_t until, unsigned int began)
{
	if (unless_shut_down(w->team, ret) == 1)
		book_event(w->books, event, began);
	else
		require(ret == -EINTR || (!ret && kt4_now() >= until), "a wait gave %d early", ret);
}

static void do_next(struct worker *w)
{
	unsigned int began = w->books->clock;
	int64_t until = some_timeout(w);
	struct kt4_event event;
	int ret = queue_next(w->q, &event, until);

	book_blocking_call(w, ret, &event, until, began);
	require(ret != 1 || !w->books->lives[event.cookie].chan, "a reader saw a channel timer");
}

/* Now and then it makes its own timer due again, and gives the others time to find that. */
static void handle(void *worker, const struct kt4_event *event)
{
	struct worker *w = worker;
	struct life *life;

	book_event(w->books, event, w->began);
	life = &w->books->lives[event->cookie];
	require(!life->chan, "a handler saw a channel timer");
	require(!atomic_exchange(&life->handling, true), "timer %#" PRIx64 ": handlers overlap",
		event->id);
	if (!life->not_before && !roll(&w->dice, 16)) {
		change_timer(w->team, life, RESET, kt4_now());
		sleep_for(roll(&w->dice, 200 * USEC));
	}
	require(!life->freed, "timer %#" PRIx64 " was handled after it was freed", event->id);
	life->handling = false;
}

static void do_dispatch(struct worker *w)
{
	int64_t until = some_timeout(w);
	int ret;

	w->began = w->books->clock;
	if (!until && roll(&w->dice, 2))
		ret = kt4_dispatch_at(w->q->priv, handle, w, some_deadline(w));
	else
		ret = kt4_dispatch(w->q->priv, handle, w, until);
	unless_shut_down(w->team, ret);
	require(ret > 0 || ret == -EINTR || (!ret && kt4_now() >= until),
		"a dispatch gave %d early", ret);
}

/* Neither takes an event, but a poll fires timers, and asking may mend keys. */
static void do_look(struct worker *w)
{
	int64_t due = queue_is_library(w->q) ? kt4_due(w->q->priv) : 1;

	if (due <= 0)
		errx(1, "asking when it is due gave %d", unless_shut_down(w->team, due));
	if (roll(&w->dice, 2))
		poll_until(w->q->fd, 0);
}

/* The descriptor is a timerfd, which keeps the wait short. */
static void do_wait_fd(struct worker *w)
{
	struct itimerspec setting = { .it_value = to_timespec(1 + roll(&w->dice, MSEC)) };
	struct life *life = life_at(w, CHAN_PLACE);
	bool stale = life->died;
	int fd, ret;

	if (!life->chan)
		return;
	fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	require(!timerfd_settime(fd, 0, &setting, NULL), "cannot set a timerfd");
	ret = unless_shut_down(w->team, kt4_wait_fd(w->q->priv, life->id, fd, POLLIN));
	close(fd);
	if (ret == -ENOENT && life->doomed)
		return;
	require(!stale && (ret == POLLIN || ret == -EINTR || (!ret && life->started)),
		"a wait for a descriptor or %#" PRIx64 " gave %d", life->id, ret);
}

static void do_wait(struct worker *w)
{
	struct life *life = some_life(w);
	unsigned int began = w->books->clock;
	int64_t until = some_timeout(w);
	bool stale = life->died;
	struct kt4_event event;
	int ret = unless_shut_down(w->team, queue_wait(w->q, life->id, &event, until));

	if (ret == -ENOENT && life->doomed)
		return;
	require(!stale, "a wait on stale id %#" PRIx64 " gave %d", life->id, ret);
	require(ret != 1 || event.id == life->id, "a wait took another timer's event");
	book_blocking_call(w, ret, &event, until, began);
}

static void do_read_many(struct worker *w)
{
	struct ktimer4_event records[BATCH];
	struct iovec buffer = { records, (1 + roll(&w->dice, BATCH)) * sizeof(*records) };
	unsigned int began = w->books->clock;
	int size;

	if (queue_is_library(w->q)) {
		do_dispatch(w);
		return;
	}
	size = unless_shut_down(w->team, or_errno(preadv2(w->q->fd, &buffer, 1, -1, RWF_NOWAIT)));
	require(size == -EAGAIN || (size > 0 && !(size % sizeof(*records))), "read gave %d", size);
	for (struct ktimer4_event *r = records; size > 0; r++, size -= sizeof(*r)) {
		struct kt4_event event = { r->id, r->cookie, r->deadline_ns, r->count };

		book_event(w->books, &event, began);
	}
}

static void plain_batch(struct worker *w, const struct change *changes)
{
	struct ktimer4_change items[BATCH];
	struct ktimer4_array array = { .items = (uintptr_t)items, .count = BATCH };
	int ret;

	for (int i = 0; i < BATCH; i++)
		items[i] = (struct ktimer4_change){
			.command = changes[i].period ? KTIMER4_IOC_PERIODIC : KTIMER4_IOC_RESET,
			.request = { .id = changes[i].life->id, .time_ns = changes[i].deadline,
				     .period_ns = changes[i].period },
		};
	ret = unless_shut_down(w->team, device_ioctl(w->q->fd, KTIMER4_IOC_BATCH, &array));
	require(ret == BATCH, "a batch gave %d", ret);
	for (int i = 0; i < BATCH; i++)
		end_change(w->books, &changes[i], unless_shut_down(w->team, items[i].result));
}

static void mapped_batch(struct worker *w, const struct change *changes)
{
	struct kt4_arm arms[BATCH];

	for (int i = 0; i < BATCH; i++)
		arms[i] = (struct kt4_arm){ .id = changes[i].life->id, .result = -EPROTO,
					    .deadline_ns = changes[i].deadline,
					    .period_ns = changes[i].period };
	unless_shut_down(w->team, kt4_arm_batch(w->q->priv, arms, BATCH));
	for (int i = 0; i < BATCH; i++)
		end_change(w->books, &changes[i], unless_shut_down(w->team, arms[i].result));
}

static void arm_batch(struct worker *w, unsigned int first, enum verb verb, int64_t deadline)
{
	struct change changes[BATCH];

	for (int i = 0; i < BATCH; i++)
		changes[i] = begin_change(life_at(w, first + i), verb, deadline);
	(w->q->ops == &plain_ops ? plain_batch : mapped_batch)(w, changes);
}

static void do_batch(struct worker *w)
{
	unsigned int first = some_place(w);
	enum verb verb = roll(&w->dice, 16) ? RESET : PERIODIC;

	arm_batch(w, first, verb, some_deadline(w));
}

/*
 * Arm every timer for one instant. Left alone they make a backlog to steal;
 * stopped or extended, an adjust, or in the library a sweep of stale keys.
 */
static void do_herd(struct worker *w)
{
	int64_t instant = kt4_deadline(100 * MSEC);
	unsigned int fate = roll(&w->dice, 3);

	for (unsigned int place = 0; place < w->team->population; place += BATCH)
		arm_batch(w, place, RESET, instant);
	for (unsigned int place = 0; fate && place < w->team->population; place++)
		change_timer(w->team, life_at(w, place), fate == 1 ? STOP : RESET,
			     instant + 200 * MSEC);
}

static void do_sleep(struct worker *w)
{
	int64_t duration = roll(&w->dice, MSEC), deadline = kt4_deadline(duration);
	int ret = unless_shut_down(w->team, queue_sleep(w->q, duration));

	require(!ret && kt4_now() >= deadline, "a sleep gave %d, or ended early", ret);
}

static void do_move(struct worker *w)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(roll(&w->dice, nr_cpus()), &set);
	require(!sched_setaffinity(0, sizeof(set), &set) || errno == EINVAL, "cannot change CPU");
}

/* The child closes its copy of the queue, or is killed asleep on it; the books must not notice. */
static void do_fork(struct worker *w)
{
	bool victim = w->q->ops == &plain_ops && roll(&w->dice, 2);
	kt4_id id = some_life(w)->id;
	pid_t child = fork();
	int status;

	if (!child) {
		if (victim)
			queue_sleep(w->q, HOUR);
		if (queue_is_library(w->q) && queue_stop(w->q, id) != -ECHILD)
			_exit(1);
		w->q->ops->close(w->q);
		_exit(0);
	}
	if (victim && child > 0) {
		sleep_for(roll(&w->dice, 2 * MSEC));
		kill(child, SIGKILL);
	}
	status = reap(child);
	require(!status || (victim && status == 128 + SIGKILL), "a child ended with %d", status);
}

static const struct action {
	void (*run)(struct worker *w);
	unsigned int weight;
} actions[] = {
	{ do_reset, 1200 }, { do_stop, 400 }, { do_replace, 300 }, { do_stale, 200 },
	{ do_park, 150 }, { do_after, 150 }, { do_next, 800 }, { do_wait, 400 },
	{ do_read_many, 400 }, { do_batch, 30 }, { do_sleep, 30 }, { do_move, 30 },
	{ do_look, 150 }, { do_wait_fd, 30 }, { do_herd, 4 }, { do_fork, 2 },
};

void work(struct team *team, uint64_t seed)
{
	struct worker w = { team, &team->books, &team->q, .dice = dice_from(seed) };
	unsigned int total = 0, steps = 0;

	for (size_t i = 0; i < sizeof(actions) / sizeof(*actions); i++)
		total += actions[i].weight;

	while (team->plan.ending == SHUT_DOWN || steps++ < MIN_STEPS ||
	       kt4_now() < team->round->end) {
		const struct action *action = actions;

		for (unsigned int n = roll(&w.dice, total); n >= action->weight; action++)
			n -= action->weight;
		action->run(&w);
	}
	for (int i = 0; i < PARKED; i++)
		unpark(&w, &w.parked[i]);
}
