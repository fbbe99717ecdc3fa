.. SPDX-License-Identifier: GPL-2.0-only
.. Written by make bench-docs.

:Host: AMD EPYC (family 26, model 2), 2 virtual CPUs
:The host's Linux: 7.3.0-fc-v793
:Linux on the counted clock: 6.12.122+deb12-cloud-amd64
:User-Mode Linux: 7.3.8
:Go: 1.26.3
