// SPDX-License-Identifier: MIT
/*
 * An echo server with an event loop and a one-thread queue in each of its threads.
 * Each connection has a read deadline, a write deadline and a heartbeat.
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
 * A connection stays with the thread that accepted it, so nothing is locked.  A
 * round of the loop reads the clock once, serves the sockets that are ready, and
 * then the timers that are due.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <ktimer4.h>
#include <netinet/in.h>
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

struct loop {
	pthread_t thread;
	int epoll;
	struct kt4_queue *timers;
	kt4_id resume;		/* ends a pause in accepting; its cookie is 0 */
	int64_t now;		/* as of the last wake-up */
};

struct connection {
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

static int listener;
/* Nobody reads this, so once a signal has come, every thread finds it ready. */
static int quit_fd;

static int check(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, kt4_strerror(result));
	return result;
}

static int watch(const struct loop *loop, int operation, int fd, uint32_t events, void *source)
{
	struct epoll_event event = { .events = events, .data.ptr = source };

	return epoll_ctl(loop->epoll, operation, fd, &event);
}

static void start_accepting(const struct loop *loop)
{
	if (watch(loop, EPOLL_CTL_ADD, listener, EPOLLIN | EPOLLEXCLUSIVE, &listener))
		err(1, "epoll_ctl");
}

/* Once a timer is deleted its handler is not run, even if it is due. */
static void hang_up(const struct loop *loop, struct connection *c)
{
	/* These give -ENOENT for a timer that admit() could not create. */
	kt4_delete(loop->timers, c->read_deadline);
	kt4_delete(loop->timers, c->write_deadline);
	kt4_delete(loop->timers, c->heartbeat);
	close(c->fd);
	free(c);
	counts.closed++;
}

static void miss_deadline(const struct loop *loop, struct connection *c, int64_t deadline)
{
	bool writing = c->writing;

	/* A close would reset a connection that has unread data. */
	shutdown(c->fd, SHUT_RDWR);
	atomic_fetch_add(writing ? &counts.missed_writes : &counts.missed_reads, 1);
	if (options.verbose)
		printf("missed a %s deadline: hung up %lld us after it\n",
		       writing ? "write" : "read", (long long)(kt4_now() - deadline) / 1000);
	hang_up(loop, c);
}

static void on_timer(void *loop, const struct kt4_event *event)
{
	struct connection *c = (void *)(uintptr_t)event->cookie;

	if (!c)
		start_accepting(loop);
	else if (event->id != c->heartbeat)
		miss_deadline(loop, c, event->deadline_ns);
	else if (send(c->fd, "", 1, MSG_NOSIGNAL) == 1)	/* a full socket goes without */
		counts.heartbeats++;
}

/* For most packets this only moves the read deadline later, with no lock or system call. */
static int await(const struct loop *loop, struct connection *c, bool writing)
{
	kt4_id deadline = writing ? c->write_deadline : c->read_deadline;
	int64_t limit_ns = writing ? options.write_ns : options.read_ns;

	check(kt4_reset(loop->timers, deadline, loop->now + limit_ns), "reset");
	if (writing == c->writing)
		return 0;
	c->writing = writing;
	check(kt4_stop(loop->timers, writing ? c->read_deadline : c->write_deadline), "stop");
	return watch(loop, EPOLL_CTL_MOD, c->fd, writing ? EPOLLOUT : EPOLLIN, c);
}

/* Data stays in the socket until it is sent, so a slow peer needs no buffer. */
static int echo(const struct loop *loop, struct connection *c)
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
	return await(loop, c, sent < size);
}

/* The peer may have connected since the loop last read the clock. */
static int start_timers(const struct loop *loop, struct connection *c)
{
	int64_t now = kt4_now(), every = options.heartbeat_ns;
	int error = kt4_start(loop->timers, (uintptr_t)c, now + options.read_ns, &c->read_deadline);

	if (!error)
		error = kt4_create(loop->timers, (uintptr_t)c, &c->write_deadline);
	if (!error)
		error = kt4_create(loop->timers, (uintptr_t)c, &c->heartbeat);
	if (!error && every)
		error = kt4_reset_periodic(loop->timers, c->heartbeat, now + every, every);
	return error;
}

static void admit(const struct loop *loop, int fd)
{
	struct connection *c = malloc(sizeof(*c));
	int error;

	if (!c) {
		warn("refused a connection");
		close(fd);
		return;
	}
	*c = (struct connection){ .fd = fd };
	counts.admitted++;

	error = start_timers(loop, c);
	if (error) {
		warnx("refused a connection: %s", kt4_strerror(error));
		hang_up(loop, c);
	} else if (watch(loop, EPOLL_CTL_ADD, fd, EPOLLIN, c)) {
		warn("refused a connection");
		hang_up(loop, c);
	}
}

static void accept_some(const struct loop *loop)
{
	int fd = 0;

	for (int i = 0; i < BATCH && fd >= 0; i++) {
		fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
		if (fd >= 0)
			admit(loop, fd);
	}
	if (fd < 0 && errno != EAGAIN) {
		/* Out of descriptors, most likely.  Let some connections end. */
		warn("accept");
		watch(loop, EPOLL_CTL_DEL, listener, 0, NULL);
		check(kt4_reset(loop->timers, loop->resume, loop->now + 100 * MS), "reset");
	}
}

/* A round takes a bounded share of sockets and of timers, so neither can starve the other. */
static bool run_round(struct loop *loop)
{
	struct epoll_event ready[BATCH];
	int count = epoll_wait(loop->epoll, ready, BATCH, -1);

	if (count < 0 && errno != EINTR)
		err(1, "epoll_wait");
	loop->now = kt4_now();
	for (int i = 0; i < count; i++) {
		void *source = ready[i].data.ptr;

		if (source == &quit_fd)
			return false;
		if (source == &listener)
			accept_some(loop);
		else if (source != loop->timers && echo(loop, source))
			hang_up(loop, source);
	}
	/* Last, since a handler may free a connection that is among those ready. */
	check(kt4_dispatch_at(loop->timers, on_timer, loop, loop->now), "dispatch");
	return true;
}

/* This deletes the connection's other timers too, so the walk meets it only once. */
static int hang_up_by_timer(void *loop, const struct kt4_timer *timer)
{
	if (timer->cookie)
		hang_up(loop, (struct connection *)(uintptr_t)timer->cookie);
	return 0;
}

static void *serve(void *arg)
{
	struct loop *loop = arg;

	check(kt4_create(loop->timers, 0, &loop->resume), "create");
	while (run_round(loop))
		;
	/* The queue knows every connection, so the loop keeps no list of them. */
	check(kt4_for_each(loop->timers, hang_up_by_timer, loop), "for_each");
	kt4_close(loop->timers);
	return NULL;
}

/* The queue goes to the first thread that makes a timer on it, which is the loop's. */
static void start_loop(struct loop *loop)
{
	check(kt4_open(&loop->timers, &(struct kt4_options){ .flags = KT4_ONE_THREAD }), "open");
	loop->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (loop->epoll < 0 || watch(loop, EPOLL_CTL_ADD, quit_fd, EPOLLIN, &quit_fd) ||
	    watch(loop, EPOLL_CTL_ADD, kt4_fd(loop->timers), EPOLLIN, loop->timers))
		err(1, "epoll");
	start_accepting(loop);
	errno = pthread_create(&loop->thread, NULL, serve, loop);
	if (errno)
		err(1, "pthread_create");
}

static int open_listener(void)
{
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(options.port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	socklen_t size = sizeof(address);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, (struct sockaddr *)&address, size) || listen(fd, SOMAXCONN) ||
	    getsockname(fd, (struct sockaddr *)&address, &size))
		err(1, "cannot listen on port %d", options.port);
	options.port = ntohs(address.sin_port);
	return fd;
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
	struct loop loops[MAX_THREADS];

	parse_options(argc, argv);
	raise_file_limit();
	quit_fd = open_quit_fd();
	listener = open_listener();
	for (int i = 0; i < options.threads; i++)
		start_loop(&loops[i]);

	setlinebuf(stdout);
	printf("echoing on 127.0.0.1 port %d\n", options.port);
	for (int i = 0; i < options.threads; i++)
		pthread_join(loops[i].thread, NULL);
	printf("%ld admitted, %ld closed; %ld read and %ld write timeouts; %ld heartbeats\n",
	       counts.admitted, counts.closed, counts.missed_reads, counts.missed_writes,
	       counts.heartbeats);
	return 0;
}
