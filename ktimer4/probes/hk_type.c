// SPDX-License-Identifier: GPL-2.0-only

#include <linux/sched/isolation.h>

static bool __maybe_unused probe(int cpu)
{
#ifdef HAVE
	return housekeeping_cpu(cpu, HK_TYPE_DOMAIN);
#else
	return housekeeping_cpu(cpu, HK_FLAG_DOMAIN);
#endif
}
