/* SPDX-License-Identifier: GPL-2.0-only */
/* Making the machine's clocks jump, which is done only in the test rig's guests. */
#ifndef SELFTESTS_JUMPS_H
#define SELFTESTS_JUMPS_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

bool in_guest(void);
int64_t clock_now(clockid_t clock);
/* Add @step to the wall clock. */
void step_clock(int64_t step);

bool can_suspend(void);
/*
 * On a busy host, an emulated CPU can miss its call to start after a resume. If the kernel
 * made that call, hotplug is broken until the next boot. So only a guest's last case may
 * suspend with any CPU online but the first.
 */
void set_other_cpus_online(bool online);
/* Returns 0 or a negative errno, which is -EBUSY if the alarm rang too soon. */
int suspend_for(int seconds);

#endif /* SELFTESTS_JUMPS_H */
