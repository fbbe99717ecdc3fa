// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/aio_abi.h>

#include "ring.h"
#include "util.h"
#include "ways.h"

static int take(struct scene *scene, int64_t until)
{
	struct kt4_event event;
	int ret = queue_next(&scene->q, &event, until);

	if (ret == 1)
		scene_record(scene, &event);
	return ret;
}

static int take_behind(struct scene *scene, int64_t until)
{
	struct kt4_event event;
	int ret = queue_wait(&scene->q, scene->behind, &event, until);

	if (ret == 1)
		scene_record(scene, &event);
	return ret;
}

/* Take all that is due, as told to. Returns false once the queue is shut down. */
static bool answer_alarm(struct scene *scene)
{
	int ret;

	while ((ret = take(scene, 0)) == 1)
		;
	if (ret)
		return false;
	/* An event may be taken before its own alarm comes, so compare the totals. */
	if (scene->alarms < scene->events[AHEAD] + scene->events[BEHIND])
		scene->alarms++;
	else
		scene->false_alarms++;
	return true;
}

static int read_all(struct call *call)
{
	while (take(call->arg, KT4_NEVER) == 1)
		;
	return 0;
}

static int read_one(struct call *call)
{
	return take(call->arg, KT4_NEVER);
}

static int read_until_the_herd(struct call *call)
{
	struct scene *scene = call->arg;

	return take(scene, scene->due[HERD]);
}

static int fetch_without_claiming(struct call *call)
{
	struct ktimer4_candidate candidate;
	struct ktimer4_fetch fetch = { (uintptr_t)&candidate, KTIMER4_NEVER, 1, 0 };

	return device_ioctl(call->q->fd, KTIMER4_IOC_FETCH, &fetch);
}

static int wait_behind(struct call *call)
{
	return take_behind(call->arg, KT4_NEVER);
}

static int watch_poll(struct call *call)
{
	do {
		poll_until(call->q->fd, KT4_NEVER);
	} while (answer_alarm(call->arg));
	return 0;
}

static int epoll_open(int fd, uint32_t flags)
{
	struct epoll_event event = { .events = EPOLLIN | flags };
	int epoll = epoll_create1(0);

	if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event))
		err(1, "watching a queue");
	return epoll;
}

static int watch_epoll(struct call *call, uint32_t flags)
{
	int epoll = epoll_open(call->q->fd, flags);
	struct epoll_event event;

	do {
		epoll_wait(epoll, &event, 1, -1);
	} while (answer_alarm(call->arg));
	return close(epoll);
}

static int watch_level(struct call *call)
{
	return watch_epoll(call, 0);
}

static int watch_edge(struct call *call)
{
	return watch_epoll(call, EPOLLET);
}

static int watch_exclusively(struct call *call)
{
	return watch_epoll(call, EPOLLEXCLUSIVE);
}

static int swallow_a_wake_up(struct call *call)
{
	int epoll = epoll_open(call->q->fd, EPOLLEXCLUSIVE);
	struct epoll_event event;

	epoll_wait(epoll, &event, 1, -1);
	return close(epoll);
}

static int watch_ring(struct call *call)
{
	struct ring ring;

	ring_open(&ring);
	do {
		ring_submit_poll(&ring, call->q->fd);
		ring_complete(&ring);
	} while (answer_alarm(call->arg));
	ring_close(&ring);
	return 0;
}

static int read_through_ring(struct call *call)
{
	struct kt4_event event;
	struct ring ring;

	ring_open(&ring);
	for (;;) {
		ring_submit_read(&ring, call->q->fd, &event, sizeof(event));
		if (ring_complete(&ring) != sizeof(event))
			break;
		scene_record(call->arg, &event);
	}
	ring_close(&ring);
	return 0;
}

static int watch_aio(struct call *call)
{
	struct iocb request = {
		.aio_lio_opcode = IOCB_CMD_POLL,
		.aio_fildes = call->q->fd,
		.aio_buf = POLLIN,
	}, *requests = &request;
	aio_context_t context = 0;
	struct io_event result;

	if (syscall(SYS_io_setup, 1, &context))
		err(1, "io_setup");
	do {
		if (syscall(SYS_io_submit, context, 1, &requests) != 1)
			err(1, "io_submit");
		syscall(SYS_io_getevents, context, 1, 1, &result, NULL);
	} while (answer_alarm(call->arg));
	return syscall(SYS_io_destroy, context);
}

static int watch_signal(struct call *call)
{
	const struct f_owner_ex owner = { F_OWNER_TID, gettid() };
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGIO);
	if (pthread_sigmask(SIG_BLOCK, &set, NULL) || fcntl(call->q->fd, F_SETOWN_EX, &owner) ||
	    fcntl(call->q->fd, F_SETFL, O_ASYNC))
		err(1, "asking for SIGIO");
	do {
		sigwaitinfo(&set, NULL);
	} while (answer_alarm(call->arg));
	return 0;
}

/* These three leave the queue alone until a time has passed, and then do not block. */

static int read_late(struct call *call)
{
	struct scene *scene = call->arg;

	sleep_until(scene->due[BEHIND]);
	return answer_alarm(scene);
}

static int wait_late(struct call *call)
{
	struct scene *scene = call->arg;

	sleep_until(scene->due[BEHIND]);
	return take_behind(scene, 0);
}

static void poll_at(struct scene *scene, int64_t time)
{
	sleep_until(time);
	if (poll_until(scene->q.fd, 0))
		answer_alarm(scene);
}

static int poll_late(struct call *call)
{
	struct scene *scene = call->arg;

	poll_at(scene, scene->due[HERD]);
	poll_at(scene, scene->due[BEHIND]);
	return 0;
}

const struct way reader_way = { .watcher = read_all };
const struct way waiter_way = { .watcher = wait_behind, .behind_only = true };
const struct way second_reader_way = { .watcher = read_one, .rival = read_one };
const struct way reader_after_time_limit_way = {
	.watcher = read_all,
	.rival = read_until_the_herd,
};

const struct way reader_after_unclaimed_fetch_way = {
	.watcher = read_all,
	.rival = fetch_without_claiming,
	.delay = 300 * USEC,
};

const struct way reader_beside_exclusive_epoll_way = {
	.watcher = read_all,
	.rival = swallow_a_wake_up,
};

const struct way poll_way = { .watcher = watch_poll };
const struct way level_epoll_way = { .watcher = watch_level };
const struct way edge_epoll_way = { .watcher = watch_edge };
const struct way exclusive_epoll_way = { .watcher = watch_exclusively };
const struct way ring_poll_way = { .watcher = watch_ring };
const struct way ring_read_way = { .watcher = read_through_ring };
const struct way aio_way = { .watcher = watch_aio, .hints = true, .needs_aio = true };
const struct way async_way = { .watcher = watch_signal, .hints = true };
const struct way late_read_way = { .watcher = read_late, .comes_late = true };
const struct way late_wait_way = { .watcher = wait_late, .behind_only = true, .comes_late = true };
const struct way late_poll_way = { .watcher = poll_late, .comes_late = true };

bool way_is_available(const struct way *way)
{
	return !way->needs_aio || or_errno(syscall(SYS_io_destroy, 0)) == -EINVAL;
}

static int events_ahead(const struct way *way, const struct scene *scene)
{
	return scene->plan.between && !way->behind_only;
}

static bool all_came(const struct way *way, const struct scene *scene)
{
	return scene->events[BEHIND] && scene->events[AHEAD] >= events_ahead(way, scene);
}

bool way_watch(const struct way *way, struct scene *scene, bool rival_first)
{
	const int nr_threads = way->rival ? 2 : 1;
	struct call threads[2] = {
		{ .fn = rival_first ? way->rival : way->watcher, .q = &scene->q, .arg = scene },
		{ .fn = rival_first ? way->watcher : way->rival, .q = &scene->q, .arg = scene },
	};
	bool in_time;

	count_signal(SIGIO, 0);
	for (int i = 0; i < nr_threads; i++)
		call_blocks(&threads[i]);
	in_time = scene_play(scene);
	if (in_time) {
		sleep_until(scene->due[BEHIND] + MSEC);
		(void)eventually(all_came(way, scene));
	}

	queue_shutdown(&scene->q);
	for (int i = 0; i < nr_threads; i++) {
		/* For the thread that waits for nothing else */
		pthread_kill(threads[i].thread, SIGIO);
		call_finish(&threads[i]);
	}
	scene_close(scene);
	return in_time;
}

const char *way_fault(const struct way *way, const struct queue_ops *ops, const struct scene *scene)
{
	if (scene->events[HERD])
		return "a timer of the herd fired";
	if (scene->events[AHEAD] < events_ahead(way, scene))
		return "the watcher missed the timer ahead of the herd";
	if (!scene->events[BEHIND])
		return "the watcher missed the timer behind the herd";
	if (scene->events[BEHIND] > 1 || scene->events[AHEAD] > events_ahead(way, scene))
		return "an event came twice";
	if (scene->lateness[AHEAD] < 0 || scene->lateness[BEHIND] < 0)
		return "an event came early";
	if (scene->false_alarms && !(way->hints && ops == &mapped_ops))
		return "the watcher was told to read, and there was no event";
	return NULL;
}
