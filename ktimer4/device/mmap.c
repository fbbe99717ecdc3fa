// SPDX-License-Identifier: GPL-2.0-only
/*
 * A mapped queue's mapping. Its pages are ordinary ones, so they count in the
 * process's RSS and a debugger can read them.
 */

#include <linux/mm.h>

#include "device/caller.h"
#include "device/mmap.h"

static vm_fault_t mapping_fault(struct vm_fault *vmf)
{
	struct kt4_queue *q = vmf->vma->vm_private_data;
	void *page;

	spin_lock_irq(&q->base.lock);
	page = kt4_mapped_page(q, vmf->pgoff);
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

	if (err)
		return err;
	if (!kt4_queue_mapped(q))
		return -EOPNOTSUPP;
	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff || vma_pages(vma) != kt4_mapped_pages(q))
		return -EINVAL;

	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP | VM_MIXEDMAP);
	vma->vm_ops = &mapping_ops;
	vma->vm_private_data = q;
	WRITE_ONCE(q->mapped.address, vma->vm_start);
	mapping_open(vma);
	return 0;
}

/* Grow @q and fill in its mapping. One that the program has moved or split is left to faults. */
int kt4_mmap_grow(struct kt4_queue *q, u32 slots)
{
	struct vm_area_struct *vma;
	int ret;

	if (mmap_read_lock_killable(current->mm))
		return -EINTR;
	vma = find_vma(current->mm, READ_ONCE(q->mapped.address));
	if (vma && (vma->vm_ops != &mapping_ops || vma->vm_private_data != q || vma->vm_pgoff))
		vma = NULL;
	ret = kt4_queue_grow(q, slots, vma);
	mmap_read_unlock(current->mm);
	return ret;
}
