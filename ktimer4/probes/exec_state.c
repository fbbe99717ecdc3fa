// SPDX-License-Identifier: GPL-2.0-only

#ifdef HAVE
#include <linux/sched/exec_state.h>
#endif
#include <linux/sched.h>
#include <linux/sched/coredump.h>

static int __maybe_unused probe(struct task_struct *task)
{
#ifdef HAVE
	return rcu_dereference(task->exec_state)->dumpable;
#else
	return get_dumpable(task->mm);
#endif
}
