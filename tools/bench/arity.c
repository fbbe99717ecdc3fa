// SPDX-License-Identifier: GPL-2.0-only
/*
 * The heap alone, at each arity, with and without siblings aligned to cache lines. The
 * module's is 4-ary-offset. A wider heap is shallower, so a sift moves fewer cells, but
 * going down compares more keys at each level. The offset shows only in native time.
 */
#include <string.h>

#include "heap.h"

#define KEY_RANGE	1000000000

const char *const heap_subjects[] = {
	"2-ary", "2-ary-offset", "4-ary", "4-ary-offset", "8-ary", "8-ary-offset", NULL
};

/* A cache line each, as a timer has. */
static struct {
	_Alignas(64) uint32_t place;
} *timers;

static __always_inline void trial(struct heap heap, size_t arity)
{
	/* A small heap goes round many times, or reading the clock would show. */
	uint32_t size = cell.timers, laps = cell.ops > size ? cell.ops / size : 1;
	int64_t start, push, rekey, key;

	start = now();
	for (uint32_t lap = 0; lap < laps; lap++) {
		for (heap.len = 0; heap.len < size; heap.len++) {
			struct heap_cell moved = { draw(KEY_RANGE), &timers[heap.len].place };

			heap_raise(&heap, arity, heap.len, moved);
		}
	}
	push = now();
	for (uint32_t i = 0; i < cell.ops; i++) {
		struct heap_cell moved = heap.cells[0];

		moved.key += draw(KEY_RANGE);
		heap_replace_top(&heap, arity, moved);
	}
	rekey = now();
	report("heap-push", "cost", (double)(push - start) / laps / size);
	report("heap-rekey", "cost", (double)(rekey - push) / cell.ops);

	for (key = 0; heap.len; heap_pop(&heap, arity)) {
		if (heap.cells[0].key < key || *heap.cells[0].place)
			fail("the heap is out of order");
		key = heap.cells[0].key;
		/* Enough to show, and a million would take longer than the trial. */
		if (size - heap.len > cell.ops / 16)
			break;
	}
}

void run_heap(void)
{
	size_t arity = 2 << cell.variant / 2;
	struct heap heap = heap_make(cell.timers, arity, cell.variant % 2);

	timers = resident(cell.timers, sizeof(*timers));
	memset(heap.cells, 0, cell.timers * sizeof(*heap.cells));
	for (unsigned int i = 0; i < cell.trials; i++) {
		if (arity == 2)
			trial(heap, 2);
		else if (arity == 4)
			trial(heap, 4);
		else
			trial(heap, 8);
	}
}
