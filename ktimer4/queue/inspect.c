// SPDX-License-Identifier: GPL-2.0-only
/* Listing and counting a queue's timers. This is no visit, and changes nothing. */

#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/sched/signal.h>

#include "compat.h"
#include "queue/inspect.h"

/* Whether the caller has all the ids of @other, which has no capability that it lacks. */
static bool caller_is_peer(const struct cred *other)
{
	const struct cred *own = current_cred();

	return uid_eq(own->uid, other->uid) && uid_eq(own->uid, other->euid) &&
	       uid_eq(own->uid, other->suid) && gid_eq(own->gid, other->gid) &&
	       gid_eq(own->gid, other->egid) && gid_eq(own->gid, other->sgid) &&
	       own->user_ns == other->user_ns &&
	       cap_issubset(other->cap_permitted, own->cap_permitted);
}

/* Under RCU. These are the rules of ptrace_may_access(), which is not exported. */
static bool caller_may_inspect(struct task_struct *task, struct mm_struct *mm)
{
	const struct cred *cred = __task_cred(task);
	struct user_namespace *ns;

	if (!caller_is_peer(cred) && !ns_capable(cred->user_ns, CAP_SYS_PTRACE))
		return false;
	/* A task that changes its user stops being dumpable first; see commit_creds(). */
	smp_rmb();
	ns = kt4_undumpable_ns(task, mm);
	return !ns || ns_capable(ns, CAP_SYS_PTRACE);
}

/* An owned queue's cookies are its process's memory, and often addresses. */
bool kt4_queue_may_list(const struct kt4_queue *q)
{
	struct task_struct *task;
	bool allowed;

	/* A queue that has been shut down lists nothing. */
	if (!(kt4_queue_flags(q) & KTIMER4_OWNED) || current->mm == q->owner ||
	    READ_ONCE(q->shutdown))
		return true;
	rcu_read_lock();
	task = pid_task(q->owner_pid, PIDTYPE_TGID);
	allowed = task && caller_may_inspect(task, q->owner);
	rcu_read_unlock();
	return allowed;
}

/*
 * Store the timers among the @max slots from number *@next on, and advance that.
 * Returns how many, -ENOENT after the last slot, or -ESHUTDOWN.
 */
int kt4_queue_list(struct kt4_queue *q, u32 *next, struct ktimer4_timer *to, unsigned int max)
{
	int ret = 0;

	spin_lock_irq(&q->base.lock);
	if (q->shutdown)
		ret = -ESHUTDOWN;
	else if (*next >= q->nr_slots)
		ret = -ENOENT;
	for (; ret >= 0 && max && *next < q->nr_slots; max--, ++*next)
		ret += q->kind->describe(q, array_index_nospec(*next, q->nr_slots), &to[ret]);
	spin_unlock_irq(&q->base.lock);
	cond_resched();
	return ret;
}

void kt4_queue_count(struct kt4_queue *q, struct kt4_counts *counts)
{
	struct ktimer4_timer some[KT4_LIST_MAX];
	u32 next = 0;
	int count;

	spin_lock_irq(&q->base.lock);
	*counts = (struct kt4_counts){
		.len = q->shown_len,
		.zombies = q->shown_zombies,
		.fired = q->fired,
	};
	spin_unlock_irq(&q->base.lock);

	while ((count = kt4_queue_list(q, &next, some, KT4_LIST_MAX)) >= 0 &&
	       !fatal_signal_pending(current)) {
		counts->timers += count;
		while (count--)
			counts->armed += !!some[count].deadline_ns;
	}
}
