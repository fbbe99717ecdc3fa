// SPDX-License-Identifier: GPL-2.0-only

#include <linux/module.h>

#include "api/job.h"
#include "device/device.h"
#include "guard/guard.h"
#include "queue/quota.h"
#include "sysfs.h"
#include "tick/cpus.h"
#include "version.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static int __init kt4_init(void)
{
	int err;

	kt4_quota_init();
	err = kt4_cpus_init();
	if (err)
		return err;
	err = kt4_jobs_init();
	if (err)
		goto stop_ticks;
	err = kt4_sysfs_init();
	if (err)
		goto free_jobs;
	err = kt4_guards_init();
	if (err)
		goto remove_sysfs;
	err = kt4_device_init();
	if (err)
		goto stop_guards;
	return 0;

stop_guards:
	kt4_guards_exit();
remove_sysfs:
	kt4_sysfs_exit();
free_jobs:
	kt4_jobs_exit();
stop_ticks:
	kt4_cpus_exit();
	return err;
}

static void __exit kt4_exit(void)
{
	kt4_device_exit();
	kt4_guards_exit();
	kt4_sysfs_exit();
	kt4_jobs_exit();
	kt4_cpus_exit();
}

module_init(kt4_init);
module_exit(kt4_exit);

MODULE_DESCRIPTION("Timers in per-CPU 4-ary heaps");
MODULE_LICENSE("GPL");
MODULE_VERSION(KTIMER4_VERSION);
