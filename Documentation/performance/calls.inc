.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

Instructions per call; lateness in counts:

=============================================  =========  ==============  ================  =======
figure                                           ktimer4    ktimer4-loop    ktimer4-inproc    stock
=============================================  =========  ==============  ================  =======
kt4_sleep() / clock_nanosleep(): lateness          6,092           6,085             5,570    5,145
kt4_wait() / read() of a timerfd: lateness         6,593           6,571             5,729    5,428
kt4_wait_fd() / poll(), when ready                 2,107           2,053             1,297    1,215
kt4_next() / poll(), with nothing due              1,710           1,727               651      819
kt4_reset() and kt4_due() / timerfd_settime()         64           1,004                64    1,185
kt4_query() / timerfd_gettime()                      131             108               131      570
kt4_watchdog_kick() / timer_settime()                128             n/a               n/a    1,217
open, arm and close a queue / a timerfd          116,891         121,108           158,449    5,640
bytes in that queue                               31,048          33,157            33,505      n/a
=============================================  =========  ==============  ================  =======
