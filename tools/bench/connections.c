// SPDX-License-Identifier: GPL-2.0-only
/*
 * The gateway example, on this CPU, with real loopback connections. They open one
 * by one over half of its read timeout. Each gets a heartbeat, and most then send
 * a byte and await the echo, while the server hangs up on the silent ones.
 */
#include <errno.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define SPACING		(200 * US)
#define SILENT_ONE_IN	100
/* Clients choose their own addresses, since the kernel's search for a port grows slow. */
#define FIRST_ADDRESS	0x7f010001
#define FIRST_PORT	10000
#define PORTS		10000

static FILE *output;		/* the server's */
static int *sockets;

static bool is_silent(uint32_t client)
{
	return client % SILENT_ONE_IN == 0;
}

static pid_t start_server(int64_t timeout)
{
	int fd = SYS(memfd_create("output", 0));
	char read_ms[24], heartbeat_ms[24], path[32];
	pid_t server;

	sprintf(path, "/proc/self/fd/%d", fd);
	output = fopen(path, "r");
	if (!output)
		call_failed("fopen", errno);
	sprintf(read_ms, "%lld", timeout / MS);
	sprintf(heartbeat_ms, "%lld", timeout * 85 / 100 / MS);
	server = SYS(fork());
	if (server)
		return server;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	dup2(fd, STDOUT_FILENO);
	execlp("gateway", "gateway", "-v", "-r", read_ms, "-b", heartbeat_ms, NULL);
	_exit(EXIT_FAILURE);
}

static uint16_t read_port(void)
{
	char line[128];
	uint16_t port;

	sleep_until(now() + 500 * MS);
	if (!fgets(line, sizeof(line), output) ||
	    sscanf(line, "echoing on 127.0.0.1 port %hu", &port) != 1)
		fail("the gateway example did not start");
	return port;
}

static int open_client(uint32_t client, uint16_t port)
{
	struct sockaddr_in from = {
		.sin_family = AF_INET,
		.sin_port = htons(FIRST_PORT + client % PORTS),
		.sin_addr.s_addr = htonl(FIRST_ADDRESS + client / PORTS),
	}, to = {
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	int fd = SYS(socket(AF_INET, SOCK_STREAM, 0));

	SYS(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
	SYS(bind(fd, (struct sockaddr *)&from, sizeof(from)));
	SYS(connect(fd, (struct sockaddr *)&to, sizeof(to)));
	return fd;
}

static void talk(uint32_t client)
{
	char reply[2];

	SYS(send(sockets[client], "!", 1, MSG_NOSIGNAL));
	if (SYS(recv(sockets[client], reply, sizeof(reply), MSG_WAITALL)) != sizeof(reply) ||
	    reply[0] + reply[1] != '!')
		fail("connection %u did not get a heartbeat and its echo", client);
}

static bool was_closed(uint32_t client)
{
	char heartbeats[8];
	ssize_t size;

	do
		size = recv(sockets[client], heartbeats, sizeof(heartbeats), MSG_DONTWAIT);
	while (size > 0);
	return !size || errno != EAGAIN;
}

static void report_closings(void)
{
	int64_t *samples = resident(cell.timers, sizeof(*samples));
	uint32_t count = 0, silent = 0;
	char line[128];
	long long us;

	for (uint32_t client = 0; client < cell.timers; client++) {
		if (was_closed(client) != is_silent(client))
			fail("connection %u was wrongly closed or left open", client);
		silent += is_silent(client);
	}
	while (count < cell.timers && fgets(line, sizeof(line), output)) {
		if (sscanf(line, "missed a read deadline: hung up %lld us", &us) != 1 || us < 0)
			fail("the gateway said: %.60s", line);
		samples[count++] = us * US;
	}
	if (count != silent)
		fail("%u connections timed out, not %u", count, silent);
	report_lateness("connections", samples, count);
}

void run_connections(void)
{
	int64_t timeout = SEC + cell.timers * 2 * SPACING, start;
	pid_t server = start_server(timeout);
	uint16_t port = read_port();
	int status;

	sockets = resident(cell.timers, sizeof(*sockets));
	start = now();
	for (uint32_t client = 0; client < cell.timers; client++) {
		sleep_until(start + client * SPACING);
		sockets[client] = open_client(client, port);
	}
	if (now() > start + cell.timers * SPACING + timeout / 25)
		give_up("cannot keep up with the connections");

	for (uint32_t client = 0; client < cell.timers; client++) {
		sleep_until(start + timeout * 9 / 10 + client * SPACING + draw(SPACING));
		if (!is_silent(client))
			talk(client);
	}
	sleep_until(start + timeout * 21 / 20 + cell.timers * SPACING);
	report_closings();

	kill(server, SIGTERM);
	SYS(waitpid(server, &status, 0));
	if (status)
		fail("the gateway example did not end cleanly");
}
