/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ktimer4

#if !defined(KT4_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define KT4_TRACE_H

#include <linux/tracepoint.h>

#include "engine/base.h"

TRACE_EVENT(ktimer4_arm,
	TP_PROTO(const void *timer, s64 deadline, s64 period),
	TP_ARGS(timer, deadline, period),
	TP_STRUCT__entry(
		__field(const void *, timer)
		__field(s64, deadline)
		__field(s64, period)
	),
	TP_fast_assign(
		__entry->timer = timer;
		__entry->deadline = deadline;
		__entry->period = period;
	),
	TP_printk("timer=%p deadline=%lld period=%lld",
		  __entry->timer, __entry->deadline, __entry->period)
);

TRACE_EVENT(ktimer4_stop,
	TP_PROTO(const void *timer),
	TP_ARGS(timer),
	TP_STRUCT__entry(
		__field(const void *, timer)
	),
	TP_fast_assign(
		__entry->timer = timer;
	),
	TP_printk("timer=%p", __entry->timer)
);

TRACE_EVENT(ktimer4_fire,
	TP_PROTO(const void *timer, unsigned int cpu, s64 deadline),
	TP_ARGS(timer, cpu, deadline),
	TP_STRUCT__entry(
		__field(const void *, timer)
		__field(s64, deadline)
		__field(unsigned int, cpu)
	),
	TP_fast_assign(
		__entry->timer = timer;
		__entry->deadline = deadline;
		__entry->cpu = cpu;
	),
	TP_printk("timer=%p cpu=%u deadline=%lld", __entry->timer, __entry->cpu, __entry->deadline)
);

TRACE_EVENT(ktimer4_rekey,
	TP_PROTO(const struct kt4_base *base, const void *timer, s64 from, s64 key),
	TP_ARGS(base, timer, from, key),
	TP_STRUCT__entry(
		__field(const void *, timer)
		__field(s64, from)
		__field(s64, to)
		__field(unsigned int, cpu)
	),
	TP_fast_assign(
		__entry->timer = timer;
		__entry->from = from - base->offset;
		__entry->to = key - base->offset;
		__entry->cpu = base->cpu;
	),
	TP_printk("timer=%p cpu=%u from=%lld to=%lld",
		  __entry->timer, __entry->cpu, __entry->from, __entry->to)
);

TRACE_EVENT(ktimer4_adjust,
	TP_PROTO(const struct kt4_base *base),
	TP_ARGS(base),
	TP_STRUCT__entry(
		__field(unsigned int, cpu)
		__field(u32, len)
		__field(u32, zombies)
		__field(bool, forced)
	),
	TP_fast_assign(
		__entry->cpu = base->cpu;
		__entry->len = kt4_base_len(base);
		__entry->zombies = kt4_base_zombies(base);
		__entry->forced = base->adjust.forced;
	),
	TP_printk("cpu=%u len=%u zombies=%u forced=%d",
		  __entry->cpu, __entry->len, __entry->zombies, __entry->forced)
);

#endif /* KT4_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
