// SPDX-License-Identifier: GPL-2.0-only
/*
 * Timing out each kind of socket. This leaves it as shutdown() or a disconnect would,
 * but with an error for the next call. Any holder of the socket may ask for those, unless
 * a security module forbids it, which a module has no way to ask.
 */

#include <net/af_unix.h>
#include <net/sock.h>
#include <net/tcp_states.h>

#include "guard/abort.h"

static void set_error(struct sock *sk, int error)
{
	WRITE_ONCE(sk->sk_err, error);
	/* A reader that finds the socket shut down must find the error too. */
	smp_wmb();
}

/*
 * Some kernels let a program turn its TCP socket into the inner part of an SMC one. That
 * is freed without the inode's lock, so take a reference, as a lookup would.
 */
static struct sock *tcp_get(struct socket *sock)
{
	struct sock *sk;

	rcu_read_lock();
	sk = READ_ONCE(sock->sk);
	if (sk && !refcount_inc_not_zero(&sk->sk_refcnt))
		sk = NULL;
	rcu_read_unlock();
	/* Its memory may have gone to another socket meanwhile. */
	if (sk && READ_ONCE(sock->sk) != sk) {
		sock_put(sk);
		sk = NULL;
	}
	return sk;
}

static void abort_tcp(struct socket *sock)
{
	struct sock *sk = tcp_get(sock);
	bool unconnected;

	if (!sk)
		return;
	lock_sock(sk);
	unconnected = sk->sk_state == TCP_CLOSE && sock->state == SS_UNCONNECTED;
	if (unconnected) {
		/* A connect would clear the error, unless it seems that one has timed out. */
		sock->state = SS_CONNECTING;
		set_error(sk, ETIMEDOUT);
		sk->sk_error_report(sk);
	}
	release_sock(sk);
	if (!unconnected)
		READ_ONCE(sk->sk_prot)->diag_destroy(sk, ETIMEDOUT);
	sock_put(sk);
}

/* The error is reported only once, and the shutdown keeps later calls from blocking. */
static void abort_by_shutdown(struct socket *sock)
{
	struct sock *sk = sock->sk;

	/* A TCP listener's accept() gives EINVAL. */
	set_error(sk, READ_ONCE(sk->sk_state) == TCP_LISTEN ? EINVAL : ETIMEDOUT);
	kernel_sock_shutdown(sock, SHUT_RDWR);
	sk->sk_error_report(sk);
}

/*
 * A unix socket's connect sleeps on its peer, where we cannot wake it. So does a
 * datagram's send, unless the two sockets are connected to each other.
 */
static bool unix_sleeps_on_itself(struct sock *sk)
{
	struct unix_sock *u = (struct unix_sock *)sk;
	bool paired;

	if (sk->sk_type != SOCK_DGRAM)
		return READ_ONCE(sk->sk_state) != TCP_CLOSE;
	spin_lock(&u->lock);
	/* Our reference keeps the peer, but it may connect elsewhere at any time. */
	paired = u->peer && data_race(((struct unix_sock *)u->peer)->peer) == sk;
	spin_unlock(&u->lock);
	return paired;
}

/* How to time out @sock, or NULL if a call that is blocked on it might stay so. */
kt4_abort_fn *kt4_abort_for(struct socket *sock)
{
	struct sock *sk = sock->sk;
	int family = READ_ONCE(sk->sk_family);

	/* Such is the inner part of an SMC socket, which is not the program's own. */
	if (sk->sk_kern_sock)
		return NULL;
	if (family == AF_UNIX)
		return unix_sleeps_on_itself(sk) ? abort_by_shutdown : NULL;
	if (family != AF_INET && family != AF_INET6)
		return NULL;
	if (sk->sk_type == SOCK_STREAM && sk->sk_protocol == IPPROTO_TCP)
		return READ_ONCE(sk->sk_prot)->diag_destroy ? abort_tcp : NULL;
	if (sk->sk_type == SOCK_DGRAM && sk->sk_protocol == IPPROTO_UDP)
		return abort_by_shutdown;
	return NULL;
}
