/* SPDX-License-Identifier: GPL-2.0-only */
/* The kselftest harness, and fixtures that run each case against several backends. */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

#include <errno.h>
#include <kselftest_harness.h>
#include <poll.h>

#include "call.h"
#include "queue.h"
#include "raw.h"
#include "util.h"

/* Longer than PATIENCE, so that a case says what it was waiting for. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 240

/* A fixture whose cases get a default queue in self->q. QUEUE_VARIANT() gives it backends. */
#define QUEUE_FIXTURE(name)						\
	FIXTURE(name) { struct queue q; };				\
	FIXTURE_VARIANT(name) { const struct queue_ops *ops; };		\
	FIXTURE_SETUP(name)						\
	{								\
		ASSERT_EQ(0, queue_open(&self->q, variant->ops, NULL));	\
	}								\
	FIXTURE_TEARDOWN(name)						\
	{								\
		queue_close(&self->q);					\
	}								\
	FIXTURE_DATA(name)

#define QUEUE_VARIANT(name, backend) \
	FIXTURE_VARIANT_ADD(name, backend) { .ops = &backend##_ops }

/* The same, on both kinds of queue. */
#define DEVICE_FIXTURE(name)						\
	QUEUE_FIXTURE(name);						\
	QUEUE_VARIANT(name, plain);					\
	QUEUE_VARIANT(name, mapped)

/* The same, on everything that runs timers, for cases that need no descriptor or options. */
#define TIMER_FIXTURE(name)						\
	DEVICE_FIXTURE(name);						\
	QUEUE_VARIANT(name, callback);					\
	QUEUE_VARIANT(name, work);					\
	QUEUE_VARIANT(name, chan)

/* The same, on both of the library's back ends. The cases reach the kt4_queue as LIB. */
#define LIBRARY_FIXTURE(name)						\
	QUEUE_FIXTURE(name);						\
	QUEUE_VARIANT(name, mapped);					\
	QUEUE_VARIANT(name, process)

/* For a fixture whose cases use their queue from one thread. */
#define SOLO_VARIANTS(name)						\
	QUEUE_VARIANT(name, mapped_solo);				\
	QUEUE_VARIANT(name, process_solo)

#define LIB ((struct kt4_queue *)self->q.priv)

/* Replace the fixture's queue by one with the given struct kt4_options fields. */
#define REOPEN(...)							\
do {									\
	struct kt4_options __options = { __VA_ARGS__ };			\
									\
	queue_close(&self->q);						\
	ASSERT_EQ(0, queue_open(&self->q, variant->ops, &__options));	\
} while (0)

/* The next event of @q is the one-shot @timer, stamped @deadline, and is not early. */
#define ASSERT_FIRES(q, timer, deadline)				\
do {									\
	struct kt4_event __event;					\
									\
	ASSERT_EQ(1, queue_next(q, &__event, kt4_deadline(PATIENCE)));	\
	ASSERT_GE(kt4_now(), __event.deadline_ns);			\
	ASSERT_EQ(timer, __event.id);					\
	ASSERT_EQ(deadline, __event.deadline_ns);			\
	ASSERT_EQ(1, __event.count);					\
} while (0)

/* @q has no event now, and gets none for @duration. */
#define ASSERT_QUIET(q, duration)					\
do {									\
	struct kt4_event __event;					\
									\
	ASSERT_EQ(0, queue_next(q, &__event, kt4_deadline(duration)));	\
} while (0)

#endif /* SELFTESTS_HARNESS_H */
