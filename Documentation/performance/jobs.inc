.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

Instructions per packet or message:

==================  =========  ===========  ======  ========  =======
subject               gateway    heartbeat    herd    worker    mixed
==================  =========  ===========  ======  ========  =======
ktimer4                    47         88.2     131       880      320
ktimer4-loop             42.5         86.2     127       888      293
ktimer4-loop-slack       40.4         72.3    88.6       545      220
ktimer4-inproc           47.3         90.4     140       828      312
ktimer4-plain           1,333          n/a     n/a     4,354      n/a
timerfd                 1,597          n/a     n/a     9,946      n/a
posix                     n/a          n/a     n/a     5,826      n/a
libuv                     721          n/a     n/a     1,345      n/a
libev                    80.4          200     266       597      382
libevent                  295          411     513       938      911
go                        505        1,493   1,924     6,121    5,045
wheel                    71.8          194     199       488      245
wheel-us                 72.9          134     158     1,285      379
lazy                     34.2          208     323       992      264
==================  =========  ===========  ======  ========  =======

99th percentile of lateness, in counts:

==================  =========  ===========  ===========  =========  ==========
subject               gateway    heartbeat         herd     worker       mixed
==================  =========  ===========  ===========  =========  ==========
ktimer4                13,365       10,741       10,063     14,819      12,571
ktimer4-loop           12,377       10,837        9,463     16,513      12,148
ktimer4-loop-slack  1,010,197    1,010,599    1,031,223  1,016,423   1,010,918
ktimer4-inproc         12,057        8,953        7,756     12,363      10,669
ktimer4-plain         345,890          n/a          n/a     73,829         n/a
timerfd               389,097          n/a          n/a    205,034         n/a
posix                     n/a          n/a          n/a    100,841         n/a
libuv               1,762,756          n/a          n/a  1,820,338         n/a
libev                 985,585      995,487    1,012,219    988,263     989,621
libevent              827,340    4,434,788    8,679,926  4,422,150   8,578,973
go                  3,164,232    2,163,368  112,170,417  1,039,805  15,422,585
wheel               1,879,571    1,853,932    1,812,405  1,804,425   1,833,592
wheel-us               16,968       10,108       11,956     12,342      11,392
lazy                   10,667       22,382        9,181     17,100       8,406
==================  =========  ===========  ===========  =========  ==========

io_uring: cannot keep up with the traffic.
