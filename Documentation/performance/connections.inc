.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

How late the silent connections were closed, in counts:

=========  ======  ======  =======
subject       p50     p99      max
=========  ======  ======  =======
ktimer4    20,000  41,000  472,000
=========  ======  ======  =======
