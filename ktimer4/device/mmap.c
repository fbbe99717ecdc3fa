// SPDX-License-Identifier: GPL-2.0-only
/*
 * A mapped queue's mapping. Its pages are ordinary ones, so they count in the
 * process's RSS and a debugger can read them.
 */

#include <linux/mm.h>

#include "device/caller.h"
#include "device/mmap.h"
#include "queue/trim.h"

/* Growth fills in the mapping, so this is rare. It maps the page itself, to keep a trim out. */
static vm_fault_t mapping_fault(struct vm_fault *vmf)
{
	struct kt4_queue *q = vmf->vma->vm_private_data;
	int err = -EFAULT;
	void *page;

	mutex_lock(&q->setup_lock);
	page = kt4_mapped_page(q, vmf->pgoff);
	if (page)
		err = vm_insert_page(vmf->vma, vmf->address & PAGE_MASK, virt_to_page(page));
	mutex_unlock(&q->setup_lock);
	return err && err != -EBUSY ? vmf_error(err) : VM_FAULT_NOPAGE;
}

static void mapping_open(struct vm_area_struct *vma)
{
	struct kt4_queue *q = vma->vm_private_data;

	atomic_inc(&q->mappings);
	if (!vma->vm_pgoff)
		WRITE_ONCE(q->mapped.address, vma->vm_start);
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
	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff)
		return -EINVAL;
	/* After mlockall(), a program can afford to map only a page, which it then stretches. */
	if (vma_pages(vma) != kt4_mapped_pages(q) && (vma_pages(vma) > 1 || vma_is_accessible(vma)))
		return -EINVAL;

	vm_flags_set(vma, VM_DONTCOPY | VM_DONTDUMP | VM_MIXEDMAP);
	vma->vm_ops = &mapping_ops;
	vma->vm_private_data = q;
	mapping_open(vma);
	return 0;
}

/* Give the file a list of mappings of its own, in place of the device's, before it has any. */
void kt4_mmap_prepare(struct file *file, struct kt4_queue *q)
{
	WRITE_ONCE(q->mapped.mapping.host, file_inode(file));
	WRITE_ONCE(q->mapped.mapping.a_ops, &empty_aops);
	/* Pairs with the dependency in each reader of the pointer. */
	smp_store_release(&file->f_mapping, &q->mapped.mapping);
}

/* The caller's mapping of @q. One that the program has moved or split is left to faults. */
static struct vm_area_struct *mapping_of(const struct kt4_queue *q)
{
	struct vm_area_struct *vma = find_vma(current->mm, READ_ONCE(q->mapped.address));

	return vma && vma->vm_ops == &mapping_ops && vma->vm_private_data == q && !vma->vm_pgoff ?
	       vma : NULL;
}

int kt4_mmap_grow(struct kt4_queue *q, u32 slots)
{
	int ret;

	if (mmap_read_lock_killable(current->mm))
		return -EINTR;
	ret = kt4_queue_grow(q, slots, mapping_of(q));
	mmap_read_unlock(current->mm);
	kt4_sync_rss();
	return ret;
}

int kt4_mmap_trim(struct kt4_queue *q, const struct ktimer4_trim *trim)
{
	int err;

	if (mmap_read_lock_killable(current->mm))
		return -EINTR;
	err = kt4_queue_trim(q, trim->offset, trim->length, trim->flags & KTIMER4_REFILL,
			     mapping_of(q));
	mmap_read_unlock(current->mm);
	kt4_sync_rss();
	return err;
}
