.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

Instructions per call; lateness in counts:

=============================================  =========  ==============  ================  =======
figure                                           ktimer4    ktimer4-loop    ktimer4-inproc    stock
=============================================  =========  ==============  ================  =======
kt4_sleep() / clock_nanosleep(): lateness          5,983           5,983             5,574    5,145
kt4_wait() / read() of a timerfd: lateness         5,893           5,867             5,724    5,428
kt4_wait_fd() / poll(), when ready                 1,606           1,550             1,290    1,218
kt4_next() / poll(), with nothing due                238             257               238      821
kt4_reset() and kt4_due() / timerfd_settime()         64           1,039              67.2    1,183
kt4_query() / timerfd_gettime()                      129             107               129      567
kt4_watchdog_kick() / timer_settime()                128             n/a               n/a    1,217
open, arm and close a queue / a timerfd           80,813          84,210           125,805    5,584
bytes in that queue                               26,685          29,348            30,618      n/a
=============================================  =========  ==============  ================  =======
