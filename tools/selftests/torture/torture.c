// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: torture [--seconds S] [--seed N] [--sockets]
 *
 * Runs rounds of a second or two. In each, teams of threads or processes and the
 * users of the kernel API do random things to their timers, while signals
 * arrive, CPUs come and go, other teams are closed, shut down or killed, and a
 * process writes garbage over the trees of its own queues.
 * Other threads race with the expiry of bound sockets.
 * Then all goes quiet, every armed timer must fire, and the books must balance.
 * With --sockets only those threads run, and so race many times as often.
 *
 * The seed fixes each worker's choices, but not how the workers interleave.
 */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "garbage.h"
#include "bindings.h"
#include "load.h"
#include "team.h"
#include "util.h"

#define MODULE	"ktimer4_torture"
#define DEBUGFS	"/sys/kernel/debug/" MODULE
#define TEAMS	(sizeof(plans) / sizeof(*plans))

static const struct plan plans[] = {
	{ &plain_ops, .workers = 2 },
	{ &plain_ops, .workers = 2, .processes = true },
	{ &mapped_ops, .workers = 3 },
	{ &plain_ops, .workers = 1 },
	{ &mapped_ops, .workers = 1 },
	{ &process_ops, .workers = 3 },
	{ &mapped_solo_ops, .workers = 1 },
	{ &process_solo_ops, .workers = 1 },
};

static struct results {
	struct round round;
	struct totals user, kernel, sockets;
	unsigned long rounds, signals, kills, closes, hotplugs, wrecks;
} *results;

static struct dice dice;

/* Fork a process group that gives up if it hangs. In the child, returns 0 with new dice. */
static pid_t spawn(void)
{
	uint64_t seed = roll64(&dice);
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	/* Both do it, since either may run first. */
	setpgid(pid, pid);
	if (!pid) {
		dice = dice_from(seed);
		alarm(5 * PATIENCE / SEC);
	}
	return pid;
}

static pid_t start_team(const struct plan *plan, struct round *round)
{
	pid_t pid = spawn();

	if (pid)
		return pid;
	run_team(plan, roll64(&dice), round, &results->user);
	_exit(0);
}

static pid_t start_victim(void)
{
	struct plan plan = { plans[roll(&dice, TEAMS)].ops, .workers = 2 };
	struct round own = { .end = kt4_deadline(roll(&dice, 400 * MSEC)) };

	if (plan.ops->flags & KT4_ONE_THREAD)
		plan.workers = 1;
	plan.ending = roll(&dice, 2) ? CLOSE : SHUT_DOWN;
	return start_team(&plan, &own);
}

/* The module counts in 32 bits, so empty its counters after each round. */
static unsigned int take_kernel_count(const char *name)
{
	unsigned int count = atoi(read_line("", DEBUGFS "/%s", name));

	require(!write_file("0", DEBUGFS "/%s", name), "cannot clear %s", name);
	return count;
}

static pid_t start_kernel_users(int64_t duration)
{
	pid_t pid = spawn();
	char text[32];
	int ret;

	if (pid)
		return pid;
	snprintf(text, sizeof(text), "%" PRIu64, roll64(&dice));
	ret = write_file(text, DEBUGFS "/seed");
	snprintf(text, sizeof(text), "%" PRId64, duration / MSEC);
	ret = ret ?: write_file(text, DEBUGFS "/run");
	if (ret) {
		warnx("the kernel API's round: %s", strerror(-ret));
		execlp("sh", "sh", "-c", "dmesg | grep " MODULE ":; exit 1", NULL);
		err(1, "sh");
	}
	results->kernel.armings += take_kernel_count("armings");
	results->kernel.cancellations += take_kernel_count("cancellations");
	results->kernel.deliveries += take_kernel_count("deliveries");
	results->kernel.ticks += take_kernel_count("ticks");
	_exit(0);
}

static pid_t start_sockets(int64_t end)
{
	pid_t pid = spawn();

	if (pid)
		return pid;
	torture_sockets(roll64(&dice), end, &results->sockets);
	_exit(0);
}

static bool can_hotplug(void)
{
	return !access("/sys/devices/system/cpu/cpu1/online", W_OK);
}

/* CPUs stay as they are left, so some rounds drain the heap of an offline CPU. */
static pid_t start_hotplug(int64_t end)
{
	pid_t pid = spawn();

	if (pid)
		return pid;
	while (can_hotplug() && kt4_now() < end) {
		int cpu = 1 + roll(&dice, nr_cpus() - 1);
		bool online = atoi(read_line("", "/sys/devices/system/cpu/cpu%d/online", cpu));
		int ret = set_cpu_online(cpu, !online);

		require(!ret, "hotplug of CPU %d: %s", cpu, strerror(-ret));
		results->hotplugs++;
		sleep_for(roll(&dice, 300 * MSEC));
	}
	_exit(0);
}

static pid_t start_wrecker(int64_t end)
{
	pid_t pid = spawn();

	if (pid)
		return pid;
	do {
		wreck_a_queue(results->wrecks++ % 2 ? RAW_TREE : RAW_ONE_THREAD, &dice);
	} while (kt4_now() < end);
	_exit(0);
}

static bool finish(pid_t pid, const char *what)
{
	int status = reap(pid);

	if (status)
		warnx("%s %s (%d)", what, status == 128 + SIGALRM ? "hung" : "failed", status);
	return !status;
}

static bool finish_victim(pid_t pid)
{
	int status;

	kill(-pid, SIGKILL);
	status = reap(pid);
	if (status == 128 + SIGKILL)
		results->kills++;
	else if (!status)
		results->closes++;
	else
		warnx("a team that was to be closed or killed failed (status %d)", status);
	return !status || status == 128 + SIGKILL;
}

/*
 * A child that is being forked inherits its group's SIGSTOP, but the SIGCONT only
 * if the parent does not ignore it. Blocked, it is not ignored, and still works.
 */
static void keep_sigcont(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCONT);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

/* Stopping and continuing restarts a blocked call, where a handler ends it. */
static void send_signal(pid_t group)
{
	if (roll(&dice, 16)) {
		kill(-group, SIGUSR1);
	} else {
		kill(-group, SIGSTOP);
		sleep_for(roll(&dice, MSEC));
		kill(-group, SIGCONT);
	}
	results->signals++;
}

static bool run_round(void)
{
	int64_t duration = SEC / 2 + roll(&dice, 3 * SEC / 2), end;
	struct round *round = &results->round;
	pid_t teams[TEAMS], kernel, sockets, hotplug, wrecker;
	bool ok;

	*round = (struct round){ .end = KT4_NEVER };
	for (size_t i = 0; i < TEAMS; i++)
		teams[i] = start_team(&plans[i], round);
	ok = eventually(round->ready == TEAMS);
	end = kt4_deadline(duration);
	round->end = end;
	kernel = start_kernel_users(duration);
	sockets = start_sockets(end);
	hotplug = start_hotplug(end);
	wrecker = start_wrecker(end);
	while (ok && kt4_now() < end) {
		int64_t doom = kt4_deadline(roll(&dice, 600 * MSEC));
		pid_t victim = start_victim();

		while (kt4_now() < doom && kt4_now() < end) {
			send_signal(teams[roll(&dice, TEAMS)]);
			sleep_for(roll(&dice, 2 * MSEC));
		}
		ok = finish_victim(victim);
	}

	for (size_t i = 0; i < TEAMS; i++)
		ok &= finish(teams[i], plans[i].ops == &plain_ops ? "plain team" : "library team");
	ok &= finish(kernel, "kernel API");
	ok &= finish(sockets, "sockets");
	ok &= finish(hotplug, "hotplug");
	ok &= finish(wrecker, "corrupting queues");
	results->rounds++;
	return ok;
}

static bool report_books(const char *name, const struct totals *totals)
{
	printf("%s: %lu armings = %lu cancellations + %lu deliveries%s; %lu ticks\n",
	       name, totals->armings, totals->cancellations, totals->deliveries,
	       outstanding(totals) ? " DOES NOT HOLD" : "", totals->ticks);
	return !outstanding(totals) && totals->deliveries;
}

/* A stall can leave a short run with nothing to judge. */
static bool all_delivered(void)
{
	return results->user.deliveries && results->kernel.deliveries &&
	       results->sockets.deliveries;
}

static bool torture(uint64_t seed, int64_t end)
{
	struct {
		const char *name;
		int64_t start;
	} counters[] = {
		{ .name = "fired" }, { .name = "rekeyed" }, { .name = "forced_adjusts" },
		{ .name = "early_adjusts" }, { .name = "budget_hits" }, { .name = "stolen" }, {}
	}, *c;
	bool ok;

	for (c = counters; c->name; c++)
		c->start = counter(c->name);
	/* How many dice a round throws depends on timing, so each starts afresh. */
	do {
		dice = dice_from(seed + results->rounds);
		ok = run_round();
	} while (ok && kt4_now() < (all_delivered() ? end : end + PATIENCE));

	printf("%lu rounds, %lu signals, %lu kills, %lu closes, %lu hotplugs, %lu stale ids\n",
	       results->rounds, results->signals, results->kills, results->closes,
	       results->hotplugs, results->user.stale_ids);
	printf("%lu queues corrupted\n", results->wrecks);
	ok &= report_books("queues", &results->user);
	ok &= report_books("kernel API", &results->kernel);
	ok &= report_books("sockets", &results->sockets);
	printf("engine:");
	for (c = counters; c->name; c++)
		printf(" %s %" PRId64, c->name, counter(c->name) - c->start);
	printf("\n");
	require(heaps_drain(), "%" PRId64 " timers are left in the heaps", counter("len"));
	return ok;
}

static bool torture_only_sockets(uint64_t seed, int64_t end)
{
	bool ok;

	dice = dice_from(seed);
	do {
		ok = finish(start_sockets(kt4_deadline(SEC)), "sockets");
	} while (ok && kt4_now() < (results->sockets.deliveries ? end : end + PATIENCE));
	return report_books("sockets", &results->sockets) && ok;
}

static uint64_t parse_number(const char *text, uint64_t max)
{
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(text, &end, 0);
	if (errno || end == text || *end || strchr(text, '-') || number > max)
		errx(2, "expected a number from 0 to %" PRIu64, max);
	return number;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "seconds", required_argument, NULL, 't' },
		{ "seed", required_argument, NULL, 's' },
		{ "sockets", no_argument, NULL, 'k' },
		{}
	};
	uint64_t seed = arc4random(), seconds = 5;
	bool (*run)(uint64_t seed, int64_t end) = torture;
	int option;
	bool ok;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1 && option != '?') {
		if (option == 't')
			seconds = parse_number(optarg, INT32_MAX);
		else if (option == 'k')
			run = torture_only_sockets;
		else
			seed = parse_number(optarg, UINT64_MAX);
	}
	if (option != -1 || optind < argc)
		errx(2, "usage: torture [--seconds S] [--seed N] [--sockets]");

	setlinebuf(stdout);
	printf("seed %" PRIu64 "\n", seed);
	results = shared_alloc(sizeof(*results));
	count_signal(SIGUSR1, 0);
	keep_sigcont();
	require(!system("insmod /modules/" MODULE ".ko"), "cannot load " MODULE);
	/* Or the workers would leave little time for sending signals. */
	outrank_others(1, SCHED_RESET_ON_FORK);
	ok = run(seed, kt4_deadline(seconds * SEC));

	for (int cpu = 1; can_hotplug() && cpu < nr_cpus(); cpu++)
		require(!set_cpu_online(cpu, true), "cannot bring CPU %d back", cpu);
	require(!system("rmmod " MODULE), "cannot unload " MODULE);
	printf("%s, with seed %" PRIu64 "\n", ok ? "passed" : "FAILED", seed);
	return !ok;
}
