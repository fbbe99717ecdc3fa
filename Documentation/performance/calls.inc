.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

Instructions per call; lateness in counts:

=============================================  =========  ==============  ================  =======
figure                                           ktimer4    ktimer4-loop    ktimer4-inproc    stock
=============================================  =========  ==============  ================  =======
kt4_sleep() / clock_nanosleep(): lateness          5,983           5,976             5,574    5,145
kt4_wait() / read() of a timerfd: lateness         5,887           5,867             5,724    5,428
kt4_wait_fd() / poll(), when ready                 1,627           1,551             1,293    1,218
kt4_next() / poll(), with nothing due                238             257               238      819
kt4_reset() and kt4_due() / timerfd_settime()         64           1,039                64    1,185
kt4_query() / timerfd_gettime()                      129             107               129      567
kt4_watchdog_kick() / timer_settime()                128             n/a               n/a    1,220
open, arm and close a queue / a timerfd           82,647          86,762           126,601    5,640
bytes in that queue                               28,447          31,068            30,700      n/a
=============================================  =========  ==============  ================  =======
