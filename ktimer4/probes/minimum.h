/* SPDX-License-Identifier: GPL-2.0-only */
/* Precedes every probe, and so the whole build. */

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 10, 0) || !defined(CONFIG_64BIT)
#error "ktimer4 needs a 64-bit kernel, 5.10 or later"
#endif
