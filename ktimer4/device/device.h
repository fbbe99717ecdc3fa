/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_DEVICE_H
#define KT4_DEVICE_H

int kt4_device_init(void);
void kt4_device_exit(void);

#endif /* KT4_DEVICE_H */
