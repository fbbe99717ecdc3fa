// SPDX-License-Identifier: MIT
/*
 * A queue inside a libuv loop: one uv_poll_t serves all of its timers.
 *
 *	cc libuv.c -o libuv $(pkg-config --cflags --libs ktimer4 libuv)
 */
#include <err.h>
#include <ktimer4.h>
#include <stdio.h>
#include <uv.h>

#define TIMERS 3

static struct kt4_queue *timers;
static int64_t start;
static int pending;

static int check(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, kt4_strerror(result));
	return result;
}

static void check_uv(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, uv_strerror(result));
}

static void on_timer(void *handle, const struct kt4_event *event)
{
	printf("libuv: the %d ms timer fired after %lld us\n",
	       (int)event->cookie, (long long)(kt4_now() - start) / 1000);
	if (--pending == 0)
		uv_close(handle, NULL);
}

/* One batch a round lets the loop's other handles run.  libuv calls again if more are due. */
static void on_readable(uv_poll_t *handle, int status, int events)
{
	(void)events;
	check_uv(status, "poll");
	check(kt4_dispatch(timers, on_timer, handle, 0), "dispatch");
}

int main(void)
{
	uv_loop_t loop;
	uv_poll_t handle;

	check(kt4_open(&timers, NULL), "open");
	check_uv(uv_loop_init(&loop), "uv_loop_init");
	check_uv(uv_poll_init(&loop, &handle, kt4_fd(timers)), "uv_poll_init");
	check_uv(uv_poll_start(&handle, UV_READABLE, on_readable), "uv_poll_start");

	start = kt4_now();
	for (int ms = 20; pending < TIMERS; ms += 20, pending++)
		check(kt4_after(timers, ms * 1000000LL, ms), "after");
	uv_run(&loop, UV_RUN_DEFAULT);

	/* libuv must have let go of the descriptor before it is closed. */
	check_uv(uv_loop_close(&loop), "uv_loop_close");
	kt4_close(timers);
	return 0;
}
