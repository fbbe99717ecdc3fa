/* SPDX-License-Identifier: MIT */
/* The two calls that the port adds to libuv's src/unix/loop.c. */
#ifndef LIBUV_PORT_H
#define LIBUV_PORT_H

struct uv_loop_s;

int uv__timers_fork(struct uv_loop_s *loop);
void uv__timers_close(struct uv_loop_s *loop);

#endif /* LIBUV_PORT_H */
