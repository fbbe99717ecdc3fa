// SPDX-License-Identifier: GPL-2.0-only
/* pthread_cancel() ends the library's blocking calls, and no others. */
#include <dirent.h>

#include "harness.h"

LIBRARY_FIXTURE(cancel);

static int open_descriptors(void)
{
	DIR *dir = opendir("/proc/self/fd");
	int count = 0;

	while (readdir(dir))
		count++;
	closedir(dir);
	return count;
}

static bool was_cancelled(struct call *call)
{
	void *result;

	return !pthread_join(call->thread, &result) && result == PTHREAD_CANCELED;
}

static int call_dispatch(struct call *call)
{
	return kt4_dispatch(call->q->priv, NULL, NULL, KT4_NEVER);
}

static int call_wait_fd(struct call *call)
{
	return kt4_wait_fd(call->q->priv, call->id, -1, 0);
}

static int (*const blocking[])(struct call *) = {
	call_sleep, call_next, call_dispatch, call_wait, call_wait_fd,
};

TEST_F(cancel, blocked_calls_end_and_leak_nothing)
{
	int descriptors;

	REOPEN(.max_timers = 1);
	descriptors = open_descriptors();
	for (size_t i = 0; i < ARRAY_SIZE(blocking); i++) {
		struct call call = { .fn = blocking[i], .q = &self->q };

		ASSERT_EQ(0, kt4_create_chan(LIB, 0, &call.id));
		ASSERT_TRUE(call_blocks(&call));
		ASSERT_EQ(0, pthread_cancel(call.thread));
		ASSERT_TRUE(was_cancelled(&call));
		/* A waiter that was still counted would keep the queue's only slot. */
		ASSERT_EQ(0, kt4_delete(LIB, call.id));
	}
	ASSERT_EQ(descriptors, open_descriptors());
	ASSERT_EQ(0, kt4_after(LIB, 0, 0));
}

TEST_F(cancel, other_reader_gets_the_event)
{
	struct call reader = { .fn = call_next, .q = &self->q }, readers[] = { reader, reader };
	kt4_id id = new_timer(&self->q, 0);

	for (int victim = 0; victim < 2; victim++) {
		ASSERT_TRUE(call_blocks(&readers[0]));
		ASSERT_TRUE(call_blocks(&readers[1]));
		ASSERT_EQ(0, pthread_cancel(readers[victim].thread));
		ASSERT_TRUE(was_cancelled(&readers[victim]));
		ASSERT_EQ(0, kt4_reset(LIB, id, kt4_deadline(MSEC)));
		ASSERT_EQ(1, call_finish(&readers[!victim]));
	}
}

/* Counts in call->duration how far it gets. */
static int work_while_cancelled(struct call *call)
{
	struct kt4_event event;
	struct queue q;
	kt4_id id;

	pthread_cancel(pthread_self());
	call->duration += !queue_open(&q, call->q->ops, NULL);
	id = armed_timer(&q, 0, 1);
	call->duration += queue_next(&q, &event, 0) == 1;
	call->duration += !queue_wait(&q, id, &event, 0);
	call->duration += !kt4_delete_sync(q.priv, id);
	call->duration += !queue_shutdown(&q);
	queue_close(&q);
	call->duration++;
	return call_sleep(call);
}

TEST_F(cancel, other_calls_finish_with_a_cancellation_pending)
{
	struct call call = { .fn = work_while_cancelled, .q = &self->q };
	int descriptors = open_descriptors();

	call_start(&call);
	ASSERT_TRUE(was_cancelled(&call));
	ASSERT_EQ(6, call.duration);
	ASSERT_EQ(descriptors, open_descriptors());
}

TEST_HARNESS_MAIN
