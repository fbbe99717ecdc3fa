// SPDX-License-Identifier: MIT
/* The ktimer4 command: its options, and which subcommand gets them. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <ktimer4.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "output.h"

struct invocation cli = { .reports = UINT64_MAX };

static const struct command {
	const char *name, *synopsis, *summary;
	enum status (*run)(void);
	int least, most;
	bool repeats, runs_timers;
} commands[] = {
	{ "sleep", "sleep DURATION", "sleep for that long", run_sleep, 1, 1, false, true },
	{ "after", "after DURATION...", "report each timer as it fires",
	  run_after, 1, INT_MAX, false, true },
	{ "tick", "tick PERIOD", "report every tick, and those missed",
	  run_tick, 1, 1, true, true },
	{ "stat", "stat [INTERVAL]", "show the heaps and lateness; with INTERVAL, rates",
	  run_stat, 0, 1, true, false },
	{ "list", "list [PID]", "show who holds how many timers; with PID, each timer",
	  run_list, 0, 1, false, false },
	{ "doctor", "doctor", "check the installation, and say how to fix it",
	  run_doctor, 0, 0, false, false },
};

static void show_help(void)
{
	puts("Usage: ktimer4 [OPTION...] COMMAND\n\nCommands:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-19s%s\n", commands[i].synopsis, commands[i].summary);
	puts("\nOptions:\n"
	     "  -c, --clock NAME   run timers on monotonic (the default), boottime or realtime\n"
	     "  -n, --count N      end tick or stat INTERVAL after N reports\n"
	     "  -j, --json         print one JSON object a line\n"
	     "  -h, --help         show this help\n"
	     "  -V, --version      show the version\n"
	     "\nDurations are written as in Go: 250us, 1.5s, 1h30m.\n"
	     "\nExit status: 0 success, 1 other error, 2 bad usage, 3 module not loaded,\n"
	     "4 permission denied, 5 a check of doctor's failed.");
}

static void show_version(void)
{
	puts(cli.json ? "{\"version\":\"" VERSION "\"}" : "ktimer4 " VERSION);
}

static uint64_t parse_count(const char *text)
{
	uint64_t count;
	char *end;

	errno = 0;
	count = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || !count)
		fail(STATUS_USAGE, "--count takes a positive whole number, not '%s'", text);
	return count;
}

static uint64_t parse_clock(const char *text)
{
	if (!strcmp(text, "boottime"))
		return KT4_BOOTTIME;
	if (!strcmp(text, "realtime"))
		return KT4_REALTIME;
	if (strcmp(text, "monotonic"))
		fail(STATUS_USAGE, "--clock takes monotonic, boottime or realtime, not '%s'", text);
	return 0;
}

static void reject_option(int option, const char *word)
{
	if (option == 'c')
		fail(STATUS_USAGE, "--clock needs a name");
	if (option == 'n')
		fail(STATUS_USAGE, "--count needs a number");
	if (word[0] == '-' && (word[1] == '.' || isdigit((unsigned char)word[1])))
		fail(STATUS_USAGE, "'%s' reads as an option; put -- before a negative duration",
		     word);
	fail(STATUS_USAGE, "unknown option '%s'; see ktimer4 --help", word);
}

/* Operands are gathered in place, at the front of argv. */
static int parse_options(int argc, char **argv, const char **count, const char **clock)
{
	static const struct option options[] = {
		{ "clock", required_argument, NULL, 'c' },
		{ "count", required_argument, NULL, 'n' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 }
	};
	int option, request = 0, word = optind, bad_option = 0;
	const char *bad_word = NULL;

	cli.operands = argv;
	opterr = 0;
	while ((option = getopt_long(argc, argv, "-c:n:jhV", options, NULL)) != -1) {
		if (option == 1) {
			cli.operands[cli.operand_count++] = optarg;
		} else if (option == 'c') {
			*clock = optarg;
		} else if (option == 'n') {
			*count = optarg;
		} else if (option == 'j') {
			cli.json = true;
		} else if (option != '?') {
			request = option;
		} else if (!bad_word) {
			bad_word = argv[word];
			bad_option = optopt;
		}
		word = optind;
	}
	while (optind < argc)
		cli.operands[cli.operand_count++] = argv[optind++];

	/* Only now is it known whether the complaint should be JSON. */
	if (bad_word)
		reject_option(bad_option, bad_word);
	return request;
}

static const struct command *take_command(void)
{
	const char *name = cli.operands[0];

	if (!cli.operand_count)
		fail(STATUS_USAGE, "no command given; see ktimer4 --help");
	cli.operands++;
	cli.operand_count--;
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			return &commands[i];
	fail(STATUS_USAGE, "unknown command '%s'; see ktimer4 --help", name);
}

static enum status run_command(const char *count, const char *clock)
{
	const struct command *command = take_command();

	if (cli.operand_count < command->least || cli.operand_count > command->most)
		fail(STATUS_USAGE, "usage: ktimer4 %s", command->synopsis);
	if (count && (!command->repeats || !cli.operand_count))
		fail(STATUS_USAGE, "--count goes only with tick PERIOD and stat INTERVAL");
	if (count)
		cli.reports = parse_count(count);
	if (clock && !command->runs_timers)
		fail(STATUS_USAGE, "--clock goes only with sleep, after and tick");
	if (clock)
		cli.clock = parse_clock(clock);
	return command->run();
}

int main(int argc, char **argv)
{
	enum status status = STATUS_OK;
	const char *count = NULL, *clock = NULL;

	switch (parse_options(argc, argv, &count, &clock)) {
	case 'h':
		show_help();
		break;
	case 'V':
		show_version();
		break;
	default:
		status = run_command(count, clock);
	}
	flush_report();
	return status;
}
