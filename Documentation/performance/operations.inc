.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

1,000 timers; instructions per operation, wake in counts:

================  ========  =========  =======  =====  ========  =========  =======
subject             extend    earlier    churn    arm    expire       wake    bytes
================  ========  =========  =======  =====  ========  =========  =======
ktimer4                 41       61.9      165    310       408      6,764      106
ktimer4-batch          n/a        n/a      n/a    363       n/a        n/a      n/a
ktimer4-dispatch       n/a        n/a      n/a    n/a       404      6,812      n/a
ktimer4-inproc          41      1,673      165    621       381      7,348      106
ktimer4-plain        1,487      2,190    5,145  2,546       625      9,201     77.8
timerfd              1,380      1,358    9,105  6,736       610      5,722      909
posix                1,375      1,348    4,813  3,117     1,610      7,114      344
io_uring            36,485     36,216   37,126  1,724       648      6,380      471
libuv                  494      1,031      427    577       664  1,010,226      176
libev                 76.7        150      115    207       362      7,493     81.9
libevent               284        553      679    574       422  7,022,791      152
go                     349        523    1,474  1,347     7,261     11,076      376
lazy                    18        117     28.2    128       230      5,889     49.2
================  ========  =========  =======  =====  ========  =========  =======

100,000 timers; instructions per operation, wake in counts:

================  =========  =========  =========  =====  ========  =========  =======
subject              extend    earlier      churn    arm    expire       wake    bytes
================  =========  =========  =========  =====  ========  =========  =======
ktimer4                  41       80.2        165    253       507      6,877     57.4
ktimer4-batch           n/a        n/a        n/a    260       n/a        n/a      n/a
ktimer4-dispatch        n/a        n/a        n/a    n/a       504      6,925      n/a
ktimer4-inproc           41      1,739        165    587       472      7,363     52.8
ktimer4-plain         1,510      2,256      5,146  2,548       709      9,222     71.4
timerfd               1,481      1,414      9,253  7,049       608      5,613      922
posix                 2,539      2,480      6,859  4,235     1,551      7,008      336
io_uring          3,478,803  3,839,408  3,506,482  1,774       856      6,282      375
libuv                   711      1,794        645    687     1,138  1,011,059      152
libev                  76.8        223        115    211       470      7,610     65.3
libevent                284        812        679    579       415  7,023,122      137
go                      359        534      1,749  2,814     8,466     11,569      139
lazy                     18        179         28    131       359      5,944     40.2
================  =========  =========  =========  =====  ========  =========  =======

1,000,000 timers; instructions per operation, wake in counts:

==============  ========  =========  =======  =====  ========  ======  =======
subject           extend    earlier    churn    arm    expire    wake    bytes
==============  ========  =========  =======  =====  ========  ======  =======
ktimer4               41       95.8      166    255       560   6,935     56.6
ktimer4-inproc        41      1,773      165    587       525   7,410     52.2
libev               76.8        260      115    207       519   7,679     64.2
lazy                  18        211       28    132       428   5,989     40.1
==============  ========  =========  =======  =====  ========  ======  =======

System calls per operation, 100,000 timers:

================  ========  =========  =======  =======  ======
subject             extend    earlier    churn      arm    tick
================  ========  =========  =======  =======  ======
ktimer4                  0      1e-05        0  0.00071  0.0158
ktimer4-batch          n/a        n/a      n/a  0.00055  0.0157
ktimer4-dispatch       n/a        n/a      n/a      n/a  0.0158
ktimer4-inproc           0          1        0  0.00017   4e-05
ktimer4-plain            1          1        4        2     n/a
timerfd                  1          1        5        3     n/a
posix                    1          1        4        2     n/a
io_uring               n/a        n/a      n/a  0.00391     n/a
libuv                    0          0        0        0     n/a
libev                    0          0        0    5e-05   2e-05
libevent                 0          0        0    4e-05     n/a
lazy                     0          0        0        0   2e-05
================  ========  =========  =======  =======  ======
