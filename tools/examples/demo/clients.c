// SPDX-License-Identifier: MIT
/*
 * Usage: clients GATEWAY COUNT IDLE-MILLISECONDS
 *
 * Start the gateway example and make COUNT talkative and COUNT silent loopback
 * connections to it.  Succeed once the silent ones are closed and the talkative
 * ones have outlived two idle limits.  Fail if any is closed early.  Heartbeats
 * come four times in an idle limit.
 */
#include <err.h>
#include <errno.h>
#include <ktimer4.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_S 120

struct client {
	int fd;
	int64_t connected;
	/* The gateway last heard from this client no earlier than this. */
	int64_t heard;
	int64_t sent;
	char letter;
};

static struct sockaddr_in address = { .sin_family = AF_INET };
static int64_t idle_ns;
static long echoes, heartbeats, stalled;
static FILE *gateway_log;

static pid_t start_gateway(const char *path, const char *idle_ms)
{
	char heartbeat_ms[16];
	int log[2], port;
	pid_t pid;

	snprintf(heartbeat_ms, sizeof(heartbeat_ms), "%d", atoi(idle_ms) / 4);
	if (pipe(log))
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		dup2(log[1], STDOUT_FILENO);
		execl(path, path, "-r", idle_ms, "-b", heartbeat_ms, NULL);
		err(1, "%s", path);
	}
	close(log[1]);
	gateway_log = fdopen(log[0], "r");
	if (!gateway_log || fscanf(gateway_log, "echoing on 127.0.0.1 port %d", &port) != 1)
		errx(1, "the gateway did not start");
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	address.sin_port = htons(port);
	return pid;
}

static void stop_gateway(pid_t pid)
{
	char counts[128];
	int status;

	kill(pid, SIGTERM);
	if (waitpid(pid, &status, 0) < 0 || status ||
	    fscanf(gateway_log, " %127[^\n]", counts) != 1)
		errx(1, "the gateway did not stop cleanly");
	printf("the gateway's counts: %s\n", counts);
}

static void dial(struct client *c)
{
	c->connected = kt4_now();
	c->heard = c->connected;
	c->fd = socket(AF_INET, SOCK_STREAM, 0);
	if (c->fd < 0 || connect(c->fd, (struct sockaddr *)&address, sizeof(address)))
		err(1, "connect");
}

static void accept_hang_up(struct client *c)
{
	int64_t quiet_ns = kt4_now() - c->heard;

	if (quiet_ns < idle_ns)
		errx(1, "closed after only %lld us of silence", (long long)quiet_ns / 1000);
	close(c->fd);
	c->fd = -1;
}

/* A failure shows when the echo does not come. */
static void talk(struct client *c)
{
	c->sent = kt4_now();
	c->letter = 'a' + (c->letter + 1) % 26;
	send(c->fd, &c->letter, 1, MSG_NOSIGNAL);
}

/* As recv() of one byte, but passes over heartbeats. */
static ssize_t receive(const struct client *c, char *byte, int flags)
{
	ssize_t size;

	while ((size = recv(c->fd, byte, 1, flags)) == 1 && !*byte)
		heartbeats++;
	return size;
}

static bool has_survived(struct client *c)
{
	char echo;

	if (receive(c, &echo, 0) != 1) {
		/* A stall of the whole machine can keep a talker quiet for too long. */
		accept_hang_up(c);
		stalled++;
		dial(c);
		return false;
	}
	if (echo != c->letter)
		errx(1, "the echo differs from what was sent");
	echoes++;
	c->heard = c->sent;
	return c->sent - c->connected >= 2 * idle_ns;
}

static bool was_closed(struct client *c)
{
	char byte;

	if (c->fd < 0)
		return true;
	if (receive(c, &byte, MSG_DONTWAIT) < 0 && errno == EAGAIN)
		return false;
	accept_hang_up(c);
	return true;
}

int main(int argc, char **argv)
{
	int count = argc == 4 ? atoi(argv[2]) : 0, survived = 0, closed = 0;
	struct client *talkative, *silent;
	pid_t gateway;

	if (count < 1)
		errx(2, "usage: clients GATEWAY COUNT IDLE-MILLISECONDS");
	idle_ns = atoi(argv[3]) * 1000000LL;
	talkative = calloc(2 * count, sizeof(*talkative));
	if (!talkative)
		err(1, "calloc");
	silent = talkative + count;

	alarm(PATIENCE_S);
	gateway = start_gateway(argv[1], argv[3]);
	for (int i = 0; i < 2 * count; i++)
		dial(&talkative[i]);

	while (survived < count || closed < count) {
		usleep(20000);
		survived = 0;
		closed = 0;
		for (int i = 0; i < count; i++)
			talk(&talkative[i]);
		for (int i = 0; i < count; i++) {
			survived += has_survived(&talkative[i]);
			closed += was_closed(&silent[i]);
		}
	}

	printf("%d talkative connections stayed open, through %ld echoes\n", survived, echoes);
	printf("%d silent connections were closed, none before its %s ms\n", closed, argv[3]);
	printf("%ld heartbeats came\n", heartbeats);
	if (stalled)
		printf("%ld times a stall silenced a talker, which dialled again\n", stalled);
	stop_gateway(gateway);
	free(talkative);
	return 0;
}
