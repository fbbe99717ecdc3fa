// SPDX-License-Identifier: MIT
/*
 * An echo server with several threads and one queue.  Each connection has a
 * read deadline, a write deadline and a heartbeat.
 *
 *	cc -pthread gateway.c -o gateway $(pkg-config --cflags --libs ktimer4)
 *	./gateway [-v] [-p PORT] [-t THREADS] [-r MS] [-w MS] [-b MS]
 *
 *	-p  the TCP port on 127.0.0.1; by default, any free one
 *	-t  how many threads serve connections (4)
 *	-r  hang up on a peer that sends nothing for this long (5000)
 *	-w  hang up on a peer that makes no room for its echo for this long (5000)
 *	-b  send each peer a heartbeat this often, or never if 0 (1000)
 *	-v  print "missed a read deadline: hung up 85 us after it", or the same
 *	    with "write", for each such peer
 *
 * Every byte comes back as it was sent.  A heartbeat is one zero byte, at any
 * place in the stream, and needs no answer.  The read deadline runs from the
 * accept and from each echo; while an echo is held up, the write deadline runs
 * in its place.
 *
 * The first line printed is "echoing on 127.0.0.1 port PORT".  On SIGINT or
 * SIGTERM the server closes every connection, prints its counts and exits with
 * 0.  It takes as many connections as the hard limit on open files allows.
 *
 * One thread owns each connection, and only that thread frees it.  Any thread
 * may run its timers' handlers, so a handler that wants it gone just shuts its
 * socket down.  The owner sees that, and waits out the handlers with
 * kt4_delete_sync().  No lock is needed.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <ktimer4.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define USAGE		"usage: gateway [-v] [-p PORT] [-t THREADS] [-r MS] [-w MS] [-b MS]"
#define MS		1000000LL
#define MAX_MS		1000000000
#define MAX_THREADS	64
#define BATCH		64

struct worker {
	pthread_t thread;
	int epoll;
};

struct connection {
	const struct worker *owner;
	int fd;
	bool writing;		/* an echo is held up */
	kt4_id read_deadline, write_deadline, heartbeat;
};

static struct {
	int port, threads;
	int64_t read_ns, write_ns, heartbeat_ns;
	bool verbose;
} options = {
	.threads = 4,
	.read_ns = 5000 * MS,
	.write_ns = 5000 * MS,
	.heartbeat_ns = 1000 * MS,
};

static struct {
	atomic_long admitted, closed, missed_reads, missed_writes, heartbeats;
} counts;

static struct kt4_queue *timers;
/* Nobody reads this, so once a signal has come, every thread finds it ready. */
static int quit_fd;

static int check(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, kt4_strerror(result));
	return result;
}

static int watch(const struct worker *worker, int operation, int fd, uint32_t events, void *source)
{
	struct epoll_event event = { .events = events, .data.ptr = source };

	return epoll_ctl(worker->epoll, operation, fd, &event);
}

/* This may run on any thread, beside the owner and the connection's other handlers. */
static void on_timer(void *unused, const struct kt4_event *event)
{
	const struct connection *c = (void *)(uintptr_t)event->cookie;
	bool reading = event->id == c->read_deadline;

	(void)unused;
	if (event->id == c->heartbeat) {
		/* A peer whose socket is full goes without. */
		if (send(c->fd, "", 1, MSG_NOSIGNAL) == 1)
			counts.heartbeats++;
		return;
	}

	shutdown(c->fd, SHUT_RDWR);
	atomic_fetch_add(reading ? &counts.missed_reads : &counts.missed_writes, 1);
	if (options.verbose)
		printf("missed a %s deadline: hung up %lld us after it\n",
		       reading ? "read" : "write",
		       (long long)(kt4_now() - event->deadline_ns) / 1000);
}

/* The timers go first, or a handler could use the descriptor after its number is reused. */
static void hang_up(struct connection *c)
{
	/* These give -ENOENT for a timer that admit() could not create. */
	kt4_delete_sync(timers, c->read_deadline);
	kt4_delete_sync(timers, c->write_deadline);
	kt4_delete_sync(timers, c->heartbeat);
	close(c->fd);
	free(c);
	counts.closed++;
}

/* For most packets this only moves the read deadline later, with no system call. */
static int await(struct connection *c, bool writing)
{
	kt4_id deadline = writing ? c->write_deadline : c->read_deadline;
	int64_t limit_ns = writing ? options.write_ns : options.read_ns;

	check(kt4_reset(timers, deadline, kt4_deadline(limit_ns)), "reset");
	if (writing == c->writing)
		return 0;
	c->writing = writing;
	check(kt4_stop(timers, writing ? c->read_deadline : c->write_deadline), "stop");
	return watch(c->owner, EPOLL_CTL_MOD, c->fd, writing ? EPOLLOUT : EPOLLIN, c);
}

/* Data stays in the socket until it is sent, so a slow peer needs no buffer. */
static int echo(struct connection *c)
{
	char data[4096];
	ssize_t sent, size = recv(c->fd, data, sizeof(data), MSG_PEEK);

	if (size <= 0)
		return size < 0 && errno == EAGAIN ? 0 : -1;
	sent = send(c->fd, data, size, MSG_NOSIGNAL);
	if (sent < 0 && errno != EAGAIN)
		return -1;
	if (sent > 0 && recv(c->fd, data, sent, 0) != sent)
		return -1;
	return await(c, sent < size);
}

/* A round takes a bounded share of sockets and of timers, so neither can starve the other. */
static void *serve(void *arg)
{
	const struct worker *worker = arg;

	for (;;) {
		struct epoll_event ready[BATCH];
		int count = epoll_wait(worker->epoll, ready, BATCH, -1);

		if (count < 0 && errno != EINTR)
			err(1, "epoll_wait");
		for (int i = 0; i < count; i++) {
			void *source = ready[i].data.ptr;

			if (source == &quit_fd)
				return NULL;
			if (source == timers)
				check(kt4_dispatch(timers, on_timer, NULL, 0), "dispatch");
			else if (echo(source))
				hang_up(source);
		}
	}
}

static void start_worker(struct worker *worker)
{
	worker->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (worker->epoll < 0 || watch(worker, EPOLL_CTL_ADD, quit_fd, EPOLLIN, &quit_fd) ||
	    watch(worker, EPOLL_CTL_ADD, kt4_fd(timers), EPOLLIN | EPOLLEXCLUSIVE, timers))
		err(1, "epoll");
	errno = pthread_create(&worker->thread, NULL, serve, worker);
	if (errno)
		err(1, "pthread_create");
}

/* All three ids are stored before a timer is armed, since a handler reads them. */
static int start_timers(struct connection *c)
{
	int64_t every = options.heartbeat_ns;
	int error = kt4_create(timers, (uintptr_t)c, &c->read_deadline);

	if (!error)
		error = kt4_create(timers, (uintptr_t)c, &c->write_deadline);
	if (!error)
		error = kt4_create(timers, (uintptr_t)c, &c->heartbeat);
	if (!error)
		error = kt4_reset(timers, c->read_deadline, kt4_deadline(options.read_ns));
	if (!error && every)
		error = kt4_reset_periodic(timers, c->heartbeat, kt4_deadline(every), every);
	return error;
}

/* The connection passes to @owner, which may free it even before this returns. */
static void admit(int fd, const struct worker *owner)
{
	struct connection *c = malloc(sizeof(*c));
	int error;

	if (!c) {
		warn("refused a connection");
		close(fd);
		return;
	}
	*c = (struct connection){ .owner = owner, .fd = fd };
	counts.admitted++;

	error = start_timers(c);
	if (error) {
		warnx("refused a connection: %s", kt4_strerror(error));
		hang_up(c);
	} else if (watch(owner, EPOLL_CTL_ADD, fd, EPOLLIN, c)) {
		warn("refused a connection");
		hang_up(c);
	}
}

static void admit_until_quit(int listener, const struct worker *workers)
{
	struct pollfd ready[] = { { quit_fd, POLLIN, 0 }, { listener, POLLIN, 0 } };

	for (;;) {
		int fd;

		if (poll(ready, 2, -1) < 0 && errno != EINTR)
			err(1, "poll");
		if (ready[0].revents)
			return;

		fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
		if (fd >= 0) {
			admit(fd, &workers[counts.admitted % options.threads]);
		} else if (errno != EAGAIN) {
			/* Out of descriptors, most likely.  Let some connections end. */
			warn("accept");
			check(kt4_sleep(timers, 100 * MS), "sleep");
		}
	}
}

/* This deletes the connection's other timers too, so the walk meets it only once. */
static int hang_up_by_timer(void *unused, const struct kt4_timer *timer)
{
	(void)unused;
	hang_up((struct connection *)(uintptr_t)timer->cookie);
	return 0;
}

static int open_listener(void)
{
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(options.port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	socklen_t size = sizeof(address);

	if (listener < 0 ||
	    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(listener, (struct sockaddr *)&address, size) || listen(listener, SOMAXCONN) ||
	    getsockname(listener, (struct sockaddr *)&address, &size))
		err(1, "cannot listen on port %d", options.port);
	options.port = ntohs(address.sin_port);
	return listener;
}

static int open_quit_fd(void)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0)
		err(1, "signalfd");
	return fd;
}

static void raise_file_limit(void)
{
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

static long number(const char *text, long least, long most)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end || value < least || value > most)
		errx(2, USAGE);
	return value;
}

static void parse_options(int argc, char **argv)
{
	int option;

	while ((option = getopt(argc, argv, "p:t:r:w:b:v")) != -1) {
		if (option == 'p')
			options.port = number(optarg, 0, UINT16_MAX);
		else if (option == 't')
			options.threads = number(optarg, 1, MAX_THREADS);
		else if (option == 'r')
			options.read_ns = number(optarg, 1, MAX_MS) * MS;
		else if (option == 'w')
			options.write_ns = number(optarg, 1, MAX_MS) * MS;
		else if (option == 'b')
			options.heartbeat_ns = number(optarg, 0, MAX_MS) * MS;
		else if (option == 'v')
			options.verbose = true;
		else
			errx(2, USAGE);
	}
	if (optind < argc)
		errx(2, USAGE);
}

int main(int argc, char **argv)
{
	struct worker workers[MAX_THREADS];
	int listener;

	parse_options(argc, argv);
	raise_file_limit();
	check(kt4_open(&timers, NULL), "open");
	quit_fd = open_quit_fd();
	listener = open_listener();
	for (int i = 0; i < options.threads; i++)
		start_worker(&workers[i]);

	setlinebuf(stdout);
	printf("echoing on 127.0.0.1 port %d\n", options.port);
	admit_until_quit(listener, workers);

	close(listener);
	for (int i = 0; i < options.threads; i++)
		pthread_join(workers[i].thread, NULL);
	/* The queue knows every connection, so the server keeps no list of them. */
	check(kt4_for_each(timers, hang_up_by_timer, NULL), "for_each");
	kt4_close(timers);
	printf("%ld admitted, %ld closed; %ld read and %ld write timeouts; %ld heartbeats\n",
	       counts.admitted, counts.closed, counts.missed_reads, counts.missed_writes,
	       counts.heartbeats);
	return 0;
}
