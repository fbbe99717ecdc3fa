/* SPDX-License-Identifier: GPL-2.0-only */
/* A timer of any kind, for the cases that hold for several. */
#ifndef ANY_H
#define ANY_H

#include "cases.h"

struct any;
typedef void any_fn(struct any *t);

struct any {
	union {
		struct ktimer4 timer;
		struct ktimer4_work work;
		struct ktimer4_chan chan;
	};
	enum kind kind;
	any_fn *fn;		/* the callback calls it, unless it is NULL */
	void *data;
	atomic_t started, finished;

	/* Of the latest run. */
	struct ktimer4_expiry last;
	ktime_t at;
	int cpu;
};

/* Make the same call on whichever kind of timer with a callback @t is. */
#define ANY(t, verb, ...)								\
({											\
	struct any *__t = (t);								\
											\
	__t->kind == WORK ? ktimer4_work_##verb(&__t->work, ##__VA_ARGS__) :		\
			    ktimer4_##verb(&__t->timer, ##__VA_ARGS__);			\
})

/* For every kind. t->kind must be set. */
void any_setup(struct any *t, unsigned int flags);
int any_init(struct any *t, gfp_t gfp);
bool any_reset(struct any *t, ktime_t deadline);
bool any_stop_sync(struct any *t);
bool any_delete_sync(struct any *t);
void check_deletes_do_nothing(struct any *t);

/* Unarmed timers with a callback, which the devm helpers delete when the case ends. */
struct any *anys_new(enum kind kind, unsigned int flags, unsigned int count, any_fn *fn,
		     void *data);

static inline struct any *any_new(enum kind kind, any_fn *fn, void *data)
{
	return anys_new(kind, 0, 1, fn, data);
}

static inline int any_runs(const struct any *t)
{
	return atomic_read_acquire(&t->finished);
}

#endif /* ANY_H */
