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

void set_other_cpus_online(bool online)
{
	for (int cpu = 1; cpu < nr_cpus(); cpu++) {
		int ret = set_cpu_online(cpu, online);

		for (int tries = 3; ret == -EIO && tries; tries--)
			ret = set_cpu_online(cpu, online);
		if (ret)
			warnx("cannot take CPU %d %s: %d", cpu, online ? "online" : "offline", ret);
	}
}

/* Writing the wakeup count back makes the kernel give up, not sleep for ever, after the alarm. */
int suspend_for(int seconds)
{
	int online = get_nprocs(), ret;
	char alarm[16];

	if (!in_guest())
		errx(1, "only a guest may be suspended");
	snprintf(alarm, sizeof(alarm), "+%d", seconds);
	if (write_file(read_line("", WAKEUP_COUNT), WAKEUP_COUNT))
		return -EBUSY;
	ret = write_file("0", WAKEALARM) ?: write_file(alarm, WAKEALARM) ?:
	      write_file("mem", "/sys/power/state");
	/* Start any CPU that missed its call; sysfs still shows it as online. */
	for (int cpu = 1; cpu < nr_cpus() && get_nprocs() < online; cpu++) {
		set_cpu_online(cpu, false);
		set_cpu_online(cpu, true);
	}
	return ret;
}
