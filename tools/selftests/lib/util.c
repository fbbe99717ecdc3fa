// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util.h"

#define SYSFS		"/sys/kernel/ktimer4"
#define FDINFO		"/proc/self/fdinfo"
#define PARAMETERS	"/sys/module/ktimer4/parameters"

struct timespec to_timespec(int64_t ns)
{
	return (struct timespec){ .tv_sec = ns / SEC, .tv_nsec = ns % SEC };
}

int64_t huge_time(int index)
{
	int64_t now = kt4_now(), edge = INT64_MAX - now;
	const int64_t times[NR_HUGE] = {
		INT64_MAX, INT64_MAX - 1, edge + now / 2, edge + 1, edge, edge - 1, edge - SEC,
	};

	return times[index];
}

void sleep_until(int64_t deadline)
{
	struct timespec time = to_timespec(deadline);

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR)
		;
}

void sleep_for(int64_t duration)
{
	sleep_until(kt4_deadline(duration));
}

void work_until(int64_t time)
{
	while (kt4_now() < time)
		;
}

long or_errno(long result)
{
	return result < 0 ? -errno : result;
}

void *zalloc(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		err(1, "calloc");
	return memory;
}

static const char *find_line(const char *prefix, const char *path)
{
	static __thread char line[512];
	FILE *file = fopen(path, "re");
	const char *rest = NULL;

	if (!file)
		return NULL;
	while (!rest && fgets(line, sizeof(line), file)) {
		line[strcspn(line, "\n")] = '\0';
		if (!strncmp(line, prefix, strlen(prefix)))
			rest = line + strlen(prefix);
	}
	fclose(file);
	return rest;
}

const char *read_line(const char *prefix, const char *path_format, ...)
{
	char path[PATH_MAX];
	const char *rest;
	va_list args;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	rest = find_line(prefix, path);
	if (!rest)
		errx(1, "cannot read a line \"%s...\" from %s", prefix, path);
	return rest;
}

int write_file(const char *text, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list args;
	int fd, ret;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	ret = or_errno(write(fd, text, strlen(text)));
	close(fd);
	return ret < 0 ? ret : 0;
}

static int64_t to_number(const char *text)
{
	char *end;
	int64_t number = strtoll(text, &end, 10);

	if (end == text || *end)
		errx(1, "\"%s\" is not a number", text);
	return number;
}

int64_t cpu_counter(int cpu, const char *name)
{
	return to_number(read_line("", SYSFS "/cpu%d/%s", cpu, name));
}

int64_t counter(const char *name)
{
	int64_t sum = 0;

	for (int cpu = nr_cpus(); cpu--;)
		sum += cpu_counter(cpu, name);
	return sum;
}

int64_t heap_bytes(void)
{
	return to_number(read_line("", SYSFS "/heap_bytes"));
}

bool heaps_drain(void)
{
	return eventually(counter("len") == 0);
}

int64_t fdinfo(int fd, const char *name)
{
	char prefix[64];

	snprintf(prefix, sizeof(prefix), "ktimer4-%s:\t", name);
	return to_number(read_line(prefix, FDINFO "/%d", fd));
}

int64_t module_param(const char *name)
{
	return to_number(read_line("", PARAMETERS "/%s", name));
}

void set_module_param(const char *name, int64_t value)
{
	char text[32];

	snprintf(text, sizeof(text), "%" PRId64, value);
	if (write_file(text, PARAMETERS "/%s", name))
		errx(1, "cannot set %s to %s", name, text);
}

long page_faults(void)
{
	volatile char stack[4 * 4096];
	struct rusage usage;

	for (size_t at = 0; at < sizeof(stack); at += 1024)
		stack[at] = 0;
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

int nr_cpus(void)
{
	return get_nprocs_conf();
}

void pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "moving to CPU %d", cpu);
}

void set_fifo(int priority)
{
	struct sched_param param = { .sched_priority = priority };

	if (sched_setscheduler(0, SCHED_FIFO, &param))
		err(1, "SCHED_FIFO");
}

/* In Linux 5.10, a CPU that has just gone offline can pull a real-time task, and warns. */
void outrank_others(int priority, int flags)
{
	struct sched_param param = { .sched_priority = priority };
	struct utsname system;
	int ret;

	uname(&system);
	if (strncmp(system.release, "5.10.", 5))
		ret = sched_setscheduler(0, SCHED_FIFO | flags, &param);
	else
		ret = sched_setscheduler(0, SCHED_OTHER | flags, &(struct sched_param){}) ?:
		      setpriority(PRIO_PROCESS, 0, -20);
	if (ret)
		err(1, "raising a thread's priority");
}

int set_cpu_online(int cpu, bool online)
{
	return write_file(online ? "1" : "0", "/sys/devices/system/cpu/cpu%d/online", cpu);
}

void become_user(uid_t uid)
{
	int death_signal;

	/* A change of user clears the signal that fork_tied() asked for. */
	if (prctl(PR_GET_PDEATHSIG, &death_signal) || setresuid(uid, uid, 0))
		err(1, "becoming user %d", uid);
	setfsuid(0);
	prctl(PR_SET_PDEATHSIG, death_signal);
}

void allow_open_files(int count)
{
	const struct rlimit limit = { count, count };

	if (setrlimit(RLIMIT_NOFILE, &limit))
		err(1, "allowing %d open files", count);
}

pid_t fork_tied(void)
{
	pid_t child = fork();

	if (child < 0 || (!child && prctl(PR_SET_PDEATHSIG, SIGKILL)))
		err(1, "starting a child");
	return child;
}

char task_state(pid_t tid)
{
	const char *state;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	state = find_line("State:\t", path);
	return state ? *state : 0;
}

bool wait_until_blocked(pid_t tid)
{
	return eventually(task_state(tid) == 'S');
}

int reap(pid_t child)
{
	int status;

	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child)
		err(1, "waiting for child %d", child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static atomic_int seen[NSIG];

static void on_signal(int signo)
{
	seen[signo]++;
}

void count_signal(int signo, int flags)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = flags };

	if (sigaction(signo, &action, NULL))
		err(1, "sigaction");
}

int signals_seen(int signo)
{
	return seen[signo];
}

bool kernel_is_instrumented(void)
{
	return !access("/proc/lockdep", F_OK) || !access("/sys/kernel/debug/kcsan", F_OK);
}

size_t scaled(size_t count)
{
	if (!kernel_is_instrumented())
		return count;
	fprintf(stderr, "# instrumented kernel: %zu instead of %zu\n", count / 16, count);
	return count / 16;
}

bool enter_time_namespace(int seconds)
{
	char offsets[64];
	int fd;

	if (access("/proc/self/ns/time", F_OK))
		return false;
	/* The clock inside may not be negative. */
	if (seconds < 0)
		sleep_until((1 - seconds) * SEC);
	snprintf(offsets, sizeof(offsets), "monotonic %d 0\nboottime %d 0", seconds,
		 abs(2 * seconds));
	if (unshare(CLONE_NEWTIME) || write_file(offsets, "/proc/self/timens_offsets"))
		err(1, "making a time namespace");
	fd = open("/proc/self/ns/time_for_children", O_RDONLY | O_CLOEXEC);
	if (setns(fd, CLONE_NEWTIME))
		err(1, "entering a time namespace");
	close(fd);
	return true;
}

char *guarded_page(int prot)
{
	size_t size = getpagesize();
	char *pages = mmap(NULL, 3 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED || mprotect(pages, size, PROT_READ | PROT_WRITE) ||
	    mprotect(pages + size, size, prot))
		err(1, "mapping a guarded page");
	return pages + size;
}
