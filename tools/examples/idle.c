// SPDX-License-Identifier: MIT
/*
 * An event loop that hangs up on idle connections.  Each has a timer, which every
 * packet pushes back.  gateway.c is the same idea as a whole server.
 *
 *	cc idle.c -o idle $(pkg-config --cflags --libs ktimer4)
 */
#include <err.h>
#include <ktimer4.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

#define IDLE_NS		100000000
#define MAX_READY	64

struct conn {
	const char *name;
	int fd;
	kt4_id timer;
};

static struct kt4_queue *q;
static int epoll, connections;

static int check(int result)
{
	if (result < 0)
		errx(1, "%s", kt4_strerror(result));
	return result;
}

static void watch(int fd, struct conn *conn)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = conn };

	if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event))
		err(1, "epoll_ctl");
}

static bool receive(struct conn *conn)
{
	char packet[512];

	return read(conn->fd, packet, sizeof(packet)) > 0;
}

static void admit(struct conn *conn, int64_t now)
{
	check(kt4_start(q, (uintptr_t)conn, now + IDLE_NS, &conn->timer));
	watch(conn->fd, conn);
	connections++;
}

static void hang_up(void *unused, const struct kt4_event *event)
{
	struct conn *conn = (struct conn *)(uintptr_t)event->cookie;

	(void)unused;
	printf("hung up on the %s peer\n", conn->name);
	check(kt4_delete(q, conn->timer));
	close(conn->fd);
	connections--;
}

static void serve(void)
{
	struct epoll_event ready[MAX_READY];

	watch(check(kt4_fd(q)), NULL);
	while (connections) {
		int count = epoll_wait(epoll, ready, MAX_READY, -1);
		int64_t now = kt4_now();

		for (int i = 0; i < count; i++) {
			struct conn *conn = ready[i].data.ptr;

			if (conn && receive(conn))
				check(kt4_reset(q, conn->timer, now + IDLE_NS));
		}
		check(kt4_dispatch_at(q, hang_up, NULL, now));
	}
}

/* A pipe stands in for a connection.  Returns the peer's end. */
static int connect_peer(struct conn *conn, int64_t now)
{
	int ends[2];

	if (pipe(ends))
		err(1, "pipe");
	conn->fd = ends[0];
	admit(conn, now);
	return ends[1];
}

int main(void)
{
	struct conn talkative = { .name = "talkative" }, silent = { .name = "silent" };
	int64_t start = kt4_now();
	int peer;

	check(kt4_open(&q, &(struct kt4_options){ .flags = KT4_ONE_THREAD | KT4_FALLBACK }));
	epoll = epoll_create1(EPOLL_CLOEXEC);
	if (epoll < 0)
		err(1, "epoll_create1");

	peer = connect_peer(&talkative, start);
	connect_peer(&silent, start);
	if (write(peer, "hello", 5) < 0)
		err(1, "write");
	serve();
	kt4_close(q);
	return 0;
}
