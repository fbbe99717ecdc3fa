// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether another task is inside exec. The kernel's flag for that is set only once the
 * program's file is open, which is the part that is likeliest to be slow. The number
 * of the system call, among the task's saved registers, covers all of it.
 */

#include <linux/audit.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <linux/unistd.h>
#include <asm/syscall.h>

#include "guard/exec.h"

static bool is_exec_call(struct task_struct *task, struct pt_regs *regs)
{
	int number = syscall_get_nr(task, regs);

	if (!IS_ENABLED(CONFIG_COMPAT) || (syscall_get_arch(task) & __AUDIT_ARCH_64BIT))
		return number == __NR_execve || number == __NR_execveat;
#if defined(__NR_ia32_execve)
	return number == __NR_ia32_execve || number == __NR_ia32_execveat;
#elif defined(__NR_compat32_execve)
	return number == __NR_compat32_execve || number == __NR_compat32_execveat;
#else
	return false;
#endif
}

static bool last_call_is_exec(struct task_struct *task)
{
#ifdef CONFIG_THREAD_INFO_IN_TASK
	struct pt_regs regs;

	/* A module cannot pin the stack. If that has gone, the task is dead and needs no answer. */
	return !copy_from_kernel_nofault(&regs, data_race(task_pt_regs(task)), sizeof(regs)) &&
	       is_exec_call(task, &regs);
#else
	return is_exec_call(task, task_pt_regs(task));
#endif
}

/* After an exec that fails, this stays true until @task next enters the kernel. */
bool kt4_task_in_exec(struct task_struct *task)
{
	/* The flag is the task's to change. It also covers an exec that a tracer has redirected. */
	return data_race(!!task->in_execve) || last_call_is_exec(task);
}
