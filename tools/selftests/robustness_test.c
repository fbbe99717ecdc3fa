// SPDX-License-Identifier: GPL-2.0-only
/*
 * Processes abuse their own queues at random, while a well-behaved queue on the
 * same CPUs must keep correct time. SEED=N in the environment repeats
 * their choices.
 */
#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "garbage.h"
#include "harness.h"
#include "load.h"
#include "sockets.h"

/* A case takes MIN_STEPS, however slow the kernel and busy the host. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 1200

#define VANDALS		3
#define MIN_STEPS	8000
#define SLOTS		2048
#define MAP_SIZE	(SLOTS * sizeof(struct ktimer4_slot))
#define ARENA		65536	/* a whole number of pages anywhere */

enum { PLAIN, MAPPED, FRESH, SHARED, QUEUES };

/* Each vandal that has a mapped queue of its own has another of these. */
static const uint32_t protocols[VANDALS] = { KTIMER4_TAGS, RAW_TREE, RAW_ONE_THREAD };

/* Each is used on any queue, but mostly on one of its kind. */
static const struct command {
	unsigned int number;
	int queue;
} commands[] = {
	{ KTIMER4_IOC_CREATE, PLAIN },	{ KTIMER4_IOC_AFTER, PLAIN },
	{ KTIMER4_IOC_RESET, PLAIN },	{ KTIMER4_IOC_PERIODIC, PLAIN },
	{ KTIMER4_IOC_STOP, PLAIN },	{ KTIMER4_IOC_DELETE, PLAIN },
	{ KTIMER4_IOC_QUERY, PLAIN },	{ KTIMER4_IOC_BATCH, PLAIN },
	{ KTIMER4_IOC_WAIT, PLAIN },	{ KTIMER4_IOC_WAIT, MAPPED },
	{ KTIMER4_IOC_GROW, MAPPED },	{ KTIMER4_IOC_SYNC, MAPPED },
	{ KTIMER4_IOC_FETCH, MAPPED },	{ KTIMER4_IOC_SYNC_MANY, MAPPED },
	{ KTIMER4_IOC_LIST, MAPPED },	{ KTIMER4_IOC_WAIT_FD, MAPPED },
	{ KTIMER4_IOC_DISOWN, MAPPED },	{ KTIMER4_IOC_BIND, MAPPED },
	{ KTIMER4_IOC_BOUND, MAPPED },
	{ KTIMER4_IOC_INFO, FRESH },	{ KTIMER4_IOC_SETUP, FRESH },
	{ KTIMER4_IOC_SLEEP, FRESH },	{ KTIMER4_IOC_SHUTDOWN, FRESH },
};

/* How many of the first commands take a struct ktimer4_request */
#define REQUESTS 7

struct scoreboard {
	atomic_uint steps, bindings_found, successes[ARRAY_SIZE(commands)];
	atomic_bool stop;
};

struct vandal {
	struct dice dice;
	struct scoreboard *score;
	int fds[QUEUES];
	struct ktimer4_slot *slots;	/* of fds[MAPPED] */
	struct raw_queue raw;		/* the same */
	struct pair sockets;
	char *arena;			/* writable, then read-only, then unmapped */
	uint64_t ids[QUEUES][16];
};

static bool one_in(struct vandal *v, unsigned int n)
{
	return !roll(&v->dice, n);
}

/* Never an odd one that the queue could grow to, which would only waste memory. */
static uint64_t some_slot(struct vandal *v)
{
	return one_in(v, 16) ? odd_word(&v->dice) | 1U << 31 : roll(&v->dice, SLOTS + 8);
}

/* Where the kernel may write @size bytes without harming this program, or cannot write at all. */
static uint64_t some_address(struct vandal *v, size_t size)
{
	switch (roll(&v->dice, 24)) {
	case 0:
		return roll(&v->dice, 4096);
	case 1:
		return odd_word(&v->dice) | UINT64_C(1) << 63;
	case 2:
	case 3:
		return (uintptr_t)v->arena + (1 + one_in(v, 2)) * ARENA - roll(&v->dice, size + 1);
	case 4:
		return (uintptr_t)&v->slots[roll(&v->dice, SLOTS / 2)];
	default:
		return (uintptr_t)v->arena + ARENA / 2 + roll(&v->dice, 64);
	}
}

/* Copy as much of @data as fits to some address, and return that. */
static uint64_t place(struct vandal *v, const void *data, size_t size)
{
	uint64_t address = some_address(v, size), offset = address - (uintptr_t)v->arena;

	if (offset < ARENA)
		memcpy(v->arena + offset, data, size < ARENA - offset ? size : ARENA - offset);
	else if (address - (uintptr_t)v->slots < MAP_SIZE)
		memcpy((void *)(uintptr_t)address, data, size);
	return address;
}

/* Now and then, spoil one 32-bit word. */
static void spoil(struct vandal *v, void *data, size_t size)
{
	uint32_t word = odd_word(&v->dice);

	if (one_in(v, 8))
		memcpy((char *)data + 4 * roll(&v->dice, size / 4), &word, 4);
}

static uint64_t *some_id(struct vandal *v, int queue)
{
	return &v->ids[queue][roll(&v->dice, ARRAY_SIZE(v->ids[0]))];
}

static struct ktimer4_request some_request(struct vandal *v, unsigned int command, int queue)
{
	struct ktimer4_request request = {};

	if (command == KTIMER4_IOC_CREATE || command == KTIMER4_IOC_AFTER)
		request.cookie = odd_word(&v->dice);
	else
		request.id = one_in(v, 16) ? odd_word(&v->dice) : *some_id(v, queue);
	if (command == KTIMER4_IOC_RESET || command == KTIMER4_IOC_PERIODIC) {
		request.time_ns = some_time(&v->dice);
		request.flags = one_in(v, 4) ? KTIMER4_RELATIVE : 0;
	}
	if (command == KTIMER4_IOC_AFTER)
		request.time_ns = one_in(v, 2) ? odd_word(&v->dice) : roll(&v->dice, MSEC);
	if (command == KTIMER4_IOC_PERIODIC)
		request.period_ns = odd_word(&v->dice);
	return request;
}

static struct ktimer4_array some_array(struct vandal *v, unsigned int command, int queue)
{
	struct ktimer4_array array = { .count = roll(&v->dice, 17) };
	struct ktimer4_change changes[16];
	uint32_t slots[16];

	for (int i = 0; i < 16; i++) {
		unsigned int inner = commands[roll(&v->dice, REQUESTS + 2)].number;

		changes[i] = (struct ktimer4_change){ inner, 0, some_request(v, inner, queue) };
		spoil(v, &changes[i], sizeof(*changes));
		slots[i] = some_slot(v);
	}
	spoil(v, &array, sizeof(array));
	array.items = command == KTIMER4_IOC_BATCH ? place(v, changes, sizeof(changes)) :
						     place(v, slots, sizeof(slots));
	/* Nothing guards the end of the mapping from a long batch's results. */
	if (array.items - (uintptr_t)v->slots < MAP_SIZE && array.count <= KTIMER4_BATCH_MAX)
		array.count %= 17;
	return array;
}

static struct pair some_sockets(struct vandal *v)
{
	int family = one_in(v, 2) ? AF_UNIX : AF_INET;
	sigset_t all, before;
	struct pair pair;

	/* The vandal's alarm would interrupt connect(). */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	pair = pair_open(family, one_in(v, 2) ? SOCK_STREAM : SOCK_DGRAM);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return pair;
}

/* Mostly a socket, for a channel that is about to be due. Some sockets close while bound. */
static struct ktimer4_bind some_binding(struct vandal *v)
{
	struct ktimer4_bind bind = { .slot = some_slot(v) };

	if (one_in(v, 4)) {
		pair_close(v->sockets);
		v->sockets = some_sockets(v);
	}
	if (bind.slot < SLOTS && !one_in(v, 8)) {
		v->slots[bind.slot].tag |= KTIMER4_TAG_CHAN;
		v->slots[bind.slot].when = some_time(&v->dice);
	}
	if (one_in(v, 4))
		bind.fd = one_in(v, 2) ? v->fds[roll(&v->dice, QUEUES)] : (int)odd_word(&v->dice);
	else
		bind.fd = v->sockets.ours;
	return bind;
}

/* A plausible argument for @command, sometimes spoilt, but never in a pointer. */
static unsigned long some_argument(struct vandal *v, unsigned int command, int queue)
{
	uint32_t flag = one_in(v, 2);
	union argument arg;

	memset(&arg, 0, sizeof(arg));
	switch (command) {
	case KTIMER4_IOC_SHUTDOWN:
		return queue == FRESH && flag ? 0 : odd_word(&v->dice) | 1;
	case KTIMER4_IOC_DISOWN:
		return flag ? 0 : odd_word(&v->dice);
	case KTIMER4_IOC_GROW:
	case KTIMER4_IOC_SYNC:
		return some_slot(v);
	case KTIMER4_IOC_BATCH:
	case KTIMER4_IOC_SYNC_MANY:
		arg.array = some_array(v, command, queue);
		memcpy(v->arena, &arg, sizeof(arg));
		return (uintptr_t)v->arena;
	case KTIMER4_IOC_FETCH:
		arg.fetch = (struct ktimer4_fetch){ 0, some_time(&v->dice), roll(&v->dice, 80),
						    roll(&v->dice, 4) };
		spoil(v, &arg, sizeof(arg.fetch));
		arg.fetch.candidates = some_address(v, 4 * sizeof(struct ktimer4_candidate));
		return place(v, &arg, sizeof(arg.fetch));
	case KTIMER4_IOC_LIST:
		arg.list.count = roll(&v->dice, 64);
		arg.list.next = some_slot(v);
		arg.list.timers = some_address(v, 4 * sizeof(struct ktimer4_timer));
		return place(v, &arg, sizeof(arg.list));
	case KTIMER4_IOC_WAIT_FD:
		arg.wait_fd.slot = some_slot(v);
		arg.wait_fd.fd = flag ? v->fds[roll(&v->dice, QUEUES)] : (int)odd_word(&v->dice);
		arg.wait_fd.events = (uint16_t)odd_word(&v->dice);
		break;
	case KTIMER4_IOC_BIND:
		arg.bind = some_binding(v);
		break;
	case KTIMER4_IOC_BOUND:
		arg.bound.next = some_slot(v);
		break;
	case KTIMER4_IOC_SETUP:
		arg.setup = (struct ktimer4_setup){ odd_word(&v->dice), flag, some_slot(v), {} };
		break;
	case KTIMER4_IOC_SLEEP:
		arg.sleep.deadline_ns = some_time(&v->dice);
		break;
	case KTIMER4_IOC_WAIT:
		arg.wait.id = queue == MAPPED ? some_slot(v) : *some_id(v, queue);
		arg.wait.until_ns = some_time(&v->dice);
		arg.wait.flags = flag;
		break;
	default:
		arg.request = some_request(v, command, queue);
	}
	spoil(v, &arg, _IOC_SIZE(command));
	return place(v, &arg, _IOC_SIZE(command));
}

static void check_result(int result, unsigned int command)
{
	static const int documented[] = { EFAULT, EINVAL, ENOTTY, EOPNOTSUPP, ESHUTDOWN, EBUSY,
					  E2BIG, EINTR, ENOENT, ENOSPC, EAGAIN };

	for (size_t i = 0; i < ARRAY_SIZE(documented); i++)
		if (result >= 0 || result == -documented[i])
			return;
	errx(1, "command %#x gave %d", command, result);
}

static void random_ioctl(struct vandal *v, const struct command *c)
{
	int queue = one_in(v, 4) ? (int)roll(&v->dice, QUEUES) : c->queue;
	unsigned long arg = some_argument(v, c->number, queue);
	unsigned int number = c->number;
	int ret;

	/* The type stays, since the VFS answers some commands of other types itself. */
	if (one_in(v, 32))
		number ^= 1U << roll(&v->dice, 32) & ~(_IOC_TYPEMASK << _IOC_TYPESHIFT);
	ret = device_ioctl_value(v->fds[queue], number, arg);
	/* Another vandal has taken over a one-thread queue during the call. */
	if (ret == -EPERM && number == KTIMER4_IOC_FETCH && v->raw.board)
		return;
	if (number == KTIMER4_IOC_BIND && (ret == -EBADF || ret == -ENOTSOCK))
		return;
	check_result(ret, number);
	if (ret < 0 || number != c->number)
		return;
	v->score->successes[c - commands]++;
	if (number == KTIMER4_IOC_BOUND)
		v->score->bindings_found += ret;
	if (number == KTIMER4_IOC_CREATE || number == KTIMER4_IOC_AFTER)
		memcpy(some_id(v, queue), (void *)arg, sizeof(uint64_t));
}

static void random_read(struct vandal *v)
{
	size_t size = roll(&v->dice, 1024);
	uint64_t address = some_address(v, size);
	int fd = v->fds[roll(&v->dice, QUEUES)];
	void *buffer = address > UINTPTR_MAX ? NULL : (void *)(uintptr_t)address;
	int ret = or_errno(read(fd, buffer, size));

	check_result(ret, 0);
	if (ret > (int)size || (ret > 0 && ret % sizeof(struct ktimer4_event)))
		errx(1, "a read of %zu bytes gave %d", size, ret);
	check_result(poll_until(fd, 0), 0);
}

static void scribble(struct vandal *v)
{
	unsigned int slot = roll(&v->dice, SLOTS - 8);

	if (v->raw.board && one_in(v, 4))
		scribble_on_tree(&v->raw, &v->dice);
	if (one_in(v, 2)) {
		char *bytes = (char *)&v->slots[slot] + roll(&v->dice, sizeof(*v->slots));

		for (int n = roll(&v->dice, 128); n--;)
			bytes[n] = roll(&v->dice, 256);
	} else {
		v->slots[slot].when = some_time(&v->dice) | (one_in(v, 8) ? KTIMER4_FIRED : 0);
		v->slots[slot].key = odd_word(&v->dice);
	}
	if (!one_in(v, 4) && device_ioctl_value(v->fds[MAPPED], KTIMER4_IOC_SYNC, slot))
		errx(1, "SYNC failed");
}

static void abuse_calls(struct vandal *v)
{
	if (one_in(v, 32)) {
		close(v->fds[FRESH]);
		v->fds[FRESH] = device_open(one_in(v, 2) ? O_NONBLOCK : 0);
	} else if (one_in(v, 16)) {
		random_read(v);
	} else if (one_in(v, 16)) {
		scribble(v);
	} else {
		random_ioctl(v, &commands[roll(&v->dice, ARRAY_SIZE(commands))]);
	}
}

static void abuse_mapping(struct vandal *v)
{
	const struct command *c = &commands[roll(&v->dice, ARRAY_SIZE(commands))];

	for (int i = 0; i < 4; i++)
		scribble(v);
	if (c->queue == MAPPED)
		random_ioctl(v, c);
}

static void vandalise(struct vandal *v, void (*abuse)(struct vandal *v), uint32_t flags,
		      int mapped_fd)
{
	/* Signals end the calls that would block for ever. */
	const struct itimerval often = { { .tv_usec = 2000 }, { .tv_usec = 2000 } };

	if (mapped_fd < 0)
		raw_open_with(&v->raw, flags, SLOTS, SLOTS);
	else
		raw_map(&v->raw, mapped_fd);
	fcntl(v->raw.fd, F_SETFL, O_NONBLOCK);
	v->fds[PLAIN] = device_open(O_NONBLOCK);
	v->fds[FRESH] = device_open(0);
	v->fds[MAPPED] = v->raw.fd;
	v->slots = v->raw.slots;
	v->sockets = some_sockets(v);
	v->arena = shared_alloc(3 * ARENA);
	if (mprotect(v->arena + ARENA, ARENA, PROT_READ) ||
	    mprotect(v->arena + 2 * ARENA, ARENA, PROT_NONE))
		err(1, "mprotect");
	count_signal(SIGALRM, 0);
	setitimer(ITIMER_REAL, &often, NULL);

	for (; !v->score->stop; v->score->steps++) {
		if (one_in(v, 256))
			pin_to_cpu(roll(&v->dice, nr_cpus()));
		abuse(v);
	}
}

static uint64_t choose_seed(struct __test_metadata *_metadata)
{
	uint64_t seed = getenv("SEED") ? strtoull(getenv("SEED"), NULL, 0) : arc4random();

	TH_LOG("SEED=%llu", (unsigned long long)seed);
	return seed;
}

/* Keep time on @q while the vandals work. They share @mapped_fd, or with -1 each has its own. */
static struct scoreboard *endure(struct __test_metadata *_metadata, struct queue *q,
				 void (*abuse)(struct vandal *v), int mapped_fd)
{
	uint64_t seed = choose_seed(_metadata);
	struct scoreboard *score = shared_alloc(sizeof(*score));
	int shared_fd = device_open(O_NONBLOCK), rounds = 0;
	int64_t start = kt4_now(), progress = start;
	unsigned int steps = 0;
	const char *fault = NULL;
	pid_t vandals[VANDALS];

	for (int i = 0; i < VANDALS; i++) {
		struct vandal v = { .dice = dice_from(seed * VANDALS + i), .score = score };

		vandals[i] = fork();
		if (vandals[i])
			continue;
		v.fds[SHARED] = shared_fd;
		vandalise(&v, abuse, protocols[i], mapped_fd);
		_exit(0);
	}

	while (!fault && kt4_now() < (steps < MIN_STEPS ? progress + PATIENCE : start + SEC)) {
		int64_t first = kt4_deadline(MSEC);

		pin_to_cpu(rounds++ % nr_cpus());
		arm_crowd(q, 32, first, 100 * USEC, 0);
		fault = collect_crowd(q, 32, first, 100 * USEC);
		if (steps != score->steps)
			progress = kt4_now();
		steps = score->steps;
	}
	score->stop = true;
	for (int i = 0; i < VANDALS; i++)
		EXPECT_EQ(0, reap(vandals[i]));
	close(shared_fd);
	TH_LOG("%u steps beside %d good timers", score->steps, 32 * rounds);
	EXPECT_GE(score->steps, MIN_STEPS);
	ASSERT_EQ(NULL, fault) TH_LOG("%s", fault);
	return score;
}

DEVICE_FIXTURE(bystander);

TEST_F(bystander, keeps_time_beside_random_calls)
{
	struct scoreboard *score = endure(_metadata, &self->q, abuse_calls, -1);

	/* Calls that are all refused at the door would prove little. */
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		EXPECT_NE(0, score->successes[i])
			TH_LOG("%#x never succeeded", commands[i].number);
	}
	EXPECT_NE(0, score->bindings_found);
}

static void endure_writes(struct __test_metadata *_metadata, struct queue *q, uint32_t flags)
{
	struct raw_queue raw;

	raw_open_with(&raw, flags, SLOTS, SLOTS);
	endure(_metadata, q, abuse_mapping, raw.fd);
	EXPECT_GT(fdinfo(raw.fd, "fired"), 100);
	raw_close(&raw);
	queue_close(q);
	EXPECT_TRUE(heaps_drain());
}

TEST_F(bystander, keeps_time_beside_random_writes_to_slots)
{
	endure_writes(_metadata, &self->q, KTIMER4_TAGS);
}

TEST_F(bystander, keeps_time_beside_random_writes_to_a_tree)
{
	endure_writes(_metadata, &self->q, RAW_TREE);
}

TEST_F(bystander, keeps_time_beside_random_writes_to_a_one_thread_tree)
{
	endure_writes(_metadata, &self->q, RAW_ONE_THREAD);
}

TEST(every_call_on_a_corrupt_tree_ends_by_itself)
{
	struct dice dice = dice_from(choose_seed(_metadata));
	int64_t fired = 0;

	for (int i = 0; i < 60; i++)
		fired += wreck_a_queue(i % 2 ? RAW_TREE : RAW_ONE_THREAD, &dice);
	EXPECT_GT(fired, 100);
	EXPECT_TRUE(heaps_drain());
}

TEST_HARNESS_MAIN
