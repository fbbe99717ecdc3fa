// SPDX-License-Identifier: GPL-2.0-only
/* How many timers a queue and a user may hold. */

#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/xarray.h>

#include "queue/quota.h"

/* The mapping of so many slots still fits a 32-bit size. */
#define LARGEST_LIMIT	SZ_64M

/* By default one user's timers may take an eighth of RAM. This is a little over a plain one. */
#define RAM_SHARE	8
#define TIMER_BYTES	80

static unsigned int max_timers = SZ_16M;
static unsigned int max_user_timers;	/* 0 until it is given, or the module starts */

static int limit_set(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, LARGEST_LIMIT);
}

static const struct kernel_param_ops limit_ops = {
	.set = limit_set,
	.get = param_get_uint,
};

module_param_cb(max_timers, &limit_ops, &max_timers, 0644);
MODULE_PARM_DESC(max_timers, "Most timers in one queue (default 16777216, at most 67108864)");
module_param_cb(max_user_timers, &limit_ops, &max_user_timers, 0644);
MODULE_PARM_DESC(max_user_timers,
		 "Most timers of one user (default an eighth of RAM, at most 67108864)");

/* uid -> slots, if any. No mutex guards it, since a throttled holder would stall other users. */
static DEFINE_XARRAY(quota_used);

void __init kt4_quota_init(void)
{
	unsigned long share = totalram_pages() / RAM_SHARE * PAGE_SIZE / TIMER_BYTES;

	if (!max_user_timers)
		max_user_timers = clamp(share, 1UL, (unsigned long)LARGEST_LIMIT);
}

u32 kt4_quota_per_queue(void)
{
	return READ_ONCE(max_timers);
}

static u32 quota_get(kuid_t uid)
{
	return xa_to_value(xa_load(&quota_used, __kuid_val(uid)));
}

static void *quota_entry(u32 slots)
{
	return slots ? xa_mk_value(slots) : NULL;
}

/* Returns 0, -EAGAIN if the user no longer has @old slots, or -ENOMEM. */
static int quota_change(kuid_t uid, u32 old, u32 new)
{
	void *seen = xa_cmpxchg(&quota_used, __kuid_val(uid), quota_entry(old), quota_entry(new),
				GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);

	return xa_err(seen) ?: seen == quota_entry(old) ? 0 : -EAGAIN;
}

/* Returns how many of @slots the user got, at least one, or an error. */
int kt4_quota_charge(kuid_t uid, u32 slots)
{
	u32 limit = READ_ONCE(max_user_timers), used, granted;
	int err;

	do {
		used = quota_get(uid);
		if (used >= limit)
			return -EDQUOT;
		granted = min(slots, limit - used);
		err = quota_change(uid, used, used + granted);
	} while (err == -EAGAIN);
	return err ?: granted;
}

/* The user's entry exists, so this allocates nothing. */
void kt4_quota_uncharge(kuid_t uid, u32 slots)
{
	u32 used;

	if (!slots)
		return;
	do {
		used = quota_get(uid);
	} while (quota_change(uid, used, used - slots));
}
