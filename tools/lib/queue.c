// SPDX-License-Identifier: MIT
/* Opening and closing queues. */

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "fork.h"
#include "jump.h"

#define IN_PROCESS_FLAGS	(KT4_IN_PROCESS | KT4_MANUAL_CLOCK)
#define CLOCK_FLAGS		(KT4_MANUAL_CLOCK | KT4_BOOTTIME | KT4_REALTIME)
#define ALL_FLAGS		(KT4_FALLBACK | KT4_ONE_THREAD | IN_PROCESS_FLAGS | CLOCK_FLAGS)

static const struct kt4_options defaults;

static bool options_are_valid(const struct kt4_options *options)
{
	return options->slack_ns >= 0 && !(options->flags & ~(uint64_t)ALL_FLAGS) &&
	       __builtin_popcount(options->flags & CLOCK_FLAGS) <= 1 &&
	       !memcmp(options->reserved, defaults.reserved, sizeof(defaults.reserved));
}

static int open_backend(struct kt4_queue *q, const struct kt4_options *options, const int *via,
			const struct ktimer4_watchdog *watchdog)
{
	if (!(options->flags & IN_PROCESS_FLAGS)) {
		int err = kt4__module_open(q, options, via, watchdog);

		/* A bad descriptor is the program's mistake, and says nothing of the module. */
		if (!err || err == -EBADF || !(options->flags & KT4_FALLBACK))
			return err;
	}
	return kt4__process_open(q, options);
}

static void lay_out_ids(struct kt4_queue *q)
{
	/* Start somewhere arbitrary, so that another queue's id is unlikely to fit. */
	uint64_t seed = (monotonic_now() ^ (uintptr_t)q) * 0x9e3779b97f4a7c15ULL;

	for (q->number_mask = TAG_FLAGS; q->number_mask < q->max_timers - 1;)
		q->number_mask = q->number_mask * 2 + 1;
	q->first_generation = (seed / 4 | q->number_mask) + 1;
}

int kt4__open(struct kt4_queue **result, const struct kt4_options *options, const int *via,
	      const struct ktimer4_watchdog *watchdog)
{
	struct kt4_queue *q;
	int err, cancel_state;

	options = options ?: &defaults;
	if (!options_are_valid(options))
		return -EINVAL;
	/* Without a vDSO this is a system call, and no later reading is checked. */
	if (clock_gettime(CLOCK_MONOTONIC, &(struct timespec){}))
		return -ENOSYS;
	q = aligned_alloc(__alignof__(*q), sizeof(*q));
	if (!q)
		return -ENOMEM;
	memset(q, 0, sizeof(*q));
	q->solo = options->flags & KT4_ONE_THREAD;
	q->calls = q->solo ? kt4__solo_calls : kt4__shared_calls;
	q->clock = options->flags & KT4_REALTIME ? CLOCK_REALTIME :
		   options->flags & KT4_BOOTTIME ? CLOCK_BOOTTIME : CLOCK_MONOTONIC;
	q->slow_claims = q->clock == CLOCK_REALTIME ? ~0ULL : TAG_FLAGS;

	/* open() and close() are cancellation points. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	/* Earlier jumps are not this queue's concern. */
	kt4__look_for_jump(q->clock);
	err = open_backend(q, options, via, watchdog);
	if (!err) {
		err = kt4__unforked_get(q);
		if (err)
			q->backend->close(q, false);
	}
	pthread_setcancelstate(cancel_state, NULL);
	if (err) {
		free(q);
		return err;
	}

	lay_out_ids(q);
	*result = q;
	return 0;
}

int kt4_open(struct kt4_queue **q, const struct kt4_options *options)
{
	return kt4__open(q, options, NULL, NULL);
}

int kt4_open_via(int fd, struct kt4_queue **q, const struct kt4_options *options)
{
	return kt4__open(q, options, &fd, NULL);
}

int kt4_shutdown(struct kt4_queue *q)
{
	int err = queue_error(q);

	if (err)
		return err;

	/* Under the lock, or growth could raise the limit again. */
	lock(&q->grow_lock);
	q->last_limit = queue_limit(q) ?: q->last_limit;
	/* First, so that whoever finds no slots also finds the reason. */
	store(&q->own->shutdown, true);
	queue_set_limit(q, 0);
	unlock(&q->grow_lock);
	return q->backend->shutdown(q);
}

void kt4_close(struct kt4_queue *q)
{
	int cancel_state;
	bool forked;

	if (!q)
		return;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	/* For those who hold a copy of the descriptor. */
	kt4_shutdown(q);
	forked = !q->own->open;
	/* First, so that no other thread tells it of a jump. */
	kt4__unforked_put(q);
	q->backend->close(q, forked);
	free(q->trim);
	free(q);
	pthread_setcancelstate(cancel_state, NULL);
}

int kt4_fd(const struct kt4_queue *q)
{
	if (!q->own->open)
		return -ECHILD;
	return (q->backend->watched ? q->backend->watched(q) : 0) ?: q->fd;
}

int kt4_backend(const struct kt4_queue *q)
{
	return q->backend->kind;
}
