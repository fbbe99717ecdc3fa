// SPDX-License-Identifier: GPL-2.0-only
/*
 * Timers that tasks wait on. With nobody waiting the timer is parked, and
 * claiming its expiry is a matter of reading the clock.
 *
 * A waiter may free the timer as soon as it has the expiry. So a call that
 * touches the timer after making an expiry visible holds chan->lock, which
 * whoever claims the expiry or deletes the timer takes last.
 */

#include <linux/export.h>
#include <linux/sched/signal.h>

#include "api/api.h"
#include "api/sleep.h"

static struct kt4_base *local_base(void)
{
	return kt4_local_base(KT4_WAKEUPS);
}

void __ktimer4_chan_fire(struct ktimer4 *timer, const struct ktimer4_expiry *unused)
{
	wake_up_all(&container_of(timer, struct ktimer4_chan, timer)->wait);
}
EXPORT_SYMBOL_GPL(__ktimer4_chan_fire);

void ktimer4_chan_setup(struct ktimer4_chan *chan)
{
	kt4_api_setup(&chan->timer, __ktimer4_chan_fire, KT4_LATCHED);
	chan->timer.state = KT4_PARKED;
	init_waitqueue_head(&chan->wait);
	spin_lock_init(&chan->lock);
	chan->waiters = 0;
}
EXPORT_SYMBOL_GPL(ktimer4_chan_setup);

int ktimer4_chan_init(struct ktimer4_chan *chan, gfp_t gfp)
{
	ktimer4_chan_setup(chan);
	return 0;
}
EXPORT_SYMBOL_GPL(ktimer4_chan_init);

static bool chan_reset(struct ktimer4_chan *chan, ktime_t when, ktime_t period,
		       unsigned long caller)
{
	unsigned long flags;
	bool pending;

	if (!kt4_api_usable(&chan->timer, caller))
		return false;
	spin_lock_irqsave(&chan->lock, flags);
	pending = kt4_timer_arm(&chan->timer, when, period, KT4_ALWAYS, local_base());
	/* They need no tick for a deadline that has passed, or if they wake themselves. */
	if (chan->waiters && (IS_ENABLED(CONFIG_PREEMPT_RT) || when <= ktime_get()))
		wake_up_all(&chan->wait);
	spin_unlock_irqrestore(&chan->lock, flags);
	return pending;
}

bool ktimer4_chan_reset(struct ktimer4_chan *chan, ktime_t deadline)
{
	return chan_reset(chan, deadline, 0, _RET_IP_);
}
EXPORT_SYMBOL_GPL(ktimer4_chan_reset);

int ktimer4_chan_reset_periodic(struct ktimer4_chan *chan, ktime_t first, ktime_t period)
{
	return period < 1 ? -EINVAL : chan_reset(chan, first, period, _RET_IP_);
}
EXPORT_SYMBOL_GPL(ktimer4_chan_reset_periodic);

int ktimer4_chan_init_after(struct ktimer4_chan *chan, ktime_t delay, gfp_t gfp)
{
	ktimer4_chan_setup(chan);
	ktimer4_chan_reset(chan, ktimer4_deadline(delay));
	return 0;
}
EXPORT_SYMBOL_GPL(ktimer4_chan_init_after);

bool ktimer4_chan_stop(struct ktimer4_chan *chan)
{
	return kt4_api_stop(&chan->timer);
}
EXPORT_SYMBOL_GPL(ktimer4_chan_stop);

bool ktimer4_chan_take(struct ktimer4_chan *chan, struct ktimer4_expiry *expiry)
{
	unsigned long flags;
	bool due;

	if (!kt4_api_usable(&chan->timer, _RET_IP_))
		return false;
	spin_lock_irqsave(&chan->lock, flags);
	due = kt4_timer_claim(&chan->timer, local_base(), ktime_get(), expiry);
	spin_unlock_irqrestore(&chan->lock, flags);
	return due;
}
EXPORT_SYMBOL_GPL(ktimer4_chan_take);

static bool chan_dead(const struct ktimer4_chan *chan)
{
	return kt4_timer_state(&chan->timer) & KT4_DEAD;
}

static void chan_enter(struct ktimer4_chan *chan)
{
	spin_lock_irq(&chan->lock);
	if (!chan->waiters++)
		kt4_timer_park(&chan->timer, local_base(), false);
	spin_unlock_irq(&chan->lock);
}

static void chan_leave(struct ktimer4_chan *chan)
{
	spin_lock_irq(&chan->lock);
	if (!--chan->waiters) {
		kt4_timer_park(&chan->timer, local_base(), true);
		if (chan_dead(chan))
			wake_up_all(&chan->wait);
	}
	spin_unlock_irq(&chan->lock);
}

/* Sleep until the timer may be due or deleted. Returns false once @until has come. */
static bool chan_sleep(struct ktimer4_chan *chan, ktime_t until, unsigned int state)
{
	bool in_time = true;
	DEFINE_WAIT(wait);
	s64 when;

	prepare_to_wait(&chan->wait, &wait, state);
	when = kt4_timer_deadline(&chan->timer);
	if (kt4_wakes_itself() && when && when < until)
		kt4_schedule_until(when);
	else if (!(kt4_timer_state(&chan->timer) & (KT4_FIRED | KT4_DEAD)))
		in_time = kt4_schedule_until(until);
	finish_wait(&chan->wait, &wait);
	return in_time;
}

int ktimer4_chan_wait(struct ktimer4_chan *chan, struct ktimer4_expiry *expiry,
		      ktime_t until, unsigned int state)
{
	int ret;

	might_sleep();
	if (!kt4_api_usable(&chan->timer, _RET_IP_))
		return -ENOENT;
	chan_enter(chan);
	while (!(ret = ktimer4_chan_take(chan, expiry))) {
		if (chan_dead(chan))
			ret = -ENOENT;
		else if (until > 0 && signal_pending_state(state, current))
			ret = -ERESTARTSYS;
		if (ret || until <= 0)
			break;
		if (!chan_sleep(chan, until, state))
			until = 0;
	}
	chan_leave(chan);
	return ret;
}
EXPORT_SYMBOL_GPL(ktimer4_chan_wait);

bool ktimer4_chan_delete_sync(struct ktimer4_chan *chan)
{
	bool pending;

	might_sleep();
	if (!kt4_timer_set_up(&chan->timer))
		return false;
	pending = kt4_api_delete(&chan->timer, local_base()) > 0;
	spin_lock_irq(&chan->lock);
	wake_up_all(&chan->wait);
	wait_event_lock_irq(chan->wait, !chan->waiters, chan->lock);
	spin_unlock_irq(&chan->lock);
	return pending;
}
EXPORT_SYMBOL_GPL(ktimer4_chan_delete_sync);
