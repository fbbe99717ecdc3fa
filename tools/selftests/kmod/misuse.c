// SPDX-License-Identifier: GPL-2.0-only
/* Mistakes that must be reported, and then be harmless. */

#include "any.h"

static struct any *zeroed(enum kind kind)
{
	struct any *t = kzalloc(sizeof(*t), GFP_KERNEL | __GFP_NOFAIL);

	t->kind = kind;
	return t;
}

static struct any *armed(enum kind kind)
{
	struct any *t = zeroed(kind);

	CHECK_EQ(any_init(t, GFP_KERNEL), 0);
	any_reset(t, ktimer4_deadline(HOUR));
	return t;
}

static void init_twice(enum kind kind)
{
	struct any *t = armed(kind);

	CHECK_EQ(any_init(t, GFP_KERNEL), 0);
	CHECK_EQ(heap_stat(0, "len"), 0);
	CHECK(!any_delete_sync(t));
	kfree(t);
}

static void use_before_init(enum kind kind)
{
	struct any *t = zeroed(kind);

	CHECK(!any_reset(t, 0));
	CHECK(!ktimer4_pending(&t->timer));
	CHECK_EQ(heap_stat(0, "len"), 0);
	kfree(t);
}

static void free_while_armed(enum kind kind)
{
	kfree(armed(kind));
	CHECK_EQ(heap_stat(0, "len"), 0);
}

static void free_after_plain_stop(enum kind kind)
{
	struct any *t = armed(kind);

	CHECK(ANY(t, stop));
	kfree(t);
	CHECK_EQ(heap_stat(0, "len"), 0);
}

static void correct_use(enum kind kind)
{
	struct any *t = armed(kind), on_stack = { .kind = kind };

	CHECK(any_delete_sync(t));
	CHECK(!any_reset(t, 0));
	CHECK_EQ(any_init(t, GFP_KERNEL), 0);
	CHECK(!any_delete_sync(t));
	kfree(t);

	t = armed(kind);
	CHECK(any_stop_sync(t));
	any_setup(t, 0);
	kfree(t);

	CHECK(!any_delete_sync(&on_stack));
	CHECK_EQ(any_init(&on_stack, GFP_KERNEL), 0);
	CHECK(!any_delete_sync(&on_stack));
}

const struct test_case misuse_cases[] = {
	ONE_CPU_KINDS_CASE(init_twice, ALL_KINDS),
	ONE_CPU_KINDS_CASE(use_before_init, ALL_KINDS),
	ONE_CPU_KINDS_CASE(free_while_armed, ALL_KINDS),
	ONE_CPU_KINDS_CASE(free_after_plain_stop, WITH_CALLBACK),
	ONE_CPU_KINDS_CASE(correct_use, ALL_KINDS),
	{}
};
