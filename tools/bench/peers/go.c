// SPDX-License-Identifier: GPL-2.0-only
/*
 * Go's own timers. A call through cgo would cost more than the timer does, so a
 * job's calls are only written down here, and bench-go replays them.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "peer.h"

/* These two are also in go/replay.go. */
enum action { BURST, ADD, MOVE, REMOVE };

struct record {
	uint32_t action;
	uint32_t timer;
	int64_t time;		/* from the job's start */
};

static FILE *script;
static uint32_t numbers;
static int64_t origin;

static void note(enum action action, uint32_t timer, int64_t time)
{
	struct record record = { action, timer, time - origin };

	fwrite_unlocked(&record, sizeof(record), 1, script);
}

static void go_open(uint32_t capacity)
{
	numbers = capacity;
	script = fdopen(SYS(memfd_create("script", 0)), "w");
	origin = now();
}

static void go_add(uint32_t timer, union stamp when)
{
	note(ADD, timer, when.ns);
}

static void go_move(uint32_t timer, union stamp when)
{
	note(MOVE, timer, when.ns);
}

static void go_remove(uint32_t timer)
{
	note(REMOVE, timer, origin);
}

void go_note_burst(int64_t time)
{
	note(BURST, 0, time);
}

/* bench-go takes over the cell, and prints its figures. */
static _Noreturn void become_go(uint64_t ops, uint32_t expiries)
{
	char args[4][24];

	sprintf(args[0], "%u", cell.timers);
	sprintf(args[1], "%llu", (unsigned long long)ops);
	sprintf(args[2], "%u", numbers);
	sprintf(args[3], "%u", expiries);
	execlp("bench-go", "bench-go", wanted_list(), args[0], args[1], args[2], args[3], NULL);
	give_up("needs bench-go, which tools/bench/run builds");
}

void go_replay(uint64_t units, uint32_t expiries)
{
	if (fflush(script))
		call_failed("writing the script", errno);
	SYS(dup2(fileno(script), STDIN_FILENO));
	become_go(units, expiries);
}

void run_go_operations(void)
{
	become_go(cell.ops, 0);
}

const struct peer go_peer = {
	.open = go_open,
	.add = go_add,
	.move = go_move,
	.remove = go_remove,
};
