/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _LINUX_KTIMER4_H
#define _LINUX_KTIMER4_H

#include <linux/atomic.h>
#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/gfp.h>
#include <linux/jiffies.h>
#include <linux/ktime.h>
#include <linux/list.h>
#include <linux/lockdep.h>
#include <linux/overflow.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

/**
 * DOC: Conventions
 *
 * Deadlines are ktime_get() times. A past one is due now, one below 1 is
 * reported as 1, and KTIME_MAX is pending but never fires.
 *
 * Each arming has one outcome: it is delivered once, or a reset, stop or
 * delete reports it as pending and it is never delivered. A ticker is a periodic
 * timer, and is pending for as long as it runs. Each of its deadlines is a beat.
 *
 * Neither setting a timer up nor arming it can fail. A timer may be freed as it
 * is if it was never armed, has fired, or has been through a call whose name
 * ends in _sync. After a delete, arming it does nothing. Stopping or deleting a
 * timer that is all zeroes does nothing, and arming one only gets a warning.
 *
 * "Any context" means wherever a spinlock_t may be taken: not in NMI, not
 * under a raw or scheduler lock, and on PREEMPT_RT not in a hard interrupt.
 */

struct device;
struct kt4_base;
struct kt4_job;

/**
 * struct ktimer4_expiry - one delivery of a timer
 * @deadline: when it was due; for a ticker, its oldest undelivered beat
 * @delay: how long after @deadline it is being delivered
 * @missed: later beats that have passed too, and get no delivery of their own
 */
struct ktimer4_expiry {
	ktime_t deadline;
	ktime_t delay;
	u64 missed;
};

/**
 * ktimer4_deadline() - turn a delay into a deadline
 * @delay: nanoseconds from now; a negative delay counts as 0
 *
 * Context: Any context.
 * Return: the deadline, or KTIME_MAX if it is too far off to hold.
 */
ktime_t ktimer4_deadline(ktime_t delay);

/**
 * ktimer4_deadline_jiffies() - turn a delay in jiffies into a deadline
 * @delay: jiffies from now; MAX_JIFFY_OFFSET or more means never
 *
 * For a value that is compared with jiffies, use ktimer4_at_jiffies().
 *
 * Context: Any context.
 * Return: the deadline, or KTIME_MAX if it is too far off to hold.
 */
ktime_t ktimer4_deadline_jiffies(unsigned long delay);

/*
 * Names that start with two underscores are only for the macros and inline functions here.
 *
 * Jiffy j begins at j * TICK_NSEC + offset, as was last checked during jiffy "checked".
 */
extern struct __ktimer4_jiffies {
	unsigned long checked;
	s64 offset;
} __ktimer4_jiffies;

ktime_t __ktimer4_at_jiffies(unsigned long expires);

static inline bool __ktimer4_jiffies_checked(void)
{
	unsigned long now = jiffies;

	/* Pairs with the release in kt4_jiffies_check(). */
	return likely(smp_load_acquire(&__ktimer4_jiffies.checked) == now);
}

/* Returns false if the time does not fit. */
static inline bool __ktimer4_jiffy_begins(unsigned long jiffy, s64 offset, ktime_t *time)
{
	return !check_mul_overflow((s64)jiffy, (s64)TICK_NSEC, time) &&
	       !check_add_overflow(*time, offset, time);
}

/**
 * ktimer4_at_jiffies() - turn a value of jiffies into a deadline
 * @expires: as for mod_timer(); it may have passed
 *
 * This reads the clock only once in each jiffy.
 *
 * Context: Any context.
 * Return: when that jiffy begins, or KTIME_MAX if it is too far off to hold.
 */
static inline ktime_t ktimer4_at_jiffies(unsigned long expires)
{
	ktime_t time;

	if (__ktimer4_jiffies_checked() &&
	    __ktimer4_jiffy_begins(expires, READ_ONCE(__ktimer4_jiffies.offset), &time))
		return time;
	return __ktimer4_at_jiffies(expires);
}

struct ktimer4;
typedef void ktimer4_fn(struct ktimer4 *timer, const struct ktimer4_expiry *expiry);

/**
 * struct ktimer4 - a timer that runs a callback, to embed in its owner
 *
 * The callback may arm and stop any timer, and runs inside an RCU read-side
 * section. Interrupts are off unless the timer has KTIMER4_SOFTIRQ; on
 * PREEMPT_RT it always runs in a softirq thread. It must not sleep. It never
 * overlaps itself and never runs inside a call that arms it. It may re-arm its
 * timer, or free it if it is not armed.
 */
struct ktimer4 {
	/* private: */
	spinlock_t lock;		/* guards all that does not say otherwise */
	u8 state;			/* may be read without the lock */
	u8 flags;			/* constant */
	u8 place;			/* which member of the union; the base's lock */
	u8 magic;			/* constant */
	struct kt4_base *base;		/* both locks; NULL if never in a heap */
	atomic64_t when;		/* the deadline, or 0; see KT4_LOCKLESS */
	s64 key;			/* both locks; KTIME_MAX if it is in no heap */
	s64 period;			/* 0 for a one-shot */
	s64 slack;			/* 0 for none */
	ktimer4_fn *fn;			/* constant */
	union {				/* the base's lock */
		u32 pos;
		struct list_head link;
		struct ktimer4 *child[2];
	};
#ifdef CONFIG_LOCKDEP
	struct lockdep_map map;
#endif
};

#define KTIMER4_SOFTIRQ		BIT(0)
#define KTIMER4_PINNED		BIT(1)
#define KTIMER4_COARSE		BIT(2)

#define __KTIMER4_FLAGS		(KTIMER4_SOFTIRQ | KTIMER4_PINNED | KTIMER4_COARSE)
#define __KTIMER4_LATCHED	BIT(3)
#define __KTIMER4_PARKED	BIT(5)
#define __KTIMER4_MAGIC		0xd4

#ifdef CONFIG_LOCKDEP
#define __KTIMER4_MAP(timer)	.map = STATIC_LOCKDEP_MAP_INIT("(" #timer ")", &(timer)),
#else
#define __KTIMER4_MAP(timer)
#endif

#define __KTIMER4_ONLY(flags, allowed) ((flags) + BUILD_BUG_ON_ZERO((flags) & ~(allowed)))

#define __KTIMER4_INITIALIZER(timer, function, all_flags, first_state) {	\
	.lock = __SPIN_LOCK_UNLOCKED(timer.lock),				\
	.state = (first_state),							\
	.flags = (all_flags),							\
	.magic = __KTIMER4_MAGIC,						\
	.key = KTIME_MAX,							\
	.fn = (function),							\
	__KTIMER4_MAP(timer)							\
}

void __ktimer4_setup(struct ktimer4 *timer, ktimer4_fn *fn, unsigned int flags,
		     const char *name, struct lock_class_key *keys);
int __must_check __ktimer4_init(struct ktimer4 *timer, ktimer4_fn *fn, unsigned int flags,
				gfp_t gfp, const char *name, struct lock_class_key *keys);
int __must_check __devm_ktimer4_init(struct device *dev, struct ktimer4 *timer, ktimer4_fn *fn,
				     unsigned int flags, const char *name,
				     struct lock_class_key *keys);

/**
 * ktimer4_setup() - make an unarmed timer
 * @timer: the timer, which may be on the stack
 * @fn: its callback
 * @flags: any of KTIMER4_SOFTIRQ, KTIMER4_PINNED and KTIMER4_COARSE
 *
 * With KTIMER4_SOFTIRQ the callback runs where a timer_list's does: in softirq
 * context, with interrupts on. With KTIMER4_PINNED it runs on the CPU that last
 * armed the timer, unless that CPU is offline or the callback was running at the
 * time. With KTIMER4_COARSE it may fire late by 1/64 of its delay, so that timers
 * share interrupts; a deadline that is due is not put off.
 *
 * Context: Any context.
 */
#define ktimer4_setup(timer, fn, flags)						\
({										\
	static struct lock_class_key __keys[2];					\
										\
	__ktimer4_setup(timer, fn, flags, "(" #timer ")", __keys);		\
})

/**
 * DEFINE_KTIMER4() - define an unarmed timer that needs no setup
 * @name: the variable, which must have static storage
 * @fn: its callback
 * @flags: as for ktimer4_setup()
 */
#define DEFINE_KTIMER4(name, fn, flags)						\
	struct ktimer4 name =							\
		__KTIMER4_INITIALIZER(name, fn, __KTIMER4_ONLY(flags, __KTIMER4_FLAGS), 0)

/**
 * ktimer4_init_flags() - the older form of ktimer4_setup()
 * @timer: the timer
 * @fn: its callback
 * @flags: as for ktimer4_setup()
 * @gfp: unused
 *
 * Context: Any context.
 * Return: 0, or -EINVAL for an unknown flag.
 */
#define ktimer4_init_flags(timer, fn, flags, gfp)				\
({										\
	static struct lock_class_key __keys[2];					\
										\
	__ktimer4_init(timer, fn, flags, gfp, "(" #timer ")", __keys);		\
})

/**
 * ktimer4_init() - the older form of ktimer4_setup() with no flags
 * @timer: the timer
 * @fn: its callback
 * @gfp: unused
 *
 * Context: Any context.
 * Return: 0.
 */
#define ktimer4_init(timer, fn, gfp) ktimer4_init_flags(timer, fn, 0, gfp)

/**
 * devm_ktimer4_init() - make a timer that is deleted when a device is unbound
 * @dev: the device
 * @timer: the timer
 * @fn: its callback
 * @flags: as for ktimer4_setup()
 *
 * Context: Process context; may sleep.
 * Return: 0, -EINVAL for an unknown flag, or -ENOMEM.
 */
#define devm_ktimer4_init(dev, timer, fn, flags)				\
({										\
	static struct lock_class_key __keys[2];					\
										\
	__devm_ktimer4_init(dev, timer, fn, flags, "(" #timer ")", __keys);	\
})

/**
 * ktimer4_set_slack() - let a timer fire late, to share an interrupt
 * @timer: the timer
 * @slack: it may fire as late as the next multiple of this; 0 for none
 *
 * Timers with the same slack share those times. It applies to a deadline that
 * is already set too, but not to one that is due. It overrides KTIMER4_COARSE.
 *
 * Context: Any context.
 */
void ktimer4_set_slack(struct ktimer4 *timer, ktime_t slack);

/**
 * ktimer4_reset() - arm a timer to fire once
 * @timer: the timer
 * @deadline: when
 *
 * Moving a deadline later takes constant time and leaves the heap alone, unless
 * the timer is pinned and must move to the calling CPU.
 *
 * Context: Any context.
 * Return: whether it was pending.
 */
bool ktimer4_reset(struct ktimer4 *timer, ktime_t deadline);

/**
 * ktimer4_reset_periodic() - arm a timer as a ticker
 * @timer: the timer
 * @first: the first beat
 * @period: the time between beats, which keep their phase however late one is
 *
 * Context: Any context.
 * Return: 1 if it was pending, 0 if not, or -EINVAL if @period is below 1.
 */
int ktimer4_reset_periodic(struct ktimer4 *timer, ktime_t first, ktime_t period);

/**
 * ktimer4_extend() - move a timer's deadline, only if it is pending
 * @timer: the timer
 * @deadline: the new deadline, later or earlier; a ticker keeps its period
 *
 * Context: Any context.
 * Return: whether it was pending. If not, it stays unarmed.
 */
bool ktimer4_extend(struct ktimer4 *timer, ktime_t deadline);

/**
 * ktimer4_reduce() - arm a timer or move it earlier, but never later
 * @timer: the timer
 * @deadline: the latest that it may fire; a running ticker keeps its period
 *
 * Context: Any context.
 * Return: whether it was pending.
 */
bool ktimer4_reduce(struct ktimer4 *timer, ktime_t deadline);

/**
 * ktimer4_stop() - disarm a timer in constant time
 * @timer: the timer
 *
 * Its callback may still be running. The timer may stay in a heap, where arming it
 * again is cheap, so this is not enough before a free.
 *
 * Context: Any context.
 * Return: whether it was pending.
 */
bool ktimer4_stop(struct ktimer4 *timer);

/**
 * ktimer4_remove() - disarm a timer and take it out of its heap
 * @timer: the timer, which may be armed again afterwards
 *
 * Like timer_delete(), this does not wait. The timer may be freed once its
 * callback is known not to be running.
 *
 * Context: Any context.
 * Return: whether it was pending.
 */
bool ktimer4_remove(struct ktimer4 *timer);

/**
 * ktimer4_stop_sync() - disarm a timer and wait for its callback
 * @timer: the timer, which may be armed again or freed afterwards
 *
 * On return the timer is stopped and its callback is not running, even if that
 * re-arms it.
 *
 * Context: Any but a hard interrupt, or on PREEMPT_RT any that may take a
 * spinlock_t. Lockdep reports a call from the callback, under a lock that the
 * callback takes, or with KTIMER4_SOFTIRQ under one that a hard interrupt takes.
 * Return: whether it was pending.
 */
bool ktimer4_stop_sync(struct ktimer4 *timer);

/**
 * ktimer4_pending() - tell whether a timer is armed
 * @timer: the timer
 *
 * Context: Any context.
 * Return: true from its arming until a one-shot's callback is about to run.
 */
bool ktimer4_pending(const struct ktimer4 *timer);

/**
 * ktimer4_expires() - tell when a timer is due
 * @timer: the timer
 *
 * Context: Any context.
 * Return: its deadline or next beat, or 0 if it is not pending.
 */
ktime_t ktimer4_expires(const struct ktimer4 *timer);

/**
 * ktimer4_expires_jiffies() - tell in which jiffy a timer is due
 * @timer: the timer
 *
 * Context: Any context.
 * Return: a value to compare with jiffies. It is the current one if the timer is
 * not pending, and MAX_JIFFY_OFFSET ahead if it never fires.
 */
unsigned long ktimer4_expires_jiffies(const struct ktimer4 *timer);

/**
 * ktimer4_delete() - end a timer's life without waiting
 * @timer: the timer, which may be deleted already
 *
 * Its callback may still be running elsewhere. So free @timer from that
 * callback, after an RCU grace period, or after ktimer4_delete_sync().
 *
 * Context: Any context.
 * Return: whether it was pending.
 */
bool ktimer4_delete(struct ktimer4 *timer);

/**
 * ktimer4_delete_sync() - end a timer's life and wait for its callback
 * @timer: the timer, which may be deleted already, and may be freed afterwards
 *
 * Context: As for ktimer4_stop_sync().
 * Return: whether it was pending.
 */
bool ktimer4_delete_sync(struct ktimer4 *timer);

struct ktimer4_work;
typedef void ktimer4_work_fn(struct ktimer4_work *work, const struct ktimer4_expiry *expiry);

/**
 * struct ktimer4_work - a timer whose callback runs on a workqueue
 *
 * The callback may sleep, never overlaps itself, and may re-arm its timer or
 * free it if it is not armed. The timer is pending until the callback starts.
 */
struct ktimer4_work {
	/* private: */
	struct ktimer4 timer;
	ktimer4_work_fn *fn;		/* constant */
	struct workqueue_struct *wq;	/* constant */
	struct kt4_job *job;		/* the latest; it may have gone unless @queued */
	bool queued;			/* the job has yet to look at the timer */
};

ktimer4_fn __ktimer4_work_fire;
void __ktimer4_work_setup(struct ktimer4_work *work, ktimer4_work_fn *fn,
			  struct workqueue_struct *wq, unsigned int flags,
			  const char *name, struct lock_class_key *key);
int __must_check __ktimer4_work_init(struct ktimer4_work *work, ktimer4_work_fn *fn,
				     struct workqueue_struct *wq, gfp_t gfp,
				     const char *name, struct lock_class_key *key);
int __must_check __devm_ktimer4_work_init(struct device *dev, struct ktimer4_work *work,
					  ktimer4_work_fn *fn, struct workqueue_struct *wq,
					  const char *name, struct lock_class_key *key);

/**
 * ktimer4_work_setup() - make an unarmed work timer
 * @work: the timer, which may be on the stack
 * @fn: its callback
 * @wq: where the callback runs, or NULL for where schedule_work() would run it
 * @flags: KTIMER4_COARSE or 0
 *
 * Context: Any context.
 */
#define ktimer4_work_setup(work, fn, wq, flags)					\
({										\
	static struct lock_class_key __key;					\
										\
	__ktimer4_work_setup(work, fn, wq, flags, "(" #work ")", &__key);	\
})

/**
 * DEFINE_KTIMER4_WORK() - define an unarmed work timer that needs no setup
 * @name: the variable, which must have static storage
 * @function: its callback, which runs where schedule_work() would run it
 * @flags: KTIMER4_COARSE or 0
 */
#define DEFINE_KTIMER4_WORK(name, function, flags)				\
	struct ktimer4_work name = {						\
		.timer = __KTIMER4_INITIALIZER(name, __ktimer4_work_fire,	\
			__KTIMER4_ONLY(flags, KTIMER4_COARSE) | __KTIMER4_LATCHED, 0), \
		.fn = (function),						\
	}

/**
 * ktimer4_work_init() - the older form of ktimer4_work_setup()
 * @work: the timer
 * @fn: its callback
 * @wq: where the callback runs
 * @gfp: unused
 *
 * Context: Any context.
 * Return: 0.
 */
#define ktimer4_work_init(work, fn, wq, gfp)				\
({									\
	static struct lock_class_key __key;				\
									\
	__ktimer4_work_init(work, fn, wq, gfp, "(" #work ")", &__key);	\
})

/**
 * devm_ktimer4_work_init() - make a work timer that is deleted when a device is unbound
 * @dev: the device
 * @work: the timer
 * @fn: its callback
 * @wq: where the callback runs
 *
 * Context: Process context; may sleep.
 * Return: 0 or -ENOMEM.
 */
#define devm_ktimer4_work_init(dev, work, fn, wq)				\
({										\
	static struct lock_class_key __key;					\
										\
	__devm_ktimer4_work_init(dev, work, fn, wq, "(" #work ")", &__key);	\
})

/**
 * ktimer4_work_set_slack() - let a work timer fire late, to share an interrupt
 * @work: the timer
 * @slack: as for ktimer4_set_slack()
 *
 * Context: Any context.
 */
void ktimer4_work_set_slack(struct ktimer4_work *work, ktime_t slack);

/**
 * ktimer4_work_reset() - arm a work timer to fire once
 * @work: the timer
 * @deadline: when
 *
 * Context: Any context.
 * Return: whether it was pending.
 */
bool ktimer4_work_reset(struct ktimer4_work *work, ktime_t deadline);

/**
 * ktimer4_work_reset_periodic() - arm a work timer as a ticker
 * @work: the timer
 * @first: the first beat
 * @period: the time between beats
 *
 * Context: Any context.
 * Return: 1 if it was pending, 0 if not, or -EINVAL if @period is below 1.
 */
int ktimer4_work_reset_periodic(struct ktimer4_work *work, ktime_t first, ktime_t period);

/**
 * ktimer4_work_extend() - move a work timer's deadline, only if it is pending
 * @work: the timer
 * @deadline: the new deadline, later or earlier; a ticker keeps its period
 *
 * Context: Any context.
 * Return: whether it was pending. If not, it stays unarmed.
 */
bool ktimer4_work_extend(struct ktimer4_work *work, ktime_t deadline);

/**
 * ktimer4_work_reduce() - arm a work timer or move it earlier, but never later
 * @work: the timer
 * @deadline: the latest that it may fire; a running ticker keeps its period
 *
 * Context: Any context.
 * Return: whether it was pending.
 */
bool ktimer4_work_reduce(struct ktimer4_work *work, ktime_t deadline);

/**
 * ktimer4_work_stop() - disarm a work timer
 * @work: the timer
 *
 * As with ktimer4_stop(), this is not enough before a free.
 *
 * Context: Any context.
 * Return: whether it was pending.
 */
bool ktimer4_work_stop(struct ktimer4_work *work);

/**
 * ktimer4_work_stop_sync() - disarm a work timer and wait for its callback
 * @work: the timer, which may be armed again or freed afterwards
 *
 * On return the timer is stopped and its callback is not running, even if that
 * re-arms it. Called from the timer's own callback, it does not wait for that.
 *
 * Context: Process context; may sleep. Lockdep reports a call under a lock
 * that the callback takes.
 * Return: whether it was pending.
 */
bool ktimer4_work_stop_sync(struct ktimer4_work *work);

/**
 * ktimer4_work_pending() - tell whether a work timer is armed
 * @work: the timer
 *
 * Context: Any context.
 * Return: true from its arming until a one-shot's callback is about to run.
 */
bool ktimer4_work_pending(const struct ktimer4_work *work);

/**
 * ktimer4_work_expires() - tell when a work timer is due
 * @work: the timer
 *
 * Context: Any context.
 * Return: its deadline or next beat, or 0 if it is not pending.
 */
ktime_t ktimer4_work_expires(const struct ktimer4_work *work);

/**
 * ktimer4_work_expires_jiffies() - tell in which jiffy a work timer is due
 * @work: the timer
 *
 * Context: Any context.
 * Return: as ktimer4_expires_jiffies().
 */
unsigned long ktimer4_work_expires_jiffies(const struct ktimer4_work *work);

/**
 * ktimer4_work_delete() - end a work timer's life without waiting
 * @work: the timer, which may be deleted already
 *
 * Its callback may still be running elsewhere. So free @work from that callback
 * or after ktimer4_work_delete_sync(). If the callback cannot have started, as
 * when a one-shot that was armed only once was still pending, it is enough to
 * free @work after an RCU grace period.
 *
 * Context: Any context.
 * Return: whether it was pending.
 */
bool ktimer4_work_delete(struct ktimer4_work *work);

/**
 * ktimer4_work_delete_sync() - end a work timer's life and wait for its callback
 * @work: the timer, which may be deleted already, and may be freed afterwards
 *
 * Called from the timer's own callback, it does not wait for that.
 *
 * Context: Process context; may sleep. Lockdep reports a call under a lock
 * that the callback takes.
 * Return: whether it was pending.
 */
bool ktimer4_work_delete_sync(struct ktimer4_work *work);

/**
 * struct ktimer4_chan - a channel timer: a timer or ticker that tasks wait on
 *
 * It is in a heap only while a task waits. It holds one expiry at most, stays
 * pending until that is claimed, and yields none from before a stop or reset.
 * It may be freed whenever no task waits on it.
 */
struct ktimer4_chan {
	/* private: */
	struct ktimer4 timer;
	wait_queue_head_t wait;
	spinlock_t lock;		/* guards waiters */
	unsigned int waiters;
};

ktimer4_fn __ktimer4_chan_fire;

/**
 * ktimer4_chan_setup() - make an unarmed channel timer
 * @chan: the timer, which may be on the stack
 *
 * Context: Any context.
 */
void ktimer4_chan_setup(struct ktimer4_chan *chan);

/**
 * DEFINE_KTIMER4_CHAN() - define an unarmed channel timer that needs no setup
 * @name: the variable, which must have static storage
 */
#define DEFINE_KTIMER4_CHAN(name)						\
	struct ktimer4_chan name = {						\
		.timer = __KTIMER4_INITIALIZER(name, __ktimer4_chan_fire,	\
					       __KTIMER4_LATCHED, __KTIMER4_PARKED), \
		.wait = __WAIT_QUEUE_HEAD_INITIALIZER(name.wait),		\
		.lock = __SPIN_LOCK_UNLOCKED(name.lock),			\
	}

/**
 * ktimer4_chan_init() - the older form of ktimer4_chan_setup()
 * @chan: the timer, which may be on the stack
 * @gfp: unused
 *
 * Context: Any context.
 * Return: 0.
 */
int __must_check ktimer4_chan_init(struct ktimer4_chan *chan, gfp_t gfp);

/**
 * ktimer4_chan_reset() - arm a channel timer to fire once
 * @chan: the timer
 * @deadline: when; tasks that already wait follow it
 *
 * Context: Any context.
 * Return: whether it was pending.
 */
bool ktimer4_chan_reset(struct ktimer4_chan *chan, ktime_t deadline);

/**
 * ktimer4_chan_reset_periodic() - arm a channel timer as a ticker
 * @chan: the timer
 * @first: the first beat
 * @period: the time between beats
 *
 * Context: Any context.
 * Return: 1 if it was pending, 0 if not, or -EINVAL if @period is below 1.
 */
int ktimer4_chan_reset_periodic(struct ktimer4_chan *chan, ktime_t first, ktime_t period);

/**
 * ktimer4_chan_init_after() - make a channel timer that fires after a delay
 * @chan: the timer
 * @delay: nanoseconds from now
 * @gfp: unused
 *
 * Context: Any context.
 * Return: 0.
 */
int __must_check ktimer4_chan_init_after(struct ktimer4_chan *chan, ktime_t delay, gfp_t gfp);

/**
 * ktimer4_chan_stop() - disarm a channel timer; its waiters go on waiting
 * @chan: the timer
 *
 * Context: Any context.
 * Return: whether it was pending.
 */
bool ktimer4_chan_stop(struct ktimer4_chan *chan);

/**
 * ktimer4_chan_take() - claim a channel timer's expiry if it is due
 * @chan: the timer
 * @expiry: filled on success
 *
 * Context: Any context.
 * Return: whether there was one.
 */
bool ktimer4_chan_take(struct ktimer4_chan *chan, struct ktimer4_expiry *expiry);

/**
 * ktimer4_chan_wait() - wait for a channel timer's expiry and claim it
 * @chan: the timer
 * @expiry: filled on success; of several waiters, one gets it
 * @until: when to give up, or KTIME_MAX
 * @state: how to sleep, such as TASK_INTERRUPTIBLE, TASK_KILLABLE or TASK_IDLE
 *
 * Context: Process context; may sleep.
 * Return: 1 with an expiry, 0 if @until came first, -ENOENT if @chan is
 * deleted, or -ERESTARTSYS on a signal that @state lets through.
 */
int ktimer4_chan_wait(struct ktimer4_chan *chan, struct ktimer4_expiry *expiry,
		      ktime_t until, unsigned int state);

/**
 * ktimer4_chan_delete_sync() - end a channel timer's life
 * @chan: the timer, which may be freed afterwards
 *
 * Wakes the tasks that wait on it, and returns once they have left.
 *
 * Context: Process context; may sleep.
 * Return: whether it was pending.
 */
bool ktimer4_chan_delete_sync(struct ktimer4_chan *chan);

/**
 * ktimer4_sleep_until() - sleep until a deadline
 * @deadline: when to wake
 * @state: how to sleep, as for ktimer4_chan_wait()
 *
 * Context: Process context; may sleep.
 * Return: 0, or -ERESTARTSYS on a signal that @state lets through.
 */
int ktimer4_sleep_until(ktime_t deadline, unsigned int state);

/**
 * ktimer4_sleep() - sleep for a time, whatever signals arrive
 * @delay: nanoseconds
 *
 * Context: Process context; may sleep.
 */
void ktimer4_sleep(ktime_t delay);

#endif /* _LINUX_KTIMER4_H */
