.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

The library, in ns per operation, packet or message:

=========================  ========  =======  =====  =========  ===========  ======  ========  =======
subject                      extend    churn    arm    gateway    heartbeat    herd    worker    mixed
=========================  ========  =======  =====  =========  ===========  ======  ========  =======
ktimer4-inproc                 7.56       30   33.9       84.5         49.4    71.9       687      180
ktimer4-inproc-loop            4.56     4.36   24.6         71         45.8    65.1       678      167
ktimer4-inproc-loop-slack       n/a      n/a    n/a       68.5         29.5    15.4       322     95.6
libev                          14.8      4.8   32.5        117         98.1    75.6       474      156
wheel                          4.95     3.93   21.3       73.4         53.2    34.1       399     75.3
wheel-us                       5.02     3.01   21.5       75.3         71.2    64.7     1,166      240
=========================  ========  =======  =====  =========  ===========  ======  ========  =======

The kernel API, in ns:

==============  =========  =========  ============
figure            ktimer4    hrtimer    timer_list
==============  =========  =========  ============
set up               23.2       27.6          2.09
first arming          113        185            36
extend                 10        124          45.4
stop and start       82.8        188          78.7
stop                  134        184           118
==============  =========  =========  ============
