.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

Where a peer is ahead; (c) saves work by being a millisecond or more coarse:

========================  ==========================================================================
figure                    ktimer4 takes
========================  ==========================================================================
earlier                   2.59 x wheel-us, 2.59 x wheel
churn                     2.15 x wheel-us, 2.15 x wheel, 1.53 x libev
arm                       1.26 x wheel, 1.26 x wheel-us
expire                    12.04 x wheel, 6.94 x wheel-us, 1.46 x libevent, 1.29 x libev
worker                    1.85 x wheel (c), 1.52 x libev (c)
mixed                     1.45 x wheel (c)
wake                      1.37 x timerfd, 1.31 x wheel-us, 1.21 x io_uring, 1.10 x posix
stall                     2.38 x libev, 2.37 x libuv, 2.25 x wheel-us, 2.03 x wheel, 1.87 x libevent
memory                    1.03 x wheel-us, 1.02 x wheel
gateway-heartbeat p99     1.07 x wheel-us
worker p99                1.19 x wheel-us
mixed p99                 1.09 x wheel-us
kernel first arm          1.30 x timer_list (c)
kernel stop, in all       1.54 x timer_list (c), 1.09 x hrtimer
earlier, in all           1.76 x wheel, 1.46 x wheel-us
churn, in all             2.10 x wheel-us, 1.56 x libev, 1.34 x wheel
arm, in all               1.21 x wheel-us
tickers                   7.04 x wheel, 3.93 x wheel-us, 2.25 x libev
event loop held up        3.09 x wheel-us, 2.90 x libev
kernel push again         1.79 x timer_list (c)
callbacks together        1.79 x timer_list (c)
callbacks in order        1.78 x timer_list (c)
callbacks scattered       5.30 x timer_list (c), 2.93 x hrtimer
callbacks' burst length   1.82 x hrtimer, 1.27 x timer_list (c)
callbacks apart           11.45 x timer_list (c), 1.75 x hrtimer
callbacks with slack      2.64 x timer_list (c), 1.44 x hrtimer
extend, native            1.35 x wheel
churn, native             7.56 x wheel, 7.37 x libev
kernel init, native       8.56 x timer_list (c)
kernel first arm, native  2.32 x timer_list (c)
========================  ==========================================================================
