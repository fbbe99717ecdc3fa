// SPDX-License-Identifier: GPL-2.0-only
/*
 * A real-time thread shares a queue with an ordinary one, beside an unrelated task of
 * middle priority. That often starts while the ordinary thread holds a lock.
 */
#include "counted.h"
#include "dice.h"

#define ROUNDS		60
#define ROUND_NS	(6 * MSEC)
#define BURST_NS	(5 * MSEC)

LIBRARY_FIXTURE(inherit);

/* Returns a negative errno if it fails. */
typedef int action(struct kt4_queue *q, kt4_id id);

struct play {
	action *ordinary;
	int64_t start;
	atomic_bool over;
};

static int be_ordinary(struct call *call)
{
	struct play *play = call->arg;
	int ret = 0;

	sleep_until(play->start - ROUND_NS + BURST_NS);
	while (ret >= 0 && !play->over)
		ret = play->ordinary(call->q->priv, call->id);
	return ret;
}

static int be_in_the_middle(struct call *call)
{
	struct play *play = call->arg;
	struct dice dice = dice_from(1);

	set_fifo(10);
	for (int64_t time = play->start; !play->over; time += ROUND_NS) {
		sleep_until(time - roll(&dice, 200 * USEC));
		work_until(time + BURST_NS);
	}
	return 0;
}

/* Returns the longest time that @urgent took. */
static int64_t worst_wait(struct __test_metadata *_metadata, struct queue *q, action *ordinary,
			  action *urgent)
{
	struct play play = { .ordinary = ordinary, .start = kt4_deadline(allowed(50 * MSEC)) };
	struct call low = { .fn = be_ordinary, .q = q, .id = new_timer(q, 0), .arg = &play };
	struct call middle = { .fn = be_in_the_middle, .arg = &play };
	int64_t worst = 0;

	ASSERT_TRUE(call_blocks(&low));
	ASSERT_TRUE(call_blocks(&middle));
	set_fifo(80);
	for (int i = 0; i < ROUNDS; i++) {
		int64_t time = play.start + i * ROUND_NS + 100 * USEC;

		sleep_until(time);
		time = kt4_now();
		ASSERT_LE(0, urgent(q->priv, low.id));
		time = kt4_now() - time;
		worst = time > worst ? time : worst;
	}
	play.over = true;
	EXPECT_LE(0, call_finish(&low));
	call_finish(&middle);
	TH_LOG("%lld ns at worst", (long long)worst);
	return worst;
}

static int grow(struct kt4_queue *q, kt4_id id __attribute__((unused)))
{
	static _Atomic uint32_t timers;

	return kt4_reserve(q, timers += 16);
}

TEST_F(inherit, growth)
{
	REOPEN(.max_timers = 1 << 24);
	ASSERT_LT(worst_wait(_metadata, &self->q, grow, grow), allowed(MSEC));
}

static int tick(struct kt4_queue *q, kt4_id id)
{
	return kt4_reset_periodic(q, id, KT4_NEVER, SEC);
}

TEST_F(inherit, a_timer_that_both_change)
{
	ASSERT_LT(worst_wait(_metadata, &self->q, tick, tick), allowed(ON_TIME));
}

static void do_nothing(void *arg __attribute__((unused)),
		       const struct kt4_event *event __attribute__((unused)))
{
}

static int dispatch(struct kt4_queue *q, kt4_id id __attribute__((unused)))
{
	return kt4_after(q, 0, 0) ?: kt4_dispatch(q, do_nothing, NULL, 0);
}

TEST_F(inherit, dispatching)
{
	ASSERT_LT(worst_wait(_metadata, &self->q, dispatch, dispatch), allowed(ON_TIME));
}

static _Atomic kt4_id handled;

static void work(void *arg __attribute__((unused)), const struct kt4_event *event)
{
	handled = event->id;
	work_until(kt4_deadline(30 * USEC));
}

static int handle(struct kt4_queue *q, kt4_id id __attribute__((unused)))
{
	return kt4_after(q, 0, 0) ?: kt4_dispatch(q, work, NULL, 0);
}

static int wait_for_handler(struct kt4_queue *q, kt4_id id __attribute__((unused)))
{
	return kt4_delete_sync(q, handled) == -ENOENT ? 0 : -EIO;
}

TEST_F(inherit, waiting_for_a_handler)
{
	ASSERT_LT(worst_wait(_metadata, &self->q, handle, wait_for_handler), allowed(ON_TIME));
}

static int compute(struct call *call)
{
	set_fifo(10);
	sleep_for(MSEC);
	work_until(kt4_deadline(call->duration));
	return 0;
}

TEST_F(inherit, reading_behind_readers_that_get_no_cpu)
{
	struct call reader = { .fn = call_next, .q = &self->q };
	struct call readers[] = { reader, reader, reader, reader, reader };
	struct call middle = { .fn = compute, .duration = allowed(20 * MSEC) };
	int64_t deadline;
	kt4_id id;

	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		ASSERT_TRUE(call_blocks(&readers[i]));
	call_start(&middle);
	set_fifo(80);
	deadline = kt4_deadline(allowed(10 * MSEC));
	id = armed_timer(&self->q, 0, deadline);
	EXPECT_LT(lateness_of(_metadata, &self->q, id, deadline), allowed(ON_TIME));

	ASSERT_EQ(0, kt4_shutdown(LIB));
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		EXPECT_EQ(-ESHUTDOWN, call_finish(&readers[i]));
	call_finish(&middle);
}

TEST_HARNESS_MAIN
