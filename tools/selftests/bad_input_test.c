// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each case takes a good call and spoils one thing about it. The call must give
 * its documented errno and leave the queue as it was, unread event and all.
 */
#include <limits.h>
#include <stddef.h>
#include <sys/ioctl.h>

#include "harness.h"

enum kind { PLAIN = 1, MAPPED = 2, ANY = PLAIN | MAPPED };

/* Setting any one bit of the field, other than the @known ones, must give EINVAL. */
struct field {
	const char *name;
	size_t offset, size;
	uint64_t known;
};

#define FLAGS(member, bits) \
	{ .name = #member, .offset = offsetof(union argument, member), \
	  .size = sizeof(((union argument *)0)->member), .known = (bits) }
#define ZERO(member)	FLAGS(member, 0)
#define CALL(call)	.name = #call, .number = KTIMER4_IOC_##call

struct command {
	const char *name;
	unsigned long number;
	enum kind kinds;
	struct field fields[6];
};

/* DELETE comes after the other calls that need the timer. */
static const struct command commands[] = {
	{ CALL(INFO), ANY, {} },
	{ CALL(LIST), ANY, {} },
	{ CALL(SLEEP), ANY, { ZERO(sleep.flags), ZERO(sleep.pad) } },
	{ CALL(WAIT), ANY, { FLAGS(wait.flags, KTIMER4_BLOCK), ZERO(wait.pad) } },
	{ CALL(CREATE), PLAIN,
	  { ZERO(request.time_ns), ZERO(request.period_ns), ZERO(request.flags),
	    ZERO(request.pad) } },
	{ CALL(AFTER), PLAIN, { ZERO(request.period_ns), ZERO(request.flags), ZERO(request.pad) } },
	{ CALL(RESET), PLAIN,
	  { ZERO(request.cookie), ZERO(request.period_ns), FLAGS(request.flags, KTIMER4_RELATIVE),
	    ZERO(request.pad) } },
	{ CALL(PERIODIC), PLAIN,
	  { ZERO(request.cookie), FLAGS(request.flags, KTIMER4_RELATIVE), ZERO(request.pad) } },
	{ CALL(STOP), PLAIN,
	  { ZERO(request.cookie), ZERO(request.time_ns), ZERO(request.period_ns),
	    ZERO(request.flags), ZERO(request.pad) } },
	{ CALL(QUERY), PLAIN, { ZERO(request.flags), ZERO(request.pad) } },
	{ CALL(BATCH), PLAIN, { ZERO(array.flags) } },
	{ CALL(DELETE), PLAIN,
	  { ZERO(request.cookie), ZERO(request.time_ns), ZERO(request.period_ns),
	    ZERO(request.flags), ZERO(request.pad) } },
	{ CALL(SYNC_MANY), MAPPED, { ZERO(array.flags) } },
	{ CALL(WAIT_FD), MAPPED, { ZERO(wait_fd.flags), FLAGS(wait_fd.events, 0xffff) } },
	{ CALL(FETCH), MAPPED, { FLAGS(fetch.flags, KTIMER4_BLOCK | KTIMER4_DUE_BY) } },
	{}
};

static const struct command setup_command = {
	CALL(SETUP), ANY,
	{ FLAGS(setup.flags, KTIMER4_MAPPED | KTIMER4_BOOTTIME | KTIMER4_REALTIME),
	  ZERO(setup.reserved[0]), ZERO(setup.reserved[1]) }
};

/* The queue's first timer, in slot 0, has an unread event. Its second is armed. */
FIXTURE(bad) {
	struct queue q;
	kt4_id due, armed;
	int64_t deadline;
	char fdinfo[1024];
	/* What good arrays point to */
	struct ktimer4_change change;
	struct ktimer4_candidate candidate;
	struct ktimer4_timer timer;
	uint32_t slot;
};

typedef FIXTURE_DATA(bad) scene_t;

FIXTURE_VARIANT(bad) {
	const struct queue_ops *ops;
	enum kind kind;
};

FIXTURE_VARIANT_ADD(bad, plain) { &plain_ops, PLAIN };
FIXTURE_VARIANT_ADD(bad, mapped) { &mapped_ops, MAPPED };

static void read_fdinfo(int fd, char *text, size_t size)
{
	char *clock;
	FILE *file;

	snprintf(text, size, "/proc/self/fdinfo/%d", fd);
	file = fopen(text, "re");
	text[fread(text, 1, size - 1, file)] = '\0';
	fclose(file);

	/* Cut out the one line that changes by itself. */
	clock = strstr(text, "ktimer4-now-ns:");
	memmove(clock, strchr(clock, '\n'), strlen(strchr(clock, '\n')) + 1);
}

FIXTURE_SETUP(bad)
{
	ASSERT_EQ(0, queue_open(&self->q, variant->ops, NULL));
	self->deadline = kt4_deadline(HOUR);
	self->due = armed_timer(&self->q, 1, 5);
	self->armed = armed_timer(&self->q, 2, self->deadline);
	/* A mapped queue fires the first only when it is visited. */
	ASSERT_EQ(POLLIN, poll_until(self->q.fd, 0));
	read_fdinfo(self->q.fd, self->fdinfo, sizeof(self->fdinfo));
}

FIXTURE_TEARDOWN(bad)
{
	queue_close(&self->q);
}

static void assert_unchanged(struct __test_metadata *_metadata, scene_t *self)
{
	struct ktimer4_request query = { .id = self->armed };
	char now[sizeof(self->fdinfo)];

	read_fdinfo(self->q.fd, now, sizeof(now));
	ASSERT_STREQ(self->fdinfo, now);
	if (self->q.ops == &plain_ops) {
		ASSERT_EQ(1, device_ioctl(self->q.fd, KTIMER4_IOC_QUERY, &query));
		ASSERT_EQ(self->deadline, query.time_ns);
	}
	ASSERT_FIRES(&self->q, self->due, 5);
	ASSERT_QUIET(&self->q, 0);
	ASSERT_EQ(0, queue_stop(&self->q, self->due));
	ASSERT_EQ(1, queue_stop(&self->q, self->armed));
}

/* An argument that the call accepts, and that would take or drop the unread event if it can. */
static union argument good(scene_t *self, unsigned long command)
{
	union argument arg;

	memset(&arg, 0, sizeof(arg));
	switch (command) {
	case KTIMER4_IOC_WAIT:
		arg.wait.id = self->q.ops == &plain_ops ? self->due : 0;
		break;
	case KTIMER4_IOC_PERIODIC:
		arg.request.period_ns = HOUR;
		__attribute__((fallthrough));
	case KTIMER4_IOC_RESET:
		arg.request.time_ns = self->deadline;
		__attribute__((fallthrough));
	case KTIMER4_IOC_STOP:
	case KTIMER4_IOC_DELETE:
	case KTIMER4_IOC_QUERY:
		arg.request.id = self->due;
		break;
	case KTIMER4_IOC_BATCH:
		self->change = (struct ktimer4_change){ KTIMER4_IOC_STOP, 0, { .id = self->due } };
		arg.array = (struct ktimer4_array){ (uintptr_t)&self->change, 1, 0 };
		break;
	case KTIMER4_IOC_SYNC_MANY:
		arg.array = (struct ktimer4_array){ (uintptr_t)&self->slot, 1, 0 };
		break;
	case KTIMER4_IOC_LIST:
		arg.list = (struct ktimer4_list){ (uintptr_t)&self->timer, 1, 0 };
		break;
	case KTIMER4_IOC_WAIT_FD:
		arg.wait_fd.fd = -1;
		break;
	case KTIMER4_IOC_FETCH:
		arg.fetch = (struct ktimer4_fetch){ (uintptr_t)&self->candidate, 0, 1, 0 };
		break;
	}
	return arg;
}

static void refuses(struct __test_metadata *_metadata, int fd, const struct command *c,
		    const void *arg, int error)
{
	EXPECT_EQ(-error, device_ioctl(fd, c->number, arg))
		TH_LOG("from %s with an argument at %p", c->name, arg);
}

/* Otherwise the other cases could be failing for a reason of the test's own making. */
TEST_F(bad, unspoilt_calls_succeed)
{
	for (const struct command *c = commands; c->name; c++) {
		union argument arg = good(self, c->number);

		if (c->kinds & variant->kind)
			EXPECT_LE(0, device_ioctl(self->q.fd, c->number, &arg))
				TH_LOG("from %s", c->name);
	}
}

static void spoil_fields(struct __test_metadata *_metadata, int fd, const struct command *c,
			 const union argument *unspoilt)
{
	for (const struct field *field = c->fields; field->name; field++) {
		for (size_t bit = 0; bit < 8 * field->size; bit++) {
			union argument arg = *unspoilt;
			uint64_t wide = 1ULL << bit;
			uint32_t narrow = wide;

			if (field->known & wide)
				continue;
			memcpy(arg.bytes + field->offset,
			       field->size == sizeof(wide) ? (void *)&wide : &narrow, field->size);
			ASSERT_EQ(-EINVAL, device_ioctl(fd, c->number, &arg))
				TH_LOG("from %s with bit %zu of %s", c->name, bit, field->name);
		}
	}
}

TEST_F(bad, unknown_flags_and_unread_fields)
{
	for (const struct command *c = commands; c->name; c++) {
		union argument arg = good(self, c->number);

		if (c->kinds & variant->kind)
			spoil_fields(_metadata, self->q.fd, c, &arg);
	}
	EXPECT_EQ(-EINVAL, device_ioctl_value(self->q.fd, KTIMER4_IOC_SHUTDOWN, 1));
	EXPECT_EQ(-EINVAL, device_ioctl_value(self->q.fd, KTIMER4_IOC_OPEN, 1));
	if (variant->kind == MAPPED)
		EXPECT_EQ(-EINVAL, device_ioctl_value(self->q.fd, KTIMER4_IOC_DISOWN, 1));
	assert_unchanged(_metadata, self);
}

static void spoil_pointer(struct __test_metadata *_metadata, int fd, const struct command *c,
			  const union argument *arg)
{
	char *page = guarded_page(PROT_READ | PROT_WRITE), *end = page + getpagesize();
	size_t size = _IOC_SIZE(c->number);

	refuses(_metadata, fd, c, NULL, EFAULT);
	refuses(_metadata, fd, c, end, EFAULT);
	refuses(_metadata, fd, c, (void *)-4096L, EFAULT);

	memcpy(end - (size - 8), arg, size - 8);
	refuses(_metadata, fd, c, end - (size - 8), EFAULT);

	memcpy(page, arg, size);
	ASSERT_EQ(0, mprotect(page, getpagesize(), PROT_READ));
	/* WAIT fills nothing on a mapped queue. */
	if (_IOC_DIR(c->number) & _IOC_READ && (c->number != KTIMER4_IOC_WAIT || arg->wait.id))
		refuses(_metadata, fd, c, page, EFAULT);
}

TEST_F(bad, pointers_to_arguments)
{
	for (const struct command *c = commands; c->name; c++) {
		union argument arg = good(self, c->number);

		if (c->kinds & variant->kind)
			spoil_pointer(_metadata, self->q.fd, c, &arg);
	}
	assert_unchanged(_metadata, self);
}

TEST_F(bad, arrays)
{
	const uint64_t pointers[] = { 0, (uintptr_t)guarded_page(PROT_NONE), UINT64_MAX - 7 };
	unsigned long command = variant->kind == PLAIN ? KTIMER4_IOC_BATCH : KTIMER4_IOC_SYNC_MANY;
	union argument arg = good(self, command);

	arg.array.count = KTIMER4_BATCH_MAX + 1;
	EXPECT_EQ(-E2BIG, device_ioctl(self->q.fd, command, &arg));
	arg.array.count = UINT32_MAX;
	EXPECT_EQ(-E2BIG, device_ioctl(self->q.fd, command, &arg));
	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
		arg.array = (struct ktimer4_array){ pointers[i], 1, 0 };
		EXPECT_EQ(-EFAULT, device_ioctl(self->q.fd, command, &arg));
	}
	assert_unchanged(_metadata, self);
}

static int take_events(scene_t *self, void *buffer, size_t size)
{
	struct ktimer4_fetch fetch = { (uintptr_t)buffer, 0, size / sizeof(self->candidate), 0 };

	if (self->q.ops == &plain_ops)
		return or_errno(read(self->q.fd, buffer, size));
	return device_ioctl(self->q.fd, KTIMER4_IOC_FETCH, &fetch);
}

TEST_F(bad, buffers_for_events)
{
	size_t size = variant->kind == PLAIN ? sizeof(struct ktimer4_event) :
					       sizeof(struct ktimer4_candidate);
	char *read_only = guarded_page(PROT_READ);

	EXPECT_EQ(-EINVAL, take_events(self, read_only - size, size - 1));
	EXPECT_EQ(-EINVAL, take_events(self, read_only - size, 1));
	/* Under KTIMER4_TREE, 0 asks for no copy of what the board shows. */
	EXPECT_EQ(-EFAULT, take_events(self, variant->kind == PLAIN ? NULL : (void *)8, size));
	EXPECT_EQ(-EFAULT, take_events(self, read_only, size));
	EXPECT_EQ(-EFAULT, take_events(self, read_only - size / 2, size));
	assert_unchanged(_metadata, self);
}

TEST_F(bad, ids_and_slot_numbers)
{
	const uint64_t slots = fdinfo(self->q.fd, "slots");
	const uint64_t ids[] = {
		slots, KTIMER4_DEFAULT_TIMERS + 1, UINT32_MAX, 1ULL << 32, UINT64_MAX
	};
	int fd = self->q.fd;

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		for (const struct command *c = commands; c->name; c++) {
			union argument arg = good(self, c->number);
			bool has_id = c->number == KTIMER4_IOC_WAIT || arg.request.id == self->due;

			arg.request.id = ids[i];
			if (has_id && c->kinds & variant->kind)
				refuses(_metadata, fd, c, &arg, ENOENT);
		}
		if (variant->kind != MAPPED || ids[i] > ULONG_MAX)
			continue;
		EXPECT_EQ(-ENOENT, device_ioctl_value(fd, KTIMER4_IOC_SYNC, ids[i]));
		if (ids[i] > KTIMER4_DEFAULT_TIMERS)
			EXPECT_EQ(-ENOSPC, device_ioctl_value(fd, KTIMER4_IOC_GROW, ids[i]));
	}
	assert_unchanged(_metadata, self);
}

TEST_F(bad, calls_for_the_other_kind)
{
	const size_t size = KTIMER4_DEFAULT_TIMERS * sizeof(struct ktimer4_slot);
	struct ktimer4_event event;
	int fd = self->q.fd;

	for (const struct command *c = commands; c->name; c++) {
		union argument arg = good(self, c->number);

		if (!(c->kinds & variant->kind))
			refuses(_metadata, fd, c, &arg, EOPNOTSUPP);
	}
	if (variant->kind == PLAIN) {
		EXPECT_EQ(-EOPNOTSUPP, device_ioctl_value(fd, KTIMER4_IOC_GROW, 1));
		EXPECT_EQ(-EOPNOTSUPP, device_ioctl_value(fd, KTIMER4_IOC_SYNC, 0));
		EXPECT_EQ(-EOPNOTSUPP, device_ioctl_value(fd, KTIMER4_IOC_DISOWN, 0));
		EXPECT_EQ(MAP_FAILED, mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
		EXPECT_EQ(EOPNOTSUPP, errno);
	} else {
		EXPECT_EQ(-EOPNOTSUPP, or_errno(read(fd, &event, sizeof(event))));
	}
	assert_unchanged(_metadata, self);
}

TEST_F(bad, unknown_commands)
{
	static const int shifts[] = { _IOC_SIZESHIFT, _IOC_TYPESHIFT, _IOC_DIRSHIFT, 7 };

	for (const struct command *c = commands; c->name; c++) {
		union argument arg = good(self, c->number);

		for (size_t i = 0; i < ARRAY_SIZE(shifts); i++) {
			struct command unknown = *c;

			unknown.number ^= 1UL << shifts[i];
			refuses(_metadata, self->q.fd, &unknown, &arg, ENOTTY);
		}
	}
	assert_unchanged(_metadata, self);
}

TEST_F(bad, setups)
{
	/* Each lacks a flag that another needs, but the last, which release 0.2.0 took. */
	static const uint32_t bad_flags[] = {
		RAW_TREE, RAW_ONE_THREAD, KTIMER4_MAPPED | KTIMER4_TREE,
		KTIMER4_MAPPED | KTIMER4_TAGS | KTIMER4_ONE_THREAD,
		KTIMER4_MAPPED | KTIMER4_TREE | KTIMER4_ONE_THREAD, KTIMER4_MAPPED | 1U << 1,
	};
	union argument arg = good(self, KTIMER4_IOC_SETUP);
	int fresh = device_open(0);

	arg.setup.flags = variant->kind == MAPPED ? KTIMER4_MAPPED : 0;
	arg.setup.max_timers = 9;
	refuses(_metadata, self->q.fd, &setup_command, &arg, EBUSY);
	assert_unchanged(_metadata, self);

	spoil_fields(_metadata, fresh, &setup_command, &arg);
	spoil_pointer(_metadata, fresh, &setup_command, &arg);
	for (size_t i = 0; i < ARRAY_SIZE(bad_flags); i++) {
		union argument mixed = { .setup.flags = bad_flags[i] };

		refuses(_metadata, fresh, &setup_command, &mixed, EINVAL);
	}
	arg.setup.slack_ns = -1;
	refuses(_metadata, fresh, &setup_command, &arg, EINVAL);
	arg.setup.slack_ns = 0;
	arg.setup.max_timers = UINT32_MAX;
	refuses(_metadata, fresh, &setup_command, &arg, E2BIG);

	/* None of those used up the queue's one setup. */
	ASSERT_EQ(KTIMER4_DEFAULT_TIMERS, fdinfo(fresh, "max-timers"));
	arg.setup.max_timers = 9;
	ASSERT_EQ(0, device_ioctl(fresh, KTIMER4_IOC_SETUP, &arg));
}

TEST_HARNESS_MAIN
