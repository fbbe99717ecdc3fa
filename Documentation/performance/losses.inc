.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

Each figure above in which a default ktimer4 is a tenth or more behind a peer:

=============  =========================================  ===========  ================
table          figure                                     best peer      ktimer4 / peer
=============  =========================================  ===========  ================
job cost       worker                                     wheel                     1.8
job cost       mixed                                      wheel                     1.3
job lateness   worker                                     wheel-us                  1.2
job lateness   mixed                                      wheel-us                  1.1
operation      earlier                                    wheel                     2.6
operation      churn                                      wheel                     1.9
operation      arm                                        wheel                     1.1
operation      expire                                     wheel                    12.1
operation      wake                                       timerfd                   1.2
operation      beat                                       wheel                     7.0
call           kt4_sleep() / clock_nanosleep(): lateness  stock                     1.2
call           kt4_wait_fd() / poll(), when ready         stock                     1.3
call           open, arm and close a queue / a timerfd    stock                    14.7
socket         lateness of the return                     io_uring                  2.6
socket         set and remove a deadline                  thread                   31.2
socket         a new deadline for each receive            thread                    2.5
stall          expiry                                     wheel                     2.6
stall          own loop                                   libev                     3.7
kernel         first arming                               timer_list                1.3
kernel         stop, with the adjust                      timer_list                1.5
kernel         push back again within a jiffy             timer_list                1.8
kernel         callbacks due together                     timer_list                1.8
kernel         callbacks 1 ns apart, armed out of order   timer_list                5.3
kernel         callbacks 100 µs apart                     timer_list               11.7
kernel         callbacks 100 µs apart, 1 ms slack         timer_list                2.4
native         extend                                     wheel                     1.5
native         churn                                      wheel-us                  9.9
native         arm                                        wheel                     1.6
native         gateway                                    wheel                     1.2
native         herd                                       wheel                     2.1
native         worker                                     wheel                     1.7
native         mixed                                      wheel                     2.4
native kernel  set up                                     timer_list               11.1
native kernel  first arming                               timer_list                3.2
native kernel  stop                                       timer_list                1.1
=============  =========================================  ===========  ================
