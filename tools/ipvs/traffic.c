// SPDX-License-Identifier: GPL-2.0-only
/* Usage: traffic CASE PORT.  Send traffic through IPVS, and check what it keeps and drops. */
#include <linux/ip_vs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "balancer.h"

#define CLIENTS		1000
#define PATIENCE	(90 * SEC)
#define LONG_TIMEOUT	600

static uint16_t port;

static void send_from_all(const struct service *service, bool reply)
{
	for (uint32_t client = 0; client < CLIENTS; client++)
		service_send(service, client, reply);
}

static void expect_connections(const struct service *service, unsigned int expected)
{
	unsigned int count = service_connections(service);

	if (count != expected)
		errx(1, "%u connections in place of %u", count, expected);
}

static void await_expiry(const struct service *service)
{
	for (int64_t end = now() + PATIENCE; service_connections(service) && now() < end;)
		sleep_until(now() + 10 * MS);
	expect_connections(service, 0);
	service_remove(service);
}

/* Count the service's flows in /proc, and check how many seconds each has left. */
static unsigned int listed_flows(unsigned int least, unsigned int most)
{
	FILE *file = fopen("/proc/net/ip_vs_conn", "r");
	unsigned int count = 0, its_port, left;
	char line[256];

	if (!file)
		err(1, "/proc/net/ip_vs_conn");
	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "UDP %*x %*x %*x %x %*x %*x %*s %u", &its_port, &left) != 2 ||
		    its_port != port)
			continue;
		if (left < least || left > most)
			errx(1, "a flow has %u s left, not %u to %u", left, least, most);
		count++;
	}
	fclose(file);
	return count;
}

static void idle_flows_expire(void)
{
	struct service service = service_add(IPPROTO_UDP, port, 0);

	set_timeout(1);
	send_from_all(&service, true);
	await_expiry(&service);
}

/* The last packet's timeout is the one that counts, be it longer or shorter. */
static void packets_move_the_deadline(void)
{
	struct service service = service_add(IPPROTO_UDP, port, 0);

	set_timeout(2);
	send_from_all(&service, true);
	set_timeout(LONG_TIMEOUT);
	send_from_all(&service, true);
	sleep_until(now() + 3 * SEC);
	expect_connections(&service, CLIENTS);
	if (listed_flows(LONG_TIMEOUT - PATIENCE / SEC, LONG_TIMEOUT - 1) != CLIENTS)
		errx(1, "not all flows are listed");
	set_timeout(1);
	send_from_all(&service, true);
	await_expiry(&service);
}

static void tcp_connections_expire(void)
{
	struct service service = service_add(IPPROTO_TCP, port, 0);

	send_from_all(&service, true);
	await_expiry(&service);
}

/* These are freed with no timer ever armed. */
static void one_packet_flows_leave_nothing(void)
{
	struct service service = service_add(IPPROTO_UDP, port, IP_VS_SVC_F_ONEPACKET);

	set_timeout(LONG_TIMEOUT);
	send_from_all(&service, false);
	await_expiry(&service);
}

/* Needs expire_nodest_conn. A flow and its template are freed while their timers are pending. */
static void flows_go_with_their_server(void)
{
	struct service service = service_add(IPPROTO_UDP, port, IP_VS_SVC_F_PERSISTENT);

	set_timeout(LONG_TIMEOUT);
	send_from_all(&service, true);
	/* Each template's callback has re-armed it by then. */
	sleep_until(now() + 2 * SEC);
	expect_connections(&service, 2 * CLIENTS);
	service_remove_server(&service);
	for (int64_t end = now() + PATIENCE; listed_flows(0, LONG_TIMEOUT);) {
		if (now() > end)
			errx(1, "flows outlived their server");
		sleep_until(now() + 100 * MS);
	}
	service_remove(&service);
}

/* Ten seconds of clients that return about when their flows expire. */
static void churn(void)
{
	struct service service = service_add(IPPROTO_UDP, port, 0);

	set_timeout(1);
	for (int64_t end = now() + 10 * SEC; now() < end;)
		service_send(&service, random() % (2 * CLIENTS), false);
	await_expiry(&service);
}

static void leave_flows_behind(void)
{
	struct service service = service_add(IPPROTO_UDP, port, 0);

	set_timeout(LONG_TIMEOUT);
	send_from_all(&service, true);
	expect_connections(&service, CLIENTS);
	set_timeout(1);
	for (uint32_t client = 0; client < CLIENTS; client += 2)
		service_send(&service, client, true);
	service_remove(&service);
}

#define CASE(fn) { #fn, fn }

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	CASE(idle_flows_expire),
	CASE(packets_move_the_deadline),
	CASE(tcp_connections_expire),
	CASE(one_packet_flows_leave_nothing),
	CASE(flows_go_with_their_server),
	CASE(churn),
	CASE(leave_flows_behind),
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			port = atoi(argv[2]);
			cases[i].run();
			return 0;
		}
	}
	errx(2, "usage: traffic CASE PORT");
}
