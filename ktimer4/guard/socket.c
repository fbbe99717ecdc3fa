// SPDX-License-Identifier: GPL-2.0-only
/*
 * A binding: a guard that times out a socket.
 *
 * It holds the socket's inode and not its file, so close() still closes. The inode's
 * lock then keeps the rest of the socket in place, or shows that it has gone.
 */

#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <net/sock.h>

#include "guard/abort.h"
#include "guard/guard.h"
#include "guard/socket.h"

#define RETRY_NS	(20 * NSEC_PER_USEC)

struct binding {
	struct kt4_guard guard;
	struct inode *inode;
	kt4_abort_fn *abort;
};

static s64 binding_enforce(struct kt4_guard *guard, s64 deadline, s64 now)
{
	struct binding *binding = container_of(guard, struct binding, guard);
	struct socket *sock = SOCKET_I(binding->inode);

	/* A close() that lingers may hold this for minutes, so try less and less often. */
	if (!inode_trylock_shared(binding->inode))
		return now + clamp_t(s64, now - deadline, RETRY_NS, NSEC_PER_SEC / 10);
	if (kt4_guard_claim(guard, deadline) && sock->sk)
		binding->abort(sock);
	inode_unlock_shared(binding->inode);
	return 0;
}

static void binding_free(struct kt4_guard *guard)
{
	struct binding *binding = container_of(guard, struct binding, guard);

	iput(binding->inode);
	kfree(binding);
}

static const struct kt4_action binding_action = {
	.enforce = binding_enforce,
	.free = binding_free,
	/* It can keep a closed socket's inode, which takes the memory of so many. */
	.quota = 12,
	.sleeps = true,
};

static int binding_create(struct kt4_queue *q, u32 number, struct socket *sock)
{
	kt4_abort_fn *abort = kt4_abort_for(sock);
	struct binding *binding;

	if (!abort)
		return -EOPNOTSUPP;
	binding = kmalloc(sizeof(*binding), KT4_QUEUE_GFP);
	if (!binding)
		return -ENOMEM;

	binding->guard = (struct kt4_guard){ .action = &binding_action, .q = q, .number = number };
	binding->inode = SOCK_INODE(sock);
	binding->abort = abort;
	ihold(binding->inode);
	return kt4_guard_add(&binding->guard, KT4_WAKEUPS);
}

/* Under setup_lock, which keeps the slots in place. */
static int bind_locked(struct kt4_queue *q, u32 number, struct socket *sock)
{
	if (READ_ONCE(q->shutdown))
		return -ESHUTDOWN;
	if (number >= q->nr_slots)
		return -ENOENT;
	number = array_index_nospec(number, q->nr_slots);
	if (!sock)
		return kt4_guard_remove(q, number, &binding_action);
	if (!(READ_ONCE(kt4_tree_slot(&q->mapped.schedule.tree, number)->tag) & KTIMER4_TAG_CHAN))
		return -EINVAL;
	return binding_create(q, number, sock);
}

/* Have the channel in slot @number time out the socket @fd, or none if that is negative. */
int kt4_socket_bind(struct kt4_queue *q, u32 number, int fd)
{
	struct socket *sock = NULL;
	int err;

	if (!(kt4_queue_flags(q) & KTIMER4_TAGS))
		return -EINVAL;
	if (fd >= 0) {
		sock = sockfd_lookup(fd, &err);
		if (!sock)
			return err;
	}
	err = mutex_lock_killable(&q->setup_lock);
	if (!err) {
		err = bind_locked(q, number, sock);
		mutex_unlock(&q->setup_lock);
	}
	if (sock)
		sockfd_put(sock);
	return err;
}

u32 kt4_socket_count(struct kt4_queue *q)
{
	return kt4_guards_count(q, &binding_action);
}

/* Under the lock: describe slot @number, and return whether it is bound. */
static bool describe(struct kt4_queue *q, u32 number, struct ktimer4_bound *bound)
{
	struct kt4_guard *guard = kt4_guard_find(q, number);
	struct ktimer4_timer timer;

	if (!guard || guard->action != &binding_action)
		return false;
	q->kind->describe(q, guard->number, &timer);
	bound->id = timer.id;
	bound->inode = container_of(guard, struct binding, guard)->inode->i_ino;
	return true;
}

/* Find the first binding from slot bound->next on. Returns 1, 0 if there is none, or an error. */
int kt4_socket_next(struct kt4_queue *q, struct ktimer4_bound *bound)
{
	int ret = 0;

	while (!ret && bound->next < READ_ONCE(q->nr_slots)) {
		spin_lock_irq(&q->base.lock);
		ret = q->shutdown ? -ESHUTDOWN : describe(q, bound->next++, bound);
		spin_unlock_irq(&q->base.lock);
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return ret;
}
