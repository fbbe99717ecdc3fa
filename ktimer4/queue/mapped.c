// SPDX-License-Identifier: GPL-2.0-only
/*
 * Mapped queues: userspace keeps ids, cookies and periods, and the kernel knows
 * two words of each slot. look.h explains how the two sides stay in step.
 *
 * Whatever the words hold, they decide only when their own slot fires.
 */

#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "api/api.h"
#include "queue/mapped.h"

/* Takes no queue lock, since an ioctl's buffer may lie in the mapping. */
static vm_fault_t mapped_fault(struct vm_fault *vmf)
{
	struct kt4_queue *q = vmf->vma->vm_private_data;
	unsigned long first = vmf->pgoff * q->words.per_page;

	if (first >= kt4_queue_slots(q))
		return VM_FAULT_SIGBUS;
	return vmf_insert_pfn(vmf->vma, vmf->address,
			      page_to_pfn(virt_to_page(kt4_table_get(&q->words, first))));
}

/* For PROT_NONE, some CPUs need a walk of the whole mapping that cannot be preempted. */
static int mapped_mprotect(struct vm_area_struct *vma, unsigned long start, unsigned long end,
			   unsigned long flags)
{
	return flags & VM_ACCESS_FLAGS ? 0 : -EACCES;
}

static const struct vm_operations_struct mapped_vm_ops = {
	.fault = mapped_fault,
	.mprotect = mapped_mprotect,
};

/*
 * The mapping holds the file, and so the pages. They need no references of
 * their own, which would make unmapping hold a page table's lock for long.
 */
int kt4_mapped_mmap(struct kt4_queue *q, struct vm_area_struct *vma)
{
	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff ||
	    vma_pages(vma) != DIV_ROUND_UP(q->max_timers, q->words.per_page))
		return -EINVAL;
	vm_flags_set(vma, VM_PFNMAP | VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_ops = &mapped_vm_ops;
	vma->vm_private_data = q;
	return 0;
}

int kt4_mapped_grow(struct kt4_queue *q, unsigned long slots)
{
	int ret;
	u32 before;

	if (slots > q->max_timers)
		return -ENOSPC;
	ret = kt4_queue_lock(q);
	if (ret)
		return ret;

	before = q->nr_slots;
	while (!ret && q->nr_slots < slots) {
		ret = fatal_signal_pending(current) ? -EINTR :
						      kt4_queue_grow(q, slots - q->nr_slots);
		cond_resched();
	}
	if (!ret || q->nr_slots > before)
		ret = q->nr_slots;
	mutex_unlock(&q->mutex);
	return ret;
}

/* Also returns the slot's word. */
static __always_inline s64 release_waiters(struct kt4_queue *q, struct kt4_slot *slot)
{
	u64 when = READ_ONCE(slot->shared.words->when);

	if (unlikely(when == KTIMER4_DEAD))
		kt4_queue_wake_slot(q, slot);
	return when;
}

long kt4_mapped_sync(struct kt4_queue *q, unsigned long number)
{
	struct kt4_slot *slot;
	s64 now = KT4_NOT_NOW;

	if (number >= kt4_queue_slots(q))
		return -ENOENT;
	slot = kt4_table_get(&q->slots, number);

	/* Most deadlines are seconds away, which needs no precise clock to tell. */
	if (release_waiters(q, slot) < (ktime_get_seconds() + 2) * NSEC_PER_SEC + q->sink.offset)
		now = ktime_get();
	kt4_shared_sync(&slot->shared, kt4_local_base(), now);
	return 0;
}

int kt4_mapped_sync_many(struct kt4_queue *q, const u32 __user *numbers, u32 count)
{
	u32 slots = kt4_queue_slots(q), some[KT4_BATCH], n, i;
	struct kt4_batch batch;

	for (; count; count -= n, numbers += n) {
		n = min_t(u32, count, KT4_BATCH);
		if (copy_from_user(some, numbers, n * sizeof(*some)))
			return -EFAULT;

		for (i = 0; i < n && some[i] < slots; i++) {
			struct kt4_slot *slot = kt4_table_get(&q->slots, some[i]);

			release_waiters(q, slot);
			batch.nodes[i] = &slot->node;
		}
		batch.count = i;
		if (i)
			kt4_shared_sync_many(&batch, kt4_local_base(), ktime_get());
		if (i < n)
			return -ENOENT;
		cond_resched();
	}
	return 0;
}

/* Returns how many it stored: a slot may have been claimed since it was found. */
static int fetch_store(struct ktimer4_candidate __user *to, struct kt4_slot *const *slots,
		       unsigned int count)
{
	int stored = 0;
	unsigned int i;

	if (!user_write_access_begin(to, count * sizeof(*to)))
		return -EFAULT;
	for (i = 0; i < count; i++) {
		u64 when = READ_ONCE(slots[i]->shared.words->when);

		if (when <= KTIMER4_DEAD)
			continue;
		unsafe_put_user(when, &to[stored].when, fault);
		unsafe_put_user(slots[i]->node.number, &to[stored].slot, fault);
		unsafe_put_user(0, &to[stored].pad, fault);
		stored++;
	}
	user_write_access_end();
	return stored;
fault:
	user_write_access_end();
	return -EFAULT;
}

int kt4_mapped_fetch(struct kt4_queue *q, struct ktimer4_candidate __user *to, u32 max, s64 until)
{
	struct kt4_slot *slots[KTIMER4_FETCH_MAX] __uninitialized;
	unsigned int count;
	int ret;

	do {
		count = kt4_queue_ready(q, slots, min_t(u32, max, KTIMER4_FETCH_MAX));
		ret = count ? fetch_store(to, slots, count) : kt4_queue_wait_any(q, &until);

		/* All were claimed meanwhile. Userspace decides how often that happens. */
		if (unlikely(count && !ret)) {
			if (fatal_signal_pending(current))
				return -EINTR;
			cond_resched();
		}
	} while (!ret);
	return ret;
}

int kt4_mapped_wait(struct kt4_queue *q, u64 number, s64 until)
{
	struct kt4_slot *slot = kt4_queue_slot(q, number);
	int ret = 0;

	if (!slot)
		return -ENOENT;
	while (!ret) {
		if (READ_ONCE(slot->shared.words->when) & KTIMER4_FIRED)
			return 1;
		ret = kt4_queue_wait_slot(q, slot, 0, &until);
		cond_resched();
	}
	if (ret != -ETIME)
		return ret;

	/* If the tick is late, the deadline may still have come before the timeout. */
	kt4_mapped_sync(q, number);
	return kt4_node_fired(&slot->node) ? 1 : ret;
}
