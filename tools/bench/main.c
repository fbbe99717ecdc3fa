// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs workloads on subjects, and prints one line for each figure:
 *
 *	workload subject timers metric value
 *
 * Times are nanoseconds of CLOCK_MONOTONIC, which on the counted clock are
 * instructions. The metrics "note" and "error" have text for a value.
 */
#include <errno.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peer.h"

#define MAX_COUNT	8000000
#define MAX_SUBJECTS	32
#define CELL_SECONDS	600

/* Subjects that differ from ktimer4 in one call run only where that call counts. */
#define VARIANTS	"ktimer4-batch|ktimer4-dispatch"
/* Slack changes only when a queue wakes, which is for the jobs to show. */
#define C_PEERS		"!(none|go|*-slack|" VARIANTS ")"
#define JOB_PEERS	"!(" VARIANTS ")"
#define ANY_THREAD	"ktimer4|ktimer4-inproc"
#define LIBRARY		ANY_THREAD "|*-loop"
#define KERNEL_PEERS	"!(hrtimer-restart)"
/* Those that put work off, and libev to compare them with. */
#define LAZY_PEERS	LIBRARY "|lazy|wheel*|libev"

static const struct scenario {
	void (*run)(void);
	const char *const *family;
	const char *subjects;		/* those of the family that it suits */
	const char *workloads[8];
} scenarios[] = {
	{ run_operations, peer_subjects, C_PEERS,
	  { "arm", "memory", "wake", "churn", "earlier", "extend" } },
	{ run_operations, peer_subjects, "ktimer4-batch", { "arm" } },
	{ run_operations, peer_subjects, "ktimer4-dispatch", { "wake" } },
	{ run_go_operations, peer_subjects, "go",
	  { "arm", "memory", "wake", "churn", "earlier", "extend", "expire" } },
	{ run_arm_calls, peer_subjects, C_PEERS "|ktimer4-batch", { "arm-calls" } },
	{ run_extend_fresh, peer_subjects, LIBRARY, { "extend-fresh" } },
	{ run_totals, peer_subjects, LAZY_PEERS "|ktimer4-plain",
	  { "arm-total", "churn-total", "extend-total", "earlier-total" } },
	{ run_totals, peer_subjects, "ktimer4-batch", { "arm-total" } },
	{ run_hold_up, peer_subjects, LAZY_PEERS, { "hold-up" } },
	{ run_burst, peer_subjects, C_PEERS, { "expire", "stall" } },
	{ run_burst, peer_subjects, "ktimer4-dispatch", { "expire" } },
	{ run_tickers, peer_subjects, LAZY_PEERS "|" VARIANTS, { "tickers" } },
	{ run_stall_adjust, peer_subjects, "ktimer4-plain", { "stall-adjust" } },
	{ run_stall_close, peer_subjects, "ktimer4|ktimer4-plain", { "stall-close" } },
	{ run_gateway, peer_subjects, JOB_PEERS, { "gateway" } },
	{ run_gateway_herd, peer_subjects, JOB_PEERS, { "gateway-herd" } },
	{ run_gateway_heartbeat, peer_subjects, JOB_PEERS, { "gateway-heartbeat" } },
	{ run_worker, peer_subjects, JOB_PEERS, { "worker" } },
	{ run_mixed, peer_subjects, JOB_PEERS, { "mixed" } },
	{ run_connections, peer_subjects, "ktimer4", { "connections" } },
	{ run_calls, feature_subjects, "*",
	  { "wait-fd", "query", "idle", "due", "wait-fd-wake", "sleep", "wait" } },
	{ run_kick, feature_subjects, "ktimer4|stock", { "kick" } },
	{ run_open, feature_subjects, "*", { "open" } },
	{ run_open_armed, feature_subjects, "*", { "open-armed" } },
	{ run_socket_wake, socket_subjects, "!(*-unbound)", { "socket-wake" } },
	{ run_socket_calls, socket_subjects, "!(*-unbound)", { "socket-receive" } },
	{ run_socket_calls, socket_subjects, "!(io_uring)", { "socket-life", "socket-extend" } },
	{ run_scale, peer_subjects, "ktimer4|lazy", { "scale" } },
	{ run_threads, peer_subjects, ANY_THREAD, { "threads" } },
	{ run_kernel, kernel_subjects, KERNEL_PEERS,
	  { "kernel-init", "kernel-arm", "kernel-extend", "kernel-restart", "kernel-stop",
	    "kernel-stop-total" } },
	{ run_kernel_push, kernel_subjects, KERNEL_PEERS, { "kernel-push", "kernel-push-again" } },
	{ run_kernel_push_late, kernel_subjects, KERNEL_PEERS, { "kernel-push-late" } },
	{ run_kernel_burst, kernel_subjects, KERNEL_PEERS,
	  { "kernel-burst", "kernel-ordered", "kernel-scattered" } },
	{ run_kernel_spaced, kernel_subjects, KERNEL_PEERS, { "kernel-spaced", "kernel-slack" } },
	{ run_kernel_spaced, kernel_subjects, "hrtimer-restart", { "kernel-spaced" } },
	{ run_kernel_scale, kernel_subjects, KERNEL_PEERS, { "kernel-scale" } },
	{ run_heap, heap_subjects, "*", { "heap-push", "heap-rekey" } },
};

struct cell cell = { .ops = 100000, .trials = 1 };

static const struct scenario *scenario;
static const char *workload_patterns, *subject_patterns = "*";
static unsigned int cells_run, cells_failed;

/* @patterns are globs, with commas or bars between them. */
static bool matches(const char *patterns, const char *name)
{
	char choice[512];

	snprintf(choice, sizeof(choice), "@(%s)", patterns);
	for (char *comma = choice; (comma = strchr(comma, ','));)
		*comma = '|';
	return !fnmatch(choice, name, FNM_EXTMATCH);
}

bool wanted(const char *workload)
{
	for (const char *const *name = scenario->workloads; *name; name++)
		if (!strcmp(*name, workload))
			return matches(workload_patterns, workload);
	return false;
}

const char *wanted_list(void)
{
	static char list[256];
	char *end = list;

	*end = 0;
	for (const char *const *name = scenario->workloads; *name; name++)
		if (wanted(*name))
			end += sprintf(end, "%s%s", end == list ? "" : ",", *name);
	return list;
}

static void print_row(const char *workload, const char *metric, const char *value)
{
	if (wanted(workload))
		printf("%-17s %-25s %7u %-9s %s\n", workload, cell.name, cell.timers, metric,
		       value);
}

void report(const char *workload, const char *metric, double value)
{
	char text[32];

	snprintf(text, sizeof(text), value < 1e6 ? "%.6g" : "%.0f", value);
	print_row(workload, metric, text);
}

static int compare(const void *a, const void *b)
{
	int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;

	return (x > y) - (x < y);
}

void report_lateness(const char *workload, int64_t *samples, size_t count)
{
	if (!count)
		return;
	qsort(samples, count, sizeof(*samples), compare);
	report(workload, "p50", samples[count / 2]);
	report(workload, "p99", samples[count * 99 / 100]);
	report(workload, "max", samples[count - 1]);
}

static void print_text(const char *metric, const char *text)
{
	for (const char *const *name = scenario->workloads; *name; name++)
		print_row(*name, metric, text);
}

static _Noreturn void end_cell(int status, const char *format, va_list args)
{
	char text[256];

	vsnprintf(text, sizeof(text), format, args);
	print_text(status ? "error" : "note", text);
	exit(status);
}

void give_up(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	end_cell(EXIT_SUCCESS, format, args);
}

void fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	end_cell(EXIT_FAILURE, format, args);
}

void call_failed(const char *call, int error)
{
	static const int limits[] = { EAGAIN, EDQUOT, EMFILE, ENFILE, ENOMEM, ENOSPC, EPERM };
	int name_len = strcspn(call, "(");

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
		if (error == limits[i])
			give_up("refused: %.*s: %s", name_len, call, strerror(error));
	fail("%.*s: %s", name_len, call, strerror(error));
}

static pid_t start_cell(void)
{
	pid_t child;

	fflush(stdout);
	child = SYS(fork());
	if (child)
		return child;
	/* A lost timer would be awaited for ever. */
	alarm(CELL_SECONDS);
	pin(0);
	scenario->run();
	exit(EXIT_SUCCESS);
}

static void await_cell(pid_t child)
{
	int status;

	SYS(waitpid(child, &status, 0));
	if (WIFSIGNALED(status))
		print_text("error", strsignal(WTERMSIG(status)));
	cells_run++;
	cells_failed += status != 0;
	settle();
}

static void run_scenario(void)
{
	pid_t children[MAX_SUBJECTS] = {};

	if (!*wanted_list())
		return;
	for (cell.variant = 0; (cell.name = scenario->family[cell.variant]); cell.variant++) {
		if (!matches(scenario->subjects, cell.name) ||
		    !matches(subject_patterns, cell.name))
			continue;
		if (cell.shares_cpu)
			children[cell.variant] = start_cell();
		else
			await_cell(start_cell());
	}
	for (cell.variant = 0; (cell.name = scenario->family[cell.variant]); cell.variant++)
		if (children[cell.variant])
			await_cell(children[cell.variant]);
}

static _Noreturn void usage(FILE *to, int status)
{
	fputs("Usage: bench [OPTION...] WORKLOADS [SUBJECTS [TIMERS...]]\n\n"
	      "WORKLOADS and SUBJECTS are globs with commas between them. TIMERS is 100000 by\n"
	      "default.\n\n"
	      "  -o OPS     operations in a trial; 100000 by default\n"
	      "  -t TRIALS  trials in each process\n"
	      "  -r ROUNDS  rounds, each of which visits every subject\n"
	      "  -s         run a job's subjects side by side, and measure their CPU time\n\n",
	      to);
	for (const struct scenario *s = scenarios; s < scenarios + ARRAY_SIZE(scenarios); s++) {
		for (const char *const *name = s->workloads; *name; name++)
			fprintf(to, "%s ", *name);
		fputs("\n   ", to);
		for (const char *const *name = s->family; *name; name++)
			if (matches(s->subjects, *name))
				fprintf(to, " %s", *name);
		fputc('\n', to);
	}
	exit(status);
}

static uint32_t parse_count(const char *text, long least)
{
	char *end;
	long count = strtol(text, &end, 10);

	if (*end || count < least || count > MAX_COUNT) {
		fprintf(stderr, "bench: expected a number from %ld to %d\n", least, MAX_COUNT);
		exit(2);
	}
	return count;
}

/* Go as far as this user may. A peer that needs more says so in its cell. */
static void raise_limit(int resource, rlim_t wish)
{
	struct rlimit limit = { wish, wish };

	if (!setrlimit(resource, &limit) || getrlimit(resource, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(resource, &limit);
}

int main(int argc, char **argv)
{
	uint32_t rounds = 1, sizes[16] = { 100000 };
	int option;

	while ((option = getopt(argc, argv, "o:t:r:sh")) != -1) {
		if (option == 'o')
			cell.ops = parse_count(optarg, 1);
		else if (option == 't')
			cell.trials = parse_count(optarg, 1);
		else if (option == 'r')
			rounds = parse_count(optarg, 1);
		else if (option == 's')
			cell.shares_cpu = true;
		else
			usage(option == 'h' ? stdout : stderr, option == 'h' ? 0 : 2);
	}
	if (optind == argc || argc - optind > (int)ARRAY_SIZE(sizes))
		usage(stderr, 2);
	workload_patterns = argv[optind++];
	if (optind < argc)
		subject_patterns = argv[optind++];
	for (int i = 0; optind < argc; i++)
		sizes[i] = parse_count(argv[optind++], 1);

	raise_limit(RLIMIT_NOFILE, 1 << 20);
	raise_limit(RLIMIT_SIGPENDING, RLIM_INFINITY);
	/* timerfd and ktimer4 have no slack, so nobody gets any. */
	prctl(PR_SET_TIMERSLACK, 1);
	/* One huge page would outweigh a thousand timers. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	/* Printing waits until a cell ends, as a serial line interrupts. */
	setvbuf(stdout, NULL, _IOFBF, 1 << 16);

	while (rounds--) {
		for (uint32_t *size = sizes; *size; size++) {
			cell.timers = *size;
			for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++) {
				scenario = &scenarios[i];
				run_scenario();
			}
		}
	}
	if (!cells_run) {
		fputs("bench: no such workload for these subjects; see bench -h\n", stderr);
		return 2;
	}
	return cells_failed != 0;
}
