// SPDX-License-Identifier: MIT

#include "claim.h"
#include "jump.h"
#include "timer.h"
#include "trim.h"

/* Fill in a ticker's count, and return its next tick. */
static int64_t count_beats(struct kt4_event *event, int64_t period, int64_t now)
{
	int64_t late = now - event->deadline_ns;
	int64_t missed = late < period ? 0 : late / period;

	event->count += missed;
	return time_add(event->deadline_ns + missed * period, period);
}

static __always_inline void claim_unlock(struct kt4_queue *q, kt4_id id, __u64 tag, __u64 when,
					 struct kt4_event *event)
{
	uint32_t number = id_number(q, id);
	struct ktimer4_slot *slot = &q->slots[number];

	describe(event, id, load(&slot->data), when);
	if (tag & TAG_ONCE) {
		kt4__delete_unlock(q, number, tag);
	} else if (tag & TAG_PERIODIC) {
		/* Only shutdown fails a sync, and that ends the timer. */
		kt4__arm_unlock(q, number, tag,
				count_beats(event, q->board->spare[number], queue_clock(q)));
	} else {
		store(&slot->when, KTIMER4_IDLE);
		slot_unlock(q, number, tag & ~TAG_LATE);
	}
}

void kt4__claim_unlock(struct kt4_queue *q, kt4_id id, __u64 tag, __u64 when,
		       struct kt4_event *event)
{
	claim_unlock(q, id, tag, when, event);
}

/* The back end at most undoes the firing, so the lock is enough to keep the deadline still. */
static __always_inline bool claim_locked(struct kt4_queue *q, kt4_id id, __u64 when,
					 struct kt4_event *event)
{
	uint32_t number = id_number(q, id);
	__u64 tag;

	if (slot_lock(q, id, &tag))
		return false;
	if (slot_when(q, number) != when || tag & TAG_CHAN) {
		slot_unlock(q, number, tag);
		return false;
	}
	if (when_is_early(q, when)) {
		kt4__arm_unlock(q, number, tag, when & ~KTIMER4_FIRED);
		return false;
	}
	claim_unlock(q, id, tag, when, event);
	return true;
}

bool kt4__claim_slow(struct kt4_queue *q, kt4_id id, __u64 when, struct kt4_event *event)
{
	return claim_locked(q, id, when, event);
}

static inline struct ktimer4_candidate candidate_at(const struct ktimer4_board *board, __u64 cursor)
{
	const struct ktimer4_candidate *from = &board->ready[cursor & KTIMER4_BATCH_COUNT];

	return (struct ktimer4_candidate){
		.when = load_acquire(&from->when),
		.slot = load_acquire(&from->slot),
	};
}

unsigned int kt4__candidates(const struct kt4_queue *q, struct ktimer4_candidate *to, __u64 *batch)
{
	const struct ktimer4_board *board = q->board;
	unsigned int count = 0;

	if (!queue_limit(q))
		return 0;
	*batch = load_acquire(&board->batch);
	for (__u64 cursor = cursor_in(q, *batch); cursor < *batch; cursor++)
		to[count++] = candidate_at(board, cursor);
	/* If a visit is changing them, a fetch waits for it. */
	return load(&board->batch) == *batch ? count : 0;
}

static bool trim_is_wanted(const struct kt4_queue *q)
{
	return unlikely(queue_limit(q) > KEPT_SLOTS && load(&q->board->trim));
}

/* Whether the board shows that a fetch would find nothing to do. */
static bool board_is_quiet(const struct kt4_queue *q)
{
	int64_t now = queue_clock_watch(q);
	__u64 batch;

	if (!board_is_trusted(q))
		return false;
	/* A batch that is half written looks empty, but the time is then past, or it changes. */
	batch = load_acquire(&q->board->batch);
	return cursor_in(q, batch) == batch && now < load_acquire(&q->board->call) &&
	       load(&q->board->batch) == batch;
}

int kt4__fetch(struct kt4_queue *q, int64_t now, int64_t until)
{
	int count;

	if (now == KT4_NEVER && until <= 0 && board_is_quiet(q))
		return 0;
	/* A fetch does not block while a trim is wanted, so slices and events take turns. */
	do {
		if (trim_is_wanted(q))
			kt4__trim(q);
		count = now != KT4_NEVER ? q->backend->fetch_due(q, now) :
					   q->backend->fetch(q, until);
	} while (!count && until > 0 && queue_clock(q) < until);

	/* There are events, whatever became of the last attempt to claim them. */
	if (count > 0)
		store(&q->cursor, 0);
	return count;
}

/* Returns false if there is no candidate at the cursor, or if its batch has just gone. */
static inline bool next_candidate(const struct kt4_queue *q, struct ktimer4_candidate *found,
				  __u64 *cursor, __u64 *batch, bool solo)
{
	const struct ktimer4_board *board = q->board;

	*batch = load_acquire(&board->batch);
	*cursor = cursor_in(q, *batch);
	if (unlikely(*cursor >= *batch))
		return false;
	*found = candidate_at(board, (*cursor)++);
	/* A slot that fires from now on has a new place among ties. None fires for this time. */
	if (solo && unlikely(slot_when(q, found->slot) != found->when))
		found->when = KTIMER4_FIRED | KT4_NEVER;
	return load(&board->batch) == *batch;
}

static noinline int next_slow(struct kt4_queue *q, struct kt4_event *event, int64_t until)
{
	int ret = events_enter(q, until > 0);
	struct ktimer4_candidate found;
	__u64 cursor, batch;

	while (ret > 0) {
		while (queue_limit(q) && next_candidate(q, &found, &cursor, &batch, q->solo)) {
			bool claimed = claim(q, found.slot, load_acquire(&q->slots[found.slot].tag),
					     found.when, event, q->solo);

			cursor_move(q, cursor, batch);
			if (claimed)
				return 1;
		}
		ret = queue_error(q) ?: kt4__fetch(q, KT4_NEVER, until);
	}
	return ret;
}

static noinline int next_locked(struct kt4_queue *q, struct kt4_event *event, int64_t until,
				uint32_t number, __u64 when, __u64 cursor)
{
	bool claimed = claim_locked(q, tag_id(load(&q->slots[number].tag), number), when, event);

	store(&q->cursor, cursor);
	return claimed ? 1 : next_slow(q, event, until);
}

/* The common case needs no stack frame. The last candidate of a batch is left to next_slow(). */
static __always_inline int next(struct kt4_queue *q, struct kt4_event *event, int64_t until_ns,
				bool solo)
{
	struct ktimer4_candidate found;
	__u64 cursor, batch, tag;

	if (unlikely(!next_candidate(q, &found, &cursor, &batch, solo) || cursor == batch))
		return next_slow(q, event, until_ns);
	tag = load_acquire(&q->slots[found.slot].tag);
	if (unlikely(!claim_fast(q, found.slot, tag, found.when, event, solo)))
		return next_locked(q, event, until_ns, found.slot, found.when, cursor);
	store(&q->cursor, cursor);
	return 1;
}

int kt4_next(struct kt4_queue *q, struct kt4_event *event, int64_t until_ns)
{
	if (likely(slot_is_lockless(q, 0, false)))
		return next(q, event, until_ns, false);
	if (slot_is_lockless(q, 0, true))
		return next(q, event, until_ns, true);
	return next_slow(q, event, until_ns);
}
