/* SPDX-License-Identifier: GPL-2.0-only */
/* Sockets on the loopback device. These end the process if they fail. */
#ifndef SELFTESTS_SOCKETS_H
#define SELFTESTS_SOCKETS_H

#include <stdbool.h>
#include <sys/socket.h>

#include <ktimer4.h>

struct pair {
	int ours, peer;
};

/* Whether the kernel has sockets of @family. */
bool has_family(int family);
/* A socket with an address of its own, which listens with @backlog unless that is negative. */
int local_socket(int family, int type, int backlog);
/* Connect @fd to the address of the socket @to. Returns 0 or a negative errno. */
int connect_to(int fd, int to);
struct pair pair_open(int family, int type);
void pair_close(struct pair pair);

/* A new channel timer that is bound to @fd, and armed unless @deadline is 0 */
kt4_id bound_timer(struct kt4_queue *q, int fd, int64_t deadline);
/* Whether @fd has an error or has been closed down, or does so within @duration. */
bool hangs_up_within(int fd, int64_t duration);
/* Whether a byte can go each way. */
bool pair_works(struct pair pair);
/* Move the calling thread to a new network namespace. False if the kernel has none. */
bool enter_network_namespace(void);

#endif /* SELFTESTS_SOCKETS_H */
