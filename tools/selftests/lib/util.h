/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the tests need from the system. A helper that returns no error ends the
 * process with a message instead, which fails the case.
 */
#ifndef SELFTESTS_UTIL_H
#define SELFTESTS_UTIL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#include <ktimer4.h>

#define USEC	INT64_C(1000)
#define MSEC	(1000 * USEC)
#define SEC	(1000 * MSEC)
#define HOUR	(3600 * SEC)

/* How long to wait for what must happen; the host may stall us for seconds. */
#define PATIENCE (60 * SEC)

/* Poll until @condition holds, and yield whether it did within PATIENCE. */
#define eventually(condition)						\
({									\
	int64_t __until = kt4_deadline(PATIENCE);			\
	bool __held;							\
									\
	while (!(__held = (condition)) && kt4_now() < __until)		\
		sleep_for(MSEC);					\
	__held;								\
})

struct timespec to_timespec(int64_t ns);

/* INT64_MAX, and values on both sides of where adding the time to them overflows */
#define NR_HUGE 7
int64_t huge_time(int index);

/* These sleep without ktimer4, and through signals. */
void sleep_until(int64_t deadline);
void sleep_for(int64_t duration);
/* Keep the CPU busy. */
void work_until(int64_t time);

/* A system call's result, or its negative errno. */
long or_errno(long result);
void *zalloc(size_t count, size_t size);

/* The first line that starts with @prefix, less that; valid until the thread's next read. */
const char *read_line(const char *prefix, const char *path_format, ...)
	__attribute__((format(printf, 2, 3)));
/* Returns 0 or a negative errno. */
int write_file(const char *text, const char *path_format, ...)
	__attribute__((format(printf, 2, 3)));

/* /sys/kernel/ktimer4/cpu<cpu>/<name>, and its sum over the CPUs */
int64_t cpu_counter(int cpu, const char *name);
int64_t counter(const char *name);
int64_t heap_bytes(void);
/* Wait until closed queues, whose release may be deferred, have left the heaps. */
bool heaps_drain(void);

/* The number in the line "ktimer4-<name>" */
int64_t fdinfo(int fd, const char *name);

int64_t module_param(const char *name);
void set_module_param(const char *name, int64_t value);

/* Counts offline CPUs too. */
int nr_cpus(void);
/* These two act on the calling thread. */
void pin_to_cpu(int cpu);
void set_fifo(int priority);
/* As set_fifo(), with @flags for the policy, for a thread that runs while CPUs go offline. */
void outrank_others(int priority, int flags);
/* Returns 0 or a negative errno. */
int set_cpu_online(int cpu, bool online);

/* How many the calling thread has taken. Its stack adds none from here on. */
long page_faults(void);

/* Run as @uid, but go on opening files as root, since the device is root's alone. */
void become_user(uid_t uid);
void allow_open_files(int count);
/* Like fork(), but the child is killed when the calling thread ends. */
pid_t fork_tied(void);

/* The letter that ps shows, or 0 if there is no such thread. */
char task_state(pid_t tid);
bool wait_until_blocked(pid_t tid);
/* A child's exit status, or 128 plus the signal that ended it. */
int reap(pid_t child);

/* Install a handler, without SA_RESTART unless @flags has it, that counts @signo. */
void count_signal(int signo, int flags);
int signals_seen(int signo);

/* Whether KASAN, KCSAN or lockdep makes the kernel many times slower. */
bool kernel_is_instrumented(void);
/* @count, or on such a kernel a sixteenth of it, which it announces. */
size_t scaled(size_t count);

/*
 * Move this single-threaded process's monotonic clock, and its boot-time clock forward by
 * twice as much. Returns false if the kernel has no time namespaces.
 */
bool enter_time_namespace(int seconds);

/* A page that allows @prot, between a writable page and one that allows nothing */
char *guarded_page(int prot);

#endif /* SELFTESTS_UTIL_H */
