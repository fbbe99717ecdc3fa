/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_KEYED_H
#define KT4_KEYED_H

#include "schedule/schedule.h"

kt4_leaf_fn kt4_keyed_leaf;
u64 kt4_keyed_sync(struct kt4_schedule *s, u32 number, s64 now);

#endif /* KT4_KEYED_H */
