.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

The library, in ns per operation, packet or message:

=========================  ========  =======  =====  =========  ===========  ======  ========  =======
subject                      extend    churn    arm    gateway    heartbeat    herd    worker    mixed
=========================  ========  =======  =====  =========  ===========  ======  ========  =======
ktimer4-inproc                 6.09     29.4   28.9       52.9           36    67.9       522      139
ktimer4-inproc-loop             3.6     4.55   19.4       43.4         33.6    59.4       526      127
ktimer4-inproc-loop-slack       n/a      n/a    n/a       41.1         18.8    12.3       196     56.9
libev                          12.3     3.84   28.3         69         72.1    63.4       356      117
wheel                          4.37     3.69   18.3         44         42.5    27.6       329     64.3
wheel-us                       4.42     3.31   18.3       47.8         60.5    61.1     1,042      224
=========================  ========  =======  =====  =========  ===========  ======  ========  =======

The kernel API, in ns:

==============  =========  =========  ============
figure            ktimer4    hrtimer    timer_list
==============  =========  =========  ============
set up               17.2       20.7          2.01
first arming         80.6        166          34.7
extend               6.56        114          43.5
stop and start       67.6        168          75.3
stop                 38.6        107          70.5
==============  =========  =========  ============
