/* SPDX-License-Identifier: GPL-2.0-only */
/* Every way of waiting for the true timers of a scene. */
#ifndef SELFTESTS_WAYS_H
#define SELFTESTS_WAYS_H

#include "call.h"
#include "scene.h"

/* Each thread gets the scene in call.arg. */
struct way {
	int (*watcher)(struct call *call);
	/* A second thread, which may be woken in the watcher's place and then leaves */
	int (*rival)(struct call *call);
	bool behind_only;	/* the timer ahead is left unread */
	bool comes_late;	/* it first looks when timers are already due */
	bool hints;		/* a mapped queue may say "look" when it has no event */
	bool needs_aio;
	int64_t delay;		/* before the module passes the rival's wake-up on */
};

extern const struct way reader_way, waiter_way, second_reader_way, reader_after_time_limit_way,
	reader_after_unclaimed_fetch_way, reader_beside_exclusive_epoll_way, poll_way,
	level_epoll_way, edge_epoll_way, exclusive_epoll_way, ring_poll_way, ring_read_way, aio_way,
	async_way, late_read_way, late_wait_way, late_poll_way;

bool way_is_available(const struct way *way);

/*
 * Play @scene while @way's threads watch it, with the rival blocked before or
 * after the watcher, and close it. Returns what scene_play() does.
 */
bool way_watch(const struct way *way, struct scene *scene, bool rival_first);
/* After that, NULL if the right events came and none early, or else what went wrong. */
const char *way_fault(const struct way *way, const struct queue_ops *ops,
		      const struct scene *scene);

#define WAY_VARIANT(name, backend, how)					\
	FIXTURE_VARIANT_ADD(name, backend##_##how) { &backend##_ops, &how##_way }

#define WAY_VARIANTS(name, how)						\
	WAY_VARIANT(name, plain, how);					\
	WAY_VARIANT(name, mapped, how)

/* A fixture that runs each case for every way, on each kind of queue that has it. */
#define WAY_FIXTURE(name)						\
	FIXTURE(name) {};						\
	FIXTURE_VARIANT(name) {						\
		const struct queue_ops *ops;				\
		const struct way *way;					\
	};								\
	FIXTURE_SETUP(name) {}						\
	FIXTURE_TEARDOWN(name) {}					\
	WAY_VARIANTS(name, reader);					\
	WAY_VARIANTS(name, waiter);					\
	WAY_VARIANTS(name, second_reader);				\
	WAY_VARIANTS(name, reader_after_time_limit);			\
	WAY_VARIANT(name, mapped, reader_after_unclaimed_fetch);	\
	WAY_VARIANTS(name, reader_beside_exclusive_epoll);		\
	WAY_VARIANTS(name, poll);					\
	WAY_VARIANTS(name, level_epoll);				\
	WAY_VARIANTS(name, edge_epoll);					\
	WAY_VARIANTS(name, exclusive_epoll);				\
	WAY_VARIANTS(name, ring_poll);					\
	WAY_VARIANT(name, plain, ring_read);				\
	WAY_VARIANTS(name, aio);					\
	WAY_VARIANTS(name, async);					\
	WAY_VARIANTS(name, late_read);					\
	WAY_VARIANTS(name, late_wait);					\
	WAY_VARIANTS(name, late_poll)

#endif /* SELFTESTS_WAYS_H */
