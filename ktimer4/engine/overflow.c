// SPDX-License-Identifier: GPL-2.0-only
/*
 * Timers in the order of their keys, in a tree that needs no memory of its own.
 *
 * It is a treap: each timer outranks those below it, and ranks are hashes, so the tree is
 * as shallow as if the timers had come in random order. An rbtree would cost every timer
 * a third pointer, for what is used only when memory runs out.
 */

#include <linux/jhash.h>

#include "engine/overflow.h"

static u32 rank(const struct ktimer4 *timer)
{
	return jhash(&timer, sizeof(timer), 0);
}

static bool before(const struct ktimer4 *a, const struct ktimer4 *b)
{
	return a->key < b->key || (a->key == b->key && a < b);
}

void kt4_overflow_add(struct ktimer4 **root, struct ktimer4 *timer)
{
	struct ktimer4 **link = root, **ends[2] = { &timer->child[0], &timer->child[1] }, *rest;

	while (*link && rank(*link) >= rank(timer))
		link = &(*link)->child[before(*link, timer)];

	/* Split what was there into the timers before it and those after. */
	for (rest = *link; rest;) {
		bool side = before(timer, rest);

		*ends[side] = rest;
		ends[side] = &rest->child[!side];
		rest = rest->child[!side];
	}
	*ends[0] = NULL;
	*ends[1] = NULL;
	*link = timer;
}

/* @timer must still have the key with which it was added. */
void kt4_overflow_remove(struct ktimer4 **root, struct ktimer4 *timer)
{
	struct ktimer4 **link = root, *halves[2] = { timer->child[0], timer->child[1] };

	while (*link != timer)
		link = &(*link)->child[before(*link, timer)];

	while (halves[0] && halves[1]) {
		bool side = rank(halves[1]) > rank(halves[0]);

		*link = halves[side];
		link = &halves[side]->child[!side];
		halves[side] = *link;
	}
	*link = halves[0] ?: halves[1];
}

/* The timer after @timer, or with NULL the first; NULL if there is none. */
struct ktimer4 *kt4_overflow_next(struct ktimer4 *root, const struct ktimer4 *timer)
{
	struct ktimer4 *next = NULL;

	while (root) {
		bool later = !timer || before(timer, root);

		if (later)
			next = root;
		root = root->child[!later];
	}
	return next;
}
