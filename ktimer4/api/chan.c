// SPDX-License-Identifier: GPL-2.0-only
/*
 * Timers that tasks wait on. With nobody waiting the timer is parked, and
 * taking its expiry is a matter of reading the clock.
 *
 * A waiter may free the timer as soon as it has the expiry. So a call that
 * touches the timer after making an expiry visible holds chan->lock, which
 * ktimer4_chan_delete_sync() takes last.
 */

#include <linux/export.h>
#include <linux/sched/signal.h>

#include "api/api.h"

static void chan_deliver(struct kt4_sink *sink, const struct kt4_batch *batch)
{
	unsigned int i;

	for (i = 0; i < batch->count; i++)
		wake_up_all(&container_of(batch->nodes[i], struct ktimer4_chan, core.node)->wait);
}

static struct kt4_sink chan_sink __read_mostly = {
	.deliver = chan_deliver,
};

int ktimer4_chan_init(struct ktimer4_chan *chan, gfp_t gfp)
{
	int err = kt4_api_init(&chan->core, &chan_sink, gfp);

	if (err)
		return err;
	init_waitqueue_head(&chan->wait);
	spin_lock_init(&chan->lock);
	chan->waiters = 0;
	kt4_timer_park(&chan->core, kt4_local_base(), true);
	return 0;
}
EXPORT_SYMBOL_GPL(ktimer4_chan_init);

static bool chan_reset(struct ktimer4_chan *chan, ktime_t when, ktime_t period)
{
	unsigned long flags;
	bool pending;

	spin_lock_irqsave(&chan->lock, flags);
	pending = kt4_timer_reset(&chan->core, when, period, kt4_local_base(),
				  chan->waiters ? ktime_get() : KT4_NOT_NOW);
	spin_unlock_irqrestore(&chan->lock, flags);
	return pending;
}

bool ktimer4_chan_reset(struct ktimer4_chan *chan, ktime_t deadline)
{
	return chan_reset(chan, deadline, 0);
}
EXPORT_SYMBOL_GPL(ktimer4_chan_reset);

int ktimer4_chan_reset_periodic(struct ktimer4_chan *chan, ktime_t first, ktime_t period)
{
	return period < 1 ? -EINVAL : chan_reset(chan, first, period);
}
EXPORT_SYMBOL_GPL(ktimer4_chan_reset_periodic);

int ktimer4_chan_init_after(struct ktimer4_chan *chan, ktime_t delay, gfp_t gfp)
{
	int err = ktimer4_chan_init(chan, gfp);

	if (!err)
		chan_reset(chan, ktimer4_deadline(delay), 0);
	return err;
}
EXPORT_SYMBOL_GPL(ktimer4_chan_init_after);

bool ktimer4_chan_stop(struct ktimer4_chan *chan)
{
	return kt4_timer_stop(&chan->core);
}
EXPORT_SYMBOL_GPL(ktimer4_chan_stop);

bool ktimer4_chan_take(struct ktimer4_chan *chan, struct ktimer4_expiry *expiry)
{
	return kt4_timer_claim(&chan->core, kt4_local_base(), ktime_get(), expiry);
}
EXPORT_SYMBOL_GPL(ktimer4_chan_take);

static bool chan_dead(const struct ktimer4_chan *chan)
{
	return kt4_node_state(&chan->core.node) & KT4_DEAD;
}

static void chan_enter(struct ktimer4_chan *chan)
{
	spin_lock_irq(&chan->lock);
	if (!chan->waiters++)
		kt4_timer_park(&chan->core, kt4_local_base(), false);
	spin_unlock_irq(&chan->lock);
}

static void chan_leave(struct ktimer4_chan *chan)
{
	spin_lock_irq(&chan->lock);
	if (!--chan->waiters) {
		kt4_timer_park(&chan->core, kt4_local_base(), true);
		if (chan_dead(chan))
			wake_up_all(&chan->wait);
	}
	spin_unlock_irq(&chan->lock);
}

int ktimer4_chan_wait(struct ktimer4_chan *chan, struct ktimer4_expiry *expiry,
		      ktime_t until, unsigned int state)
{
	DEFINE_WAIT(wait);
	int ret;

	might_sleep();
	chan_enter(chan);
	while (!(ret = ktimer4_chan_take(chan, expiry))) {
		if (chan_dead(chan))
			ret = -ENOENT;
		else if (until > 0 && signal_pending_state(state, current))
			ret = -ERESTARTSYS;
		if (ret || until <= 0)
			break;

		prepare_to_wait(&chan->wait, &wait, state);
		if (!(kt4_node_state(&chan->core.node) & (KT4_FIRED | KT4_DEAD)) &&
		    !kt4_schedule_until(until))
			until = 0;
		finish_wait(&chan->wait, &wait);
	}
	chan_leave(chan);
	return ret;
}
EXPORT_SYMBOL_GPL(ktimer4_chan_wait);

bool ktimer4_chan_delete_sync(struct ktimer4_chan *chan)
{
	bool pending = kt4_api_delete_sync(&chan->core);

	spin_lock_irq(&chan->lock);
	wake_up_all(&chan->wait);
	wait_event_lock_irq(chan->wait, !chan->waiters, chan->lock);
	spin_unlock_irq(&chan->lock);
	return pending;
}
EXPORT_SYMBOL_GPL(ktimer4_chan_delete_sync);
