/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that differs between supported kernels. The shims are macros, so that
 * they still build where a stable series has backported the real thing.
 */
#ifndef KT4_COMPAT_H
#define KT4_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0) || BITS_PER_LONG != 64
#error "ktimer4 needs a 64-bit kernel, 6.1 or later"
#endif

#ifndef __uninitialized
#define __uninitialized __attribute__((__uninitialized__))
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
#define vm_flags_set(vma, flags) ((vma)->vm_flags |= (flags))
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
static inline void kt4_hrtimer_setup(struct hrtimer *timer,
				     enum hrtimer_restart (*function)(struct hrtimer *),
				     clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

#define hrtimer_setup kt4_hrtimer_setup
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 14, 0)
#define kthread_run_worker kthread_create_worker
#endif

#endif /* KT4_COMPAT_H */
