/* SPDX-License-Identifier: MIT */
/* Stopping short of a memory cgroup's limit. */
#ifndef KT4_CGROUP_H
#define KT4_CGROUP_H

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)
/* Call before adding @bytes to a queue. Returns false if they would all but fill a cgroup. */
bool kt4__cgroup_has_room(size_t bytes);
#pragma GCC visibility pop

#endif /* KT4_CGROUP_H */
