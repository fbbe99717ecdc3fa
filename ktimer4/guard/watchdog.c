// SPDX-License-Identifier: GPL-2.0-only
/*
 * A watchdog: a guard that signals a thread.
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

#include "guard/exec.h"
#include "guard/guard.h"
#include "guard/watchdog.h"

/* A thread that is still in exec this long after its lapse hangs there. */
#define EXEC_PATIENCE_NS	NSEC_PER_SEC
#define EXEC_RETRY_NS		NSEC_PER_MSEC

struct watchdog {
	struct kt4_guard guard;
	struct task_struct *target;
	struct task_struct *owner;	/* NULL if the target is in the owner's process */
	u64 target_exec_id;		/* these tell their programs from later ones */
	u64 owner_exec_id;
	int signo;
	bool may_kill;			/* the owner's SIGKILL would end the target */
	s64 held;			/* the last deadline that was put off for an exec */
	s64 held_since;
};

/*
 * A pid namespace's first process is immune to SIGKILL and SIGSTOP from inside it,
 * but would not be to ours.
 */
static bool immune(struct task_struct *target)
{
	return !same_thread_group(target, current) && task_tgid_vnr(target) == 1;
}

/* The thread @tid, if the caller may send it @signo. */
static struct task_struct *target_get(pid_t tid, int signo)
{
	struct pid *pid = tid ? find_get_pid(tid) : get_task_pid(current, PIDTYPE_PID);
	struct task_struct *target = get_pid_task(pid, PIDTYPE_PID);
	int err = -ESRCH;

	if (target)
		err = sig_kernel_only(signo) && immune(target) ? -EPERM : kill_pid(pid, 0, 0);
	put_pid(pid);
	if (!err)
		return target;
	if (target)
		put_task_struct(target);
	return ERR_PTR(err);
}

/* The credentials that the owner's program has now, or NULL if it has ended. */
static const struct cred *owner_cred(const struct watchdog *dog)
{
	const struct cred *cred = NULL;
	struct task_struct *thread;

	rcu_read_lock();
	for_each_thread(dog->owner, thread) {
		/* A leader that has exited stays listed, with the credentials that it had. */
		if (READ_ONCE(thread->exit_state))
			continue;
		cred = get_task_cred(thread);
		/* An exec changes the id before the credentials. */
		smp_rmb();
		if (READ_ONCE(thread->self_exec_id) != dog->owner_exec_id) {
			put_cred(cred);
			cred = NULL;
		}
		break;
	}
	rcu_read_unlock();
	return cred;
}

/* Signal another process with the checks of the owner's kill(). Smack waives its own for us. */
static void signal_as_owner(const struct watchdog *dog, int signo)
{
	const struct cred *cred = owner_cred(dog), *saved;
	struct pid *pid;

	if (!cred)
		return;
	pid = get_task_pid(dog->target, PIDTYPE_PID);
	saved = override_creds(cred);
	kill_pid(pid, signo, 0);
	revert_creds(saved);
	put_pid(pid);
	put_cred(cred);
}

static void signal_own_thread(const struct watchdog *dog, int signo)
{
	struct kernel_siginfo info;

	/* An exec discards a timer's signal that is still pending. */
	clear_siginfo(&info);
	info.si_signo = signo;
	info.si_code = SI_TIMER;
	/* A container's first process would ignore an ordinary SIGKILL, even its own. */
	send_sig_info(signo, signo == SIGKILL ? SEND_SIG_PRIV : &info, dog->target);
}

/* Whether @signo would end @task, but is dropped since that is a pid namespace's first process. */
static bool shrugs_off(struct task_struct *task, int signo)
{
	struct sighand_struct *sighand;
	bool unhandled;

	if (sig_kernel_ignore(signo) || sig_kernel_stop(signo))
		return false;
	/* Other flags in the word change, but this one is set at the start. */
	if (!(data_race(task->signal->flags) & SIGNAL_UNKILLABLE))
		return false;
	rcu_read_lock();
	sighand = rcu_dereference(task->sighand);
	/* These may change at any time, as they may just after a signal has been sent. */
	unhandled = data_race(sighand && sighand->action[signo - 1].sa.sa_handler == SIG_DFL &&
			      !sigismember(&task->blocked, signo) &&
			      !sigismember(&task->real_blocked, signo) && !task->ptrace);
	rcu_read_unlock();
	return unhandled;
}

/* An exec that is under way may yet succeed or fail. Returns whether to wait and see. */
static bool wait_for_exec(struct watchdog *dog, s64 deadline, s64 now)
{
	if (!kt4_task_in_exec(dog->target))
		return false;
	if (dog->held != deadline) {
		dog->held = deadline;
		dog->held_since = now;
	}
	return now - dog->held_since < EXEC_PATIENCE_NS;
}

static s64 watchdog_enforce(struct kt4_guard *guard, s64 deadline, s64 now)
{
	struct watchdog *dog = container_of(guard, struct watchdog, guard);
	bool wait = wait_for_exec(dog, deadline, now), same_program;
	int signo = dog->signo;

	/* An exec changes the id before it ends. */
	smp_rmb();
	same_program = READ_ONCE(dog->target->self_exec_id) == dog->target_exec_id;
	/* The deadline stays in the word, where a kick or a stop after a failed exec ends it. */
	if (wait && same_program)
		return now + EXEC_RETRY_NS;
	dog->held = 0;
	if (!kt4_guard_claim(guard, deadline) || !same_program)
		return 0;

	if (dog->may_kill && shrugs_off(dog->target, signo))
		signo = SIGKILL;
	if (dog->owner)
		signal_as_owner(dog, signo);
	else
		signal_own_thread(dog, signo);
	return 0;
}

static void watchdog_free(struct kt4_guard *guard)
{
	struct watchdog *dog = container_of(guard, struct watchdog, guard);

	if (dog->owner)
		put_task_struct(dog->owner);
	put_task_struct(dog->target);
	kfree(dog);
}

static const struct kt4_action watchdog_action = {
	.enforce = watchdog_enforce,
	.free = watchdog_free,
	.leaves_event = true,
};

static int watchdog_create(struct kt4_queue *q, int signo, pid_t tid)
{
	struct task_struct *target;
	struct watchdog *dog;
	bool urgent;

	/* Real-time signals queue up, and their queue could overflow. */
	if (signo < 1 || signo >= SIGRTMIN || tid < 0)
		return -EINVAL;
	target = target_get(tid, signo);
	if (IS_ERR(target))
		return PTR_ERR(target);
	dog = kzalloc(sizeof(*dog), KT4_QUEUE_GFP);
	if (!dog) {
		put_task_struct(target);
		return -ENOMEM;
	}

	dog->guard = (struct kt4_guard){ .action = &watchdog_action, .q = q };
	dog->target = target;
	dog->target_exec_id = READ_ONCE(target->self_exec_id);
	dog->owner_exec_id = current->self_exec_id;
	dog->signo = signo;
	dog->may_kill = !immune(target);
	if (!same_thread_group(target, current))
		dog->owner = get_task_struct(current);
	/* Borrowing credentials takes a task, and on PREEMPT_RT the target may outrank the tick. */
	urgent = dog->owner || IS_ENABLED(CONFIG_PREEMPT_RT);
	return kt4_guard_add(&dog->guard, urgent ? KT4_URGENT : KT4_WAKEUPS);
}

/* Have the one slot of @q, which has yet to grow, send @signo to the thread @tid. */
int kt4_watchdog_add(struct kt4_queue *q, int signo, pid_t tid)
{
	int err;

	if ((kt4_queue_flags(q) & (KTIMER4_OWNED | KTIMER4_TREE)) != KTIMER4_OWNED ||
	    q->max_timers != 1 || READ_ONCE(q->clock) != CLOCK_MONOTONIC)
		return -EINVAL;
	if (mutex_lock_killable(&q->setup_lock))
		return -EINTR;
	err = q->guards || q->nr_slots ? -EBUSY : watchdog_create(q, signo, tid);
	mutex_unlock(&q->setup_lock);
	return err;
}
