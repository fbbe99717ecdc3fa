// SPDX-License-Identifier: MIT
/* The commands that run timers: sleep, after and tick. */
#include <inttypes.h>
#include <ktimer4.h>
#include <stdlib.h>

#include "duration.h"
#include "output.h"

static struct kt4_queue *open_queue(void)
{
	const struct kt4_options options = { .flags = cli.clock };
	struct kt4_queue *queue;

	check(kt4_open(&queue, &options));
	return queue;
}

/* Returns how late the event was claimed. */
static int64_t next_event(struct kt4_queue *queue, struct kt4_event *event)
{
	check(kt4_next(queue, event, KT4_NEVER));
	return kt4_clock(queue) - event->deadline_ns;
}

static int64_t deadline_after(int64_t start, int64_t duration_ns)
{
	if (duration_ns < 0)
		return start;
	return duration_ns > KT4_NEVER - start ? KT4_NEVER : start + duration_ns;
}

enum status run_sleep(void)
{
	int64_t duration_ns = parse_duration(cli.operands[0]);
	struct kt4_queue *queue = open_queue();
	int64_t start = kt4_clock(queue);

	check(kt4_sleep(queue, duration_ns));
	if (cli.json)
		printf("{\"duration_ns\":%" PRId64 ",\"elapsed_ns\":%" PRId64 "}\n",
		       duration_ns, kt4_clock(queue) - start);
	kt4_close(queue);
	return STATUS_OK;
}

enum status run_after(void)
{
	size_t count = cli.operand_count;
	int64_t *durations = resize(NULL, count, sizeof(*durations)), start;
	struct kt4_arm *arms = resize(NULL, count, sizeof(*arms));
	struct kt4_queue *queue;

	for (size_t i = 0; i < count; i++)
		durations[i] = parse_duration(cli.operands[i]);
	queue = open_queue();

	start = kt4_clock(queue);
	for (size_t i = 0; i < count; i++)
		arms[i] = (struct kt4_arm){
			.cookie = i,
			.deadline_ns = deadline_after(start, durations[i]),
		};
	check(kt4_arm_batch(queue, arms, count));

	while (count--) {
		struct kt4_event event;
		int64_t late_ns = next_event(queue, &event);

		if (cli.json)
			printf("{\"duration_ns\":%" PRId64 ",\"deadline_ns\":%" PRId64
			       ",\"late_ns\":%" PRId64 "}\n",
			       durations[event.cookie], event.deadline_ns, late_ns);
		else
			printf("%s: fired %s late\n", cli.operands[event.cookie], rounded(late_ns));
		flush_report();
	}
	kt4_close(queue);
	free(arms);
	free(durations);
	return STATUS_OK;
}

enum status run_tick(void)
{
	int64_t period_ns = parse_period(cli.operands[0]);
	struct kt4_queue *queue = open_queue();
	uint64_t beat = 1;
	kt4_id ticker;

	check(kt4_create(queue, 0, &ticker));
	check(kt4_reset_periodic(queue, ticker, kt4_deadline_in(queue, period_ns), period_ns));

	for (uint64_t report = 0; report < cli.reports; report++) {
		struct kt4_event event;
		int64_t late_ns = next_event(queue, &event);

		if (cli.json)
			printf("{\"tick\":%" PRIu64 ",\"deadline_ns\":%" PRId64
			       ",\"late_ns\":%" PRId64 ",\"missed\":%" PRIu64 "}\n",
			       beat, event.deadline_ns, late_ns, event.count - 1);
		else if (event.count > 1)
			printf("tick %" PRIu64 ": %s late, missed the next %" PRIu64 "\n",
			       beat, rounded(late_ns), event.count - 1);
		else
			printf("tick %" PRIu64 ": %s late\n", beat, rounded(late_ns));
		flush_report();
		beat += event.count;
	}
	kt4_close(queue);
	return STATUS_OK;
}
