.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

On the host, ns per operation, 100,000 timers:

===================  ========  =======  =====
subject                extend    churn    arm
===================  ========  =======  =====
ktimer4-inproc           6.09     29.4   28.9
ktimer4-inproc-loop       3.6     4.55   19.4
libev                    12.3     3.84   28.3
wheel                    4.37     3.69   18.3
wheel-us                 4.42     3.31   18.3
===================  ========  =======  =====

On the host, ns of CPU time per packet or message:

=========================  =========  ===========  ======  ========  =======
subject                      gateway    heartbeat    herd    worker    mixed
=========================  =========  ===========  ======  ========  =======
ktimer4-inproc                  52.9           36    67.9       522      139
ktimer4-inproc-loop             43.4         33.6    59.4       526      127
ktimer4-inproc-loop-slack       41.1         18.8    12.3       196     56.9
libev                             69         72.1    63.4       356      117
wheel                             44         42.5    27.6       329     64.3
wheel-us                        47.8         60.5    61.1     1,042      224
=========================  =========  ===========  ======  ========  =======
