// SPDX-License-Identifier: GPL-2.0-only
/*
 * A mapped queue's mapping: its slots, and then its marks. They are ordinary pages,
 * so they count in the process's RSS and a debugger can read them.
 */

#include <linux/mm.h>

#include "device/caller.h"
#include "device/mmap.h"

static unsigned long slot_pages(u32 slots)
{
	return DIV_ROUND_UP(slots, KT4_WORDS_PER_PAGE);
}

static unsigned long mark_pages(const struct kt4_queue *q, u32 slots)
{
	return q->flags & KTIMER4_MARKS ? DIV_ROUND_UP(kt4_marks_bytes(slots), PAGE_SIZE) : 0;
}

/* The page at @index in the mapping, or NULL if it belongs to no slot yet. */
static void *page_at(const struct kt4_queue *q, unsigned long index)
{
	unsigned long slots = slot_pages(q->nr_slots), marks = mark_pages(q, q->nr_slots);

	if (index < slots)
		return q->base.slots.words.blocks[array_index_nospec(index, slots)];
	index -= slot_pages(q->max_timers);
	return index < marks ? q->marks.pages.blocks[array_index_nospec(index, marks)] : NULL;
}

static vm_fault_t mapping_fault(struct vm_fault *vmf)
{
	struct kt4_queue *q = vmf->vma->vm_private_data;
	void *page;

	spin_lock_irq(&q->base.lock);
	page = page_at(q, vmf->pgoff);
	if (page) {
		vmf->page = virt_to_page(page);
		get_page(vmf->page);
	}
	spin_unlock_irq(&q->base.lock);
	return page ? 0 : VM_FAULT_SIGBUS;
}

static void mapping_open(struct vm_area_struct *vma)
{
	struct kt4_queue *q = vma->vm_private_data;

	atomic_inc(&q->mappings);
}

/* On exit and exec, this comes whoever else holds the descriptor. */
static void mapping_close(struct vm_area_struct *vma)
{
	struct kt4_queue *q = vma->vm_private_data;

	if (atomic_dec_and_test(&q->mappings) && (q->flags & KTIMER4_OWNED))
		kt4_queue_end(q);
}

static const struct vm_operations_struct mapping_ops = {
	.open = mapping_open,
	.close = mapping_close,
	.fault = mapping_fault,
};

int kt4_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct kt4_queue *q = file->private_data;
	int err = kt4_caller_admit(q);
	unsigned long extra;

	if (err)
		return err;
	if (!kt4_queue_mapped(q))
		return -EOPNOTSUPP;
	extra = vma_pages(vma) - slot_pages(q->max_timers);
	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff ||
	    (extra && extra != mark_pages(q, q->max_timers)))
		return -EINVAL;

	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_ops = &mapping_ops;
	vma->vm_private_data = q;
	mapping_open(vma);
	return 0;
}
