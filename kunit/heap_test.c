// SPDX-License-Identifier: GPL-2.0-only
/* The heap and the pool, with no engine above them. */

#include <linux/slab.h>

#include "fake.h"

struct heap_test {
	struct kt4_heap heap;
	struct rnd_state random;
	u32 capacity;
	unsigned int count;
	struct item {
		u32 pos;
		u32 visits;
	} nodes[];
};

static void heap_test_free(void *data)
{
	struct heap_test *t = data;

	kt4_pool_detach(&t->heap, &t->capacity);
	kvfree(t);
}

static s64 random_key(struct heap_test *t)
{
	return prandom_u32_state(&t->random) % (2 * t->count);
}

static struct heap_test *random_heap(struct kunit *test, unsigned int count)
{
	struct heap_test *t = kvzalloc(struct_size(t, nodes, count), GFP_KERNEL);
	unsigned int i;

	KUNIT_ASSERT_NOT_NULL(test, t);
	kt4_heap_init(&t->heap);
	KUNIT_ASSERT_EQ(test, kt4_pool_attach(&t->heap, &t->capacity), 0);
	t->count = count;
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, heap_test_free, t), 0);

	prandom_seed_state(&t->random, count);
	for (i = 0; i < count; i++) {
		KUNIT_ASSERT_TRUE(test, kt4_pool_has_room(&t->heap, &t->capacity));
		kt4_heap_push(&t->heap, &t->nodes[i].pos, random_key(t));
	}
	return t;
}

static void expect_sorted_drain(struct kunit *test, struct heap_test *t, unsigned int count)
{
	struct kt4_heap *heap = &t->heap;

	KUNIT_ASSERT_EQ(test, heap->len, count);
	while (heap->len) {
		s64 first = kt4_heap_min(heap);

		KUNIT_ASSERT_EQ(test, *heap->root->pos, KT4_ROOT);
		kt4_pool_remove(heap, &t->capacity, KT4_ROOT);
		KUNIT_ASSERT_GE(test, kt4_heap_min(heap), first);
		cond_resched();
	}
	KUNIT_EXPECT_EQ(test, kt4_heap_min(heap), S64_MAX);
}

static void heap_sorts_every_small_size(struct kunit *test)
{
	unsigned int count;

	for (count = 1; count < 90; count++)
		expect_sorted_drain(test, random_heap(test, count), count);
}

static void heap_grows_past_a_directory_and_shrinks(struct kunit *test)
{
	struct heap_test *t = random_heap(test, KT4_DIR_CELLS + 1000);

	expect_sorted_drain(test, t, KT4_DIR_CELLS + 1000);
	KUNIT_EXPECT_LE(test, t->capacity, 2 * KT4_CHUNK_CELLS);
}

static void heap_updates_and_removes_anywhere(struct kunit *test)
{
	struct heap_test *t = random_heap(test, 3000);
	unsigned int i;

	for (i = 0; i < 3000; i++) {
		s64 key = random_key(t);

		if (i % 3) {
			kt4_heap_update(&t->heap, t->nodes[i].pos, key);
			KUNIT_ASSERT_EQ(test, kt4_heap_at(&t->heap, t->nodes[i].pos)->key, key);
		} else {
			kt4_pool_remove(&t->heap, &t->capacity, t->nodes[i].pos);
		}
	}
	expect_sorted_drain(test, t, 2000);
}

static void heap_siblings_share_a_cache_line(struct kunit *test)
{
	struct kt4_heap *heap = &random_heap(test, 1000)->heap;
	u32 pos, first;

	for (pos = KT4_ROOT; (first = kt4_heap_first_child(pos)) < kt4_heap_end(heap); pos++) {
		KUNIT_EXPECT_TRUE(test, IS_ALIGNED((unsigned long)kt4_heap_at(heap, first), 64));
		KUNIT_EXPECT_EQ(test, kt4_heap_parent(first), pos);
		KUNIT_EXPECT_EQ(test, kt4_heap_parent(first + 3), pos);
	}
}

static u32 *visits(const struct kt4_heap *heap, u32 pos)
{
	return &container_of(kt4_heap_at(heap, pos)->pos, struct item, pos)->visits;
}

static void heap_walk_is_leaves_first_within_the_horizon(struct kunit *test)
{
	struct kt4_heap *heap = &random_heap(test, 1001)->heap;
	u32 pos;

	for (pos = kt4_heap_walk_first(heap, 500); pos; pos = kt4_heap_walk_next(heap, pos, 500)) {
		++*visits(heap, pos);
		if (pos == KT4_ROOT)
			continue;
		KUNIT_ASSERT_EQ(test, *visits(heap, kt4_heap_parent(pos)), 0);
	}
	for (pos = KT4_ROOT; pos < kt4_heap_end(heap); pos++)
		KUNIT_ASSERT_EQ(test, *visits(heap, pos),
				(u32)(kt4_heap_at(heap, pos)->key <= 500));
}

static void pool_gives_memory_back(struct kunit *test)
{
	unsigned long before = kt4_pool_bytes();
	struct heap_test *t = random_heap(test, 100000);

	KUNIT_EXPECT_GE(test, kt4_pool_bytes(), before + 100000 * 16);
	KUNIT_EXPECT_LE(test, kt4_pool_bytes(), before + 100000 * 17);
	kunit_release_action(test, heap_test_free, t);
	KUNIT_EXPECT_EQ(test, kt4_pool_bytes(), before);
}

static struct kunit_case heap_cases[] = {
	KUNIT_CASE(heap_sorts_every_small_size),
	KUNIT_CASE_SLOW(heap_grows_past_a_directory_and_shrinks),
	KUNIT_CASE(heap_updates_and_removes_anywhere),
	KUNIT_CASE(heap_siblings_share_a_cache_line),
	KUNIT_CASE(heap_walk_is_leaves_first_within_the_horizon),
	KUNIT_CASE(pool_gives_memory_back),
	{}
};

static struct kunit_suite heap_suite = {
	.name = "ktimer4_heap",
	.test_cases = heap_cases,
};

kunit_test_suite(heap_suite);
