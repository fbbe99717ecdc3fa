.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

Targets, at 100,000 timers unless stated:

========================================  ========================  ==========  =========  ==========
figure                                    target                    required    verdict      measured
========================================  ========================  ==========  =========  ==========
gateway, ktimer4                          <= 0.7 x wheel-us         yes         met              0.65
gateway-heartbeat, ktimer4                <= 0.75 x wheel-us        yes         met             0.677
gateway-herd, ktimer4                     <= 1 x wheel-us           yes         met             0.836
worker, ktimer4                           <= 0.7 x wheel-us         yes         MISSED          0.706
mixed, ktimer4                            <= 0.9 x wheel-us         yes         MISSED          0.908
gateway, ktimer4                          <= 1.2 x ktimer4-inproc   yes         met             0.997
gateway-heartbeat, ktimer4                <= 1.2 x ktimer4-inproc   yes         met             0.986
gateway-herd, ktimer4                     <= 1.2 x ktimer4-inproc   yes         met             0.956
worker, ktimer4                           <= 1.2 x ktimer4-inproc   yes         met              1.07
mixed, ktimer4                            <= 1.2 x ktimer4-inproc   yes         met              1.03
gateway, ktimer4-loop                     <= 0.5 x wheel-us         yes         MISSED          0.582
gateway-heartbeat, ktimer4-loop           <= 0.55 x wheel-us        yes         MISSED          0.645
gateway-herd, ktimer4-loop                <= 0.8 x wheel-us         yes         met             0.768
worker, ktimer4-loop                      <= 0.6 x wheel-us         yes         MISSED          0.696
mixed, ktimer4-loop                       <= 0.7 x wheel-us         yes         MISSED          0.777
gateway, ktimer4-loop-slack               <= 0.5 x libev or wheel   yes         MISSED          0.562
gateway-heartbeat, ktimer4-loop-slack     <= 0.35 x libev or wheel  yes         MISSED          0.371
gateway-herd, ktimer4-loop-slack          <= 0.45 x libev or wheel  yes         met             0.383
worker, ktimer4-loop-slack                <= 0.8 x libev or wheel   yes         MISSED           1.12
mixed, ktimer4-loop-slack                 <= 0.8 x libev or wheel   yes         MISSED          0.927
p99 in the worst job, ktimer4-loop-slack  <= 1.05 x libev           yes         met              1.03
gateway: p99                              <= 1 x 0.2.0              yes         MISSED           1.04
gateway-heartbeat: p99                    <= 1 x 0.2.0              yes         met             0.979
gateway-herd: p99                         <= 1 x 0.2.0              yes         met                 1
worker: p99                               <= 1 x 0.2.0              yes         met             0.978
mixed: p99                                <= 1 x 0.2.0              yes         met             0.966
extend                                    <= 41 instructions        no          MISSED             46
extend, armed lately                      <= 59 instructions        no          met                46
arm, in all                               <= 0.6 x 0.2.0            no          met             0.386
expire                                    <= 1.1 x 0.2.0            no          MISSED           1.19
the worst job, at 1                       <= 1.1 x 0.2.0            no          MISSED           1.22
expire, at 1                              <= 1.1 x 0.2.0            no          met             0.694
wake, at 1                                <= 1.1 x 0.2.0            no          MISSED           1.12
the worst job, at 1,000                   <= 1.1 x 0.2.0            no          met             0.965
expire, at 1,000                          <= 1.1 x 0.2.0            no          MISSED           1.31
wake, at 1,000                            <= 1.1 x 0.2.0            no          MISSED            1.1
the worst job, at 1,000,000               <= 1.1 x 0.2.0            no          met             0.923
expire, at 1,000,000                      <= 1.1 x 0.2.0            no          met              1.08
wake, at 1,000,000                        <= 1.1 x 0.2.0            no          MISSED           1.12
socket: return after deadline             <= 50,000 counts          yes         met            33,158
socket: bind, arm and delete              < 5,000 counts            yes         met             4,653
socket: extend                            <= 1 x any channel        yes         met                 1
tickers, ktimer4-loop                     <= 1 x ktimer4            no          MISSED           1.27
tickers, ktimer4-loop                     <= 1 x libev              no          MISSED           2.87
expire, ktimer4-loop                      <= 1 x ktimer4            no          MISSED           1.49
expire, ktimer4-loop                      <= 1 x libev              no          MISSED           1.92
extend, one thread, native time           <= 0.5 x libev or wheel   no          MISSED          0.824
churn, one thread, native time            <= 0.8 x libev or wheel   no          MISSED           1.23
arm, one thread, native time              <= 0.8 x libev or wheel   no          MISSED           1.06
extend: system calls                      <= 0 per operation        yes         met                 0
extend, armed lately: system calls        <= 0 per operation        yes         met                 0
churn: system calls                       <= 0 per operation        yes         met                 0
arm: system calls                         < 0.001 per operation     yes         met           0.00071
earlier: system calls                     < 0.001 per operation     yes         met                 0
tickers: system calls                     < 0.05 per operation      yes         met            0.0156
churn                                     <= 1.2 x libev            no          MISSED           1.53
arm, batch call                           <= 0.7 x libuv            no          met             0.266
tickers                                   <= 1.2 x ktimer4-batch    no          MISSED           1.29
tickers, in all                           <= 1.2 x ktimer4-batch    no          MISSED           1.29
wake                                      <= 1.1 x timerfd          no          MISSED           1.37
stall                                     <= 25,000 counts          yes         met            15,533
stall, a million                          <= 25,000 counts          yes         met            17,645
stall in a forced adjust                  <= 0.002 x timerfd        yes         met          0.000213
stall in a forced adjust, a million       <= 0.002 x timerfd        yes         met          0.000239
stall in close                            <= 0.002 x timerfd        no          met          0.000427
stall in close, a million                 <= 0.002 x timerfd        no          met          0.000484
stall in close, plain                     <= 0.002 x timerfd        no          met          0.000148
stall in close, plain, a million          <= 0.002 x timerfd        no          MISSED         0.0165
event loop held up                        < 100,000 counts          no          met            52,422
event loop held up, in the jobs           < 100,000 counts          no          met            51,446
memory                                    <= 42 bytes a timer       yes         met              41.2
memory, with periods                      <= 42 bytes a timer       yes         met              41.6
kernel init                               <= 1 x timer_list         no          met             0.856
kernel extend                             <= 0.5 x timer_list       no          met             0.299
kernel stop                               <= 0.5 x timer_list       no          MISSED          0.502
kernel start + stop                       <= 0.5 x timer_list       no          MISSED          0.505
kernel first arm                          <= 1 x hrtimer            no          met             0.848
kernel push from now, a thousand          <= 0.55 x timer_list      no          met             0.471
coarse push from now, a thousand          <= 0.55 x timer_list      no          met             0.221
coarse push within a jiffy, a thousand    <= 1 x timer_list         no          met             0.724
coarse push after 5 s, a thousand         <= 0.55 x timer_list      no          met             0.482
kernel push from now                      <= 0.55 x timer_list      no          MISSED          0.933
coarse push from now                      <= 0.55 x timer_list      no          met             0.272
coarse push within a jiffy                <= 1 x timer_list         no          met             0.724
coarse push after 5 s                     <= 0.55 x timer_list      no          met              0.48
callbacks due together                    <= 1 x hrtimer            no          met             0.929
callbacks in order                        <= 1.25 x hrtimer         no          met             0.927
callbacks scattered                       <= 2.5 x hrtimer          no          MISSED           2.93
callbacks apart                           <= 1.6 x hrtimer          no          MISSED           1.75
callbacks apart, with slack               <= 0.6 x hrtimer          no          met             0.393
two cores, queues                         >= 1.8 x one core         no          met              2.02
two cores, kernel                         >= 1.8 x one core         no          met              1.96
two threads, one queue                    >= 1.5 x one thread       no          met              1.74
========================================  ========================  ==========  =========  ==========
