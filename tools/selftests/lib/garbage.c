// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "garbage.h"
#include "queue.h"
#include "util.h"

uint64_t odd_word(struct dice *dice)
{
	switch (roll(dice, 4)) {
	case 0:
		return roll64(dice);
	case 1:
		return (int64_t)roll(dice, 5) - 2;
	case 2:
		return (uint64_t)INT64_MAX + roll(dice, 5) - 2;
	default:
		return (UINT64_C(1) << roll(dice, 64)) - roll(dice, 2);
	}
}

static int64_t time_near(struct dice *dice, int64_t now)
{
	return roll(dice, 4) ? now + roll(dice, MSEC) - 100 * USEC : (int64_t)odd_word(dice);
}

int64_t some_time(struct dice *dice)
{
	return time_near(dice, kt4_now());
}

/* Touching a page that growth has not reached would raise SIGBUS. */
static bool page_exists(const void *page)
{
	return or_errno(access(page, F_OK)) != -EFAULT;
}

void scribble_on_tree(const struct raw_queue *raw, struct dice *dice)
{
	const size_t per_page = getpagesize() / sizeof(__u64);
	const __u64 *end = (void *)((char *)raw->slots + raw->size);
	/* Keys are negated, and those that are due make the most work. */
	const __u64 same = roll(dice, 2) ? -1ULL : -(__u64)some_time(dice);
	const uint32_t gap = 1 << roll(dice, 9), mixed = roll(dice, 4);
	const int64_t now = kt4_now();
	__u64 *board = (void *)raw->board;

	for (__u64 *page = raw->nodes; page < end; page += per_page) {
		if (!page_exists(page))
			continue;
		for (size_t i = roll(dice, gap); i < per_page; i += 1 + roll(dice, gap))
			page[i] = mixed ? -(__u64)time_near(dice, now) : same;
	}
	for (int n = roll(dice, 8); n--;) {
		size_t size = roll(dice, 2) ? offsetof(struct ktimer4_board, ready) :
					      sizeof(struct ktimer4_board);

		board[roll(dice, size / sizeof(*board))] = odd_word(dice);
	}
}

static void check(int result, const char *call)
{
	if (result < 0)
		errx(1, "%s on a corrupt queue gave %d", call, result);
}

static void visit(const struct raw_queue *raw, uint32_t slots, struct dice *dice)
{
	struct ktimer4_candidate found[KTIMER4_FETCH_MAX];
	struct ktimer4_fetch fetch = { (uintptr_t)found, 0, KTIMER4_FETCH_MAX, 0 };
	int count;

	check(device_ioctl_value(raw->fd, KTIMER4_IOC_SYNC, roll(dice, slots)), "SYNC");
	if (roll(dice, 2))
		check(poll_until(raw->fd, roll(dice, 2) ? 0 : kt4_deadline(100 * USEC)), "poll");
	if (!roll(dice, 3)) {
		fetch.flags = KTIMER4_DUE_BY;
		fetch.until_ns = some_time(dice);
	} else if (roll(dice, 2)) {
		fetch.until_ns = kt4_deadline(100 * USEC);
	}
	count = device_ioctl(raw->fd, KTIMER4_IOC_FETCH, &fetch);
	check(count, "FETCH");
	while (count--) {
		if (found[count].slot >= slots || !(found[count].when & KTIMER4_FIRED))
			errx(1, "a corrupt queue offered slot %u of %u", found[count].slot, slots);
		if (roll(dice, 16))
			raw->slots[found[count].slot].when = KTIMER4_IDLE;
	}
}

int64_t wreck_a_queue(uint32_t flags, struct dice *dice)
{
	const uint32_t most = 1 + roll(dice, 2 << roll(dice, 14));
	const uint32_t per_page = getpagesize() / sizeof(struct ktimer4_slot);
	struct raw_queue raw;
	int64_t fired;
	int slots = 0;

	raw_open_with(&raw, flags, roll(dice, 4) ? most : 100000, 0);
	for (int round = 0; round < 20; round++) {
		if (round % 5 == 0)
			slots = device_ioctl_value(raw.fd, KTIMER4_IOC_GROW, 1 + roll(dice, most));
		check(slots, "GROW");
		/* The last page may have room for slots that do not exist. */
		for (int n = roll(dice, 100); n--;)
			raw.slots[roll(dice, roundup(slots, per_page))] = (struct ktimer4_slot){
				.when = some_time(dice),
				.tag = roll(dice, 2) ? 0 : roll(dice, 256),
				.key = odd_word(dice),
			};
		scribble_on_tree(&raw, dice);
		visit(&raw, slots, dice);
	}
	fired = fdinfo(raw.fd, "fired");
	raw_close(&raw);
	return fired;
}
