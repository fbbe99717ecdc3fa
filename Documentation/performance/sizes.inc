.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

A default queue by number of timers; instructions for each packet, message or expiry, wake in counts:

=================  =======  =======  =========  ===========
figure                   1    1,000    100,000    1,000,000
=================  =======  =======  =========  ===========
gateway             12,635     52.9       47.4         45.3
gateway-heartbeat   61,568      142       90.5         80.2
gateway-herd        67,113      198        138          136
worker             139,160    2,666        903          336
mixed               52,349      390        344          386
expire               8,490      534        605          607
wake                 7,365    7,463      7,690        7,763
=================  =======  =======  =========  ===========
