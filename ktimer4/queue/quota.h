/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_QUOTA_H
#define KT4_QUOTA_H

#include <linux/uidgid.h>

void kt4_quota_init(void);
u32 kt4_quota_per_queue(void);
int kt4_quota_charge(kuid_t uid, u32 slots);
void kt4_quota_uncharge(kuid_t uid, u32 slots);

#endif /* KT4_QUOTA_H */
