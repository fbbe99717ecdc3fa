// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: handover [race|uninitialised]
 *
 * A correct program, whose threads pass plain data to each other through timers
 * alone. An argument adds that mistake, which the tool under test must report.
 */
#include <err.h>
#include <ktimer4.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define MESSAGES	200
#define USEC		1000

#define require(condition)				\
do {							\
	if (!(condition))				\
		errx(1, "failed: %s", #condition);	\
} while (0)

struct message {
	kt4_id timer;
	int value;
};

static struct message messages[MESSAGES];
static struct kt4_queue *q;
static const char *mistake = "";

static void receive(void *arg, const struct kt4_event *event)
{
	struct message *message = &messages[event->cookie];

	(void)arg;
	require(event->id == message->timer && message->value > 0);
	message->value++;
}

static void *take_by_next(void *arg)
{
	struct kt4_event event;

	for (int i = 0; i < MESSAGES; i++) {
		require(kt4_next(q, &event, KT4_NEVER) == 1);
		receive(arg, &event);
	}
	return NULL;
}

static void *take_by_wait(void *arg)
{
	struct kt4_event event;

	for (int i = 0; i < MESSAGES; i++) {
		require(kt4_wait(q, messages[i].timer, &event, KT4_NEVER) == 1);
		receive(arg, &event);
	}
	return NULL;
}

static void *take_by_wait_fd(void *arg)
{
	for (int i = 0; i < MESSAGES; i++)
		require(kt4_wait_fd(q, messages[i].timer, -1, 0) == 0 && messages[i].value > 0);
	return arg;
}

static void *take_by_dispatch(void *arg)
{
	while (kt4_dispatch(q, receive, arg, KT4_NEVER) > 0)
		;
	return NULL;
}

static void open_queue(int (*create)(struct kt4_queue *q, uint64_t cookie, kt4_id *id))
{
	require(!kt4_open(&q, NULL));
	for (int i = 0; i < MESSAGES; i++)
		require(!create(q, i, &messages[i].timer));
}

static void send_one_shots(int (*create)(struct kt4_queue *q, uint64_t cookie, kt4_id *id),
			   void *(*take)(void *arg))
{
	pthread_t reader;

	open_queue(create);
	require(!pthread_create(&reader, NULL, take, NULL));
	for (int i = 0; i < MESSAGES; i++) {
		messages[i].value = 1;
		require(!kt4_reset(q, messages[i].timer, kt4_deadline(i % 2 * 1000 * USEC)));
		if (!strcmp(mistake, "race"))
			messages[i].value = 2;
	}
	pthread_join(reader, NULL);
	kt4_close(q);
}

/* Two threads handle a ticker's message in turn, and then this one takes it back. */
static void send_tickers(void)
{
	pthread_t readers[2];

	open_queue(kt4_create);
	for (int i = 0; i < 2; i++)
		require(!pthread_create(&readers[i], NULL, take_by_dispatch, NULL));
	for (int i = 0; i < MESSAGES; i++) {
		messages[i].value = 1;
		require(!kt4_reset_periodic(q, messages[i].timer, kt4_now(), 500 * USEC));
		require(!kt4_sleep(q, 2000 * USEC));
		require(kt4_delete_sync(q, messages[i].timer) == 1);
		messages[i].value = 0;
	}
	require(!kt4_shutdown(q));
	for (int i = 0; i < 2; i++)
		pthread_join(readers[i], NULL);
	kt4_close(q);
}

static void use_the_rest(void)
{
	struct kt4_arm arms[2] = { { .deadline_ns = 1 }, { .deadline_ns = KT4_NEVER } };
	struct kt4_event *event = malloc(sizeof(*event));
	struct kt4_watchdog *dog;
	struct kt4_usage usage;

	require(!kt4_open(&q, NULL) && !kt4_arm_batch(q, arms, 2));
	require(!kt4_counts(q, &usage) && usage.due == 1);
	require(kt4_next(q, event, 0) == 1 && event->deadline_ns == 1);
	require(!kt4_watchdog_open_via(kt4_fd(q), &dog, KT4_NEVER, SIGUSR1, 0));
	require(!kt4_watchdog_kick(dog) && !kt4_watchdog_lapsed(dog));
	kt4_watchdog_close(dog);
	free(event);

	event = malloc(sizeof(*event));
	require(!kt4_next(q, event, 0));
	if (!strcmp(mistake, "uninitialised"))
		kt4_stop(q, event->id);
	free(event);
	kt4_close(q);
}

int main(int argc, char **argv)
{
	if (argc > 1)
		mistake = argv[1];
	use_the_rest();
	send_one_shots(kt4_create, take_by_next);
	if (*mistake)
		return 0;
	send_one_shots(kt4_create, take_by_wait);
	send_one_shots(kt4_create_chan, take_by_wait_fd);
	send_tickers();
	return 0;
}
