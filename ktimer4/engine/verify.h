/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT4_VERIFY_H
#define KT4_VERIFY_H

#include "engine/base.h"

#ifdef CONFIG_KTIMER4_DEBUG
const char *kt4_verify(struct kt4_base *base, bool quiet);
void kt4_verify_debug(struct kt4_base *base);
#else
static inline void kt4_verify_debug(struct kt4_base *base) { }
#endif

#endif /* KT4_VERIFY_H */
