/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_POOL_H
#define KT4_POOL_H

#include <linux/gfp.h>

#define KT4_CHUNK_SIZE		PAGE_SIZE
#define KT4_CHUNK_ENTRIES	(KT4_CHUNK_SIZE / 16)
#define KT4_POOL_MAX_ENTRIES	128000000

int kt4_pool_reserve(unsigned int timers, gfp_t gfp);
void kt4_pool_unreserve(unsigned int timers);
void *kt4_pool_take(void);
void kt4_pool_return(void *chunk);
unsigned long kt4_pool_bytes(void);
void kt4_pool_exit(void);
void kt4_free_page(void *page);

#endif /* KT4_POOL_H */
