// SPDX-License-Identifier: MIT
/* Which thread has a one-thread queue. The lock orders one owner's work before the next's. */

#include "queue.h"

int kt4__take_over(struct kt4_queue *q)
{
	bool taken;

	lock(&q->grow_lock);
	taken = !load(&q->own->owner);
	if (taken)
		store(&q->own->owner, __builtin_thread_pointer());
	unlock(&q->grow_lock);
	if (!taken)
		return -EPERM;

	/* Any call tells the module whose polls may run the queue. */
	return queue_limit(q) ? q->backend->sync(q, 0) : 0;
}

int kt4_disown(struct kt4_queue *q)
{
	int err = queue_error(q);

	if (err || !q->solo)
		return err ?: -EINVAL;
	if (!queue_is_mine(q))
		return load(&q->own->owner) ? -EPERM : 0;
	if (q->own->dispatchers)
		return -EBUSY;

	err = q->backend->disown ? q->backend->disown(q) : 0;
	if (err)
		return err;
	lock(&q->grow_lock);
	store(&q->own->owner, NULL);
	unlock(&q->grow_lock);
	return 0;
}
