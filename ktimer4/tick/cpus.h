/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_CPUS_H
#define KT4_CPUS_H

int kt4_cpus_init(void);
void kt4_cpus_exit(void);

#endif /* KT4_CPUS_H */
