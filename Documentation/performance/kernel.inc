.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

Instructions per operation:

========================================  =========  ================  =========  ============
figure                                      ktimer4    ktimer4-coarse    hrtimer    timer_list
========================================  =========  ================  =========  ============
set up                                           30               n/a       87.1          35.1
first arming                                    291               n/a        344           224
extend                                         79.5               n/a        569           265
stop and start                                  181               n/a        667           359
stop                                           67.3               n/a        190           134
stop, with the adjust                           208               n/a        190           135
push back                                       168              49.1        698           180
push back again within a jiffy                 84.1              34.1        714          47.1
callbacks due together                          141               159        152          79.1
callbacks 1 ns apart, armed out of order        420               159        143          79.4
callbacks 100 µs apart                        1,378               255        782           112
callbacks 100 µs apart, 1 ms slack              313               354        222           119
========================================  =========  ================  =========  ============
