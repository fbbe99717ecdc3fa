// SPDX-License-Identifier: GPL-2.0-only
/*
 * Timers that run a callback on a workqueue. Firing only queues a job, which
 * claims the expiry; so until then a stop still wins, and firings cannot merge.
 */

#include <linux/device.h>
#include <linux/export.h>

#include "api/api.h"
#include "api/job.h"

/* How long an expiry waits for another try if no job can be had. */
#define NO_JOB_NS	NSEC_PER_MSEC

static struct kt4_base *local_base(void)
{
	return kt4_local_base(KT4_HARD);
}

void __ktimer4_work_fire(struct ktimer4 *timer, const struct ktimer4_expiry *unused)
{
	if (!kt4_job_queue(container_of(timer, struct ktimer4_work, timer)))
		kt4_timer_fire_again(timer, NO_JOB_NS);
}
EXPORT_SYMBOL_GPL(__ktimer4_work_fire);

void __ktimer4_work_setup(struct ktimer4_work *work, ktimer4_work_fn *fn,
			  struct workqueue_struct *wq, unsigned int flags,
			  const char *name, struct lock_class_key *key)
{
	kt4_api_setup(&work->timer, __ktimer4_work_fire,
		      KT4_LATCHED | kt4_api_flags(flags, KTIMER4_COARSE));
	lockdep_init_map(&work->timer.map, name, key, 0);
	work->fn = fn;
	work->wq = wq;
	work->job = NULL;
	work->queued = false;
}
EXPORT_SYMBOL_GPL(__ktimer4_work_setup);

int __ktimer4_work_init(struct ktimer4_work *work, ktimer4_work_fn *fn,
			struct workqueue_struct *wq, gfp_t gfp,
			const char *name, struct lock_class_key *key)
{
	__ktimer4_work_setup(work, fn, wq, 0, name, key);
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
	__ktimer4_work_setup(work, fn, wq, 0, name, key);
	return devm_add_action_or_reset(dev, devm_delete, work);
}
EXPORT_SYMBOL_GPL(__devm_ktimer4_work_init);

void ktimer4_work_set_slack(struct ktimer4_work *work, ktime_t slack)
{
	if (kt4_api_usable(&work->timer, _RET_IP_))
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
	struct ktimer4 *timer = &work->timer;
	bool pending;

	might_sleep();
	if (!kt4_timer_set_up(timer))
		return false;
	if (kt4_job_is_current(work)) {
		pending = kt4_timer_remove(timer, local_base());
		kt4_job_withdraw(work);
		return pending;
	}

	/* While it is parked, a callback that re-arms it cannot run again. */
	kt4_timer_park(timer, local_base(), true);
	pending = kt4_timer_stop(timer);
	kt4_job_withdraw(work);
	kt4_job_wait(work);
	return kt4_timer_stop_sync(timer, local_base()) || pending;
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

unsigned long ktimer4_work_expires_jiffies(const struct ktimer4_work *work)
{
	return kt4_api_expires_jiffies(&work->timer);
}
EXPORT_SYMBOL_GPL(ktimer4_work_expires_jiffies);

bool ktimer4_work_delete(struct ktimer4_work *work)
{
	int pending = kt4_api_delete(&work->timer, local_base());

	if (pending != -ENOENT)
		kt4_job_withdraw(work);
	return pending > 0;
}
EXPORT_SYMBOL_GPL(ktimer4_work_delete);

bool ktimer4_work_delete_sync(struct ktimer4_work *work)
{
	bool pending;

	might_sleep();
	pending = ktimer4_work_delete(work);
	if (kt4_timer_set_up(&work->timer) && !kt4_job_is_current(work))
		kt4_job_wait(work);
	return pending;
}
EXPORT_SYMBOL_GPL(ktimer4_work_delete_sync);
