/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_WORK_H
#define KT4_WORK_H

int kt4_work_init(void);
void kt4_work_exit(void);

#endif /* KT4_WORK_H */
