.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

Instructions per operation:

========================================  =========  ================  =========  ============
figure                                      ktimer4    ktimer4-coarse    hrtimer    timer_list
========================================  =========  ================  =========  ============
set up                                           30               n/a       87.1          35.1
first arming                                    291               n/a        344           224
extend                                         79.4               n/a        569           265
stop and start                                  181               n/a        666           359
stop                                           67.3               n/a        190           134
stop, with the adjust                           208               n/a        190           135
push back                                       168               112        699           180
push back again within a jiffy                 84.1              34.1        714          47.1
callbacks due together                          141               159        152          79.4
callbacks 1 ns apart, armed out of order        419               158        143            79
callbacks 100 µs apart                        1,354               257        772           113
callbacks 100 µs apart, 1 ms slack              326               376        235           138
========================================  =========  ================  =========  ============
