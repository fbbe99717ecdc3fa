// SPDX-License-Identifier: MIT
/*
 * All clocks run at one rate, so a jump shows in the distance between two. Time
 * namespaces leave the wall clock alone, and steps leave the others alone. We cannot
 * tell which of the two has moved, but a false alarm costs a queue only one visit.
 */

#include "fork.h"
#include "jump.h"

/* A sandbox may let its clocks drift apart a little. */
#define LEAST_JUMP_NS	1000000
#define SAMPLE_TRIES	3
#define ROUNDS_PER_VISIT	1024

time_t kt4__looked_at[CLOCK_BOOTTIME + 1];

/* From the other clock, as of the last jump; these change under kt4__process_lock. */
static __aligned_u64 distances[CLOCK_BOOTTIME + 1];

struct sample {
	int64_t time;
	int64_t distance;	/* from the other clock */
	int64_t error;		/* the most by which that is wrong */
};

static struct sample take_sample(clockid_t clock)
{
	clockid_t other = clock == CLOCK_REALTIME ? CLOCK_MONOTONIC : CLOCK_REALTIME;
	struct sample sample;
	int tries = SAMPLE_TRIES;

	do {
		int64_t before = clock_read(other);

		sample.time = clock_read(clock);
		sample.distance = sample.time - before;
		sample.error = clock_read(other) - before;
	} while ((uint64_t)sample.error > LEAST_JUMP_NS && --tries);
	return sample;
}

/* Have the program's loop call the back end, which then sets the board's times afresh. */
static void ask_for_visit(const struct kt4_queue *q)
{
	store(&q->board->call, 0);
	store(&q->board->due, 1);
}

static bool floor_is_ahead(const struct kt4_queue *q, int64_t now)
{
	return queue_limit(q) && load(&q->board->floor) > now;
}

static void tell(struct kt4_queue *q, int64_t now)
{
	/* A watchdog has no board. Told before its next kick, it might lapse on the new clock. */
	if (queue_error(q) || !q->board)
		return;
	if (floor_is_ahead(q, now))
		queue_distrust_board(q);
	q->backend->clock_jumped(q);
	if (queue_limit(q))
		ask_for_visit(q);
}

int64_t kt4__look_for_jump(clockid_t clock)
{
	struct sample sample = take_sample(clock);
	int64_t jump = sample.distance - (int64_t)load(&distances[clock]);

	if (jump < -LEAST_JUMP_NS || jump > LEAST_JUMP_NS + sample.error) {
		int saved_errno = errno;

		/* A signal handler that has interrupted the holder leaves it for later. */
		if (kt4__lock_owner(&kt4__process_lock) == thread_id())
			return sample.time;
		lock(&kt4__process_lock);
		store(&distances[clock], sample.distance);
		for (struct kt4_queue *q = kt4__first_queue(); q; q = q->next) {
			if (q->clock == clock && !load(&q->manual_clock))
				tell(q, sample.time);
		}
		unlock(&kt4__process_lock);
		errno = saved_errno;
	}
	if (load(&kt4__looked_at[clock]) != sample.time / NSEC_PER_SEC)
		store(&kt4__looked_at[clock], sample.time / NSEC_PER_SEC);
	return sample.time;
}

bool kt4__refresh_board(struct kt4_queue *q)
{
	int64_t floor = queue_limit(q) ? load_acquire(&q->board->floor) : 0;

	if (kt4__look_for_jump(q->clock) >= floor)
		return false;
	ask_for_visit(q);
	return true;
}

/*
 * A step forward rings an in-process queue's descriptor, and one that has been undone
 * leaves no other trace. Only a system call could tell a loop that spins on that from one
 * that is busy, so every so many rounds get a visit. The module checks when it is polled.
 */
void kt4__begin_round(struct kt4_queue *q)
{
	uint32_t rounds;

	if (kt4__refresh_board(q) || !q->process || q->clock != CLOCK_REALTIME || !queue_limit(q))
		return;
	rounds = load(&q->rounds) + 1;
	store(&q->rounds, rounds);
	if (rounds % ROUNDS_PER_VISIT == 0)
		ask_for_visit(q);
}
