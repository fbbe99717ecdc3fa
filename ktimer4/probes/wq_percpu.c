// SPDX-License-Identifier: GPL-2.0-only

#include <linux/workqueue.h>

static unsigned int __maybe_unused probe(void)
{
#ifdef HAVE
	return WQ_HIGHPRI | WQ_PERCPU;
#else
	return WQ_HIGHPRI;
#endif
}
