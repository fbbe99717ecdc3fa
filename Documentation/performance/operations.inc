.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

Instructions per operation; wake in counts, and memory in bytes per timer:

==============  =========  =========  =========  =====  ========  =========  ======  ========
subject            extend    earlier      churn    arm    expire       wake    beat    memory
==============  =========  =========  =========  =====  ========  =========  ======  ========
ktimer4                46        179        155    154       608      6,830     928      41.5
ktimer4-loop           41        141        101    133       902      9,292   1,180      41.9
ktimer4-inproc         46        179        155    194       501      7,419     824      41.5
ktimer4-plain       1,289      1,485      4,720  2,321       575      7,555     n/a      64.5
timerfd             1,490      1,413      9,265  7,063       608      5,616     n/a       922
posix               2,551      2,472      6,894  4,242     1,551      7,008     n/a       336
io_uring        3,478,821  3,839,451  3,506,299  1,772       856      6,285     n/a       375
libuv                 712      1,794        645    687     1,138  1,010,702     n/a       152
libev                76.7        223        115    211       468      7,714     412      65.4
libevent              284        811        679    574       415  7,023,099     n/a       137
go                    356        534      1,828  2,806     8,482     11,564     n/a       139
wheel                  69       69.1       82.1    138      50.1  1,008,097     132      40.3
wheel-us             69.1       69.1       82.1    138      61.8      5,875     236      40.2
lazy                   18        179         28    131       359      5,944     448      40.2
==============  =========  =========  =========  =====  ========  =========  ======  ========

The same by number of timers:

===========  =========  ======  =======  ===========
operation    subject         1    1,000    1,000,000
===========  =========  ======  =======  ===========
extend       ktimer4      46.1       46           46
extend       libev        58.1     76.6         76.6
extend       wheel-us     86.1     69.2         69.2
earlier      ktimer4       112      123          199
earlier      libev        58.1      150          260
earlier      wheel-us     86.1     69.2         69.2
churn        ktimer4       155      155          155
churn        libev         115      115          115
churn        wheel-us     82.1       82           82
arm          ktimer4    32,359      202          157
arm          libev       7,185      200          207
arm          wheel-us    8,795      136          141
expire       ktimer4     7,936      535          610
expire       libev       7,922      355          519
expire       wheel-us    6,922      100         99.4
wake         ktimer4     6,445    6,591        6,890
wake         libev       7,198    7,494        7,687
wake         wheel-us    5,870    5,874        5,876
===========  =========  ======  =======  ===========
