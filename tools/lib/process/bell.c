// SPDX-License-Identifier: MIT

#include <stdlib.h>
#include <sys/param.h>

#include "bell.h"

/* Each so many bells let all take one more listener: 8 threads get 8 bells, and 800 get 80. */
#define BELLS_PER_LISTENER	8

static struct bell *find_room(struct bells *bells, int64_t now)
{
	struct bell *bell;

	for (bell = &bells->first; bell; bell = bell->next) {
		if (!bell->listeners || (bell->alarm.time > now &&
					 bell->listeners <= bells->others / BELLS_PER_LISTENER))
			break;
	}
	return bell;
}

static struct bell *add_bell(struct bells *bells)
{
	struct bell *bell = calloc(1, sizeof(*bell));

	if (!bell || kt4__alarm_open(&bell->alarm, bells->clock)) {
		free(bell);
		return NULL;
	}
	bell->next = bells->first.next;
	bells->first.next = bell;
	bells->others++;
	return bell;
}

struct bell *kt4__bell_join(struct bells *bells, int64_t time, int64_t now)
{
	struct bell *bell = find_room(bells, now) ?: add_bell(bells);

	if (!bell)
		return NULL;
	/* A doubted bell is set again, but not later than its other listeners need. */
	if (bell->listeners++)
		time = MIN(time, bell->alarm.time);
	if ((bell->alarm.time > now && bell->alarm.time <= time && !load(&bell->alarm.doubted)) ||
	    !kt4__alarm_set(&bell->alarm, time))
		return bell;
	kt4__bell_leave(bells, bell);
	return NULL;
}

void kt4__bell_leave(struct bells *bells, struct bell *bell)
{
	struct bell *before = &bells->first;

	if (--bell->listeners || bell == before)
		return;
	while (before->next != bell)
		before = before->next;
	before->next = bell->next;
	bells->others--;
	kt4__alarm_close(&bell->alarm);
	free(bell);
}
