// SPDX-License-Identifier: GPL-2.0-only
/* Inits that fail for memory. The kernel must be set to let single pages fail. */

#include <linux/poison.h>
#include <linux/sched.h>

#include "any.h"

/* More than the heaps have room for without a new page. */
#define HOARD	2048

/* Make this task's @nth allocation from now fail, or with 0 none. */
static void fail_allocation(unsigned int nth)
{
#ifdef CONFIG_FAULT_INJECTION
	WRITE_ONCE(current->fail_nth, nth);
#endif
}

static int init_failing(struct any *t, unsigned int nth, enum kind kind)
{
	int err;

	memset(t, POISON_INUSE, sizeof(*t));
	t->kind = kind;
	fail_allocation(nth);
	err = any_init(t, GFP_NOWAIT | __GFP_NOWARN);
	fail_allocation(0);
	return err;
}

static void deleting_after_a_failed_init_does_nothing(enum kind kind)
{
	struct any *hoard = case_alloc(HOARD * sizeof(*hoard)), t;
	int hoarded = 0, failures = 0;

	while (hoarded < HOARD && !init_failing(&hoard[hoarded], 1, HARD))
		hoarded++;

	/* Fail each allocation in turn, until there is none left to fail. */
	while (init_failing(&t, failures + 1, kind)) {
		check_deletes_do_nothing(&t);
		failures++;
	}
	CHECK_GE(failures, 1);
	CHECK(!any_delete_sync(&t));
	while (hoarded--)
		any_delete_sync(&hoard[hoarded]);
}

const struct test_case no_memory_cases[] = {
	ONE_CPU_KINDS_CASE(deleting_after_a_failed_init_does_nothing, ALL_KINDS),
	{}
};
