/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gives older kernels the interfaces of the newest, to which the rest of the
 * module is written. The preprocessor can see by itself whether a macro exists;
 * for anything else, a file in probes/ finds out and defines KT4_HAVE_*.
 */
#ifndef KT4_COMPAT_H
#define KT4_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/sched/coredump.h>
#include <linux/smp.h>
#include <linux/timer.h>

#include "probes/results.inc"

#ifndef __uninitialized
#define __uninitialized __attribute__((__uninitialized__))
#endif

/* The older freezer interrupts the wait as a signal would, and it is restarted. */
#ifndef TASK_FREEZABLE
#define TASK_FREEZABLE 0
#endif

#ifndef INIT_CSD
#define INIT_CSD(csd, function, argument) \
	(*(csd) = (call_single_data_t){ .func = (function), .info = (argument) })
#endif

/* Before this name existed, creating a worker also started it. */
#ifndef kthread_run_worker
#define kthread_run_worker kthread_create_worker
#endif

/*
 * Linux 5.10 marks a page that is charged to a cgroup in the word that counts its
 * mappings. So the mark comes off while the page may be mapped, and goes back on
 * for free_page() to see. The page stays charged meanwhile.
 */
#if defined(PG_kmemcg) && defined(CONFIG_MEMCG)
static inline void *kt4_get_mappable_page(gfp_t gfp)
{
	void *address = (void *)get_zeroed_page(gfp);

	if (address && PageKmemcg(virt_to_page(address)))
		__ClearPageKmemcg(virt_to_page(address));
	return address;
}

static inline void kt4_free_mappable_page(void *address)
{
	if (virt_to_page(address)->mem_cgroup)
		__SetPageKmemcg(virt_to_page(address));
	free_page((unsigned long)address);
}
#else
#define kt4_get_mappable_page(gfp)	((void *)get_zeroed_page(gfp))
#define kt4_free_mappable_page(address)	free_page((unsigned long)(address))
#endif

/* Before Linux 6.2, pages that a task has mapped count in its RSS only after 64 page faults. */
static inline void kt4_sync_rss(void)
{
#ifdef SPLIT_RSS_COUNTING
	int *pages = &current->rss_stat.count[MM_FILEPAGES];

	atomic_long_add(*pages, &current->mm->rss_stat.count[MM_FILEPAGES]);
	*pages = 0;
#endif
}

/* Under RCU: NULL if the user of @task, which has @mm, may inspect it; or else whose root may. */
#ifdef KT4_HAVE_EXEC_STATE
#include <linux/sched/exec_state.h>

static inline struct user_namespace *kt4_undumpable_ns(struct task_struct *task,
						       struct mm_struct *mm)
{
	const struct task_exec_state *state = rcu_dereference(task->exec_state);

	return READ_ONCE(state->dumpable) == TASK_DUMPABLE_OWNER ? NULL : state->user_ns;
}
#else
static inline struct user_namespace *kt4_undumpable_ns(struct task_struct *task,
						       struct mm_struct *mm)
{
	return get_dumpable(mm) == SUID_DUMP_USER ? NULL : mm->user_ns;
}
#endif

#ifndef KT4_HAVE_HK_TYPE
#define HK_TYPE_DOMAIN	HK_FLAG_DOMAIN
#define HK_TYPE_TICK	HK_FLAG_TICK
#endif

#ifndef KT4_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* A module then has no choice of real-time priority, and gets the middle one. */
#ifndef KT4_HAVE_SCHED_SETATTR_NOCHECK
static inline int kt4_sched_set_fifo(struct task_struct *task, const struct sched_attr *attr)
{
	sched_set_fifo(task);
	return 0;
}

#define sched_setattr_nocheck kt4_sched_set_fifo
#endif

#ifndef KT4_HAVE_TIMER_DELETE
#define timer_delete		del_timer
#define timer_delete_sync	del_timer_sync
#endif

#ifndef KT4_HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}
#endif

/* A workqueue was per-CPU unless it asked not to be. */
#ifndef KT4_HAVE_WQ_PERCPU
#define WQ_PERCPU 0
#endif

#endif /* KT4_COMPAT_H */
