// SPDX-License-Identifier: MIT
/* Handing out events one at a time, from the candidates of the last fetch. */

#include "claim.h"

/* Another thread may be writing @candidate, or may not have written it yet. */
static inline bool claim_candidate(struct kt4_queue *q, const struct ktimer4_candidate *candidate,
				   struct kt4_event *event)
{
	uint32_t number = load(&candidate->slot);
	__u64 when = load(&candidate->when);

	return likely(number < queue_limit(q) && when & KTIMER4_FIRED) &&
	       claim(q, number, load_acquire(&q->slots[number].tag), when, event);
}

static noinline int fetch_and_claim(struct kt4_queue *q, struct kt4_event *event, int64_t until)
{
	struct ktimer4_candidate found[KTIMER4_FETCH_MAX];
	int count, i;

	do {
		count = fetch(q, found, until);
		if (count <= 0)
			return count;
		for (i = 0; i < count && !claim_candidate(q, &found[i], event);)
			i++;
	} while (i == count);

	for (int rest = ++i; rest < count; rest++) {
		store(&q->candidates[rest].when, found[rest].when);
		store(&q->candidates[rest].slot, found[rest].slot);
	}
	store(&q->next_candidate, i);
	store(&q->nr_candidates, count);
	return 1;
}

int kt4_next(struct kt4_queue *q, struct kt4_event *event, int64_t until_ns)
{
	uint32_t next;

	while ((next = load(&q->next_candidate)) < load(&q->nr_candidates)) {
		store(&q->next_candidate, next + 1);
		if (likely(claim_candidate(q, &q->candidates[next], event)))
			return 1;
	}
	return fetch_and_claim(q, event, until_ns);
}
