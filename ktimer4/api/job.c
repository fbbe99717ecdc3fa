// SPDX-License-Identifier: GPL-2.0-only
/*
 * A job carries a work timer's expiry through a workqueue.
 *
 * Its work item is not inside the timer, for two reasons. A timer may be freed while the
 * item is queued. And a workqueue knows an item by its address, so a callback that frees
 * its timer and sleeps would hold up a new timer at the same address. Instead a timer
 * borrows a job when it fires, and some are kept for when there is no memory.
 *
 * A job touches its timer only while it is wanted: from a firing until the expiry is
 * claimed or withdrawn. It cannot tell the timer that the callback has ended, since that
 * may have freed it. So running jobs are looked up in a table. A timer that fires during
 * its callback queues the same job again, which the workqueue does not let overlap itself.
 */

#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "api/api.h"
#include "api/job.h"

#define SPARE_JOBS	64

struct kt4_job {
	struct work_struct item;
	struct mutex running;		/* held over the callback; boosts it on PREEMPT_RT */
#ifdef CONFIG_LOCKDEP
	struct lockdep_map map;		/* the timer's, which the callback may free */
#endif

	/* Under jobs_lock. */
	struct ktimer4_work *work;	/* may have been freed unless @wanted */
	bool wanted;
	unsigned int users;		/* runs that are queued or going on, and waiters */
	struct list_head link;		/* in idle_jobs */
	struct hlist_node node;		/* in running_jobs */
};

static void jobs_trim(struct work_struct *unused);

/* It also guards each timer's job and queued. */
static DEFINE_SPINLOCK(jobs_lock);
static DEFINE_HASHTABLE(running_jobs, 8);
static LIST_HEAD(idle_jobs);
static unsigned int nr_idle, nr_busy;
static DECLARE_WAIT_QUEUE_HEAD(all_idle);
static DECLARE_WORK(trimmer, jobs_trim);

static struct kt4_job *running_job(const struct ktimer4_work *work)
{
	struct kt4_job *job;

	hash_for_each_possible(running_jobs, job, node, (unsigned long)work) {
		if (job == work->job && job->work == work)
			return job;
	}
	return NULL;
}

static void job_put(struct kt4_job *job)
{
	if (--job->users)
		return;
	if (!--nr_busy)
		wake_up(&all_idle);
	list_add(&job->link, &idle_jobs);
	if (++nr_idle > 2 * SPARE_JOBS)
		schedule_work(&trimmer);
}

static void job_call(struct kt4_job *job, const struct ktimer4_expiry *expiry)
{
	struct ktimer4_work *work = job->work;

#ifdef CONFIG_LOCKDEP
	lockdep_copy_map(&job->map, &work->timer.map);
#endif
	lock_map_acquire(&job->map);
	work->fn(work, expiry);
	lock_map_release(&job->map);
}

static void job_run(struct work_struct *item)
{
	struct kt4_job *job = container_of(item, struct kt4_job, item);
	struct ktimer4_expiry expiry;
	bool wanted, claimed = false;

	mutex_lock(&job->running);
	/* A timer that is deleted from here on lasts for a grace period. */
	rcu_read_lock();
	spin_lock_irq(&jobs_lock);
	wanted = job->wanted;
	if (wanted)
		hash_add(running_jobs, &job->node, (unsigned long)job->work);
	spin_unlock_irq(&jobs_lock);
	if (wanted) {
		claimed = kt4_timer_claim(&job->work->timer, kt4_local_base(KT4_HARD), ktime_get(),
					  &expiry);
		kt4_job_withdraw(job->work);
	}
	rcu_read_unlock();

	if (claimed)
		job_call(job, &expiry);

	spin_lock_irq(&jobs_lock);
	hash_del(&job->node);
	spin_unlock_irq(&jobs_lock);
	mutex_unlock(&job->running);

	spin_lock_irq(&jobs_lock);
	job_put(job);
	spin_unlock_irq(&jobs_lock);
}

/* Add an idle job, if there is memory. */
static bool job_create(gfp_t gfp)
{
	struct kt4_job *job = kzalloc(sizeof(*job), gfp);

	if (!job)
		return false;
	INIT_WORK(&job->item, job_run);
	mutex_init(&job->running);
	/* Jobs serve all timers, so lockdep checks each timer's own map instead. */
	lockdep_set_novalidate_class(&job->running);
	list_add(&job->link, &idle_jobs);
	nr_idle++;
	return true;
}

static struct kt4_job *job_borrow(struct ktimer4_work *work)
{
	struct kt4_job *job;

	if (nr_idle <= SPARE_JOBS && !job_create(GFP_ATOMIC | __GFP_NOWARN) && !nr_idle)
		return NULL;
	job = list_first_entry(&idle_jobs, struct kt4_job, link);
	list_del(&job->link);
	nr_idle--;
	nr_busy++;
	job->work = work;
	return job;
}

/* Under the lock of a timer that has just fired. Returns false if no job can be had. */
bool kt4_job_queue(struct ktimer4_work *work)
{
	struct kt4_job *job;

	spin_lock(&jobs_lock);
	job = work->queued ? work->job : running_job(work) ?: job_borrow(work);
	if (job) {
		work->job = job;
		work->queued = true;
		job->wanted = true;
		job->users += work->wq ? queue_work(work->wq, &job->item) :
					 schedule_work(&job->item);
	}
	spin_unlock(&jobs_lock);
	return job;
}

/* Unless @work has an expiry to deliver, keep its job from looking at it again. */
void kt4_job_withdraw(struct ktimer4_work *work)
{
	unsigned long flags;

	spin_lock_irqsave(&work->timer.lock, flags);
	spin_lock(&jobs_lock);
	if (work->queued && !(work->timer.state & KT4_FIRED)) {
		work->queued = false;
		work->job->wanted = false;
	}
#ifdef CONFIG_LOCKDEP
	/* The callback may now wait for a successor, whose map is of the same class. */
	if ((work->timer.state & KT4_DEAD) && in_task() && running_job(work) &&
	    current_work() == &work->job->item && lock_is_held(&work->job->map))
		lock_set_subclass(&work->job->map, SINGLE_DEPTH_NESTING, _THIS_IP_);
#endif
	spin_unlock(&jobs_lock);
	spin_unlock_irqrestore(&work->timer.lock, flags);
}

/* Whether the caller is the callback of @work. */
bool kt4_job_is_current(const struct ktimer4_work *work)
{
	struct kt4_job *job;

	spin_lock_irq(&jobs_lock);
	job = running_job(work);
	spin_unlock_irq(&jobs_lock);
	return job && current_work() == &job->item;
}

/* Wait for the job that is looking at @work or running its callback, if there is one. */
void kt4_job_wait(struct ktimer4_work *work)
{
	struct kt4_job *job;

	kt4_api_might_wait(&work->timer);
	spin_lock_irq(&jobs_lock);
	job = running_job(work);
	if (job) {
		job->users++;
		spin_unlock_irq(&jobs_lock);
		mutex_lock(&job->running);
		mutex_unlock(&job->running);
		spin_lock_irq(&jobs_lock);
		job_put(job);
	}
	spin_unlock_irq(&jobs_lock);
}

/* Free idle jobs until @keep are left. */
static void jobs_free(unsigned int keep)
{
	spin_lock_irq(&jobs_lock);
	while (nr_idle > keep) {
		struct kt4_job *job = list_last_entry(&idle_jobs, struct kt4_job, link);

		list_del(&job->link);
		nr_idle--;
		spin_unlock_irq(&jobs_lock);
		/* Its worker may still be in this module's code. */
		flush_work(&job->item);
		kfree(job);
		cond_resched();
		spin_lock_irq(&jobs_lock);
	}
	spin_unlock_irq(&jobs_lock);
}

static void jobs_trim(struct work_struct *unused)
{
	jobs_free(SPARE_JOBS);
}

int __init kt4_jobs_init(void)
{
	while (nr_idle < SPARE_JOBS) {
		if (!job_create(GFP_KERNEL)) {
			jobs_free(0);
			return -ENOMEM;
		}
	}
	return 0;
}

/* No timers are left, but jobs that they withdrew from may still be queued. */
void kt4_jobs_exit(void)
{
	spin_lock_irq(&jobs_lock);
	wait_event_lock_irq(all_idle, !nr_busy, jobs_lock);
	spin_unlock_irq(&jobs_lock);
	cancel_work_sync(&trimmer);
	jobs_free(0);
}
