// SPDX-License-Identifier: MIT
/*
 * The stat command.  It reads only sysfs and sleeps on the kernel's own timers,
 * so it needs no access to the device and does not show up in what it counts.
 */
#include <glob.h>
#include <inttypes.h>
#include <ktimer4.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "duration.h"
#include "output.h"
#include "sysfs.h"

#define BUCKETS		20
#define FIRST_BOUND_NS	1024LL
#define BAR_WIDTH	40
#define NS_PER_S	1000000000

/* A level is shown as it stands; any other column counts events, and has a rate. */
static const struct column {
	const char *file, *heading;
	bool level;
} columns[] = {
	{ "len", "LEN", true },
	{ "zombies", "ZOMBIES", true },
	{ "fired", "FIRED", false },
	{ "rekeyed", "REKEYED", false },
	{ "forced_adjusts", "FORCED", false },
	{ "early_adjusts", "EARLY", false },
	{ "ticks", "TICKS", false },
	{ "budget_hits", "BUDGET", false },
	{ "stolen", "STOLEN", false },
};

#define COLUMNS ARRAY_SIZE(columns)

struct heap {
	unsigned int cpu, tick_cpu;
	uint64_t values[COLUMNS];
	uint64_t lateness[BUCKETS];
};

struct sample {
	struct heap *heaps;
	size_t count;
	uint64_t heap_bytes;
	int64_t time_ns;
};

/* What happened between two samples, or with no @before since the module loaded. */
struct report {
	const struct sample *before, *now;
	int64_t interval_ns;
};

static int by_cpu(const void *a, const void *b)
{
	const struct heap *x = a, *y = b;

	return compare(x->cpu, y->cpu);
}

static struct sample take_sample(void)
{
	struct sample sample = { .heap_bytes = read_number(SYSFS_COUNTERS, "heap_bytes") };
	glob_t dirs;

	if (glob(SYSFS_COUNTERS "/cpu[0-9]*", GLOB_NOSORT, NULL, &dirs))
		fail(STATUS_ERROR, "found no CPUs in " SYSFS_COUNTERS);
	sample.count = dirs.gl_pathc;
	sample.heaps = resize(NULL, sample.count, sizeof(*sample.heaps));
	sample.time_ns = kt4_now();

	for (size_t i = 0; i < sample.count; i++) {
		struct heap *heap = &sample.heaps[i];
		const char *dir = dirs.gl_pathv[i];

		heap->cpu = atoi(dir + strlen(SYSFS_COUNTERS "/cpu"));
		heap->tick_cpu = read_number(dir, "tick_cpu");
		for (size_t c = 0; c < COLUMNS; c++)
			heap->values[c] = read_number(dir, columns[c].file);
		read_numbers(dir, "lateness", heap->lateness, BUCKETS);
	}
	globfree(&dirs);
	qsort(sample.heaps, sample.count, sizeof(*sample.heaps), by_cpu);
	return sample;
}

/* A counter that went down started afresh: the module was reloaded. */
static uint64_t growth(uint64_t before, uint64_t now)
{
	return now < before ? now : now - before;
}

static struct heap heap_change(const struct report *report, size_t index)
{
	struct heap heap = report->now->heaps[index];
	const struct heap *before;

	if (!report->before)
		return heap;
	before = &report->before->heaps[index];
	for (size_t c = 0; c < COLUMNS; c++)
		if (!columns[c].level)
			heap.values[c] = growth(before->values[c], heap.values[c]);
	for (size_t b = 0; b < BUCKETS; b++)
		heap.lateness[b] = growth(before->lateness[b], heap.lateness[b]);
	return heap;
}

static struct heap total_change(const struct report *report)
{
	struct heap total = { 0 };

	for (size_t i = 0; i < report->now->count; i++) {
		struct heap heap = heap_change(report, i);

		for (size_t c = 0; c < COLUMNS; c++)
			total.values[c] += heap.values[c];
		for (size_t b = 0; b < BUCKETS; b++)
			total.lateness[b] += heap.lateness[b];
	}
	return total;
}

static double per_second(const struct report *report, uint64_t events)
{
	return (double)events * NS_PER_S / report->interval_ns;
}

static void print_values(const struct report *report, const struct heap *heap)
{
	for (size_t c = 0; c < COLUMNS; c++) {
		double rate;

		if (columns[c].level || !report->before) {
			printf(" %7" PRIu64, heap->values[c]);
			continue;
		}
		rate = per_second(report, heap->values[c]);
		printf(" %7.*f", rate > 0 && rate < 10 ? 2 : 0, rate);
	}
}

static void draw_histogram(const uint64_t *counts)
{
	uint64_t total = 0, peak = 0;
	int first = -1, last = -1;

	for (int b = 0; b < BUCKETS; b++) {
		if (!counts[b])
			continue;
		first = first < 0 ? b : first;
		last = b;
		total += counts[b];
		peak = counts[b] > peak ? counts[b] : peak;
	}
	if (!total) {
		puts("\nNo timer fired.");
		return;
	}

	printf("\n%9s %10s\n", "LATENESS", "TIMERS");
	for (int b = first; b <= last; b++) {
		bool open_ended = b == BUCKETS - 1;
		/* Rounded up, so that a lone outlier shows. */
		int width = (counts[b] * BAR_WIDTH + peak - 1) / peak;

		printf("%2s %6s %10" PRIu64 " %5.1f%% |", open_ended ? ">=" : "<",
		       rounded(FIRST_BOUND_NS << (b - open_ended)), counts[b],
		       100.0 * counts[b] / total);
		while (width--)
			putchar('#');
		putchar('\n');
	}
}

static void print_table(const struct report *report)
{
	struct heap total = total_change(report);

	if (report->before)
		printf("Events per second over %s", rounded(report->interval_ns));
	else
		printf("Events since the module was loaded");
	printf("; per-CPU heaps take %" PRIu64 " KiB\n\nCPU", report->now->heap_bytes / 1024);
	for (size_t c = 0; c < COLUMNS; c++)
		printf(" %7s", columns[c].heading);
	putchar('\n');

	for (size_t i = 0; i < report->now->count; i++) {
		struct heap heap = heap_change(report, i);

		printf("%3u", heap.cpu);
		print_values(report, &heap);
		if (heap.tick_cpu != heap.cpu)
			printf("  (ticks on CPU %u)", heap.tick_cpu);
		putchar('\n');
	}
	printf("all");
	print_values(report, &total);
	putchar('\n');
	draw_histogram(total.lateness);
}

static void print_json_values(const struct report *report, const struct heap *heap)
{
	for (size_t c = 0; c < COLUMNS; c++) {
		printf("\"%s\":%" PRIu64 ",", columns[c].file, heap->values[c]);
		if (report->before && !columns[c].level)
			printf("\"%s_per_s\":%.3f,", columns[c].file,
			       per_second(report, heap->values[c]));
	}
	printf("\"lateness\":[");
	for (size_t b = 0; b < BUCKETS; b++)
		printf("%s%" PRIu64, b ? "," : "", heap->lateness[b]);
	putchar(']');
}

static void print_json(const struct report *report)
{
	struct heap total = total_change(report);

	putchar('{');
	if (report->before)
		printf("\"interval_ns\":%" PRId64 ",", report->interval_ns);
	printf("\"heap_bytes\":%" PRIu64 ",\"cpus\":[", report->now->heap_bytes);
	for (size_t i = 0; i < report->now->count; i++) {
		struct heap heap = heap_change(report, i);

		printf("%s{\"cpu\":%u,\"tick_cpu\":%u,", i ? "," : "", heap.cpu, heap.tick_cpu);
		print_json_values(report, &heap);
		putchar('}');
	}
	printf("],\"total\":{");
	print_json_values(report, &total);
	puts("}}");
}

static void print_report(const struct sample *before, const struct sample *now)
{
	struct report report = { before, now, before ? now->time_ns - before->time_ns : 0 };

	if (cli.json)
		print_json(&report);
	else
		print_table(&report);
	flush_report();
}

static void pause_for(int64_t ns)
{
	/* A 32-bit time_t holds 68 years, which is long enough. */
	int64_t seconds = ns / NS_PER_S > INT32_MAX ? INT32_MAX : ns / NS_PER_S;

	nanosleep(&(struct timespec){ .tv_sec = seconds, .tv_nsec = ns % NS_PER_S }, NULL);
}

enum status run_stat(void)
{
	int64_t interval_ns = cli.operand_count ? parse_period(cli.operands[0]) : 0;
	struct sample now = take_sample();

	if (!interval_ns)
		print_report(NULL, &now);
	for (uint64_t report = 0; interval_ns && report < cli.reports; report++) {
		struct sample before = now;

		pause_for(interval_ns);
		now = take_sample();
		if (now.count != before.count)
			fail(STATUS_ERROR, "the module was reloaded during a sample");
		if (report && !cli.json)
			putchar('\n');
		print_report(&before, &now);
		free(before.heaps);
	}
	free(now.heaps);
	return STATUS_OK;
}
