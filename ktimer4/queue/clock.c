// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sleeping on a queue's clock, and following the boot-time and wall clocks.
 *
 * The per-CPU heaps run on CLOCK_MONOTONIC, and a module is not told when a suspend or
 * a step moves another clock against it. Only an absolute hrtimer follows those. So a
 * timer that serves such a queue has one, its relay, and is itself armed only once the
 * relay has expired. The tick then does the work as for any queue, within its budget.
 *
 * A relay is moved only to an earlier time, and is left to expire if that is too soon.
 */

#include "queue/clock.h"
#include "tick/isolation.h"

/* A wait this short needs no relay, and no jump can lengthen it. */
#define NEAR_NS		KT4_RECHECK_NS

/* Under the lock, put a queue that has no timers on @clock, which is not CLOCK_MONOTONIC. */
void kt4_clock_set(struct kt4_queue *q, clockid_t clock, s64 offset)
{
	WRITE_ONCE(q->now, clock == CLOCK_REALTIME ? ktime_get_real : ktime_get_boottime);
	WRITE_ONCE(q->base.offset, offset);
	WRITE_ONCE(q->clock, clock);
}

/* Sleep until the queue's clock shows @until, *@woken is set or a signal comes. */
void kt4_clock_sleep(const struct kt4_queue *q, s64 until, const int *woken)
{
	ktime_t time = kt4_queue_machine_time(q, until);

	set_current_state(TASK_INTERRUPTIBLE | TASK_FREEZABLE);
	if (!READ_ONCE(*woken))
		schedule_hrtimeout_range_clock(time == KT4_NEVER ? NULL : &time, 0,
					       HRTIMER_MODE_ABS, q->clock);
	__set_current_state(TASK_RUNNING);
}

static enum hrtimer_restart relay_expired(struct hrtimer *timer)
{
	struct kt4_relay *relay = container_of(timer, struct kt4_relay, timer);
	struct kt4_queue *q = relay->q;
	unsigned long flags;

	spin_lock_irqsave(&q->base.lock, flags);
	relay->expiry = KT4_NEVER;
	relay->expiring = true;
	if (!q->shutdown)
		relay->arm(q);
	relay->expiring = false;
	spin_unlock_irqrestore(&q->base.lock, flags);
	return HRTIMER_NORESTART;
}

/* At its expiry the relay calls @arm under the queue's lock, to route its timer again. */
void kt4_relay_init(struct kt4_relay *relay, struct kt4_queue *q, void (*arm)(struct kt4_queue *q))
{
	hrtimer_setup(&relay->timer, relay_expired, q->clock, HRTIMER_MODE_ABS_PINNED);
	relay->q = q;
	relay->arm = arm;
	relay->expiry = KT4_NEVER;
}

/**
 * kt4_relay_route() - see that a timer in a per-CPU heap expires by a time on the queue's clock
 * @relay: the timer's, under the queue's lock
 * @home: the CPU whose heap the timer is in
 * @time: on the queue's clock
 * @now: a recent reading of that clock
 *
 * Return: the CLOCK_MONOTONIC time for which the caller must arm the timer, which may
 * be too early; or KT4_NEVER if the relay will ask for that later.
 */
s64 kt4_relay_route(struct kt4_relay *relay, unsigned int home, s64 time, s64 now)
{
	s64 expiry = kt4_queue_machine_time(relay->q, time);
	unsigned int cpu = smp_processor_id();

	if (time - now <= NEAR_NS)
		return ktime_get() + clamp_t(s64, time - kt4_queue_now(relay->q), 0, NEAR_NS);
	if (expiry == KT4_NEVER || (relay->expiry <= expiry && relay->home == home))
		return KT4_NEVER;
	/*
	 * Two callers leave the start to the tick. One is the relay itself: the hrtimer core goes
	 * by one reading of the clock, so after a step back it would call the relay without end.
	 * The other is on an isolated CPU, as an hrtimer joins the CPU that starts it.
	 */
	if (relay->expiring || (in_task() && cpu != home && kt4_cpu_isolated(cpu)))
		return ktime_get();

	relay->expiry = expiry;
	relay->home = home;
	hrtimer_start(&relay->timer, expiry, HRTIMER_MODE_ABS_PINNED);
	return KT4_NEVER;
}

/* Call after setting q->shutdown. The relay may also be zeroed. */
void kt4_relay_cancel(struct kt4_relay *relay)
{
	if (relay->q)
		hrtimer_cancel(&relay->timer);
}
