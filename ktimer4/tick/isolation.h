/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeping timer work off the CPUs that the administrator has isolated. */
#ifndef KT4_ISOLATION_H
#define KT4_ISOLATION_H

#include <linux/rcupdate.h>
#include <linux/sched/isolation.h>

#include "compat.h"

static inline bool kt4_cpu_isolated(int cpu)
{
	bool housekeeping;

	/* Newer kernels replace the masks as cpusets change. */
	rcu_read_lock();
	housekeeping = housekeeping_cpu(cpu, HK_TYPE_DOMAIN) && housekeeping_cpu(cpu, HK_TYPE_TICK);
	rcu_read_unlock();
	return !housekeeping;
}

/* The next online CPU after @cpu that is not isolated, or -1. */
static inline int kt4_next_housekeeper(int cpu)
{
	int next;

	for_each_cpu_wrap(next, cpu_online_mask, cpu) {
		if (next != cpu && !kt4_cpu_isolated(next))
			return next;
	}
	return -1;
}

#endif /* KT4_ISOLATION_H */
