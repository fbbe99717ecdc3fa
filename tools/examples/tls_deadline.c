// SPDX-License-Identifier: MIT
/*
 * Put a total deadline on a library that does its own blocking reads. OpenSSL waits
 * for a whole TLS record, and this server sends it a byte every 50 ms. Each read()
 * succeeds in time, so SO_RCVTIMEO never notices.
 *
 *	cc tls_deadline.c -o tls_deadline $(pkg-config --cflags --libs ktimer4 openssl)
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <ktimer4.h>
#include <openssl/ssl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define MS		1000000LL
#define LIMIT_MS	200
#define DRIP_MS		50
#define DRIPS		30

static int check(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, kt4_strerror(result));
	return result;
}

/* Announce a handshake record of 4,096 bytes, and send a few of them, slowly. */
static _Noreturn void drip(int fd)
{
	static const char header[] = { 22, 3, 3, 16, 0 };
	ssize_t sent = send(fd, header, sizeof(header), MSG_NOSIGNAL);

	for (int i = 0; i < DRIPS && sent > 0; i++) {
		usleep(DRIP_MS * 1000);
		sent = send(fd, "", 1, MSG_NOSIGNAL);
	}
	_exit(0);
}

static int connect_to_slow_server(void)
{
	struct sockaddr_in in = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0), fd = socket(AF_INET, SOCK_STREAM, 0);
	struct sockaddr *address = (struct sockaddr *)&in;
	socklen_t size = sizeof(in);
	pid_t server;

	if (bind(listener, address, size) || listen(listener, 1) ||
	    getsockname(listener, address, &size) || connect(fd, address, size))
		err(1, "connecting");
	server = fork();
	if (server < 0)
		err(1, "fork");
	if (!server)
		drip(accept(listener, NULL, NULL));
	close(listener);
	return fd;
}

/* The library knows nothing of any deadline. */
static void handshake(SSL *tls, int fd, const char *how, int64_t start)
{
	const char *result = "succeeded";

	SSL_set_fd(tls, fd);
	if (SSL_connect(tls) != 1)
		result = errno ? strerror(errno) : "the server hung up";
	printf("%s: SSL_connect() returned after %lld ms: %s\n", how, (kt4_now() - start) / MS,
	       result);
	SSL_free(tls);
}

static void with_socket_option(SSL *tls, int fd)
{
	const struct timeval limit = { .tv_usec = LIMIT_MS * 1000 };

	if (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)))
		err(1, "setsockopt");
	handshake(tls, fd, "SO_RCVTIMEO", kt4_now());
	close(fd);
}

static void with_bound_timer(SSL *tls, int fd, struct kt4_queue *timers)
{
	int64_t start = kt4_now();
	kt4_id timer;

	check(kt4_create_chan(timers, 0, &timer), "create");
	check(kt4_bind_socket(timers, timer, fd), "bind");
	check(kt4_reset(timers, timer, start + LIMIT_MS * MS), "reset");
	handshake(tls, fd, "bound timer", start);
	/* If the timer is still pending, the socket is untouched and may be used again. */
	if (!check(kt4_delete(timers, timer), "delete"))
		puts("the kernel timed the socket out");
	close(fd);
}

int main(void)
{
	SSL_CTX *context = SSL_CTX_new(TLS_client_method());
	struct kt4_queue *timers;

	if (!context)
		errx(1, "cannot start OpenSSL");
	check(kt4_open(&timers, NULL), "open");
	printf("the limit is %d ms, and the server drips for %d ms\n", LIMIT_MS, DRIPS * DRIP_MS);
	with_socket_option(SSL_new(context), connect_to_slow_server());
	with_bound_timer(SSL_new(context), connect_to_slow_server(), timers);

	while (wait(NULL) > 0)
		;
	kt4_close(timers);
	SSL_CTX_free(context);
	return 0;
}
