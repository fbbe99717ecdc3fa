// SPDX-License-Identifier: GPL-2.0-only
/* Timers that are bound to sockets. */
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include "harness.h"
#include "ring.h"
#include "sockets.h"

#define SOON	(20 * MSEC)
#define NOBODY	65534

static char buffer[1 << 15];

static int receive(int fd)
{
	return or_errno(recv(fd, buffer, sizeof(buffer), 0));
}

static int call_receive(struct call *call)
{
	return receive((intptr_t)call->arg);
}

static int call_send(struct call *call)
{
	int ret;

	do {
		ret = or_errno(send((intptr_t)call->arg, buffer, 1024, MSG_NOSIGNAL));
	} while (ret > 0);
	return ret;
}

static int call_accept(struct call *call)
{
	return or_errno(accept((intptr_t)call->arg, NULL, NULL));
}

/* Once @fn is blocked on @fd, let a deadline pass. Returns what @fn does. */
static int time_out(struct __test_metadata *_metadata, struct kt4_queue *q, int fd,
		    int (*fn)(struct call *call))
{
	struct call call = { .fn = fn, .arg = (void *)(intptr_t)fd };
	int64_t deadline;
	kt4_id id;

	ASSERT_TRUE(call_blocks(&call));
	deadline = kt4_deadline(SOON);
	id = bound_timer(q, fd, deadline);
	call_finish(&call);
	EXPECT_GE(call.returned_at, deadline);
	EXPECT_EQ(0, kt4_delete(q, id));
	return call.result;
}

/* Submit @request, let a deadline pass on its socket, and return its result. */
static int time_out_in_ring(struct kt4_queue *q, struct io_uring_sqe request)
{
	struct ring ring;
	int result;

	ring_open(&ring);
	ring_submit(&ring, &request);
	bound_timer(q, request.fd, kt4_deadline(SOON));
	result = ring_complete(&ring);
	ring_close(&ring);
	return result;
}

FIXTURE(kind) {
	struct kt4_queue *q;
	struct pair pair;
};

FIXTURE_VARIANT(kind) {
	int family, type;
};

FIXTURE_VARIANT_ADD(kind, tcp) { AF_INET, SOCK_STREAM };
FIXTURE_VARIANT_ADD(kind, tcp6) { AF_INET6, SOCK_STREAM };
FIXTURE_VARIANT_ADD(kind, udp) { AF_INET, SOCK_DGRAM };
FIXTURE_VARIANT_ADD(kind, udp6) { AF_INET6, SOCK_DGRAM };
FIXTURE_VARIANT_ADD(kind, unix_stream) { AF_UNIX, SOCK_STREAM };
FIXTURE_VARIANT_ADD(kind, unix_seqpacket) { AF_UNIX, SOCK_SEQPACKET };
FIXTURE_VARIANT_ADD(kind, unix_dgram) { AF_UNIX, SOCK_DGRAM };

FIXTURE_SETUP(kind)
{
	if (!has_family(variant->family))
		SKIP(return, "the kernel has no IPv6");
	ASSERT_EQ(0, kt4_open(&self->q, NULL));
	self->pair = pair_open(variant->family, variant->type);
}

FIXTURE_TEARDOWN(kind)
{
	kt4_close(self->q);
}

TEST_F(kind, blocked_receive_times_out_and_later_calls_find_it_closed)
{
	ASSERT_EQ(-ETIMEDOUT, time_out(_metadata, self->q, self->pair.ours, call_receive));
	ASSERT_TRUE(eventually(or_errno(send(self->pair.ours, "x", 1, MSG_NOSIGNAL)) == -EPIPE));
	EXPECT_EQ(0, receive(self->pair.ours));
}

TEST_F(kind, one_of_two_blocked_receives_gets_the_error)
{
	struct call other = { .fn = call_receive, .arg = (void *)(intptr_t)self->pair.ours };
	int result;

	ASSERT_TRUE(call_blocks(&other));
	result = time_out(_metadata, self->q, self->pair.ours, call_receive);
	EXPECT_EQ(-ETIMEDOUT, result + call_finish(&other));
}

TEST_F(kind, poll_wakes_and_the_next_receive_fails)
{
	struct pollfd watch = { .fd = self->pair.ours, .events = POLLIN };

	bound_timer(self->q, watch.fd, kt4_deadline(SOON));
	ASSERT_EQ(1, poll(&watch, 1, PATIENCE / MSEC));
	EXPECT_TRUE(watch.revents & POLLERR);
	EXPECT_EQ(-ETIMEDOUT, receive(watch.fd));
}

TEST_F(kind, epoll_wakes)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	int epoll = epoll_create1(0);

	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, self->pair.ours, &event));
	bound_timer(self->q, self->pair.ours, kt4_deadline(SOON));
	ASSERT_EQ(1, epoll_wait(epoll, &event, 1, PATIENCE / MSEC));
	EXPECT_TRUE(event.events & EPOLLERR);
	EXPECT_EQ(-ETIMEDOUT, receive(self->pair.ours));
}

TEST_F(kind, io_uring_receive_times_out)
{
	EXPECT_EQ(-ETIMEDOUT, time_out_in_ring(self->q, (struct io_uring_sqe){
		.opcode = IORING_OP_RECV, .fd = self->pair.ours, .addr = (uintptr_t)buffer,
		.len = 1,
	}));
}

TEST_F(kind, blocked_send_times_out)
{
	if (variant->type == SOCK_DGRAM && variant->family != AF_UNIX) {
		/* On loopback it never blocks, so this is the next send. */
		bound_timer(self->q, self->pair.ours, 1);
		ASSERT_TRUE(hangs_up_within(self->pair.ours, PATIENCE));
		EXPECT_EQ(-ETIMEDOUT, or_errno(send(self->pair.ours, "x", 1, MSG_NOSIGNAL)));
	} else {
		EXPECT_EQ(-ETIMEDOUT, time_out(_metadata, self->q, self->pair.ours, call_send));
	}
}

FIXTURE(tcp) {
	struct kt4_queue *q;
	int listener, fd;
};

FIXTURE_VARIANT(tcp) {
	int family;
};

FIXTURE_VARIANT_ADD(tcp, v4) { AF_INET };
FIXTURE_VARIANT_ADD(tcp, v6) { AF_INET6 };

FIXTURE_SETUP(tcp)
{
	if (!has_family(variant->family))
		SKIP(return, "the kernel has no IPv6");
	ASSERT_EQ(0, kt4_open(&self->q, NULL));
	self->listener = local_socket(variant->family, SOCK_STREAM, 0);
	self->fd = socket(variant->family, SOCK_STREAM, 0);
}

FIXTURE_TEARDOWN(tcp)
{
	kt4_close(self->q);
}

/* The listener then leaves further attempts unanswered. */
static void fill_backlog(struct __test_metadata *_metadata, int family, int listener)
{
	struct pollfd watch = { .fd = listener, .events = POLLIN };

	ASSERT_EQ(0, connect_to(socket(family, SOCK_STREAM, 0), listener));
	ASSERT_EQ(1, poll(&watch, 1, PATIENCE / MSEC));
}

TEST_F(tcp, blocked_connect_times_out)
{
	int64_t deadline;

	fill_backlog(_metadata, variant->family, self->listener);
	deadline = kt4_deadline(5 * SOON);
	bound_timer(self->q, self->fd, deadline);
	EXPECT_EQ(-ETIMEDOUT, connect_to(self->fd, self->listener));
	EXPECT_GE(kt4_now(), deadline);
	EXPECT_LT(kt4_now(), deadline + PATIENCE);
}

TEST_F(tcp, polled_connect_times_out)
{
	struct pollfd watch = { .fd = self->fd, .events = POLLOUT };
	socklen_t size = sizeof(int);
	int error;

	fill_backlog(_metadata, variant->family, self->listener);
	ASSERT_EQ(0, fcntl(self->fd, F_SETFL, O_NONBLOCK));
	ASSERT_EQ(-EINPROGRESS, connect_to(self->fd, self->listener));
	bound_timer(self->q, self->fd, kt4_deadline(SOON));
	ASSERT_EQ(1, poll(&watch, 1, PATIENCE / MSEC));
	ASSERT_EQ(0, getsockopt(self->fd, SOL_SOCKET, SO_ERROR, &error, &size));
	EXPECT_EQ(ETIMEDOUT, error);
}

/* As when looking up the peer's name takes all the time. */
TEST_F(tcp, connect_after_the_deadline_times_out)
{
	struct pollfd watch = { .fd = self->fd };

	bound_timer(self->q, self->fd, 1);
	ASSERT_TRUE(eventually(poll(&watch, 1, 0) && (watch.revents & POLLERR)));
	EXPECT_EQ(-ETIMEDOUT, connect_to(self->fd, self->listener));
}

TEST_F(tcp, io_uring_connect_times_out)
{
	struct sockaddr_storage address;
	socklen_t size = sizeof(address);

	fill_backlog(_metadata, variant->family, self->listener);
	ASSERT_EQ(0, getsockname(self->listener, (struct sockaddr *)&address, &size));
	EXPECT_EQ(-ETIMEDOUT, time_out_in_ring(self->q, (struct io_uring_sqe){
		.opcode = IORING_OP_CONNECT, .fd = self->fd, .addr = (uintptr_t)&address,
		.off = size,
	}));
}

TEST_F(tcp, blocked_accept_ends)
{
	EXPECT_EQ(-EINVAL, time_out(_metadata, self->q, self->listener, call_accept));
}

TEST_F(tcp, polled_accept_ends)
{
	bound_timer(self->q, self->listener, kt4_deadline(SOON));
	ASSERT_TRUE(hangs_up_within(self->listener, PATIENCE));
	EXPECT_EQ(-EINVAL, or_errno(accept(self->listener, NULL, NULL)));
}

TEST_F(tcp, io_uring_accept_ends)
{
	EXPECT_EQ(-EINVAL, time_out_in_ring(self->q, (struct io_uring_sqe){
		.opcode = IORING_OP_ACCEPT, .fd = self->listener,
	}));
}

TEST_F(tcp, io_uring_send_times_out)
{
	struct pair pair = pair_open(variant->family, SOCK_STREAM);
	int size = 4096;

	/* Acknowledgements make room for a while. */
	ASSERT_EQ(0, setsockopt(pair.ours, SOL_SOCKET, SO_SNDBUF, &size, sizeof(size)));
	do {
		while (send(pair.ours, buffer, sizeof(buffer), MSG_DONTWAIT) > 0)
			;
		sleep_for(15 * SOON);
	} while (send(pair.ours, buffer, 1, MSG_DONTWAIT) > 0);
	EXPECT_EQ(-ETIMEDOUT, time_out_in_ring(self->q, (struct io_uring_sqe){
		.opcode = IORING_OP_SEND, .fd = pair.ours, .addr = (uintptr_t)buffer,
		.len = sizeof(buffer), .msg_flags = MSG_NOSIGNAL,
	}));
}

TEST_F(tcp, peer_sees_a_reset_and_not_a_clean_end)
{
	struct pair pair = pair_open(variant->family, SOCK_STREAM);

	bound_timer(self->q, pair.ours, 1);
	EXPECT_EQ(-ECONNRESET, receive(pair.peer));
}

TEST_F(tcp, dripping_peer_does_not_put_it_off)
{
	struct pair pair = pair_open(variant->family, SOCK_STREAM);
	int64_t deadline = kt4_deadline(200 * MSEC);
	int ret;

	if (!fork_tied()) {
		while (send(pair.peer, "x", 1, MSG_NOSIGNAL) == 1)
			sleep_for(50 * MSEC);
		_exit(0);
	}
	bound_timer(self->q, pair.ours, deadline);
	do {
		ret = receive(pair.ours);
	} while (ret > 0 && kt4_now() < deadline + PATIENCE);
	EXPECT_EQ(-ETIMEDOUT, ret);
	EXPECT_GE(kt4_now(), deadline);
}

FIXTURE(binding) {
	struct kt4_queue *q;
	struct pair pair;
	kt4_id id;
};

FIXTURE_VARIANT(binding) {
	uint64_t flags;
};

FIXTURE_VARIANT_ADD(binding, any_thread) { 0 };
FIXTURE_VARIANT_ADD(binding, one_thread) { KT4_ONE_THREAD };

FIXTURE_SETUP(binding)
{
	ASSERT_EQ(0, kt4_open(&self->q, &(struct kt4_options){ .flags = variant->flags }));
	self->pair = pair_open(AF_INET, SOCK_STREAM);
	self->id = bound_timer(self->q, self->pair.ours, 0);
}

FIXTURE_TEARDOWN(binding)
{
	kt4_close(self->q);
}

static bool taken(struct kt4_queue *q, kt4_id id)
{
	struct kt4_timer timer;

	return eventually(kt4_query(q, id, &timer) == 0);
}

TEST_F(binding, deadline_moves_both_ways)
{
	int64_t deadline;

	ASSERT_EQ(0, kt4_reset(self->q, self->id, kt4_deadline(HOUR)));
	deadline = kt4_deadline(5 * SOON);
	ASSERT_EQ(1, kt4_reset(self->q, self->id, deadline));
	deadline += 5 * SOON;
	if (!kt4_reset(self->q, self->id, deadline))
		SKIP(return, "a stall let the deadline pass");
	ASSERT_EQ(-ETIMEDOUT, receive(self->pair.ours));
	EXPECT_GE(kt4_now(), deadline);
	EXPECT_EQ(0, kt4_stop(self->q, self->id));
	EXPECT_EQ(1, fdinfo(kt4_fd(self->q), "fired"));
}

TEST_F(binding, stop_tells_whether_it_saved_the_socket)
{
	struct pair pairs[200];
	int saved[200];

	for (int i = 0; i < 200; i++) {
		int64_t deadline;

		pairs[i] = pair_open(AF_INET, SOCK_STREAM);
		ASSERT_EQ(0, kt4_bind_socket(self->q, self->id, pairs[i].ours));
		deadline = kt4_deadline(MSEC);
		ASSERT_EQ(0, kt4_reset(self->q, self->id, deadline));
		work_until(deadline + (i - 20) * 5 * USEC);
		saved[i] = kt4_stop(self->q, self->id);
	}
	sleep_for(SOON);
	for (int i = 0; i < 200; i++)
		ASSERT_TRUE(saved[i] ? pair_works(pairs[i]) : receive(pairs[i].ours) == -ETIMEDOUT);
}

TEST_F(binding, stopped_timer_is_armed_again_after_its_old_deadline)
{
	ASSERT_EQ(0, kt4_bind_socket(self->q, self->id, self->pair.peer));
	ASSERT_EQ(0, kt4_reset(self->q, self->id, kt4_deadline(5 * SOON)));
	if (!kt4_stop(self->q, self->id))
		SKIP(return, "a stall let the deadline pass");
	sleep_for(10 * SOON);
	ASSERT_TRUE(pair_works(self->pair));
	ASSERT_EQ(0, kt4_reset(self->q, self->id, kt4_deadline(SOON)));
	EXPECT_EQ(-ETIMEDOUT, receive(self->pair.peer));
}

TEST_F(binding, takes_over_a_timer_that_is_armed)
{
	kt4_id id;

	ASSERT_EQ(0, kt4_create_chan(self->q, 0, &id));
	ASSERT_EQ(0, kt4_reset_periodic(self->q, id, kt4_deadline(SOON), HOUR));
	ASSERT_EQ(0, kt4_bind_socket(self->q, id, self->pair.ours));
	EXPECT_EQ(-ETIMEDOUT, receive(self->pair.ours));
	EXPECT_EQ(0, kt4_stop(self->q, id));
}

TEST_F(binding, unbound_timer_is_a_channel_again)
{
	struct kt4_event event;

	EXPECT_EQ(-EINVAL, kt4_wait(self->q, self->id, &event, 0));
	EXPECT_EQ(-EINVAL, kt4_wait_fd(self->q, self->id, self->pair.ours, POLLIN));
	ASSERT_EQ(0, kt4_bind_socket(self->q, self->id, -1));
	ASSERT_EQ(0, kt4_reset(self->q, self->id, kt4_deadline(SOON)));
	EXPECT_EQ(1, kt4_wait(self->q, self->id, &event, KT4_NEVER));
	EXPECT_TRUE(pair_works(self->pair));
}

TEST_F(binding, next_timer_in_the_slot_is_not_bound)
{
	struct kt4_event event;
	kt4_id id;

	ASSERT_EQ(0, kt4_reset(self->q, self->id, kt4_deadline(HOUR)));
	ASSERT_EQ(1, fdinfo(kt4_fd(self->q), "sockets"));
	ASSERT_EQ(1, kt4_delete(self->q, self->id));
	ASSERT_EQ(0, fdinfo(kt4_fd(self->q), "sockets"));
	ASSERT_EQ(0, kt4_start(self->q, 0, kt4_deadline(SOON), &id));
	ASSERT_EQ(1, kt4_next(self->q, &event, KT4_NEVER));
	ASSERT_EQ(0, kt4_delete(self->q, id));
	ASSERT_EQ(0, kt4_create_chan(self->q, 0, &id));
	ASSERT_EQ(0, kt4_reset(self->q, id, kt4_deadline(SOON)));
	ASSERT_EQ(1, kt4_wait(self->q, id, &event, KT4_NEVER));
	EXPECT_TRUE(pair_works(self->pair));
}

TEST_F(binding, gives_the_queue_no_event)
{
	struct kt4_event event;

	ASSERT_EQ(0, kt4_reset(self->q, self->id, 1));
	EXPECT_EQ(0, kt4_next(self->q, &event, kt4_deadline(SOON)));
	EXPECT_EQ(-ETIMEDOUT, receive(self->pair.ours));
}

TEST_F(binding, close_still_closes_and_the_numbers_next_socket_is_spared)
{
	struct pair next = pair_open(AF_INET, SOCK_STREAM);

	ASSERT_EQ(self->pair.ours, dup2(next.ours, self->pair.ours));
	EXPECT_EQ(0, receive(self->pair.peer));
	ASSERT_EQ(0, kt4_reset(self->q, self->id, 1));
	ASSERT_TRUE(taken(self->q, self->id));
	sleep_for(SOON);
	EXPECT_TRUE(pair_works(next));
}

TEST_F(binding, follows_the_socket_to_another_number)
{
	int copy = dup(self->pair.ours);

	close(self->pair.ours);
	ASSERT_EQ(0, kt4_reset(self->q, self->id, 1));
	EXPECT_EQ(-ETIMEDOUT, receive(copy));
}

static int call_close(struct call *call)
{
	return close((intptr_t)call->arg);
}

TEST_F(binding, lingering_close_holds_up_no_other_socket)
{
	struct call closer = { .fn = call_close, .arg = (void *)(intptr_t)self->pair.ours };
	const struct linger linger = { .l_onoff = 1, .l_linger = 2 * PATIENCE / SEC };
	struct pair other = pair_open(AF_INET, SOCK_STREAM);

	ASSERT_EQ(0, setsockopt(self->pair.ours, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger)));
	while (send(self->pair.ours, buffer, sizeof(buffer), MSG_DONTWAIT) > 0)
		;
	ASSERT_TRUE(call_blocks(&closer));
	ASSERT_EQ(0, kt4_reset(self->q, self->id, 1));
	bound_timer(self->q, other.ours, kt4_deadline(SOON));
	EXPECT_TRUE(hangs_up_within(other.ours, PATIENCE));
	close(self->pair.peer);
	call_finish(&closer);
	EXPECT_TRUE(taken(self->q, self->id));
}

TEST_F(binding, bad_arguments_leave_it_as_it_was)
{
	struct ktimer4_bind bind = { .fd = self->pair.peer, .reserved = 1 };
	int pipes[2], mptcp = socket(AF_INET, SOCK_STREAM, IPPROTO_MPTCP), fd = kt4_fd(self->q);
	kt4_id plain;

	ASSERT_EQ(0, pipe(pipes));
	ASSERT_EQ(0, kt4_create(self->q, 0, &plain));
	EXPECT_EQ(-EINVAL, kt4_bind_socket(self->q, plain, self->pair.peer));
	EXPECT_EQ(-ENOENT, kt4_bind_socket(self->q, 0, self->pair.peer));
	EXPECT_EQ(-EBADF, kt4_bind_socket(self->q, self->id, INT32_MAX));
	EXPECT_EQ(-ENOTSOCK, kt4_bind_socket(self->q, self->id, pipes[0]));
	EXPECT_EQ(-EOPNOTSUPP, kt4_bind_socket(self->q, self->id, socket(AF_NETLINK, SOCK_RAW, 0)));
	EXPECT_EQ(-EOPNOTSUPP,
		  kt4_bind_socket(self->q, self->id, socket(AF_INET, SOCK_RAW, IPPROTO_TCP)));
	EXPECT_EQ(-EOPNOTSUPP, kt4_bind_socket(self->q, self->id, socket(AF_UNIX, SOCK_STREAM, 0)));
	EXPECT_EQ(-EOPNOTSUPP, kt4_bind_socket(self->q, self->id, socket(AF_UNIX, SOCK_DGRAM, 0)));
	if (mptcp >= 0)
		EXPECT_EQ(-EOPNOTSUPP, kt4_bind_socket(self->q, self->id, mptcp));

	EXPECT_EQ(-EINVAL, device_ioctl(fd, KTIMER4_IOC_BIND, &bind));
	bind = (struct ktimer4_bind){ .slot = UINT32_MAX, .fd = self->pair.peer };
	EXPECT_EQ(-ENOENT, device_ioctl(fd, KTIMER4_IOC_BIND, &bind));
	bind.slot = 1;
	EXPECT_EQ(-EINVAL, device_ioctl(fd, KTIMER4_IOC_BIND, &bind));
	EXPECT_EQ(-EOPNOTSUPP, device_ioctl(device_open(0), KTIMER4_IOC_BIND, &bind));
	EXPECT_EQ(-EFAULT, device_ioctl(fd, KTIMER4_IOC_BIND, NULL));
	EXPECT_EQ(-EFAULT, device_ioctl(fd, KTIMER4_IOC_BOUND, NULL));
	EXPECT_EQ(-EINVAL,
		  device_ioctl(fd, KTIMER4_IOC_BOUND, &(struct ktimer4_bound){ .pad = 1 }));

	ASSERT_EQ(0, kt4_reset(self->q, self->id, 1));
	EXPECT_EQ(-ETIMEDOUT, receive(self->pair.ours));
}

TEST_F(binding, is_listed_with_its_sockets_inode)
{
	struct ktimer4_bound bound = {};
	struct stat status;

	ASSERT_EQ(0, fstat(self->pair.ours, &status));
	ASSERT_EQ(1, device_ioctl(kt4_fd(self->q), KTIMER4_IOC_BOUND, &bound));
	EXPECT_EQ(self->id, bound.id);
	EXPECT_EQ(status.st_ino, bound.inode);
	EXPECT_EQ(0, device_ioctl(kt4_fd(self->q), KTIMER4_IOC_BOUND, &bound));
}

TEST(unix_listeners_accept_ends)
{
	struct kt4_queue *q;

	ASSERT_EQ(0, kt4_open(&q, NULL));
	EXPECT_EQ(-EINVAL,
		  time_out(_metadata, q, local_socket(AF_UNIX, SOCK_STREAM, 1), call_accept));
}

TEST(queue_in_the_process_refuses)
{
	struct kt4_queue *q;
	kt4_id id;

	ASSERT_EQ(0, kt4_open(&q, &(struct kt4_options){ .flags = KT4_IN_PROCESS }));
	ASSERT_EQ(0, kt4_create_chan(q, 0, &id));
	EXPECT_EQ(-EOPNOTSUPP, kt4_bind_socket(q, id, local_socket(AF_INET, SOCK_DGRAM, -1)));
}

TEST(timer_that_a_thread_waits_on_is_refused)
{
	struct queue q;
	struct call waiter = { .fn = call_wait, .q = &q };

	ASSERT_EQ(0, queue_open(&q, &mapped_ops, NULL));
	ASSERT_EQ(0, kt4_create_chan(q.priv, 0, &waiter.id));
	ASSERT_TRUE(call_blocks(&waiter));
	EXPECT_EQ(-EBUSY,
		  kt4_bind_socket(q.priv, waiter.id, local_socket(AF_INET, SOCK_DGRAM, -1)));
	ASSERT_EQ(0, kt4_reset(q.priv, waiter.id, 1));
	EXPECT_EQ(1, call_finish(&waiter));
}

TEST(holds_while_its_process_is_stopped)
{
	struct pair pair = pair_open(AF_INET, SOCK_STREAM);
	pid_t child = fork_tied();
	struct kt4_queue *q;

	if (!child)
		_exit(kt4_open(&q, NULL) || !bound_timer(q, pair.ours, kt4_deadline(10 * SOON)) ||
		      raise(SIGSTOP));
	ASSERT_EQ(child, waitpid(child, NULL, WUNTRACED));
	EXPECT_EQ(-ETIMEDOUT, receive(pair.ours));
	EXPECT_EQ('T', task_state(child));
	kill(child, SIGKILL);
	reap(child);
}

TEST(ends_with_its_queue)
{
	struct pair pair = pair_open(AF_INET, SOCK_STREAM);
	struct kt4_queue *q;
	int fd;

	ASSERT_EQ(0, kt4_open(&q, NULL));
	bound_timer(q, pair.ours, kt4_deadline(HOUR));
	fd = dup(kt4_fd(q));
	kt4_close(q);
	EXPECT_EQ(0, fdinfo(fd, "sockets"));
	EXPECT_TRUE(pair_works(pair));
}

FIXTURE(quota) {};

static int64_t usual_limit;

FIXTURE_SETUP(quota)
{
}

FIXTURE_TEARDOWN_PARENT(quota)
{
	set_module_param("max_user_timers", usual_limit);
}

static void __attribute__((constructor)) note_limit(void)
{
	usual_limit = module_param("max_user_timers");
}

TEST_F(quota, counts_a_binding_as_twelve_timers)
{
	int fd = local_socket(AF_INET, SOCK_DGRAM, -1);
	struct kt4_queue *q;
	kt4_id first, id;

	set_module_param("max_user_timers", 64 + 2 * 12 + 11);
	become_user(NOBODY);
	for (int round = 0; round < 2; round++) {
		ASSERT_EQ(0, kt4_open(&q, &(struct kt4_options){ .max_timers = 64 }));
		first = bound_timer(q, fd, 0);
		bound_timer(q, fd, 0);
		ASSERT_EQ(0, kt4_create_chan(q, 0, &id));
		ASSERT_EQ(-EDQUOT, kt4_bind_socket(q, id, fd));
		ASSERT_EQ(0, kt4_delete(q, first));
		ASSERT_EQ(0, kt4_bind_socket(q, id, fd));
		kt4_close(q);
	}
}

TEST_F(quota, comes_back_as_timers_are_unbound)
{
	int fd = local_socket(AF_INET, SOCK_DGRAM, -1);
	struct kt4_queue *q;
	kt4_id ids[1000];

	set_module_param("max_user_timers", 20000);
	become_user(NOBODY);
	for (int round = 0; round < 3; round++) {
		ASSERT_EQ(0, kt4_open(&q, NULL));
		for (int i = 0; i < 1000; i++)
			ids[i] = bound_timer(q, fd, 0);
		for (int i = 0; i < 1000; i++)
			ASSERT_EQ(0, kt4_delete(q, ids[i]));
	}
}

TEST_HARNESS_MAIN
