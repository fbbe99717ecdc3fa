// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <sys/timex.h>
#include <unistd.h>

#include "jumps.h"
#include "util.h"

#define WAKEALARM	"/sys/class/rtc/rtc0/wakealarm"
#define WAKEUP_COUNT	"/sys/power/wakeup_count"

bool in_guest(void)
{
	return getenv("KTIMER4_GUEST");
}

int64_t clock_now(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SEC + now.tv_nsec;
}

void step_clock(int64_t step)
{
	int64_t nsec = (step % SEC + SEC) % SEC;
	struct timex change = {
		.modes = ADJ_SETOFFSET | ADJ_NANO,
		.time = { .tv_sec = (step - nsec) / SEC, .tv_usec = nsec },
	};

	if (!in_guest())
		errx(1, "only a guest's clock may be set");
	if (adjtimex(&change) < 0)
		err(1, "setting the clock");
}

bool can_suspend(void)
{
	return in_guest() && !access(WAKEALARM, W_OK) && !access("/sys/power/mem_sleep", R_OK);
}

/* Writing the wakeup count back makes the kernel give up, not sleep for ever, after the alarm. */
int suspend_for(int seconds)
{
	char alarm[16];
	int ret;

	if (!in_guest())
		errx(1, "only a guest may be suspended");
	snprintf(alarm, sizeof(alarm), "+%d", seconds);
	if (write_file(read_line("", WAKEUP_COUNT), WAKEUP_COUNT))
		return -EBUSY;
	ret = write_file("0", WAKEALARM) ?: write_file(alarm, WAKEALARM) ?:
	      write_file("mem", "/sys/power/state");
	/* On a busy host, an emulated CPU can miss the call to start again. */
	for (int cpu = 1; cpu < nr_cpus() && get_nprocs() < nr_cpus(); cpu++) {
		set_cpu_online(cpu, false);
		set_cpu_online(cpu, true);
	}
	return ret;
}
