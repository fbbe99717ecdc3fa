/* SPDX-License-Identifier: GPL-2.0-only */
/* For tests that count what is in a queue's heap. As in util.h, a failure ends the process. */
#ifndef SELFTESTS_HEAPS_H
#define SELFTESTS_HEAPS_H

#include "queue.h"

/* Give a plain queue's adjust a slice, by a call on a timer that is not due. Returns true. */
bool lend_a_slice(const struct queue *q, kt4_id id);

#endif /* SELFTESTS_HEAPS_H */
