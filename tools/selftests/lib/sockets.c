// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sockets.h"
#include "util.h"

bool has_family(int family)
{
	int fd = socket(family, SOCK_DGRAM, 0);

	return fd >= 0 && !close(fd);
}

int local_socket(int family, int type, int backlog)
{
	struct sockaddr_in6 v6 = { .sin6_family = family, .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct sockaddr_in v4 = { .sin_family = family, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	/* Given only its family, a unix socket chooses its own name. */
	socklen_t size = family == AF_UNIX ? sizeof(sa_family_t) : sizeof(v4);
	int fd = socket(family, type | SOCK_CLOEXEC, 0);

	if (family == AF_INET6 ? bind(fd, (struct sockaddr *)&v6, sizeof(v6)) :
				 bind(fd, (struct sockaddr *)&v4, size))
		err(1, "making a socket");
	if (backlog >= 0 && listen(fd, backlog))
		err(1, "listen");
	return fd;
}

int connect_to(int fd, int to)
{
	struct sockaddr_storage address;
	socklen_t size = sizeof(address);

	if (getsockname(to, (struct sockaddr *)&address, &size))
		err(1, "getsockname");
	return or_errno(connect(fd, (struct sockaddr *)&address, size));
}

struct pair pair_open(int family, int type)
{
	int fds[2], listener;

	if (family == AF_UNIX) {
		if (socketpair(family, type | SOCK_CLOEXEC, 0, fds))
			err(1, "socketpair");
	} else if (type == SOCK_DGRAM) {
		fds[0] = local_socket(family, type, -1);
		fds[1] = local_socket(family, type, -1);
		if (connect_to(fds[0], fds[1]) || connect_to(fds[1], fds[0]))
			err(1, "connect");
	} else {
		listener = local_socket(family, type, 1);
		fds[0] = socket(family, type | SOCK_CLOEXEC, 0);
		if (connect_to(fds[0], listener))
			err(1, "connect");
		fds[1] = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
		if (fds[1] < 0)
			err(1, "accept");
		close(listener);
	}
	return (struct pair){ fds[0], fds[1] };
}

void pair_close(struct pair pair)
{
	close(pair.ours);
	close(pair.peer);
}

kt4_id bound_timer(struct kt4_queue *q, int fd, int64_t deadline)
{
	kt4_id id;
	int ret = kt4_create_chan(q, 0, &id) ?: kt4_bind_socket(q, id, fd);

	if (!ret && deadline)
		ret = kt4_reset(q, id, deadline);
	if (ret)
		errx(1, "binding a timer gave %d: %s", ret, kt4_strerror(ret));
	return id;
}

bool hangs_up_within(int fd, int64_t duration)
{
	const struct timespec timeout = to_timespec(duration);
	struct pollfd watch = { .fd = fd };

	return ppoll(&watch, 1, &timeout, NULL) == 1;
}

static bool byte_passes(int from, int to)
{
	char byte;

	return send(from, "x", 1, MSG_NOSIGNAL) == 1 && recv(to, &byte, 1, 0) == 1;
}

bool pair_works(struct pair pair)
{
	return !hangs_up_within(pair.ours, 0) && byte_passes(pair.ours, pair.peer) &&
	       byte_passes(pair.peer, pair.ours);
}

bool enter_network_namespace(void)
{
	struct ifreq up = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd;

	if (access("/proc/self/ns/net", F_OK))
		return false;
	fd = unshare(CLONE_NEWNET) ? -1 : socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (ioctl(fd, SIOCSIFFLAGS, &up))
		err(1, "entering a network namespace");
	close(fd);
	return true;
}
