.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

Instructions per operation:

========================================  =========  ================  =========  ============
figure                                      ktimer4    ktimer4-coarse    hrtimer    timer_list
========================================  =========  ================  =========  ============
set up                                         30.1               n/a       87.1          35.1
first arming                                    291               n/a        344           224
extend                                         79.5               n/a        569           265
stop and start                                  181               n/a        666           359
stop                                           67.3               n/a        190           134
stop, with the adjust                           208               n/a        190           135
push back                                       168               114        698           180
push back again within a jiffy                 84.1              34.1        714          47.1
callbacks due together                          141               159        152          79.4
callbacks 1 ns apart, armed out of order        420               158        143          78.9
callbacks 100 µs apart                        1,364               252        772           116
callbacks 100 µs apart, 1 ms slack              325               372        237           136
========================================  =========  ================  =========  ============
