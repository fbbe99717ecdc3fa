/* SPDX-License-Identifier: MIT */
#ifndef INSPECT_H
#define INSPECT_H

#include <sys/types.h>

/* Print every timer of a process, or exit saying why not. */
void inspect_process(pid_t pid);

#endif /* INSPECT_H */
