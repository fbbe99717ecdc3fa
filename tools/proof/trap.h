/* SPDX-License-Identifier: GPL-2.0-only */
/* Run a function in a signal handler after each instruction, by the trap flag of x86-64. */
#ifndef PROOF_TRAP_H
#define PROOF_TRAP_H

#include <stdbool.h>

/* @after_each returns whether to go on stepping. This returns false if the CPU cannot. */
bool trap_install(bool (*after_each)(void));
/* Returns whether it was on. */
bool trap_set(bool on);

#endif /* PROOF_TRAP_H */
