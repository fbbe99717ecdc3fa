/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_JOB_H
#define KT4_JOB_H

#include <linux/ktimer4.h>

bool kt4_job_queue(struct ktimer4_work *work);
void kt4_job_withdraw(struct ktimer4_work *work);
bool kt4_job_is_current(const struct ktimer4_work *work);
void kt4_job_wait(struct ktimer4_work *work);
int kt4_jobs_init(void);
void kt4_jobs_exit(void);

#endif /* KT4_JOB_H */
