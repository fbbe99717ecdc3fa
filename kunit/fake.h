/* SPDX-License-Identifier: GPL-2.0-only */
/* Bases of their own on a fake clock, so that tests can assert exact times. */
#ifndef KT4_FAKE_H
#define KT4_FAKE_H

#include <kunit/test.h>

#include "engine/timer.h"

#define FAKE_BASES	3
#define FAKE_START	NSEC_PER_SEC

#define USEC		((s64)NSEC_PER_USEC)
#define MSEC		((s64)NSEC_PER_MSEC)
#define SEC		((s64)NSEC_PER_SEC)
#define HOUR		(3600 * SEC)

struct fake_base {
	struct kt4_base base;
	struct fake *fake;
	s64 rest_until;
};

struct fake {
	s64 now;
	s64 cost;			/* what each reading of the clock adds to it */
	s64 longest_run;
	unsigned long deliveries;
	struct kt4_sink direct;		/* as for callbacks */
	struct kt4_sink latched;	/* as for queues */
	struct fake_base bases[FAKE_BASES];
};

struct fake_timer {
	union {
		struct ktimer4_node node;
		struct ktimer4_core core;
		struct kt4_shared shared;
	};
	struct ktimer4_slot words;
	struct fake *fake;
	void (*hook)(struct fake_timer *timer);
	void *data;

	/* Of the last delivery. */
	unsigned int runs;
	unsigned long order;
	s64 at;
	struct ktimer4_expiry expiry;
};

enum fake_kind { FAKE_DIRECT, FAKE_LATCHED, FAKE_SHARED };

int fake_init(struct kunit *test);
struct fake_timer *fake_timers(struct kunit *test, unsigned int count, enum fake_kind kind);
void fake_advance(struct fake *fake, s64 until);
const char *fake_fault(struct fake *fake);
bool fake_reset_on(struct fake_timer *timer, unsigned int base, s64 when, s64 period);
bool fake_stop(struct fake_timer *timer);

static inline struct kt4_base *fake_base(struct fake *fake, unsigned int index)
{
	return &fake->bases[index].base;
}

static inline bool fake_reset(struct fake_timer *timer, s64 when)
{
	return fake_reset_on(timer, 0, when, 0);
}

static inline bool fake_claim(struct fake_timer *timer)
{
	return kt4_timer_claim(&timer->core, fake_base(timer->fake, 0), timer->fake->now,
			       &timer->expiry);
}

static inline int fake_zombies(struct fake *fake)
{
	return atomic_read(&fake_base(fake, 0)->zombies);
}

#define FAKE_VERIFY(test) ({							\
	struct kunit *__test = (test);						\
										\
	KUNIT_ASSERT_STREQ(__test, fake_fault(__test->priv) ?: "", "");		\
})

#endif /* KT4_FAKE_H */
