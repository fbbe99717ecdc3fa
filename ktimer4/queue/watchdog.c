// SPDX-License-Identifier: GPL-2.0-only
/*
 * A watchdog's signal.
 *
 * O_ASYNC would not do. It judges by the credentials of the time it was set up, so
 * a process that drops privileges cannot signal itself, and it goes on signalling
 * after an exec.
 */

#include <linux/cred.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "heap/table.h"
#include "queue/watchdog.h"

#define EXEC_RETRY_NS	NSEC_PER_MSEC

/* The thread @tid, if the caller may signal it. */
static struct task_struct *target_get(pid_t tid)
{
	struct pid *pid = tid ? find_get_pid(tid) : get_task_pid(current, PIDTYPE_PID);
	struct task_struct *target = get_pid_task(pid, PIDTYPE_PID);
	int err = target ? kill_pid(pid, 0, 0) : -ESRCH;

	put_pid(pid);
	if (!err)
		return target;
	if (target)
		put_task_struct(target);
	return ERR_PTR(err);
}

struct kt4_watchdog *kt4_watchdog_create(int signo, pid_t tid)
{
	struct task_struct *target;
	struct kt4_watchdog *dog;

	/* Real-time signals queue up, and their queue could overflow. */
	if (signo < 1 || signo >= SIGRTMIN || tid < 0)
		return ERR_PTR(-EINVAL);
	target = target_get(tid);
	if (IS_ERR(target))
		return ERR_CAST(target);
	dog = kzalloc(sizeof(*dog), KT4_QUEUE_GFP);
	if (!dog) {
		put_task_struct(target);
		return ERR_PTR(-ENOMEM);
	}

	dog->target = target;
	dog->exec_id = READ_ONCE(target->self_exec_id);
	dog->signo = signo;
	dog->retry_time = KT4_NEVER;
	if (!same_thread_group(target, current))
		dog->owner = get_task_struct(current->group_leader);
	return dog;
}

void kt4_watchdog_free(struct kt4_watchdog *dog)
{
	if (!dog)
		return;
	if (dog->owner)
		put_task_struct(dog->owner);
	put_task_struct(dog->target);
	kfree(dog);
}

/* Ask the kernel whether the owner, as it is now, could send the target a signal. */
static bool owner_may_signal(const struct kt4_watchdog *dog)
{
	struct pid *pid = get_task_pid(dog->target, PIDTYPE_PID);
	const struct cred *cred = get_task_cred(dog->owner);
	const struct cred *saved = override_creds(cred);
	int err = kill_pid(pid, 0, 0);

	revert_creds(saved);
	put_cred(cred);
	put_pid(pid);
	return !err;
}

/* The watchdog has lapsed, or its retry time has come. */
void kt4_watchdog_signal(struct kt4_watchdog *dog, s64 now)
{
	struct kernel_siginfo info;

	/* An exec that is under way may yet fail. The flag is the target's to change. */
	if (data_race(!!dog->target->in_execve) && !READ_ONCE(dog->target->exit_state)) {
		dog->retry_time = now + EXEC_RETRY_NS;
		return;
	}
	dog->retry_time = KT4_NEVER;
	/* An exec changes the id before it clears the flag. */
	smp_rmb();
	if (READ_ONCE(dog->target->self_exec_id) != dog->exec_id ||
	    (dog->owner && !owner_may_signal(dog)))
		return;

	/* An exec discards a timer's signal that is still pending. */
	clear_siginfo(&info);
	info.si_signo = dog->signo;
	info.si_code = SI_TIMER;
	/* A container's first process would ignore an ordinary SIGKILL, even its own. */
	send_sig_info(dog->signo, dog->signo == SIGKILL && !dog->owner ? SEND_SIG_PRIV : &info,
		      dog->target);
}
