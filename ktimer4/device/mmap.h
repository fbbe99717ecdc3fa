/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_MMAP_H
#define KT4_MMAP_H

#include <linux/fs.h>

int kt4_mmap(struct file *file, struct vm_area_struct *vma);

#endif /* KT4_MMAP_H */
