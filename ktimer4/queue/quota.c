// SPDX-License-Identifier: GPL-2.0-only
/* How many timers a queue and a user may hold. */

#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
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

static DEFINE_MUTEX(quota_lock);
static DEFINE_XARRAY(quota_used);	/* uid -> slots, if any; quota_lock */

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

static int quota_set(kuid_t uid, u32 slots)
{
	void *entry = slots ? xa_mk_value(slots) : NULL;

	return xa_err(xa_store(&quota_used, __kuid_val(uid), entry,
			       GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN));
}

/* Returns how many of @slots the user got, at least one, or an error. */
int kt4_quota_charge(kuid_t uid, u32 slots)
{
	u32 limit = READ_ONCE(max_user_timers), used;
	int ret = -EDQUOT;

	mutex_lock(&quota_lock);
	used = quota_get(uid);
	if (used < limit) {
		slots = min(slots, limit - used);
		ret = quota_set(uid, used + slots) ?: slots;
	}
	mutex_unlock(&quota_lock);
	return ret;
}

void kt4_quota_uncharge(kuid_t uid, u32 slots)
{
	if (!slots)
		return;

	/* The entry exists, so this allocates nothing. */
	mutex_lock(&quota_lock);
	quota_set(uid, quota_get(uid) - slots);
	mutex_unlock(&quota_lock);
}
