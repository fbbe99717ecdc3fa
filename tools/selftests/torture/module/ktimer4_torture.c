// SPDX-License-Identifier: GPL-2.0-only
/*
 * The torture test's users of the kernel API.
 *
 * Writing a number of milliseconds to ktimer4_torture/run in debugfs runs one
 * round: threads do random things to callback, work and channel timers, then
 * every timer still armed must fire. The write fails with EIO, and the log says
 * why, unless each arming had exactly one outcome and none came early.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/kthread.h>
#include <linux/ktimer4.h>
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/rwsem.h>
#include <linux/slab.h>

#define SUBJECTS	768
#define HOT_SUBJECTS	24
#define THREADS		3
#define MAX_ORPHANS	256
#define PATIENCE	(60 * NSEC_PER_SEC)

/* A deadline's low bits tell armings apart, and say which are tickers'. */
#define TICKER		1
#define TAG_MASK	1023
#define PERIOD		(8192 * (TAG_MASK + 1))

enum kind { CALLBACK, WORK, CHAN, KINDS };
enum action { RESET, PERIODIC, EXTEND, REDUCE, STOP };

#define ALL_FLAGS	(KTIMER4_SOFTIRQ | KTIMER4_PINNED | KTIMER4_COARSE)

/* Allocated one by one, so that KASAN sees any use after delete. */
struct timer {
	union {
		struct ktimer4 callback;
		struct ktimer4_work work;
		struct ktimer4_chan chan;
	};
	struct subject *subject;	/* NULL for an orphan, which frees itself */
	unsigned int flags;		/* of a callback timer */
};

struct subject {
	struct rw_semaphore life;	/* write-held to replace the timer */
	struct timer *timer;
	enum kind kind;
	unsigned int flags;
	bool orderly;			/* changed only under the lock */
	atomic_t open;			/* armings with no outcome yet */
	atomic_t serial;
	atomic_t running;
	spinlock_t lock;		/* guards the rest */
	bool draining;
	bool dying;
	ktime_t armed;			/* if orderly: the last deadline */
	ktime_t cancelled;		/* if orderly: one that must never be delivered */
};

static struct subject subjects[SUBJECTS];
static struct workqueue_struct *workqueue;
static struct dentry *directory;
static DEFINE_MUTEX(round_lock);
static atomic_t armings, cancellations, deliveries, ticks, faults, orphans;
static u64 seed;

#define expect(condition, fmt, ...)						\
do {										\
	if (!(condition) && atomic_inc_return(&faults) <= 10)			\
		pr_err(fmt "\n", ##__VA_ARGS__);				\
} while (0)

static void book_arming(atomic_t *open)
{
	atomic_inc(&armings);
	atomic_inc(open);
}

static void book_outcome(atomic_t *open, atomic_t *outcomes)
{
	atomic_inc(outcomes);
	expect(atomic_dec_return(open) >= 0, "an arming had two outcomes");
}

static bool call(struct subject *s, enum action verb, ktime_t deadline)
{
	struct timer *t = s->timer;

	switch (verb) {
	case RESET:
		return s->kind == CALLBACK ? ktimer4_reset(&t->callback, deadline) :
		       s->kind == WORK ? ktimer4_work_reset(&t->work, deadline) :
		       ktimer4_chan_reset(&t->chan, deadline);
	case PERIODIC:
		if (s->kind == CALLBACK)
			return ktimer4_reset_periodic(&t->callback, deadline, PERIOD);
		return s->kind == WORK ? ktimer4_work_reset_periodic(&t->work, deadline, PERIOD) :
		       ktimer4_chan_reset_periodic(&t->chan, deadline, PERIOD);
	case EXTEND:
		return s->kind == CALLBACK ? ktimer4_extend(&t->callback, deadline) :
		       ktimer4_work_extend(&t->work, deadline);
	case REDUCE:
		return s->kind == CALLBACK ? ktimer4_reduce(&t->callback, deadline) :
		       ktimer4_work_reduce(&t->work, deadline);
	default:
		return s->kind == CALLBACK ? ktimer4_stop(&t->callback) :
		       s->kind == WORK ? ktimer4_work_stop(&t->work) :
		       ktimer4_chan_stop(&t->chan);
	}
}

static ktime_t expires(const struct subject *s)
{
	return s->kind == CALLBACK ? ktimer4_expires(&s->timer->callback) :
	       ktimer4_work_expires(&s->timer->work);
}

/* Whether an extend or reduce to @deadline, which found the timer @pending, has armed it. */
static bool took_effect(struct subject *s, enum action verb, ktime_t deadline, bool pending)
{
	bool armed = verb == EXTEND ? pending : !pending || deadline < s->armed;
	ktime_t due = expires(s);

	/* The books do not know a ticker's next tick, and do not need to. */
	if (deadline & TICKER)
		return true;
	expect(!due || due == (armed ? deadline : s->armed),
	       "action %d for %lld left a timer due at %lld", verb, deadline, due);
	return armed;
}

/* An orderly subject's lock must be held. */
static void __change(struct subject *s, enum action verb, ktime_t deadline)
{
	bool moves = verb == EXTEND || verb == REDUCE, pending;

	/* A move keeps the period, so the books must know whether there is one. */
	if (moves && (!s->orderly || s->kind == CHAN)) {
		verb = RESET;
		moves = false;
	}
	deadline = (deadline & ~TAG_MASK) | (atomic_add_return(2, &s->serial) & TAG_MASK);
	if (verb == PERIODIC || (moves && (s->armed & TICKER)))
		deadline |= TICKER;

	if (verb == RESET || verb == PERIODIC)
		book_arming(&s->open);
	pending = call(s, verb, deadline);
	if (moves) {
		if (!took_effect(s, verb, deadline, pending))
			return;
		/* Its delivery waits for the lock. */
		book_arming(&s->open);
	}
	if (pending)
		book_outcome(&s->open, &cancellations);
	if (s->orderly) {
		if (pending)
			s->cancelled = s->armed;
		s->armed = deadline;
	}
}

static void change(struct subject *s, enum action verb, ktime_t deadline)
{
	unsigned long flags;

	if (!s->orderly)
		return __change(s, verb, deadline);
	spin_lock_irqsave(&s->lock, flags);
	__change(s, verb, deadline);
	spin_unlock_irqrestore(&s->lock, flags);
}

static void check_time(const struct ktimer4_expiry *expiry)
{
	ktime_t late = ktime_get() - expiry->deadline;

	expect(expiry->delay >= 0 && expiry->delay <= late,
	       "delivered %lld ns late, with a delay of %lld", late, expiry->delay);
	expect(expiry->missed <= (expiry->deadline & TICKER ? late / PERIOD : 0),
	       "%llu ticks missed in %lld ns", expiry->missed, late);
}

static void deliver(struct subject *s, const struct ktimer4_expiry *expiry)
{
	bool tick = expiry->deadline & TICKER;
	unsigned long flags;

	check_time(expiry);
	spin_lock_irqsave(&s->lock, flags);
	expect(tick || expiry->deadline != s->cancelled, "a cancelled arming was delivered");
	if (!s->dying) {
		if (!s->draining) {
			if (hash_64(expiry->deadline, 2) == 0)
				__change(s, RESET, ktime_get() + hash_64(expiry->delay, 20));
		} else if (tick) {
			__change(s, STOP, 0);
		}
	}
	if (tick)
		atomic_inc(&ticks);
	else
		book_outcome(&s->open, &deliveries);
	spin_unlock_irqrestore(&s->lock, flags);
}

static void run_subject(struct subject *s, const struct ktimer4_expiry *expiry)
{
	expect(atomic_inc_return(&s->running) == 1, "a callback overlapped itself");
	deliver(s, expiry);
	atomic_dec(&s->running);
}

static void bury_orphan(struct timer *t, bool pending, const struct ktimer4_expiry *expiry)
{
	check_time(expiry);
	expect(!pending, "a one-shot was pending in its own callback");
	kfree(t);
	book_outcome(&orphans, &deliveries);
}

static void check_context(unsigned int flags)
{
	if (flags & KTIMER4_SOFTIRQ)
		expect(in_softirq() && !irqs_disabled(), "a softirq callback ran elsewhere");
	else
		expect(irqs_disabled() || IS_ENABLED(CONFIG_PREEMPT_RT), "interrupts were on");
	/* Only a helper on another CPU runs callbacks as a task. */
	expect(!(flags & KTIMER4_PINNED) || !in_task(), "a pinned timer was stolen");
}

static void callback_fn(struct ktimer4 *callback, const struct ktimer4_expiry *expiry)
{
	struct timer *t = container_of(callback, struct timer, callback);

	check_context(t->flags);
	if (t->subject)
		run_subject(t->subject, expiry);
	else
		bury_orphan(t, hash_64(expiry->deadline, 1) && ktimer4_delete(callback), expiry);
}

static void work_fn(struct ktimer4_work *work, const struct ktimer4_expiry *expiry)
{
	struct timer *t = container_of(work, struct timer, work);

	if (t->subject)
		run_subject(t->subject, expiry);
	else if (hash_64(expiry->deadline, 2) == 0)
		bury_orphan(t, false, expiry);
	else if (hash_64(expiry->deadline, 2) == 1)
		bury_orphan(t, ktimer4_work_delete(work), expiry);
	else
		bury_orphan(t, ktimer4_work_delete_sync(work), expiry);
}

static struct timer *make_timer(enum kind kind, unsigned int flags, struct subject *s)
{
	struct timer *t = kzalloc(sizeof(*t), GFP_KERNEL);

	if (!t)
		return NULL;
	t->subject = s;
	t->flags = flags;
	if (kind == CALLBACK)
		ktimer4_setup(&t->callback, callback_fn, flags);
	else if (kind == WORK)
		ktimer4_work_setup(&t->work, work_fn, workqueue, flags & KTIMER4_COARSE);
	else
		ktimer4_chan_setup(&t->chan);
	return t;
}

/* Delete a subject's timer, which no thread may be using, and close its books. */
static void replace_timer(struct subject *s, struct timer *new)
{
	struct timer *t = s->timer;
	int pending;

	spin_lock_irq(&s->lock);
	s->dying = true;
	spin_unlock_irq(&s->lock);

	if (s->kind == CALLBACK) {
		pending = s->orderly && ktimer4_delete(&t->callback);
		pending += ktimer4_delete_sync(&t->callback);
	} else if (s->kind == WORK) {
		pending = s->orderly && ktimer4_work_delete(&t->work);
		pending += ktimer4_work_delete_sync(&t->work);
	} else {
		pending = ktimer4_chan_delete_sync(&t->chan);
	}
	kfree(t);
	atomic_add(pending, &cancellations);
	expect(!atomic_read(&s->running), "a callback outlived its timer");
	expect(atomic_xchg(&s->open, 0) == pending,
	       "delete of kind %d gave %d, against the books", s->kind, pending);

	s->timer = new;
	s->armed = 0;
	s->dying = false;
}

/* Stop a subject's timer, which no thread may be using, though its callback may re-arm it. */
static void stop_and_wait(struct subject *s)
{
	bool pending = s->kind == CALLBACK ? ktimer4_stop_sync(&s->timer->callback) :
		       ktimer4_work_stop_sync(&s->timer->work);
	int cancelled = atomic_xchg(&s->open, 0);

	expect(!atomic_read(&s->running) && !expires(s), "a timer outlived a waiting stop");
	/* It may have cancelled both an arming and the callback's next. */
	expect(pending == !!cancelled, "a waiting stop gave %d for %d armings", pending, cancelled);
	atomic_add(cancelled, &cancellations);
	s->armed = 0;
}

static u32 below(struct rnd_state *rnd, u32 limit)
{
	return prandom_u32_state(rnd) % limit;
}

/* From just past to 130 ms ahead, with every order of magnitude as likely. */
static ktime_t soon(struct rnd_state *rnd)
{
	return ktime_get() - 4096 + below(rnd, 1024 << below(rnd, 18));
}

static void launch_orphan(struct rnd_state *rnd)
{
	enum kind kind = below(rnd, 2) ? CALLBACK : WORK;
	unsigned int flags = below(rnd, ALL_FLAGS + 1);
	ktime_t deadline = soon(rnd) & ~TICKER;
	struct timer *t;

	t = atomic_read(&orphans) < MAX_ORPHANS ? make_timer(kind, flags, NULL) : NULL;
	if (!t)
		return;
	book_arming(&orphans);
	if (kind == CALLBACK)
		ktimer4_reset(&t->callback, deadline);
	else
		ktimer4_work_reset(&t->work, deadline);
}

static void change_all(enum action verb, ktime_t deadline)
{
	for (struct subject *s = subjects; s < subjects + SUBJECTS; s++) {
		down_read(&s->life);
		change(s, verb, deadline);
		up_read(&s->life);
		cond_resched();
	}
}

static void await(struct subject *s, ktime_t until)
{
	struct ktimer4_expiry expiry;
	int ret = ktimer4_chan_wait(&s->timer->chan, &expiry, until, TASK_IDLE);

	if (ret == 1)
		deliver(s, &expiry);
	else
		expect(!ret && ktime_get() >= until, "a wait gave %d before its time", ret);
}

static void use_subject(struct subject *s, struct rnd_state *rnd)
{
	struct ktimer4_expiry expiry;
	u32 dice = below(rnd, 32);

	down_read(&s->life);
	if (dice == 0 && s->kind == CHAN) {
		await(s, ktimer4_deadline(below(rnd, 2 * NSEC_PER_MSEC)));
	} else if (dice < 8 && s->kind == CHAN) {
		if (ktimer4_chan_take(&s->timer->chan, &expiry))
			deliver(s, &expiry);
	} else if (dice < 10) {
		change(s, RESET, ktimer4_deadline(3600 * NSEC_PER_SEC));
		change(s, RESET, soon(rnd));
	} else {
		change(s, dice < 11 ? PERIODIC : dice < 15 ? EXTEND : dice < 19 ? REDUCE :
			  dice < 24 ? STOP : RESET, soon(rnd));
	}
	up_read(&s->life);
}

static void step(struct rnd_state *rnd)
{
	struct subject *s = &subjects[below(rnd, below(rnd, 2) ? HOT_SUBJECTS : SUBJECTS)];
	u32 dice = below(rnd, 2048);

	if (dice == 0) {
		change_all(RESET, ktimer4_deadline(50 * NSEC_PER_MSEC));
		if (below(rnd, 2))
			change_all(below(rnd, 2) ? EXTEND : STOP,
				   ktimer4_deadline(150 * NSEC_PER_MSEC));
	} else if (dice < 32) {
		ktime_t deadline = ktimer4_deadline(below(rnd, 2 * NSEC_PER_MSEC));

		expect(!ktimer4_sleep_until(deadline, TASK_IDLE) && ktime_get() >= deadline,
		       "a sleep ended early");
	} else if (dice < 128) {
		launch_orphan(rnd);
	} else if (dice < 256 && down_write_trylock(&s->life)) {
		struct timer *new = make_timer(s->kind, s->flags, s);

		if (new)
			replace_timer(s, new);
		up_write(&s->life);
	} else if (dice < 384 && s->kind != CHAN && down_write_trylock(&s->life)) {
		stop_and_wait(s);
		up_write(&s->life);
	} else {
		use_subject(s, rnd);
	}
}

static int torture_thread(void *number)
{
	struct rnd_state rnd;

	prandom_seed_state(&rnd, seed * THREADS + (long)number);
	while (!kthread_should_stop()) {
		step(&rnd);
		cond_resched();
	}
	return 0;
}

static void drain_count(atomic_t *open, ktime_t until)
{
	while (atomic_read(open) > 0 && ktime_get() < until)
		msleep(20);
}

/* Cancelling would hide a lost timer, so wait for each. */
static void drain(void)
{
	ktime_t until = ktimer4_deadline(PATIENCE);

	for (struct subject *s = subjects; s < subjects + SUBJECTS && s->timer; s++) {
		spin_lock_irq(&s->lock);
		s->draining = true;
		spin_unlock_irq(&s->lock);
	}
	for (struct subject *s = subjects; s < subjects + SUBJECTS && s->timer; s++) {
		if (s->kind != CHAN)
			drain_count(&s->open, until);
		else if (atomic_read(&s->open))
			await(s, until);
		expect(!atomic_read(&s->open), "a timer of kind %d never fired", s->kind);
		replace_timer(s, NULL);
	}
	drain_count(&orphans, until);
	expect(ktime_get() < until, "a timer or a wake-up was lost");
	/* A lost orphan could still call into this module. */
	if (atomic_read(&orphans) > 0)
		__module_get(THIS_MODULE);
}

static int run_threads(unsigned int ms)
{
	struct task_struct *threads[THREADS];
	int err = 0;
	long n;

	for (n = 0; n < THREADS; n++) {
		threads[n] = kthread_run(torture_thread, (void *)n, "kt4_torture/%ld", n);
		err = PTR_ERR_OR_ZERO(threads[n]);
		if (err)
			break;
	}
	msleep(ms);
	while (n--)
		kthread_stop(threads[n]);
	return err;
}

static int make_subjects(void)
{
	for (int i = 0; i < SUBJECTS; i++) {
		struct subject *s = &subjects[i];

		/* The hot subjects have every combination. */
		*s = (struct subject){
			.kind = i % KINDS,
			.orderly = i % 2,
			.flags = i / (2 * KINDS) & ALL_FLAGS,
		};
		init_rwsem(&s->life);
		spin_lock_init(&s->lock);
		s->timer = make_timer(s->kind, s->flags, s);
		if (!s->timer)
			return -ENOMEM;
	}
	return 0;
}

static int run_round(void *unused, u64 ms)
{
	int err;

	mutex_lock(&round_lock);
	err = make_subjects() ?: run_threads(ms);
	drain();
	mutex_unlock(&round_lock);
	return atomic_read(&faults) ? -EIO : err;
}
DEFINE_DEBUGFS_ATTRIBUTE(run_fops, NULL, run_round, "%llu\n");

static int __init torture_init(void)
{
	workqueue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, 0);
	if (!workqueue)
		return -ENOMEM;
	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_u64("seed", 0600, directory, &seed);
	debugfs_create_file_unsafe("run", 0200, directory, NULL, &run_fops);
	debugfs_create_atomic_t("armings", 0600, directory, &armings);
	debugfs_create_atomic_t("cancellations", 0600, directory, &cancellations);
	debugfs_create_atomic_t("deliveries", 0600, directory, &deliveries);
	debugfs_create_atomic_t("ticks", 0600, directory, &ticks);
	return 0;
}

static void __exit torture_exit(void)
{
	debugfs_remove(directory);
	destroy_workqueue(workqueue);
	/* Callbacks run in RCU read-side sections, and an orphan's may be returning. */
	synchronize_rcu();
}

module_init(torture_init);
module_exit(torture_exit);
MODULE_DESCRIPTION("Torture test of the ktimer4 kernel API");
MODULE_LICENSE("GPL");
