/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CASES_H
#define CASES_H

#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/ktimer4.h>
#include <linux/mm.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#define CPUS		4
#define MS		NSEC_PER_MSEC
#define HOUR		(3600LL * NSEC_PER_SEC)
/* Only a failing case waits this long, so it can outlast any stall of the host. */
#define PATIENCE	(60LL * NSEC_PER_SEC)

enum kind { HARD, SOFT, WORK, CHAN, KINDS };

#define WITH_CALLBACK	(BIT(HARD) | BIT(SOFT) | BIT(WORK))
#define ALL_KINDS	(WITH_CALLBACK | BIT(CHAN))

struct test_case {
	const char *name;
	void (*run)(void);
	unsigned int cpus;
	void (*run_on)(enum kind kind);		/* instead of @run, for each of @kinds */
	unsigned long kinds;
};

#define CASE(fn)			{ #fn, fn, CPUS }
#define ONE_CPU_CASE(fn)		{ #fn, fn, 1 }
#define KINDS_CASE(fn, kinds)		{ #fn, NULL, CPUS, fn, kinds }
#define ONE_CPU_KINDS_CASE(fn, kinds)	{ #fn, NULL, 1, fn, kinds }

/* Each ends with an empty entry. */
extern const struct test_case callback_cases[], chan_cases[], common_cases[], counted_cases[],
	cpus_cases[], deadlock_cases[], life_cases[], misuse_cases[], no_memory_cases[],
	softirq_cases[], work_cases[];

/* Its devres list holds what the case must release. */
extern struct device *case_device;

__printf(1, 2) void fail(const char *format, ...);
void skip(const char *reason);

/* Checks work in any context. A failed one yields false, and the case goes on. */
#define CHECK(condition)							\
({										\
	bool __ok = (condition);						\
										\
	if (!__ok)								\
		fail("%s:%d: %s", __func__, __LINE__, #condition);		\
	__ok;									\
})

#define CHECK_OP(left, op, right)						\
({										\
	s64 __left = (left), __right = (right);					\
	bool __ok = __left op __right;						\
										\
	if (!__ok)								\
		fail("%s:%d: %s (%lld) %s %s (%lld)", __func__, __LINE__,	\
		     #left, __left, #op, #right, __right);			\
	__ok;									\
})

#define CHECK_EQ(left, right)	CHECK_OP(left, ==, right)
#define CHECK_GE(left, right)	CHECK_OP(left, >=, right)
#define CHECK_LE(left, right)	CHECK_OP(left, <=, right)

/* Check that a condition comes true, sleeping between tries. */
#define EVENTUALLY(condition)							\
({										\
	ktime_t __end = ktime_get() + PATIENCE;					\
	bool __met;								\
										\
	while (!(__met = (condition)) && ktime_get() < __end)			\
		usleep_range(500, 1000);					\
	if (!__met)								\
		fail("%s:%d: never %s", __func__, __LINE__, #condition);	\
	__met;									\
})

/* The same where sleeping is not allowed. */
#define SPIN_UNTIL(condition)							\
({										\
	ktime_t __end = ktime_get() + PATIENCE;					\
	bool __met;								\
										\
	while (!(__met = (condition)) && ktime_get() < __end)			\
		cpu_relax();							\
	if (!__met)								\
		fail("%s:%d: never %s", __func__, __LINE__, #condition);	\
	__met;									\
})

/* Take time where sleeping is not allowed, or would blur a race. */
static inline void spin_us(unsigned int us)
{
	udelay(us);
}

/* Zeroed memory that lasts until the case ends. */
void *case_alloc(size_t size);

/* A case starts on CPU 0. */
void move_to(int cpu);

long read_number(const char *path);

/* A number from /sys/kernel/ktimer4/cpu<cpu>/. */
long heap_stat(int cpu, const char *name);

struct thread {
	void (*fn)(void *arg);
	void *arg;
	struct task_struct *task;
	struct completion done;
};

struct thread *thread_start(int cpu, void (*fn)(void *arg), void *arg);
void thread_join(struct thread *thread);

/* A callback timer that counts its runs. */
struct probe {
	struct ktimer4 timer;
	atomic_t runs;
	struct ktimer4_expiry last;
	void *data;
};

static inline struct probe *to_probe(struct ktimer4 *timer)
{
	return container_of(timer, struct probe, timer);
}

/* Unarmed probes that are deleted when the case ends. @fn is, or calls, probe_record(). */
struct probe *probes_new(unsigned int count, ktimer4_fn fn, void *data);
void probe_record(struct ktimer4 *timer, const struct ktimer4_expiry *expiry);
int probes_runs(const struct probe *probes, unsigned int count);

/* Wait for a new timer on this CPU's heap to fire, and so for all due before it. */
void run_heap_for(ktime_t delay);

void check_expiry(const struct ktimer4_expiry *expiry);
void check_late_tick(const struct ktimer4_expiry *expiry, ktime_t first, ktime_t period);

/* One timer that several CPUs reset while its callback runs. */
struct contest {
	bool (*reset)(struct contest *contest, ktime_t deadline);
	atomic_t inside, runs, arms, cancelled;
};

/* Returns once every arming has had an outcome. */
void contest_run(struct contest *contest);
void contest_enter(struct contest *contest);
void contest_leave(struct contest *contest);

#endif /* CASES_H */
