/* SPDX-License-Identifier: GPL-2.0-only */
/* Both levels of heap on a fake clock, so that tests can assert exact times. */
#ifndef KT4_FAKE_H
#define KT4_FAKE_H

#include <kunit/test.h>

#include "engine/run.h"
#include "engine/timer.h"
#include "queue/queue.h"

#define FAKE_BASES	3
#define FAKE_START	NSEC_PER_SEC

#define USEC		((s64)NSEC_PER_USEC)
#define MSEC		((s64)NSEC_PER_MSEC)
#define SEC		((s64)NSEC_PER_SEC)
#define HOUR		(3600 * SEC)

struct fake_base {
	struct kt4_base base;
	struct fake *fake;
	s64 not_before;
};

struct fake {
	s64 now;
	s64 cost;			/* what each reading of the clock adds to it */
	s64 longest_run;
	unsigned long ticks;
	unsigned long budget_hits;
	unsigned long deliveries;
	unsigned int cpu;		/* the base of whoever visits a queue */
	struct kt4_stats __percpu *stats;
	struct list_head queues;
	struct fake_base bases[FAKE_BASES];
};

/* What a test knows of a timer's last delivery. */
struct fake_delivery {
	unsigned int runs;
	unsigned long order;
	s64 at;
	struct ktimer4_expiry expiry;
};

struct fake_timer {
	struct ktimer4 timer;
	struct fake *fake;
	void (*hook)(struct fake_timer *timer);
	void *data;
	struct fake_delivery last;
};

extern const struct kt4_platform fake_platform;

int fake_init(struct kunit *test);
struct fake_timer *fake_timers(struct kunit *test, unsigned int count, unsigned int flags);
void fake_record(struct fake *fake, struct fake_delivery *last);
void fake_advance(struct fake *fake, s64 until);
unsigned long fake_stat(const struct fake *fake, size_t offset);
const char *fake_fault(struct fake *fake);

static inline struct kt4_base *fake_base(struct fake *fake, unsigned int index)
{
	return &fake->bases[index].base;
}

static inline bool fake_arm(struct fake_timer *t, unsigned int base, s64 when, s64 period,
			    enum kt4_arming arming)
{
	return kt4_timer_arm(&t->timer, when, period, arming, fake_base(t->fake, base));
}

static inline bool fake_reset_on(struct fake_timer *t, unsigned int base, s64 when, s64 period)
{
	return fake_arm(t, base, when, period, KT4_ALWAYS);
}

static inline bool fake_reset(struct fake_timer *t, s64 when)
{
	return fake_reset_on(t, 0, when, 0);
}

static inline bool fake_stop(struct fake_timer *t)
{
	return kt4_timer_stop(&t->timer);
}

static inline bool fake_claim(struct fake_timer *t)
{
	return kt4_timer_claim(&t->timer, fake_base(t->fake, 0), t->fake->now, &t->last.expiry);
}

static inline u32 fake_zombies(struct fake *fake)
{
	return kt4_base_zombies(fake_base(fake, 0));
}

#define FAKE_STAT(fake, field) fake_stat(fake, offsetof(struct kt4_stats, field))

#define FAKE_VERIFY(test) ({							\
	struct kunit *__test = (test);						\
										\
	KUNIT_ASSERT_STREQ(__test, fake_fault(__test->priv) ?: "", "");		\
})

#define FAKE_TREE	(KTIMER4_MAPPED | KTIMER4_TAGS | KTIMER4_TREE)
#define FAKE_SOLO	(FAKE_TREE | KTIMER4_ONE_THREAD)

/* A queue with numbered timers, and its owner's side of the protocol. */
struct fake_queue {
	struct kt4_queue *q;
	struct fake *fake;
	struct list_head link;
	struct wait_queue_entry poller;
	bool watched;			/* the owner polls when woken, and claims all events */
	bool woken;
	unsigned long wake_ups;
	unsigned long syncs;
	u64 stamp;
	s64 longest_visit;
	u64 *ids;			/* of a plain queue's timers */
	struct fake_delivery *last;	/* for each timer */
};

struct fake_queue *fake_queue(struct kunit *test, unsigned int count, u32 flags, s64 slack);
bool fake_queue_reset(struct fake_queue *fq, u32 number, s64 when);
bool fake_queue_stop(struct fake_queue *fq, u32 number);
int fake_queue_sync(struct fake_queue *fq, u32 number);
int fake_queue_next(struct fake_queue *fq);
void fake_queue_serve(struct fake_queue *fq);
unsigned int fake_queue_stale(const struct fake_queue *fq, s64 horizon);

/* Of a mapped queue. */
static inline struct ktimer4_slot *fake_words(const struct fake_queue *fq, u32 number)
{
	return kt4_tree_slot(&fq->q->mapped.schedule.tree, number);
}

#endif /* KT4_FAKE_H */
