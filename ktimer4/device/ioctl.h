/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_IOCTL_H
#define KT4_IOCTL_H

#include <linux/fs.h>

long kt4_ioctl(struct file *file, unsigned int command, unsigned long value);

#endif /* KT4_IOCTL_H */
