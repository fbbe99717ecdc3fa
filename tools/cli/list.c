// SPDX-License-Identifier: MIT
/*
 * The list command.  A row sums the queues of one kind and clock that the same
 * processes hold, so a leak of queues stands out as a leak of timers does, and a
 * shared queue is counted once.
 */
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "census.h"
#include "inspect.h"
#include "output.h"
#include "sysfs.h"

struct row {
	struct queue sum;
	size_t queues;
};

static const char *kind(const struct queue *queue)
{
	return queue->mapped ? "mapped" : "plain";
}

static int by_holders(const void *a, const void *b)
{
	const struct queue *x = a, *y = b;
	int order = compare(x->holder_count, y->holder_count);

	for (size_t i = 0; !order && i < x->holder_count; i++)
		order = compare(x->holders[i].pid, y->holders[i].pid);
	return order ?: compare(x->mapped, y->mapped) ?: compare(x->counted, y->counted) ?:
	       strcmp(x->clock, y->clock);
}

/* Where the timers are not counted, the slots are the most that there have been. */
static uint64_t weight(const struct queue *queue)
{
	return queue->counted ? queue->timers : queue->slots;
}

static int heaviest_first(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	return compare(weight(&y->sum), weight(&x->sum)) ?: by_holders(&x->sum, &y->sum);
}

static void add_queue(struct row *row, const struct queue *queue)
{
	if (!row->queues++) {
		row->sum = *queue;
		return;
	}
	row->sum.timers += queue->timers;
	row->sum.slots += queue->slots;
	row->sum.armed += queue->armed;
	row->sum.sockets += queue->sockets;
	row->sum.fired += queue->fired;
}

static void print_row(const struct row *row)
{
	const struct queue *sum = &row->sum;

	printf("%-6s %-9s %6zu ", kind(sum), sum->clock, row->queues);
	if (sum->counted)
		printf("%9" PRIu64, sum->timers);
	else
		printf("%9s", "-");
	printf(" %9" PRIu64 " %9" PRIu64 " %10" PRIu64, sum->slots, sum->armed, sum->fired);

	for (size_t i = 0; i < sum->holder_count; i++) {
		const struct holder *holder = &sum->holders[i];

		if (i)
			printf("%-64s", "  shared with");
		printf(" %7d %6u ", holder->pid, holder->uid);
		put_text(stdout, holder->command);
		putchar('\n');
	}
	if (sum->sockets)
		printf("  bound to sockets: %" PRIu64 "\n", sum->sockets);
}

static void print_warning(const struct queue *queue)
{
	const struct holder *holder = &queue->holders[0];

	printf("Queue %" PRIu64 " of process %d (", queue->id, holder->pid);
	put_text(stdout, holder->command);
	printf(") holds %" PRIu64 " of its %" PRIu64 " timers.\n",
	       queue->timers, queue->max_timers);
	if (is_mostly_unarmed(queue))
		printf("  Only %" PRIu64 " are armed: were the rest stopped and never deleted?\n",
		       queue->armed);
}

static void print_table(struct census *census)
{
	struct row *rows = resize(NULL, census->count, sizeof(*rows));
	size_t count = 0;

	qsort(census->queues, census->count, sizeof(*census->queues), by_holders);
	for (size_t i = 0; i < census->count; i++) {
		const struct queue *queue = &census->queues[i];

		if (!i || by_holders(queue - 1, queue))
			rows[count++].queues = 0;
		add_queue(&rows[count - 1], queue);
	}
	qsort(rows, count, sizeof(*rows), heaviest_first);

	if (count)
		printf("%-6s %-9s %6s %9s %9s %9s %10s %7s %6s %s\n", "KIND", "CLOCK", "QUEUES",
		       "TIMERS", "SLOTS", "ARMED", "FIRED", "PID", "UID", "COMMAND");
	else
		puts("Found no open queue.");
	for (size_t i = 0; i < count; i++)
		print_row(&rows[i]);
	for (size_t i = 0; i < census->count; i++)
		if (is_running_out(&census->queues[i]))
			print_warning(&census->queues[i]);
	if (!census->complete)
		puts("Some processes are not yours to inspect; run as root to see them all.");
	free(rows);
}

static void print_json_queue(const struct queue *queue)
{
	printf("{\"id\":%" PRIu64 ",\"clock\":\"%s\",\"kind\":\"%s\",", queue->id, queue->clock,
	       kind(queue));
	if (queue->counted)
		printf("\"timers\":%" PRIu64, queue->timers);
	else
		printf("\"timers\":null");
	printf(",\"slots\":%" PRIu64 ",\"sockets\":%" PRIu64, queue->slots, queue->sockets);
	printf(",\"armed\":%" PRIu64 ",\"fired\":%" PRIu64, queue->armed, queue->fired);
	printf(",\"len\":%" PRIu64 ",\"zombies\":%" PRIu64, queue->len, queue->zombies);
	printf(",\"max_timers\":%" PRIu64 ",\"slack_ns\":%" PRIu64 ",\"shutdown\":%s,\"holders\":[",
	       queue->max_timers, queue->slack_ns, queue->shutdown ? "true" : "false");

	for (size_t i = 0; i < queue->holder_count; i++) {
		const struct holder *holder = &queue->holders[i];

		printf("%s{\"pid\":%d,\"uid\":%u,\"command\":", i ? "," : "",
		       holder->pid, holder->uid);
		put_json_string(stdout, holder->command);
		putchar('}');
	}
	printf("]}");
}

static void print_json(const struct census *census)
{
	printf("{\"complete\":%s,\"queues\":[", census->complete ? "true" : "false");
	for (size_t i = 0; i < census->count; i++) {
		if (i)
			putchar(',');
		print_json_queue(&census->queues[i]);
	}
	puts("]}");
}

static pid_t parse_pid(const char *text)
{
	char *end;
	long long pid = strtoll(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || !pid || pid > INT_MAX)
		fail(STATUS_USAGE, "list takes a process id, not '%s'", text);
	return pid;
}

static void list_queues(void)
{
	struct census census = take_census();

	if (cli.json)
		print_json(&census);
	else
		print_table(&census);
	free_census(&census);
}

enum status run_list(void)
{
	pid_t pid = cli.operand_count ? parse_pid(cli.operands[0]) : 0;

	require_module();
	if (pid)
		inspect_process(pid);
	else
		list_queues();
	return STATUS_OK;
}
