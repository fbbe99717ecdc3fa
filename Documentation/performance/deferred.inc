.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

The caller's instructions, and those in all, per operation:

==============  ========  ========  ========  =========  ========  =======  ========  =====  ========
subject           extend    in all    marked    earlier    in all    churn    in all    arm    in all
==============  ========  ========  ========  =========  ========  =======  ========  =====  ========
ktimer4               41       120      59.1       80.2       295      165       168    253       439
ktimer4-batch        n/a       n/a       n/a        n/a       n/a      n/a       n/a    260       445
ktimer4-inproc        41       600        41      1,739     1,737      165       168    587       586
ktimer4-plain      1,510     1,525       n/a      2,256     2,214    5,146     5,149  2,548     2,548
libev               76.8      94.1       n/a        223       222      115       117    211       211
lazy                  18       376       n/a        179       179       28      30.8    131       130
==============  ========  ========  ========  =========  ========  =======  ========  =====  ========

Tickers that come due together, instructions per tick:

================  =================  ========
subject             take and re-arm    in all
================  =================  ========
ktimer4                         773       956
ktimer4-batch                   636       817
ktimer4-dispatch                745       928
ktimer4-inproc                1,076     1,077
libev                           411       412
lazy                            447       448
================  =================  ========

The longest round of a busy event loop, in counts:

==============  ================
subject           100,000 timers
==============  ================
ktimer4                   75,794
ktimer4-inproc         5,456,552
libev                     14,932
lazy                  35,753,847
==============  ================
