.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

A default queue by number of timers; instructions for each packet, message or expiry, wake in counts:

=================  =======  =======  =========  ===========
figure                   1    1,000    100,000    1,000,000
=================  =======  =======  =========  ===========
gateway             11,313     79.6       53.8         51.1
gateway-heartbeat   63,896      415        149          133
gateway-herd        64,316      358        239          234
worker             154,136    2,764      1,054          402
mixed               42,892    1,213        448          418
expire              12,241      408        507          561
wake                 6,593    6,761      6,874        6,932
=================  =======  =======  =========  ===========
