.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

The caller's instructions, and those in all, per operation:

===================  ========  ========  =======  =========  ========  =======  ========  =====  ========
subject                extend    in all    fresh    earlier    in all    churn    in all    arm    in all
===================  ========  ========  =======  =========  ========  =======  ========  =====  ========
ktimer4                    46      65.4       46        179       176      176       183    174       170
ktimer4-loop               41      61.7       41        141       142      101       105    133       134
ktimer4-batch             n/a       n/a      n/a        n/a       n/a      n/a       n/a    183       185
ktimer4-inproc             46      61.9       46        179       179      176       180    209       209
ktimer4-inproc-loop        41      59.1       41        141       141      101       105    165       168
ktimer4-plain           1,393     1,439      n/a      2,208     2,174    5,051     5,054  2,443     2,449
libev                    76.7      95.1      n/a        223       222      115       117    207       213
wheel                      69      68.4      n/a       69.2       100     82.1       137    138       193
wheel-us                 69.1      68.6      n/a       69.2       121     82.1      87.2    138       141
lazy                       18       376      n/a        179       179       28      30.4    131       134
===================  ========  ========  =======  =========  ========  =======  ========  =====  ========

Tickers that come due together, instructions per tick:

===================  =================  ========  ===============
subject                take and re-arm    in all    bytes a timer
===================  =================  ========  ===============
ktimer4                            914       928             41.6
ktimer4-loop                     1,165     1,181             42.3
ktimer4-batch                      707       721             41.7
ktimer4-dispatch                   912       926             41.6
ktimer4-inproc                     811       824             41.7
ktimer4-inproc-loop              1,095     1,109             42.4
libev                              411       412             90.3
wheel                              131       132             40.7
wheel-us                           171       236             40.7
lazy                               447       448             40.7
===================  =================  ========  ===============

The longest round of a busy event loop, in counts:

===================  ================
subject                100,000 timers
===================  ================
ktimer4                        52,422
ktimer4-loop                   56,793
ktimer4-inproc                 52,562
ktimer4-inproc-loop            47,733
libev                          18,074
wheel                         666,816
wheel-us                       16,953
lazy                       35,753,903
===================  ================
