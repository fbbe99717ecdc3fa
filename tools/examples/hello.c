// SPDX-License-Identifier: MIT
/* Two timers: one is pushed back and fires, the other is stopped in time. */

#include <ktimer4.h>
#include <stdio.h>
#include <stdlib.h>

#define MS 1000000LL

static int check(int result)
{
	if (result < 0) {
		fprintf(stderr, "hello: %s\n", kt4_strerror(result));
		exit(1);
	}
	return result;
}

int main(void)
{
	int64_t start = kt4_now();
	struct kt4_event event;
	struct kt4_queue *q;
	kt4_id idle, reply;

	/* Where the module is not loaded, the timers run in this process. */
	check(kt4_open(&q, &(struct kt4_options){ .flags = KT4_FALLBACK }));
	check(kt4_create(q, 1, &idle));
	check(kt4_create(q, 2, &reply));
	check(kt4_reset(q, idle, start + 100 * MS));
	check(kt4_reset(q, reply, start + 150 * MS));

	/* Neither of these needs a system call. */
	check(kt4_reset(q, idle, start + 200 * MS));
	if (check(kt4_stop(q, reply)))
		printf("timer 2 was stopped in time\n");

	check(kt4_next(q, &event, KT4_NEVER));
	printf("timer %d was due at %lld ms\n", (int)event.cookie,
	       (event.deadline_ns - start) / MS);
	kt4_close(q);
	return 0;
}
