// SPDX-License-Identifier: GPL-2.0-only
/* KT4_ONE_THREAD: the order of ties, and who owns the queue. See also interrupted_test.c. */
#include "dice.h"
#include "harness.h"

QUEUE_FIXTURE(solo);
SOLO_VARIANTS(solo);

static void expect_sequence(struct __test_metadata *_metadata, struct queue *q, const kt4_id *ids,
			    int count, int64_t deadline)
{
	for (int i = 0; i < count; i++)
		ASSERT_FIRES(q, ids[i], deadline);
	ASSERT_QUIET(q, 0);
}

static void shuffle(struct dice *dice, kt4_id *ids, int count)
{
	while (count > 1) {
		int other = roll(dice, count--);
		kt4_id id = ids[other];

		ids[other] = ids[count];
		ids[count] = id;
	}
}

TEST_F(solo, new_timers_that_tie_come_in_arming_order)
{
	int64_t deadline = kt4_deadline(MSEC);
	kt4_id ids[10];

	/* The second time, they get their slots in the reverse order. */
	for (int round = 0; round < 2; round++, deadline = kt4_deadline(MSEC)) {
		for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
			ASSERT_EQ(0, kt4_start(LIB, i, deadline, &ids[i]));
		expect_sequence(_metadata, &self->q, ids, ARRAY_SIZE(ids), deadline);
		for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
			ASSERT_EQ(0, kt4_delete(LIB, ids[i]));
	}
}

TEST_F(solo, ties_follow_the_last_arming_from_any_state)
{
	enum { COUNT = 700 };
	kt4_id *ids = armed_timers(&self->q, COUNT, KT4_NEVER, 0);
	struct dice dice = dice_from(1);

	/* The last two deadlines lie before events that have been taken. */
	for (int round = 0; round < 4; round++) {
		int64_t deadline = round < 2 ? kt4_deadline(round * 5 * MSEC) : 10 - round;

		/* Each starts from an earlier deadline, the same, a later one or none. */
		for (int i = 0; i < COUNT; i++) {
			if (roll(&dice, 4))
				ASSERT_LE(0, kt4_reset(LIB, ids[i], deadline - 1 + roll(&dice, 3)));
		}
		shuffle(&dice, ids, COUNT);
		for (int i = 0; i < COUNT; i++)
			ASSERT_LE(0, kt4_reset(LIB, ids[i], deadline));
		expect_sequence(_metadata, &self->q, ids, COUNT, deadline);
	}
	free(ids);
}

TEST_F(solo, tickers_that_tie_keep_their_order)
{
	enum { COUNT = 100 };
	struct dice dice = dice_from(1);
	struct kt4_event event;
	int64_t previous = 0;
	int ranks[COUNT];
	kt4_id *ids = armed_timers(&self->q, COUNT, KT4_NEVER, 0);
	const int64_t first = kt4_now();

	shuffle(&dice, ids, COUNT);
	for (int i = 0; i < COUNT; i++) {
		ASSERT_EQ(0, kt4_set_cookie(LIB, ids[i], i));
		ASSERT_EQ(1, kt4_reset_periodic(LIB, ids[i], first, 2 * MSEC));
		ranks[i] = i;
	}
	/* Taking a tick arms the next, so those of one time come in the order of the last. */
	for (int armings = COUNT, last = -1; armings < 6 * COUNT; armings++) {
		ASSERT_EQ(1, kt4_next(LIB, &event, kt4_deadline(PATIENCE)));
		ASSERT_GE(event.deadline_ns, previous);
		if (event.deadline_ns == previous)
			ASSERT_GT(ranks[event.cookie], last);
		previous = event.deadline_ns;
		last = ranks[event.cookie];
		ranks[event.cookie] = armings;
	}
	free(ids);
}

static int in_another_thread(struct queue *q, int (*fn)(struct call *call), kt4_id id, void *arg)
{
	struct call call = { .fn = fn, .q = q, .id = id, .arg = arg };

	call_start(&call);
	return call_finish(&call);
}

static int try_every_call(struct call *call)
{
	struct __test_metadata *_metadata = call->arg;
	struct kt4_arm arms[] = { { .id = call->id, .deadline_ns = 2 }, { .deadline_ns = 2 } };
	struct kt4_queue *q = call->q->priv;
	kt4_id id = call->id, made;
	struct kt4_usage usage;
	struct kt4_timer timer;

	EXPECT_EQ(-EPERM, kt4_create(q, 0, &made));
	EXPECT_EQ(-EPERM, kt4_create_chan(q, 0, &made));
	EXPECT_EQ(-EPERM, kt4_start(q, 0, 2, &made));
	EXPECT_EQ(-EPERM, kt4_after(q, 0, 0));
	EXPECT_EQ(-EPERM, kt4_reserve(q, 1000));
	EXPECT_EQ(-EPERM, kt4_set_cookie(q, id, 0));
	EXPECT_EQ(-EPERM, kt4_reset(q, id, KT4_NEVER));
	EXPECT_EQ(-EPERM, kt4_reset_periodic(q, id, 2, 1));
	EXPECT_EQ(-EPERM, kt4_arm_batch(q, arms, ARRAY_SIZE(arms)));
	EXPECT_EQ(-EPERM, arms[1].result);
	EXPECT_EQ(-EPERM, kt4_stop(q, id));
	EXPECT_EQ(-EPERM, kt4_delete(q, id));
	EXPECT_EQ(-EPERM, kt4_delete_sync(q, id));
	EXPECT_EQ(-EPERM, kt4_query(q, id, &timer));
	EXPECT_EQ(-EPERM, kt4_for_each(q, NULL, NULL));
	EXPECT_EQ(-EPERM, kt4_counts(q, &usage));
	EXPECT_EQ(-EPERM, kt4_next(q, &call->event, 0));
	EXPECT_EQ(-EPERM, kt4_next(q, &call->event, KT4_NEVER));
	EXPECT_EQ(-EPERM, kt4_dispatch(q, NULL, NULL, KT4_NEVER));
	EXPECT_EQ(-EPERM, kt4_dispatch_at(q, NULL, NULL, 0));
	EXPECT_EQ(-EPERM, kt4_due(q));
	EXPECT_EQ(-EPERM, kt4_wait(q, id, &call->event, KT4_NEVER));
	EXPECT_EQ(-EPERM, kt4_wait_fd(q, id, -1, 0));
	EXPECT_EQ(-EPERM, kt4_disown(q));

	EXPECT_EQ(call->q->fd, kt4_fd(q));
	EXPECT_LE(0, kt4_backend(q));
	EXPECT_LT(0, kt4_clock(q));
	EXPECT_EQ(0, kt4_sleep(q, USEC));
	return 0;
}

TEST_F(solo, another_thread_is_refused_and_changes_nothing)
{
	kt4_id *ids = armed_timers(&self->q, 2, 1, 1);
	struct kt4_event event;
	struct kt4_usage usage;

	/* This leaves the second event on the board, where taking it needs no call. */
	ASSERT_FIRES(&self->q, ids[0], 1);
	in_another_thread(&self->q, try_every_call, ids[1], _metadata);
	ASSERT_EQ(0, kt4_counts(LIB, &usage));
	EXPECT_EQ(2, usage.timers);
	ASSERT_EQ(1, kt4_next(LIB, &event, 0));
	EXPECT_EQ(1, event.cookie);
	EXPECT_EQ(2, event.deadline_ns);
	ASSERT_QUIET(&self->q, 0);
	EXPECT_NE(NULL, strstr(kt4_strerror(-EPERM), "kt4_disown()"));
	free(ids);
}

static int call_create(struct call *call)
{
	return kt4_create(call->q->priv, 0, &call->id);
}

TEST_F(solo, the_first_thread_to_make_a_timer_owns_it)
{
	struct kt4_event event;
	struct kt4_usage usage;
	kt4_id id;

	/* None of this makes a timer. */
	ASSERT_EQ(0, kt4_next(LIB, &event, 0));
	ASSERT_EQ(0, kt4_dispatch_at(LIB, NULL, NULL, kt4_now()));
	ASSERT_EQ(KT4_NEVER, kt4_due(LIB));
	ASSERT_EQ(0, kt4_counts(LIB, &usage));
	ASSERT_EQ(0, kt4_disown(LIB));
	ASSERT_EQ(0, kt4_reserve(LIB, 1000));

	ASSERT_EQ(0, in_another_thread(&self->q, call_create, 0, NULL));
	ASSERT_EQ(-EPERM, kt4_create(LIB, 0, &id));
}

TEST_F(solo, an_owner_that_has_exited_leaves_it_to_be_shut_down)
{
	ASSERT_EQ(0, in_another_thread(&self->q, call_create, 0, NULL));
	ASSERT_EQ(-EPERM, kt4_after(LIB, 0, 0));
	ASSERT_EQ(0, kt4_shutdown(LIB));
	ASSERT_EQ(-ESHUTDOWN, kt4_after(LIB, 0, 0));
}

/* Take the event of call->id by polling, arm it again, and let go. */
static int take_a_turn(struct call *call)
{
	struct kt4_queue *q = call->q->priv;
	int64_t *deadline = call->arg;
	struct kt4_timer timer;
	int ret = 0;

	if (kt4_query(q, call->id, &timer) != 1 || timer.deadline_ns != *deadline)
		return -EIO;
	while (!ret && poll_until(call->q->fd, kt4_deadline(PATIENCE)) == POLLIN)
		ret = kt4_next(q, &call->event, 0);
	if (ret != 1 || call->event.deadline_ns != *deadline || kt4_now() < *deadline)
		return -ETIME;
	*deadline = kt4_deadline(MSEC);
	return kt4_reset(q, call->id, *deadline) ?: kt4_disown(q);
}

TEST_F(solo, disowning_hands_it_on_with_its_timers_running)
{
	int64_t deadline = kt4_deadline(MSEC);
	struct call turn = { .fn = take_a_turn, .q = &self->q, .arg = &deadline };

	turn.id = armed_timer(&self->q, 0, deadline);
	ASSERT_EQ(0, kt4_disown(LIB));
	ASSERT_EQ(0, kt4_disown(LIB));
	for (int i = 0; i < 4; i++) {
		ASSERT_EQ(0, in_another_thread(&self->q, take_a_turn, turn.id, &deadline));
		/* With no owner, the descriptor still tells of the timer. */
		ASSERT_EQ(POLLIN, poll_until(self->q.fd, kt4_deadline(PATIENCE)));
		ASSERT_EQ(0, take_a_turn(&turn));
	}
}

/* The count is plain, so that a sanitizer too would see two owners at once. */
static int count_in_turns(struct call *call)
{
	struct kt4_queue *q = call->q->priv;

	for (int turns = 0; turns < 200;) {
		int ret = kt4_reset(q, call->id, KT4_NEVER);

		if (ret == -EPERM) {
			sched_yield();
			continue;
		}
		++*(int *)call->arg;
		turns++;
		if (ret != 1 || kt4_disown(q))
			return -EIO;
	}
	return 0;
}

TEST_F(solo, one_of_several_threads_gets_it_each_time)
{
	int count = 0;
	struct call rival = { .fn = count_in_turns, .q = &self->q, .arg = &count }, rivals[3];

	rival.id = armed_timer(&self->q, 0, KT4_NEVER);
	ASSERT_EQ(0, kt4_disown(LIB));
	for (size_t i = 0; i < ARRAY_SIZE(rivals); i++) {
		rivals[i] = rival;
		call_start(&rivals[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(rivals); i++)
		EXPECT_EQ(0, call_finish(&rivals[i]));
	ASSERT_EQ(600, count);
}

static void disown(void *arg, const struct kt4_event *event __attribute__((unused)))
{
	struct call *call = arg;

	call->result = kt4_disown(call->q->priv);
}

TEST_F(solo, a_handler_cannot_disown_it)
{
	struct call call = { .q = &self->q };

	free(armed_timers(&self->q, 2, 1, 0));
	ASSERT_EQ(2, kt4_dispatch(LIB, disown, &call, 0));
	ASSERT_EQ(-EBUSY, call.result);
	ASSERT_EQ(0, kt4_disown(LIB));
}

TEST_F(solo, another_thread_may_shut_it_down_under_its_owner_and_close_it)
{
	struct call owner = { .fn = call_next, .q = &self->q };

	ASSERT_TRUE(call_blocks(&owner));
	ASSERT_EQ(-EPERM, kt4_after(LIB, 0, 0));
	ASSERT_EQ(0, kt4_shutdown(LIB));
	ASSERT_EQ(-ESHUTDOWN, call_finish(&owner));
	queue_close(&self->q);
}

static int call_poll(struct call *call)
{
	return poll_until(call->q->fd, kt4_deadline(PATIENCE));
}

TEST_F(solo, another_threads_poll_sees_a_timer_and_leaves_it_to_the_owner)
{
	struct call poller = { .fn = call_poll, .q = &self->q };
	kt4_id id = armed_timer(&self->q, 0, kt4_deadline(HOUR));

	for (int i = 0; i < 3; i++) {
		int64_t deadline;

		ASSERT_TRUE(call_blocks(&poller));
		deadline = kt4_deadline(i * MSEC);
		ASSERT_LE(0, kt4_reset(LIB, id, deadline));
		ASSERT_EQ(POLLIN, call_finish(&poller));
		ASSERT_GE(poller.returned_at, deadline);
		/* Only the owner's calls may change a slot. */
		if (!queue_in_process(&self->q))
			ASSERT_EQ(i, fdinfo(self->q.fd, "fired"));
		ASSERT_FIRES(&self->q, id, deadline);
		ASSERT_QUIET(&self->q, 0);
	}
}

TEST_HARNESS_MAIN
