// SPDX-License-Identifier: GPL-2.0-only
/*
 * Timers that run a callback on a workqueue. Firing only queues the work, which
 * claims the expiry; so until then a stop still wins, and firings cannot merge.
 *
 * A workqueue knows an item by its address and function. Were the item inside the
 * timer, a callback that frees its timer and sleeps would hold up a new timer at
 * the same address. So it is in a job of its own, which outlives the callback.
 */

#include <linux/device.h>
#include <linux/export.h>
#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/slab.h>

#include "api/api.h"
#include "api/work.h"

struct kt4_job {
	struct work_struct item;
	struct ktimer4_work *work;	/* may have been freed once deleted is set */
	ktimer4_work_fn *fn;
	struct workqueue_struct *wq;
	struct mutex running;		/* held over the callback; boosts it on PREEMPT_RT */
	bool deleted;			/* jobs_lock */
	struct list_head orphan;	/* jobs_lock */
	refcount_t refs;		/* the timer's, and one for each call that waits */
	struct work_struct reaper;
};

static DEFINE_SPINLOCK(jobs_lock);
static LIST_HEAD(orphans);		/* jobs whose timer was deleted during the callback */
static struct workqueue_struct *reaper_wq;

static struct kt4_base *local_base(void)
{
	return kt4_local_base(KT4_HARD);
}

static void work_fire(struct ktimer4 *timer, const struct ktimer4_expiry *unused)
{
	struct kt4_job *job = container_of(timer, struct ktimer4_work, timer)->job;

	queue_work(job->wq, &job->item);
}

static void job_run(struct work_struct *item)
{
	struct kt4_job *job = container_of(item, struct kt4_job, item);
	struct ktimer4_expiry expiry;
	bool claimed;

	/* The lock's class belongs to the timer's module, which may be gone. */
	if (READ_ONCE(job->deleted))
		return;
	mutex_lock(&job->running);
	/* Pairs with ktimer4_work_delete(): we see the deletion, or it sees the lock. */
	smp_mb();
	rcu_read_lock();
	claimed = !READ_ONCE(job->deleted) &&
		  kt4_timer_claim(&job->work->timer, local_base(), ktime_get(), &expiry);
	rcu_read_unlock();
	if (claimed)
		job->fn(job->work, &expiry);
	mutex_unlock(&job->running);
}

static struct kt4_job *orphan_of(const struct ktimer4_work *work)
{
	struct kt4_job *job;

	list_for_each_entry(job, &orphans, orphan) {
		if (job == work->job && job->work == work)
			return job;
	}
	return NULL;
}

/* Returns NULL if @work is deleted and its callback has finished. */
static struct kt4_job *job_get(const struct ktimer4_work *work)
{
	struct kt4_job *job;

	spin_lock_irq(&jobs_lock);
	job = kt4_timer_state(&work->timer) & KT4_DEAD ? orphan_of(work) : work->job;
	if (job)
		refcount_inc(&job->refs);
	spin_unlock_irq(&jobs_lock);
	return job;
}

static void job_put(struct kt4_job *job)
{
	if (refcount_dec_and_test(&job->refs))
		kfree(job);
}

/* Drop a deleted timer's reference once the workqueue has finished with the job. */
static void job_reap(struct work_struct *reaper)
{
	struct kt4_job *job = container_of(reaper, struct kt4_job, reaper);

	cancel_work_sync(&job->item);
	spin_lock_irq(&jobs_lock);
	list_del(&job->orphan);
	spin_unlock_irq(&jobs_lock);
	job_put(job);
}

static bool in_callback_of(const struct kt4_job *job)
{
	return current_work() == &job->item;
}

/* A live timer is about to be overwritten or freed, so end it and its job. */
static bool debug_fixup(void *timer, enum debug_obj_state state)
{
	if (state != ODEBUG_STATE_ACTIVE)
		return false;
	ktimer4_work_delete(container_of(timer, struct ktimer4_work, timer));
	return true;
}

static const struct debug_obj_descr debug_descr = {
	.name = "ktimer4_work",
	.fixup_init = debug_fixup,
	.fixup_free = debug_fixup,
};

int __ktimer4_work_init(struct ktimer4_work *work, ktimer4_work_fn *fn,
			struct workqueue_struct *wq, gfp_t gfp,
			const char *name, struct lock_class_key *key)
{
	struct kt4_job *job = kmalloc(sizeof(*job), gfp);

	if (!job || kt4_api_init(&work->timer, work_fire, KT4_LATCHED, gfp, &debug_descr)) {
		work->timer.magic = 0;
		kfree(job);
		return -ENOMEM;
	}
	*job = (struct kt4_job){ .work = work, .fn = fn, .wq = wq, .refs = REFCOUNT_INIT(1) };
	INIT_WORK(&job->item, job_run);
	INIT_WORK(&job->reaper, job_reap);
	INIT_LIST_HEAD(&job->orphan);
	mutex_init(&job->running);
	lockdep_set_class_and_name(&job->running, key, name);
	work->job = job;
	return 0;
}
EXPORT_SYMBOL_GPL(__ktimer4_work_init);

static void devm_delete(void *work)
{
	ktimer4_work_delete_sync(work);
}

int __devm_ktimer4_work_init(struct device *dev, struct ktimer4_work *work, ktimer4_work_fn *fn,
			     struct workqueue_struct *wq, const char *name,
			     struct lock_class_key *key)
{
	return __ktimer4_work_init(work, fn, wq, GFP_KERNEL, name, key) ?:
	       devm_add_action_or_reset(dev, devm_delete, work);
}
EXPORT_SYMBOL_GPL(__devm_ktimer4_work_init);

void ktimer4_work_set_slack(struct ktimer4_work *work, ktime_t slack)
{
	kt4_api_set_slack(&work->timer, slack);
}
EXPORT_SYMBOL_GPL(ktimer4_work_set_slack);

bool ktimer4_work_reset(struct ktimer4_work *work, ktime_t deadline)
{
	return kt4_api_arm(&work->timer, deadline, 0, KT4_ALWAYS, KT4_HARD);
}
EXPORT_SYMBOL_GPL(ktimer4_work_reset);

int ktimer4_work_reset_periodic(struct ktimer4_work *work, ktime_t first, ktime_t period)
{
	if (period < 1)
		return -EINVAL;
	return kt4_api_arm(&work->timer, first, period, KT4_ALWAYS, KT4_HARD);
}
EXPORT_SYMBOL_GPL(ktimer4_work_reset_periodic);

bool ktimer4_work_extend(struct ktimer4_work *work, ktime_t deadline)
{
	return kt4_api_arm(&work->timer, deadline, 0, KT4_IF_PENDING, KT4_HARD);
}
EXPORT_SYMBOL_GPL(ktimer4_work_extend);

bool ktimer4_work_reduce(struct ktimer4_work *work, ktime_t deadline)
{
	return kt4_api_arm(&work->timer, deadline, 0, KT4_UNLESS_LATER, KT4_HARD);
}
EXPORT_SYMBOL_GPL(ktimer4_work_reduce);

bool ktimer4_work_stop(struct ktimer4_work *work)
{
	return kt4_api_stop(&work->timer);
}
EXPORT_SYMBOL_GPL(ktimer4_work_stop);

bool ktimer4_work_stop_sync(struct ktimer4_work *work)
{
	struct kt4_job *job = kt4_api_usable(&work->timer) ? job_get(work) : NULL;
	bool pending;

	might_sleep();
	if (!job)
		return false;
	/* At once, so that a ticker's callback does not start again while we wait. */
	pending = kt4_timer_stop(&work->timer);
	if (!in_callback_of(job)) {
		mutex_lock(&job->running);
		pending |= kt4_timer_stop(&work->timer);
		mutex_unlock(&job->running);
	}
	job_put(job);
	return pending;
}
EXPORT_SYMBOL_GPL(ktimer4_work_stop_sync);

bool ktimer4_work_pending(const struct ktimer4_work *work)
{
	return kt4_timer_deadline(&work->timer);
}
EXPORT_SYMBOL_GPL(ktimer4_work_pending);

ktime_t ktimer4_work_expires(const struct ktimer4_work *work)
{
	return kt4_timer_deadline(&work->timer);
}
EXPORT_SYMBOL_GPL(ktimer4_work_expires);

bool ktimer4_work_delete(struct ktimer4_work *work)
{
	struct kt4_job *job = work->job;
	unsigned long flags;
	int pending;

	/* Under the lock, so that job_get() finds a dead timer's job among the orphans. */
	spin_lock_irqsave(&jobs_lock, flags);
	pending = kt4_api_delete(&work->timer, local_base());
	if (pending >= 0) {
		/* Pairs with the barrier in job_run(). */
		smp_store_mb(job->deleted, true);
		if (mutex_is_locked(&job->running))
			list_add(&job->orphan, &orphans);
		queue_work(reaper_wq, &job->reaper);
	}
	spin_unlock_irqrestore(&jobs_lock, flags);

	/* The callback may now wait for a successor, whose lock is of the same class. */
	if (pending >= 0 && in_callback_of(job))
		lock_set_subclass(&job->running.dep_map, SINGLE_DEPTH_NESTING, _THIS_IP_);
	return pending > 0;
}
EXPORT_SYMBOL_GPL(ktimer4_work_delete);

bool ktimer4_work_delete_sync(struct ktimer4_work *work)
{
	struct kt4_job *job = kt4_api_initialised(&work->timer) ? job_get(work) : NULL;
	bool pending;

	might_sleep();
	if (!job)
		return false;
	pending = ktimer4_work_delete(work);
	if (!in_callback_of(job)) {
		mutex_lock(&job->running);
		mutex_unlock(&job->running);
	}
	job_put(job);
	return pending;
}
EXPORT_SYMBOL_GPL(ktimer4_work_delete_sync);

int __init kt4_work_init(void)
{
	reaper_wq = alloc_workqueue("ktimer4_reaper", WQ_UNBOUND, 0);
	return reaper_wq ? 0 : -ENOMEM;
}

void kt4_work_exit(void)
{
	destroy_workqueue(reaper_wq);
}
