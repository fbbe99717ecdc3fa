.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

The longest delay, in counts:

==============  ==========  =======  =================  ==========
subject             expiry    close    close a million    own loop
==============  ==========  =======  =================  ==========
ktimer4             13,805   16,688             20,384      52,657
ktimer4-loop        20,526      n/a                n/a      56,612
ktimer4-inproc       6,548      n/a                n/a      52,602
ktimer4-plain       15,817    6,012            595,067         n/a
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
