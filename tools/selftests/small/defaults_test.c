// SPDX-License-Identifier: GPL-2.0-only
/* The default limits suit a machine with little memory. These run with 512 MB and with 1 GB. */
#include <sys/sysinfo.h>

#include "harness.h"
#include "leak.h"
#include "load.h"

CGROUP_FIXTURE(defaults);

static int64_t total_memory(void)
{
	struct sysinfo info;

	sysinfo(&info);
	return (int64_t)info.totalram * info.mem_unit;
}

TEST(a_user_may_spend_an_eighth_of_memory_at_80_bytes_a_timer)
{
	const int64_t share = total_memory() / 8 / 80;

	EXPECT_GE(module_param("max_user_timers"), share * 99 / 100);
	EXPECT_LE(module_param("max_user_timers"), share * 101 / 100);
}

TEST_F(defaults, a_leak_ends_in_an_error_and_harms_nobody)
{
	struct leak leak;

	expect_oom_reports(true);
	leak = leak_timers(variant->ops, MIB);
	TH_LOG("%ld timers in %lld MiB", leak.timers, (long long)(total_memory() / MIB));
	EXPECT_EQ(0, leak.bystanders_killed);
	EXPECT_EQ(EDQUOT, leak.status);

	/* A gigabyte, less what the kernel keeps, is enough for a full default queue. */
	if (total_memory() > 900 * MIB)
		EXPECT_GE(leak.timers, (long)KTIMER4_DEFAULT_TIMERS);
}

TEST_HARNESS_MAIN
