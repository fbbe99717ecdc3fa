// SPDX-License-Identifier: GPL-2.0-only
/* Print what IPVS's flows cost, and how late they expire. For the counted clock. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "balancer.h"

/* IPVS's default for UDP. */
#define TIMEOUT		300
#define FLOWS		20000
#define REFRESHED	3000
/* Longer than either variant rounds that timeout up by. */
#define ROUNDING	(20 * SEC)

/* The kernel has chores that come only every few minutes, so each figure is a median. */
#define ROUNDS		3

enum figure { CREATE, EXPIRE, HOT, SOON, LATE, EXPIRE_REFRESHED, FIGURES };

static const char *const names[FIGURES] = {
	"create", "expire", "refresh-hot", "refresh-soon", "refresh-late", "expire-refreshed",
};

static double figures[FIGURES][ROUNDS];

/* A clock that stops while the CPU is idle. */
static int64_t busy_time(void)
{
	FILE *file = fopen("/proc/timer_list", "r");
	long long idle = -1;
	int64_t time = now();
	char line[256];

	if (!file)
		err(1, "/proc/timer_list");
	while (fgets(line, sizeof(line), file))
		sscanf(line, " .idle_sleeptime : %lld", &idle);
	fclose(file);
	if (idle < 0)
		errx(1, "needs a tickless kernel");
	return time - idle;
}

static int64_t busy_for(int64_t duration)
{
	int64_t before = busy_time();

	sleep_until(now() + duration);
	return busy_time() - before;
}

static int compare(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

/* @packets packets, from @clients in turn. */
static double packet_cost(const struct service *service, uint32_t packets, uint32_t clients)
{
	int64_t start = now();

	for (uint32_t i = 0; i < packets; i++)
		service_send(service, i % clients, false);
	return (double)(now() - start) / packets;
}

/* All that the CPU does from @from until @until, less what it does with no flows. */
static double expiry_cost(const struct service *service, uint32_t flows, int64_t from,
			  int64_t until)
{
	int64_t busy;

	sleep_until(from);
	if (service_connections(service) != flows)
		errx(1, "flows expired early");
	busy = busy_for(until - from);
	if (service_connections(service))
		errx(1, "flows did not expire");
	return (double)(busy - busy_for(until - from)) / flows;
}

/* Start flows all through one rounding, and watch them go. They go in the same order. */
static int64_t worst_lateness(const struct service *service)
{
	enum { PROBES = 200 };
	int64_t due[PROBES], worst = 0;
	unsigned int left;

	for (int i = 0; i < PROBES; i++) {
		due[i] = now() + TIMEOUT * SEC;
		service_send(service, i, false);
		sleep_until(now() + ROUNDING / PROBES);
	}
	sleep_until(due[0] - SEC);
	while ((left = service_connections(service))) {
		/* A timeout in jiffies begins with the current one, which lasts 10 ms at most. */
		if (left < PROBES && now() < due[PROBES - left - 1] - 10 * MS)
			errx(1, "a flow expired early");
		worst = MAX(worst, now() - due[PROBES - left]);
		if (worst > ROUNDING)
			errx(1, "a flow did not expire");
		sleep_until(now() + 10 * MS);
	}
	return worst;
}

static void measure(const struct service *service, int round)
{
	const int64_t longest = TIMEOUT * SEC + ROUNDING;
	int64_t first = now() + (TIMEOUT - 1) * SEC;

	figures[CREATE][round] = packet_cost(service, FLOWS, FLOWS);
	figures[EXPIRE][round] = expiry_cost(service, FLOWS, first, now() + longest);

	first = now() + (TIMEOUT - 1) * SEC;
	packet_cost(service, REFRESHED, REFRESHED);
	figures[HOT][round] = packet_cost(service, REFRESHED, 1);
	figures[SOON][round] = packet_cost(service, REFRESHED, REFRESHED);
	sleep_until(now() + ROUNDING);
	figures[LATE][round] = packet_cost(service, REFRESHED, REFRESHED);
	figures[EXPIRE_REFRESHED][round] = expiry_cost(service, REFRESHED, first, now() + longest);
}

int main(void)
{
	struct service service = service_add(IPPROTO_UDP, 80, 0);

	set_timeout(TIMEOUT);
	for (int round = 0; round < ROUNDS; round++)
		measure(&service, round);
	for (int i = 0; i < FIGURES; i++) {
		qsort(figures[i], ROUNDS, sizeof(**figures), compare);
		printf("%s %.0f\n", names[i], figures[i][ROUNDS / 2]);
	}
	printf("lateness-ms %lld\n", worst_lateness(&service) / MS);
	service_remove(&service);
	return 0;
}
