.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

The longest delay, in counts:

==============  ==========  =======  =================  ==========
subject             expiry    close    close a million    own loop
==============  ==========  =======  =================  ==========
ktimer4             14,182   17,141             20,384      49,453
ktimer4-loop        18,859      n/a                n/a      56,605
ktimer4-inproc       6,765      n/a                n/a      52,562
ktimer4-plain       16,039   10,036            555,801         n/a
timerfd         40,189,181      n/a                n/a         n/a
posix           67,889,116      n/a                n/a         n/a
io_uring        29,491,448      n/a                n/a         n/a
libuv                6,763      n/a                n/a         n/a
libev                6,164      n/a                n/a      14,146
libevent             6,572      n/a                n/a         n/a
wheel                5,307      n/a                n/a      17,556
wheel-us             7,016      n/a                n/a   5,207,966
lazy                 6,502      n/a                n/a  35,764,387
==============  ==========  =======  =================  ==========
