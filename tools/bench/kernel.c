// SPDX-License-Identifier: GPL-2.0-only
/* Drives ktimer4_bench.ko. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "bench.h"
#include "module/command.h"

/* At least a jiffy, at any HZ. */
#define JIFFY		(10 * MS)
#define SPACING		(100 * US)
#define SLACK		MS
#define SILENCE		(5000 * MS)

const char *const kernel_subjects[] = {
	[BENCH_KTIMER4] = "ktimer4",
	[BENCH_COARSE] = "ktimer4-coarse",
	[BENCH_HRTIMER] = "hrtimer",
	[BENCH_TIMER_LIST] = "timer_list",
	[BENCH_FLOOR] = "hrtimer-restart",
	[BENCH_SUBJECTS] = NULL,
};

static int device(void)
{
	static int fd = -1;

	if (fd < 0)
		fd = open("/dev/" BENCH_DEVICE_NAME, O_RDWR);
	return fd;
}

int64_t busy_time(void)
{
	int64_t busy;

	return read(device(), &busy, sizeof(busy)) < 0 ? -1 : busy;
}

int64_t busy_for(int64_t duration)
{
	int64_t before = busy_time();

	if (before < 0)
		give_up("needs a tickless kernel, root, and " BENCH_DEVICE_NAME ".ko loaded");
	sleep_until(now() + duration);
	return busy_time() - before;
}

static struct bench_command send_command(struct bench_command command)
{
	if (device() < 0)
		give_up("needs root, and " BENCH_DEVICE_NAME ".ko loaded");
	command.subject = cell.variant;
	SYS(ioctl(device(), BENCH_IOC_RUN, &command));
	return command;
}

static struct bench_command run(enum bench_action action, uint32_t count)
{
	struct bench_command command = { .action = action, .count = count };

	command = send_command(command);
	if ((action == BENCH_STOP || action == BENCH_RESTART) && command.pending != count)
		fail("%u of %u timers were pending", command.pending, count);
	return command;
}

static void measure(const char *workload, enum bench_action action, uint32_t count)
{
	report(workload, "cost", (double)run(action, count).ns / count);
}

static void populate(void)
{
	measure("kernel-init", BENCH_INIT, cell.timers);
	measure("kernel-arm", BENCH_ARM, cell.timers);
}

/* The calls alone, and then all that the CPU does until it is quiet again. */
static void measure_stop(void)
{
	struct bench_command stops;
	int64_t before, after, background, len;
	/* An adjust is paced, so it takes far longer than its work. */
	int64_t quiet = 10 * MS + cell.timers * 10 * US;

	settle();
	before = busy_time();
	stops = run(BENCH_STOP, cell.timers);
	report("kernel-stop", "cost", (double)stops.ns / cell.timers);
	if (!wanted("kernel-stop-total") || before < 0)
		return;
	sleep_until(now() + quiet);
	after = busy_time();

	len = module_counter("len");
	background = busy_for(quiet);
	if (module_counter("len") != len || module_counter("zombies") > cell.timers / 4)
		give_up("the adjust did not finish in time");
	report("kernel-stop-total", "cost",
	       (double)(after - before - stops.script_ns - background) / cell.timers);
}

void run_kernel(void)
{
	populate();
	for (unsigned int i = 0; wanted("kernel-extend") && i < cell.trials; i++)
		measure("kernel-extend", BENCH_EXTEND, cell.ops);
	for (unsigned int i = 0; wanted("kernel-restart") && i < cell.trials; i++)
		measure("kernel-restart", BENCH_RESTART, cell.ops);
	measure_stop();
}

/* A round pushes each timer once, so only BENCH_REPUSH meets mod_timer()'s short cut. */
static void measure_push(const char *workload, enum bench_action action)
{
	uint32_t rounds = MAX(cell.ops / cell.timers, 1);
	int64_t ns = 0;

	for (uint32_t round = 0; round < rounds; round++) {
		sleep_until(now() + JIFFY);
		ns += run(action, cell.timers).ns;
	}
	report(workload, "cost", (double)ns / rounds / cell.timers);
}

void run_kernel_push(void)
{
	run(BENCH_INIT, cell.timers);
	run(BENCH_PUSH, cell.timers);
	measure_push("kernel-push", BENCH_PUSH);
	measure_push("kernel-push-again", BENCH_REPUSH);
	run(BENCH_STOP, cell.timers);
}

/* The first push of a timer that was armed too long ago for any rounding to cover it. */
void run_kernel_push_late(void)
{
	run(BENCH_INIT, cell.timers);
	run(BENCH_PUSH, cell.timers);
	sleep_until(now() + SILENCE);
	measure("kernel-push-late", BENCH_PUSH, cell.timers);
	run(BENCH_STOP, cell.timers);
}

/* All that the CPU does while the callbacks run, and how long after its deadline the last did. */
static void measure_callbacks(const char *workload, enum bench_action action, int64_t spacing,
			      int64_t slack)
{
	/* Ample for arming them or for running them, with timer_list's rounding. */
	int64_t margin = 100 * MS + cell.timers * 3 * US;
	int64_t first = now() + margin, last = first + (cell.timers - 1) * spacing;
	int64_t from = first - 2 * JIFFY, busy;
	struct bench_command fired, expire = {
		.action = action,
		.ns = first,
		.spacing_ns = spacing,
		.slack_ns = slack,
	};

	if (!wanted(workload))
		return;
	send_command(expire);
	sleep_until(from);
	if (run(BENCH_FIRED, 0).count)
		give_up("the first callbacks ran before the measurement began");
	busy = busy_for(last + margin - from);
	fired = run(BENCH_FIRED, 0);
	if (fired.count != cell.timers)
		fail("%u of %u callbacks ran", fired.count, cell.timers);
	if (fired.ns < last)
		fail("the last callback ran early");
	busy -= busy_for(last + margin - from);
	report(workload, "cost", (double)busy / cell.timers);
	report(workload, "elapsed", fired.ns - last);
}

void run_kernel_burst(void)
{
	run(BENCH_INIT, cell.timers);
	measure_callbacks("kernel-burst", BENCH_EXPIRE, 0, 0);
	measure_callbacks("kernel-ordered", BENCH_EXPIRE, 1, 0);
	measure_callbacks("kernel-scattered", BENCH_SCATTER, 1, 0);
}

void run_kernel_spaced(void)
{
	run(BENCH_INIT, cell.timers);
	measure_callbacks("kernel-spaced", BENCH_EXPIRE, SPACING, 0);
	measure_callbacks("kernel-slack", BENCH_EXPIRE, SPACING, SLACK);
}

static void restart(void)
{
	run(BENCH_RESTART, cell.ops);
}

void run_kernel_scale(void)
{
	scale_processes(&(struct scaling){ "kernel-scale", populate, NULL, restart });
}
