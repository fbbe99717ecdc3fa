// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls that take a struct ktimer4_request, alone or in a batch. */

#include <linux/uaccess.h>

#include "device/request.h"
#include "queue/plain.h"

/* Fields that a call may be given. The others must be zero. */
enum {
	COOKIE	= BIT(0),
	TIME	= BIT(1),
	PERIOD	= BIT(2),
	FLAGS	= BIT(3),
};

static const struct request_call {
	unsigned int command;
	unsigned int fields;
	kt4_plain_fn *fn;
} calls[] = {
	{ KTIMER4_IOC_CREATE,	COOKIE,			kt4_plain_create },
	{ KTIMER4_IOC_AFTER,	COOKIE | TIME,		kt4_plain_after },
	{ KTIMER4_IOC_RESET,	TIME | FLAGS,		kt4_plain_arm },
	{ KTIMER4_IOC_PERIODIC,	TIME | PERIOD | FLAGS,	kt4_plain_arm },
	{ KTIMER4_IOC_STOP,	0,			kt4_plain_stop },
	{ KTIMER4_IOC_DELETE,	0,			kt4_plain_delete },
	{ KTIMER4_IOC_QUERY,	COOKIE | TIME | PERIOD,	kt4_plain_query },
};

static const struct request_call *call_for(unsigned int command)
{
	unsigned int index = _IOC_NR(command) - _IOC_NR(KTIMER4_IOC_CREATE);

	if (index >= ARRAY_SIZE(calls))
		return NULL;
	index = array_index_nospec(index, ARRAY_SIZE(calls));
	return calls[index].command == command ? &calls[index] : NULL;
}

static bool request_valid(const struct request_call *call, const struct ktimer4_request *request)
{
	unsigned int fields = call->fields;

	if (request->pad || request->flags & ~(fields & FLAGS ? KTIMER4_RELATIVE : 0) ||
	    (request->cookie && !(fields & COOKIE)) || (request->time_ns && !(fields & TIME)) ||
	    (request->period_ns && !(fields & PERIOD)))
		return false;
	return call->command != KTIMER4_IOC_PERIODIC || request->period_ns >= 1;
}

/* Fails with -ENOTTY if @command is not one of these calls. */
int kt4_request(struct kt4_queue *q, unsigned int command, struct ktimer4_request __user *arg)
{
	const struct request_call *call = call_for(command);
	bool fills = _IOC_DIR(command) & _IOC_READ;
	struct ktimer4_request request __uninitialized;
	int ret;

	if (!call)
		return -ENOTTY;
	if (kt4_queue_mapped(q))
		return -EOPNOTSUPP;
	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	/* Make no timer whose id cannot be handed back. */
	if (fills && put_user(request.id, &arg->id))
		return -EFAULT;
	if (!request_valid(call, &request))
		return -EINVAL;

	ret = kt4_plain_call(q, call->fn, &request);
	if (ret < 0 || !fills)
		return ret;
	if (command == KTIMER4_IOC_QUERY)
		return copy_to_user(arg, &request, sizeof(request)) ? -EFAULT : ret;
	return put_user(request.id, &arg->id) ?: ret;
}

int kt4_request_batch(struct kt4_queue *q, struct ktimer4_change __user *changes, u32 count)
{
	u32 done, command;

	for (done = 0; done < count; done++) {
		struct ktimer4_change __user *change = &changes[done];

		/* Make no change whose result cannot be handed back. */
		if (get_user(command, &change->command) || put_user(-EFAULT, &change->result) ||
		    put_user(kt4_request(q, command, &change->request), &change->result))
			return done ?: -EFAULT;
		cond_resched();
	}
	return done;
}
