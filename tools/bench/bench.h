/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define US	1000LL
#define MS	(1000 * US)
#define SEC	(1000 * MS)
#define HOUR	(3600 * SEC)

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#define PRINTF_LIKE	__attribute__((__format__(__printf__, 1, 2)))

/* main.c: one cell of the table, which has a process to itself */
struct cell {
	const char *name;		/* of the subject */
	unsigned int variant;		/* its place in its family */
	uint32_t timers;
	uint32_t ops;			/* in one trial */
	unsigned int trials;
	bool shares_cpu;		/* with the other subjects of its workload */
};

extern struct cell cell;

bool wanted(const char *workload);
/* All that are wanted of this cell, with commas between them. */
const char *wanted_list(void);
void report(const char *workload, const char *metric, double value);
void report_lateness(const char *workload, int64_t *samples, size_t count);
/* The subject or the machine cannot do this, which is a result too. */
_Noreturn PRINTF_LIKE void give_up(const char *format, ...);
/* The work was not done right, so no figure can be trusted. */
_Noreturn PRINTF_LIKE void fail(const char *format, ...);
_Noreturn void call_failed(const char *call, int error);

/* Pass on the result of a call that sets errno, or of one that returns it negated. */
#define SYS(call) ({ long ret_ = (call); if (ret_ < 0) call_failed(#call, errno); ret_; })
#define NEG(call) ({ long ret_ = (call); if (ret_ < 0) call_failed(#call, -ret_); ret_; })

/* measure.c */
int64_t now(void);
int64_t cpu_time(void);
void sleep_until(int64_t deadline);
void settle(void);
void pin(unsigned int nth_cpu);
void *reserve(size_t count, size_t size);
void *resident(size_t count, size_t size);
int64_t free_bytes(void);
int64_t count_syscalls(void (*work)(void));
int64_t module_counter(const char *name);

/* Every cell draws the same sequence. */
static inline uint32_t draw(uint32_t below)
{
	extern uint64_t random_state;

	random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (random_state >> 32) * below >> 32;
}

/* As @i goes from 0 to cell.timers - 1, this visits each timer once, out of order. */
static inline uint32_t scattered(uint32_t i)
{
	return i * 2654435761ULL % cell.timers;
}

static inline struct timespec to_timespec(uint64_t ns)
{
	return (struct timespec){ ns / SEC, ns % SEC };
}

/* kernel.c */
extern const char *const kernel_subjects[];
/* A clock that stops while this CPU is idle, or -1 without ktimer4_bench.ko. */
int64_t busy_time(void);
/* Sleep, and return how much of that time the CPU was busy. */
int64_t busy_for(int64_t duration);

/* arity.c */
extern const char *const heap_subjects[];

/* features.c */
extern const char *const feature_subjects[];

/* sockets.c */
extern const char *const socket_subjects[];

/* scale.c: two workers each call @set_up, and then @prepare and @trial in turn. */
struct scaling {
	const char *workload;
	void (*set_up)(void);
	void (*prepare)(void);		/* may be NULL */
	void (*trial)(void);		/* does cell.ops operations */
};

void scale_processes(const struct scaling *scaling);
void scale_threads(const struct scaling *scaling);

/* The scenarios. Each builds one population of timers for its workloads. */
void run_operations(void);
void run_arm_calls(void);
void run_extend_fresh(void);
void run_scale(void);
void run_threads(void);
void run_go_operations(void);
void run_totals(void);
void run_hold_up(void);
void run_burst(void);
void run_tickers(void);
void run_stall_adjust(void);
void run_stall_close(void);
void run_gateway(void);
void run_gateway_herd(void);
void run_gateway_heartbeat(void);
void run_worker(void);
void run_mixed(void);
void run_connections(void);
void run_calls(void);
void run_kick(void);
void run_open(void);
void run_open_armed(void);
void run_socket_wake(void);
void run_socket_calls(void);
void run_kernel(void);
void run_kernel_push(void);
void run_kernel_push_late(void);
void run_kernel_burst(void);
void run_kernel_spaced(void);
void run_kernel_scale(void);
void run_heap(void);

#endif /* BENCH_H */
