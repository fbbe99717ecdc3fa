.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

Instructions per call; lateness in counts:

===============================  =========  ========  ==========
figure                             ktimer4    thread    io_uring
===============================  =========  ========  ==========
lateness of the return              20,686    21,586       8,093
set and remove a deadline            4,618       148         n/a
a new deadline for each receive        197      77.9       2,023
===============================  =========  ========  ==========
