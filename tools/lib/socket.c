// SPDX-License-Identifier: MIT
/*
 * Binding a channel timer to a socket. The module then keeps the slot's key, which
 * is 0 in any other channel, and claims the timer's event itself.
 */

#include "queue.h"

static int bind_locked(struct kt4_queue *q, uint32_t number, __u64 *tag, int fd)
{
	int err;

	if (!q->backend->bind)
		return -EOPNOTSUPP;
	if (!(*tag & TAG_CHAN))
		return -EINVAL;
	if (fd >= 0 && *tag & TAG_WAITED)
		return -EBUSY;
	err = q->backend->bind(q, number, fd);
	if (err)
		return err;
	if (fd < 0)
		store(&q->slots[number].key, 0);
	else
		*tag &= ~TAG_PERIODIC;
	return 0;
}

int kt4_bind_socket(struct kt4_queue *q, kt4_id id, int fd)
{
	__u64 tag;
	int err = slot_lock(q, id, &tag);

	if (err)
		return err;
	err = bind_locked(q, id_number(q, id), &tag, fd);
	slot_unlock(q, id_number(q, id), tag);
	return err;
}
