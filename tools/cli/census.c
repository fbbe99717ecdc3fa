// SPDX-License-Identifier: MIT
/* Finding the open queues, and who holds them, in /proc. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "census.h"
#include "output.h"
#include "sysfs.h"

/* One descriptor: a queue as seen through one of its holders. */
struct sighting {
	struct queue queue;
	struct holder holder;
};

struct search {
	struct sighting *sightings;
	size_t count, room;
	bool denied;
};

static uint64_t field(const char *text, const char *label)
{
	const char *line = strstr(text, label);

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

static const char *clock_name(const char *info)
{
	if (strstr(info, "\nktimer4-clock:\tboottime"))
		return "boottime";
	return strstr(info, "\nktimer4-clock:\trealtime") ? "realtime" : "monotonic";
}

static bool read_queue(const char *process, const char *fd, struct queue *queue)
{
	char name[sizeof("fdinfo/") + NAME_MAX];
	const char *info;

	snprintf(name, sizeof(name), "fdinfo/%s", fd);
	info = read_text(process, name);
	if (!info || !strstr(info, "\nktimer4-id:"))
		return false;
	*queue = (struct queue){
		.id = field(info, "\nktimer4-id:"),
		.clock = clock_name(info),
		.mapped = strstr(info, "\nktimer4-kind:\tmapped"),
		.shutdown = field(info, "\nktimer4-shutdown:"),
		.counted = strstr(info, "\nktimer4-timers:"),
		.slots = field(info, "\nktimer4-slots:"),
		.armed = field(info, "\nktimer4-armed:"),
		.sockets = field(info, "\nktimer4-sockets:"),
		.fired = field(info, "\nktimer4-fired:"),
		.len = field(info, "\nktimer4-len:"),
		.zombies = field(info, "\nktimer4-zombies:"),
		.max_timers = field(info, "\nktimer4-max-timers:"),
		.slack_ns = field(info, "\nktimer4-slack-ns:"),
		.now_ns = field(info, "\nktimer4-now-ns:"),
	};
	queue->timers = queue->counted ? field(info, "\nktimer4-timers:") : queue->armed;
	return true;
}

bool read_own_queue(int fd, struct queue *queue)
{
	char name[16];

	snprintf(name, sizeof(name), "%d", fd);
	return read_queue("/proc/self", name, queue);
}

static bool read_holder(const char *process, struct holder *holder)
{
	const char *text = read_text(process, "status");

	if (!text)
		return false;
	holder->pid = field(text, "\nTgid:");
	holder->uid = field(text, "\nUid:");
	text = read_text(process, "comm");
	if (text)
		snprintf(holder->command, sizeof(holder->command), "%s", text);
	return text;
}

/* Spares us the fdinfo of every epoll set, and never waits for a file server. */
static bool is_misc_device(struct search *search, DIR *fds, const char *fd)
{
	struct statx file;

	if (statx(dirfd(fds), fd, AT_STATX_DONT_SYNC, STATX_TYPE, &file)) {
		search->denied |= errno == EACCES;
		return false;
	}
	return S_ISCHR(file.stx_mode) && file.stx_rdev_major == MISC_MAJOR;
}

/* Processes and descriptors may vanish at any point; those are passed over. */
static void search_process(struct search *search, int pid)
{
	struct sighting seen = { 0 };
	char process[32], path[48];
	struct dirent *entry;
	DIR *fds;

	snprintf(process, sizeof(process), "/proc/%d", pid);
	snprintf(path, sizeof(path), "%s/fd", process);
	fds = opendir(path);
	if (!fds) {
		search->denied |= errno == EACCES || errno == EPERM;
		return;
	}
	while ((entry = readdir(fds))) {
		if (!is_misc_device(search, fds, entry->d_name) ||
		    !read_queue(process, entry->d_name, &seen.queue))
			continue;
		if (!seen.holder.pid && !read_holder(process, &seen.holder))
			break;
		seen.holder.fd = atoi(entry->d_name);
		if (search->count == search->room) {
			search->room = 2 * search->room + 16;
			search->sightings = resize(search->sightings, search->room, sizeof(seen));
		}
		search->sightings[search->count++] = seen;
	}
	closedir(fds);
}

static int by_queue_then_pid(const void *a, const void *b)
{
	const struct sighting *x = a, *y = b;

	return compare(x->queue.id, y->queue.id) ?: compare(x->holder.pid, y->holder.pid);
}

static void add_holder(struct queue *queue, const struct holder *holder)
{
	size_t count = queue->holder_count;

	if (count && queue->holders[count - 1].pid == holder->pid)
		return;
	queue->holders = resize(queue->holders, count + 1, sizeof(*holder));
	queue->holders[queue->holder_count++] = *holder;
}

/* Merge the sightings of each queue, and free them. */
static struct census conclude(struct search *search)
{
	struct census census = {
		.queues = resize(NULL, search->count, sizeof(*census.queues)),
		.complete = !search->denied,
	};

	if (search->count)
		qsort(search->sightings, search->count, sizeof(struct sighting), by_queue_then_pid);
	for (size_t i = 0; i < search->count; i++) {
		const struct sighting *seen = &search->sightings[i];

		if (!i || seen->queue.id != seen[-1].queue.id)
			census.queues[census.count++] = seen->queue;
		add_holder(&census.queues[census.count - 1], &seen->holder);
	}
	free(search->sightings);
	return census;
}

static void require_proc(void)
{
	if (!read_text("/proc/self", "comm"))
		fail(STATUS_ERROR, "cannot read /proc; is it mounted?");
}

struct census take_census(void)
{
	struct search search = { 0 };
	struct dirent *entry;
	DIR *proc;

	require_proc();
	proc = opendir("/proc");
	if (!proc)
		fail(STATUS_ERROR, "/proc: %m");
	while ((entry = readdir(proc)))
		if (atoi(entry->d_name) > 0)
			search_process(&search, atoi(entry->d_name));
	closedir(proc);
	return conclude(&search);
}

struct census take_census_of(pid_t pid)
{
	struct search search = { 0 };

	require_proc();
	search_process(&search, pid);
	return conclude(&search);
}

void free_census(struct census *census)
{
	for (size_t i = 0; i < census->count; i++)
		free(census->queues[i].holders);
	free(census->queues);
}
