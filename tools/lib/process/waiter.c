// SPDX-License-Identifier: MIT
/* Calls that wait for one slot or for a time. Each keeps its own, and leaves the schedule alone. */

#include <sys/param.h>

#include "process.h"

/* What a waiter's check can find. */
enum { SLOT_DUE = 1, FD_READY };

/* When the waiters of slot @number should wake; 0 if at once. */
static int64_t slot_time(const struct process *p, uint32_t number, int64_t now)
{
	int64_t when = load_seq_cst(&p->q->slots[number].when);

	/* Fired and dead words are negative. */
	return when == KTIMER4_IDLE ? KT4_NEVER : when <= now ? 0 : when;
}

int kt4__waiters_tell(struct process *p, uint32_t number, int64_t now)
{
	int err = 0;

	for (struct sleeper *waiter = NULL; (waiter = next_on(p, number % WAITER_LISTS, waiter));) {
		if (waiter->number == number && slot_time(p, number, now) < waiter->wake_at)
			err = kt4__sleeper_wake(waiter) ?: err;
	}
	return err;
}

static int check_slot(struct sleeper *waiter, int64_t *now)
{
	int64_t time = slot_time(waiter->p, waiter->number, *now);

	waiter->wake_at = MIN(waiter->until, time);
	if (!time)
		return SLOT_DUE;
	return waiter->polled && waiter->polled->revents ? FD_READY : 0;
}

static int wait_for_slot(struct kt4_queue *q, uint32_t number, struct pollfd *polled, int64_t until)
{
	struct sleeper waiter = {
		.p = q->process,
		.until = until,
		.check = check_slot,
		.number = number,
		.polled = polled,
	};

	return kt4__sleeper_block(&waiter, number % WAITER_LISTS);
}

int kt4__process_wait(struct kt4_queue *q, uint32_t number, int64_t until)
{
	return wait_for_slot(q, number, NULL, until);
}

int kt4__process_wait_fd(struct kt4_queue *q, uint32_t number, int fd, short events)
{
	struct pollfd polled = { .fd = fd, .events = events };
	int ret;

	/* A descriptor that is ready already needs no bell. */
	if (poll(&polled, 1, 0) < 0 && errno == EINTR)
		return -EINTR;
	ret = wait_for_slot(q, number, &polled, KT4_NEVER);
	return ret == FD_READY ? (uint16_t)polled.revents : MIN(ret, 0);
}

int kt4__process_sleep(struct kt4_queue *q, int64_t deadline)
{
	struct sleeper idler = { .p = q->process, .until = deadline };

	return kt4__sleeper_block(&idler, IDLERS);
}
