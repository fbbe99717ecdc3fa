// SPDX-License-Identifier: GPL-2.0-only
/*
 * Timers that run a callback on a workqueue. Firing only queues the work, which
 * claims the expiry; so until then a stop still wins, and firings cannot merge.
 */

#include <linux/export.h>

#include "api/api.h"

static void work_deliver(struct kt4_sink *sink, const struct kt4_batch *batch)
{
	unsigned int i;

	for (i = 0; i < batch->count; i++) {
		struct ktimer4_work *work;

		work = container_of(batch->nodes[i], struct ktimer4_work, core.node);
		queue_work(work->wq, &work->work);
	}
}

static struct kt4_sink work_sink __read_mostly = {
	.deliver = work_deliver,
};

static void work_run(struct work_struct *item)
{
	struct ktimer4_work *work = container_of(item, struct ktimer4_work, work);
	struct ktimer4_expiry expiry;

	if (kt4_timer_claim(&work->core, kt4_local_base(), ktime_get(), &expiry))
		work->fn(work, &expiry);
}

int __ktimer4_work_init(struct ktimer4_work *work, ktimer4_work_fn *fn,
			struct workqueue_struct *wq, gfp_t gfp,
			const char *name, struct lock_class_key *key)
{
	work->fn = fn;
	work->wq = wq;
	INIT_WORK(&work->work, work_run);
	lockdep_init_map(&work->work.lockdep_map, name, key, 0);
	return kt4_api_init(&work->core, &work_sink, gfp);
}
EXPORT_SYMBOL_GPL(__ktimer4_work_init);

bool ktimer4_work_reset(struct ktimer4_work *work, ktime_t deadline)
{
	return kt4_timer_reset(&work->core, deadline, 0, kt4_local_base(), KT4_NOT_NOW);
}
EXPORT_SYMBOL_GPL(ktimer4_work_reset);

int ktimer4_work_reset_periodic(struct ktimer4_work *work, ktime_t first, ktime_t period)
{
	if (period < 1)
		return -EINVAL;
	return kt4_timer_reset(&work->core, first, period, kt4_local_base(), KT4_NOT_NOW);
}
EXPORT_SYMBOL_GPL(ktimer4_work_reset_periodic);

bool ktimer4_work_stop(struct ktimer4_work *work)
{
	return kt4_timer_stop(&work->core);
}
EXPORT_SYMBOL_GPL(ktimer4_work_stop);

bool ktimer4_work_delete_sync(struct ktimer4_work *work)
{
	bool pending = kt4_api_delete_sync(&work->core);

	if (current_work() == &work->work) {
		cancel_work(&work->work);
		return pending;
	}

	/* The workqueue tells lockdep only when it really has to wait. */
	lock_map_acquire(&work->work.lockdep_map);
	lock_map_release(&work->work.lockdep_map);
	cancel_work_sync(&work->work);
	return pending;
}
EXPORT_SYMBOL_GPL(ktimer4_work_delete_sync);
