/* SPDX-License-Identifier: GPL-2.0-only */
/* Break into a function at a chosen instruction, by single-stepping it. */
#ifndef SELFTESTS_STEP_H
#define SELFTESTS_STEP_H

#include <stdbool.h>

/*
 * Call @fn, and after @steps instructions call @intruder from a signal handler in the
 * same thread. Both get @arg. Returns false if @fn ended first. One thread at a time.
 */
bool interrupt_after(int steps, void (*fn)(void *arg), void (*intruder)(void *arg), void *arg);

/* Only on x86 can a program step itself. */
bool can_step(void);

#endif /* SELFTESTS_STEP_H */
