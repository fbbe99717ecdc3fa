// SPDX-License-Identifier: MIT
/* The doctor command: what stands between this user and accurate timers. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <ktimer4.h>
#include <linux/ktimer4.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "census.h"
#include "dkms.h"
#include "duration.h"
#include "output.h"
#include "sysfs.h"

#define LINE_WIDTH	80
#define OLDEST_KERNEL	"5.10"
#define PARAMETERS	SYSFS_MODULE "/parameters"
#define SECURE_BOOT	"SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

#define FIX_LOAD	"run 'sudo modprobe ktimer4'; if that finds no module, install this " \
			"kernel's headers and run 'sudo dkms autoinstall', or in a checkout " \
			"'make && sudo insmod ktimer4.ko'"
#define FIX_KERNEL	"boot Linux " OLDEST_KERNEL " or later"
#define FIX_RELOAD	"stop what 'ktimer4 list' shows, then run " \
			"'sudo modprobe -r ktimer4 && sudo modprobe ktimer4'"
#define FIX_CONTAINER	"in a container, pass the device in, as with '--device " KTIMER4_DEVICE \
			"'; elsewhere, " FIX_RELOAD
#define FIX_UDEV	"run 'sudo groupadd -rf ktimer4', put the line 'KERNEL==\"ktimer4\", " \
			"GROUP=\"ktimer4\", MODE=\"0660\"' in /etc/udev/rules.d/60-ktimer4.rules " \
			"and run 'sudo udevadm trigger " KTIMER4_DEVICE "'"
#define FIX_GROUP	"run 'sudo usermod -aG ktimer4 $USER', then log in again"
#define FIX_SIGN	"enrol the key that DKMS signs with: run " \
			"'sudo mokutil --import %s', reboot and confirm"
#define FIX_HIGH_RES	"remove highres=off from the kernel's command line; use a kernel with " \
			"CONFIG_HIGH_RES_TIMERS and a clock source other than jiffies"
#define FIX_RAISE(name)	"raise " PARAMETERS "/" name
#define FIX_LEAK	"look for a leak with 'ktimer4 list', or "
#define FIX_DELETE	"a stopped timer keeps its slot until kt4_delete(); find the forgotten " \
			"ones by their cookies with 'ktimer4 list PID'"

enum verdict { OK, SKIP, WARN, FAIL };

static const char *const verdict_names[] = { "ok", "skip", "warn", "fail" };

struct finding {
	enum verdict verdict;
	const char *fix;
	char detail[256];
};

__attribute__((format(printf, 3, 4)))
static struct finding found(enum verdict verdict, const char *fix, const char *format, ...)
{
	struct finding finding = { .verdict = verdict, .fix = fix };
	va_list args;

	va_start(args, format);
	vsnprintf(finding.detail, sizeof(finding.detail), format, args);
	va_end(args);
	return finding;
}

static bool file_has(const char *dir, const char *name, const char *word)
{
	const char *text = read_text(dir, name);

	return text && strstr(text, word);
}

/* Empty if /proc is not mounted */
static const char *kernel_release(void)
{
	static char release[80];

	snprintf(release, sizeof(release), "%s", read_text("/proc/sys/kernel", "osrelease") ?: "");
	return release;
}

static struct finding check_module(void)
{
	const char *release = kernel_release();
	const char *version = read_text(SYSFS_MODULE, "version");

	if (!module_is_loaded() && *release && strverscmp(release, OLDEST_KERNEL) < 0)
		return found(FAIL, FIX_KERNEL, "not loaded, and Linux %s is too old", release);
	if (!module_is_loaded())
		return found(FAIL, FIX_LOAD, "not loaded");
	if (version && strcmp(version, VERSION))
		return found(WARN, FIX_RELOAD, "version %s is loaded, but this command is " VERSION,
			     version);
	return found(OK, NULL, "loaded");
}

static struct finding check_permissions(void)
{
	struct stat node;
	bool root_only;
	int fd;

	if (!module_is_loaded())
		return found(SKIP, NULL, "needs the module");
	if (stat(KTIMER4_DEVICE, &node))
		return found(FAIL, FIX_CONTAINER, KTIMER4_DEVICE ": %m");
	root_only = !node.st_uid && (node.st_mode & 0006) != 0006 &&
		    (!node.st_gid || (node.st_mode & 0060) != 0060);

	fd = open(KTIMER4_DEVICE, O_RDWR | O_CLOEXEC);
	if (fd < 0 && errno != EACCES)
		return found(FAIL, FIX_CONTAINER, KTIMER4_DEVICE ": %m");
	if (fd >= 0)
		close(fd);

	if (root_only)
		return found(fd < 0 ? FAIL : WARN, FIX_UDEV, "only root may open " KTIMER4_DEVICE);
	if (fd < 0)
		return found(FAIL, FIX_GROUP, "you may not open " KTIMER4_DEVICE
			     ", which has group %u and mode %04o",
			     node.st_gid, node.st_mode & 0777);
	return found(OK, NULL, "you may open " KTIMER4_DEVICE);
}

static bool secure_boot_is_on(void)
{
	FILE *file = fopen("/sys/firmware/efi/efivars/" SECURE_BOOT, "re");
	/* Four bytes of attributes come before the value. */
	char variable[5];
	bool on;

	if (!file)
		return false;
	on = fread(variable, sizeof(variable), 1, file) && variable[4];
	fclose(file);
	return on;
}

static const char *who_demands_signatures(void)
{
	bool secure_boot = secure_boot_is_on();
	const char *lockdown = read_text("/sys/kernel/security", "lockdown");

	/* Not every kernel locks down under Secure Boot, so believe it if it says not. */
	if (lockdown ? !strstr(lockdown, "[none]") : secure_boot)
		return secure_boot ? "Secure Boot" : "lockdown";
	if (file_has("/sys/module/module/parameters", "sig_enforce", "Y"))
		return "module.sig_enforce";
	return NULL;
}

static const char *fix_signing(void)
{
	static char fix[sizeof(FIX_SIGN) + PATH_MAX];

	snprintf(fix, sizeof(fix), FIX_SIGN, dkms_certificate(kernel_release()));
	return fix;
}

static struct finding check_signing(void)
{
	const char *who = who_demands_signatures();

	if (!who)
		return found(OK, NULL, "no sign that this kernel demands signed modules");
	if (!module_is_loaded())
		return found(WARN, fix_signing(), "%s admits only modules signed by a trusted key",
			     who);
	if (file_has(SYSFS_MODULE, "taint", "E"))
		return found(WARN, fix_signing(),
			     "the module has no trusted signature, so %s will refuse it next time",
			     who);
	return found(OK, NULL, "%s has accepted the module's signature", who);
}

static struct finding check_resolution(void)
{
	struct timespec resolution;

	/* The kernel reports 1 ns in high-resolution mode, and a jiffy otherwise. */
	clock_getres(CLOCK_MONOTONIC, &resolution);
	if (resolution.tv_nsec > 1)
		return found(FAIL, FIX_HIGH_RES,
			     "high-resolution mode is off: timers fire up to %s late",
			     rounded(resolution.tv_nsec));
	return found(OK, NULL, "high-resolution mode is on");
}

static int try_creating_timer(void)
{
	struct kt4_queue *queue;
	kt4_id timer;
	int error;

	/* Why a queue will not open is for check_permissions() to say. */
	if (kt4_open(&queue, NULL))
		return 0;
	error = kt4_create(queue, 0, &timer);
	kt4_close(queue);
	return error;
}

/* Say what has run out, and name the queue to look at, if one can be seen. */
static struct finding blame(enum verdict verdict, const char *fix, const char *shortage,
			    const struct queue *queue)
{
	if (!queue)
		return found(verdict, fix, "%s", shortage);
	return found(verdict, is_mostly_unarmed(queue) ? FIX_DELETE : fix,
		     "%s: queue %" PRIu64 " of process %d (%s) holds %" PRIu64 " of its %" PRIu64
		     " timers, with %" PRIu64 " armed", shortage, queue->id, queue->holders[0].pid,
		     queue->holders[0].command, queue->timers, queue->max_timers, queue->armed);
}

static struct finding judge_limits(const struct census *census)
{
	uint64_t per_queue = read_number(PARAMETERS, "max_timers");
	uint64_t per_user = read_number(PARAMETERS, "max_user_timers"), mine = 0;
	const struct queue *full = NULL, *my_largest = NULL;
	int error = try_creating_timer();
	char usage[80];

	for (size_t i = 0; i < census->count; i++) {
		const struct queue *queue = &census->queues[i];

		if (is_running_out(queue) && (!full || queue->timers > full->timers))
			full = queue;
		if (queue->holders[0].uid != getuid())
			continue;
		mine += queue->slots;
		if (!my_largest || queue->slots > my_largest->slots)
			my_largest = queue;
	}
	snprintf(usage, sizeof(usage), "you hold %" PRIu64 " of your %" PRIu64 " slots",
		 mine, per_user);

	if (error == -EDQUOT)
		return blame(FAIL, FIX_LEAK FIX_RAISE("max_user_timers"),
			     "you are at max_user_timers", my_largest);
	if (error)
		return found(FAIL, FIX_LEAK "raise this cgroup's memory limit",
			     "cannot create a timer: %s", kt4_strerror(error));
	if (full)
		return blame(WARN, FIX_LEAK "open that queue with a larger max_timers",
			     "a queue is nearly full", full);
	if (nearly_full(mine, per_user))
		return blame(WARN, FIX_LEAK FIX_RAISE("max_user_timers"), usage, my_largest);
	if (per_queue < KTIMER4_DEFAULT_TIMERS)
		return found(WARN, FIX_RAISE("max_timers"),
			     "max_timers is %" PRIu64 ", below the %u that programs may count on",
			     per_queue, KTIMER4_DEFAULT_TIMERS);
	return found(OK, NULL, "%" PRIu64 " timers a queue; %s", per_queue, usage);
}

static struct finding check_limits(void)
{
	struct finding finding;
	struct census census;

	if (!module_is_loaded())
		return found(SKIP, NULL, "needs the module");
	census = take_census();
	finding = judge_limits(&census);
	free_census(&census);
	return finding;
}

/* Lines break only outside quotes, so that a command can be copied whole. */
static void print_fix(const char *fix)
{
	int column = printf("%19sfix:", "");

	while (*fix) {
		int size = *fix == '\'' ? strchrnul(fix + 1, '\'') - fix : 0;
		char word[PATH_MAX];

		size += strcspn(fix + size, " ");
		if (column + size >= LINE_WIDTH)
			column = printf("\n%23s", "") - 1;
		column += snprintf(word, sizeof(word), " %.*s", size, fix);
		put_text(stdout, word);
		fix += size + (fix[size] == ' ');
	}
	putchar('\n');
}

static void print_line(const char *name, const struct finding *finding)
{
	printf("%-4s  %-11s  ", verdict_names[finding->verdict], name);
	put_text(stdout, finding->detail);
	putchar('\n');
	if (finding->fix)
		print_fix(finding->fix);
}

static void print_json(const char *name, const struct finding *finding)
{
	printf("{\"check\":\"%s\",\"verdict\":\"%s\",\"detail\":",
	       name, verdict_names[finding->verdict]);
	put_json_string(stdout, finding->detail);
	if (finding->fix) {
		printf(",\"fix\":");
		put_json_string(stdout, finding->fix);
	}
	puts("}");
}

enum status run_doctor(void)
{
	static const struct {
		const char *name;
		struct finding (*run)(void);
	} checks[] = {
		{ "module", check_module },
		{ "permissions", check_permissions },
		{ "signing", check_signing },
		{ "resolution", check_resolution },
		{ "limits", check_limits },
	};
	enum status status = STATUS_OK;

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		struct finding finding = checks[i].run();

		(cli.json ? print_json : print_line)(checks[i].name, &finding);
		if (finding.verdict == FAIL)
			status = STATUS_UNHEALTHY;
	}
	return status;
}
