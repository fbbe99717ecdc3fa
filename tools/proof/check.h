/* SPDX-License-Identifier: GPL-2.0-only */
/* What the programs here share: a seed, and a check that any function can make. */
#ifndef PROOF_CHECK_H
#define PROOF_CHECK_H

#include <stdbool.h>
#include <stdio.h>
#include <time.h>

#include "../selftests/lib/dice.h"

#define CHECK(condition)								\
do {											\
	if (!(condition)) {								\
		fprintf(stderr, "# %s:%d: false: %s\n", __FILE__, __LINE__, #condition);	\
		abort();								\
	}										\
} while (0)

/* Dice from SEED in the environment, or else from a new seed. Either is printed. */
static inline struct dice seeded_dice(void)
{
	const char *given = getenv("SEED");
	unsigned long long seed = given && *given ? strtoull(given, NULL, 0) : (size_t)time(NULL);

	fprintf(stderr, "# SEED=%llu\n", seed);
	return dice_from(seed);
}

static inline bool one_in(struct dice *dice, uint32_t odds)
{
	return odds && !roll(dice, odds);
}

#endif /* PROOF_CHECK_H */
