// SPDX-License-Identifier: GPL-2.0-only
/*
 * Plain queues: the kernel keeps ids, cookies and periods.
 *
 * Only a holder of the queue's mutex changes a deadline. So an event can be
 * copied out first and claimed afterwards, and a bad buffer loses nothing.
 *
 * An id is a slot's number below a generation. Generations start at random, so
 * that another queue's id is unlikely to name a timer, and never wrap: a slot
 * that runs out of them is retired.
 */

#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "api/api.h"
#include "queue/plain.h"

#define READ_BATCH	32

/* What one generation adds to an id. */
static u64 id_step(const struct kt4_queue *q)
{
	return roundup_pow_of_two(q->max_timers);
}

static int plain_lock(struct kt4_queue *q)
{
	int err = kt4_queue_lock(q);

	if (!err && q->mapped) {
		mutex_unlock(&q->mutex);
		return -EOPNOTSUPP;
	}
	return err;
}

static struct kt4_slot *plain_find(struct kt4_queue *q, u64 id)
{
	struct kt4_slot *slot = kt4_queue_slot(q, id & (id_step(q) - 1));

	return slot && slot->live && slot->id == id ? slot : NULL;
}

static void free_list_push(struct kt4_queue *q, struct kt4_slot *slot)
{
	slot->next_free = q->first_free;
	q->first_free = slot->node.number + 1;
}

static int plain_grow(struct kt4_queue *q)
{
	u32 first = q->nr_slots, number;
	u64 generation;
	int err;

	err = kt4_queue_grow(q, U32_MAX);
	if (err)
		return err;

	generation = round_down(get_random_u64() / 4, id_step(q)) + id_step(q);
	for (number = q->nr_slots; number-- > first;) {
		struct kt4_slot *slot = kt4_table_get(&q->slots, number);

		slot->id = generation | number;
		free_list_push(q, slot);
	}
	return 0;
}

static struct kt4_slot *plain_create(struct kt4_queue *q, u64 cookie, bool once)
{
	int err = q->first_free ? 0 : plain_grow(q);
	struct kt4_slot *slot;

	if (err)
		return ERR_PTR(err);
	slot = kt4_table_get(&q->slots, q->first_free - 1);
	q->first_free = slot->next_free;
	WRITE_ONCE(q->nr_timers, q->nr_timers + 1);
	slot->cookie = cookie;
	slot->once = once;
	slot->live = true;
	return slot;
}

/* The timer stays in its heap as a zombie, for the slot's next user to revive. */
static bool plain_delete(struct kt4_queue *q, struct kt4_slot *slot)
{
	bool pending = kt4_timer_stop(&slot->core);

	slot->live = false;
	WRITE_ONCE(slot->id, slot->id + id_step(q));
	if (slot->id >= id_step(q))
		free_list_push(q, slot);
	WRITE_ONCE(q->nr_timers, q->nr_timers - 1);
	kt4_queue_wake_slot(q, slot);
	return pending;
}

static bool plain_arm(struct kt4_queue *q, struct kt4_slot *slot,
		      const struct ktimer4_request *request, bool relative)
{
	s64 now = ktime_get(), when = request->time_ns;

	if (relative)
		when = kt4_add_sat(now + q->sink.offset, max(when, 0LL));
	return kt4_timer_reset(&slot->core, when, request->period_ns, kt4_local_base(), now);
}

static bool plain_query(const struct kt4_slot *slot, struct ktimer4_request *request)
{
	request->cookie = slot->cookie;
	request->time_ns = slot->core.when;
	request->period_ns = slot->core.when ? slot->core.period : 0;
	return slot->core.when;
}

static int request_check(unsigned int command, const struct ktimer4_request *request)
{
	bool bad = request->pad || request->flags;

	switch (command) {
	case KTIMER4_IOC_CREATE:
		bad |= request->time_ns || request->period_ns;
		break;
	case KTIMER4_IOC_AFTER:
		bad |= !!request->period_ns;
		break;
	case KTIMER4_IOC_RESET:
	case KTIMER4_IOC_PERIODIC:
		bad = request->pad || (request->flags & ~KTIMER4_RELATIVE) || request->cookie ||
		      (command == KTIMER4_IOC_RESET ? request->period_ns : request->period_ns < 1);
		break;
	case KTIMER4_IOC_STOP:
	case KTIMER4_IOC_DELETE:
		bad |= request->cookie || request->time_ns || request->period_ns;
		break;
	case KTIMER4_IOC_QUERY:
		break;
	default:
		return -ENOTTY;
	}
	return bad ? -EINVAL : 0;
}

static int request_apply(struct kt4_queue *q, unsigned int command, struct ktimer4_request *request)
{
	bool after = command == KTIMER4_IOC_AFTER;
	struct kt4_slot *slot;

	if (after || command == KTIMER4_IOC_CREATE) {
		slot = plain_create(q, request->cookie, after);
		if (IS_ERR(slot))
			return PTR_ERR(slot);
		request->id = slot->id;
		return after ? plain_arm(q, slot, request, true) : 0;
	}

	slot = plain_find(q, request->id);
	if (!slot)
		return -ENOENT;
	switch (command) {
	case KTIMER4_IOC_STOP:
		return kt4_timer_stop(&slot->core);
	case KTIMER4_IOC_DELETE:
		return plain_delete(q, slot);
	case KTIMER4_IOC_QUERY:
		return plain_query(slot, request);
	default:
		return plain_arm(q, slot, request, request->flags & KTIMER4_RELATIVE);
	}
}

int kt4_plain_request(struct kt4_queue *q, unsigned int command, struct ktimer4_request *request)
{
	int ret = request_check(command, request) ?: plain_lock(q);

	if (ret)
		return ret;
	ret = request_apply(q, command, request);
	mutex_unlock(&q->mutex);
	return ret;
}

int kt4_plain_ioctl(struct kt4_queue *q, unsigned int command, struct ktimer4_request __user *arg)
{
	bool fills = _IOC_DIR(command) & _IOC_READ;
	struct ktimer4_request request;
	int ret;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	/* Make no timer whose id cannot be handed back. */
	if (fills && put_user(request.id, &arg->id))
		return -EFAULT;

	ret = kt4_plain_request(q, command, &request);
	if (ret < 0 || !fills)
		return ret;
	if (command == KTIMER4_IOC_QUERY)
		return copy_to_user(arg, &request, sizeof(request)) ? -EFAULT : ret;
	return put_user(request.id, &arg->id) ?: ret;
}

int kt4_plain_batch(struct kt4_queue *q, struct ktimer4_change __user *changes, u32 count)
{
	u32 done, command;

	for (done = 0; done < count; done++) {
		struct ktimer4_change __user *change = &changes[done];

		/* Make no change whose result cannot be handed back. */
		if (get_user(command, &change->command) || put_user(-EFAULT, &change->result) ||
		    put_user(kt4_plain_ioctl(q, command, &change->request), &change->result))
			return done ?: -EFAULT;
		cond_resched();
	}
	return done;
}

static bool plain_peek(const struct kt4_slot *slot, s64 now, struct ktimer4_event *event)
{
	struct ktimer4_expiry expiry;

	if (!kt4_timer_peek(&slot->core, now, &expiry))
		return false;
	event->id = slot->id;
	event->cookie = slot->cookie;
	event->deadline_ns = expiry.deadline;
	event->count = expiry.missed + 1;
	return true;
}

/* Claim what plain_peek() saw at the same @now. */
static void plain_claim(struct kt4_queue *q, struct kt4_slot *slot, s64 now)
{
	struct ktimer4_expiry expiry;

	kt4_timer_claim(&slot->core, kt4_local_base(), now, &expiry);
	if (slot->once)
		plain_delete(q, slot);
}

/* Returns 1 with an event, or 0 and the slot to wait on. */
static int wait_try(struct kt4_queue *q, u64 id, struct kt4_slot **slot,
		    struct ktimer4_event __user *to)
{
	struct ktimer4_event event;
	int ret = plain_lock(q);
	s64 now;

	if (ret)
		return ret;
	now = ktime_get();
	*slot = plain_find(q, id);
	if (!*slot)
		ret = -ENOENT;
	else if (plain_peek(*slot, now, &event))
		ret = copy_to_user(to, &event, sizeof(event)) ? -EFAULT : 1;
	if (ret == 1)
		plain_claim(q, *slot, now);
	mutex_unlock(&q->mutex);
	return ret;
}

int kt4_plain_wait(struct kt4_queue *q, u64 id, s64 until, struct ktimer4_event __user *to)
{
	struct kt4_slot *slot;
	int ret;

	do {
		ret = wait_try(q, id, &slot, to) ?: kt4_queue_wait_slot(q, slot, id, &until);
	} while (!ret);
	return ret;
}

/* Copy a few events. Returns how many, or an error if there was none. */
static int read_try(struct kt4_queue *q, struct iov_iter *to)
{
	size_t room = iov_iter_count(to) / sizeof(struct ktimer4_event);
	struct kt4_slot *slots[READ_BATCH];
	struct ktimer4_event event;
	int err = plain_lock(q);
	unsigned int count, i;
	s64 now;

	if (err)
		return err;
	count = kt4_queue_ready(q, slots, min_t(size_t, room, READ_BATCH));
	now = ktime_get();
	for (i = 0; i < count; i++) {
		size_t copied;

		plain_peek(slots[i], now, &event);
		copied = copy_to_iter(&event, sizeof(event), to);
		if (copied != sizeof(event)) {
			iov_iter_revert(to, copied);
			err = -EFAULT;
			break;
		}
		plain_claim(q, slots[i], now);
		cond_resched();
	}
	mutex_unlock(&q->mutex);
	return i ?: err;
}

ssize_t kt4_plain_read(struct kt4_queue *q, struct iov_iter *to, s64 until)
{
	ssize_t events = 0;
	int ret = -EINVAL;

	while (iov_iter_count(to) >= sizeof(struct ktimer4_event)) {
		ret = read_try(q, to);
		if (!ret && !events)
			ret = kt4_queue_wait_any(q, &until);
		else if (!ret)
			break;
		if (ret < 0)
			break;
		events += ret;
		if (events && signal_pending(current))
			break;
	}
	if (events)
		return events * sizeof(struct ktimer4_event);

	/* Like any read, and unlike a call with a timeout, this honours SA_RESTART. */
	return ret == -ERESTARTNOHAND ? -ERESTARTSYS : ret;
}
