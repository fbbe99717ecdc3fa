/* SPDX-License-Identifier: GPL-2.0-only */
/* Arithmetic on deadlines. It saturates at KT4_NEVER. */
#ifndef KT4_TIME_H
#define KT4_TIME_H

#include <linux/ktimer4.h>
#include <linux/overflow.h>

#define KT4_NEVER	S64_MAX

static inline s64 kt4_add_sat(s64 time, s64 delta)
{
	s64 sum;

	/* One of the two is never very negative, so only the top can overflow. */
	return check_add_overflow(time, delta, &sum) ? KT4_NEVER : sum;
}

/* The heap key for the deadline @when: the next multiple of @slack, unless that is 0. */
static inline s64 kt4_key_for(s64 when, s64 slack)
{
	if (likely(!slack) || when % slack == 0)
		return when;
	return kt4_add_sat(when, slack - when % slack);
}

/* Describe the delivery at @now of a timer that was due at @when. */
static inline void kt4_expiry_fill(struct ktimer4_expiry *expiry, s64 when, s64 period, s64 now)
{
	expiry->deadline = when;
	/* It may have fired after the caller read the clock. */
	expiry->delay = max(now - when, 0LL);
	expiry->missed = period ? expiry->delay / period : 0;
}

/* A ticker's first beat after @expiry, or 0 for a one-shot. */
static inline s64 kt4_next_beat(const struct ktimer4_expiry *expiry, s64 period)
{
	return period ? kt4_add_sat(expiry->deadline + expiry->missed * period, period) : 0;
}

#endif /* KT4_TIME_H */
