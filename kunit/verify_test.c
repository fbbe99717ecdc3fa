// SPDX-License-Identifier: GPL-2.0-only
/* The other suites lean on the verifier, so show that it can fail. */

#include "fake.h"
#include "queue/plain_heap.h"

static void expect_fault(struct kunit *test, const char *complaint)
{
	KUNIT_EXPECT_STREQ(test, fake_fault(test->priv) ?: "", complaint);
}

#define EXPECT_CAUGHT(test, field, value, complaint) ({				\
	typeof(field) *where = &(field), saved = *where;			\
										\
	*where = (value);							\
	expect_fault(test, complaint);						\
	*where = saved;								\
})

static void verifier_names_each_fault(struct kunit *test)
{
	struct fake_timer *t = fake_timers(test, 6, 0);
	struct kt4_base *base = fake_base(t->fake, 0);
	struct fake_queue *plain = fake_queue(test, 1, 0, 0);
	struct kt4_cell *last;
	int i;

	for (i = 0; i < 6; i++)
		fake_reset(&t[i], HOUR + i);
	last = kt4_heap_at(&base->heap, t[5].timer.pos);

	EXPECT_CAUGHT(test, last->key, 0, "the heap is out of order");
	EXPECT_CAUGHT(test, last->key, 2 * HOUR, "a heap key is later than promised");
	EXPECT_CAUGHT(test, last[1].key, 0, "an unused cell has a key");
	EXPECT_CAUGHT(test, t[2].timer.pos, 99, "a timer has the wrong position");
	EXPECT_CAUGHT(test, t[2].timer.base, NULL, "a timer has the wrong base");
	EXPECT_CAUGHT(test, t[2].timer.state, KT4_FIRED, "a timer should not be in a heap");
	EXPECT_CAUGHT(test, t[2].timer.when.counter, 0,
		      "the zombie bit disagrees with the deadline");
	EXPECT_CAUGHT(test, t[2].timer.when.counter, 1, "a heap key is later than promised");
	EXPECT_CAUGHT(test, t[2].timer.key, 2 * HOUR, "a timer has the wrong key");
	EXPECT_CAUGHT(test, t[2].timer.when.counter, 2 * HOUR,
		      "a moved timer is not marked as stale");
	EXPECT_CAUGHT(test, base->zombies.counter, 1, "the stale counts are wrong");
	EXPECT_CAUGHT(test, base->moved.counter, 1, "the stale counts are wrong");
	EXPECT_CAUGHT(test, base->wake, HOUR + 1, "the tick is armed too late");

	fake_queue_reset(plain, 0, 2 * HOUR);
	EXPECT_CAUGHT(test, kt4_plain_slot(plain->q, 0)->when, HOUR,
		      "a plain key is not its deadline");
	EXPECT_CAUGHT(test, kt4_plain_slot(plain->q, 0)->when, 0, "the stale counts are wrong");
	FAKE_VERIFY(test);
}

static struct kunit_case verify_cases[] = {
	KUNIT_CASE(verifier_names_each_fault),
	{}
};

static struct kunit_suite verify_suite = {
	.name = "ktimer4_verify",
	.init = fake_init,
	.test_cases = verify_cases,
};

kunit_test_suite(verify_suite);
