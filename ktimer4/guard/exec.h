/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_EXEC_H
#define KT4_EXEC_H

#include <linux/sched.h>

bool kt4_task_in_exec(struct task_struct *task);

#endif /* KT4_EXEC_H */
