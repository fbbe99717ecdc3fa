.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

On the host, ns per operation, 100,000 timers:

==============  ========  =======  =====
subject           extend    churn    arm
==============  ========  =======  =====
ktimer4-inproc      7.24     33.2   76.3
libev               15.5     4.54   33.1
wheel               5.34     4.24   21.1
wheel-us            5.73     3.53   21.2
==============  ========  =======  =====

On the host, ns of CPU time per packet or message:

==============  =========  ===========  ======  ========  =======
subject           gateway    heartbeat    herd    worker    mixed
==============  =========  ===========  ======  ========  =======
ktimer4-inproc         99          109     105       837      257
libev                 127          114    79.9       429      157
wheel                78.4         57.9    30.8       385     79.2
wheel-us             82.9         79.9    67.4     1,164      252
==============  =========  ===========  ======  ========  =======
