/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef _KTIMER4_VERSION_H
#define _KTIMER4_VERSION_H

/* The command, the packages and the manual take their version from here too. */
#define KTIMER4_VERSION "0.3.0"

#endif /* _KTIMER4_VERSION_H */
