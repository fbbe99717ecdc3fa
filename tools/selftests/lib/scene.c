// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "scene.h"
#include "util.h"

void scene_open(struct scene *scene, const struct queue_ops *ops, const struct scene_plan *plan)
{
	*scene = (struct scene){ .plan = *plan, .herd = zalloc(plan->size, sizeof(kt4_id)) };
	if (queue_open(&scene->q, ops, NULL))
		errx(1, "cannot open a queue");
	scene->ahead = new_timer(&scene->q, AHEAD);
	for (size_t i = 0; i < plan->size; i++)
		scene->herd[i] = new_timer(&scene->q, HERD);
	scene->behind = new_timer(&scene->q, BEHIND);

	scene->due[HERD] = kt4_deadline(plan->lead);
	scene->due[AHEAD] = scene->due[HERD] - plan->gap;
	scene->due[BEHIND] = scene->due[HERD] + plan->gap;
}

static void check(int result)
{
	if (result < 0)
		errx(1, "changing a timer: %s", kt4_strerror(result));
}

bool scene_play(struct scene *scene)
{
	const struct scene_plan *plan = &scene->plan;
	struct queue *q = &scene->q;

	if (plan->between)
		check(queue_reset(q, scene->ahead, scene->due[AHEAD]));
	for (size_t i = 0; i < plan->size; i++)
		check(queue_reset(q, scene->herd[i], scene->due[HERD]));
	check(queue_reset(q, scene->behind, scene->due[BEHIND]));

	sleep_until(scene->due[HERD] - plan->notice);
	for (size_t i = 0; i < plan->size; i++)
		check(plan->stopped ? queue_stop(q, scene->herd[i]) :
				      queue_reset(q, scene->herd[i], scene->due[HERD] + HOUR));
	return kt4_now() < scene->due[AHEAD];
}

void scene_record(struct scene *scene, const struct kt4_event *event)
{
	if (event->cookie >= NR_ROLES || event->deadline_ns != scene->due[event->cookie])
		errx(1, "%s: an event has the wrong cookie or deadline", scene_name(scene));
	scene->lateness[event->cookie] = kt4_now() - event->deadline_ns;
	scene->events[event->cookie]++;
}

void scene_close(struct scene *scene)
{
	queue_close(&scene->q);
	free(scene->herd);
}

const char *scene_name(const struct scene *scene)
{
	const struct scene_plan *plan = &scene->plan;
	static char name[80];

	snprintf(name, sizeof(name), "a herd %s %lld ms early, %s",
		 plan->stopped ? "stopped" : "extended", (long long)(plan->notice / MSEC),
		 plan->between ? "between two timers" : "ahead of a timer");
	return name;
}
