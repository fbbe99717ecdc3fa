// SPDX-License-Identifier: GPL-2.0-only

#include <linux/mm.h>

static void __maybe_unused probe(struct vm_area_struct *vma)
{
#ifdef HAVE
	vm_flags_set(vma, VM_DONTCOPY);
#else
	vma->vm_flags |= VM_DONTCOPY;
#endif
}
