// SPDX-License-Identifier: GPL-2.0-only
/*
 * A table of flows, each forgotten when it has been idle for a while.
 *
 * A flow is alive exactly while its timer is pending. Every arming has one
 * outcome, so the timer settles each race and a flow needs no reference count:
 *
 * - A packet belongs to a flow only if ktimer4_extend() succeeds. If not, the
 *   flow is on its way out, and the packet starts a new one.
 * - A flow is freed by whoever ends its arming: the callback, or a
 *   ktimer4_remove() that finds it pending.
 *
 * Lookups rely on RCU. A bucket's lock guards changes to its list.
 */

#include <linux/ktimer4.h>
#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/random.h>
#include <linux/rculist.h>
#include <linux/sched.h>
#include <linux/siphash.h>
#include <linux/slab.h>

#include "flow.h"

#define FLOW_BUCKETS	65536

struct flow_bucket {
	spinlock_t lock;	/* the callback takes it, in softirq context */
	struct hlist_head flows;
};

struct flow {
	struct hlist_node link;
	struct flow_key key;
	struct flow_bucket *bucket;
	struct ktimer4 timer;
	struct rcu_head rcu;
};

static struct flow_bucket *buckets;
static hsiphash_key_t secret;
static ktime_t timeout;
static DEFINE_PER_CPU(unsigned long, stats[FLOW_NR_STATS]);

unsigned long flow_stat_read(enum flow_stat stat)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(stats[stat], cpu));
	return sum;
}

static struct flow_bucket *flow_bucket(const struct flow_key *key)
{
	return &buckets[hsiphash(key, sizeof(*key), &secret) % FLOW_BUCKETS];
}

/* The flow's timer must have fired or been removed. */
static void flow_free(struct flow *flow, enum flow_stat reason)
{
	spin_lock_bh(&flow->bucket->lock);
	hlist_del_rcu(&flow->link);
	spin_unlock_bh(&flow->bucket->lock);
	kfree_rcu(flow, rcu);
	this_cpu_inc(stats[reason]);
}

static void flow_expire(struct ktimer4 *timer, const struct ktimer4_expiry *expiry)
{
	flow_free(container_of(timer, struct flow, timer), FLOW_EXPIRED);
}

/* The path of nearly every packet: it takes no bucket lock and moves nothing in a heap. */
static bool flow_extend(struct flow_bucket *bucket, const struct flow_key *key, ktime_t deadline)
{
	struct flow *flow;

	hlist_for_each_entry_rcu(flow, &bucket->flows, link) {
		if (!memcmp(&flow->key, key, sizeof(*key)) &&
		    ktimer4_extend(&flow->timer, deadline)) {
			this_cpu_inc(stats[FLOW_EXTENDED]);
			return true;
		}
	}
	return false;
}

static bool flow_create(struct flow_bucket *bucket, const struct flow_key *key, ktime_t deadline)
{
	struct flow *flow = kmalloc(sizeof(*flow), GFP_ATOMIC | __GFP_NOWARN);

	if (!flow)
		return false;
	flow->key = *key;
	flow->bucket = bucket;
	/* A flow may outstay its time a little, so that many expire in one interrupt. */
	ktimer4_setup(&flow->timer, flow_expire, KTIMER4_SOFTIRQ | KTIMER4_COARSE);

	/* However soon the timer fires, its callback waits for the bucket's lock. */
	ktimer4_reset(&flow->timer, deadline);
	hlist_add_head_rcu(&flow->link, &bucket->flows);
	this_cpu_inc(stats[FLOW_CREATED]);
	return true;
}

/* Keep a packet's flow alive, or start it. May be called from softirq context. */
void flow_packet(const struct flow_key *key)
{
	struct flow_bucket *bucket = flow_bucket(key);
	ktime_t deadline = ktimer4_deadline(timeout);

	rcu_read_lock();
	if (!flow_extend(bucket, key, deadline)) {
		spin_lock_bh(&bucket->lock);
		/* Another CPU may have started the flow meanwhile. */
		if (!flow_extend(bucket, key, deadline) && !flow_create(bucket, key, deadline))
			this_cpu_inc(stats[FLOW_DROPPED]);
		spin_unlock_bh(&bucket->lock);
	}
	rcu_read_unlock();
}

int flow_table_init(ktime_t idle_timeout)
{
	buckets = kvcalloc(FLOW_BUCKETS, sizeof(*buckets), GFP_KERNEL);
	if (!buckets)
		return -ENOMEM;
	for (int i = 0; i < FLOW_BUCKETS; i++)
		spin_lock_init(&buckets[i].lock);
	get_random_bytes(&secret, sizeof(secret));
	timeout = idle_timeout;
	return 0;
}

/* Packets must have stopped. Flows may still be expiring. */
void flow_table_destroy(void)
{
	struct flow *flow;

	for (int i = 0; i < FLOW_BUCKETS; i++) {
		rcu_read_lock();
		hlist_for_each_entry_rcu(flow, &buckets[i].flows, link) {
			if (ktimer4_remove(&flow->timer))
				flow_free(flow, FLOW_FLUSHED);
		}
		rcu_read_unlock();
		cond_resched();
	}
	/* Callbacks are RCU readers, so this waits for all that got there first. */
	synchronize_rcu();
	kvfree(buckets);
}
