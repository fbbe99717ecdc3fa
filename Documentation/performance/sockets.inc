.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

A deadline on a TCP socket, in instructions:

=========  =================  ================  ========  ==================
subject      return after it    set and remove    extend    for each receive
=========  =================  ================  ========  ==================
ktimer4               20,680             4,653       200                 199
thread                21,591               148        79                74.3
io_uring               8,097               n/a       n/a               2,023
=========  =================  ================  ========  ==================
